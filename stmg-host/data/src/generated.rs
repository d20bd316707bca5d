//! Generated pictures for a demonstration that needs no files.

use std::f32::consts::{FRAC_PI_2, PI, TAU};

use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use stmg_core::Shape;

use super::{Dataset, Images, Labels, Pixels};

const SIDE: usize = 32;

/// How far inside a figure a point is, for a figure of radius 1 around the origin.
type Figure = fn(f32, f32) -> f32;

const FIGURES: [(&str, Figure); 6] = [
    ("checks", |x, y| square(x, y).min((x * TAU).sin() * (y * TAU).sin() / 4.0)),
    ("cross", |x, y| square(x, y).min(0.25 - x.abs().min(y.abs()))),
    ("disc", |x, y| 1.0 - x.hypot(y)),
    ("ring", |x, y| 0.2 - (x.hypot(y) - 0.8).abs()),
    ("stripes", |x, y| square(x, y).min((y * 3.0 * PI).cos() / 8.0)),
    ("triangle", |x, y| (0.6 - y).min(0.6 + 0.5 * y - 0.866 * x.abs())),
];

fn square(x: f32, y: f32) -> f32 {
    1.0 - x.abs().max(y.abs())
}

/// `count` labelled colour pictures of six figures, in any colour, place, size and angle.
pub fn generated(count: usize, seed: u64) -> Dataset {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let indices: Vec<_> = (0..FIGURES.len() as u32).cycle().take(count).collect();
    let mut pixels = Vec::with_capacity(count * SIDE * SIDE * 3);
    for &class in &indices {
        draw(FIGURES[class as usize].1, &mut random, &mut pixels);
    }
    let images = Images { shape: Shape::new(SIDE, SIDE, 3), pixels: Pixels::U8(pixels) };
    Labels::new(FIGURES.map(|(name, _)| name.into()).into(), indices)
        .and_then(|labels| Dataset::in_memory("generated", images, Some(labels)))
        .expect("each picture has one label of a known class")
}

fn draw(figure: Figure, random: &mut impl Rng, pixels: &mut Vec<u8>) {
    let radius = random.random_range(7.0..12.0);
    let [left, top] = [(); 2].map(|()| random.random_range(radius..SIDE as f32 - radius));
    let (sin, cos) = random.random_range(-FRAC_PI_2..FRAC_PI_2).sin_cos();
    // The ink is lighter or darker at random, so no class has a telling mean picture.
    let sign = if random.random() { 1.0 } else { -1.0 };
    let paper = [(); 3].map(|()| 128.0 - sign * random.random_range(-30.0..90.0f32));
    let contrast = [(); 3].map(|()| sign * random.random_range(30.0..110.0f32));
    let shading = [(); 2].map(|()| random.random_range(-1.5..1.5f32));
    let noise = random.random_range(4.0..24.0f32);
    for at in 0..SIDE * SIDE {
        let (x, y) = ((at % SIDE) as f32 + 0.5 - left, (at / SIDE) as f32 + 0.5 - top);
        let depth = figure((x * cos + y * sin) / radius, (y * cos - x * sin) / radius);
        let ink = (0.5 + depth * radius).clamp(0.0, 1.0);
        let shade = shading[0] * x + shading[1] * y;
        for (paper, contrast) in paper.iter().zip(contrast) {
            pixels
                .push((paper + ink * contrast + shade + random.random_range(-noise..noise)) as u8);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::pixels;

    #[test]
    fn the_seed_decides_the_pictures() {
        assert_eq!(pixels(&generated(12, 1)), pixels(&generated(12, 1)));
        assert_ne!(pixels(&generated(12, 1)), pixels(&generated(12, 2)));
    }

    #[test]
    fn the_nearest_mean_picture_is_a_poor_classifier() {
        let Pixels::U8(pixels) = pixels(&generated(1200, 0)) else { panic!() };
        let pictures: Vec<_> = pixels.chunks(SIDE * SIDE * 3).collect();
        let (train, test) = pictures.split_at(900);
        let mut means = vec![[0.0; SIDE * SIDE * 3]; 6];
        for (index, picture) in train.iter().enumerate() {
            means[index % 6]
                .iter_mut()
                .zip(*picture)
                .for_each(|(m, &v)| *m += f32::from(v) / 150.0);
        }
        let distance = |picture: &[u8], class: usize| {
            picture.iter().zip(means[class]).map(|(&v, m)| (f32::from(v) - m).powi(2)).sum::<f32>()
                as u64
        };
        let nearest = |picture| (0..6).min_by_key(|&class| distance(picture, class)).unwrap();
        let right =
            test.iter().enumerate().filter(|(index, picture)| nearest(picture) == index % 6);
        assert!(right.count() < test.len() / 3);
    }
}
