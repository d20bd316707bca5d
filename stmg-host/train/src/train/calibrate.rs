//! Measuring how large a model's values get, so that export needs no data.

use stmg_core::ChannelScale;

use super::input;
use crate::base::options::Context;
use crate::base::random::{shuffled, stream};
use crate::model::{Ranges, StageRanges, Weights, image_at};
use stmg_base::error::Result;
use stmg_core::internal::{Point, Row};
use stmg_data::Images;

/// The sample is as many images as this many multiply-adds pay for, within these counts.
const WORK: u64 = 20_000_000_000;
const IMAGES: [u64; 2] = [16, 256];

/// Runs the stages on a fixed sample of `images`. Gives `None` if a value is not finite.
pub(crate) fn calibrate(
    weights: &Weights,
    images: &Images,
    run: &Context,
) -> Result<Option<Ranges>> {
    let architecture = weights.architecture()?;
    let mut chosen = shuffled(images.len(), &mut stream(0, "calibration"));
    chosen.truncate((WORK / architecture.multiply_adds()).clamp(IMAGES[0], IMAGES[1]) as usize);

    let blank = || -> Vec<_> { architecture.stages().iter().map(StageRanges::zeros).collect() };
    let see = |ranges: &mut Vec<StageRanges>, row: Row| match row.point {
        Point::Cells => row.pieces().for_each(|piece| widen(&mut ranges[row.stage].cells, piece)),
        Point::Projected => {
            row.pieces().for_each(|piece| widen(&mut ranges[row.stage].projected, piece))
        }
        Point::Smoothed => {}
    };
    let finish = |ranges: &mut Vec<StageRanges>, mut features: &[f32]| {
        for (ranges, stage) in ranges.iter_mut().zip(architecture.stages()) {
            widen(&mut ranges.features, features.split_off(..stage.features()).unwrap_or_default());
            if stage.square_root {
                ranges.features.iter_mut().for_each(|size| *size *= *size);
            }
        }
    };
    let image = |at: usize| image_at(images, chosen[at]);
    let mut stages = blank();
    for own in weights.forward(run)?.each(chosen.len(), image, blank, see, finish)? {
        for (all, own) in stages.iter_mut().zip(own) {
            widen(&mut all.cells, &own.cells);
            widen(&mut all.features, &own.features);
            widen(&mut all.projected, &own.projected);
        }
    }
    // A fitted input step gives the range of a byte already. The first format had none.
    let is_fitted = !weights.input.seen.is_empty();
    let (to_bytes, fewest_input_steps) =
        if is_fitted { (ChannelScale::NONE, None) } else { input::one_scale(images) };
    let (input_scale, input_offset) = (to_bytes.scale, to_bytes.offset);
    let ranges = Ranges { input_scale, input_offset, fewest_input_steps, stages };
    Ok(ranges.fit(&architecture).then_some(ranges))
}

/// Raises each of `largest` to the size of its values, which come round in turn.
fn widen(largest: &mut [f32], values: &[f32]) {
    for values in values.chunks(largest.len().max(1)) {
        largest.iter_mut().zip(values).for_each(|(most, value)| *most = most.max(value.abs()));
    }
}
