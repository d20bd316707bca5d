//! Taking a picture again, as another camera on another day might have.

use std::ops::RangeInclusive;

use rand::Rng;
use rand_distr::StandardNormal;
use rayon::prelude::*;
use stmg_core::Shape;

use super::pose::Pose;
use crate::base::random::Random;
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

/// How one picture is taken again. The default changes nothing.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Shot {
    pub pose: Pose,
    /// To the right and down, as shares of the sides.
    pub shift: [f32; 2],
    pub tilt_degrees: f32,
    /// The logarithm of how much wider and taller things look.
    pub zoom: [f32; 2],
    /// From 0 to 1, which is a 3 × 3 binomial blur.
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
            let mut values = moved(values, shape, &shot);
            blur(&mut values, shape, shot.blur);
            self.expose(&mut values, &shot, &mut random);
            values
        })
    }

    fn expose(&self, values: &mut [f32], shot: &Shot, random: &mut Random) {
        if (shot.stops, shot.offsets, shot.noise, shot.is_565) == Default::default() {
            return;
        }
        let gains = shot.stops.map(|stops| stops.exp2() / self.step);
        for pixel in values.chunks_exact_mut(self.images.shape().channels) {
            for (value, colour) in pixel.iter_mut().zip([0, 1, 2].into_iter().cycle()) {
                let mut level = (*value - self.black) * gains[colour] + shot.offsets[colour];
                if shot.noise > 0.0 {
                    level += shot.noise * random.sample::<f32, _>(StandardNormal);
                }
                if shot.is_565 {
                    let unit = [8.0, 4.0, 8.0][colour];
                    level = (level / unit).floor() * unit;
                }
                *value = (self.black + level * self.step).clamp(f32::MIN, f32::MAX);
            }
        }
    }
}

/// What `alter` makes of the values of each of `samples`, in the type that they had.
pub(super) fn altered(
    images: &Images,
    samples: &[usize],
    alter: impl Fn(usize, Vec<f32>) -> Vec<f32> + Sync,
) -> Result<Images> {
    let pictures = Pictures::new([images]);
    let taken = samples.par_iter().map(|&sample| alter(sample, pictures.values(sample)));
    let pixels = match images.pixels() {
        Pixels::U8(_) => {
            let bytes = |values: Vec<f32>| values.iter().map(|x| (x + 0.5) as u8).collect();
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

/// Posed, shifted, tilted and zoomed, with the edge repeated. Straight lines between the pixels would blur
/// every view, so that the sharp originals became the odd ones out.
pub(super) fn moved(mut values: Vec<f32>, shape: Shape, shot: &Shot) -> Vec<f32> {
    if (shot.pose, shot.shift, shot.tilt_degrees, shot.zoom) == Default::default() {
        return values;
    }
    let Shape { height, width, channels } = shape;
    let centre = [width, height].map(|side| (side - 1) as f32 / 2.0);
    let (sine, cosine) = shot.tilt_degrees.to_radians().sin_cos();
    let shrink = shot.zoom.map(|zoom| (-zoom).exp());
    let mut out = vec![0.0; values.len()];
    // Four channels at a time make one vector. The last may reach into the next pixel.
    values.extend([0.0; 3]);
    let places = (0..height).flat_map(|y| (0..width).map(move |x| [x, y].map(|at| at as f32)));
    for ([x, y], pixel) in places.zip(out.chunks_exact_mut(channels)) {
        let x = (x - centre[0] - shot.shift[0] * width as f32) * shrink[0];
        let y = (y - centre[1] - shot.shift[1] * height as f32) * shrink[1];
        let [x, y] = shot.pose.source([cosine * x + sine * y, cosine * y - sine * x]);
        let (rows, columns) = (taps(y + centre[1], height), taps(x + centre[0], width));
        for (first, out) in (0..).step_by(4).zip(pixel.chunks_mut(4)) {
            let mut sum = [0.0; 4];
            for (row, down) in rows {
                let (row, mut across) = (&values[row * width * channels + first..], [0.0; 4]);
                for (column, weight) in columns {
                    add_four(&mut across, weight, &row[column * channels..]);
                }
                add_four(&mut sum, down, &across);
            }
            out.iter_mut().zip(sum).for_each(|(out, sum)| *out = sum);
        }
    }
    out
}

#[inline(always)]
fn add_four(sums: &mut [f32; 4], weight: f32, values: &[f32]) {
    let [a, b, c, d, ..] = *values else { return };
    *sums =
        [sums[0] + weight * a, sums[1] + weight * b, sums[2] + weight * c, sums[3] + weight * d];
}

/// The four pixels around a position, and their weights on the Catmull-Rom curve.
#[inline(always)]
fn taps(position: f32, side: usize) -> [(usize, f32); 4] {
    let position = position.clamp(0.0, (side - 1) as f32);
    let whole = position as i32;
    let (at, last, t) = (whole as usize, side - 1, position - whole as f32);
    let u = 1.0 - t;
    [
        (at.saturating_sub(1), -0.5 * t * u * u),
        (at, 1.0 + t * t * (1.5 * t - 2.5)),
        ((at + 1).min(last), 1.0 + u * u * (1.5 * u - 2.5)),
        ((at + 2).min(last), -0.5 * u * t * t),
    ]
}

fn blur(values: &mut [f32], Shape { width, channels, .. }: Shape, amount: f32) {
    let along = |line: &mut [f32], step: usize| {
        let padded = [&line[..step], &*line, &line[line.len() - step..]].concat();
        for (value, (before, after)) in line.iter_mut().zip(padded.iter().zip(&padded[2 * step..]))
        {
            *value += amount * ((before - *value) / 4.0 + (after - *value) / 4.0);
        }
    };
    if amount > 0.0 {
        values.chunks_exact_mut(width * channels).for_each(|row| along(row, channels));
        along(values, width * channels);
    }
}

#[cfg(test)]
#[test]
fn each_change_does_what_it_says() {
    use crate::base::random::stream;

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
