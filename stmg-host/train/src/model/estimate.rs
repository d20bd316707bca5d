//! An accuracy with its uncertainty.

use super::{EventScore, Model, Unit};

/// Classes are uneven where the commonest has over this many times the samples of the rarest.
const UNEVEN: f64 = 1.5;

/// The accuracy to expect on new samples, from held-out training samples.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Estimate {
    /// From 0 to 1.
    pub accuracy: f64,
    /// Its 95% interval, which counts the scenes of one class, and not samples.
    pub interval: [f64; 2],
    /// The mean of the classes' accuracies, where the classes are uneven.
    pub balanced_accuracy: Option<f64>,
    /// The samples that it is from.
    pub samples: usize,
    /// What those are, as in a test: `"samples"`, the `"windows"` of logs, `"clips"` of sound, or `"events"`.
    pub unit: &'static str,
    /// The distinct scenes among them: look-alikes, or the samples of a group, make one.
    pub scenes: usize,
    /// For brief events: how they did in streams that were spliced of those samples.
    pub events: Option<EventScore>,
}

impl Model {
    /// What validation found in training, if the data could tell and the file has kept its notes.
    pub fn estimate(&self) -> Option<Estimate> {
        let notes = self.notes().classifier.as_ref()?;
        let (accuracy, samples) = (notes.validation_accuracy?, notes.validation_images);
        let earlier = if self.signal().is_some() { Unit::Windows } else { Unit::Samples };
        Some(Estimate {
            unit: notes.validation_unit.unwrap_or(earlier).name(),
            accuracy,
            interval: notes.validation_interval.unwrap_or(interval(accuracy, samples as f64)),
            balanced_accuracy: notes.validation_balanced_accuracy,
            samples,
            scenes: notes.validation_scenes.unwrap_or(samples),
            events: notes.validation_events,
        })
    }
}

/// Wilson's 95% interval, which stays honest for few trials and for a share near 1.
pub(crate) fn interval(share: f64, trials: f64) -> [f64; 2] {
    let pull = 1.96f64.powi(2) / trials.max(1.0);
    let reach = (pull * share * (1.0 - share) + pull * pull / 4.0).sqrt();
    [-reach, reach].map(|side| ((share + pull / 2.0 + side) / (1.0 + pull)).clamp(0.0, 1.0))
}

/// The mean accuracy of the classes that occur, if they are uneven. Each is its samples, and
/// those of them that are right.
pub(crate) fn balanced_accuracy(classes: impl Iterator<Item = [usize; 2]>) -> Option<f64> {
    let classes: Vec<_> = classes.filter(|&[samples, _]| samples > 0).collect();
    let sizes = || classes.iter().map(|&[samples, _]| samples);
    let sum: f64 = classes.iter().map(|&[samples, right]| right as f64 / samples as f64).sum();
    (sizes().max()? as f64 > UNEVEN * sizes().min()? as f64).then(|| sum / classes.len() as f64)
}

/// The warning for an accuracy that naming the commonest class would nearly reach. `classes` gives
/// each one's name and samples.
pub(crate) fn near_commonest<'a>(
    what: &str,
    accuracy: f64,
    classes: impl Iterator<Item = (&'a String, usize)> + Clone,
) -> Option<String> {
    let samples = classes.clone().map(|(_, count)| count).sum::<usize>() as f64;
    let (name, most) = classes.max_by_key(|&(_, count)| count)?;
    let share = most as f64 / samples;
    let luck = 2.0 * (share * (1.0 - share) / samples).sqrt();
    let near = luck.max((0.2 * (1.0 - share)).min(0.5 * share));
    (share < 1.0 && accuracy < (share + near).min(1.0)).then(|| {
        format!(
            "{what} of {:.1}% is little or no better than the {:.1}% of always naming the \
             commonest class, {name:?}",
            100.0 * accuracy,
            100.0 * share,
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_interval_is_wilsons() {
        assert_eq!(interval(0.9, 100.0).map(|end| (1000.0 * end).round()), [826.0, 945.0]);
    }

    #[test]
    fn what_is_near_the_commonest_class_depends_on_the_classes() {
        let name = String::new();
        let warns = |accuracy, counts: &[usize]| {
            near_commonest("", accuracy, counts.iter().map(|&count| (&name, count))).is_some()
        };
        assert!(warns(0.955, &[950, 50]) && !warns(0.98, &[950, 50]));
        assert!(warns(0.58, &[500, 500]) && !warns(0.65, &[500, 500]));
        assert!(!warns(0.1, &[50; 100]) && !warns(0.5, &[40, 0]));
    }

    #[test]
    fn only_uneven_classes_have_a_balanced_accuracy() {
        assert_eq!(balanced_accuracy([[90, 90], [0, 0], [10, 5]].into_iter()), Some(0.75));
        assert_eq!(balanced_accuracy([[12, 12], [10, 5]].into_iter()), None);
    }
}
