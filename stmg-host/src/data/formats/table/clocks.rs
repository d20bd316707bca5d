//! Telling a column of times or dates from one of readings.

use std::sync::LazyLock;

use regex_lite::Regex;

use crate::data::formats::folders::names::{is_among, words};

/// These mean a time wherever they stand in a name.
const SURE: &str = "timestamp timestamps datetime date unixtime";
/// These do where they stand alone or with a unit. `rise_time` is a reading.
const LIKELY: &str = "time millis micros uptime utc";
const QUALIFIERS: &str = "s ms us µs ns sec secs seconds in of day stamp unix epoch local gps";
/// These do where the column only rises. `t` may be a temperature.
const POSSIBLE: &str = "t ts ms sec secs seconds elapsed epoch tick ticks clock at day";
const FEWEST_RISING: usize = 5;

static WRITTEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(\d{1,4}[-/.]\d{1,2}[-/.]\d{2,4}([ T].*)?|\d{1,2}:\d\d(:\d\d([.,]\d+)?)?( ?[AaPp][Mm])?)$")
        .expect("the pattern is valid")
});

/// `cells` are the column's first.
pub(super) fn is_time<'a>(name: &str, cells: impl Iterator<Item = &'a str> + Clone) -> bool {
    let words = words(name);
    let has = |list| words.iter().any(|word| is_among(word, list));
    let is_plain = words.iter().all(|word| is_among(word, LIKELY) || is_among(word, QUALIFIERS));
    if has(SURE) || has(LIKELY) && is_plain || cells.clone().all(|cell| WRITTEN.is_match(cell)) {
        return true;
    }
    let numbers = cells.map_while(|cell| cell.replace(',', ".").parse::<f64>().ok());
    let is_since_1970 =
        |time: f64| [1.0, 1e3, 1e6, 1e9].iter().any(|unit| (1e9..4e9).contains(&(time / unit)));
    if !has(LIKELY) && !has(POSSIBLE) && !numbers.clone().next().is_some_and(is_since_1970) {
        return false;
    }
    let numbers: Vec<_> = numbers.collect();
    numbers.len() >= FEWEST_RISING && numbers.is_sorted() && numbers.first() < numbers.last()
}

#[cfg(test)]
#[test]
fn names_and_values_both_have_a_say() {
    let (rising, readings) = ("1 2 2 5 9", "21 20 22 21 23");
    let test = |name, cells: &str| is_time(name, cells.split(' '));
    for name in ["timestamp", "time (s)", "date_taken", "millis"] {
        assert!(test(name, readings), "{name}");
    }
    for name in ["t", "rise_time", "created_at"] {
        assert!(test(name, rising) && !test(name, readings), "{name}");
    }
    assert!(test("when", "2024-05-01T10:00:00 31.12.2024 9:30") && !test("weight", rising));
    assert!(test("", "1700000000 1700000001 1700000002 1700000003 1700000009"));
}
