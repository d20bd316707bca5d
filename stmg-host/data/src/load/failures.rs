//! One error for all the files that cannot be read, so that one run finds them.

use std::path::Path;

use stmg_base::error::{Error, Result};

/// How many files one message names.
const NAMED: usize = 20;

/// Every file's result, or an error that names those that failed.
pub fn for_all<'a, T>(
    files: impl Iterator<Item = &'a Path>,
    results: Vec<Result<T, String>>,
) -> Result<Vec<T>> {
    let mut failures =
        files.zip(&results).filter_map(|(file, it)| Some((file, it.as_ref().err()?)));
    let Some((first, cause)) = failures.next() else {
        return Ok(results.into_iter().flatten().collect());
    };
    let mut lines = vec![cause.clone()];
    let named = failures.by_ref().take(NAMED - 1);
    lines.extend(named.map(|(file, cause)| format!("{}: {cause}", file.display())));
    if let more @ 1.. = failures.count() {
        lines.push(format!("and {more} more files"));
    }
    Err(Error::file_in_lines(first, lines))
}
