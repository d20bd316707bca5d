//! How the loudness of sound runs in time: steady, or in bursts such as words.

use rayon::prelude::*;

use super::recordings::{Recordings, Stretch};
use stmg_base::error::Result;
use stmg_base::statistics::quantile;

const FRAME_SECONDS: f64 = 0.02;
/// So many recordings, and so much of each, stand for all.
const SURVEYED: usize = 400;
const SURVEYED_SECONDS: f64 = 30.0;
/// A burst's loudest frame has this many times the power of the quiet ones.
const BURST_POWER: f32 = 16.0;
/// It ends where the power stays under this share of its peak for so many frames.
const FADED: f32 = 1e-3;
const PAUSE_FRAMES: usize = 10;
const LONGEST_BURST_SECONDS: f64 = 2.0;

/// The power of each frame, without the microphone's offset.
fn powers(samples: &[f32], frame: usize) -> Vec<f32> {
    let power = |frame: &[f32]| {
        let mean = frame.iter().sum::<f32>() / frame.len() as f32;
        frame.iter().map(|value| (value - mean).powi(2)).sum::<f32>() / frame.len() as f32
    };
    samples.chunks(frame).map(power).collect()
}

fn frame(recordings: &Recordings) -> usize {
    ((FRAME_SECONDS * recordings.rate) as usize).max(2)
}

/// The sample at the centre of a short recording's energy, not counting its noise.
pub(super) fn centre(recordings: &Recordings, stretch: &Stretch) -> Result<usize> {
    let frame = frame(recordings);
    let powers = powers(&recordings.read(stretch, 0..stretch.rows())?, frame);
    let noise = 2.0 * quantile(powers.iter().copied(), 0.1).unwrap_or(0.0);
    let (mut moment, mut total) = (0.0, 0.0);
    for (at, power) in powers.iter().enumerate() {
        let weight = f64::from((power - noise).max(0.0));
        (moment, total) = (moment + weight * (at as f64 + 0.5), total + weight);
    }
    Ok(if total > 0.0 { (moment / total * frame as f64) as usize } else { stretch.rows() / 2 })
}

/// The sample at the centre of each burst in a long recording. No two share a window's middle.
pub(super) fn centres(
    recordings: &Recordings,
    stretch: &Stretch,
    span: usize,
) -> Result<Vec<usize>> {
    let (frame, rows, mut all) = (frame(recordings), stretch.rows(), Vec::new());
    for first in (0..rows).step_by(256 * frame) {
        all.extend(powers(&recordings.read(stretch, first..rows.min(first + 256 * frame))?, frame));
    }
    Ok(peaks(&all, span / frame).into_iter().map(|at| at * frame + frame / 2).collect())
}

/// The frames where the power under a triangle of half a span is greatest, and well over the noise.
fn peaks(powers: &[f32], span: usize) -> Vec<usize> {
    let around =
        |at: usize, reach: usize| at.saturating_sub(reach)..powers.len().min(at + reach + 1);
    let reach = span / 4;
    let smoothed = |at: usize| {
        let weighted = around(at, reach).map(|i| powers[i] * (reach + 1 - i.abs_diff(at)) as f32);
        weighted.sum::<f32>() / (reach + 1).pow(2) as f32
    };
    let smoothed: Vec<_> = (0..powers.len()).map(smoothed).collect();
    let [noise, loud] = [0.1, 0.99].map(|share| quantile(smoothed.iter().copied(), share));
    let least = (BURST_POWER / 2.0 * noise.unwrap_or(0.0)).max(FADED * loud.unwrap_or(0.0));
    let is_peak = |&at: &usize| {
        let beats = |other: usize| (smoothed[at], other) >= (smoothed[other], at);
        smoothed[at] > least && around(at, span / 2).all(beats)
    };
    (0..powers.len()).filter(is_peak).collect()
}

/// How many seconds nearly all bursts fit in, or `None` if most recordings are not of bursts.
pub(super) fn burst_seconds(recordings: &Recordings) -> Result<Option<f64>> {
    let step = recordings.stretches.len().div_ceil(SURVEYED);
    let surveyed = recordings.stretches.par_iter().step_by(step).map(|stretch| {
        let rows = stretch.rows().min((SURVEYED_SECONDS * recordings.rate) as usize);
        let powers = powers(&recordings.read(stretch, 0..rows)?, frame(recordings));
        Ok(loudest_burst(&powers).map(|frames| frames as f64 * FRAME_SECONDS))
    });
    let surveyed = surveyed.collect::<Result<Vec<_>>>()?;
    let bursts = surveyed.iter().flatten().copied().filter(|&s| s <= LONGEST_BURST_SECONDS);
    let are_most = 2 * bursts.clone().count() > surveyed.len();
    Ok(quantile(bursts, 0.95).filter(|_| are_most))
}

/// The frames of the sound around the loudest one, unless the recording is steady.
fn loudest_burst(powers: &[f32]) -> Option<usize> {
    let (peak, &loudest) = powers.iter().enumerate().max_by(|a, b| a.1.total_cmp(b.1))?;
    let noise = quantile(powers.iter().copied(), 0.1)?;
    let audible = (FADED * loudest).max(3.0 * noise);
    let reach = |frames: &mut dyn Iterator<Item = &f32>| {
        let mut reach = 0;
        for (distance, &power) in frames.enumerate() {
            if distance > reach + PAUSE_FRAMES {
                break;
            } else if power > audible {
                reach = distance;
            }
        }
        reach
    };
    let frames = reach(&mut powers[..=peak].iter().rev()) + reach(&mut powers[peak..].iter()) + 1;
    (loudest > BURST_POWER * noise).then_some(frames)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_burst_spans_short_pauses_but_not_long_ones() {
        let quiet = |frames| vec![1.0; frames];
        let powers = [quiet(30), vec![500.0; 5], quiet(4), vec![90.0; 3], quiet(20), vec![90.0]];
        assert_eq!(loudest_burst(&powers.concat()), Some(12));
        assert_eq!(loudest_burst(&[3.0, 5.0, 4.0, 9.0, 3.0]), None);
        assert_eq!(loudest_burst(&[0.0; 9]), None);
    }

    #[test]
    fn each_burst_has_one_peak_and_steady_sound_none() {
        let power = |at: usize| [1.0, 300.0][usize::from(matches!(at, 20..29 | 70..75))];
        assert_eq!(peaks(&Vec::from_iter((0..140).map(power)), 40), [24, 72]);
        assert!(peaks(&[5.0; 140], 40).is_empty());
    }
}
