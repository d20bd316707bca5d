//! The learner on mixtures of known sources.

use super::*;
use crate::base::matrix::dot;
use crate::base::options::Context;
use crate::base::random::stream;
use crate::model::End;
use crate::recipe::Learner;
use crate::recipe::StageRecipe;
use stmg_core::algorithms::Group;

const SOURCES: usize = 8;

/// Each sample is one strong source over faint noise. The sources are the axes.
fn sparse_samples() -> Matrix {
    let mut samples = normal(1600, SOURCES, 0.05, &mut stream(0, "samples"));
    samples.each_row_mut().enumerate().for_each(|(at, row)| row[at % SOURCES] *= 40.0);
    samples
}

fn recipe() -> StageRecipe {
    let learner = Learner::SparseFiltering;
    StageRecipe { learner, filters: SOURCES, iterations: Some(60), ..StageRecipe::default() }
}

fn fit(patches: &Matrix, groups: &[Group], recipe: &StageRecipe) -> (FilterBank, Outcome) {
    let (options, random) = (&Context::default(), stream(0, "start"));
    let bar = &options.monitor.bar("", 0);
    let mut bank = learn(Lesson { recipe, patches, groups, random, options, bar }).unwrap();
    bank.filters.normalise_rows();
    let outcome = bank.outcome.take().unwrap();
    (bank, outcome)
}

/// The source that a filter has found, if it has found one.
fn source(filter: &[f32]) -> Option<usize> {
    filter.iter().position(|weight| weight * weight > 0.98 * dot(filter, filter))
}

#[test]
fn finds_every_source() {
    let (bank, outcome) = fit(&sparse_samples(), &[], &StageRecipe { restarts: 3, ..recipe() });
    let mut found: Vec<_> = bank.filters.each_row().filter_map(source).collect();
    found.sort_unstable();
    assert_eq!(found, Vec::from_iter(0..SOURCES));
    assert_eq!((outcome.warning(), bank.dead), (None, 0));
}

#[test]
fn says_that_noise_has_no_sparse_features() {
    let (_, outcome) = fit(&normal(4000, SOURCES, 1.0, &mut stream(0, "noise")), &[], &recipe());
    assert!(outcome.warning().unwrap().contains("without sparse features"));
}

#[test]
fn restarts_keep_the_best_run_and_drop_slow_ones() {
    let recipe = StageRecipe { filters: 12, ..recipe() };
    let (_, single) = fit(&sparse_samples(), &[], &recipe);
    let (_, many) = fit(&sparse_samples(), &[], &StageRecipe { restarts: 12, ..recipe });
    assert_eq!(many.runs[0].loss, single.kept.loss);
    assert_eq!(many.runs.iter().map(|run| run.loss).reduce(f64::min), Some(many.kept.loss));
    assert!(many.runs.iter().any(|run| run.end == End::Dropped && run.iterations < 60));
}

#[test]
fn the_roundness_stop_keeps_the_weights_from_before_the_fall() {
    let stopping =
        StageRecipe { filters: 24, iterations: Some(500), roundness_stop: true, ..recipe() };
    let (stopped, Outcome { kept, .. }) = fit(&sparse_samples(), &[], &stopping);
    assert_eq!(kept.end, End::Roundness);
    let counted =
        StageRecipe { iterations: Some(kept.iterations), roundness_stop: false, ..stopping };
    assert_eq!(fit(&sparse_samples(), &[], &counted).0.filters.values(), stopped.filters.values());
}

#[test]
fn tied_features_go_to_the_flagged_samples() {
    let group = |at| if at % SOURCES < 3 { Group::Flagged } else { Group::Unflagged };
    let groups: Vec<_> = (0..1600).map(group).collect();
    let (bank, _) = fit(&sparse_samples(), &groups, &StageRecipe { tied: 3, ..recipe() });
    for (index, filter) in bank.filters.each_row().enumerate() {
        assert_eq!(dot(&filter[..3], &filter[..3]) > 0.5, index < 3, "{index}: {filter:?}");
    }
}
