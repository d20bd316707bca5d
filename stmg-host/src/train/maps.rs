//! What a stage learns from: the pictures themselves, or what the stages before make of them.

use stmg_core::{Image, Shape};

use crate::data::{Images, Pixels};
use crate::error::Result;
use crate::matrix::Matrix;
use crate::model::{Model, image_at};
use crate::options::RunOptions;

/// The values that the scale of float data is judged from.
const SCALE_SAMPLE: usize = 1 << 20;

/// Every image that the filters may learn from, numbered through. The labelled ones come first.
pub(crate) struct Pictures<'a> {
    parts: Vec<&'a Images>,
    /// The number of each part's first image, and then the count.
    starts: Vec<usize>,
}

impl<'a> Pictures<'a> {
    /// There must be at least one image, and all of one shape.
    pub fn new(parts: impl IntoIterator<Item = &'a Images>) -> Self {
        let parts: Vec<_> = parts.into_iter().filter(|part| !part.is_empty()).collect();
        let mut starts = vec![0];
        parts.iter().for_each(|part| starts.push(starts[starts.len() - 1] + part.len()));
        Self { parts, starts }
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

    fn values(&self, index: usize) -> Vec<f32> {
        let ((images, index), size) = (self.locate(index), self.shape().values());
        match images.pixels() {
            Pixels::U8(values) => {
                values[index * size..][..size].iter().map(|&v| v.into()).collect()
            }
            Pixels::F32(values) => values[index * size..][..size].into(),
        }
    }

    /// What one step of a byte is worth in this data: its range, outliers aside, over 255.
    fn scale(&self) -> f32 {
        let Pixels::F32(values) = self.parts[0].pixels() else { return 1.0 };
        // An odd step does not fall into line with the rows of the usual sizes.
        let step = (values.len() / SCALE_SAMPLE) | 1;
        let mut sample: Vec<_> = values.iter().step_by(step).copied().collect();
        sample.sort_unstable_by(f32::total_cmp);
        let range = |outliers: usize| sample[sample.len() - 1 - outliers] - sample[outliers];
        let range = [range(sample.len() / 1000), range(0)].into_iter().find(|&range| range > 0.0);
        range.map_or(1.0, |range| range / 255.0)
    }
}

pub(crate) enum Maps<'a> {
    Pixels(&'a Pictures<'a>),
    Projected {
        pictures: &'a Pictures<'a>,
        /// A model whose features are the map before its projection.
        probe: Box<Model>,
        projection: Matrix,
        bias: Vec<f32>,
    },
}

impl Maps<'_> {
    pub fn len(&self) -> usize {
        let (Self::Pixels(pictures) | Self::Projected { pictures, .. }) = self;
        pictures.len()
    }

    /// The unit that a recipe's contrast ε is in.
    pub fn scale(&self) -> f32 {
        match self {
            Self::Pixels(pictures) => pictures.scale(),
            Self::Projected { .. } => 1.0,
        }
    }

    /// The interleaved maps of the pictures with these numbers.
    pub fn read(&self, indices: &[usize], options: &RunOptions) -> Result<Vec<Vec<f32>>> {
        match self {
            Self::Pixels(pictures) => Ok(indices.iter().map(|&at| pictures.values(at)).collect()),
            Self::Projected { pictures, probe, projection, bias } => {
                let projected =
                    probe_positions(probe, pictures, indices, options)?.times(projection);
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

/// The outputs of a probe's last stage: one row for each position of each picture.
pub(super) fn probe_positions(
    probe: &Model,
    pictures: &Pictures,
    indices: &[usize],
    options: &RunOptions,
) -> Result<Matrix> {
    let architecture = probe.architecture();
    let outputs = architecture.stages().last().map_or(1, |stage| stage.outputs());
    let mut values = vec![0.0; indices.len() * architecture.features()];
    probe.runner(options)?.write_features(|at| pictures.image(indices[at]), &mut values)?;
    let mut positions = Matrix::zeros(values.len() / outputs, outputs);
    let rows = positions.each_row_mut().zip(values.chunks_exact(outputs));
    rows.for_each(|(to, from)| to.copy_from_slice(from));
    Ok(positions)
}
