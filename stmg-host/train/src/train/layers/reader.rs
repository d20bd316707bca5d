//! What the pooled head reads: the cells of the last frozen stage, and any levels. The stages'
//! other features would let few labels be learned by heart.

use crate::base::matrix::Matrix;
use crate::base::random::{shuffled, stream};
use crate::model::{Runner, image_at};
use crate::train::augment::Augmenter;
use crate::train::network::{Inputs, Network, SHARD};
use stmg_base::error::Result;
use stmg_data::Images;

/// The shards of views that the levels' means and deviations come from.
const MEASURED_SHARDS: usize = 8;

pub(crate) struct Reader<'a> {
    pub runner: &'a Runner<'a>,
    /// Each level's mean, and its gain.
    pub standard: Vec<[f32; 2]>,
}

impl<'a> Reader<'a> {
    pub fn new(runner: &'a Runner, augmenter: &Augmenter) -> Result<Self> {
        let width = runner.model().architecture().level_features();
        let plain = Self { runner, standard: vec![[0.0, 1.0]; width] };
        let order = shuffled(augmenter.len(), &mut stream(0, "statistics"));
        let shards = order.chunks(SHARD).cycle().take(if width > 0 { MEASURED_SHARDS } else { 0 });
        let read = |(draw, samples)| {
            let mut inputs = Inputs::default();
            plain.read(&[augmenter.augment(samples, draw)?], false, &mut inputs)?;
            Ok(inputs.features)
        };
        let mut levels =
            Matrix::stacked(&shards.enumerate().map(read).collect::<Result<Vec<_>>>()?);
        let means = levels.centre();
        let standard = |(mean, squares): (f32, f32)| {
            // A level that hardly varies here must not be blown up when it does.
            let gain = ((squares / levels.rows() as f32).sqrt() + 0.01 * mean.abs()).recip();
            [mean, if gain.is_finite() { gain } else { 0.0 }]
        };
        Ok(Self {
            runner,
            standard: means.into_iter().zip(levels.column_squares()).map(standard).collect(),
        })
    }

    /// The images of each of `parts` in turn.
    pub fn read(&self, parts: &[Images], is_mirrored: bool, inputs: &mut Inputs) -> Result<()> {
        let each = parts.iter().flat_map(|part| (0..part.len()).map(|at| image_at(part, at)));
        let images = Vec::from_iter(each.map(|it| if is_mirrored { it.mirrored() } else { it }));
        let all = self.runner.cells(&images, &mut inputs.maps)?;
        let first = all.columns() - self.standard.len();
        inputs.features = Matrix::from_fn(images.len(), self.standard.len(), |sample, at| {
            let [mean, gain] = self.standard[at];
            (all[sample][first + at] - mean) * gain
        });
        Ok(())
    }

    /// Samples × classes. With `vote`, the mean over each sample and its mirror image.
    pub fn scores(
        &self,
        network: &Network,
        images: &Images,
        samples: &[usize],
        vote: bool,
    ) -> Result<Matrix> {
        network.outputs(samples, 1 + usize::from(vote), |samples, view, inputs| {
            self.read(&[images.select(samples)], view == 1, inputs)
        })
    }
}
