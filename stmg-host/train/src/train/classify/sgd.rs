//! Fitting the classifier by preconditioned SGD, with a step that it measures for itself.

use rand::Rng;
use rand::seq::SliceRandom;

use super::coding::CODES_PER_DEVIATION;
use super::linear::{Linear, shares};
use super::preconditioner::Preconditioner;
use super::store::{Rows, Store};
use super::trial::softmax;
use crate::base::matrix::Matrix;
use crate::base::random::{Random, normal, shuffled};
use crate::recipe::Recipe;
use stmg_base::error::{Error, Result};
use stmg_base::monitor::Bar;
use stmg_data::Labels;

const BATCH: usize = 512;
/// Small data gets more epochs than its recipe says, to make up this many steps for each.
const FEWEST_STEPS_AN_EPOCH: usize = 6;
/// An epoch takes as many rows as this many views of each sample have.
const FRESH_VIEWS: usize = 3;
/// The rows that the preconditioner is estimated from.
const SAMPLE_ROWS: usize = 4096;
const POWER_ITERATIONS: usize = 10;
/// Each row's dropout mask is one of this many windows on a long random one.
const MASK_WINDOWS: usize = 1 << 16;

/// What every fit on one store shares.
pub(super) struct Problem<'a> {
    pub store: &'a Store,
    pub labels: &'a Labels,
    pub recipe: &'a Recipe,
    /// The store's views that are trained on. A mirror image may be there for its vote alone.
    pub views: Vec<usize>,
    preconditioner: Preconditioner,
    masks: Vec<i8>,
}

impl<'a> Problem<'a> {
    pub fn new(
        store: &'a Store,
        labels: &'a Labels,
        recipe: &'a Recipe,
        random: &mut Random,
    ) -> Result<Self> {
        let mut sample = shuffled(labels.indices().len() * store.views, random);
        sample.truncate(SAMPLE_ROWS);
        let preconditioner = Preconditioner::new(store, &sample, random)?;
        let kept = |_| -i8::from(!random.random_bool(recipe.classifier.dropout));
        let masks = (0..store.features() + 2 * MASK_WINDOWS).map(kept).collect();
        let is_only_a_vote =
            recipe.views.mirror_vote && !recipe.views.mirror && recipe.classifier.validates();
        let views = (0..store.views).filter(|&view| view != 1 || !is_only_a_vote).collect();
        Ok(Self { store, labels, recipe, views, preconditioner, masks })
    }

    /// The batches in an epoch, and the epochs, of a fit on this many images.
    fn schedule(&self, images: usize) -> (usize, usize) {
        let batches = (images * self.views.len()).div_ceil(BATCH);
        let epochs = self.recipe.classifier.epochs;
        // Augmented views tell little that is new, so a pass over all of them stands for several epochs.
        let passes = (FRESH_VIEWS * epochs).div_ceil(self.views.len()).min(epochs);
        let fewest = match self.views.len() {
            ..=2 => epochs * FEWEST_STEPS_AN_EPOCH.div_ceil(batches),
            _ => (epochs * FEWEST_STEPS_AN_EPOCH).div_ceil(batches),
        };
        (batches, passes.max(fewest))
    }

    pub fn steps(&self, images: usize) -> usize {
        let (batches, epochs) = self.schedule(images);
        batches * epochs
    }

    /// Fits the given images. Also returns the loss in each epoch.
    pub fn fit(
        &self,
        images: &[usize],
        penalty: f64,
        random: &mut Random,
        bar: &Bar,
    ) -> Result<(Linear, Vec<f32>)> {
        let (store, settings) = (self.store, &self.recipe.classifier);
        let view_rows = |image: &usize| {
            let first = image * store.views;
            self.views.iter().map(move |view| first + view)
        };
        let mut rows: Vec<_> = images.iter().flat_map(view_rows).collect();
        rows.shuffle(random);
        let classes = self.labels.classes().len();
        let shares = shares(images.iter().map(|&image| self.labels.indices()[image]), classes);
        let (batches, epochs) = self.schedule(images.len());
        let batch =
            |index: usize, rows: usize| index * rows / batches..(index + 1) * rows / batches;

        let unit = CODES_PER_DEVIATION.powi(2);
        let decay = (penalty * store.features() as f64 / rows.len() as f64) as f32 * unit;
        // How sharply the loss curves in the scores, on average.
        let present = shares.iter().filter(|&&share| share > 0.0).count();
        let curvature = 1.0 / present.clamp(2, 6) as f32;
        let noise = unit * (settings.dropout / (1.0 - settings.dropout)) as f32;
        let floor = decay / curvature + noise + 1e-4 * unit;
        let steepest = self.steepest(&rows[batch(0, rows.len())], floor, random);
        let full_rate = 1.0 / (curvature * (steepest + floor));

        let mut bias: Vec<_> = shares.iter().map(|share| share.max(1e-6).ln()).collect();
        let mut weights = Matrix::zeros(classes, store.features());
        let mut losses = Vec::new();
        for epoch in 0..epochs {
            rows.shuffle(random);
            let mut loss = 0.0;
            for index in 0..batches {
                let rows = &rows[batch(index, rows.len())];
                let starts = self.mask_starts(rows, random);
                let rows = self.with_dropout(rows, &starts);
                let (mut errors, batch_loss) = self.errors(&weights, &bias, rows);
                // The rate falls to nothing, which averages out the noise of the batches.
                let left = 1.0 - (epoch * batches + index) as f32 / (epochs * batches) as f32;
                let bias_rate = 0.5 * left / (curvature * errors.rows() as f32);
                for errors in errors.each_row() {
                    bias.iter_mut().zip(errors).for_each(|(bias, e)| *bias -= bias_rate * e);
                }

                errors.scale(self.dropout_gain() / errors.rows() as f32);
                let mut gradient = store.weighted_sums(rows, &errors);
                gradient.add_scaled(decay, &weights);
                self.preconditioner.apply(&mut gradient, floor);
                weights.add_scaled(-left * full_rate, &gradient);
                loss += batch_loss / batches as f32;
                bar.advance(1)?;
            }
            if !loss.is_finite() {
                return Err(Error::setting("classifier", "its loss stopped being finite"));
            }
            losses.push(loss);
        }
        let mut linear = Linear { weights: weights.transposed(), bias };
        linear.adjust(&shares, settings.balance);
        Ok((linear, losses))
    }

    /// The slope of each row's loss in its scores, and the mean loss.
    fn errors(&self, weights: &Matrix, bias: &[f32], rows: Rows) -> (Matrix, f32) {
        let mut errors = self.store.scores(rows, weights);
        let (gain, mut loss) = (self.dropout_gain(), 0.0);
        for (scores, row) in errors.each_row_mut().zip(rows.rows) {
            let label = self.labels.indices()[row / self.store.views] as usize;
            scores.iter_mut().zip(bias).for_each(|(score, b)| *score = *score * gain + b);
            loss += softmax(scores, label);
            scores[label] -= 1.0;
        }
        (errors, loss / rows.rows.len() as f32)
    }

    /// The largest preconditioned variance of one batch, which bounds a stable step.
    fn steepest(&self, rows: &[usize], floor: f32, random: &mut Random) -> f32 {
        let starts = self.mask_starts(rows, random);
        let mut scores = normal(rows.len(), 1, 1.0, random);
        let (rows, mut length) = (self.with_dropout(rows, &starts), 0.0);
        for _ in 0..=POWER_ITERATIONS {
            let mut direction = self.store.weighted_sums(rows, &scores);
            self.preconditioner.apply(&mut direction, floor);
            scores = self.store.scores(rows, &direction);
            length = scores.sum_of_squares().sqrt() as f32;
            scores.scale(1.0 / length.max(1e-20));
        }
        length * self.dropout_gain().powi(2) / rows.rows.len() as f32
    }

    fn mask_starts(&self, rows: &[usize], random: &mut Random) -> Vec<usize> {
        rows.iter().map(|_| random.random_range(0..MASK_WINDOWS)).collect()
    }

    fn with_dropout<'r>(&'r self, rows: &'r [usize], starts: &'r [usize]) -> Rows<'r> {
        let drops = self.recipe.classifier.dropout > 0.0;
        Rows { rows, dropout: drops.then_some((&self.masks, starts)) }
    }

    /// What makes up for the dropped features.
    fn dropout_gain(&self) -> f32 {
        (1.0 / (1.0 - self.recipe.classifier.dropout)) as f32
    }
}
