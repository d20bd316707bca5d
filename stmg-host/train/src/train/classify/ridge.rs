//! Leave-scene-out validation in closed form: ridge regression on the samples' Gram matrix.
//!
//! One factorisation gives every sample's scores by a classifier that never saw its scene. That
//! is far cheaper and steadier than folds of SGD, which suits comparing features.

use rayon::prelude::*;
use stmg_core::Architecture;

use super::coding::{CODES_PER_DEVIATION, Coding};
use super::shares;
use super::trial::Trial;
use crate::base::matrix::{Matrix, dot};
use crate::base::random::{shuffled, stream};
use crate::train::Sample;

pub(crate) const PENALTIES: [f32; 4] = [0.01, 0.05, 0.25, 1.25];
/// Added to every product of two samples, which gives the classifier an all but free bias.
const BIAS: f32 = 1.0;
/// With less, the rounding of f32 would decide the fit.
pub(super) const LEAST_PENALTY: f64 = 1e-4;

pub(crate) struct Ridge<'a> {
    sample: &'a Sample,
    /// The codes of all samples in one view, then of all in the next, times [`unit`].
    rows: Matrix,
    gram: Matrix,
    /// A row of numbers to fit for each sample, in place of its class.
    pub values: Option<&'a Matrix>,
}

impl<'a> Ridge<'a> {
    /// Each view has a row of features for each sample. At most `most` of the features are used.
    pub fn new(
        views: &[&[f32]],
        architecture: &Architecture,
        sample: &'a Sample,
        most: usize,
    ) -> Self {
        Self::coded(views, &Coding::of_views(views, architecture), sample, most)
    }

    pub(super) fn coded(
        views: &[&[f32]],
        coding: &Coding,
        sample: &'a Sample,
        most: usize,
    ) -> Self {
        let features = coding.mean.len();
        let mut columns = shuffled(coding.width, &mut stream(0, "ridge"));
        columns.truncate(most);
        columns.sort_unstable();

        let mut rows = Matrix::zeros(views.len() * sample.labels.len(), columns.len());
        let unit = unit(columns.len());
        let mut codes = vec![0; coding.width];
        let each = views.iter().flat_map(|view| view.chunks_exact(features));
        for (row, values) in rows.each_row_mut().zip(each) {
            coding.encode(values, &mut codes);
            row.iter_mut().zip(&columns).for_each(|(to, &at)| *to = unit * f32::from(codes[at]));
        }
        let mut gram = rows.times_transposed(&rows);
        gram.each_row_mut().for_each(|row| row.iter_mut().for_each(|value| *value += BIAS));
        Self { sample, rows, gram, values: None }
    }

    /// The penalty that suits the first view best, and that view's trial.
    pub fn at_best_penalty(&self) -> (f32, Trial) {
        let trial = |&penalty| (penalty, self.trials(penalty).swap_remove(0));
        let mut trials: Vec<_> = PENALTIES.par_iter().map(trial).collect();
        trials.sort_by(|a, b| a.1.loss().total_cmp(&b.1.loss()));
        trials.swap_remove(0)
    }

    /// A trial of each view, by classifiers that are trained on all views.
    pub fn trials(&self, penalty: f32) -> Vec<Trial> {
        let judge = |mut scores: Matrix| {
            self.balance(&mut scores, 1.0);
            rule_out_unseen(&mut scores, self.sample);
            Trial::new(&scores, &self.sample.labels, true)
        };
        self.held_out_scores(penalty).into_iter().map(judge).collect()
    }

    /// A common class starts ahead, and its score swings further. This undoes both, in rows that
    /// hold `constant` times the bias.
    pub(super) fn balance(&self, rows: &mut Matrix, constant: f32) {
        let Sample { labels, classes, .. } = self.sample;
        let shares = shares(labels.iter().copied(), *classes);
        for row in rows.each_row_mut() {
            for (score, &share) in row.iter_mut().zip(&shares).filter(|(_, share)| **share > 0.0) {
                *score = (*score - constant * share) / (share * *classes as f32).sqrt();
            }
        }
    }

    /// The weights of the codes and the row of biases, from all samples, and the first view's scores.
    pub(super) fn fit(&self, penalty: f32) -> [Matrix; 3] {
        let alpha = self.solve(penalty).1;
        let mut weights = self.rows.transposed_times(&alpha);
        weights.scale(unit(self.rows.columns()));
        let bias = Matrix::from_fn(1, alpha.rows(), |_, _| BIAS).times(&alpha);
        let first = self.gram.select_rows(&Vec::from_iter(0..self.sample.labels.len()));
        [weights, bias, first.times(&alpha)]
    }

    fn target(&self, row: usize, class: usize) -> f32 {
        let labels = &self.sample.labels;
        let sample = row % labels.len();
        self.values.map_or(f32::from(labels[sample] as usize == class), |it| it[sample][class])
    }

    /// A root of `A = (K + λI)⁻¹`, and `α = A Y`.
    fn solve(&self, penalty: f32) -> (Matrix, Matrix) {
        let root = self.penalised_root(self.gram.clone(), penalty);
        let alpha = root.times(&root.transposed_times(&self.targets()));
        (root, alpha)
    }

    /// With few features it is cheaper to invert `XᵀX + λI`. Gives the `Z` with `λ A = I − Z Zᵀ`,
    /// and `λ α`.
    fn solve_by_features(&self, penalty: f32) -> (Matrix, Matrix) {
        let value = |row: usize, at| self.rows[row].get(at).copied().unwrap_or(BIAS.sqrt());
        let rows = Matrix::from_fn(self.rows.rows(), self.rows.columns() + 1, value);
        let root = rows.times(&self.penalised_root(rows.transposed_times(&rows), penalty));
        let mut errors = self.targets();
        errors.add_scaled(-1.0, &root.times(&root.transposed_times(&errors)));
        (root, errors)
    }

    fn targets(&self) -> Matrix {
        Matrix::from_fn(self.rows.rows(), self.sample.classes, |row, at| self.target(row, at))
    }

    fn penalised_root(&self, mut gram: Matrix, penalty: f32) -> Matrix {
        let views = self.rows.rows() / self.sample.labels.len();
        (0..gram.rows())
            .for_each(|at| gram[at][at] += penalty.max(LEAST_PENALTY as f32) * views as f32);
        gram.inverse_root()
    }

    /// Leaving out the rows `g` leaves the residuals `A_gg⁻¹ α_g` on them.
    pub(crate) fn held_out_scores(&self, penalty: f32) -> Vec<Matrix> {
        let Sample { labels, classes, scenes, .. } = self.sample;
        let (count, views) = (labels.len(), self.gram.rows() / labels.len());
        let is_narrow = 2 * self.rows.columns() < self.rows.rows();
        let (root, alpha) =
            if is_narrow { self.solve_by_features(penalty) } else { self.solve(penalty) };
        let entry = |is_diagonal: bool, product: f32| match is_narrow {
            true => f32::from(is_diagonal) - product,
            false => product,
        };
        let mut scores = vec![Matrix::zeros(count, *classes); views];
        for members in scenes.members() {
            let in_view = |view| members.iter().map(move |sample| view * count + sample);
            let left_out: Vec<_> = (0..views).flat_map(in_view).collect();
            let mut residuals = alpha.select_rows(&left_out);
            if let [row] = left_out[..] {
                residuals.scale(entry(true, dot(&root[row], &root[row])).max(1e-7).recip());
            } else {
                let (own, size) = (root.select_rows(&left_out), left_out.len());
                let products = own.times_transposed(&own);
                let block = Matrix::from_fn(size, size, |i, j| entry(i == j, products[i][j]));
                let block = block.inverse_root();
                residuals = block.times(&block.transposed_times(&residuals));
            }
            for (&row, residuals) in left_out.iter().zip(residuals.each_row()) {
                for (class, score) in scores[row / count][row % count].iter_mut().enumerate() {
                    *score = self.target(row, class) - residuals[class];
                }
            }
        }
        scores
    }
}

/// The fit that leaves out a class's only scene has never seen it. Balance would let it win as
/// "none of the others".
pub(super) fn rule_out_unseen(
    scores: &mut Matrix,
    Sample { labels, classes, scenes, .. }: &Sample,
) {
    let (mut first, mut has_others) = (vec![None; *classes], vec![false; *classes]);
    for (&label, &scene) in labels.iter().zip(scenes.indices()) {
        has_others[label as usize] |= *first[label as usize].get_or_insert(scene) != scene;
    }
    for (row, &label) in scores.each_row_mut().zip(labels) {
        if !has_others[label as usize] {
            row[label as usize] = row.iter().copied().fold(0.0, f32::min) - 1.0;
        }
    }
}

/// What gives a row of this many codes a length of about 1.
pub(crate) fn unit(codes: usize) -> f32 {
    ((codes as f32).sqrt() * CODES_PER_DEVIATION).recip()
}

#[cfg(test)]
#[test]
fn the_closed_form_is_a_fit_without_the_scene() {
    use crate::base::random::normal;
    use crate::train::Scenes;
    use stmg_data::{Images, Pixels};

    // Many features or few, and scenes of three in two views or of one in one.
    for (features, scene, views) in [(30, 3, 2), (4, 3, 2), (30, 1, 1), (4, 1, 1)] {
        let images = Images::new(stmg_core::Shape::new(1, 1, 1), Pixels::U8(vec![0; 12])).unwrap();
        let labels: Vec<_> = (0..12).map(|at| at % 2).collect();
        let scenes = Scenes::numbered((0..12).map(|at| at / scene));
        let sample = Sample { images, labels, classes: 2, scenes, places: Vec::new() };
        let rows = normal(12 * views, features, 0.2, &mut stream(0, "test"));
        let kernel = |a: &[usize], b: &[usize]| {
            Matrix::from_fn(a.len(), b.len(), |i, j| dot(&rows[a[i]], &rows[b[j]]) + BIAS)
        };
        let all = Vec::from_iter(0..12 * views);
        let ridge =
            Ridge { sample: &sample, gram: kernel(&all, &all), rows: rows.clone(), values: None };
        let scores = ridge.held_out_scores(0.25);

        let kept = Vec::from_iter((0..12 * views).filter(|row| row % 12 >= scene));
        let mut gram = kernel(&kept, &kept);
        (0..kept.len()).for_each(|at| gram[at][at] += 0.25 * views as f32);
        let targets =
            Matrix::from_fn(kept.len(), 2, |row, class| f32::from(kept[row] % 2 == class));
        let root = gram.inverse_root();
        let direct = kernel(&all, &kept).times(&root).times(&root.transposed_times(&targets));
        for row in all.into_iter().filter(|row| row % 12 < scene) {
            assert!((scores[row / 12][row % 12][1] - direct[row][1]).abs() < 1e-4);
        }
    }
}

#[cfg(test)]
#[test]
fn a_class_of_one_scene_is_never_right_when_held_out() {
    let shape = stmg_core::Shape::new(1, 1, 1);
    let images = stmg_data::Images::new(shape, stmg_data::Pixels::U8(vec![0; 4])).unwrap();
    let (labels, scenes) = (vec![0, 0, 1, 1], crate::train::Scenes::numbered([0, 1, 2, 2]));
    let mut scores = Matrix::from_fn(4, 2, |row, class| f32::from(row / 2 == class));
    rule_out_unseen(&mut scores, &Sample { images, labels, classes: 2, scenes, places: vec![] });
    assert!(scores.each_row().all(|row| row[0] > row[1]));
}
