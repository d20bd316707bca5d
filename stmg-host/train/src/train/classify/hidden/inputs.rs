//! What the hidden head reads: stored features, or those of views that are made anew.

use super::standard::Standard;
use crate::base::matrix::Matrix;
use crate::model::Runner;
use crate::train::augment::Augmenter;
use crate::train::classify::sgd::Problem;
use crate::train::network::{Inputs, Network};
use stmg_base::error::Result;
use stmg_core::internal::hidden::HiddenLayout;

/// The last epochs read the store even so: that is free, and new samples come unshifted.
const STORED_EPOCHS: usize = 2;

pub(super) struct Reader<'a> {
    pub problem: &'a Problem<'a>,
    pub layout: HiddenLayout<'a>,
    pub standard: Standard,
    pub runner: &'a Runner<'a>,
    /// What makes shifted views, if the recipe asks for them.
    pub shifter: Option<Augmenter<'a>>,
}

impl Reader<'_> {
    /// A row for each place of each sample, as it is seen in this epoch.
    pub fn of_epoch(&self, samples: &[usize], epoch: usize) -> Result<Inputs> {
        let Problem { store, views, recipe, .. } = self.problem;
        let is_fresh = epoch + STORED_EPOCHS < recipe.classifier.hidden_epochs;
        let Some(shifter) = self.shifter.as_ref().filter(|_| is_fresh) else {
            return Ok(self.stored(samples, |sample| views[(sample + epoch) % views.len()]));
        };
        let features = self.runner.features(&shifter.augment(samples, epoch)?)?;
        let mut codes = vec![0; samples.len() * store.features()];
        let rows = features.chunks_exact(features.len() / samples.len());
        for (codes, features) in codes.chunks_exact_mut(store.features()).zip(rows) {
            store.coding.encode(features, codes);
        }
        Ok(self.spread(codes.chunks_exact(store.features())))
    }

    /// Samples × classes. With `vote`, the mean over each sample and its mirror image.
    pub fn scores(&self, network: &Network, samples: &[usize], vote: bool) -> Result<Matrix> {
        network.outputs(samples, 1 + usize::from(vote), |samples, view, inputs| {
            *inputs = self.stored(samples, |_| view);
            Ok(())
        })
    }

    fn stored(&self, samples: &[usize], view: impl Fn(usize) -> usize) -> Inputs {
        let store = self.problem.store;
        self.spread(samples.iter().map(|&sample| store.row(sample * store.views + view(sample))))
    }

    fn spread<'c>(&self, samples: impl ExactSizeIterator<Item = &'c [i8]>) -> Inputs {
        let first = self.layout.first();
        let features = Matrix::zeros(samples.len(), 0);
        let mut map = Matrix::zeros(samples.len() * first.places(), first.channels);
        for (sample, codes) in samples.enumerate() {
            for place in 0..first.places() {
                let (row, mut at) = (&mut map[sample * first.places() + place], 0);
                let slopes = &self.standard.slopes[place * first.channels..];
                let offsets = &self.standard.offsets[place * first.channels..];
                for run in self.layout.features_at(place) {
                    let (codes, lines) = (&codes[run], slopes[at..].iter().zip(&offsets[at..]));
                    for ((value, &code), (slope, offset)) in
                        row[at..].iter_mut().zip(codes).zip(lines)
                    {
                        *value = f32::from(code) * slope + offset;
                    }
                    at += codes.len();
                }
            }
        }
        Inputs { maps: map, features }
    }
}
