//! A linear classifier of stored features.

use super::coding::Coding;
use super::store::Store;
use crate::base::matrix::Matrix;

/// The score of a class with no training image.
const ABSENT: f32 = -30.0;
/// The images that are scored at a time.
const CHUNK: usize = 2048;

pub(super) struct Linear {
    /// Features × classes.
    pub weights: Matrix,
    pub bias: Vec<f32>,
}

/// Each class's share of the labels.
pub(crate) fn shares(labels: impl ExactSizeIterator<Item = u32>, classes: usize) -> Vec<f32> {
    let (total, mut counts) = (labels.len() as f32, vec![0; classes]);
    labels.for_each(|label| counts[label as usize] += 1);
    counts.into_iter().map(|count: usize| count as f32 / total).collect()
}

impl Linear {
    /// Rules out the classes with no share of the training images. With `balance`, it also undoes
    /// the advantage that the others have from theirs.
    pub fn adjust(&mut self, shares: &[f32], balance: bool) {
        for (class, &share) in shares.iter().enumerate() {
            if share == 0.0 {
                self.weights.each_row_mut().for_each(|weights| weights[class] = 0.0);
                self.bias[class] = ABSENT;
            } else if balance {
                self.bias[class] -= share.ln();
            }
        }
    }

    /// Images × classes. With `vote`, the mean over each image and its mirror image.
    pub fn scores(&self, store: &Store, images: &[usize], vote: bool) -> Matrix {
        let (views, weights) = (1 + usize::from(vote), self.weights.transposed());
        let mut scores =
            Matrix::from_fn(images.len(), self.bias.len(), |_, class| self.bias[class]);
        for (first, chunk) in (0..).step_by(CHUNK).zip(images.chunks(CHUNK)) {
            for view in 0..views {
                let rows: Vec<_> = chunk.iter().map(|image| image * store.views + view).collect();
                for (at, row) in store.scores(rows[..].into(), &weights).each_row().enumerate() {
                    scores[first + at]
                        .iter_mut()
                        .zip(row)
                        .for_each(|(to, x)| *to += x / views as f32);
                }
            }
        }
        scores
    }

    /// The same classifier with standardisation folded in, and its scores times `inverse_temperature`.
    pub fn for_raw_features(self, coding: &Coding, inverse_temperature: f32) -> (Matrix, Vec<f32>) {
        let mut bias: Vec<_> =
            self.bias.iter().map(|bias| f64::from(bias * inverse_temperature)).collect();
        let mut weights = Matrix::zeros(coding.mean.len(), bias.len());
        for (column, row) in self.weights.each_row().enumerate() {
            weights[coding.feature(column)].iter_mut().zip(row).for_each(|(to, x)| *to += x);
        }
        for ((row, gain), &mean) in weights.each_row_mut().zip(&coding.gain).zip(&coding.mean) {
            for (weight, bias) in row.iter_mut().zip(&mut bias) {
                *weight *= gain * inverse_temperature;
                *bias -= f64::from(*weight) * f64::from(mean);
            }
        }
        (weights, bias.into_iter().map(|bias| bias as f32).collect())
    }
}
