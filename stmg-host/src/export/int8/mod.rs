//! Turning an f32 model into an int8 one, from the ranges that training stored.
//!
//! Every integer has a *unit*: what 1 stands for. The core only shifts, so the units are followed
//! here from table to table, and each is folded into the next weights that read it.

mod calibrate;
mod classifier;
mod encoder;
mod link;
mod pooling;
mod rounding;
#[cfg(test)]
mod tests;

use std::collections::HashMap;

use stmg_core::internal::int8::{self, PIXEL_CENTRE, Scales, Table};
use stmg_core::internal::{Draft, Geometry, Header, Part, Precision, Slot};

pub(crate) use calibrate::{Ranges, calibrate};

use crate::error::{Error, InFile, Result};
use crate::model::Model;
use calibrate::StageRanges;

/// One stage on its way to integers.
struct Conversion<'a> {
    float: &'a stmg_core::Model<'a>,
    index: usize,
    geometry: Geometry,
    ranges: StageRanges,
    /// Each table's values, row by row.
    tables: HashMap<Table, Vec<i64>>,
}

/// What the integers of a stage's input stand for: `centre + value · units[channel]`.
struct Input {
    units: Vec<f64>,
    centre: f64,
}

impl Conversion<'_> {
    /// One column of one of the stage's f32 matrices.
    fn column(&self, part: Part, column: usize) -> Vec<f64> {
        let tensor = self.float.tensor(Slot::Stage(self.index, part));
        (0..tensor.size()[0]).map(|row| tensor.get(row, column).into()).collect()
    }

    /// Sets a table from its columns, which may be none.
    fn set_columns(&mut self, table: Table, columns: &[Vec<i64>]) {
        let rows = 0..columns.first().map_or(0, Vec::len);
        let values = rows.flat_map(|row| columns.iter().map(move |column| column[row]));
        self.tables.insert(table, values.collect());
    }

    /// Appends a value to a table.
    fn push(&mut self, table: Table, value: i64) {
        self.tables.entry(table).or_default().push(value);
    }
}

impl Model {
    /// The same model in integers, for a device. It needs no data, because training stores the
    /// ranges of the model's values.
    pub fn to_int8(&self) -> Result<Self> {
        if self.header().precision == Precision::Int8 {
            return self.int8().map(|_| self.clone());
        }
        let (float, architecture) = (self.float()?, self.architecture());
        int8::check(architecture).in_file(self.path())?;
        let ranges = self.notes().ranges.as_ref().filter(|ranges| ranges.fit(architecture));
        let ranges = ranges.ok_or_else(|| {
            let cause = "has no record of its values' ranges, which int8 needs; \
                         `stmg train DATA --from MODEL` makes one";
            Error::file(self.path(), cause)
        })?;

        let (input_scale, input_offset) = (ranges.input_scale, ranges.input_offset);
        let mut input = Input {
            units: vec![input_scale.into(); architecture.input().channels],
            centre: f64::from(input_offset) + f64::from(PIXEL_CENTRE) * f64::from(input_scale),
        };
        let (mut stages, mut feature_units) = (Vec::new(), Vec::new());
        for (index, geometry) in architecture.geometries().enumerate() {
            let (ranges, tables) = (ranges.stages[index].with_headroom(), HashMap::new());
            let mut stage = Conversion { float: &float, index, geometry, ranges, tables };
            let output_units = stage.convert_encoder(&input);
            let cell_units = stage.convert_cells(&output_units);
            feature_units.push(stage.convert_grid(&cell_units));
            if geometry.stage.projection > 0 {
                input = stage.convert_link(&cell_units, &architecture.geometry(index + 1));
            }
            stages.push(stage);
        }
        let head = classifier::convert(&float, &mut stages, &feature_units);
        let scales =
            Scales { input_scale, input_offset, score_scale: head.unit, score_shift: head.shift };

        let draft = Draft {
            header: Header { precision: Precision::Int8, ..*self.header() },
            weight_bytes: int8::weight_bytes(architecture),
            class_names: &self.class_names().iter().map(String::as_str).collect::<Vec<_>>(),
            notes: &[],
        };
        let value = |stage: usize, table: Table, row: usize, column: usize| {
            let Conversion { geometry, tables, .. } = &stages[stage];
            tables[&table][row * table.size(geometry, architecture.classes())[1] + column]
        };
        let mut bytes = vec![0; draft.bytes()];
        draft.write(&mut bytes, |out| {
            int8::write_weights(architecture, out, (scales, &head.bias), value);
        })?;
        if stmg_core::Int8Model::parse(&bytes).is_err() {
            return Err(Error::file(self.path(), "its weights are too extreme for int8"));
        }
        Self::from_bytes(&bytes)
    }
}
