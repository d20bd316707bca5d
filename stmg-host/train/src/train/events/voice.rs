//! Another voice: one that hurries and lingers elsewhere, and whose formants lie elsewhere.

use std::f32::consts::PI;

use rand::Rng;
use stmg_core::Shape;

use crate::base::random::Random;

/// The most that each of three waves moves a frame and a band, as shares of all.
const BEND: [f32; 2] = [0.025, 0.018];
/// How often a run of the frames, and of the bands, is blanked, and the most of them.
const BLANKED: f64 = 0.4;
const BLANK: [f32; 2] = [0.07, 0.15];
/// The logarithm of the most that the contrast grows or shrinks.
const CONTRAST: f32 = 0.18;
const MIDDLE: f32 = 128.0;

/// Rows are frames, and columns are bands that have lost their means.
pub(super) fn revoiced(
    values: &[f32],
    shape: Shape,
    strength: f32,
    random: &mut Random,
) -> Vec<f32> {
    let sides = [shape.height, shape.width];
    // For each row and each column: its nearer source, the share of the next, and its gain.
    let [rows, columns] = [0, 1].map(|axis| {
        let (side, most) = (sides[axis] as f32, strength * BEND[axis]);
        let waves = [0.0, 2.0, 4.0].map(|turns| {
            (turns, most * random.random_range(-1.0..=1.0), random.random_range(0.0..PI))
        });
        let length = f32::from(random.random_bool(BLANKED))
            * strength
            * BLANK[axis]
            * random.random::<f32>();
        let first = random.random_range(0.0..=(1.0 - length).max(0.0));
        Vec::from_iter((0..sides[axis]).map(|at| {
            let place = at as f32 / side;
            let moved = waves
                .iter()
                .map(|&(turns, size, phase)| size * (turns * PI * place + phase).sin())
                .sum::<f32>();
            let source = (at as f32 + side * moved).clamp(0.0, side - 1.001);
            (source as usize, source.fract(), f32::from(!(first..first + length).contains(&place)))
        }))
    });
    let gain = (strength * CONTRAST * random.random_range(-1.0..=1.0)).exp();
    let (mut out, row) = (Vec::with_capacity(values.len()), shape.width * shape.channels);
    for &(y, down, is_kept) in &rows {
        for &(x, across, is_also_kept) in &columns {
            out.extend((0..shape.channels).map(|channel| {
                let at = |first: usize| {
                    values[first] + across * (values[first + shape.channels] - values[first])
                };
                let [upper, lower] = [y, y + 1].map(|y| at(y * row + x * shape.channels + channel));
                MIDDLE + is_kept * is_also_kept * gain * (upper + down * (lower - upper) - MIDDLE)
            }));
        }
    }
    out
}
