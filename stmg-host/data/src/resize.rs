//! Samples in another shape: grey, or resized with antialiasing, with any channels and on any scale.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;
use stmg_base::error::{Error, InFile, Result};
use stmg_core::{Resize, Shape};

use crate::images::{Source, Value};
use crate::{Dataset, Images, OpenOptions, Pixels, limits};

/// Rounding a size may change its proportions by this factor.
pub(crate) const SAME_PROPORTIONS: f64 = 1.02;
/// How many values of the original data are held at a time.
const BATCH_VALUES: usize = 1 << 24;

/// The method for samples that have to be resized. By default it keeps all of each.
pub(super) fn method(options: &OpenOptions) -> Resize {
    let asked = [options.fit.map(|(_, resize)| resize), options.resize];
    // A chip crops its frames for a model that has no method.
    let usual = if options.fit.is_some() { Resize::Crop } else { Resize::Stretch };
    asked.into_iter().flatten().find(|&resize| resize != Resize::None).unwrap_or(usual)
}

/// Brings a data set to the shape that `options` asks for, or says why it cannot.
pub(super) fn fit(mut dataset: Dataset, options: &OpenOptions) -> Result<Dataset> {
    if dataset.recorded().is_some() {
        return Ok(dataset);
    }
    drop_colour(&mut dataset, options)?;
    let own = dataset.shape();
    let is_fixed = |resize| resize == Resize::None || options.expected.reading.own_size;
    let shape = match (options.fit, options.size) {
        (Some((shape, _)), _) if shape == own => return Ok(dataset),
        (Some((shape, resize)), _) if is_fixed(resize) || shape.channels != own.channels => {
            let cause = format!(
                "does not fit the model: its samples are {own}, and the model takes {shape}"
            );
            return Err(Error::file(dataset.path(), cause));
        }
        (Some((shape, _)), _) => shape,
        (None, Some((height, width))) => Shape::new(height, width, own.channels),
        // Photos and a camera's frames of other sizes will need a method all the same.
        (None, None) if own.height > 1 && dataset.resize == Resize::None => {
            dataset.reading.own_size = true;
            own
        }
        (None, None) => return Ok(dataset),
    };
    dataset.resize = method(options);
    if shape != own {
        if own.height * own.width == 1 {
            let cause = format!("holds plain vectors ({own}), which cannot be resized to {shape}");
            return Err(Error::file(dataset.path(), cause));
        }
        limits::check_shape(shape).in_file(dataset.path())?;
        reshape(&mut dataset, shape);
    }
    Ok(dataset)
}

/// Drops the colour of an array, on request or for a model of grey pictures.
fn drop_colour(dataset: &mut Dataset, options: &OpenOptions) -> Result<()> {
    let own = dataset.shape();
    let is_colour = own.channels == 3 && own.height.min(own.width) > 1;
    match options.fit {
        Some((shape, _)) if shape.channels == 1 && is_colour => {
            dataset.meaning.note("Colour is made grey");
        }
        None if options.grey && is_colour => {}
        None if options.grey && own.channels != 1 => {
            let path = dataset.path().display();
            let cause = format!("needs colour pictures, but the samples of {path} are {own}");
            return Err(Error::setting("grey", cause));
        }
        _ => return Ok(()),
    }
    reshape(dataset, Shape::new(own.height, own.width, 1));
    Ok(())
}

fn reshape(dataset: &mut Dataset, shape: Shape) {
    for source in [&mut dataset.source].into_iter().chain(&mut dataset.spare) {
        *source = Arc::new(Fitted { original: source.clone(), shape, method: dataset.resize });
    }
}

impl Images {
    /// The same images in another shape with the same channels.
    #[doc(hidden)]
    pub fn resized(&self, shape: Shape, method: Resize) -> Result<Self> {
        let size = Some((shape.height, shape.width));
        let options = OpenOptions { size, resize: Some(method), ..OpenOptions::default() };
        fit(Dataset::in_memory("images", self.clone(), None)?, &options)?.read(0..self.len())
    }
}

struct Fitted {
    original: Arc<dyn Source>,
    shape: Shape,
    method: Resize,
}

impl Fitted {
    fn each<T: Value>(&self, batch: &[T]) -> Vec<T> {
        let (from, to) = (self.original.shape(), self.shape);
        let mut fitted = vec![T::default(); batch.len() / from.values() * to.values()];
        let pairs = batch.par_chunks(from.values()).zip(fitted.par_chunks_mut(to.values()));
        pairs.for_each(|(sample, out)| fit_one(sample, from, to, self.method, out));
        fitted
    }
}

impl Source for Fitted {
    fn shape(&self) -> Shape {
        self.shape
    }

    fn len(&self) -> usize {
        self.original.len()
    }

    fn read(&self, range: Range<usize>) -> Result<Pixels> {
        let batch = BATCH_VALUES.div_ceil(self.original.shape().values());
        let mut fitted = self.original.read(0..0)?;
        for first in range.clone().step_by(batch) {
            fitted.append(match self.original.read(first..range.end.min(first + batch))? {
                Pixels::U8(batch) => Pixels::U8(self.each(&batch)),
                Pixels::F32(batch) => Pixels::F32(self.each(&batch)),
            });
        }
        Ok(fitted)
    }

    fn name(&self, index: usize) -> Option<String> {
        self.original.name(index)
    }

    fn own_size(&self, index: usize) -> (usize, usize) {
        self.original.own_size(index)
    }
}

/// Resizes one sample, and then drops its colour or repeats its grey.
pub(super) fn fit_one<T: Value>(own: &[T], from: Shape, to: Shape, method: Resize, out: &mut [T]) {
    let is_other_size = (from.height, from.width) != (to.height, to.width);
    let resized = is_other_size.then(|| resample(own, from, to, method));
    let pixels = resized.as_deref().unwrap_or(own).chunks(from.channels);
    for pair in out.chunks_mut(to.channels).zip(pixels) {
        match pair {
            (out, &[grey]) => out.fill(grey),
            ([grey], &[r, g, b]) => *grey = luma([r, g, b]),
            (out, pixel) => out.copy_from_slice(pixel),
        }
    }
}

/// The weights of ITU-R BT.601, which JPEG and camera sensors use for their own grey.
fn luma<T: Value>(rgb: [T; 3]) -> T {
    let [r, g, b] = rgb.map(|value| f64::from(value.into()));
    T::nearest(((299.0 * r + 587.0 * g + 114.0 * b) / 1000.0) as f32)
}

/// For each of `to` outputs that together cover the middle `span` of `from` inputs: the first
/// input that it draws on, and the weights of a triangle as wide as the reduction.
fn taps(from: usize, span: f64, to: usize) -> Vec<(usize, Vec<f32>)> {
    let step = span / to as f64;
    let reach = step.max(1.0);
    let output = |index: usize| {
        let centre = (from as f64 - span) / 2.0 + (index as f64 + 0.5) * step;
        let inputs = (centre - reach + 0.5) as usize..from.min((centre + reach + 0.5) as usize);
        let weight = |input: usize| (1.0 - (input as f64 + 0.5 - centre).abs() / reach).max(0.0);
        let total: f64 = inputs.clone().map(weight).sum();
        (inputs.start, inputs.map(|input| (weight(input) / total) as f32).collect())
    };
    (0..to).map(output).collect()
}

/// One sample at the height and width of `to`, with its own channels. The `image` crate's
/// resizing would clamp floats to 0..1 and stop at four channels.
fn resample<T: Value>(sample: &[T], from: Shape, to: Shape, method: Resize) -> Vec<T> {
    let mut steps = [from.height as f64 / to.height as f64, from.width as f64 / to.width as f64];
    if method != Resize::Stretch {
        steps = [steps[0].min(steps[1]); 2];
    }
    let columns = taps(from.width, steps[1] * to.width as f64, to.width);
    let mut line = vec![0.0; from.width * from.channels];
    let mut resized = Vec::with_capacity(to.height * to.width * from.channels);
    for (top, weights) in taps(from.height, steps[0] * to.height as f64, to.height) {
        line.fill(0.0);
        for (row, weight) in sample.chunks(line.len()).skip(top).zip(weights) {
            line.iter_mut().zip(row).for_each(|(sum, &value)| *sum += weight * value.into());
        }
        for (left, weights) in &columns {
            for channel in 0..from.channels {
                let values = line[left * from.channels + channel..].iter().step_by(from.channels);
                let sum = values.zip(weights).map(|(value, weight)| value * weight).sum();
                resized.push(T::nearest(sum));
            }
        }
    }
    resized
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests as testing;

    #[test]
    fn crop_keeps_the_centre_and_stretch_keeps_everything() {
        let (from, to) = (Shape::new(1, 3, 1), Shape::new(1, 1, 1));
        assert_eq!(resample(&[70u8, 0, 70], from, to, Resize::Crop), [0]);
        assert_eq!(resample(&[70u8, 0, 70], from, to, Resize::Stretch), [40]);
    }

    #[test]
    fn fine_stripes_average_out() {
        let stripes: Vec<u8> = (0..90 * 90).map(|at| at as u8 % 2 * 200).collect();
        let small = resample(&stripes, Shape::new(90, 90, 1), Shape::new(10, 10, 1), Resize::Crop);
        assert!(small.iter().all(|value| value.abs_diff(100) < 5), "{small:?}");
    }

    #[test]
    fn flat_channels_stay_flat_at_any_size_and_scale() {
        let pixel = [-40.0, 0.25, 900.0, 3.0, 7.0];
        for (from, to) in [((7, 3), (2, 9)), ((1, 1), (4, 5)), ((20, 31), (1, 1))] {
            let [from, to] = [from, to].map(|(height, width)| Shape::new(height, width, 5));
            let resized = resample(&pixel.repeat(from.values() / 5), from, to, Resize::Crop);
            assert_eq!(resized.len(), to.values());
            assert!(
                resized
                    .iter()
                    .zip(pixel.iter().cycle())
                    .all(|(a, b): (&f32, _)| (a - b).abs() < 1e-3)
            );
        }
    }

    #[test]
    fn arrays_are_resized_only_on_request() {
        let images = Images::new(Shape::new(2, 2, 1), Pixels::U8(vec![0, 2, 4, 6, 9, 9, 9, 9]));
        let dataset = Dataset::in_memory("tiny", images.unwrap(), None).unwrap();
        let fitted = |channels, resize| {
            let options = OpenOptions {
                fit: Some((Shape::new(1, 1, channels), resize)),
                ..Default::default()
            };
            fit(dataset.clone(), &options)
        };
        testing::assert_fails(fitted(1, Resize::None), &["does not fit", "2 × 2 × 1", "1 × 1 × 1"]);
        testing::assert_fails(fitted(3, Resize::Crop), &["does not fit"]);
        assert_eq!(testing::pixels(&fitted(1, Resize::Crop).unwrap()), Pixels::U8(vec![3, 9]));

        let sized =
            fit(dataset, &OpenOptions { size: Some((4, 4)), ..Default::default() }).unwrap();
        assert_eq!(sized.resize(), Resize::Stretch);
        assert_eq!(sized.read(1..2).unwrap().pixels, Pixels::U8(vec![9; 16]));
    }
}
