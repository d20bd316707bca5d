//! Telling a column of times or dates from one of readings.

use std::sync::LazyLock;

use regex_lite::Regex;

use crate::formats::folders::names::{is_among, words};

/// These mean a time wherever they stand in a name.
const SURE: &str = "timestamp timestamps datetime date unixtime zeitstempel datum fecha";
/// These do where they stand alone or with a unit. `rise_time` is a reading.
const LIKELY: &str = "time millis micros uptime utc zeit uhrzeit tiempo tijd";
const QUALIFIERS: &str = "s ms us µs ns sec secs seconds min minutes h hours in of day stamp unix \
    epoch local gps since start boot";
/// These do with a unit of time. `t_ms` is no temperature.
const WITH_UNIT: &str = "t ts elapsed";
const UNITS: &str = "s ms us µs ns sec secs seconds";
/// These do where the column only rises. `t` may be a temperature.
const POSSIBLE: &str = "t ts ms sec secs seconds elapsed epoch tick ticks clock at day";
/// These do where the values could be a time since 1970, in whatever order. A frequency could be too.
const OF_EVENTS: &str =
    "recorded logged created updated received taken captured measured when unix";
const FEWEST_RISING: usize = 5;

static WRITTEN: LazyLock<Regex> = LazyLock::new(|| {
    let month = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*";
    let day = format!(r"(\w{{3,9}},? )?(\d\d?[-. ]+{month}[-,. ]+|{month}\.? +\d\d?,? )\d\d.*");
    let date = r"\d{1,4}[-/.]\d{1,2}[-/.]\d{2,4}([ T_,].*)?|\d{8}[T_-]\d{4}.*";
    let clock = r"\d{1,2}:\d\d(:\d\d)?([.,]\d+)?( ?[ap]m)?";
    Regex::new(&format!("(?i)^({day}|{date}|{clock})$")).expect("the pattern is valid")
});

pub(super) fn is_time_name(name: &str) -> bool {
    let words = words(name);
    let has = |list| words.iter().any(|word| is_among(word, list));
    let is_glued =
        |word: &String| word.strip_prefix("time").is_some_and(|it| is_among(it, "ms us ns sec"));
    let is_plain = |list| {
        has(list) && words.iter().all(|word| is_among(word, list) || is_among(word, QUALIFIERS))
    };
    has(SURE) || words.iter().any(is_glued) || is_plain(LIKELY) || is_plain(WITH_UNIT) && has(UNITS)
}

/// `cells` are the column's first.
pub(super) fn is_time<'a>(name: &str, cells: impl Iterator<Item = &'a str> + Clone) -> bool {
    let words = words(name);
    let has = |list| words.iter().any(|word| is_among(word, list));
    if is_time_name(name) || cells.clone().all(|cell| WRITTEN.is_match(cell)) {
        return true;
    }
    let numbers = cells.map_while(super::numbers::with_either_mark);
    let is_since_1970 =
        |time: f64| [1.0, 1e3, 1e6, 1e9].iter().any(|unit| (1e9..4e9).contains(&(time / unit)));
    if !has(LIKELY) && !has(POSSIBLE) && !numbers.clone().next().is_some_and(is_since_1970) {
        return false;
    }
    let numbers: Vec<_> = numbers.collect();
    let is_named = has(LIKELY) || has(POSSIBLE) || has(OF_EVENTS);
    let rises = numbers.is_sorted() && numbers.first() < numbers.last();
    numbers.len() >= FEWEST_RISING
        && (rises || is_named && numbers.iter().copied().all(is_since_1970))
}

#[cfg(test)]
#[test]
fn names_and_values_both_have_a_say() {
    let (rising, readings) = ("1 2 2 5 9", "21 20 22 21 23");
    let test = |name, cells: &str| is_time(name, cells.split(' '));
    for name in ["timestamp", "time (s)", "date_taken", "millis", "t_ms", "Zeit [s]"] {
        assert!(test(name, readings), "{name}");
    }
    for name in ["t", "T_in", "t_min", "rise_time", "created_at"] {
        assert!(test(name, rising) && !test(name, readings), "{name}");
    }
    assert!(test("when", "2024-05-01T10:00:00 31.12.2024 9:30") && !test("weight", rising));
    assert!(is_time("", ["5 Jan 2024 10:00", "Fri, March 3, 2023", "20240105_1015"].into_iter()));
    let shuffled = "1700000007 1700000001 1700000002 1700000009 1700000003";
    assert!(test("recorded", shuffled) && !test("hertz", shuffled));
    assert!(test("", "1700000000 1700000001 1700000002 1700000003 1700000009"));
}
