//! Figures, names and tables as text that is safe to print.

use std::path::Path;

/// A share, to two decimals of a percent.
pub fn percent(share: f64) -> String {
    format!("{:.2}%", 100.0 * share)
}

/// Escapes each character that would drive a terminal, end its line, or reverse the rest of it.
fn escaped(text: &str, escape: impl Fn(char) -> String) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
            shown += &escape(c);
        } else {
            shown.push(c);
        }
    }
    shown
}

/// Escapes what would drive a terminal, and so leaves one line.
pub fn printable(text: &str) -> String {
    escaped(text, |c| c.escape_default().collect())
}

/// The same for a path.
pub fn printable_path(path: &Path) -> String {
    printable(&path.to_string_lossy())
}

/// The same for each line of a text.
pub fn printable_lines(text: &str) -> String {
    Vec::from_iter(text.split('\n').map(printable)).join("\n")
}

/// One line of JSON, with JSON's own escapes for the rest, so that it parses to the same value.
pub fn printable_json(json: &impl ToString) -> String {
    escaped(&json.to_string(), |c| format!("\\u{:04x}", u32::from(c)))
}

/// A Markdown table with its columns lined up: the first to the left, the others to the right.
/// Control characters in the cells are escaped, so that a class name cannot drive a terminal.
pub fn table(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut lines = vec![header.iter().map(|&title| title.into()).collect::<Vec<String>>()];
    lines.extend(rows.into_iter().map(|row| row.iter().map(|cell| printable(cell)).collect()));
    let width = |at: usize| lines.iter().map(|line| line[at].chars().count()).fold(2, usize::max);
    let widths: Vec<_> = (0..header.len()).map(width).collect();
    let rule =
        |(at, width): (usize, &usize)| "-".repeat(width - 1) + if at == 0 { "-" } else { ":" };
    lines.insert(1, widths.iter().enumerate().map(rule).collect());
    let mut text = String::new();
    for line in &lines {
        for (at, (cell, &width)) in line.iter().zip(&widths).enumerate() {
            text +=
                &if at == 0 { format!("| {cell:<width$} |") } else { format!(" {cell:>width$} |") };
        }
        text.push('\n');
    }
    text
}

/// The first few of some names, for a message.
pub fn some_of(names: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    first_of(names, 5)
}

/// At most this many of some names, and the number of the others.
pub fn first_of(names: impl IntoIterator<Item = impl std::fmt::Display>, most: usize) -> String {
    let mut names = names.into_iter();
    let shown: Vec<_> = names.by_ref().take(most).map(|name| name.to_string()).collect();
    match names.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
