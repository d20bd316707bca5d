//! Augmented windows, as another take might have given them. Time is never mirrored.

use rand::Rng;
use rand_distr::StandardNormal;
use stmg_core::Shape;

use super::strength::{Strength, mask};
use super::warp::Warp;
use crate::base::random::{Random, stream};
use stmg_base::error::Result;
use stmg_data::Images;
use stmg_data::signal::{Kind, Placing, Windowed, mean_and_deviation};

/// The most that a window moves, as a share of its span: off a burst's centre, and along a run.
const BURST_SHIFT: f64 = 0.15;
const EVEN_SHIFT: f64 = 0.25;
/// In hops: half of one, and a little for a stream's own idea of a burst's centre.
const STREAM_SHIFT: f64 = 0.75;
/// The least share of a sound's amplitude that a shift may leave in its window.
const LEAST_KEPT: f32 = 0.5;
/// A gesture that fills its recording may leave the window by this share.
const GESTURE_SHIFT: f64 = 0.1;
/// The most that a burst is faster or slower. A steady signal keeps its frequencies,
/// which may be all that tells a machine's states apart.
const SPEED: f64 = 0.12;
/// The most that a sensor's swings grow or shrink, and its noise as a share of their size.
const GAIN: f32 = 0.1;
const SENSOR_NOISE: f32 = 0.05;
const SOUND_GAIN_DB: f32 = 6.0;
/// How far the noise lies under the window's power.
const NOISE_DB: [f32; 2] = [10.0, 50.0];
/// The most of the sample before that another microphone adds or takes off.
const TILT: f32 = 0.5;

/// For a network, at a strength of 1: the logarithm of a sensor's speed, and the radians that it
/// turns by about each axis.
const STRETCH: f32 = 0.15;
const TURN: f32 = 0.2;

/// The ways in which a view differs.
#[derive(Clone, Copy)]
pub(crate) struct Jitter {
    /// In time, and for a burst in speed.
    pub shift: bool,
    /// In loudness, and for sound in its colour.
    pub gain: bool,
    pub noise: bool,
}

/// Whether the channels are those of sensors with three axes.
pub(crate) fn are_axes(names: &[String]) -> bool {
    let is_axis = |(name, axis): (&String, char)| name.to_lowercase().contains(axis);
    let axes = ['x', 'y', 'z'].into_iter().cycle();
    !names.is_empty() && names.len().is_multiple_of(3) && names.iter().zip(axes).all(is_axis)
}

/// A view of each of these windows. With a strength, it is for a network.
pub(super) fn jittered(
    windowed: &Windowed,
    indices: &[usize],
    (jitter, strength, has_axes): (Jitter, Option<Strength>, bool),
    random: impl Fn(usize) -> Random + Sync,
) -> Result<Images> {
    windowed.through_front_end(indices, |index| {
        let random = &mut random(index);
        let mut samples =
            if jitter.shift { moved(windowed, index, random) } else { windowed.samples(index) }?;
        match windowed.recordings.kind {
            Kind::Sound => disturb_sound(&mut samples, windowed.cut.placing, jitter, random),
            _ if windowed.cut.placing == Placing::Rows => {}
            _ => disturb_sensor(&mut samples, windowed.recordings.channels, jitter, random),
        }
        if let Some(strength) = strength {
            let shape =
                Shape::new(1, windowed.cut.signal.span_samples(), windowed.recordings.channels);
            let most = f32::from(jitter.shift) * strength.jitter * STRETCH;
            let zoom = [most * random.random_range(-1.0..=1.0), 0.0];
            samples = Warp { zoom, ..Warp::default() }.apply(samples, shape);
            if has_axes && jitter.gain {
                turn(&mut samples, strength.jitter * TURN, random);
            }
            mask(&mut samples, shape, [0.0, strength.mask], random);
        }
        Ok(samples)
    })
}

/// These windows as a stream would meet them: its hops seldom fall on a burst's very centre,
/// or on the phase of a steady signal that the recordings' own hops fell on.
pub(crate) fn as_streamed(windowed: &Windowed, indices: &[usize], seed: u64) -> Result<Images> {
    let (span, hop) = (windowed.cut.signal.span_samples(), windowed.cut.signal.hop_samples());
    let reach = (STREAM_SHIFT * hop.min(span / 2) as f64) as i64;
    windowed.through_front_end(indices, |index| {
        let shift = stream(seed, &format!("window {index} hop")).random_range(-reach..=reach);
        let place = &windowed.places.get(index);
        let (_, run) = windowed.recordings.at(place);
        let (start, last) = (run.rows.start as isize, run.rows.end as isize - span as isize);
        let first = match windowed.cut.placing {
            Placing::Bursts | Placing::Events => place.first + shift as isize,
            _ if last < start => place.first,
            _ => (place.first + shift as isize).clamp(start, last),
        };
        shifted(windowed, index, first)
    })
}

/// The window from this row, unless that takes it off its sound and into a silence that has no class.
fn shifted(windowed: &Windowed, index: usize, first: isize) -> Result<Vec<f32>> {
    let Windowed { recordings, cut, places, .. } = windowed;
    let (stretch, run) = recordings.at(&places.get(index));
    let samples = recordings.read_padded(stretch, &run.rows, first, cut.signal.span_samples())?;
    if !recordings.has_silence_to_skip(cut) {
        return Ok(samples);
    }
    let own = windowed.samples(index)?;
    let [before, after] = [&own, &samples].map(|it| mean_and_deviation(it.iter().copied()).1);
    Ok(if after < LEAST_KEPT * before { own } else { samples })
}

/// The window's samples, shifted and perhaps at another speed. They stay within their run.
fn moved(windowed: &Windowed, index: usize, random: &mut Random) -> Result<Vec<f32>> {
    let (place, span) = (&windowed.places.get(index), windowed.cut.signal.span_samples());
    let (stretch, run) = windowed.recordings.at(place);
    let mut shift = |share: f64| (random.random_range(-share..=share) * span as f64) as isize;
    let is_gesture = windowed.recordings.kind != Kind::Sound && 2 * run.rows.len() < 3 * span;
    let first = match windowed.cut.placing {
        Placing::Rows | Placing::Events => return windowed.samples(index),
        Placing::Bursts => place.first + shift(BURST_SHIFT),
        Placing::Even if is_gesture => place.first + shift(GESTURE_SHIFT),
        Placing::Even => {
            let last = run.rows.end as isize - span as isize;
            let first = (place.first + shift(EVEN_SHIFT)).min(last).max(run.rows.start as isize);
            return shifted(windowed, index, first);
        }
    };
    if windowed.cut.placing == Placing::Even {
        return windowed.recordings.read_padded(stretch, &run.rows, first, span);
    }
    let speed = random.random_range(-SPEED..=SPEED).exp();
    let needed = (span as f64 * speed) as usize + 4;
    let first = first + (span as isize - needed as isize) / 2;
    let samples = windowed.recordings.read_padded(stretch, &run.rows, first, needed)?;
    let at = |position: f64| {
        between([0, 1, 2, 3].map(|it| samples[position as usize + it - 1]), position.fract() as f32)
    };
    Ok((0..span).map(|row| at(1.0 + row as f64 * speed)).collect())
}

/// The Catmull-Rom curve between the middle two samples, which dulls high tones less than straight lines.
pub(crate) fn between([a, b, c, d]: [f32; 4], t: f32) -> f32 {
    b + 0.5 * t * (c - a + t * (2.0 * a - 5.0 * b + 4.0 * c - d + t * (3.0 * (b - c) + d - a)))
}

fn disturb_sound(samples: &mut [f32], placing: Placing, jitter: Jitter, random: &mut Random) {
    let decibels = |decibels: f32| 10.0_f32.powf(decibels / 20.0);
    let (_, deviation) = mean_and_deviation(samples.iter().copied());
    // The colour of a steady sound is what it is known by, so it is disturbed less.
    let (most_tilt, nearest) = match placing {
        Placing::Bursts => (TILT, NOISE_DB[0]),
        _ => (TILT / 4.0, 2.0 * NOISE_DB[0]),
    };
    let level =
        f32::from(jitter.noise) * deviation * decibels(-random.random_range(nearest..NOISE_DB[1]));
    let gain = decibels(f32::from(jitter.gain) * random.random_range(-SOUND_GAIN_DB..=0.0));
    let tilt = f32::from(jitter.gain) * random.random_range(-most_tilt..=most_tilt);
    // From a hiss to a rumble.
    let memory: f32 = random.random_range(-0.5_f32..0.95).max(0.0);
    let (mut noise, mut before) = (0.0, samples[0]);
    for sample in samples {
        let fresh = random.sample::<f32, _>(StandardNormal) * (1.0 - memory * memory).sqrt();
        noise = memory * noise + fresh;
        let tilted = (*sample + tilt * before) / (1.0 + tilt.abs());
        (before, *sample) = (*sample, gain * (tilted + level * noise));
    }
}

fn disturb_sensor(samples: &mut [f32], channels: usize, jitter: Jitter, random: &mut Random) {
    for channel in 0..channels {
        let (mean, deviation) =
            mean_and_deviation(samples[channel..].iter().step_by(channels).copied());
        let gain = 1.0 + f32::from(jitter.gain) * random.random_range(-GAIN..=GAIN);
        let level = f32::from(jitter.noise) * deviation * random.random_range(0.0..=SENSOR_NOISE);
        for sample in samples[channel..].iter_mut().step_by(channels) {
            let noise = level * random.sample::<f32, _>(StandardNormal);
            *sample = mean + gain * (*sample - mean) + noise;
        }
    }
}

/// As if the sensors were worn at another angle.
pub(crate) fn turn(samples: &mut [f32], most: f32, random: &mut Random) {
    for [first, second] in [[0, 1], [1, 2], [2, 0]] {
        let (sine, cosine) = (most * random.random_range(-1.0..=1.0)).sin_cos();
        for axes in samples.chunks_exact_mut(3) {
            let [a, b] = [axes[first], axes[second]];
            (axes[first], axes[second]) = (cosine * a - sine * b, sine * a + cosine * b);
        }
    }
}
