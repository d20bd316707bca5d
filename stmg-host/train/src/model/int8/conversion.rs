//! What the quantiser keeps of each stage.

use std::collections::HashMap;

use stmg_core::internal::int8::Table;
use stmg_core::internal::{Geometry, Part, Slot};

use crate::model::StageRanges;

/// One stage on its way to integers.
pub(super) struct Conversion<'a> {
    pub float: &'a stmg_core::Model<'a>,
    pub index: usize,
    pub geometry: Geometry,
    pub ranges: StageRanges,
    /// Each table's values, row by row.
    pub tables: HashMap<Table, Vec<i64>>,
    /// The limit of the map that it gives, and each channel's multiplier.
    pub requantisation: (i32, Vec<i16>),
}

/// What the integers of a stage's input stand for: `centre + value · units[channel]`.
#[derive(Clone)]
pub(super) struct Input {
    pub units: Vec<f64>,
    pub centre: f64,
    /// The largest size of a value.
    pub limit: i32,
}

impl Conversion<'_> {
    /// One column of one of the stage's f32 matrices.
    pub fn column(&self, part: Part, column: usize) -> Vec<f64> {
        let tensor = self.float.tensor(Slot::Stage(self.index, part));
        (0..tensor.size()[0]).map(|row| tensor.get(row, column).into()).collect()
    }

    /// Sets a table from its columns, which may be none.
    pub fn set_columns(&mut self, table: Table, columns: &[Vec<i64>]) {
        let rows = 0..columns.first().map_or(0, Vec::len);
        let values = rows.flat_map(|row| columns.iter().map(move |column| column[row]));
        self.tables.insert(table, values.collect());
    }

    /// Appends a value to a table.
    pub fn push(&mut self, table: Table, value: i64) {
        self.tables.entry(table).or_default().push(value);
    }
}
