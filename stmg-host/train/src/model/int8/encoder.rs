//! Filters, biases and gains in integers.

use stmg_core::Activation;

use super::conversion::{Conversion, Input};
use super::rounding::{FINEST, TOP, byte_unit, largest, power, round_keeping_sum, shift_to};
use stmg_core::internal::Part;
use stmg_core::internal::int8::{ARGUMENT_BITS, LENGTH_SHIFT, MAX_EPSILON, MAX_SHIFT};
use stmg_core::internal::int8::{Contrast, NORMALISED_BITS, Table};

/// What sparse filtering adds under the root of a position's length.
const SOFTENING: f64 = 1e-8;
/// Past this, the core's `tanh` is flat.
const TANH_REACH: f64 = 6.0;

/// One filter, as it acts on the integers of its input.
struct Filter {
    weights: Vec<f64>,
    /// One for each sign.
    bias: Vec<f64>,
    /// A response's unit over the weights' unit.
    factor: f64,
    /// No response is larger.
    bound: f64,
}

impl Conversion<'_> {
    /// Returns the unit of each filter's outputs.
    pub(super) fn convert_encoder(&mut self, input: &Input) -> Vec<f64> {
        let (stage, depth) = (self.geometry.stage, self.geometry.depth);
        let (mut filters, mut biases, mut units) = (Vec::new(), Vec::new(), Vec::new());
        for index in 0..stage.filters {
            let filter = self.filter(index, input);
            let reach = self.reach(index, &filter).max(largest(filter.bias.iter().copied()));
            let wanted = (reach / (TOP - 1.0)).max(FINEST);
            let mut step =
                byte_unit(&filter.weights).max(wanted / filter.factor / power(MAX_SHIFT));
            let shift = shift_to(wanted, step * filter.factor);
            if let Some(share) = tanh_share(stage.activation) {
                // The weights' unit grows a little, so that the slope is a whole number.
                let slope =
                    step * filter.factor * power(shift) * share * power(ARGUMENT_BITS.into());
                step *= slope.ceil() / slope;
                self.push(Table::Slope, slope.ceil().min(TOP) as i64);
            }
            let unit = step * filter.factor * power(shift);
            // A shift rounds down, by half a unit on average.
            let lost = if shift > 0 { [0.5, -0.5] } else { [0.0; 2] };
            let bias =
                filter.bias.iter().zip(lost).map(|(b, lost)| (b / unit + lost).round() as i64);
            biases.push(bias.collect());
            filters.push(round_keeping_sum(&filter.weights, step, &mut 0.0));
            self.push(Table::ResponseShift, shift);
            units.push(match stage.activation {
                bounded if bounded.is_bounded() => 1.0 / TOP,
                Activation::SquaredRelu => unit * unit * power(15),
                _ => unit,
            });
        }
        self.set_columns(Table::Filters, &filters);
        self.set_columns(Table::Bias, &biases);

        let step = input.units[0] / depth as f64;
        let epsilon =
            whole_epsilon(f64::from(stage.contrast_epsilon.unwrap_or(0.0)) / (step * step));
        self.push(Table::Epsilon, epsilon);
        if stage.unit_length {
            self.convert_gains(&units);
            return vec![power(-30); stage.filters];
        }
        self.push(Table::Epsilon, 1);
        let contrast = Contrast::new(depth, input.limit, epsilon as u64);
        let kept = step.sqrt() / f64::from(contrast.kept_exponent()).exp2();
        let weight = if stage.keep_contrast { kept } else { power(-15) };
        units.iter().map(|unit| unit * weight).collect()
    }

    fn filter(&self, index: usize, input: &Input) -> Filter {
        let (mut weights, mut bias) =
            (self.column(Part::Filters, index), self.column(Part::Bias, index));
        let (count, sum) = (weights.len() as f64, weights.iter().sum::<f64>());
        if self.geometry.stage.contrast_epsilon.is_some() {
            // A normalised patch sums to zero, so this changes no response.
            weights.iter_mut().for_each(|weight| *weight -= sum / count);
            let bound = (count * weights.iter().map(|w| w * w).sum::<f64>()).sqrt();
            return Filter { weights, bias, factor: count / power(NORMALISED_BITS.into()), bound };
        }
        bias.iter_mut().zip([sum, -sum]).for_each(|(bias, sum)| *bias += input.centre * sum);
        weights
            .iter_mut()
            .zip(input.units.iter().cycle())
            .for_each(|(weight, unit)| *weight *= unit);
        let limit = f64::from(input.limit);
        let bound = limit * weights.iter().map(|weight| weight.abs()).sum::<f64>();
        Filter { weights, bias, factor: 1.0, bound }
    }

    /// The size past which `±response + bias` may as well be clamped.
    fn reach(&self, index: usize, filter: &Filter) -> f64 {
        let stage = &self.geometry.stage;
        let possible = filter.bound + largest(filter.bias.iter().copied());
        if let Some(share) = tanh_share(stage.activation) {
            return TANH_REACH / share;
        }
        if stage.unit_length {
            return possible;
        }
        // No output is larger than its cell.
        let least_kept =
            stage.contrast_epsilon.filter(|_| stage.keep_contrast).unwrap_or(1.0).powf(0.25);
        let output = f64::from(self.ranges.cells[index] / least_kept);
        possible.min(if stage.activation == Activation::SquaredRelu {
            output.sqrt()
        } else {
            output
        })
    }

    /// The gains also bring every filter's outputs to one unit.
    fn convert_gains(&mut self, units: &[f64]) {
        let gains =
            |(index, unit)| self.column(Part::Gain, index).iter().map(|g| g * unit).collect();
        let gains: Vec<Vec<f64>> = units.iter().enumerate().map(gains).collect();
        let unit = (largest(gains.concat()) / TOP).max(FINEST * FINEST);
        let whole =
            |gains: &Vec<f64>| gains.iter().map(|gain| (gain / unit).round() as i64).collect();
        self.set_columns(Table::Gain, &gains.iter().map(whole).collect::<Vec<_>>());
        let softening = SOFTENING / (unit * power(LENGTH_SHIFT.into())).powi(2);
        self.push(Table::Epsilon, whole_epsilon(softening));
    }
}

/// For the activations that come from `tanh`, the share of `z` that is its argument.
fn tanh_share(activation: Activation) -> Option<f64> {
    match activation {
        Activation::Tanh => Some(1.0),
        Activation::Sigmoid | Activation::HardSigmoid => Some(0.5),
        _ => None,
    }
}

fn whole_epsilon(epsilon: f64) -> i64 {
    (epsilon.round() as i64).clamp(1, MAX_EPSILON)
}
