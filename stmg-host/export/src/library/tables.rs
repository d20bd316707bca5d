//! The model's tables as C arrays, in the order that the C reads them.

use std::fmt::Write;

use byteorder::{ByteOrder, LittleEndian as LE};

use super::plan::{LANES, StagePlan, WIDEST_RUN};
use stmg_core::internal::int8::{Table, Tables};

const LINE_LENGTH: usize = 92;

/// The text of some arrays, and their sizes.
#[derive(Default)]
pub(super) struct Arrays {
    pub text: String,
    pub bytes: usize,
    /// The bytes of the largest.
    pub largest: usize,
}

impl Arrays {
    /// An array of signed integers of `width` bytes. C has no empty arrays, so one is left out.
    pub fn add(&mut self, name: &str, width: usize, values: impl Iterator<Item = i64>) {
        self.add_as(&format!("int{}_t", 8 * width), name, width, values.map(|it| (it, "")));
    }

    pub fn add_unsigned(&mut self, name: &str, width: usize, values: impl Iterator<Item = i64>) {
        self.add_as(&format!("uint{}_t", 8 * width), name, width, values.map(|it| (it, "")));
    }

    /// Weights from [`in_pairs`]. With `BORROW` at 1, the 16 bits of each `a` and `b` are `a + 256 b`.
    fn add_packed(&mut self, name: &str, weights: &[i64]) {
        let pack = |&[a, b]: &[i64; 2]| [(a, ""), (b, if a < 0 { "-BORROW" } else { "" })];
        self.add_as("int8_t", name, 1, weights.as_chunks().0.iter().flat_map(pack));
    }

    /// Each value comes with the rest of its expression.
    fn add_as(
        &mut self,
        kind: &str,
        name: &str,
        width: usize,
        values: impl Iterator<Item = (i64, &'static str)>,
    ) {
        let (mut body, mut count, mut line_end) = (String::new(), 0, 0);
        for (value, rest) in values {
            if body.len() >= line_end {
                body += "\n    ";
                line_end = body.len() + LINE_LENGTH;
            }
            if value == i64::from(i32::MIN) {
                body += "-2147483647 - 1,";
            } else {
                let _ = write!(body, "{value}{rest},");
            }
            count += 1;
        }
        if count > 0 {
            let _ =
                writeln!(self.text, "static const {kind} {name}[{count}] IN_FLASH = {{{body}\n}};");
            self.bytes += count * width;
            self.largest = self.largest.max(count * width);
        }
    }

    /// `⌊16 √a⌋` for each byte.
    pub fn add_roots(&mut self) {
        self.add_unsigned("root_table", 1, (0..256_i64).map(|value| (value << 8).isqrt()));
    }

    /// `32,767 tanh(a)`, every 1/16 up to 6.
    pub fn add_tanh(&mut self) {
        let at = |step: i32| (32_767.0 * (f64::from(step) / 16.0).tanh()).round() as i64;
        self.add("tanh_table", 2, (0..=96).map(at));
    }

    pub fn add_stage(&mut self, stage: &StageTables) {
        let StageTables { plan, classes, .. } = *stage;
        let (geometry, filters, outputs) = (&plan.geometry, plan.filters(), plan.outputs());
        let (real, channels) = (geometry.stage.filters, geometry.stage.projection);
        let name = format!("filters_{}", plan.index + 1);
        match stage.is_packed() {
            true => self.add_packed(&name, &Vec::from_iter(stage.filters())),
            false => self.add(&name, 1, stage.filters()),
        }
        let mut add = |name: &str, table: Table, values: &mut dyn Iterator<Item = i64>| {
            if table.size(geometry, classes)[0] > 0 {
                self.add(&format!("{name}_{}", plan.index + 1), table.width(), values);
            }
        };
        for (name, table, columns) in [
            ("response_shift", Table::ResponseShift, filters),
            ("bias", Table::Bias, filters),
            ("slope", Table::Slope, filters),
            ("gain", Table::Gain, filters),
            ("cell_shift", Table::CellShift, filters),
            ("mix_shift", Table::MixShift, filters),
            ("row_mix", Table::RowMix, geometry.stage.grid[0]),
            ("class_gain", Table::ClassGain, filters),
            ("projection_bias", Table::ProjectionBias, channels),
            ("projection_shift", Table::ProjectionShift, channels),
        ] {
            let count = table.size(geometry, classes)[0] * columns;
            let value = |at| stage.value(table, at / columns, at % columns);
            add(name, table, &mut (0..count).map(value));
        }
        let [grid_rows, grid_columns] = geometry.stage.grid;
        let mix = |at| stage.value(Table::ColumnMix, at % grid_columns, at / grid_columns);
        add("column_mix", Table::ColumnMix, &mut (0..geometry.cells[1] * grid_columns).map(mix));

        // The output that a value of a cell stands for, unless it is padding.
        let output = |at: usize| (at % filters < real).then(|| at / filters * real + at % filters);
        let class_weight = |at: usize| {
            let (place, class) = (at / outputs / classes, at / outputs % classes);
            let feature =
                output(at % outputs).map(|output| place * geometry.stage.outputs() + output);
            feature.map_or(0, |feature| stage.value(Table::Classifier, class, feature))
        };
        let count = grid_rows * grid_columns * classes * outputs;
        add("classifier", Table::Classifier, &mut (0..count).map(class_weight));
        let weight =
            |at, channel| output(at).map_or(0, |row| stage.value(Table::Projection, row, channel));
        let size = [outputs, channels.next_multiple_of(LANES)];
        add("projection", Table::Projection, &mut in_pairs(size, weight));
    }
}

/// A matrix as the product reads it: its columns in pairs, interleaved row by row. Zeros follow, as
/// far as the widest product reads past the end.
pub(super) fn in_pairs(
    size: [usize; 2],
    value: impl Fn(usize, usize) -> i64,
) -> impl Iterator<Item = i64> {
    let [rows, columns] = size.map(|side| side.next_multiple_of(2));
    let weights =
        (0..rows * columns).map(move |at| value(at / 2 % rows, at / 2 / rows * 2 + at % 2));
    weights.chain(std::iter::repeat_n(0, 2 * (rows.next_multiple_of(WIDEST_RUN) - rows)))
}

/// One stage's tables in the model file.
#[derive(Clone, Copy)]
pub(super) struct StageTables<'a> {
    pub plan: StagePlan,
    pub tables: Tables<'a>,
    pub classes: usize,
}

impl StageTables<'_> {
    fn filters(&self) -> impl Iterator<Item = i64> {
        let size = [self.plan.geometry.depth, self.plan.filters()];
        in_pairs(size, |row, filter| self.value(Table::Filters, row, filter))
    }

    /// Whether its filters can take the faster kernel of SMLAD. A weight of −128 has nothing to lend.
    pub fn is_packed(&self) -> bool {
        self.plan.has_short_sums() && self.filters().all(|weight| weight > i8::MIN.into())
    }

    /// Those of contrast and of unit length.
    pub fn epsilons(&self) -> [i64; 2] {
        [0, 1].map(|at| self.value(Table::Epsilon, 0, at))
    }

    /// A table is zero past its edges.
    pub fn value(&self, table: Table, row: usize, column: usize) -> i64 {
        let (geometry, width) = (&self.plan.geometry, table.width());
        let [rows, columns] = table.size(geometry, self.classes);
        if row >= rows || column >= columns {
            return 0;
        }
        let at = table.index(geometry, self.classes, [row, column]) * width;
        LE::read_int(&self.tables.get::<u8>(table)[at..], width)
    }
}
