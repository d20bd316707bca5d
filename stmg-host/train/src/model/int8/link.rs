//! The projection to the next stage, in integers.

use super::conversion::{Conversion, Input};
use super::rounding::{byte_unit, largest, power, rooted, round_keeping_sum, shift_to};
use crate::model::ranges::{BYTE_HEADROOM, HEADROOM};
use stmg_core::internal::int8::{
    BYTE_LIMIT, MAX_SHIFT, MULTIPLIER_BITS, PROJECTION_BIAS_LIMIT, Table, input_limit,
};
use stmg_core::internal::{Geometry, Part};

/// A shifted sum has room for a little more than this, and a multiplier for any limit up to it.
const SHIFTED_TOP: i32 = 30_000;

impl Conversion<'_> {
    /// Returns what the next stage's input stands for.
    pub(super) fn convert_link(&mut self, cell_units: &[f64], next: &Geometry) -> Input {
        let stage = self.geometry.stage;
        // The core smooths with means, where the f32 model has sums.
        let smoothed = cell_units.iter().map(|unit| unit * power(2 * stage.smoothing as i64));
        let read: Vec<f64> =
            smoothed.map(|unit| if stage.square_root { rooted(unit) } else { unit }).collect();
        // Contrast is measured across the channels, so they need one unit, in which a byte would
        // leave the weak ones no bits.
        let has_one_unit = next.stage.contrast_epsilon.is_some();
        let (limit, headroom) = match has_one_unit {
            true => (input_limit(next).min(SHIFTED_TOP), HEADROOM),
            false => (BYTE_LIMIT, BYTE_HEADROOM),
        };
        let channel = |channel: usize| {
            let weights =
                self.column(Part::Projection, channel).into_iter().zip(read.iter().cycle());
            let weights: Vec<f64> = weights.map(|(weight, unit)| weight * unit).collect();
            let bias = self.column(Part::ProjectionBias, channel)[0];
            let wanted = f64::from(headroom * self.ranges.projected[channel]) / f64::from(limit);
            let coarse_enough = (2.01 * bias.abs() / PROJECTION_BIAS_LIMIT as f64)
                .max(wanted / power(MAX_SHIFT - 1));
            (byte_unit(&weights).max(coarse_enough), wanted, weights, bias)
        };
        let channels: Vec<_> = (0..stage.projection).map(channel).collect();
        let common = largest(channels.iter().map(|&(step, wanted, ..)| step.max(wanted)));

        let (mut columns, mut units) = (Vec::new(), Vec::new());
        for (step, wanted, weights, bias) in channels {
            let unit = if has_one_unit { common } else { wanted.max(step) };
            let shift = shift_to(unit * f64::from(limit) / f64::from(SHIFTED_TOP), step);
            // The weights' unit grows a little, so that the multiplier is a whole number.
            let shifts = power(shift + i64::from(MULTIPLIER_BITS));
            let multiplier = (step * shifts / unit).ceil();
            let step = multiplier * unit / shifts;
            columns.push(round_keeping_sum(&weights, step, &mut 0.0));
            // Both steps round down.
            let lost = (unit / step - 1.0).max(0.0) / 2.0;
            self.push(Table::ProjectionBias, (bias / step + lost).round() as i64);
            self.push(Table::ProjectionShift, shift);
            self.requantisation.1.push(multiplier as i16);
            units.push(unit);
        }
        self.requantisation.0 = limit;
        self.set_columns(Table::Projection, &columns);
        Input { units, centre: 0.0, limit }
    }
}
