//! The projection to the next stage, in integers.

use super::rounding::{byte_unit, largest, power, rooted, round_keeping_sum, shift_to};
use super::{Conversion, Input};
use stmg_core::internal::int8::{MAX_SHIFT, PROJECTION_BIAS_LIMIT, Table, input_limit};
use stmg_core::internal::{Geometry, Part};

impl Conversion<'_> {
    /// Returns what the next stage's input stands for.
    pub(super) fn convert_link(&mut self, cell_units: &[f64], next: &Geometry) -> Input {
        let stage = self.geometry.stage;
        // The core smooths with means, where the f32 model has sums.
        let smoothed = cell_units.iter().map(|unit| unit * power(2 * stage.smoothing as i64));
        let read: Vec<f64> =
            smoothed.map(|unit| if stage.square_root { rooted(unit) } else { unit }).collect();
        let limit = f64::from(input_limit(next, self.index + 1));
        let channel = |channel: usize| {
            let weights =
                self.column(Part::Projection, channel).into_iter().zip(read.iter().cycle());
            let weights: Vec<f64> = weights.map(|(weight, unit)| weight * unit).collect();
            let bias = self.column(Part::ProjectionBias, channel)[0];
            let wanted = f64::from(self.ranges.projected[channel]) / limit;
            let coarse_enough = (2.01 * bias.abs() / PROJECTION_BIAS_LIMIT as f64)
                .max(wanted / power(MAX_SHIFT - 1));
            (byte_unit(&weights).max(coarse_enough), wanted, weights, bias)
        };
        let channels: Vec<_> = (0..stage.projection).map(channel).collect();
        let common = largest(channels.iter().map(|&(step, wanted, ..)| step.max(wanted)));

        let (mut columns, mut units) = (Vec::new(), Vec::new());
        for (mut step, wanted, weights, bias) in channels {
            let mut shift = shift_to(wanted, step);
            // Contrast is measured across the channels, so they need one unit.
            if next.stage.contrast_epsilon.is_some() {
                shift = ((common / step).log2().floor() as i64).clamp(0, MAX_SHIFT - 1);
                step = common / power(shift);
            }
            columns.push(round_keeping_sum(&weights, step, &mut 0.0));
            self.push(
                Table::ProjectionBias,
                (bias / step + (power(shift) - 1.0) / 2.0).round() as i64,
            );
            self.push(Table::ProjectionShift, shift);
            units.push(step * power(shift));
        }
        self.set_columns(Table::Projection, &columns);
        Input { units, centre: 0.0 }
    }
}
