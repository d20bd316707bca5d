//! What the hidden head reads: stored features, or those of copies that are made anew.

use crate::base::door::hidden::HiddenLayout;
use crate::base::error::Result;
use crate::base::matrix::Matrix;
use crate::model::Runner;
use crate::train::augment::Copier;
use crate::train::classify::coding::CODES_PER_DEVIATION;
use crate::train::classify::sgd::Problem;

/// The last epochs read the store even so: that is free, and new samples come unshifted.
const STORED_EPOCHS: usize = 2;

pub(super) struct Inputs<'a> {
    pub problem: &'a Problem<'a>,
    pub layout: HiddenLayout<'a>,
    pub runner: &'a Runner<'a>,
    /// What makes shifted copies, if the recipe asks for them.
    pub shifter: Option<Copier<'a>>,
}

impl Inputs<'_> {
    /// A row for each place of each sample, as it is seen in this epoch.
    pub fn of_epoch(&self, samples: &[usize], epoch: usize) -> Result<Matrix> {
        let Problem { store, views, recipe, .. } = self.problem;
        let is_fresh = epoch + STORED_EPOCHS < recipe.classifier.hidden_epochs;
        let Some(shifter) = self.shifter.as_ref().filter(|_| is_fresh) else {
            return Ok(self.stored(samples, |sample| views[(sample + epoch) % views.len()]));
        };
        let features = self.runner.features(&shifter.copy(samples, epoch)?)?;
        let mut codes = vec![0; samples.len() * store.features()];
        let rows = features.chunks_exact(features.len() / samples.len());
        for (codes, features) in codes.chunks_exact_mut(store.features()).zip(rows) {
            store.coding.encode(features, codes);
        }
        Ok(self.spread(codes.chunks_exact(store.features())))
    }

    /// The same of one stored view of each sample.
    pub fn stored(&self, samples: &[usize], view: impl Fn(usize) -> usize) -> Matrix {
        let store = self.problem.store;
        self.spread(samples.iter().map(|&sample| store.row(sample * store.views + view(sample))))
    }

    fn spread<'c>(&self, samples: impl ExactSizeIterator<Item = &'c [i8]>) -> Matrix {
        let first = self.layout.first();
        let mut map = Matrix::zeros(samples.len() * first.places(), first.channels);
        for (sample, codes) in samples.enumerate() {
            for place in 0..first.places() {
                let mut rest = &mut map[sample * first.places() + place];
                for run in self.layout.features_at(place) {
                    let own;
                    (own, rest) = rest.split_at_mut(run.len());
                    for (value, &code) in own.iter_mut().zip(&codes[run]) {
                        *value = f32::from(code) / CODES_PER_DEVIATION;
                    }
                }
            }
        }
        map
    }
}
