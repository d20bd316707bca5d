//! Vectors with more values than there are samples, or than can be whitened: spectra.
//!
//! Their filters are learned in the span of the strongest components, so the cost follows the
//! data. Few samples of many values are all but orthogonal, and a component takes in the noise of
//! those that it was found from, which new samples lack. So only components that stand above the
//! noise are kept, and of each only the columns that do.

use super::Patches;
use super::maps::Pictures;
use crate::base::matrix::Matrix;
use crate::base::random::{Random, shuffled};
use stmg_base::error::Result;
use stmg_base::statistics::quantile;

/// The components are found from this many values, and from this many samples at most.
const SAMPLE_VALUES: usize = 1 << 25;
const MOST_SAMPLES: usize = 1024;
const FEWEST_COMPONENTS: usize = 3;
/// A column counts for more if it varies more than most do, as a peak does: up to this many times.
const MOST_EMPHASIS: f32 = 8.0;
/// A column belongs to a component if its squared loading is this many times the noise's, or if
/// the mean over it and its neighbours is.
const ALONE: f32 = 12.0;
const WITH_NEIGHBOURS: f32 = 2.0;
const NEIGHBOURS: usize = 24;
/// The vectors that are projected at a time.
const CHUNK: usize = 256;

/// Values × components.
pub(super) struct Basis(Matrix);

impl Basis {
    /// At most `most` components of plain vectors.
    pub fn learn(pictures: &Pictures, most: usize, random: &Random) -> Result<Self> {
        let (width, count) = (pictures.shape().channels, pictures.len());
        let mut chosen = shuffled(count, &mut random.clone());
        chosen.truncate((SAMPLE_VALUES / width).clamp(16, MOST_SAMPLES));
        let mut rows = matrix_of(pictures, &chosen)?;
        rows.centre();
        let gains = super::whitening::standardise(&mut rows, true);
        let scores = strong_scores(&rows, &emphasis(pictures, &gains), most)?;
        let mut loadings = scores.transposed_times(&rows);
        drop_noise(&mut loadings, chosen.len());
        loadings.normalise_rows();
        Ok(Self(Matrix::from_fn(width, loadings.rows(), |at, k| gains[at] * loadings[k][at])))
    }

    /// `count` patches: each sample's components, spread evenly over the samples.
    pub fn patches(
        &self,
        pictures: &Pictures,
        count: usize,
        random: &mut Random,
    ) -> Result<Patches> {
        let mut order = shuffled(pictures.len(), random);
        order.truncate(count);
        let projected =
            order.chunks(CHUNK).map(|chunk| Ok(matrix_of(pictures, chunk)?.times(&self.0)));
        let projected = projected.collect::<Result<Vec<_>>>()?;
        let place = |row: usize| row * order.len() / count;
        let value = |row, at: usize| projected[place(row) / CHUNK][place(row) % CHUNK][at];
        Ok(Patches {
            values: Matrix::from_fn(count, self.0.columns(), value),
            pictures: (0..count).map(|row| order[place(row)]).collect(),
        })
    }

    /// Filters of components, as filters of the vectors themselves.
    pub fn expand(&self, filters: &Matrix) -> Matrix {
        self.0.times(filters)
    }
}

fn matrix_of(pictures: &Pictures, chosen: &[usize]) -> Result<Matrix> {
    let rows = pictures.scaled(chosen)?;
    Ok(Matrix::of_rows(pictures.shape().channels, rows.iter().map(Vec::as_slice).collect()))
}

/// Each column's variance in the data's own unit, over the median column's.
fn emphasis(pictures: &Pictures, gains: &[f32]) -> Vec<f32> {
    let units =
        pictures.input.scales.iter().map(|it| it.scale).cycle().chain(std::iter::repeat(1.0));
    let variances: Vec<_> = units.zip(gains).map(|(unit, gain)| (unit / gain).powi(2)).collect();
    let usual = quantile(variances.iter().copied().filter(|variance| variance.is_normal()), 0.5)
        .unwrap_or(1.0);
    variances
        .iter()
        .map(|variance| (variance / usual).clamp(1.0, MOST_EMPHASIS))
        .map(|it| if it.is_nan() { 1.0 } else { it })
        .collect()
}

/// Samples × components, each of length 1: those of the samples' products that stand above noise.
fn strong_scores(rows: &Matrix, emphasis: &[f32], most: usize) -> Result<Matrix> {
    let (count, width) = (rows.rows(), rows.columns());
    let weighted = Matrix::from_fn(count, width, |row, at| rows[row][at] * emphasis[at]);
    let (values, vectors) = weighted.times_transposed(&weighted).eigen()?;
    // Marchenko and Pastur's edge of the eigenvalues of pure noise.
    let edge = values[count / 2] * (1.0 + (count as f32 / width as f32).sqrt()).powi(2);
    let strong = values.iter().take_while(|&&value| value > edge.max(1e-6 * values[0])).count();
    let kept = strong.min(count / 4).max(FEWEST_COMPONENTS).min(most).min(count);
    Ok(Matrix::from_fn(count, kept, |row, at| vectors[row][at]))
}

/// Zeroes the loadings that chance explains. Each column's squares over all components sum to
/// `count`, so what these leave of that is its noise.
fn drop_noise(loadings: &mut Matrix, count: usize) {
    let spare = count.saturating_sub(loadings.rows() + 1).max(1) as f32;
    let explained = |at: usize| loadings.each_row().map(|row| row[at] * row[at]).sum::<f32>();
    let noise = |at| ((count as f32 - explained(at)) / spare).max(1e-4);
    let noise: Vec<_> = (0..loadings.columns()).map(noise).collect();
    for row in loadings.each_row_mut() {
        let ratios: Vec<_> = row.iter().zip(&noise).map(|(x, noise)| x * x / noise).collect();
        let counts = |at: usize| {
            let near =
                &ratios[at.saturating_sub(NEIGHBOURS)..ratios.len().min(at + NEIGHBOURS + 1)];
            let shared = near.iter().map(|ratio| ratio.min(ALONE)).sum::<f32>() / near.len() as f32;
            ratios[at] > ALONE || shared > WITH_NEIGHBOURS
        };
        if (0..row.len()).any(counts) {
            row.iter_mut().enumerate().filter(|(at, _)| !counts(*at)).for_each(|(_, x)| *x = 0.0);
        }
    }
}
