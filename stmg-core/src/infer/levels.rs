//! Each channel's level and spread over a whole sample, which contrast normalisation takes away.

use super::map::Map;
use crate::Shape;

/// Writes each channel's mean, and then the square root of each one's standard deviation.
pub(super) fn measure(map: &mut Map, shape: Shape, out: &mut [f32]) {
    let (means, spreads) = out.split_at_mut(shape.channels);
    for (channel, (mean, spread)) in means.iter_mut().zip(spreads).enumerate() {
        // Each row is summed apart, which keeps the digits of a large sample.
        let mut average = |term: &dyn Fn(f32) -> f32| {
            let row = |y| {
                map.row(y)[channel..].iter().step_by(shape.channels).map(|&x| term(x)).sum::<f32>()
            };
            (0..shape.height).map(row).sum::<f32>() / (shape.height * shape.width) as f32
        };
        *mean = average(&|x| x);
        *spread = libm::sqrtf(libm::sqrtf(average(&|x| (x - *mean) * (x - *mean))));
    }
}
