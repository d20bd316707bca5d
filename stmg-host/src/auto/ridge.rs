//! Leave-one-out validation in closed form: ridge regression on the images' Gram matrix.
//!
//! One eigendecomposition gives every image's score by a classifier that never saw it, at every
//! penalty. That is far cheaper and steadier than folds of SGD, which suits comparing features.

use super::sample::Sample;
use crate::classify::shares;
use crate::classify::store::{CODES_PER_DEVIATION, Store};
use crate::classify::trial::Trial;
use crate::error::Result;
use crate::matrix::{Matrix, dot};

pub(super) const TRIALS: usize = PENALTIES.len();
const PENALTIES: [f32; 4] = [0.01, 0.05, 0.25, 1.25];
/// Added to every product of two images, which gives the classifier an all but free bias.
const BIAS: f32 = 10.0;

pub(super) struct Ridge {
    labels: Vec<u32>,
    classes: usize,
    eigenvalues: Vec<f32>,
    eigenvectors: Matrix,
    /// For each view, its products with the training images, in the eigenvectors' basis.
    views: Vec<Matrix>,
}

impl Ridge {
    pub fn new(store: &Store, sample: &Sample) -> Result<Self> {
        let count = sample.labels.len();
        let view =
            |view| store.decoded(&Vec::from_iter((0..count).map(|at| at * store.views + view)));
        let images = view(0);
        let products = |others: &Matrix| {
            let scale = 1.0 / (store.features() as f32 * CODES_PER_DEVIATION.powi(2));
            let products = others.times_transposed(&images);
            Matrix::from_fn(count, count, |row, column| products[row][column] * scale + BIAS)
        };
        let gram = products(&images);
        let (eigenvalues, eigenvectors) = gram.eigen()?;
        let mut views = vec![gram.times(&eigenvectors)];
        views.extend((1..store.views).map(|at| products(&view(at)).times(&eigenvectors)));
        let (labels, classes) = (sample.labels.clone(), sample.classes);
        Ok(Self { labels, classes, eigenvalues, eigenvectors, views })
    }

    /// One for each penalty.
    pub fn trials(&self) -> Vec<Trial> {
        PENALTIES.map(|penalty| self.trial(0, penalty)).into()
    }

    /// Whether a classifier that saw no mirror image does as well on them, give or take chance.
    /// If it does not, mirroring changes what the images show, as it does for digits or sounds.
    pub fn is_blind_to_mirroring(&self, penalty: usize) -> bool {
        let [plain, mirrored] = [0, 1].map(|view| self.trial(view, PENALTIES[penalty]).correct);
        // The images in all, lost by mirroring, and gained; of each class and then of all.
        let mut counts = vec![[0.0f32; 3]; self.classes + 1];
        for ((&plain, &mirrored), &label) in plain.iter().zip(&mirrored).zip(&self.labels) {
            let outcome = [true, plain && !mirrored, mirrored && !plain].map(f32::from);
            for group in [label as usize, self.classes] {
                (0..3).for_each(|at| counts[group][at] += outcome[at]);
            }
        }
        let suffers = |[images, lost, gained]: [f32; 3], share: f32, deviations: f32| {
            lost - gained > share * images + deviations * (lost + gained).sqrt()
        };
        let (all, classes) = (counts[self.classes], &counts[..self.classes]);
        !suffers(all, 0.02, 1.0) && !classes.iter().any(|&class| suffers(class, 0.2, 2.0))
    }

    /// Scores one view of each image by the classifier that was trained on all the other images.
    fn trial(&self, view: usize, penalty: f32) -> Trial {
        let count = self.labels.len();
        let targets = Matrix::from_fn(count, self.classes, |at, class| {
            f32::from(self.labels[at] as usize == class)
        });
        let inverse = Matrix::from_fn(count, count, |row, at| {
            self.eigenvectors[row][at] / (self.eigenvalues[at] + penalty)
        });
        let rotated = inverse.transposed_times(&targets);
        let coefficients = self.eigenvectors.times(&rotated);
        let mut scores = self.views[view].times(&rotated);
        let shares = shares(self.labels.iter().copied(), self.classes);
        for (image, scores) in scores.each_row_mut().enumerate() {
            let own = &inverse[image];
            let influence =
                dot(&self.views[view][image], own) / dot(&self.eigenvectors[image], own);
            for ((score, coefficient), &share) in
                scores.iter_mut().zip(&coefficients[image]).zip(&shares)
            {
                // A common class starts ahead, and its score swings further.
                let spread = (share * self.classes as f32).sqrt().max(f32::MIN_POSITIVE);
                *score = (*score - influence * coefficient - share) / spread;
            }
        }
        Trial::new(&scores, &self.labels, true)
    }
}
