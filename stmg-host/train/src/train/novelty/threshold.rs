//! From the totals of good samples to a threshold.

use std::cmp::Reverse;

use stmg_base::statistics::quantile;

/// At most this share of the samples is taken for hidden defects.
const MOST_STRAYS: f64 = 0.05;
/// Tukey's "far out", in quartile ranges of the logarithm.
const FAR_OUT: f32 = 3.0;
/// Samples that are nearly the same leave no range to go by.
const LEAST_RATIO: f32 = 1.05;

/// Distances above this are too far from the rest to be those of good samples.
pub(super) fn fence(distances: &[f32]) -> f32 {
    let from_top = |share| quantile(distances.iter().map(Reverse), share).map_or(0.0, |it| *it.0);
    let [low, high, most] = [0.75, 0.25, MOST_STRAYS].map(from_top);
    let ratio = (high / low.max(f32::MIN_POSITIVE)).clamp(LEAST_RATIO, 1e3);
    (high * ratio.powf(FAR_OUT)).max(most)
}

/// Whether so many totals reach the threshold, which otherwise lies beyond the largest.
pub(super) fn is_within_reach(count: usize, false_alarms: f64) -> bool {
    (count + 1) as f64 * false_alarms >= 1.0
}

/// What a new total from the same source exceeds with at most this chance.
pub(super) fn threshold(totals: &[f32], false_alarms: f64) -> f32 {
    let (mut totals, count) = (totals.to_vec(), totals.len());
    totals.sort_by(f32::total_cmp);
    let beyond = (count + 1) as f64 * false_alarms;
    if is_within_reach(count, false_alarms) {
        return totals[count - (beyond as usize).min(count)];
    }
    totals[count - 1] - tail(&totals) * beyond.ln() as f32
}

/// How much further totals reach for each time that they grow e times as many. They are taken to
/// fall off as they do over the top quarter.
pub(super) fn tail(totals: &[f32]) -> f32 {
    let start = quantile(totals.iter().copied(), 0.75).unwrap_or(0.0);
    let top = totals.iter().filter(|&&total| total >= start);
    top.clone().map(|total| total - start).sum::<f32>() / top.count() as f32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_threshold_leaves_the_share_above_it_or_lies_beyond_all() {
        let totals: Vec<f32> = (1..=199).map(|at| at as f32).collect();
        assert_eq!(threshold(&totals, 0.05), 190.0);
        assert!(threshold(&totals, 0.001) > 199.0);
    }

    #[test]
    fn the_fence_keeps_a_tail_and_never_drops_many() {
        let with = |strays| [[9.0, 10.0, 11.0, 12.0].repeat(25), vec![99.0; strays]].concat();
        assert!((12.0..99.0).contains(&fence(&with(3))));
        assert!(fence(&with(20)) >= 99.0);
    }
}
