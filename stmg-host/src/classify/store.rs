//! Standardised training features, one byte each, and the two products that read them.

use rayon::prelude::*;
use stmg_core::Backend;
use stmg_core::internal::{Lhs, Output, decode_masked, padded, product};

use crate::aligned::Aligned;
use crate::data::Images;
use crate::error::{Error, Result};
use crate::matrix::Matrix;
use crate::model::{Runner, image_at};
use crate::options::RunOptions;

/// Bytes then reach 8 standard deviations, and their rounding adds 0.03% to a feature's variance.
pub(crate) const CODES_PER_DEVIATION: f32 = 16.0;
/// The images that the means and deviations come from.
const STATISTICS_IMAGES: usize = 2048;
/// This share of a stage's mean variance is added to each feature's, so that one that is all but
/// constant is not blown up.
const VARIANCE_FLOOR: f64 = 0.01;
/// One task takes this many features of every row. It is no power of two, for the cache's sake.
const BLOCK: usize = 960;
/// The rows of a block that are floats at a time.
const TILE_ROWS: usize = 48;

/// Row `image · views + 1` is an image's mirror image, where there are two views.
pub(crate) struct Store {
    codes: Vec<i8>,
    pub views: usize,
    /// `code = (feature − mean) · gain`.
    pub mean: Vec<f32>,
    pub gain: Vec<f32>,
    backend: Backend,
}

/// Rows of a store, each perhaps with features dropped out.
#[derive(Clone, Copy)]
pub(crate) struct Rows<'a> {
    pub rows: &'a [usize],
    /// Bytes of all ones or all zeros, and where each row's mask starts in them.
    pub dropout: Option<(&'a [i8], &'a [usize])>,
}

impl<'a> From<&'a [usize]> for Rows<'a> {
    fn from(rows: &'a [usize]) -> Self {
        Self { rows, dropout: None }
    }
}

impl Store {
    pub fn extract(
        runner: &Runner,
        images: &Images,
        views: usize,
        options: &RunOptions,
    ) -> Result<Self> {
        let (rows, features) = (images.len() * views, runner.model().architecture().features());
        let bar = options.progress().bar("Features", rows);
        let (mean, gain) = statistics(runner, images)?;
        let mut codes = Vec::new();
        codes.try_reserve_exact(rows * padded(features)).map_err(|_| {
            let cause = format!("{rows} images of {features} features do not fit in memory");
            Error::setting("filters", cause)
        })?;
        let mut values = Vec::new();
        for range in runner.chunks(rows) {
            values.resize(range.len() * features, 0.0);
            let view = |at| {
                let (image, view) = ((range.start + at) / views, (range.start + at) % views);
                if view == 0 { image_at(images, image) } else { image_at(images, image).mirrored() }
            };
            runner.write_features(view, &mut values)?;
            codes.resize(range.end * padded(features), 0);
            let outs = codes[range.start * padded(features)..].par_chunks_mut(padded(features));
            outs.zip(values.par_chunks(features)).for_each(|(codes, values)| {
                for (code, ((value, mean), gain)) in
                    codes.iter_mut().zip(values.iter().zip(&mean).zip(&gain))
                {
                    *code = to_code((value - mean) * gain);
                }
            });
            bar.advance(range.len());
        }
        bar.finish(format_args!("{features} for each of {rows} images"));
        Ok(Self { codes, views, mean, gain, backend: options.backend })
    }

    pub fn features(&self) -> usize {
        self.mean.len()
    }

    /// The rows as floats.
    pub fn decoded(&self, rows: &[usize]) -> Matrix {
        let (mut out, stride) =
            (Matrix::zeros(rows.len(), self.features()), padded(self.features()));
        let all = vec![-1; stride];
        for (out, row) in out.values_mut().chunks_exact_mut(stride).zip(rows) {
            decode_masked(self.backend, &self.codes[row * stride..], &all, out);
        }
        out
    }

    /// `X · weights`: rows × the columns of `weights`.
    pub fn times(&self, rows: Rows, weights: &Matrix) -> Matrix {
        let (count, width) = (rows.rows.len(), weights.stride());
        let parts = weights.values().par_chunks(BLOCK * width).enumerate().map(|(block, right)| {
            let (mut part, depth) = (Matrix::zeros(count, weights.columns()), right.len() / width);
            self.each_tile(rows, block, |first, tile| {
                let left = Lhs::new(tile, tile.len() / padded(depth), depth, padded(depth));
                let out = &mut part.values_mut()[first * width..];
                product(self.backend, left, right, width, out, Output::Replace);
            });
            part
        });
        Matrix::sum(count, weights.columns(), parts.collect())
    }

    /// `Xᵀ · right`: features × the columns of `right`.
    pub fn transposed_times(&self, rows: Rows, right: &Matrix) -> Matrix {
        let (columns, width) = (right.columns(), right.stride());
        let mut out = Matrix::zeros(self.features(), columns);
        out.values_mut().par_chunks_mut(BLOCK * width).enumerate().for_each(|(block, out)| {
            // With the features along the vectors, no lane is spent on padding the classes.
            let mut turned = Matrix::zeros(columns, out.len() / width);
            let span = turned.stride();
            self.each_tile(rows, block, |first, tile| {
                let left =
                    Lhs::new(&right.values()[first * width..], tile.len() / span, columns, width);
                product(
                    self.backend,
                    left.transposed(),
                    tile,
                    span,
                    turned.values_mut(),
                    Output::Add,
                );
            });
            for (column, values) in turned.each_row().enumerate() {
                out.chunks_exact_mut(width).zip(values).for_each(|(row, &sum)| row[column] = sum);
            }
        });
        out
    }

    /// Calls `job(first row, floats)` on each few rows of one block of features.
    fn each_tile(&self, rows: Rows, block: usize, mut job: impl FnMut(usize, &[f32])) {
        let (stride, start) = (padded(self.features()), block * BLOCK);
        let span = BLOCK.min(stride - start);
        let mut tile = Aligned::zeroed(TILE_ROWS.min(rows.rows.len()) * span);
        for (first, chunk) in (0..).step_by(TILE_ROWS).zip(rows.rows.chunks(TILE_ROWS)) {
            for (at, (row, out)) in chunk.iter().zip(tile.chunks_exact_mut(span)).enumerate() {
                let mask = match rows.dropout {
                    Some((masks, starts)) => &masks[starts[first + at] + start..],
                    None => &[-1; BLOCK],
                };
                decode_masked(self.backend, &self.codes[row * stride + start..], mask, out);
            }
            job(first, &tile[..chunk.len() * span]);
        }
    }
}

/// Rounds by adding 1.5 · 2²³, which leaves the integer in the low bits. Unlike a cast, it vectorises.
fn to_code(value: f32) -> i8 {
    (value.clamp(-127.0, 127.0) + 12_582_912.0).to_bits() as i8
}

/// Each feature's mean, and the gain that takes it to codes.
fn statistics(runner: &Runner, images: &Images) -> Result<(Vec<f32>, Vec<f32>)> {
    let architecture = runner.model().architecture();
    let (count, features) = (images.len().min(STATISTICS_IMAGES), architecture.features());
    // Not evenly spread: data whose classes take turns would give the sample only some of them.
    let sample = crate::random::shuffled(images.len(), &mut crate::random::stream(0, "statistics"));
    let mut moments = vec![[0.0f64; 2]; features];
    for range in runner.chunks(count) {
        let mut values = vec![0.0; range.len() * features];
        runner.write_features(|at| image_at(images, sample[range.start + at]), &mut values)?;
        for row in values.chunks_exact(features) {
            for ([sum, squares], value) in moments.iter_mut().zip(row.iter().map(|&x| f64::from(x)))
            {
                (*sum, *squares) = (*sum + value, *squares + value * value);
            }
        }
    }
    let moments: Vec<_> = moments.iter().map(|sums| sums.map(|sum| sum / count as f64)).collect();
    let (mut gain, mut rest) = (Vec::new(), &moments[..]);
    for stage in architecture.stages() {
        let own;
        (own, rest) = rest.split_at(stage.features());
        let variances = || own.iter().map(|[mean, square]| (square - mean * mean).max(0.0));
        let floor = VARIANCE_FLOOR * variances().sum::<f64>() / own.len() as f64;
        // Below this, what looks like variance is the rounding of a constant.
        let noise = 1e-10 * own.iter().map(|[_, square]| square).sum::<f64>() / own.len() as f64;
        gain.extend(variances().map(|variance| match variance + floor {
            variance if variance > noise => CODES_PER_DEVIATION / variance.sqrt() as f32,
            _ => 0.0,
        }));
    }
    Ok((moments.iter().map(|[mean, _]| *mean as f32).collect(), gain))
}
