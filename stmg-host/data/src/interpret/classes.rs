//! Labels as they were typed, made into classes.

use std::collections::BTreeMap;
use std::fmt::Display;

use itertools::Itertools;
use stmg_base::error::{Error, Result};

use crate::read::file::File;
use crate::read::number::with_either_mark;
use crate::{Interpretation, Labels, OpenOptions};

/// Labels from text, where an empty one stands for none. Whole numbers that were saved as floats,
/// such as `3.0e+00`, get the names of integers.
pub fn of_text(names: impl IntoIterator<Item = impl AsRef<str>>) -> Labels {
    let labels = Labels::from_names(names);
    let whole = |name: &String| {
        let is_whole = name.is_empty() || with_either_mark(name)?.fract() == 0.0;
        let number = with_either_mark(name).filter(|_| name.contains(['.', ',']));
        is_whole.then(|| number.map_or(name.clone(), |number| (number + 0.0).to_string()))
    };
    let names: Option<Vec<_>> = labels.classes().iter().map(whole).collect();
    names.map_or(labels.clone(), |names| labels.renamed(&names))
}

/// The labels that a file has given, once it is known that there is one for each sample.
pub fn of_file(
    labels: Labels,
    file: &File,
    meaning: &mut Interpretation,
    options: &OpenOptions,
) -> Result<Labels> {
    let labels = meaning.one_for_each(labels, &file.path, "labels")?;
    meaning.add_files([&file.path]);
    unified(labels, format!("{} (`labels`)", file.path.display()), meaning, options)
}

/// What stays of a name however it is typed. One letter keeps its case, and a number its point and
/// sign, as do `A+` and `A-`.
fn essence(name: &str) -> String {
    let letters: Vec<_> = name.chars().collect();
    let is_digit = |at: usize| letters.get(at).is_some_and(char::is_ascii_digit);
    let counts = |&(at, c): &(usize, &char)| {
        let is_sign = *c == '-' && (at == 0 || at + 1 == letters.len());
        let is_in_number = is_digit(at + 1) && (is_digit(at.wrapping_sub(1)) || at == 0);
        !c.is_whitespace() && !"_-.,;:!?'\"".contains(*c) || is_sign || is_in_number
    };
    let kept: String = letters.iter().enumerate().filter(counts).map(|(_, c)| c).collect();
    match kept.chars().filter(|c| c.is_alphabetic()).count() {
        _ if kept.is_empty() => name.into(),
        0 | 1 => kept,
        _ => kept.to_lowercase(),
    }
}

/// Makes one class of labels that differ only in case or punctuation, spelled as the model has it,
/// or else as most samples do. It notes where they are from.
pub fn unified(
    labels: Labels,
    origin: impl Display,
    meaning: &mut Interpretation,
    options: &OpenOptions,
) -> Result<Labels> {
    meaning.labels = Some(origin.to_string());
    if let Some(name) = labels.classes().iter().find(|name| name.contains('\u{fffd}')) {
        let cause =
            format!("has the label {name:?}, whose encoding is not clear; save it as UTF-8");
        return Err(Error::file(&meaning.path, cause));
    } else if options.exact_labels {
        return Ok(labels);
    }
    let known = &options.expected.classes;
    let candidates = known.iter().map(|name| (name, usize::MAX)).chain(labels.counted());
    // Of those that tie, the first is taken.
    let spellings = candidates.into_grouping_map_by(|(name, _)| essence(name));
    let spellings = spellings.min_by_key(|_, &(_, count)| std::cmp::Reverse(count));
    let spelled = |name: &String| {
        if known.contains(name) { name } else { spellings[&essence(name)].0 }.clone()
    };
    let names: Vec<_> = labels.classes().iter().map(spelled).collect();
    let changed: BTreeMap<_, _> =
        labels.classes().iter().zip(&names).filter(|(own, name)| own != name).collect();
    if changed.is_empty() {
        return Ok(labels);
    }
    let each = changed.iter().map(|(own, name)| format!("{own:?} as {name:?}"));
    meaning.note_of("Labels read in their usual spelling (`exact_labels`)", each);
    Ok(labels.renamed(&names))
}

#[cfg(test)]
#[test]
fn only_the_way_of_typing_a_label_is_overlooked() {
    for same in [["bolt", "BOLT"], ["Bolt.", "bolt "], ["hex nut", "hex_nut"], ["ok", "OK!"]] {
        assert_eq!(essence(same[0]), essence(same[1]), "{same:?}");
    }
    for other in [["a", "A"], ["A+", "A-"], ["1.5m", "15m"], ["-1", "1"], ["?", ""], ["😀", "😡"]]
    {
        assert_ne!(essence(other[0]), essence(other[1]), "{other:?}");
    }
}
