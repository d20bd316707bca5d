//! The shifts of cells, and the weights that mix them into the grid.

use super::conversion::Conversion;
use super::rounding::{FINEST, TOP, largest, power, rooted, shift_to};
use stmg_core::internal::Part;
use stmg_core::internal::int8::{COLUMN_MIX_SUM, FRACTION_BITS, ROW_MIX_LIMIT};
use stmg_core::internal::int8::{Table, pool_shift, projection_limit};

impl Conversion<'_> {
    /// Returns the unit of each filter's cells.
    pub(super) fn convert_cells(&mut self, output_units: &[f64]) -> Vec<f64> {
        let (stage, limit) = (self.geometry.stage, f64::from(projection_limit(&self.geometry)));
        let top = match (stage.projection, stage.square_root) {
            (0, _) => TOP,
            (_, true) => TOP.min((limit / 16.0).powi(2)),
            (_, false) => limit,
        };
        let pooled = power(pool_shift(&self.geometry).into());
        let cell_unit = |(filter, unit): (usize, &f64)| {
            let shift = shift_to(f64::from(self.ranges.cells[filter]) / top, unit * pooled);
            self.push(Table::CellShift, shift);
            unit * pooled * power(shift)
        };
        output_units.iter().enumerate().map(cell_unit).collect()
    }

    /// Returns the unit of each filter's features, or none if the stage gives none.
    pub(super) fn convert_grid(&mut self, cell_units: &[f64]) -> Vec<f64> {
        let stage = self.geometry.stage;
        let mut units = match (stage.grid, stage.axes[0].window) {
            ([0, _], _) => Vec::new(),
            (_, 0) => cell_units.to_vec(),
            _ => self.convert_mix(cell_units),
        };
        for unit in &mut units {
            *unit = if stage.square_root { rooted(*unit) } else { *unit };
            self.push(Table::FeatureUnit, (i64::from((*unit as f32).to_bits()) + (1 << 14)) >> 15);
        }
        units
    }

    fn convert_mix(&mut self, cell_units: &[f64]) -> Vec<f64> {
        let [rows, columns] = [(Part::RowMix, 0), (Part::ColumnMix, 1)].map(|(part, axis)| {
            let places = 0..self.geometry.stage.grid[axis];
            places.map(|place| self.column(part, place)).collect::<Vec<_>>()
        });
        let whole = |weights: &[Vec<f64>], unit: f64| -> Vec<Vec<i64>> {
            let round = |weight: &f64| (weight / unit).round() as i64;
            weights.iter().map(|weights| weights.iter().map(round).collect()).collect()
        };
        let row_unit = (largest(rows.concat()) / ROW_MIX_LIMIT as f64).max(FINEST);
        self.set_columns(Table::RowMix, &whole(&rows, row_unit));
        // Rounding can add a half to each weight.
        let room = (COLUMN_MIX_SUM - 1) as f64 - self.geometry.cells[1] as f64 / 2.0;
        let sums = columns.iter().map(|weights| weights.iter().map(|weight| weight.abs()).sum());
        let column_unit = (largest(sums) / room).max(FINEST);
        self.tables.insert(Table::ColumnMix, whole(&columns, column_unit).concat());

        let feature_unit = |(filter, unit): (usize, &f64)| {
            let unit = unit * column_unit * row_unit * power(FRACTION_BITS.into());
            let shift = shift_to(f64::from(self.ranges.features[filter]) / TOP, unit);
            self.push(Table::MixShift, shift);
            unit * power(shift)
        };
        cell_units.iter().enumerate().map(feature_unit).collect()
    }
}
