//! Taking a picture again, as another camera on another day might have.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use rand::Rng;
use rayon::prelude::*;
use stmg_core::Shape;

use super::pose::Pose;
use super::warp::Warp;
use crate::base::random::{Random, normal, stream};
use crate::base::rounded::nearest;
use crate::recipe::{Augmentation, Augmentations};
use crate::train::Pictures;
use stmg_base::error::Result;
use stmg_data::{Images, Pixels};

/// The most that jitter changes a colour's gain, and its black in steps of a byte.
const COLOUR_GAIN: f32 = 0.07;
const COLOUR_OFFSET: f32 = 3.0;
/// Less light is the commoner accident, and more would clip.
const STOPS: RangeInclusive<f32> = -1.0..=0.3;
/// As a share of the side.
const SHIFT: f32 = 0.1;
const TILT_DEGREES: f32 = 8.0;
const ZOOM: f32 = 0.2;
const NOISE: f32 = 3.0;
/// The share of the views that are blurred at all.
const BLURRED: f64 = 0.35;

/// Noise is runs of these, since drawing each value would take longer than all the rest.
static NORMALS: LazyLock<Vec<f32>> =
    LazyLock::new(|| normal(1, 1 << 16, 1.0, &mut stream(0, "noise"))[0].into());
const NOISE_RUN: usize = 64;

/// How one picture is taken again. The default changes nothing.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Shot {
    pub pose: Pose,
    /// To the right and down, as shares of the sides.
    pub shift: [f32; 2],
    pub tilt_degrees: f32,
    /// The logarithm of how much wider and taller things look.
    pub zoom: [f32; 2],
    /// Up to 1, which is a 3 × 3 binomial blur. Below 0 it sharpens.
    pub blur: f32,
    /// The change in each colour's light. One stop doubles it.
    pub stops: [f32; 3],
    /// What is added to each colour, and the deviation of the noise, in steps of a byte.
    pub offsets: [f32; 3],
    pub noise: f32,
    /// Whether the low bits are cut, as RGB565 does.
    pub is_565: bool,
}

impl Shot {
    pub fn jittered(augmentations: Augmentations, pose: Pose, random: &mut Random) -> Self {
        let mut within = |augmentation, most: f32| {
            if augmentations.has(augmentation) { random.random_range(-most..=most) } else { 0.0 }
        };
        let mut shot = Self {
            pose,
            shift: [(); 2].map(|()| within(Augmentation::Shift, SHIFT)),
            tilt_degrees: within(Augmentation::Tilt, TILT_DEGREES),
            blur: within(Augmentation::Blur, 1.0).abs(),
            stops: [(); 3].map(|()| (1.0 + within(Augmentation::Colour, COLOUR_GAIN)).log2()),
            offsets: [(); 3].map(|()| within(Augmentation::Colour, COLOUR_OFFSET)),
            noise: within(Augmentation::Noise, NOISE).abs(),
            ..Self::default()
        };
        shot.blur *= f32::from(random.random_bool(BLURRED));
        if augmentations.has(Augmentation::Exposure) || augmentations.has(Augmentation::Gain) {
            let exposure = random.random_range(STOPS);
            shot.stops = shot.stops.map(|stops| stops + exposure);
        }
        shot
    }

    pub fn warp(&self) -> Warp {
        Warp {
            pose: self.pose,
            shift: self.shift,
            tilt_degrees: self.tilt_degrees,
            zoom: self.zoom,
        }
    }

    /// For a network, which learns more from wilder views than a linear head can.
    pub fn at_strength(mut self, strength: f32, kinds: Augmentations, random: &mut Random) -> Self {
        self.shift = self.shift.map(|shift| strength * shift);
        self.tilt_degrees *= 1.5 * strength;
        if kinds.has(Augmentation::Tilt) {
            self.zoom = [strength * ZOOM * random.random_range(-1.0..=1.0); 2];
        }
        self
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Camera<'a> {
    images: &'a Images,
    /// The value of no light, and what one step of a byte is worth.
    black: f32,
    step: f32,
}

impl<'a> Camera<'a> {
    pub fn new(images: &'a Images) -> Self {
        let (black, step) = black_and_step(images);
        Self { images, black, step }
    }

    /// Takes each of `samples` again. `plan` gives its shot, and the source of its noise.
    pub fn retake(
        &self,
        samples: &[usize],
        plan: impl Fn(usize) -> (Shot, Random) + Sync,
    ) -> Result<Images> {
        let shape = self.images.shape();
        altered(self.images, samples, |sample, values| {
            let (shot, mut random) = plan(sample);
            let mut values = shot.warp().apply(values, shape);
            blur(&mut values, shape, shot.blur);
            self.expose(&mut values, &shot, &mut random);
            values
        })
    }

    fn expose(&self, values: &mut [f32], shot: &Shot, random: &mut Random) {
        if (shot.stops, shot.offsets, shot.noise, shot.is_565) == Default::default() {
            return;
        }
        let Shape { width, channels, .. } = self.images.shape();
        let along_a_row = |colours: [f32; 3]| {
            Vec::from_iter((0..channels).map(|channel| colours[channel % 3])).repeat(width)
        };
        let gains = along_a_row(shot.stops.map(f32::exp2));
        let blacks = along_a_row(shot.offsets.map(|offset| self.black + offset * self.step));
        for row in values.chunks_exact_mut(width * channels) {
            for (value, (gain, black)) in row.iter_mut().zip(gains.iter().zip(&blacks)) {
                *value = black + (*value - self.black) * gain;
            }
        }
        for run in values.chunks_mut(NOISE_RUN).filter(|_| shot.noise > 0.0) {
            let normals = &NORMALS[random.random_range(0..NORMALS.len() - NOISE_RUN)..];
            run.iter_mut()
                .zip(normals)
                .for_each(|(it, normal)| *it += shot.noise * self.step * normal);
        }
        if shot.is_565 {
            let units = along_a_row([8.0, 4.0, 8.0].map(|steps| steps * self.step));
            for (value, unit) in values.iter_mut().zip(units.iter().cycle()) {
                *value = self.black + ((*value - self.black) / unit).floor() * unit;
            }
        }
        values.iter_mut().for_each(|value| *value = value.clamp(f32::MIN, f32::MAX));
    }
}

/// What `alter` makes of the values of each of `samples`, in the type that they had.
pub(crate) fn altered(
    images: &Images,
    samples: &[usize],
    alter: impl Fn(usize, Vec<f32>) -> Vec<f32> + Sync,
) -> Result<Images> {
    let pictures = Pictures::new([images]);
    let taken = samples.par_iter().map(|&sample| alter(sample, pictures.values(sample)));
    let pixels = match images.pixels() {
        Pixels::U8(_) => {
            let bytes = |values: Vec<f32>| {
                values.iter().map(|x| nearest(x.clamp(0.0, 255.0)) as u8).collect()
            };
            Pixels::U8(taken.map(bytes).collect::<Vec<Vec<u8>>>().concat())
        }
        Pixels::F32(_) => Pixels::F32(taken.collect::<Vec<_>>().concat()),
    };
    Images::new(images.shape(), pixels)
}

/// What a byte's 0 and one step of it are worth in this data: its least value and its range over
/// 255, outliers aside.
fn black_and_step(images: &Images) -> (f32, f32) {
    const SAMPLE: usize = 1 << 20;
    let Pixels::F32(values) = images.pixels() else { return (0.0, 1.0) };
    // An odd step does not fall into line with the rows of the usual sizes.
    let mut sample: Vec<_> = values.iter().step_by((values.len() / SAMPLE) | 1).copied().collect();
    sample.sort_unstable_by(f32::total_cmp);
    let range = |outliers: usize| sample[sample.len() - 1 - outliers] - sample[outliers];
    let range = [range(sample.len() / 1000), range(0)].into_iter().find(|&range| range > 0.0);
    (sample[sample.len() / 1000], range.map_or(1.0, |range| range / 255.0))
}

fn blur(values: &mut [f32], Shape { width, channels, .. }: Shape, amount: f32) {
    let along = |line: &mut [f32], step: usize| {
        let padded = [&line[..step], &*line, &line[line.len() - step..]].concat();
        for (value, (before, after)) in line.iter_mut().zip(padded.iter().zip(&padded[2 * step..]))
        {
            *value += amount * ((before - *value) / 4.0 + (after - *value) / 4.0);
        }
    };
    if amount != 0.0 {
        values.chunks_exact_mut(width * channels).for_each(|row| along(row, channels));
        along(values, width * channels);
    }
}

#[cfg(test)]
#[test]
fn each_change_does_what_it_says() {
    let take = |shape: Shape, pixels: &[u8], shot: Shot| {
        let images = Images::new(shape, Pixels::U8(pixels.into())).unwrap();
        let taken = Camera::new(&images).retake(&[0], |_| (shot, stream(0, "test"))).unwrap();
        let Pixels::U8(bytes) = taken.pixels() else { unreachable!() };
        bytes.clone()
    };
    let (row, square, plain) = (Shape::new(1, 4, 1), Shape::new(2, 2, 1), Shot::default());
    assert_eq!(take(row, &[8, 0, 40, 0], Shot { shift: [0.25, 0.0], ..plain }), [8, 8, 0, 40]);
    let pose = Pose::all(Augmentation::Mirror.into(), false)[1];
    assert_eq!(take(row, &[8, 0, 40, 0], Shot { pose, ..plain }), [0, 40, 0, 8]);
    assert_eq!(take(row, &[0, 0, 40, 0], Shot { blur: 1.0, ..plain }), [0, 10, 20, 10]);
    assert_eq!(take(row, &[0, 1, 100, 200], Shot { stops: [1.0; 3], ..plain }), [0, 2, 200, 255]);
    assert_eq!(take(square, &[1, 2, 3, 4], Shot { tilt_degrees: 90.0, ..plain }), [3, 1, 4, 2]);
    let cut = take(Shape::new(1, 1, 3), &[255; 3], Shot { is_565: true, ..plain });
    assert_eq!(cut, [248, 252, 248]);
}
