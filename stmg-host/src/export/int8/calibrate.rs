//! Measuring how large a model's values get, so that export needs no data.

use serde::{Deserialize, Serialize};
use stmg_core::internal::{Geometry, Part};
use stmg_core::{Activation, Architecture, Pool, Stage};

use crate::data::{Images, Pixels};
use crate::error::Result;
use crate::matrix::Matrix;
use crate::model::{Head, Notes, StageWeights, Weights, image_at};
use crate::options::RunOptions;
use crate::random::{shuffled, stream};

/// The sample is as many images as this many multiply-adds pay for, within these counts.
const WORK: u64 = 20_000_000_000;
const IMAGES: [u64; 2] = [16, 256];
/// The most cells that are looked at in one image, over all outputs.
const MOST_CELL_VALUES: usize = 1 << 20;
/// The input values that a float range is judged from.
const INPUT_SAMPLE: usize = 1 << 20;
/// Values may grow to this many times the sample's largest before they are clamped.
const HEADROOM: f32 = 2.5;
/// A filter that was quiet in the sample still gets this share of the median filter's range.
const LEAST_SHARE: f32 = 0.25;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Ranges {
    /// A byte of input stands for `input_offset + byte · input_scale`.
    pub input_scale: f32,
    pub input_offset: f32,
    /// The steps of a byte that the narrowest channel of float data spans, if any channel varies.
    pub fewest_input_steps: Option<f32>,
    pub(super) stages: Vec<StageRanges>,
}

/// The largest sizes seen.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct StageRanges {
    /// Each filter's cells.
    pub cells: Vec<f32>,
    /// Each filter's features before any square root, or none if the stage gives none.
    pub features: Vec<f32>,
    /// Each channel of the next stage's input.
    pub projected: Vec<f32>,
}

impl Ranges {
    /// Whether these could be the ranges of such a model. The notes that hold them can be edited.
    pub fn fit(&self, architecture: &Architecture) -> bool {
        let fits = |(ranges, stage): (&StageRanges, &Stage)| {
            let lists = [&ranges.cells, &ranges.features, &ranges.projected];
            let features = if stage.features() > 0 { stage.filters } else { 0 };
            lists.map(Vec::len) == [stage.filters, features, stage.projection]
                && lists.into_iter().flatten().all(|size| (0.0..=f32::MAX).contains(size))
        };
        self.input_scale.is_normal()
            && self.input_offset.is_finite()
            && self.stages.len() == architecture.stages().len()
            && self.stages.iter().zip(architecture.stages()).all(fits)
    }
}

impl StageRanges {
    /// The ranges to make room for.
    pub fn with_headroom(&self) -> Self {
        let widen = |sizes: &Vec<f32>| {
            let mut active: Vec<f32> = sizes.iter().copied().filter(|&size| size > 0.0).collect();
            active.sort_by(f32::total_cmp);
            let least = LEAST_SHARE * active.get(active.len() / 2).unwrap_or(&1.0);
            sizes.iter().map(|size| HEADROOM * size.max(least)).collect()
        };
        let [cells, features, projected] =
            [&self.cells, &self.features, &self.projected].map(widen);
        Self { cells, features, projected }
    }
}

/// Runs the stages on a fixed sample of `images`. Gives `None` if a value is not finite.
pub(crate) fn calibrate(
    weights: &Weights,
    images: &Images,
    run: &RunOptions,
) -> Result<Option<Ranges>> {
    let extractor = Weights { head: Head::default(), ..weights.clone() };
    let architecture = *extractor.to_model(&Notes::default())?.architecture();
    let mut chosen = shuffled(images.len(), &mut stream(0, "calibration"));
    chosen.truncate((WORK / architecture.multiply_adds()).clamp(IMAGES[0], IMAGES[1]) as usize);
    let sample = images.select(&chosen);

    let features = largest_features(&extractor, &sample, run)?;
    let (mut features, mut stages) = (&features[..], Vec::new());
    for (index, geometry) in architecture.geometries().enumerate() {
        let (stage, own) = (geometry.stage, features.split_off(..geometry.stage.features()));
        let mut features = by_filter(own.unwrap_or_default(), stage.filters);
        if stage.square_root {
            features.iter_mut().for_each(|size| *size *= *size);
        }
        let measure = |probe: Weights| largest_features(&probe, &sample, run);
        let cells = match stage.window {
            0 => features.clone(),
            _ => by_filter(&measure(cell_probe(&extractor, index, &geometry))?, stage.filters),
        };
        let projected = match stage.projection {
            0 => Vec::new(),
            _ => measure(projection_probe(&extractor, index))?,
        };
        stages.push(StageRanges { cells, features, projected });
    }
    let (input_scale, input_offset, fewest_input_steps) = input_range(images);
    let ranges = Ranges { input_scale, input_offset, fewest_input_steps, stages };
    Ok(ranges.fit(&architecture).then_some(ranges))
}

/// The largest size of each feature.
fn largest_features(weights: &Weights, images: &Images, run: &RunOptions) -> Result<Vec<f32>> {
    let model = weights.to_model(&Notes::default())?;
    let (runner, width) = (model.runner(run)?, model.architecture().features());
    let (mut largest, mut rows) = (vec![0.0_f32; width], Vec::new());
    for chunk in runner.chunks(images.len()) {
        rows.resize(chunk.len() * width, 0.0);
        runner.write_features(|at| image_at(images, chunk.start + at), &mut rows)?;
        for row in rows.chunks_exact(width) {
            largest.iter_mut().zip(row).for_each(|(most, value)| *most = most.max(value.abs()));
        }
    }
    Ok(largest)
}

fn by_filter(sizes: &[f32], filters: usize) -> Vec<f32> {
    let largest =
        |filter: usize| sizes[filter..].iter().step_by(filters).copied().fold(0.0, f32::max);
    (0..filters.min(sizes.len())).map(largest).collect()
}

/// The stages up to `index`, giving no features.
fn silent(weights: &Weights, index: usize) -> Weights {
    let mut probe = Weights { stages: weights.stages[..=index].to_vec(), ..weights.clone() };
    probe.stages.iter_mut().for_each(|weights| weights.stage.grid = [0, 0]);
    probe
}

/// A model whose features are the cells of stage `index`, or an even spread of them.
fn cell_probe(weights: &Weights, index: usize, geometry: &Geometry) -> Weights {
    let mut probe = silent(weights, index);
    let StageWeights { stage, parts } = &mut probe.stages[index];
    let side = (MOST_CELL_VALUES / stage.outputs()).isqrt().clamp(1, 256);
    (stage.smoothing, stage.projection, stage.square_root) = (0, 0, false);
    stage.grid = geometry.cells.map(|cells| cells.min(side));
    for (axis, part) in [Part::RowMix, Part::ColumnMix].into_iter().enumerate() {
        let (cells, grid) = (geometry.cells[axis], stage.grid[axis]);
        parts.insert(
            part,
            Matrix::from_fn(cells, grid, |cell, at| f32::from(cell == at * cells / grid)),
        );
    }
    probe
}

/// A model whose features are the largest size of each channel that stage `index` passes on.
fn projection_probe(weights: &Weights, index: usize) -> Weights {
    let (mut probe, channels) = (silent(weights, index), weights.stages[index].stage.projection);
    let mut stage = Stage::new(1, channels);
    (stage.contrast_epsilon, stage.activation) = (None, Activation::SoftAbs);
    (stage.pool, stage.grid) = (Pool::Max, [1, 1]);
    let identity = Matrix::from_fn(channels, channels, |row, column| f32::from(row == column));
    let parts = [(Part::Filters, identity), (Part::Bias, Matrix::zeros(1, channels))].into();
    probe.stages.push(StageWeights { stage, parts });
    probe
}

/// The scale and the offset that take the data to bytes, and the steps of its narrowest channel.
fn input_range(images: &Images) -> (f32, f32, Option<f32>) {
    let Pixels::F32(values) = images.pixels() else { return (1.0, 0.0, None) };
    let channels = images.shape().channels;
    // An odd step does not fall into line with the rows of the usual sizes.
    let pixels = values.chunks_exact(channels).step_by((values.len() / INPUT_SAMPLE) | 1);
    let mut sample: Vec<f32> = pixels.clone().flatten().copied().collect();
    if sample.iter().all(|&value| value == f32::from(value as u8)) {
        return (1.0, 0.0, None);
    }
    sample.sort_unstable_by(f32::total_cmp);
    let ends = |outliers: usize| (sample[outliers], sample[sample.len() - 1 - outliers]);
    let ((mut low, mut high), (most_low, most_high)) = (ends(0), ends(sample.len() / 1000));
    // A few far outliers are clamped, or they would take all the steps.
    let margin = (most_high - most_low) / 2.0;
    if margin > 0.0 {
        (low, high) = (low.max(most_low - margin), high.min(most_high + margin));
    }
    let scale = Some((high - low) / 255.0).filter(|scale| scale.is_normal()).unwrap_or(1.0);
    let steps = |channel: usize| {
        let values = pixels.clone().map(|pixel| pixel[channel]);
        (values.clone().fold(f32::MIN, f32::max) - values.fold(f32::MAX, f32::min)) / scale
    };
    let varying = (0..channels).map(steps).filter(|steps| steps.is_normal());
    (scale, low, varying.min_by(f32::total_cmp))
}
