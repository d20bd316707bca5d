//! The classes of logs that lie side by side, each named after its own.

use std::collections::HashMap;
use std::path::PathBuf;

use crate::data::Labels;
use crate::data::labels::composed;

/// Names that say nothing of what a file holds.
const PLAIN: [&str; 14] = [
    "data",
    "datalog",
    "day",
    "file",
    "log",
    "logger",
    "rec",
    "record",
    "recording",
    "run",
    "sample",
    "session",
    "take",
    "trial",
];
/// More files than this that differ only by a number are a series, not classes.
const MOST_NUMBERED: usize = 20;

/// `wave` of `wave_02`, `wave (2)` or `wave.2`.
fn unnumbered(stem: &str) -> &str {
    stem.trim_end_matches(|c: char| c.is_ascii_digit() || " -_.():".contains(c))
}

/// `known` has the classes of a model or of the training data, if these files follow one.
pub(super) fn classes(files: &[PathBuf], known: Option<&[String]>) -> Option<Labels> {
    let stem = |file: &PathBuf| composed(&file.file_stem().unwrap_or_default().to_string_lossy());
    let stems: Vec<_> = files.iter().map(stem).collect();
    let is_known = |name: &str| known.unwrap_or_default().iter().any(|class| class == name);
    let matched =
        stems.iter().map(|stem| [stem, unnumbered(stem)].into_iter().find(|name| is_known(name)));
    if let Some(names) = matched.collect::<Option<Vec<_>>>() {
        return Some(Labels::from_names(names));
    }
    let mut counts = HashMap::new();
    stems.iter().for_each(|stem| *counts.entry(unnumbered(stem)).or_insert(0) += 1);
    let is_plain = |name: &&str| PLAIN.contains(&name.to_lowercase().as_str());
    let are_dates = stems.iter().all(|stem| stem.len() - unnumbered(stem).len() >= 6);
    if files.len() < 2
        || counts.len() == 1 && (files.len() > MOST_NUMBERED || are_dates)
        || counts.keys().all(is_plain)
    {
        return None;
    }
    let are_takes =
        counts.len() > 1 && counts.iter().all(|(name, &count)| count > 1 && !name.is_empty());
    Some(Labels::from_names(
        stems.iter().map(|stem| if are_takes { unnumbered(stem) } else { stem }),
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(stems: &str, known: Option<&[String]>) -> Option<String> {
        let files: Vec<_> = stems.split(' ').map(|stem| format!("set/{stem}.csv").into()).collect();
        Some(classes(&files, known)?.classes().join(" "))
    }

    #[test]
    fn numbers_are_takes_or_classes_or_a_series() {
        assert_eq!(found("flex punch", None).unwrap(), "flex punch");
        assert_eq!(found("flex_1 flex_2 punch.1 punch.2", None).unwrap(), "flex punch");
        assert_eq!(found("fan1 fan2 off", None).unwrap(), "fan1 fan2 off");
        assert_eq!(found("flex_7", Some(&["flex".into()])).unwrap(), "flex");
        for series in ["LOG001 LOG002", "2024-05-01 2024-05-02", "flex"] {
            assert_eq!(found(series, None), None, "{series}");
        }
    }
}
