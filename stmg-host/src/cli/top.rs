//! `stmg predict --top`: several classes for each sample.

use super::listing::{Cell, Column, Format, Listing};
use super::reply::spelled;
use crate::{Result, Runner};
use stmg_data::Dataset;

/// Writes a row for each sample, window of a log or clip as it comes, and counts them.
pub(super) fn list(
    runner: &Runner,
    data: &Dataset,
    top: usize,
    format: Format,
    is_terminal: bool,
    mut write: impl FnMut(&[u8]) -> Result<()>,
) -> Result<usize> {
    let classes = runner.model().class_names();
    let names = if format == Format::Table { data.case_names() } else { Vec::new() };
    let mut columns = vec![Column::of_names("file", names.into_iter())];
    for rank in 1..=top.min(classes.len()) {
        let end = if rank == 1 { String::new() } else { format!("_{rank}") };
        columns.push(Column::of_names(&format!("class{end}"), classes.iter().cloned()));
        columns.push(Column::of_numbers(&format!("confidence{end}")));
    }
    if runner.model().novelty_grid().is_some() {
        columns.extend(["novelty", "unknown"].map(Column::of_numbers));
    }
    let mut listing = Listing::new(format, is_terminal, columns);
    runner.case_rankings(data, top, |name, answers| {
        let mut row = vec![Cell::Name(name.into())];
        for answer in answers {
            row.extend([Cell::Name(classes[answer.class].clone()), Cell::Share(answer.confidence)]);
        }
        row.extend(super::novelty::cells(&answers[0]));
        write(&listing.chunk([row]))
    })?;
    write(&listing.end(&spelled(&data.remarks()), &spelled(&runner.warnings())))?;
    Ok(listing.rows())
}
