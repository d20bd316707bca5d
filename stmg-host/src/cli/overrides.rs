//! The flags that override a recipe's keys. Each has its key's name.

use clap::Args;
use serde::Serialize;
use toml::{Table, Value};

use crate::error::{Error, Result};
use crate::learners::Learner;
use crate::recipe::{Activation, Encoder, Nonlinearity, Pool, Recipe};

/// One value of these is about pixels, so it goes to the first stage alone.
const FIRST_STAGE_KEYS: [&str; 4] = ["patch", "stride", "padding", "contrast_epsilon"];

const SPARSE_FILTERING_KEYS: [&str; 7] =
    ["nonlinearity", "iterations", "roundness_stop", "restarts", "tied", "lambda_d", "lambda_a"];

#[derive(Args, Serialize)]
pub(super) struct Overrides {
    #[command(flatten)]
    stage: StageFlags,
    #[command(flatten)]
    classifier: ClassifierFlags,
    /// Train the classifier on mirror images too
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    mirror: Option<bool>,
    /// Let an image's mirror image vote on its class
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    mirror_vote: Option<bool>,
}

#[derive(Args, Serialize)]
#[command(next_help_heading = "Stages (one value, or one for each stage as A,B)")]
struct StageFlags {
    /// How the filters are learned
    #[arg(long, value_delimiter = ',')]
    learner: Vec<Learner>,
    /// The number of filters, Nh
    #[arg(long, value_name = "N", value_delimiter = ',')]
    filters: Vec<u32>,
    /// The side of a patch; one value sets the first stage's
    #[arg(long, value_name = "N", value_delimiter = ',')]
    patch: Vec<u32>,
    /// The distance between patches; one value sets the first stage's
    #[arg(long, value_name = "N", value_delimiter = ',')]
    stride: Vec<u32>,
    /// The copies of the edge around the image; one value sets the first stage's
    #[arg(long, value_name = "N", value_delimiter = ',')]
    padding: Vec<u32>,
    /// ε of contrast normalisation for bytes, or 0 for none; one value sets the first stage's
    #[arg(long, value_name = "X", value_delimiter = ',')]
    contrast_epsilon: Vec<f64>,
    /// Whiten the patches
    #[arg(long, value_name = "BOOL", value_delimiter = ',', num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    whiten: Vec<bool>,
    /// ε of whitening
    #[arg(long, value_name = "X", value_delimiter = ',')]
    whitening_epsilon: Vec<f64>,
    /// The patches to learn from, N
    #[arg(long, value_name = "N", value_delimiter = ',')]
    patches: Vec<u32>,
    /// The most passes over the patches
    #[arg(long, value_name = "N", value_delimiter = ',')]
    epochs: Vec<u32>,
    /// The patches in a batch, Nb
    #[arg(long, value_name = "N", value_delimiter = ',')]
    batch: Vec<u32>,
    /// The share of the filters that lose each patch, p
    #[arg(long, value_name = "P", value_delimiter = ',', conflicts_with = "winners")]
    sparseness: Vec<f64>,
    /// The filters that win each patch, k
    #[arg(long, value_name = "N", value_delimiter = ',', value_parser = clap::value_parser!(u32).range(1..))]
    winners: Vec<u32>,
    /// The inhibitor's strength, λ
    #[arg(long, value_name = "X", value_delimiter = ',')]
    inhibition: Vec<f64>,
    /// The learning rate, η
    #[arg(long, value_name = "X", value_delimiter = ',')]
    rate: Vec<f64>,
    /// The filters' L2 weight decay
    #[arg(long, value_name = "X", value_delimiter = ',')]
    weight_decay: Vec<f64>,
    /// The standard deviation of the first weights
    #[arg(long, value_name = "X", value_delimiter = ',')]
    initial_size: Vec<f64>,
    /// The non-linearity that STMG learns with
    #[arg(long, value_delimiter = ',')]
    activation: Vec<Activation>,
    /// Sparse filtering: the non-linearity
    #[arg(long, value_delimiter = ',')]
    nonlinearity: Vec<Nonlinearity>,
    /// Sparse filtering: the most steps of L-BFGS [default: 10, or 100 for vectors, --tied and
    /// --roundness-stop]
    #[arg(long, value_name = "N", value_delimiter = ',')]
    iterations: Vec<u32>,
    /// Sparse filtering: stop when the features' roundness first falls
    #[arg(long, value_name = "BOOL", value_delimiter = ',', num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    roundness_stop: Vec<bool>,
    /// Sparse filtering: keep the best of N runs, and drop a failing one early
    #[arg(long, value_name = "N", value_delimiter = ',')]
    restarts: Vec<u32>,
    /// Sparse filtering: the features that belong to the --flagged groups
    #[arg(long, value_name = "N", value_delimiter = ',')]
    tied: Vec<u32>,
    /// Sparse filtering: the penalty on the tied features of unflagged images
    #[arg(long, value_name = "X", value_delimiter = ',', alias = "lam-d")]
    lambda_d: Vec<f64>,
    /// Sparse filtering: the penalty on the other features of flagged images
    #[arg(long, value_name = "X", value_delimiter = ',', alias = "lam-a")]
    lambda_a: Vec<f64>,
    /// How the filters turn a patch into outputs
    #[arg(long, value_delimiter = ',')]
    encoder: Vec<Encoder>,
    /// α of the threshold encoders, in standard deviations of the responses
    #[arg(long, value_name = "X", value_delimiter = ',')]
    threshold: Vec<f64>,
    /// Encode with each filter and its negative, which doubles the features
    #[arg(long, value_name = "BOOL", value_delimiter = ',', num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    sign_split: Vec<bool>,
    /// How a cell pools its positions
    #[arg(long, value_delimiter = ',')]
    pool: Vec<Pool>,
    /// The side of the pooling grid: 2 gives quadrants
    #[arg(long, value_name = "N", value_delimiter = ',')]
    grid: Vec<u32>,
}

#[derive(Args, Serialize)]
#[command(next_help_heading = "Classifier")]
struct ClassifierFlags {
    /// The L2 penalty, which validation then leaves as it is
    #[arg(long, value_name = "X")]
    penalty: Option<f64>,
    /// The share of the features that each step drops
    #[arg(long, value_name = "P")]
    dropout: Option<f64>,
    /// The passes over the features
    #[arg(id = "classifier_epochs", long = "classifier-epochs", value_name = "N")]
    epochs: Option<u32>,
    /// Cross-validate in N folds, to choose the penalty and estimate the accuracy
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(2..))]
    folds: Option<u32>,
    /// The same with one held-out share of the images, such as 0.1
    #[arg(long, value_name = "P", conflicts_with = "folds")]
    holdout: Option<f64>,
}

impl Overrides {
    pub fn apply(&self, recipe: &Recipe) -> Result<Recipe> {
        // A key that would win over a flag gives way to it.
        let mut recipe = recipe.clone();
        if !self.stage.sparseness.is_empty() {
            recipe.stages.iter_mut().for_each(|stage| stage.winners = 0);
        }
        if !self.stage.iterations.is_empty() {
            // Only a key that is there can be replaced.
            recipe.stages.iter_mut().for_each(|stage| stage.iterations = Some(0));
        }
        if self.classifier.holdout.is_some() {
            recipe.classifier.folds = 0;
        }
        recipe.classifier.tune &= self.classifier.penalty.is_none();
        recipe.mirror_vote &= self.mirror != Some(false);

        let (mut table, count) = (to_table(&recipe), recipe.stages.len());
        for (key, values) in self.stage_flags() {
            if values.len() != 1 && values.len() != count {
                let cause = format!("has {} values, but there are {count} stages", values.len());
                return Err(Error::setting(flag(&key), cause));
            }
            let repeats =
                if FIRST_STAGE_KEYS.contains(&key.as_str()) { values.len() } else { count };
            for (index, value) in values.into_iter().cycle().take(repeats).enumerate() {
                table["stage"][index][&key] = value;
            }
        }
        for (key, value) in to_table(&self.classifier) {
            table["classifier"][&key] = value;
        }
        table.extend(to_table(self).into_iter().filter(|(_, value)| value.is_bool()));
        let recipe = Recipe::from_table(table).map_err(|error| self.blame(error))?;
        self.check_learners(&recipe)?;
        Ok(recipe)
    }

    /// Refuses a flag that would do nothing, because no stage has its learner.
    fn check_learners(&self, recipe: &Recipe) -> Result<()> {
        let filters_sparsely =
            || recipe.stages.iter().map(|s| s.learner == Learner::SparseFiltering);
        for (key, _) in self.stage_flags() {
            if SPARSE_FILTERING_KEYS.contains(&key.as_str()) && !filters_sparsely().any(|is| is) {
                return Err(Error::setting(flag(&key), "needs --learner sparse-filtering"));
            }
            if key == "activation" && filters_sparsely().all(|is| is) {
                return Err(Error::setting(flag(&key), "sparse filtering takes --nonlinearity"));
            }
        }
        Ok(())
    }

    /// The first flag that sets a stage's key, if there is one.
    pub fn first_stage_flag(&self) -> Option<String> {
        self.stage_flags().next().map(|(key, _)| flag(&key))
    }

    /// Names the flag in an error about a key that a flag has set.
    pub fn blame(&self, error: Error) -> Error {
        let Error::Setting { name, cause } = &error else { return error };
        match name.rsplit_once('.') {
            Some(("classifier", key)) if to_table(&self.classifier).contains_key(key) => {
                Error::setting(flag(if key == "epochs" { "classifier_epochs" } else { key }), cause)
            }
            Some((table, key))
                if table != "classifier" && self.stage_flags().any(|(k, _)| k == key) =>
            {
                Error::setting(flag(key), cause)
            }
            _ => error,
        }
    }

    fn stage_flags(&self) -> impl Iterator<Item = (String, Vec<Value>)> {
        to_table(&self.stage).into_iter().filter_map(|(key, value)| match value {
            Value::Array(values) if !values.is_empty() => Some((key, values)),
            _ => None,
        })
    }
}

fn to_table(settings: &impl Serialize) -> Table {
    Table::try_from(settings).expect("settings are numbers, words and tables")
}

fn flag(key: &str) -> String {
    format!("--{}", key.replace('_', "-"))
}
