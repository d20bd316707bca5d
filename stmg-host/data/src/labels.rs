//! The class of each sample.

use std::collections::HashMap;

use itertools::Itertools;
use stmg_base::error::{Error, Result};
use stmg_base::text::some_of;

use crate::read::name::composed;

/// Class names, and for each sample the index of its class.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Labels {
    classes: Vec<String>,
    indices: Vec<u32>,
}

impl Labels {
    /// Checks that the names differ and that every index has a name.
    pub fn new(classes: Vec<String>, indices: Vec<u32>) -> Result<Self> {
        Self::checked(classes, indices).map_err(|cause| Error::setting("labels", cause))
    }

    pub(crate) fn checked(classes: Vec<String>, indices: Vec<u32>) -> Result<Self, String> {
        let classes: Vec<_> = classes.iter().map(|name| composed(name)).collect();
        if let Some(name) = classes.iter().duplicates().next() {
            return Err(format!("two classes are named {name:?}"));
        }
        if let Some(sample) = indices.iter().position(|&index| index as usize >= classes.len()) {
            let (label, count) = (indices[sample], classes.len());
            return Err(format!(
                "label {label} of sample {sample} is out of range for {count} classes"
            ));
        }
        Ok(Self { classes, indices })
    }

    /// One name for each sample. Whole numbers sort by value, ahead of other names.
    pub fn from_names(names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut arrival = HashMap::new();
        let mut indices = Vec::new();
        for name in names {
            let next = arrival.len() as u32;
            indices.push(*arrival.entry(composed(name.as_ref())).or_insert(next));
        }
        let mut classes: Vec<_> = arrival.into_iter().collect();
        classes.sort_by_cached_key(|(name, _)| (name.parse().unwrap_or(i128::MAX), name.clone()));
        let mut sorted = vec![0; classes.len()];
        for (position, (_, arrived)) in (0..).zip(&classes) {
            sorted[*arrived as usize] = position;
        }
        indices.iter_mut().for_each(|index| *index = sorted[*index as usize]);
        Self { classes: classes.into_iter().map(|(name, _)| name).collect(), indices }
    }

    /// The class names. A format with a fixed list, such as CIFAR-10, names absent classes too.
    pub fn classes(&self) -> &[String] {
        &self.classes
    }

    /// Each sample's position in [`classes`](Self::classes).
    pub fn indices(&self) -> &[u32] {
        &self.indices
    }

    /// The classes of labels that may be absent.
    pub(crate) fn names_of(labels: Option<&Self>) -> Vec<String> {
        labels.map_or(Vec::new(), |labels| labels.classes.clone())
    }

    /// Each class with the number of its samples.
    pub(crate) fn counted(&self) -> impl Iterator<Item = (&String, usize)> {
        let mut counts = vec![0; self.classes.len()];
        self.indices.iter().for_each(|&class| counts[class as usize] += 1);
        self.classes.iter().zip(counts)
    }

    /// The labels of some samples, with just the classes that those have.
    pub(crate) fn select(&self, samples: &[usize]) -> Self {
        Self::from_names(samples.iter().map(|&at| &self.classes[self.indices[at] as usize]))
    }

    /// With another name for each class. Those that get the same one become one class.
    pub(crate) fn renamed(&self, names: &[String]) -> Self {
        let Self { classes, indices: places } = Self::from_names(names);
        let indices = self.indices.iter().map(|&class| places[class as usize]).collect();
        Self { classes, indices }
    }

    /// A warning of classes with a sample or two beside large ones, as a slip or a "?" makes them.
    #[doc(hidden)]
    pub fn strays(&self) -> Option<String> {
        const LARGE: usize = 20;
        let strays = self.counted().filter(|(_, count)| (1..=2).contains(count));
        let strays = some_of(strays.map(|(name, count)| format!("{name:?} ({count})")));
        let in_large: usize = self.counted().map(|it| it.1).filter(|&count| count >= LARGE).sum();
        (!strays.is_empty() && 2 * in_large > self.indices.len()).then(|| {
            format!(
                "some classes have too few samples to be learned, and take answers from the rest: \
                 {strays}. Mend their labels, or leave them out"
            )
        })
    }

    /// Each sample's position in another list of classes, matched by name.
    #[doc(hidden)]
    pub fn indices_in(&self, classes: &[String]) -> Result<Vec<u32>, String> {
        const SHOWN: usize = 12;
        let known: HashMap<_, _> = classes.iter().map(|name| composed(name)).zip(0..).collect();
        let positions: Vec<_> = self.classes.iter().map(|name| known.get(name).copied()).collect();
        let unknown = |index: u32| {
            let more = if classes.len() > SHOWN { ", …" } else { "" };
            format!(
                "the class {:?} is not one of the model's classes ({}{more})",
                self.classes[index as usize],
                classes[..classes.len().min(SHOWN)].join(", ")
            )
        };
        self.indices.iter().map(|&at| positions[at as usize].ok_or_else(|| unknown(at))).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(names: &[&str]) -> Vec<String> {
        names.iter().map(|&name| name.into()).collect()
    }

    #[test]
    fn numbers_sort_by_value() {
        let labels = Labels::from_names(["10", "other", "9", "-1", "10"]);
        assert_eq!(labels.classes(), ["-1", "9", "10", "other"]);
        assert_eq!(labels.indices(), [2, 3, 1, 0, 2]);
    }

    #[test]
    fn classes_match_by_name_in_either_unicode_form() {
        let labels = Labels::new(names(&["unused", "cafe\u{301}", "tea"]), vec![2, 1]).unwrap();
        assert_eq!(labels.indices_in(&names(&["tea", "milk", "caf\u{e9}"])), Ok(vec![0, 2]));
        assert!(labels.indices_in(&names(&["caf\u{e9}"])).unwrap_err().contains("\"tea\""));
    }

    #[test]
    fn a_class_of_one_beside_large_ones_is_named() {
        let with =
            |count| Labels::from_names([vec!["a"; count], vec!["b"; count], vec!["?"]].concat());
        assert!(with(20).strays().unwrap().contains("\"?\" (1)") && with(5).strays().is_none());
    }

    #[test]
    fn refuses_twins_and_indices_out_of_range() {
        assert!(Labels::new(names(&["e\u{301}", "\u{e9}"]), vec![]).is_err());
        assert!(Labels::new(names(&["a"]), vec![1]).is_err());
    }
}
