//! Painting defects on a good picture: holes, cracks, scratches and stains, of any size and strength.

use std::f32::consts::{PI, TAU};
use std::ops::Range;

use rand::Rng;
use stmg_core::Shape;

use crate::base::random::Random;

/// The least radius of a spot and the range of a line's half width, in pixels. The most radius and the
/// range of a line's length, as shares of the picture's side.
const LEAST_RADIUS: f32 = 0.9;
const HALF_WIDTH: Range<f32> = 0.35..1.4;
const MOST_RADIUS: f32 = 0.14;
const LENGTH: Range<f32> = 0.06..0.7;
/// How far the colour goes toward black or white.
const STRENGTH: Range<f32> = 0.12..0.85;
/// A hole or a crack is in shadow, so most defects are dark.
const DARK: f64 = 0.7;

/// Paints one defect, and gives how far each pixel has moved, in steps of a byte.
pub(super) fn paint(values: &mut [f32], shape: Shape, random: &mut Random) -> Vec<f32> {
    let mut cover = Cover { shares: vec![0.0; shape.height * shape.width], shape };
    let side = (cover.shares.len() as f32).sqrt();
    let start = [shape.width, shape.height].map(|side| random.random_range(0.0..side as f32));
    match random.random_range(0..5) {
        0 | 1 => cover.spot(start, on_a_log_scale(LEAST_RADIUS..0.04 * side, random), random),
        2 => cover.spot(start, on_a_log_scale(0.04 * side..MOST_RADIUS * side, random), random),
        _ => cover.line(start, side * on_a_log_scale(LENGTH, random), random),
    }
    let (strength, goal) =
        (on_a_log_scale(STRENGTH, random), if random.random_bool(DARK) { 0.0 } else { 255.0 });
    let tint = if random.random_bool(0.3) { 0.7 } else { 0.0 };
    let strengths = [(); 3].map(|()| strength * (1.0 - tint * random.random::<f32>()));
    for (pixel, change) in
        values.chunks_exact_mut(shape.channels).zip(&mut cover.shares).filter(|it| *it.1 > 0.0)
    {
        let share = std::mem::take(change);
        for (value, strength) in pixel.iter_mut().zip(strengths) {
            // Light is caught as much as the surface has it, and never as by a lamp of its own.
            let step = share * strength * (goal - *value).min(*value + 40.0);
            (*value, *change) = (*value + step, change.max(step.abs()));
        }
    }
    cover.shares
}

fn on_a_log_scale(range: Range<f32>, random: &mut Random) -> f32 {
    range.start * (range.end / range.start).powf(random.random())
}

/// How much of each pixel a defect covers.
struct Cover {
    shares: Vec<f32>,
    shape: Shape,
}

impl Cover {
    /// `share` is given each pixel's offset from the centre, out to `reach`.
    fn add(&mut self, [x, y]: [f32; 2], reach: f32, share: impl Fn([f32; 2]) -> f32) {
        let near =
            |at: f32, side: usize| (at - reach) as usize..side.min((at + reach + 1.0) as usize);
        for (row, column) in
            itertools::iproduct!(near(y, self.shape.height), near(x, self.shape.width))
        {
            let own = &mut self.shares[row * self.shape.width + column];
            *own = own.max(share([column as f32 + 0.5 - x, row as f32 + 0.5 - y]).min(1.0));
        }
    }

    /// An ellipse with a ragged edge, which may be sharp or soft.
    fn spot(&mut self, centre: [f32; 2], radius: f32, random: &mut Random) {
        let ((sine, cosine), flatness) =
            (random.random_range(0.0..PI).sin_cos(), on_a_log_scale(1.0..2.5, random));
        let ripples = [3.0, 4.0, 7.0].map(|turns: f32| {
            [turns, random.random_range(0.0..0.5) / turns, random.random_range(0.0..TAU)]
        });
        let edge = 1.0 + radius * random.random::<f32>().powi(2) * 0.6;
        self.add(centre, 1.4 * radius + edge, |[x, y]| {
            let [x, y] = [x * cosine + y * sine, (y * cosine - x * sine) * flatness];
            let angle = y.atan2(x);
            let ragged = ripples
                .iter()
                .map(|[turns, size, phase]| size * (turns * angle + phase).sin())
                .sum::<f32>();
            0.5 + (radius * (1.0 + ragged) - x.hypot(y)) / edge
        });
    }

    /// From a straight scratch to a crack that wanders, and fades and returns.
    fn line(&mut self, mut at: [f32; 2], length: f32, random: &mut Random) {
        let (half_width, wander) =
            (on_a_log_scale(HALF_WIDTH, random), on_a_log_scale(0.01..0.3, random));
        let (mut angle, mut depth) = (random.random_range(0.0..TAU), 1.0_f32);
        for _ in 0..(2.0 * length) as usize {
            self.add(at, half_width + 1.0, |[x, y]| {
                depth * (half_width + 0.5 - x.hypot(y)).min(1.0)
            });
            angle += wander * random.random_range(-1.0..1.0);
            depth = (depth + random.random_range(-0.08..0.08)).clamp(0.5, 1.0);
            at = [at[0] + 0.5 * angle.cos(), at[1] + 0.5 * angle.sin()];
        }
    }
}
