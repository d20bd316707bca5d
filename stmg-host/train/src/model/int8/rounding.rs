//! Choosing units, and rounding to them.

use stmg_core::internal::int8::MAX_SHIFT;

/// The largest value of 16 bits.
pub(super) const TOP: f64 = i16::MAX as f64;
/// No unit is finer, so that a value that is always zero divides by something.
pub(super) const FINEST: f64 = 1e-30;

pub(super) fn largest(values: impl IntoIterator<Item = f64>) -> f64 {
    values.into_iter().fold(0.0, |most, value| value.abs().max(most))
}

pub(super) fn power(shift: i64) -> f64 {
    2_f64.powi(shift as i32)
}

/// The finest unit in which these weights fit a byte, whichever way they are rounded.
pub(super) fn byte_unit(weights: &[f64]) -> f64 {
    (largest(weights.iter().copied()) / 126.99).max(FINEST)
}

/// The smallest shift that takes values in `unit` to one at least as coarse as `wanted`.
pub(super) fn shift_to(wanted: f64, unit: f64) -> i64 {
    ((wanted / unit).log2().ceil() as i64).clamp(0, MAX_SHIFT)
}

/// The unit of the core's `⌊16 √x⌋`.
pub(super) fn rooted(unit: f64) -> f64 {
    unit.sqrt() / 16.0
}

/// Moves a filter's weights to values that the conversion keeps as they are.
pub(crate) fn round_to_bytes(filter: &mut [f32]) {
    let exact = Vec::from_iter(filter.iter().copied().map(f64::from));
    let unit = (largest(exact.iter().copied()) / 127.0).max(FINEST);
    for (weight, whole) in filter.iter_mut().zip(round_keeping_sum(&exact, unit, &mut 0.0)) {
        *weight = (whole as f64 * unit) as f32;
    }
}

/// Rounds `weights / unit` with the least change that keeps their sum, so that what a filter's
/// inputs have in common adds no error. `carry` holds what is left over, from call to call.
pub(super) fn round_keeping_sum(weights: &[f64], unit: f64, carry: &mut f64) -> Vec<i64> {
    let exact: Vec<f64> = weights.iter().map(|weight| weight / unit).collect();
    let mut rounded: Vec<i64> = exact.iter().map(|value| value.floor() as i64).collect();
    let remainder = |at: usize| exact[at] - exact[at].floor();
    let mut order: Vec<usize> = (0..exact.len()).collect();
    order.sort_by(|&a, &b| remainder(b).total_cmp(&remainder(a)));
    *carry += order.iter().map(|&at| remainder(at)).sum::<f64>();
    for &at in order.iter().take(carry.round() as usize) {
        rounded[at] = rounded[at].saturating_add(1);
        *carry -= 1.0;
    }
    rounded
}
