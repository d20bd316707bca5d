//! The classes of files that lie side by side, each named after its own.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::words::{PLAIN_LOGS, is_normal_name};
use crate::read::name::{name, stem};

/// More files than this that differ only by a number are a series, not classes.
const MOST_NUMBERED: usize = 20;
const DATE_LENGTH: usize = 6;
const ID_LENGTH: usize = 8;

/// `wave` of `wave_02`, `wave (2)`, `2024-05-01_wave`, or Edge Impulse's `wave.3ab9f`.
fn unnumbered(stem: &str) -> &str {
    let is_numbering = |c: char| c.is_ascii_digit() || " -_.():".contains(c);
    let dated = stem.trim_start_matches(is_numbering);
    // A shorter number may be what the class is known by, as in `50hz`.
    let name = if stem.len() - dated.len() >= DATE_LENGTH { dated } else { stem };
    let is_id = |id: &str| {
        id.trim_end_matches(is_numbering).contains(|c: char| c.is_ascii_digit())
            || id.len() == ID_LENGTH
                && id.chars().all(|c| c.is_ascii_alphanumeric())
                && id.ends_with(is_numbering)
    };
    let is_split = |(name, id): &(&str, &str)| !name.ends_with(is_numbering) && is_id(id);
    name.split_once('.').filter(is_split).map_or(name, |it| it.0).trim_end_matches(is_numbering)
}

/// A file's name without its extension. A recording's folder has none, whatever dots it has.
fn bare(file: &Path) -> String {
    let is_extension = |it: &str| it.len() <= 4 && it.starts_with(char::is_alphabetic);
    let has_extension = name(file).rsplit_once('.').is_some_and(|it| is_extension(it.1));
    if has_extension { stem(file) } else { name(file) }
}

/// The class of a file, where the user has said that its name gives it.
pub fn class(file: &Path) -> String {
    let stem = bare(file);
    let first = stem.split(['.', '_', '-', ' ']).next().unwrap_or_default();
    Some(unnumbered(&stem)).filter(|name| !name.is_empty()).unwrap_or(first).into()
}

/// The classes of files that are all called `CLASS.ID`, as Edge Impulse names them.
pub fn before_a_dot(files: &[PathBuf], known: Option<&[String]>) -> Option<Vec<String>> {
    // Roboflow puts `.rf.` between a photo's name and its id.
    let class = |file: &PathBuf| {
        let stem = stem(file);
        stem.split_once('.').filter(|it| !it.1.starts_with("rf.")).map(|it| it.0.to_owned())
    };
    let classes: Vec<_> = files.iter().map(class).collect::<Option<_>>()?;
    let count = classes.iter().unique().count();
    let are_classes =
        known.map_or(1 < count && 2 * count <= files.len(), |it| it.contains(&classes[0]));
    are_classes.then_some(classes)
}

/// `known` has the classes of a model or of the training data, if these files follow one.
pub fn classes(files: &[PathBuf], known: Option<&[String]>) -> Option<Vec<String>> {
    let stems: Vec<_> = files.iter().map(|file| bare(file)).collect();
    let is_known = |name: &str| known.unwrap_or_default().iter().any(|class| class == name);
    let matched =
        stems.iter().map(|stem| [stem, unnumbered(stem)].into_iter().find(|name| is_known(name)));
    if let Some(names) = matched.collect::<Option<Vec<_>>>() {
        return Some(names.into_iter().map(String::from).collect());
    }
    let counts = stems.iter().counts_by(|stem| unnumbered(stem));
    let is_plain = |name: &&str| PLAIN_LOGS.has(&name.to_lowercase());
    let are_dates = stems.iter().all(|stem| stem.len() - unnumbered(stem).len() >= DATE_LENGTH);
    // `fan1` and `fan2` beside a bare `off` are speeds, but beside `fan` or `off1` they are takes.
    let is_bare = |name: &str| stems.iter().any(|stem| stem == name);
    let has_lone_bare = counts.iter().any(|(name, &count)| count == 1 && is_bare(name));
    let has_copies = counts.iter().any(|(name, &count)| count > 1 && is_bare(name));
    let may_be_takes = !counts.contains_key("") && (!has_lone_bare || has_copies);
    if files.len() > 1 && may_be_takes && counts.keys().any(|name| is_normal_name(name)) {
        return Some(stems.iter().map(|stem| unnumbered(stem).into()).collect());
    }
    if files.len() < 2
        || counts.len() == 1 && (files.len() > MOST_NUMBERED || are_dates)
        || counts.keys().all(is_plain)
    {
        return None;
    }
    let are_takes = may_be_takes && 1 < counts.len() && counts.len() < stems.len();
    Some(stems.iter().map(|stem| if are_takes { unnumbered(stem) } else { stem }.into()).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(stems: &str, known: Option<&[String]>) -> Option<String> {
        let files: Vec<_> = stems.split(' ').map(|stem| format!("set/{stem}.csv").into()).collect();
        Some(crate::Labels::from_names(classes(&files, known)?).classes().join(" "))
    }

    #[test]
    fn numbers_are_takes_or_classes_or_a_series() {
        assert_eq!(found("flex punch", None).unwrap(), "flex punch");
        assert_eq!(found("flex_1 flex_2 punch.1 punch.2", None).unwrap(), "flex punch");
        assert_eq!(found("fan1 fan2 off", None).unwrap(), "fan1 fan2 off");
        assert_eq!(found("flex_7", Some(&["flex".into()])).unwrap(), "flex");
        for takes in [
            "walk_1 walk_2 run_1",
            "walk walk(2) run",
            "walk.3ab9f walk.x81kq run.4c0de",
            "2024-05-01_walk 2024-05-02_walk 2024-05-01_run",
        ] {
            assert_eq!(found(takes, None).unwrap(), "run walk", "{takes}");
        }
        assert_eq!(found("normal_1 normal_2", None).unwrap(), "normal");
        assert_eq!(found("fault_1 normal_1", None).unwrap(), "fault normal");
        assert_eq!(found("normal fault1 fault2", None).unwrap(), "fault1 fault2 normal");
        assert_eq!(found("arm.run_1 arm.run_2 arm.walk_1", None).unwrap(), "arm.run arm.walk");
        assert_eq!(found("50hz 60hz off", None).unwrap(), "50hz 60hz off");
        for series in ["LOG001 LOG002", "2024-05-01 2024-05-02", "flex"] {
            assert_eq!(found(series, None), None, "{series}");
        }
    }
}
