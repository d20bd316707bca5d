//! The link to the next stage: the principal components of a stage's smoothed cells.

use super::TrainOptions;
use super::maps::{Maps, Pictures};
use crate::base::matrix::{Matrix, dot};
use crate::base::random::{shuffled, stream};
use crate::model::Weights;
use stmg_base::error::Result;
use stmg_core::internal::{Geometry, Part, Point};

/// The values that the components are estimated from.
const SAMPLE_VALUES: usize = 1 << 25;
const FEWEST_SAMPLE_IMAGES: usize = 64;
const MOST_SAMPLE_IMAGES: usize = 20_000;

/// Gives the last stage in `weights` its projection, and returns the maps that come out of it:
/// centred, with a mean variance of 1.
pub(super) fn learn<'a>(
    weights: &mut Weights,
    geometry: &Geometry,
    pictures: &'a Pictures<'a>,
    options: &TrainOptions,
) -> Result<Maps<'a>> {
    let mut silent = weights.clone();
    let linked = silent.stages.iter_mut().filter(|weights| weights.stage.projection > 0);
    linked.for_each(|weights| weights.stage.grid = [0, 0]);
    let forward = Box::new(silent.forward(&options.context())?);
    let map = geometry.output();
    let values = map.height * map.width * geometry.stage.outputs();
    // A large map gives only some of its places. An odd step does not fall into line with its rows.
    let step = (values * FEWEST_SAMPLE_IMAGES / SAMPLE_VALUES) | 1;
    let mut sample = shuffled(pictures.len(), &mut stream(options.seed, "link"));
    sample.truncate((SAMPLE_VALUES / values.div_ceil(step)).clamp(1, MOST_SAMPLE_IMAGES));
    let image = |at: usize| pictures.image(sample[at]);
    let mut positions = forward.outputs(Point::Smoothed, step, sample.len(), image)?;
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
    Ok(Maps::Projected { pictures, forward, projection, bias })
}
