//! Each channel's usual level and deviation, which bring sensors of any unit to one scale.

use crate::{Error, Image};

/// A channel that has never moved is divided by this share of its level.
const STILL: f32 = 1e-3;

/// Takes in sample number `count`. `scales` has each channel's scale and offset, as in a file, and
/// `row` has room for a row of the image.
pub(super) fn update(
    scales: &mut [f32],
    image: Image,
    count: u32,
    row: &mut [f32],
) -> Result<(), Error> {
    let (shape, share) = (image.shape(), 1.0 / count as f32);
    let row = &mut row[..shape.width * shape.channels];
    for (channel, [scale, offset]) in scales.as_chunks_mut().0.iter_mut().enumerate() {
        let mut mean_of = |term: &dyn Fn(f32) -> f32| {
            let sums = (0..shape.height).map(|y| {
                image.read_float_row(y, row);
                row[channel..].iter().step_by(shape.channels).map(|&x| term(x)).sum::<f32>()
            });
            sums.sum::<f32>() / (shape.height * shape.width) as f32
        };
        let level = *offset + (mean_of(&|x| x) - *offset) * share;
        let variance = mean_of(&|x| (x - level) * (x - level));
        let variance = *scale * *scale * (1.0 - share) + variance * share;
        if !variance.is_finite() {
            return Err(Error::NotFinite);
        }
        (*scale, *offset) = (libm::sqrtf(variance).max(STILL * level.abs()).max(1e-9), level);
    }
    Ok(())
}
