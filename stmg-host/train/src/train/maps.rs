//! What a stage learns from: the pictures themselves, or what the stages before make of them.

use stmg_core::{Image, Shape};

use crate::base::matrix::Matrix;
use crate::model::{Forward, InputStep, image_at};
use stmg_base::error::Result;
use stmg_core::internal::{Op, Point};
use stmg_data::{Images, Pixels};

/// Every image that the filters may learn from, numbered through. The labelled ones come first.
pub(crate) struct Pictures<'a> {
    parts: Vec<&'a Images>,
    /// The number of each part's first image, and then the count.
    starts: Vec<usize>,
    /// What they pass through before the first stage.
    pub input: InputStep,
}

impl<'a> Pictures<'a> {
    /// There must be at least one image, and all of one shape.
    pub fn new(parts: impl IntoIterator<Item = &'a Images>) -> Self {
        let parts: Vec<_> = parts.into_iter().filter(|part| !part.is_empty()).collect();
        let mut starts = vec![0];
        parts.iter().for_each(|part| starts.push(starts[starts.len() - 1] + part.len()));
        Self { input: InputStep::plain(parts[0].shape()), parts, starts }
    }

    pub fn through(self, input: InputStep) -> Self {
        Self { input, ..self }
    }

    pub fn shape(&self) -> Shape {
        self.parts[0].shape()
    }

    pub fn len(&self) -> usize {
        self.starts[self.parts.len()]
    }

    fn locate(&self, index: usize) -> (&'a Images, usize) {
        let part = self.starts.partition_point(|&start| start <= index) - 1;
        (self.parts[part], index - self.starts[part])
    }

    pub fn image(&self, index: usize) -> Image<'a> {
        let (images, index) = self.locate(index);
        image_at(images, index)
    }

    pub fn values(&self, index: usize) -> Vec<f32> {
        let ((images, index), size) = (self.locate(index), self.shape().values());
        match images.pixels() {
            Pixels::U8(values) => {
                values[index * size..][..size].iter().map(|&v| v.into()).collect()
            }
            Pixels::F32(values) => values[index * size..][..size].into(),
        }
    }

    /// What the first stage reads of the pictures with these numbers.
    pub fn scaled(&self, indices: &[usize]) -> Result<Vec<Vec<f32>>> {
        let (bytes, channels) = (self.input.scale_bytes(), self.shape().channels);
        let scales = bytes.view(channels)?;
        let scaled = |&index: &usize| {
            let mut values = self.values(index);
            scales.of(&self.image(index)).apply(&mut values, channels);
            values
        };
        Ok(indices.iter().map(scaled).collect())
    }
}

pub(crate) enum Maps<'a> {
    Pixels(&'a Pictures<'a>),
    Projected {
        pictures: &'a Pictures<'a>,
        /// The stages so far, up to the last one's projection.
        forward: Box<Forward>,
        projection: Matrix,
        bias: Vec<f32>,
    },
    /// What an op makes of maps of this shape.
    Through(Op, Shape, Box<Self>),
}

impl Maps<'_> {
    pub fn len(&self) -> usize {
        match self {
            Self::Pixels(pictures) | Self::Projected { pictures, .. } => pictures.len(),
            Self::Through(.., maps) => maps.len(),
        }
    }

    /// The interleaved maps of the pictures with these numbers.
    pub fn read(&self, indices: &[usize]) -> Result<Vec<Vec<f32>>> {
        match self {
            Self::Pixels(pictures) => pictures.scaled(indices),
            Self::Through(op, input, maps) => {
                let output = op.output(*input);
                let apply = |map: &Vec<f32>| {
                    let mut out = vec![0.0; output.values()];
                    let rows = out.chunks_exact_mut(output.width * output.channels).enumerate();
                    rows.for_each(|(y, row)| op.float_row(*input, map, y, row));
                    out
                };
                Ok(maps.read(indices)?.iter().map(apply).collect())
            }
            Self::Projected { pictures, forward, projection, bias } => {
                let image = |at: usize| pictures.image(indices[at]);
                let projected =
                    forward.outputs(Point::Smoothed, 1, indices.len(), image)?.times(projection);
                let mut maps = vec![Vec::new(); indices.len()];
                let positions = projected.rows() / indices.len();
                for (row, values) in projected.each_row().enumerate() {
                    maps[row / positions].extend(values.iter().zip(bias).map(|(x, b)| x + b));
                }
                Ok(maps)
            }
        }
    }
}
