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
        let shards = order.chunks(SHARD).cycle().take(MEASURED_SHARDS).enumerate();
        let read = |(draw, samples)| plain.read(&augmenter.augment(samples, draw)?, false);
        let shards = shards.map(read).collect::<Result<Vec<_>>>()?;
        let mut levels =
            Matrix::of_rows(width, shards.iter().flat_map(|it| it.features.each_row()).collect());
        let means = levels.centre();
        let standard = |(at, mean): (usize, f32)| {
            let squares: f32 = levels.each_row().map(|row| row[at] * row[at]).sum();
            // A level that hardly varies here must not be blown up when it does.
            let gain = ((squares / levels.rows() as f32).sqrt() + 0.01 * mean.abs()).recip();
            [mean, if gain.is_finite() { gain } else { 0.0 }]
        };
        Ok(Self { runner, standard: means.into_iter().enumerate().map(standard).collect() })
    }

    pub fn read(&self, images: &Images, is_mirrored: bool) -> Result<Inputs> {
        let each = (0..images.len()).map(|at| image_at(images, at));
        let (maps, all) =
            self.runner.cells(each.map(|it| if is_mirrored { it.mirrored() } else { it }))?;
        let first = all.columns() - self.standard.len();
        let features = Matrix::from_fn(images.len(), self.standard.len(), |sample, at| {
            let [mean, gain] = self.standard[at];
            (all[sample][first + at] - mean) * gain
        });
        Ok(Inputs { maps, features })
    }

    /// Samples × classes. With `vote`, the mean over each sample and its mirror image.
    pub fn scores(
        &self,
        network: &Network,
        images: &Images,
        samples: &[usize],
        vote: bool,
    ) -> Result<Matrix> {
        network.outputs(samples, 1 + usize::from(vote), |samples, view| {
            self.read(&images.select(samples), view == 1)
        })
    }
}
