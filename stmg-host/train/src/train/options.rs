//! The options of a training run.

use std::collections::HashMap;

use crate::base::options::{Context, RunOptions};
use crate::model::Model;
use stmg_base::monitor::Monitor;
use stmg_data::Dataset;

/// What a training run takes beside its data and recipe.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct TrainOptions {
    /// The same seed gives the same model on one back end, at any number of threads.
    pub seed: u64,
    /// Samples with no label, of the data's shape: for the filters, and for any pooled head.
    pub unlabelled: Option<Dataset>,
    /// For sparse filtering's disentangling: whether each sample of the data is flagged.
    pub flagged: Option<Vec<bool>>,
    /// A model whose stages are kept in place of the recipe's, so that only a classifier is trained.
    pub from: Option<Model>,
    /// For brief events: the false ones an hour that the threshold is set for. By default 2.
    pub false_events: Option<f64>,
    /// How to compute.
    pub run: RunOptions,
    /// Who hears of the progress, and may cancel.
    pub monitor: Monitor,
    /// The bias of validation after a search on the same samples.
    pub(crate) optimism: f64,
    /// For each sample that another head held out, whether that was right.
    pub(crate) rival: HashMap<usize, bool>,
}

impl TrainOptions {
    pub(crate) fn context(&self) -> Context {
        Context::new(&self.run, self.monitor.clone())
    }

    /// For a trial within this job: the seed and how to compute, and nothing else.
    pub(crate) fn for_trial(&self) -> Self {
        Self { seed: self.seed, run: self.run, monitor: self.monitor.muted(), ..Self::default() }
    }
}
