//! A baseline that moves from sample to sample by far more than the pattern on it.
//!
//! Bytes that covered all its places would leave the pattern a step or two. So each sample's
//! offset follows most of its baseline. What is left of it is as large as the pattern, so the
//! level is still there for the classes that differ in it.

use stmg_core::Shape;

use super::channel::{Channel, deviation, mean};
use stmg_base::statistics::quantile;
use stmg_core::internal::Scales;

/// A baseline is followed where that makes a channel's steps this many times finer.
const WORTHWHILE: f32 = 6.0;
/// A pattern that is smaller than this share of the values is their rounding.
const ROUNDING: f32 = 1e-6;
const FEWEST_SAMPLES: usize = 8;
/// Fewer channels than this that move together are no baseline.
const FEWEST_TOGETHER: usize = 3;

/// How one channel moves with its baseline.
struct Motion {
    slope: f32,
    /// The spread of what the baseline leaves unexplained, over that of what it explains.
    pattern: f32,
}

/// Takes a share of each sample's baseline out of each channel, and returns the shares: none if
/// no baseline moves that much.
pub(super) fn take_out(channels: &mut [Channel], shape: Shape) -> Vec<f32> {
    if channels[0].samples().len() < FEWEST_SAMPLES || shape.values() == 1 {
        return Vec::new();
    }
    let together = if Scales::baselines_in(shape) == 1 { channels.len() } else { 1 };
    let shares: Vec<_> = channels.chunks_mut(together).flat_map(take_out_of_group).collect();
    if shares.iter().all(|&share| share == 0.0) { Vec::new() } else { shares }
}

/// The channels have one baseline: the mean of them all.
fn take_out_of_group(channels: &mut [Channel]) -> Vec<f32> {
    let mut sums = vec![0.0; channels[0].samples().len()];
    for channel in &*channels {
        sums.iter_mut().zip(channel.samples()).for_each(|(sum, own)| *sum += f64::from(mean(own)));
    }
    let baselines: Vec<_> = sums.iter().map(|sum| (sum / channels.len() as f64) as f32).collect();
    let motions: Vec<_> = channels.iter().map(|channel| motion(channel, &baselines)).collect();
    let patterns = motions.iter().map(|motion| motion.pattern);
    let small = Vec::from_iter(patterns.filter(|pattern| pattern * WORTHWHILE < 1.0));
    let needed = if channels.len() == 1 { 1 } else { (channels.len() / 2).max(FEWEST_TOGETHER) };
    if small.len() < needed {
        return vec![0.0; channels.len()];
    }
    let kept = quantile(small, 0.5).unwrap_or(1.0);
    let take_out = |(channel, motion): (&mut Channel, Motion)| {
        let share = motion.slope * (1.0 - kept);
        for (sample, baseline) in channel.values.chunks_mut(channel.places).zip(&baselines) {
            sample.iter_mut().for_each(|value| *value -= share * baseline);
        }
        share
    };
    channels.iter_mut().zip(motions).map(take_out).collect()
}

/// The least-squares line through a channel's values against their samples' baselines.
fn motion(channel: &Channel, baselines: &[f32]) -> Motion {
    let (centre, spread) = (mean(baselines), deviation(baselines));
    let level = mean(&channel.values);
    let pairs = || channel.samples().zip(baselines.iter().map(|baseline| baseline - centre));
    let products = pairs().map(|(own, moved)| f64::from(mean(own) - level) * f64::from(moved));
    let slope = (products.sum::<f64>() / baselines.len() as f64 / f64::from(spread).powi(2)) as f32;
    let rest = pairs().flat_map(|(own, moved)| own.iter().map(move |value| value - slope * moved));
    let rest = deviation(&rest.collect::<Vec<_>>());
    if slope.is_finite() && rest > ROUNDING * (level.abs() + spread) {
        Motion { slope, pattern: rest / (slope.abs() * spread) }
    } else {
        Motion { slope: 0.0, pattern: f32::INFINITY }
    }
}
