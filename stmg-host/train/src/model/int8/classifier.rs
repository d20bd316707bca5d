//! The classifier in integers.
//!
//! Its weights are for standardised features, so their sizes differ widely from output to output.
//! A gain on each output's features evens them out, and then all share one unit.

use super::conversion::Conversion;
use super::rounding::{FINEST, TOP, byte_unit, largest, power, round_keeping_sum, shift_to};
use stmg_core::internal::Slot;
use stmg_core::internal::int8::{FRACTION_BITS, LEVEL_UNIT, SPREAD_UNIT, Table};

pub(super) struct LinearHead {
    /// What a score of 1 stands for.
    pub unit: f32,
    pub shift: u32,
    pub bias: Vec<i32>,
    /// Classes × level features.
    pub level_weights: Vec<i32>,
}

/// `feature_units` has each stage's, by filter.
pub(super) fn convert(
    float: &stmg_core::Model,
    stages: &mut [Conversion],
    feature_units: &[Vec<f64>],
) -> LinearHead {
    let (architecture, tensor) = (float.architecture(), float.tensor(Slot::Classifier));
    let (classes, one) = (architecture.classes(), power(FRACTION_BITS.into()));
    // For each stage and output: its weights, class by class, each on the places of the grid.
    let (mut weights, mut offset) = (Vec::new(), 0);
    for (stage, units) in architecture.stages().iter().zip(feature_units) {
        let output = |(output, unit): (usize, &f64)| -> Vec<f64> {
            let features = (offset + output..offset + stage.features()).step_by(stage.outputs());
            let of_class = |class| features.clone().map(move |at| tensor.get(class, at));
            (0..classes).flat_map(of_class).map(|weight| f64::from(weight) * unit).collect()
        };
        let outputs = units.iter().cycle().take(stage.outputs()).enumerate();
        weights.push(outputs.map(output).collect::<Vec<_>>());
        offset += stage.features();
    }

    let levels = architecture.level_features();
    let level_weight = |at: usize| {
        let unit = if at % levels < levels / 2 { LEVEL_UNIT } else { SPREAD_UNIT };
        f64::from(tensor.get(at / levels, offset + at % levels)) * f64::from(unit)
    };
    let level_weights: Vec<f64> = (0..classes * levels).map(level_weight).collect();
    let largest_level_weight = largest(level_weights.iter().copied());

    // A root has under 12 bits, so it has room to grow.
    let top_gain = |stage: &Conversion| if stage.geometry.stage.square_root { TOP } else { one };
    let finest = |(stage, outputs): (_, &Vec<Vec<f64>>)| {
        byte_unit(&outputs.concat()) * one / top_gain(stage)
    };
    let unit = largest(stages.iter().zip(&weights).map(finest)).max(FINEST);
    let unit = unit.max(largest_level_weight / power(30));
    let level_weights = level_weights.iter().map(|weight| (weight / unit).round() as i32).collect();
    let mut carries = vec![0.0; classes];
    for (stage, outputs) in stages.iter_mut().zip(&weights) {
        let (features, [rows, columns]) =
            (stage.geometry.stage.features(), stage.geometry.stage.grid);
        let mut table = vec![0; classes * features];
        for (output, weights) in outputs.iter().enumerate() {
            let gain = (byte_unit(weights) * one / unit).ceil().clamp(1.0, top_gain(stage));
            stage.push(Table::ClassGain, gain as i64);
            for (class, weights) in weights.chunks(rows * columns).enumerate() {
                let rounded = round_keeping_sum(weights, unit * gain / one, &mut carries[class]);
                let places = table[class * features + output..].iter_mut().step_by(outputs.len());
                places.zip(rounded).for_each(|(place, weight)| *place = weight.clamp(-128, 127));
            }
        }
        stage.tables.insert(Table::Classifier, table);
    }

    let bias =
        (0..classes).map(|class| f64::from(float.tensor(Slot::ClassifierBias).get(0, class)));
    let weight_sum = offset as f64 * 128.0 * unit + levels as f64 * largest_level_weight;
    let reach = weight_sum * TOP + largest(bias.clone());
    let shift = shift_to(reach / f64::from(i32::MAX), unit);
    let unit = unit * power(shift);
    let bias = bias.map(|bias| (bias / unit).round() as i32).collect();
    LinearHead { unit: unit as f32, shift: shift as u32, bias, level_weights }
}
