//! The settings of a training job.

use std::path::PathBuf;

use super::{Budget, Head};
use crate::recipe::{Overrides, Recipe};
use crate::train::{TrainOptions, groups};
use stmg_base::error::Result;
use stmg_data::{Dataset, OpenOptions};

/// Where a job's recipe comes from.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
#[expect(clippy::large_enum_variant, reason = "a job has one")]
pub enum RecipeSource {
    /// The best of many by validation on the training data, within the budget; or that of the model
    /// whose stages are kept.
    #[default]
    Auto,
    /// This one. It is refused if its model would not fit the budget.
    Given(Recipe),
}

/// Everything that `stmg train` takes beside its data. The default needs no choice from the user.
///
/// ```no_run
/// # use stmg_train as stmg_host;
/// let mut trainer = stmg_host::Trainer::default();
/// trainer.budget.flash = Some(64 << 10);
/// let trained = trainer.train(trainer.open("photos")?)?;
/// trained.model.save("photos.stmg")?;
/// # Ok::<(), stmg_base::error::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Trainer {
    /// How to open the data.
    pub data: OpenOptions,
    /// Labelled data to test on, in place of the data's own test split.
    pub test: Option<PathBuf>,
    /// A file with one label for each sample of `test`.
    pub test_labels: Option<PathBuf>,
    /// More samples, with no label.
    pub unlabelled: Option<PathBuf>,
    /// For sparse filtering's disentangling: a file with each training sample's group.
    pub groups: Option<PathBuf>,
    /// Those of its groups that the tied features belong to.
    pub flagged: Vec<String>,
    /// Where the recipe comes from.
    pub recipe: RecipeSource,
    /// Settings that hold whatever the recipe.
    pub overrides: Overrides,
    /// What the model may take on a device.
    pub budget: Budget,
    /// Whether the model must have a novelty head. Data of one class gets one anyway, and so does a
    /// classifier that a search chooses.
    pub novelty: bool,
    /// Whether a classifier goes without that head, and so never says "unknown".
    pub no_novelty: bool,
    /// The share of good samples that the head may call unknown: 0.01 by default. It implies `novelty`.
    pub false_alarms: Option<f64>,
    /// Whether labels that are numbers are classes, and not values to learn. By default the data decides.
    pub classes: Option<bool>,
    /// What the values wrap around at, as a dial's do.
    pub period: Option<f64>,
    /// What becomes of the head of [`TrainOptions::from`]. By default it is kept, unless the data or
    /// the settings call for a new one.
    pub head: Option<Head>,
    /// The seed, a model to keep the stages of, how to compute, and the monitor.
    pub options: TrainOptions,
}

impl Trainer {
    /// The options of one job on this data, which collects warnings of its own.
    pub(crate) fn options_for(&self, data: &Dataset) -> Result<TrainOptions> {
        let mut options = self.options.clone();
        options.monitor = options.monitor.for_new_job();
        if let Some(path) = &self.groups {
            options.flagged = Some(groups::read_flags(path, &self.flagged, data)?);
        }
        Ok(options)
    }

    pub(super) fn may_search(&self) -> bool {
        self.options.from.is_none() && !matches!(self.recipe, RecipeSource::Given(_))
    }

    pub(super) fn asks_for_novelty(&self) -> bool {
        self.novelty || self.false_alarms.is_some()
    }
}
