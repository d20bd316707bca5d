//! Images in memory.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use rayon::prelude::*;
use stmg_core::Shape;

use super::limits;
use stmg_base::error::{Error, Result};

/// Values in height × width × channel order, image after image.
#[derive(Clone, Debug, PartialEq)]
pub enum Pixels {
    /// Bytes.
    U8(Vec<u8>),
    /// Floats on any scale.
    F32(Vec<f32>),
}

impl Pixels {
    fn len(&self) -> usize {
        match self {
            Self::U8(values) => values.len(),
            Self::F32(values) => values.len(),
        }
    }

    pub(crate) fn into_floats(self) -> Vec<f32> {
        match self {
            Self::U8(values) => values.into_iter().map(f32::from).collect(),
            Self::F32(values) => values,
        }
    }

    /// Adds more of the same source's.
    pub(crate) fn append(&mut self, more: Self) {
        match (self, more) {
            (Self::U8(all), Self::U8(more)) => all.extend(more),
            (Self::F32(all), Self::F32(more)) => all.extend(more),
            _ => unreachable!("a source yields one type of value"),
        }
    }

    /// The first image with a NaN or an infinity.
    pub(crate) fn first_not_finite(&self, shape: Shape) -> Option<usize> {
        let Self::F32(values) = self else { return None };
        values.iter().position(|value| !value.is_finite()).map(|at| at / shape.values())
    }
}

/// Images of one shape, in memory. Every value is finite.
#[derive(Clone, Debug, PartialEq)]
pub struct Images {
    pub(crate) shape: Shape,
    pub(crate) pixels: Pixels,
}

impl Images {
    /// Checks that `pixels` holds whole images of `shape`, with no NaN or infinity.
    pub fn new(shape: Shape, pixels: Pixels) -> Result<Self> {
        let invalid = |cause| Error::setting("images", cause);
        limits::check_shape(shape).map_err(invalid)?;
        if !pixels.len().is_multiple_of(shape.values()) {
            let count = pixels.len();
            return Err(invalid(format!("{count} values are not whole images of {shape}")));
        }
        if let Some(index) = pixels.first_not_finite(shape) {
            return Err(invalid(format!("sample {index} holds a NaN or an infinity")));
        }
        Ok(Self { shape, pixels })
    }

    /// The shape of each image.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// The number of images.
    pub fn len(&self) -> usize {
        self.pixels.len() / self.shape.values()
    }

    /// Whether there are no images.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The values of all the images.
    pub fn pixels(&self) -> &Pixels {
        &self.pixels
    }

    /// A copy of the images at `indices`, in that order.
    #[doc(hidden)]
    pub fn select(&self, indices: &[usize]) -> Self {
        fn gather<T: Copy>(values: &[T], size: usize, indices: &[usize]) -> Vec<T> {
            indices.iter().map(|index| &values[index * size..][..size]).collect::<Vec<_>>().concat()
        }
        let size = self.shape.values();
        let pixels = match &self.pixels {
            Pixels::U8(values) => Pixels::U8(gather(values, size, indices)),
            Pixels::F32(values) => Pixels::F32(gather(values, size, indices)),
        };
        Self { shape: self.shape, pixels }
    }
}

/// A value of [`Pixels`].
pub(crate) trait Value: Copy + Default + Into<f32> + Send + Sync {
    fn nearest(value: f32) -> Self;
}

impl Value for u8 {
    fn nearest(value: f32) -> Self {
        (value + 0.5) as u8
    }
}

impl Value for f32 {
    fn nearest(value: f32) -> Self {
        value
    }
}

/// Where the samples of a data set come from.
pub(crate) trait Source: Send + Sync {
    fn shape(&self) -> Shape;

    fn len(&self) -> usize;

    /// The samples in `range`, which lies within `0..len`.
    fn read(&self, range: Range<usize>) -> Result<Pixels>;

    /// A sample's name, where there is a better one than the data set's path and an index.
    fn name(&self, _index: usize) -> Option<String> {
        None
    }

    /// A sample's height and width before any resizing.
    fn own_size(&self, _index: usize) -> (usize, usize) {
        (self.shape().height, self.shape().width)
    }
}

/// Some samples of a source, under the names that they have there.
pub(crate) struct Subset {
    pub whole: Arc<dyn Source>,
    pub path: PathBuf,
    pub indices: Vec<usize>,
}

impl Source for Subset {
    fn shape(&self) -> Shape {
        self.whole.shape()
    }

    fn len(&self) -> usize {
        self.indices.len()
    }

    fn read(&self, range: Range<usize>) -> Result<Pixels> {
        let runs = self.indices[range].par_chunk_by(|a, b| a + 1 == *b);
        let runs = runs.map(|run| self.whole.read(run[0]..run[0] + run.len()));
        let mut pixels = self.whole.read(0..0)?;
        for run in runs.collect::<Vec<_>>() {
            pixels.append(run?);
        }
        Ok(pixels)
    }

    fn own_size(&self, index: usize) -> (usize, usize) {
        self.whole.own_size(self.indices[index])
    }

    fn name(&self, index: usize) -> Option<String> {
        let index = self.indices[index];
        self.whole.name(index).or_else(|| Some(format!("{}#{index}", self.path.display())))
    }
}

impl Source for Images {
    fn shape(&self) -> Shape {
        self.shape
    }

    fn len(&self) -> usize {
        Images::len(self)
    }

    fn read(&self, range: Range<usize>) -> Result<Pixels> {
        Ok(self.select(&range.collect::<Vec<_>>()).pixels)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn selects_in_the_order_asked() {
        let images = Images::new(Shape::new(1, 2, 1), Pixels::U8(vec![1, 2, 3, 4, 5, 6])).unwrap();
        assert_eq!(images.select(&[2, 0]).pixels(), &Pixels::U8(vec![5, 6, 1, 2]));
    }

    #[test]
    fn refuses_partial_images_empty_shapes_and_nan() {
        let shape = Shape::new(1, 2, 1);
        assert!(Images::new(shape, Pixels::U8(vec![0; 3])).is_err());
        assert!(Images::new(Shape::new(0, 2, 1), Pixels::U8(vec![])).is_err());
        let error = Images::new(shape, Pixels::F32(vec![0.0, 0.0, 0.0, f32::NAN])).unwrap_err();
        assert!(error.to_string().contains("sample 1"), "{error}");
    }
}
