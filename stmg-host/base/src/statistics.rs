//! Order statistics.

/// The value at this share of the way from the least to the greatest, or the one below where that
/// falls between two. Wrap the values in [`Reverse`](std::cmp::Reverse) to count from the greatest.
pub fn quantile<T: Copy + PartialOrd>(
    values: impl IntoIterator<Item = T>,
    share: f64,
) -> Option<T> {
    let mut values: Vec<_> = values.into_iter().collect();
    let at = (values.len().checked_sub(1)? as f64 * share) as usize;
    let is_nan = |value: &T| value.partial_cmp(value).is_none();
    let order = |a: &T, b: &T| a.partial_cmp(b).unwrap_or_else(|| is_nan(a).cmp(&is_nan(b)));
    Some(*values.select_nth_unstable_by(at, order).1)
}

#[cfg(test)]
#[test]
fn a_quantile_rounds_down_and_puts_nan_last() {
    let values = [f32::NAN, 4.0, 1.0, 3.0, 2.0];
    assert_eq!([0.0, 0.4, 0.5, 0.99].map(|at| quantile(values, at).unwrap()), [1.0, 2.0, 3.0, 4.0]);
    assert_eq!(quantile([0; 0], 0.5), None);
}
