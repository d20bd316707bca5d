//! `stmg predict --top`: several classes for each sample.

use super::listing::{Cell, Column, Format, Listing};
use super::reply::spelled;
use crate::data::Dataset;
use crate::model::ranked;
use crate::{Error, Result, Runner};

/// Writes a row for each sample, window of a log or clip as it comes, and counts them.
pub(super) fn list(
    (runner, data): (&Runner, &Dataset),
    top: usize,
    (format, is_terminal): (Format, bool),
    mut write: impl FnMut(&[u8]) -> Result<()>,
) -> Result<usize> {
    if top == 0 {
        return Err(Error::setting("top", "must be 1 or more"));
    }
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
    runner.classes()?;
    let (mut listing, mut written) = (Listing::new(format, is_terminal, columns), Ok(()));
    let listed = runner.each_verdict("Predicting", data, |sample, verdict| {
        let mut row = vec![Cell::Name(data.case_name(sample))];
        for answer in ranked(sample, verdict.scores, top) {
            row.extend([Cell::Name(classes[answer.class].clone()), Cell::Share(answer.confidence)]);
        }
        row.extend(super::novelty::cells(&verdict.answer(sample)));
        if written.is_ok() {
            written =
                write(&listing.chunk([row])).inspect_err(|_| runner.context().monitor.cancel());
        }
    });
    written.and(listed)?;
    write(&listing.end(&spelled(data.remarks()), &spelled(&runner.warnings())))?;
    Ok(listing.rows())
}
