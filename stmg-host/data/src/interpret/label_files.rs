//! Files that list labels in the samples' order.

use stmg_base::error::Result;

use super::classes;
use super::keyed::Keyed;
use super::roles::is_label_name;
use crate::read::file::{File, Format};
use crate::read::{idx, npy, stl, text};
use crate::{Interpretation, Labels, OpenOptions};

/// The class of each sample.
pub fn classes(file: &File, meaning: &mut Interpretation, options: &OpenOptions) -> Result<Labels> {
    let labels = read(file, options.label_column.as_deref(), meaning.count)?;
    classes::of_file(labels, file, meaning, options)
}

/// The group of each sample.
pub fn groups(file: &File, meaning: &Interpretation) -> Result<Labels> {
    meaning.one_for_each(read(file, None, meaning.count)?, &file.path, "groups")
}

/// Labels for this many samples: an array, one a line, or one column of a table.
pub fn read(file: &File, column: Option<&str>, samples: usize) -> Result<Labels> {
    if file.size()? == 0 {
        return Err(file.error("is empty"));
    } else if file.head()?.starts_with(npy::MAGIC) {
        return npy::labels(file);
    } else if idx::is_idx(file) {
        return idx::array(file)?.labels();
    } else if file.lower_name().ends_with("_y.bin") {
        return stl::labels(file);
    }
    let (lines, is_sheet) = (text::lines(file)?, file.format == Format::Sheet);
    if is_sheet
        && lines.iter().all(|line| line.contains([',', ';', '\t']))
        && let Some(table) = Keyed::open(file)?
    {
        return table.in_order(column).map(classes::of_text);
    }
    let unquoted = |line: &String| line.trim_matches(|c| is_sheet && c == '"').to_owned();
    let mut lines: Vec<_> = lines.iter().map(unquoted).collect();
    if let Some((first, rest)) = lines.split_first() {
        // pandas calls a series that has no name 0.
        let is_name = !rest.contains(first) || first == "0";
        let is_one_too_many = is_sheet && rest.len() == samples && is_name;
        if is_one_too_many || is_label_name(first, false) && !rest.contains(first) {
            lines.remove(0);
        }
    }
    Ok(classes::of_text(lines))
}
