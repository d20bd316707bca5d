//! Reasons not to trust a job's accuracies.

use crate::base::options::Context;
use crate::model::estimate::{interval, near_commonest};
use crate::model::{Estimate, Evaluation, Overlap, Unit, labels_among};
use crate::train::Pictures;
use crate::train::scenes::near_duplicates;
use stmg_base::error::Result;
use stmg_data::{Dataset, Images, some_of};

/// A larger test set is checked for duplicates only this far.
const MOST_TEST_VALUES: usize = 1 << 28;
/// Finding changed copies takes time in the square of the samples.
const MOST_COMPARED: usize = 30_000;

/// Whether copies of its samples are sought. Good parts all look alike, so it must have classes.
pub(crate) fn is_compared(train: &Dataset) -> bool {
    train.labels().is_some() && train.len() <= MOST_COMPARED
}

/// Warns of groups that training has seen, and of copies beyond `overlap`. `images` are all of `train`.
pub(crate) fn check_overlap(
    (train, images): (&Dataset, &Images),
    (test, overlap): (&Dataset, &Overlap),
    context: &Context,
) -> Result<()> {
    if let Some((known, groups)) = train.groups().zip(test.groups()) {
        let shared = groups.classes().iter().filter(|&name| known.classes().contains(name));
        if shared.clone().next().is_some() {
            context.warn(format_args!(
                "groups of the test data are also in the training data ({}), so the test does \
                 not tell how new ones would do",
                some_of(shared)
            ));
        }
    }
    let Some(labels) = train.labels().filter(|_| is_compared(train)) else {
        return Ok(());
    };
    let tested = test.read(0..test.len().min(MOST_TEST_VALUES / test.shape().values()))?;
    let all = [labels.indices(), &labels_among(test, labels.classes())?[..tested.len()]].concat();
    let found = near_duplicates(&Pictures::new([images, &tested]), &all, images.len());
    let is_copy = |sample: &usize| found.binary_search(&(images.len() + sample)).is_ok();
    let mut cases = test.cases();
    cases
        .retain(|case| case.end <= tested.len() && overlap.counts(case.start) && !overlap.is_whole);
    let total = cases.len();
    cases.retain(|case| 2 * case.clone().filter(is_copy).count() > case.len());
    if let Some(first) = cases.first() {
        context.warn(format_args!(
            "{} of {total} test {} are near duplicates of training ones, or overlap them, so the \
             test scores too well; the first is {}",
            cases.len(),
            Unit::of(test).name(),
            test.case_name(first.start),
        ));
    }
    Ok(())
}

/// `classes` gives each one's name and training samples.
pub(super) fn check_estimate<'a>(
    estimate: &Estimate,
    classes: impl Iterator<Item = (&'a String, usize)> + Clone,
    test: Option<&Evaluation>,
    context: &Context,
) {
    if let Some(warning) = near_commonest("the estimated accuracy", estimate.accuracy, classes) {
        let misses_rare = estimate.balanced_accuracy.is_some_and(|it| it < estimate.accuracy - 0.1);
        let cure = if misses_rare { "; --balance gives the rare classes more weight" } else { "" };
        context.warn(warning + cure);
    }
    // A test has its own luck, so the two intervals must not meet.
    let [low, high] = estimate.interval;
    if let Some(test) = test.filter(|it| interval(it.accuracy, it.samples() as f64)[1] < low) {
        context.warn(format_args!(
            "the test accuracy of {:.1}% is outside the estimate's interval of {:.1} to {:.1}: the \
             test data differs from the training data, or samples of one person, part or day were \
             in several folds, which `group_by` prevents",
            100.0 * test.accuracy,
            100.0 * low,
            100.0 * high,
        ));
    }
}
