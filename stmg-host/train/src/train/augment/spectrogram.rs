//! A network's views of sound, made on the spectrogram: the front end would take longer than the
//! network does.

use rand::Rng;
use stmg_core::{LogMel, Shape};

use super::signal::Jitter;
use super::strength::{Strength, mask};
use super::warp::Warp;
use crate::base::random::Random;

/// At a strength of 1: the shift as a share of the frames, and the logarithm of the speed.
const SHIFT: f32 = 0.12;
const STRETCH: f32 = 0.2;
/// Another voice or another machine, in bands.
const PITCH: f32 = 0.75;
/// Another microphone, from the lowest band to the highest.
const TILT_DB: f32 = 12.0;
/// How far under the loudest value any noise lies, and how much it varies.
const NOISE_DB: [f32; 2] = [25.0, 80.0];
const NOISE_SPREAD_DB: f32 = 4.0;

/// Rows are frames, and columns are bands.
pub(super) fn jittered(
    values: Vec<f32>,
    (shape, mel): (Shape, &LogMel),
    (jitter, Strength { jitter: strength, mask: masked, .. }): (Jitter, Strength),
    random: &mut Random,
) -> Vec<f32> {
    let mut within = |is_on: bool, most: f32| {
        f32::from(is_on) * strength * most * random.random_range(-1.0..=1.0)
    };
    let shift = [within(jitter.gain, PITCH / shape.width as f32), within(jitter.shift, SHIFT)];
    let warp = Warp { shift, zoom: [0.0, within(jitter.shift, STRETCH)], ..Warp::default() };
    let decibel = 255.0 / mel.floor_db as f32;
    let tilt = within(jitter.gain, TILT_DB * decibel) / shape.width as f32;
    let loudest = |values: &[f32]| values.iter().copied().fold(0.0, f32::max);
    let top = loudest(&values);
    let mut values = warp.apply(values, shape);
    for frame in values.chunks_exact_mut(shape.width * shape.channels) {
        for (band, values) in frame.chunks_exact_mut(shape.channels).enumerate() {
            // What lay under the floor is unknown, and stays there.
            values.iter_mut().filter(|it| **it > 0.5).for_each(|it| *it += tilt * band as f32);
        }
    }
    // The front end puts the loudest value in one place.
    let gain = top - loudest(&values);
    let noise = top - decibel * random.random_range(NOISE_DB[0]..NOISE_DB[1]);
    for value in &mut values {
        *value += f32::from(*value > 0.5) * gain;
        if jitter.noise && noise > 0.0 {
            *value = value.max(noise + decibel * NOISE_SPREAD_DB * random.random_range(-1.0..1.0));
        }
    }
    mask(&mut values, shape, [masked; 2], random);
    values
}
