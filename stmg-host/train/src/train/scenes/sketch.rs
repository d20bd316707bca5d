//! A short vector for each sample, which is close to those of its look-alikes.

use rand::Rng;
use rayon::prelude::*;
use stmg_core::Shape;

use crate::base::matrix::{Matrix, dot};
use crate::base::random::{sampled, shuffled, stream};
use crate::train::Pictures;
use stmg_base::statistics::quantile;

const LENGTH: usize = 256;
/// Samples with fewer positions than this are rows of a table: they have no detail to compare.
const FEWEST_POSITIONS: usize = 144;
/// A single line of at least this many positions is a series.
const SHORTEST_SERIES: usize = 8;
const THUMBNAIL_SIDE: usize = 32;
/// A binomial blur with σ = 2. What it leaves out of a thumbnail does not depend on the lighting.
const BLUR_PASSES: usize = 8;
/// Thumbnails whose product is over 0.8 are alike.
const THUMBNAIL_REACH: f32 = 0.2;
/// With fewer columns that vary, rows lie close by chance.
const FEWEST_COLUMNS: usize = 8;
/// The samples that means and spreads are taken from.
const STATISTICS_SAMPLES: usize = 512;

pub(super) struct Sketcher<'a> {
    pub pictures: &'a Pictures<'a>,
    /// For each value, the place that it is added to and its sign. This keeps products.
    places: Vec<(usize, f32)>,
    /// What all the thumbnails share, such as a fixture or the outline of a part.
    mean: Vec<f32>,
}

impl<'a> Sketcher<'a> {
    pub fn new(pictures: &'a Pictures<'a>) -> Self {
        let mut sketcher = Self { pictures, places: Vec::new(), mean: vec![0.0; LENGTH] };
        let (shape, random) = (pictures.shape(), &mut stream(0, "sketch"));
        let is_whole = sketcher.is_table() || sketcher.is_series();
        let values = if is_whole { shape.values() } else { sides(shape).iter().product() };
        let order = shuffled(values, random).into_iter();
        let place = |at| (at % LENGTH, if random.random() { 1.0 } else { -1.0 });
        sketcher.places = order.map(place).collect();
        if !sketcher.is_table() {
            let sample = sampled(pictures.len(), STATISTICS_SAMPLES, random);
            sketcher.mean = sketcher.thumbnails(&sample).centre();
        }
        sketcher
    }

    pub fn is_table(&self) -> bool {
        self.pictures.shape().height * self.pictures.shape().width < FEWEST_POSITIONS
    }

    pub fn is_series(&self) -> bool {
        let Shape { height, width, .. } = self.pictures.shape();
        height.min(width) == 1 && height.max(width) >= SHORTEST_SERIES
    }

    /// Series of length 1, each channel less its mean.
    pub fn curves(&self, samples: &[usize]) -> Matrix {
        let channels = self.pictures.shape().channels;
        self.sketches(samples, |mut values, sketch| {
            let rows = (values.len() / channels) as f32;
            for channel in 0..channels {
                let mean = values[channel..].iter().step_by(channels).sum::<f32>() / rows;
                values[channel..].iter_mut().step_by(channels).for_each(|value| *value -= mean);
            }
            self.add(unit(values), sketch);
        })
    }

    /// A row for each sample, and the distance within which two are alike.
    pub fn of(&self, class: &[usize]) -> Option<(Matrix, f32)> {
        if !self.is_table() {
            return Some((self.thumbnails(class), THUMBNAIL_REACH));
        }
        let (rows, varying) = self.standardised(class);
        // Of normal rows, about one in twenty would have a neighbour this close.
        let chance = (0.05 / class.len() as f32).powf(2.0 / varying as f32) / std::f32::consts::E;
        (varying >= FEWEST_COLUMNS).then_some((rows, chance.min(0.05)))
    }

    fn thumbnails(&self, samples: &[usize]) -> Matrix {
        self.sketches(samples, |values, sketch| {
            self.add(detail(&values, self.pictures.shape()), sketch);
            let squares = dot(sketch, sketch);
            if squares.is_normal() {
                let gain = squares.sqrt().recip();
                sketch.iter_mut().zip(&self.mean).for_each(|(x, mean)| *x = *x * gain - mean);
                let gain = dot(sketch, sketch).sqrt().max(1e-6).recip();
                sketch.iter_mut().for_each(|x| *x *= gain);
            }
        })
    }

    pub fn sides(&self) -> [usize; 2] {
        sides(self.pictures.shape())
    }

    pub fn length(&self) -> usize {
        LENGTH.min(self.places.len())
    }

    /// Whole thumbnails of length 1, without their lighting or the noise of single pixels.
    pub fn textures(&self, samples: &[usize]) -> Matrix {
        let [height, width] = self.sides();
        let texture = |&sample: &usize| {
            let detail = detail(&self.pictures.values(sample), self.pictures.shape());
            unit(blur_and_turn(blur_and_turn(detail, width, 1), height, 1))
        };
        let rows: Vec<_> = samples.par_iter().map(texture).collect();
        Matrix::of_rows(height * width, rows.iter().map(Vec::as_slice).collect())
    }

    /// Thumbnails so coarse that a shift changes them little.
    pub fn glances(&self, samples: &[usize]) -> Matrix {
        let glance = |&sample: &usize| {
            let cells = thumbnail(&self.pictures.values(sample), self.pictures.shape(), [4, 4]);
            let mean = cells.iter().sum::<f32>() / cells.len() as f32;
            unit(cells.iter().map(|cell| cell - mean).collect())
        };
        let rows: Vec<_> = samples.par_iter().map(glance).collect();
        Matrix::of_rows(16, rows.iter().map(Vec::as_slice).collect())
    }

    /// The standardised rows of a table that has too few columns for [`of`](Self::of).
    pub fn short_rows(&self, class: &[usize]) -> Option<Matrix> {
        let (rows, varying) = (class.len() > 1).then(|| self.standardised(class))?;
        (2..FEWEST_COLUMNS).contains(&varying).then_some(rows)
    }

    /// Rows standardised within their class, with a mean square length of 1, and how many of their
    /// columns vary.
    fn standardised(&self, class: &[usize]) -> (Matrix, usize) {
        let spread = class.iter().step_by(class.len().div_ceil(STATISTICS_SAMPLES));
        let sample: Vec<_> = spread.map(|&at| self.pictures.values(at)).collect();
        let column = |at: usize| {
            let sixth = |n: f64| quantile(sample.iter().map(|row| row[at]), n / 6.0).unwrap_or(0.0);
            let [low, middle, high] = [1.0, 3.0, 5.0].map(sixth);
            (middle, Some(2.0 / (high - low)).filter(|gain| gain.is_finite()).unwrap_or(0.0))
        };
        let columns: Vec<_> = (0..self.places.len()).map(column).collect();
        let varying = columns.iter().filter(|(_, gain)| *gain > 0.0).count();
        let unit = (varying.max(1) as f32).sqrt().recip();
        let standard =
            |(x, (middle, gain)): (f32, &(f32, f32))| unit * ((x - middle) * gain).clamp(-8.0, 8.0);
        let sketches = self.sketches(class, |values, sketch| {
            self.add(values.into_iter().zip(&columns).map(standard), sketch);
        });
        (sketches, varying)
    }

    fn sketches(&self, samples: &[usize], job: impl Fn(Vec<f32>, &mut [f32]) + Sync) -> Matrix {
        let mut sketches = Matrix::zeros(samples.len(), self.length());
        let (stride, length) = (sketches.stride(), sketches.columns());
        let rows = sketches.values_mut().par_chunks_mut(stride).zip(samples);
        rows.for_each(|(row, &at)| job(self.pictures.values(at), &mut row[..length]));
        sketches
    }

    pub fn add(&self, values: impl IntoIterator<Item = f32>, sketch: &mut [f32]) {
        for (value, &(place, sign)) in values.into_iter().zip(&self.places) {
            sketch[place] += sign * value;
        }
    }
}

/// A thumbnail's height and width. A long thin sample keeps more of its length.
fn sides(Shape { height, width, .. }: Shape) -> [usize; 2] {
    let side =
        |own: usize, other: usize| own.min(THUMBNAIL_SIDE.pow(2) / other.min(THUMBNAIL_SIDE));
    [side(height, width), side(width, height)]
}

fn unit(mut values: Vec<f32>) -> Vec<f32> {
    let gain = Some(dot(&values, &values).sqrt().recip()).filter(|gain| gain.is_finite());
    values.iter_mut().for_each(|value| *value *= gain.unwrap_or(0.0));
    values
}

/// In grey.
fn thumbnail(values: &[f32], shape: Shape, [height, width]: [usize; 2]) -> Vec<f32> {
    let mut thumbnail = Vec::with_capacity(height * width);
    let stride = shape.width * shape.channels;
    for y in 0..height {
        let rows = y * shape.height / height..(y + 1) * shape.height / height;
        for x in 0..width {
            let [left, right] = [x, x + 1].map(|x| x * shape.width / width * shape.channels);
            let cell = rows.clone().flat_map(|row| &values[row * stride..][left..right]);
            // An offset that is taken off first costs no precision, and leaves a flat sample 0.
            let sum: f32 = cell.map(|value| value - values[0]).sum();
            thumbnail.push(sum / (rows.len() * (right - left)) as f32);
        }
    }
    thumbnail
}

/// A thumbnail, less its blur.
fn detail(values: &[f32], shape: Shape) -> Vec<f32> {
    let [height, width] = sides(shape);
    let thumbnail = thumbnail(values, shape, [height, width]);
    let blurred = blur_and_turn(thumbnail.clone(), width, BLUR_PASSES);
    let blurred = blur_and_turn(blurred, height, BLUR_PASSES);
    thumbnail.iter().zip(blurred).map(|(value, blurred)| value - blurred).collect()
}

/// Blurs each column, and transposes.
fn blur_and_turn(mut values: Vec<f32>, width: usize, passes: usize) -> Vec<f32> {
    let height = values.len() / width;
    for _ in 0..passes {
        let padded = [&values[..width], &values, &values[values.len() - width..]].concat();
        let sides = padded.iter().zip(&padded[2 * width..]);
        values
            .iter_mut()
            .zip(sides)
            .for_each(|(x, (above, below))| *x = (above + below) / 4.0 + *x / 2.0);
    }
    (0..width).flat_map(|x| (0..height).map(move |y| y * width + x)).map(|at| values[at]).collect()
}
