//! The distances in integers. No value of the weights or features can overflow a sum.

use super::layout::{IMPOSSIBLE_HEAD, NoveltyHead};
use crate::Error;
use crate::model::file::{Header, Precision};

/// The binary places of a direction's pull, beyond those of a step.
pub const PULL_BITS: u32 = 32;
/// The binary places of a step along a direction.
pub const STEP_BITS: u32 = 8;
/// The binary places of the gain of painted features.
pub const PAINT_BITS: u32 = 9;
/// The longest step.
const STEP_LIMIT: i64 = 1 << 23;

/// Refuses a head that does not fit the model, or has a shift that the arithmetic does not allow.
pub(crate) fn check(head: &NoveltyHead, header: &Header) -> Result<(), Error> {
    head.check(header)?;
    let mut normals = head.normals().chunks(head.layout().normal_bytes(Precision::Int8));
    if normals.all(|normal| matches!(normal, [0..=30, 0, ..])) {
        Ok(())
    } else {
        Err(IMPOSSIBLE_HEAD)
    }
}

pub(crate) fn squared_distance(normal: &[u8], features: &[i16], deviations: &mut [i16]) -> u64 {
    let saturated = |value: i32| value.clamp(i16::MIN.into(), i16::MAX.into()) as i16;
    let half = |&bytes: &[u8; 2]| i32::from(i16::from_le_bytes(bytes));
    let (shift, width) = (normal[0], features.len());
    let (halves, mut directions) = normal[2..].split_at(4 * width);
    let (means, gains) = halves.as_chunks().0.split_at(width);
    for (((to, &feature), mean), gain) in deviations.iter_mut().zip(features).zip(means).zip(gains)
    {
        *to = saturated(((i32::from(feature) - half(mean)) * half(gain)) >> shift);
    }
    while let Some((&pull, rest)) = directions.split_first_chunk() {
        let weights;
        (weights, directions) = rest.split_at(width);
        let weights = weights.iter().map(|&weight| i32::from(weight.cast_signed()));
        let terms = deviations.iter().zip(weights.clone());
        let dot: i64 = terms.map(|(&value, weight)| i64::from(i32::from(value) * weight)).sum();
        let dot = dot.clamp(i32::MIN.into(), i32::MAX.into());
        let step = (dot * i64::from(i32::from_le_bytes(pull))) >> PULL_BITS;
        let step = step.clamp(-STEP_LIMIT, STEP_LIMIT) as i32;
        for (value, weight) in deviations.iter_mut().zip(weights) {
            let change = (step * weight + (1 << (STEP_BITS - 1))) >> STEP_BITS;
            *value = saturated(i32::from(*value) - change);
        }
    }
    deviations.iter().map(|&value| u64::from(i32::from(value).pow(2).cast_unsigned())).sum()
}
