//! What a serial monitor shows: lines that a time stamp leads, or that name each value.

use std::sync::LazyLock;

use csv::StringRecord;
use itertools::Itertools;
use regex_lite::Regex;

use super::time;

/// A value is named, as in `ax:0.1` or `"ax": 0.1`, or the line is a list in brackets.
static MARKED: LazyLock<Regex> = LazyLock::new(|| {
    let pattern =
        r#"\b[A-Za-z_]\w*["')\]]? ?[:=]\s*[(\[]?[-+]?\.?\d|^[(\[]\s*[-+]?\.?\d.*[)\]],?$"#;
    Regex::new(pattern).expect("the pattern is valid")
});
static ZONE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^([A-Z]{1,4}|[ap]m|(UTC|GMT)?[-+](0\d|1[0-4]):?(00|30|45)|20\d\d)[,;]")
        .expect("the pattern is valid")
});
/// A kind of line is part of each record if it comes this often, beside the commonest.
const RECURRING: f64 = 0.6;

/// The time that a monitor has put before a line, and the line. The Arduino IDE writes `->` after
/// it and PlatformIO `>`; Tera Term, minicom and Zephyr put it in brackets.
pub(super) fn stamped(line: &str) -> Option<(&str, &str)> {
    let (stamp, rest) = match line.strip_prefix('[') {
        Some(bracketed) => bracketed.split_once(']')?,
        None => line.split_once("->").or(line.split_once(" > ")).or_else(|| spaced(line))?,
    };
    let is_time = stamp.starts_with(|c: char| c.is_ascii_digit()) && stamp.contains(':');
    (is_time && !stamp.contains(['\t', ';'])).then(|| (stamp.trim(), rest.trim()))
}

/// A mere space is a monitor's only where the line itself has another delimiter.
fn spaced(line: &str) -> Option<(&str, &str)> {
    let colon = line.find(':')?;
    let (stamp, rest) = line.split_at(colon + line[colon..].find([' ', '\t'])?);
    let has_own = !rest[1..].contains('\t') && rest.matches([',', ';']).count() > 1;
    ((has_own || rest.contains([':', '='])) && !stamp.contains([',', ';'])).then_some((stamp, rest))
}

/// Whether most of these lines have a stamp, which is not just a time before its zone or its PM.
pub(super) fn are_stamped(lines: &[String]) -> bool {
    let is_stamp =
        |(stamp, rest): &(&str, &str)| time::seconds(stamp).is_some() && !ZONE.is_match(rest);
    2 * lines.iter().filter_map(|line| stamped(line)).filter(is_stamp).count() > lines.len()
}

/// A line as its values and the text before each.
fn pieces(line: &str) -> Vec<(&str, &str)> {
    let bytes = line.as_bytes();
    let is_in_word = |byte: u8| byte.is_ascii_alphanumeric() || b"_^/".contains(&byte);
    let (mut pieces, mut start, mut at) = (Vec::new(), 0, 0);
    while at < bytes.len() {
        let length = if at > 0 && is_in_word(bytes[at - 1]) { 0 } else { value_length(line, at) };
        if length > 0 {
            pieces.push((&line[start..at], &line[at..at + length]));
            start = at + length;
        }
        at += length.max(1);
    }
    pieces
}

/// The length of the number at `at`, or of the word that is a name's value, or 0.
fn value_length(line: &str, at: usize) -> usize {
    let Some(rest) = line.get(at..) else { return 0 };
    if rest.starts_with(|c: char| c.is_ascii_digit() || "-+.".contains(c)) {
        let run = rest.find(|c: char| !c.is_ascii_digit() && !"-+.eE".contains(c));
        let number = rest[..run.unwrap_or(rest.len())].trim_end_matches(['e', 'E', '-', '+']);
        return if number.contains(|c: char| c.is_ascii_digit()) { number.len() } else { 0 };
    }
    let follows_name = line[..at].trim_end_matches([' ', '"', '\'']).ends_with([':', '=']);
    let word = rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len());
    let is_name = rest[word..].trim_start_matches([' ', '"', '\'']).starts_with([':', '=']);
    if follows_name && !is_name { word } else { 0 }
}

/// What stays the same from one line of a kind to the next.
fn skeleton(pieces: &[(&str, &str)]) -> String {
    let fixed = pieces.iter().flat_map(|(before, _)| before.chars().chain(['\0']));
    fixed.filter(|c| !c.is_whitespace()).collect()
}

/// The kinds of line that make one row, in their order.
pub(super) struct Template {
    skeletons: Vec<String>,
    /// Empty if the values have none.
    pub names: Vec<String>,
}

impl Template {
    /// `None` unless most of these lines name their values.
    pub fn of(lines: &[&str]) -> Option<Self> {
        let with_digits = lines.iter().filter(|line| line.contains(|c: char| c.is_ascii_digit()));
        let may_be_marked = |line: &&&str| line.contains([':', '=', '(', '[']);
        let marked = with_digits.clone().filter(may_be_marked).filter(|it| MARKED.is_match(it));
        let marked: Vec<_> = marked.map(|line| pieces(line)).collect();
        let mut counts = marked.iter().counts_by(|pieces| skeleton(pieces));
        let least = (RECURRING * *counts.values().max()? as f64).max(2.0);
        counts.retain(|_, count| *count as f64 >= least);
        if 2 * counts.values().sum::<usize>() <= with_digits.count() {
            return None;
        }
        let kinds = marked.iter().filter(|pieces| counts.remove(&skeleton(pieces)).is_some());
        let kinds: Vec<_> = kinds.map(Vec::as_slice).collect();
        let skeletons = kinds.iter().map(|pieces| skeleton(pieces)).collect();
        Some(Self { skeletons, names: names(&kinds) })
    }

    /// Adds a line's values to a row that has `filled` lines so far.
    pub fn add(&self, line: &str, filled: &mut usize, cells: &mut StringRecord) -> Added {
        let pieces = pieces(line);
        let own = skeleton(&pieces);
        let Some(kind) = self.skeletons.iter().position(|known| *known == own) else {
            return Added::Other;
        };
        // A lost line costs its row.
        *filled = if kind == *filled || kind == 0 { kind + 1 } else { 0 };
        if *filled <= 1 {
            cells.clear();
        }
        pieces.iter().for_each(|(_, value)| cells.push_field(value));
        if *filled == self.skeletons.len() { Added::Last } else { Added::Part }
    }
}

pub(super) enum Added {
    Part,
    Last,
    /// A message, or a line that lost some bytes.
    Other,
}

/// Names that come twice, as `Y` of both `Acceleration X, Y` and `Rotation X, Y`, get their line's.
fn names(kinds: &[&[(&str, &str)]]) -> Vec<String> {
    let name = |(at, (before, _)): (usize, &(&str, &str))| {
        let own = before.rsplit([',', ';', '\t', '|', '{']).next().unwrap_or_default();
        let words = own.split(|c: char| !c.is_alphanumeric() && c != '_');
        let words = words.filter(|word| !word.is_empty()).collect_vec();
        // Without a delimiter, the unit of the value before comes first.
        let is_run_on = at > 0 && own.len() == before.len() && !own.contains('(');
        words[if is_run_on { words.len().saturating_sub(1) } else { 0 }..].join(" ").to_lowercase()
    };
    let lines = kinds.iter().map(|pieces| Vec::from_iter(pieces.iter().enumerate().map(name)));
    let lines: Vec<_> = lines.collect();
    let is_repeated = |name: &String| lines.iter().flatten().filter(|it| *it == name).count() > 1;
    let mut names = Vec::new();
    for line in &lines {
        let title = line.first().and_then(|first| first.split(' ').next()).unwrap_or_default();
        names.extend(line.iter().enumerate().map(|(at, name)| match name.as_str() {
            "" => format!("{title} {}", at + 1),
            _ if is_repeated(name) && at > 0 => format!("{title} {name}"),
            _ => name.clone(),
        }));
    }
    let is_named = lines.iter().flatten().any(|name| !name.is_empty());
    if is_named && names.iter().all_unique() { names } else { Vec::new() }
}
