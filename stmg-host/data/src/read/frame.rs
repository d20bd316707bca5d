//! A table that is in memory.

use csv::StringRecord;

use super::row::Row;

/// The cells of one column of a [`Frame`].
#[derive(Clone, Debug)]
pub enum Cells {
    /// NaN stands for an empty cell.
    Numbers(Vec<f64>),
    /// Names, or dates and times as a file would have them.
    Text(Vec<String>),
}

/// Named columns, which are read as the same table would be from a CSV file.
#[derive(Clone, Debug, Default)]
pub struct Frame {
    pub(super) names: Vec<String>,
    columns: Vec<Cells>,
}

impl Frame {
    /// Adds a column. One that is shorter than the others ends in empty cells.
    pub fn push(&mut self, name: &str, cells: Cells) {
        self.names.push(name.into());
        self.columns.push(cells);
    }

    pub(crate) fn len(&self) -> usize {
        let len = |cells: &Cells| match cells {
            Cells::Numbers(numbers) => numbers.len(),
            Cells::Text(texts) => texts.len(),
        };
        self.columns.iter().map(len).max().unwrap_or(0)
    }

    pub(super) fn fill(&self, at: usize, row: &mut Row) {
        let cells: &mut StringRecord = &mut row.cells;
        cells.clear();
        row.numbers.clear();
        for column in &self.columns {
            let (text, number) = match column {
                Cells::Numbers(numbers) => (None, numbers.get(at)),
                Cells::Text(texts) => (texts.get(at), None),
            };
            cells.push_field(text.map_or("", String::as_str));
            row.numbers.push(number.copied().unwrap_or(f64::NAN));
        }
        row.line = at as u64;
    }
}
