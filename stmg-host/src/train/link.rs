//! The link to the next stage: the principal components of a stage's smoothed cells.

use stmg_core::internal::{Geometry, Part};

use super::TrainOptions;
use super::maps::{Maps, Pictures, probe_positions};
use crate::error::Result;
use crate::matrix::{Matrix, dot};
use crate::model::{Model, Notes, Weights};
use crate::random::{shuffled, stream};

/// The values that the components are estimated from.
const SAMPLE_VALUES: usize = 1 << 25;
const MOST_SAMPLE_IMAGES: usize = 20_000;

/// Gives the last stage in `weights` its projection, and returns the maps that come out of it:
/// centred, with a mean variance of 1.
pub(super) fn learn<'a>(
    weights: &mut Weights,
    geometry: &Geometry,
    pictures: &'a Pictures<'a>,
    options: &TrainOptions,
) -> Result<Maps<'a>> {
    let probe = Box::new(probe(weights, geometry)?);
    let mut sample = shuffled(pictures.len(), &mut stream(options.seed, "link"));
    sample.truncate((SAMPLE_VALUES / probe.architecture().features()).min(MOST_SAMPLE_IMAGES));
    let mut positions = probe_positions(&probe, pictures, &sample, &options.run)?;
    let mean = positions.centre();
    let (scatter, components) = positions.transposed_times(&positions).eigen()?;

    let channels = geometry.stage.projection;
    let variance = scatter[..channels].iter().sum::<f32>() / (positions.rows() * channels) as f32;
    let gain = if variance.is_normal() { variance.sqrt().recip() } else { 1.0 };
    let projection = Matrix::from_fn(mean.len(), channels, |row, at| gain * components[row][at]);
    let bias: Vec<_> = projection.transposed().each_row().map(|row| -dot(row, &mean)).collect();
    if let Some(last) = weights.stages.last_mut() {
        last.parts.insert(Part::Projection, projection.clone());
        last.parts.insert(Part::ProjectionBias, Matrix::from_fn(1, channels, |_, at| bias[at]));
    }
    Ok(Maps::Projected { pictures, probe, projection, bias })
}

/// A model whose only features are the last stage's map before its projection: that stage's grid
/// is as fine as the map, and mixes cells as smoothing does.
fn probe(weights: &Weights, geometry: &Geometry) -> Result<Model> {
    let mut probe = weights.clone();
    probe.stages.iter_mut().for_each(|weights| weights.stage.grid = [0, 0]);
    if let Some(last) = probe.stages.last_mut() {
        let passes = geometry.stage.smoothing;
        (last.stage.smoothing, last.stage.projection) = (0, 0);
        last.stage.grid = geometry.cells.map(|cells| cells - passes);
        for (part, cells) in [Part::RowMix, Part::ColumnMix].into_iter().zip(geometry.cells) {
            let weight =
                |cell: usize, out| cell.checked_sub(out).map_or(0.0, |k| binomial(passes, k));
            last.parts.insert(part, Matrix::from_fn(cells, cells - passes, weight));
        }
    }
    probe.to_model(&Notes::default())
}

fn binomial(n: usize, k: usize) -> f32 {
    (0..k).map(|taken| n.saturating_sub(taken) as f32 / (taken + 1) as f32).product()
}
