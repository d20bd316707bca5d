//! The settings of the classifier.

use super::Sides;
use super::setting::settings;

settings! {
    struct ClassifierRecipe {
        /// The L2 penalty. Given as a flag, it is not tuned
        penalty: f64 = 0.01 => check(|x| (0.0..=1e6).contains(&x), "must be from 0 to 1,000,000"),
        /// Where samples are few, fit by ridge regression, and validate by leaving out each scene
        ridge: bool = false,
        /// The share of the features that each step drops
        dropout: f64 = 0.0 => share(),
        /// The passes over the features
        epochs: usize = 20 => named("classifier_epochs")
            .check(|x| (1.0..=1e5).contains(&x), "must be from 1 to 100,000"),
        /// Let a class with few samples count as much as one with many
        balance: bool = false,
        /// Cross-validate in N folds, to choose the penalty and estimate the accuracy
        folds: usize = 0 => check(|x| x != 1.0 && x <= 100.0, "must be from 2 to 100, or 0"),
        /// The same with one held-out share of the samples, such as 0.1
        holdout: f64 = 0.0 => share().displaces("folds"),
        /// Let validation choose the penalty, starting from the one given
        tune: bool = true,
        /// Also train a head with hidden layers of these widths, whose scores the model gives
        hidden: Vec<usize> = Vec::new(),
        /// The hidden head's passes over the samples
        hidden_epochs: usize = 12
            => check(|x| (1.0..=1e4).contains(&x), "must be from 1 to 10,000"),
        /// Compute the features again for each of those passes, from newly shifted views
        hidden_shifts: bool = false,
        /// Keep the hidden head only if validation finds it clearly better than the linear one
        hidden_if_better: bool = false,
        /// Train a pooled head, whose convolutions have these filters, in place of the linear one
        layers: Vec<usize> = Vec::new(),
        /// The channels that each of those layers reads: one number, or one for each
        layer_inputs: Vec<usize> = vec![32],
        /// The side of the max pooling after each layer but the last: one number, or one for each
        layer_pooling: Vec<usize> = vec![2],
        /// The places that the last layer is pooled into
        layer_grid: Sides = Sides::Square(2),
        /// The pooled head's steps: by default 500 to 6,000, as the samples grow
        layer_steps: Option<usize> = None
            => check(|x| (1.0..=1e7).contains(&x), "must be from 1 to 10,000,000"),
        /// Or else the passes over the labelled samples, in 500 steps or more
        layer_epochs: usize = 0 => check(|x| x <= 1e4, "must be at most 10,000"),
        /// The samples in each of those steps
        layer_batch: usize = 32 => check(|x| (1.0..=4096.0).contains(&x), "must be from 1 to 4,096"),
        /// λ of the inhibitor that shares out the targets of unlabelled samples among the classes,
        /// or among the prototypes
        layer_inhibition: f64 = 1.0 => not_negative(),
        /// The strength of the pooled head's jitter
        layer_jitter: f64 = 0.75 => check(|x| (0.0..=2.0).contains(&x), "must be from 0 to 2"),
    }
}

impl ClassifierRecipe {
    pub fn validates(&self) -> bool {
        self.folds > 0 || self.holdout > 0.0
    }
}
