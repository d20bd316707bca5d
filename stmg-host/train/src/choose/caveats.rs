//! Reasons not to trust a job's accuracies.

use crate::base::options::Context;
use crate::model::estimate::{interval, near_commonest};
use crate::model::{Estimate, Evaluation, labels_among};
use crate::train::scenes::repeated;
use crate::train::{Pictures, Targets};
use stmg_base::error::Result;
use stmg_data::{Dataset, Images, some_of};

/// A larger test set is checked for duplicates only this far.
const MOST_TEST_VALUES: usize = 1 << 28;
/// Finding near duplicates takes time in the square of the samples. Among more, only exact ones count.
const MOST_COMPARED: usize = 30_000;

/// Warns of test samples and groups that training has seen. `images` are all of `train`.
pub(super) fn check_overlap(
    (train, images): (&Dataset, &Images),
    test: &Dataset,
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
    let tested = test.read(0..test.len().min(MOST_TEST_VALUES / test.shape().values()))?;
    let (all, only_exact) = match Targets::of(train) {
        Targets::Classes(labels) => {
            let own = labels_among(test, labels.classes())?;
            ([labels.indices(), &own[..tested.len()]].concat(), images.len() > MOST_COMPARED)
        }
        // Good parts all look alike.
        Targets::None => (vec![0; images.len() + tested.len()], true),
    };
    let found = repeated(&Pictures::new([images, &tested]), &all, images.len(), only_exact);
    if let Some(first) = found.first() {
        context.warn(format_args!(
            "{} of {} test samples are also in the training data, as duplicates or near duplicates, so \
             the test scores too well; the first is {}",
            found.len(),
            tested.len(),
            test.sample_name(first - images.len()),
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
        context.warn(warning);
    }
    let Some(test) = test else { return };
    let samples = test.samples();
    let [low, high] = estimate.interval;
    // A few test samples are often all right by luck, which misleads no one.
    let is_above =
        test.accuracy > high && interval(test.accuracy, samples as f64)[0] > estimate.accuracy;
    let cause = if test.accuracy < low {
        "the test data differs from the training data, or samples of one person, part or day were \
         in several folds, which `group_by` prevents"
    } else if is_above {
        "the test data may be easier, or too like the training data"
    } else {
        return;
    };
    context.warn(format_args!(
        "the test accuracy of {:.1}% is outside the estimate's interval of {:.1} to {:.1}: {cause}",
        100.0 * test.accuracy,
        100.0 * low,
        100.0 * high,
    ));
}
