//! How the loudness of a signal runs in time: steady, in bursts such as words, or to a beat.

use std::iter::repeat_n;
use std::ops::Range;

use itertools::Itertools;
use rayon::prelude::*;

use super::recordings::{Kind, Recordings, Stretch, mean_and_deviation};
use stmg_base::error::Result;
use stmg_base::statistics::quantile;

const FRAME_SECONDS: f64 = 0.02;
const FEWEST_FRAME_ROWS: usize = 4;
/// So many recordings, and so much of each, stand for all.
const SURVEYED: usize = 400;
const SURVEYED_SECONDS: f64 = 30.0;
/// A burst's loudest frame has this many times the power of the quiet ones.
const BURST_POWER: f32 = 16.0;
/// It ends where the power stays under this share of its peak for so many frames.
const FADED: f32 = 1e-3;
const PAUSE_FRAMES: usize = 10;
const LONGEST_BURST_SECONDS: f64 = 2.0;
/// A beat is heard over the machine's own noise, and is not much fainter than the loudest.
const BEAT_POWER: f32 = 3.0;
const FAINTEST_BEAT: f32 = 0.1;
/// A beat is taken to last this long, and the longest pause between two this long.
const BEAT_FRAMES: usize = 10;
const MOST_PAUSE_FRAMES: usize = 3000;
const FEWEST_PAUSES: usize = 5;
/// In a rhythm, pauses of about the longest take this share of the time. By chance it is a sixth.
const REGULAR: f64 = 0.4;
/// A window whose loudest frame has under this share of its recording's power holds silence.
const SILENCE: f32 = 0.01;

/// A longer gesture, with the stillness around it, is a state.
const LONGEST_TAKE_SECONDS: f64 = 6.0;
/// What a log with no times is taken to have.
const USUAL_HZ: f64 = 100.0;
/// An event's core lacks this share of its amplitude at each end.
const TAIL: f32 = 0.02;
/// A labelled part stands out with this many times the power of what lies around it.
const STANDING_OUT: f32 = 1.5;

/// The power of each frame, without each channel's offset.
fn powers(recordings: &Recordings, samples: &[f32]) -> Vec<f32> {
    let channels = recordings.channels;
    let power = |frame: &[f32]| {
        let channel = |at: usize| frame[at..].iter().step_by(channels).copied();
        (0..channels).map(|at| mean_and_deviation(channel(at)).1.powi(2)).sum::<f32>()
    };
    samples.chunks(frame(recordings) * channels).map(power).collect()
}

/// Those of a stretch's first `rows`.
fn powers_of(recordings: &Recordings, stretch: &Stretch, rows: usize) -> Result<Vec<f32>> {
    let (block, rows, mut all) = (256 * frame(recordings), rows.min(stretch.rows()), Vec::new());
    for first in (0..rows).step_by(block) {
        all.extend(powers(recordings, &recordings.read(stretch, first..rows.min(first + block))?));
    }
    Ok(all)
}

/// Those of the first `rows` of some stretches, which stand for all.
fn survey(recordings: &Recordings, rows: usize) -> Result<Vec<Vec<f32>>> {
    let step = recordings.stretches.len().div_ceil(SURVEYED);
    let surveyed = recordings.stretches.par_iter().step_by(step);
    surveyed.map(|stretch| powers_of(recordings, stretch, rows)).collect()
}

fn frame(recordings: &Recordings) -> usize {
    ((FRAME_SECONDS * recordings.rate) as usize).max(FEWEST_FRAME_ROWS)
}

fn loudest(powers: &[f32]) -> f32 {
    powers.iter().copied().fold(0.0, f32::max)
}

/// The power at the peak of a quiet recording, and of the loudest, unless all are silent.
pub(super) fn range_of_peaks(recordings: &Recordings) -> Result<Option<[f32; 2]>> {
    let surveyed = survey(recordings, usize::MAX)?;
    let peaks = surveyed.iter().map(|powers| loudest(powers)).filter(|&peak| peak > 0.0);
    Ok(quantile(peaks.clone(), 0.1).zip(quantile(peaks, 1.0)).map(Into::into))
}

/// The say that each of a recording's windows has: its amplitude, or 0 if it holds only the
/// silence around the sound. Some window has a say.
pub(super) fn weights(
    recordings: &Recordings,
    windows: impl Iterator<Item = Result<Vec<f32>>>,
) -> Result<Vec<f32>> {
    let measure = |samples: Result<Vec<f32>>| {
        let powers = powers(recordings, &samples?);
        Ok([loudest(&powers), powers.iter().sum::<f32>().max(f32::MIN_POSITIVE).sqrt()])
    };
    let measured = windows.map(measure).collect::<Result<Vec<_>>>()?;
    // One bang in a long recording does not make silence of the rest.
    let loud = -quantile(measured.iter().map(|[peak, _]| -peak), 0.05).unwrap_or(0.0);
    let weight = |&[peak, amplitude]: &[f32; 2]| f32::from(peak >= SILENCE * loud) * amplitude;
    Ok(measured.iter().map(weight).collect())
}

/// The rows that always hold a whole beat, if the recordings keep one, as a press does.
pub(super) fn rows_of_a_beat(recordings: &Recordings) -> Result<Option<usize>> {
    let surveyed = survey(recordings, 10 * MOST_PAUSE_FRAMES * frame(recordings))?;
    let frames = longest_pause(&surveyed).map(|pause| pause + pause / 4 + BEAT_FRAMES);
    Ok(frames.map(|frames| frames * frame(recordings)))
}

/// The frames from a beat to the next, where that is longest, if it comes round regularly.
fn longest_pause(recordings: &[Vec<f32>]) -> Option<usize> {
    let beats = |powers: &Vec<f32>| peaks(powers, 2 * BEAT_FRAMES, [BEAT_POWER, FAINTEST_BEAT]);
    let pauses = |beats: Vec<usize>| beats.into_iter().tuple_windows().map(|(a, b)| b - a);
    let pauses: Vec<_> = recordings.iter().map(beats).flat_map(pauses).collect();
    let longest = quantile(pauses.iter().flat_map(|&pause| repeat_n(pause, pause)), 0.9)?;
    let alike = pauses.iter().filter(|&&pause| 4 * pause.abs_diff(longest) <= longest);
    let frames: usize = recordings.iter().map(Vec::len).sum();
    let is_regular = alike.clone().sum::<usize>() as f64 >= REGULAR * frames as f64;
    (is_regular && alike.count() >= FEWEST_PAUSES && longest <= MOST_PAUSE_FRAMES)
        .then_some(longest)
}

/// The sample at the centre of a short recording's energy, not counting its noise.
pub(super) fn centre(recordings: &Recordings, stretch: &Stretch) -> Result<usize> {
    let frame = frame(recordings);
    let powers = powers_of(recordings, stretch, usize::MAX)?;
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
    let (frame, powers) = (frame(recordings), powers_of(recordings, stretch, usize::MAX)?);
    let peaks = peaks(&powers, span / frame, [BURST_POWER / 2.0, FADED]);
    Ok(peaks.into_iter().map(|at| at * frame + frame / 2).collect())
}

/// The frames where the power under a triangle of half a span is greatest. It must pass these
/// multiples of the noise, and of the loud frames.
fn peaks(powers: &[f32], span: usize, [of_noise, of_loud]: [f32; 2]) -> Vec<usize> {
    let around =
        |at: usize, reach: usize| at.saturating_sub(reach)..powers.len().min(at + reach + 1);
    let reach = span / 4;
    let smoothed = |at: usize| {
        let weighted = around(at, reach).map(|i| powers[i] * (reach + 1 - i.abs_diff(at)) as f32);
        weighted.sum::<f32>() / (reach + 1).pow(2) as f32
    };
    let smoothed: Vec<_> = (0..powers.len()).map(smoothed).collect();
    let [noise, loud] = [0.1, 0.99].map(|share| quantile(smoothed.iter().copied(), share));
    let least = (of_noise * noise.unwrap_or(0.0)).max(of_loud * loud.unwrap_or(0.0));
    let is_peak = |&at: &usize| {
        let beats = |other: usize| (smoothed[at], other) >= (smoothed[other], at);
        smoothed[at] > least && around(at, span / 2).all(beats)
    };
    (0..powers.len()).filter(is_peak).collect()
}

/// How many seconds nearly all bursts fit in, or `None` if most recordings are not of bursts.
pub(super) fn burst_seconds(recordings: &Recordings) -> Result<Option<f64>> {
    let surveyed = survey(recordings, (SURVEYED_SECONDS * recordings.rate) as usize)?;
    let bursts = surveyed.iter().filter_map(|powers| loudest_burst(powers));
    let bursts = Vec::from_iter(bursts.map(|frames| frames.len() as f64 * FRAME_SECONDS));
    let bursts = bursts.into_iter().filter(|&seconds| seconds <= LONGEST_BURST_SECONDS);
    let are_most = 2 * bursts.clone().count() > surveyed.len();
    Ok(quantile(bursts, 0.95).filter(|_| are_most))
}

/// The frames of the sound around the loudest one, unless the recording is steady.
fn loudest_burst(powers: &[f32]) -> Option<Range<usize>> {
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
    let (before, after) =
        (reach(&mut powers[..=peak].iter().rev()), reach(&mut powers[peak..].iter()));
    (loudest > BURST_POWER * noise).then_some(peak - before..peak + after + 1)
}

/// The rows that hold nearly all of what happens in a take, without the noise around that.
pub fn core_of(recordings: &Recordings, samples: &[f32]) -> Range<usize> {
    let (frame, rows) = (frame(recordings), samples.len() / recordings.channels);
    let powers = powers(recordings, samples);
    let noise = 2.0 * quantile(powers.iter().copied(), 0.05).unwrap_or(0.0);
    let mut sum = 0.0;
    let sums = Vec::from_iter(powers.iter().map(|power| {
        sum += (power - noise).max(0.0).sqrt();
        sum
    }));
    let [first, last] =
        [TAIL, 1.0 - TAIL].map(|share| sums.partition_point(|&it| it < share * sum));
    if sum > 0.0 { first * frame..rows.min((last + 1) * frame) } else { 0..rows }
}

/// The most rows of one take of a brief event.
pub fn longest_take(recordings: &Recordings) -> usize {
    (LONGEST_TAKE_SECONDS * if recordings.rate > 0.0 { recordings.rate } else { USUAL_HZ }) as usize
}

/// The rows that the cores of nearly all events fit in, if most are brief or all `are_brief`.
pub(super) fn rows_of_an_event(recordings: &Recordings, are_brief: bool) -> Result<Option<usize>> {
    let runs = Vec::from_iter(recordings.runs().filter(|(_, run)| !recordings.is_background(run)));
    let (is_sound, longest) = (recordings.kind == Kind::Sound, longest_take(recordings));
    let cores = runs.par_iter().step_by(runs.len().div_ceil(SURVEYED)).map(|&(stretch, run)| {
        let end = run.rows.end.min(run.rows.start + 5 * longest);
        let samples = recordings.read(stretch, run.rows.start..end)?;
        let burst = loudest_burst(&powers(recordings, &samples));
        let is_brief = burst.as_ref().is_some_and(|frames| match is_sound {
            true => frames.len() as f64 * FRAME_SECONDS <= LONGEST_BURST_SECONDS,
            false => run.rows.len() <= longest,
        });
        // A longer recording may hold the same word many times.
        let rows = burst.filter(|_| is_sound).map_or(0..samples.len(), |frames| {
            frames.start * frame(recordings)..samples.len().min(frames.end * frame(recordings))
        });
        // One that a label has cut out of a recording has no quiet to stand out from.
        let is_cut_out = !recordings.marked.is_empty() && run.rows.len() <= longest;
        Ok((is_brief || is_cut_out || are_brief).then(|| core_of(recordings, &samples[rows]).len()))
    });
    let cores: Vec<_> = cores.collect::<Result<_>>()?;
    let are_most = 2 * cores.iter().flatten().count() > cores.len();
    Ok(quantile(cores.into_iter().flatten(), 0.9).filter(|_| are_most))
}

/// Whether more happens in these rows than in as many on either side.
pub(crate) fn stands_out(
    recordings: &Recordings,
    stretch: &Stretch,
    rows: &Range<usize>,
) -> Result<bool> {
    let power = |rows| -> Result<f32> {
        let powers = powers(recordings, &recordings.read(stretch, rows)?);
        Ok(powers.iter().sum::<f32>() / powers.len() as f32)
    };
    let before = power(rows.start.saturating_sub(rows.len())..rows.start)?;
    let after = power(rows.end..stretch.rows().min(rows.end + rows.len()))?;
    Ok(power(rows.clone())? > STANDING_OUT * before.max(after))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_burst_spans_short_pauses_but_not_long_ones() {
        let quiet = |frames| vec![1.0; frames];
        let powers = [quiet(30), vec![500.0; 5], quiet(4), vec![90.0; 3], quiet(20), vec![90.0]];
        assert_eq!(loudest_burst(&powers.concat()), Some(30..42));
        assert_eq!(loudest_burst(&[3.0, 5.0, 4.0, 9.0, 3.0]), None);
        assert_eq!(loudest_burst(&[0.0; 9]), None);
    }

    #[test]
    fn each_burst_has_one_peak_and_steady_sound_none() {
        let power = |at: usize| [1.0, 300.0][usize::from(matches!(at, 20..29 | 70..75))];
        assert_eq!(peaks(&Vec::from_iter((0..140).map(power)), 40, [8.0, FADED]), [24, 72]);
        assert!(peaks(&[5.0; 140], 40, [8.0, FADED]).is_empty());
    }

    #[test]
    fn a_rhythm_has_a_longest_pause_and_scattered_knocks_have_none() {
        let knocks = |pauses: &[usize]| {
            let knock = |&pause: &usize| [vec![1.0; pause - 1], vec![500.0]].concat();
            [Vec::from_iter(pauses.iter().flat_map(knock))]
        };
        assert_eq!(longest_pause(&knocks(&[50; 12])), Some(50));
        assert_eq!(longest_pause(&knocks(&[20, 70].repeat(8))), Some(70));
        assert_eq!(
            longest_pause(&knocks(&[20, 45, 30, 90, 15, 60, 25, 150, 35, 70].repeat(6))),
            None
        );
        assert_eq!(longest_pause(&[vec![5.0; 600]]), None);
    }
}
