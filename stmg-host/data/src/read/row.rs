//! One row of a table.

use std::borrow::Cow;

use csv::StringRecord;

use super::number::{is_missing, with_either_mark};

#[derive(Clone, Debug, Default)]
pub struct Row {
    pub(super) cells: StringRecord,
    /// The cells that were never text. Any other is NaN, or past the end.
    pub(super) numbers: Vec<f64>,
    /// In its file, from 1.
    pub line: u64,
    pub follows_blank: bool,
}

impl Row {
    pub fn len(&self) -> usize {
        self.cells.len()
    }

    /// A cell as it was written, or nothing.
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).unwrap_or_default().trim()
    }

    pub fn cells(&self) -> impl Iterator<Item = &str> + Clone {
        self.cells.iter().map(str::trim)
    }

    pub(super) fn bytes(&self) -> usize {
        self.cells.as_slice().len() + self.len()
    }

    pub(super) fn filled(&self) -> usize {
        self.cells().filter(|cell| !cell.is_empty()).count()
    }

    pub(super) fn stored_number(&self, column: usize) -> Option<f64> {
        self.numbers.get(column).copied().filter(|number| !number.is_nan())
    }

    /// A cell as a name. A space after the delimiter hides its quotes from the parser.
    pub fn text(&self, column: usize) -> Cow<'_, str> {
        let cell = self.cell(column);
        let unquoted = cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
        self.stored_number(column)
            .map_or(unquoted.unwrap_or(cell).into(), |it| it.to_string().into())
    }

    /// A cell's value, where a point and a comma alike are the decimal mark.
    pub fn loose_number(&self, column: usize) -> Option<f64> {
        self.stored_number(column).or_else(|| with_either_mark(self.cell(column)))
    }

    pub fn lacks(&self, column: usize) -> bool {
        self.stored_number(column).is_none() && is_missing(self.cell(column))
    }

    /// The same with every cell as text.
    pub(super) fn written(&self) -> Self {
        let cells = (0..self.len()).map(|column| self.text(column).into_owned()).collect();
        Self { cells, ..self.clone() }
    }
}
