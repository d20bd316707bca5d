//! Figures, names and tables as text that is safe to print.

/// A share, to two decimals of a percent.
pub fn percent(share: f64) -> String {
    format!("{:.2}%", 100.0 * share)
}

/// Escapes what would drive a terminal, or reverse the rest of its line.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown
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
