//! The hidden head in integers.

use super::classifier::LinearHead;
use super::rounding::{FINEST, TOP, byte_unit, largest, power, round_keeping_sum, shift_to};
use stmg_core::internal::hidden::{HiddenHead, HiddenLayout, HiddenTable};
use stmg_core::internal::int8::{FRACTION_BITS, LARGEST_ROOT, LEVEL_UNIT, SPREAD_UNIT};

/// Training leaves each layer's sums with a variance of 1, so this is room for any output.
const REACH: f64 = 64.0;

/// One layer's tables. All but the weights are about the values that it reads.
#[derive(Default)]
struct Layer {
    gains: Vec<i64>,
    biases: Vec<i64>,
    shifts: Vec<i64>,
    /// Column by column.
    weights: Vec<Vec<i64>>,
}

/// The head's section, and what makes scores of its sums. `feature_units` has each stage's, by filter.
pub(super) fn convert(
    head: &HiddenHead,
    layout: &HiddenLayout,
    feature_units: &[Vec<f64>],
) -> (Vec<u8>, LinearHead) {
    // Each layer's columns, and its bias.
    let floats = |index: usize| {
        let [weights, bias] = head.tensors(layout, index);
        let [rows, columns] = weights.size();
        let column = |at| (0..rows).map(|row| f64::from(weights.get(row, at))).collect();
        let bias: Vec<f64> = (0..columns).map(|at| bias.get(0, at).into()).collect();
        ((0..columns).map(column).collect::<Vec<Vec<f64>>>(), bias)
    };
    let in_units = |column: &[f64], units: &[f64]| -> Vec<f64> {
        column.iter().zip(units.iter().cycle()).map(|(weight, unit)| weight * unit).collect()
    };
    let later: Vec<_> = layout.parts().filter(|part| part.layer > 0).collect();
    let (gains, mut units) = even_out(layout, feature_units, &floats(0).0);
    let mut layers = vec![Layer { gains, ..Layer::default() }];

    for (index, reader) in later.iter().enumerate() {
        let ((columns, biases), mut next) = (floats(index), Layer::default());
        let mut next_units = Vec::new();
        for (column, bias) in columns.iter().zip(biases) {
            let weights = in_units(column, &units);
            let wanted = (REACH / f64::from(reader.limit())).max(bias.abs() / (TOP - 1.0));
            let step = byte_unit(&weights).max(wanted / power(24));
            let shift = shift_to(wanted, step);
            let unit = step * power(shift);
            layers[index].weights.push(round_keeping_sum(&weights, step, &mut 0.0));
            // A shift rounds down, by half a unit on average.
            next.biases.push((bias / unit + if shift > 0 { 0.5 } else { 0.0 }).round() as i64);
            next.shifts.push(shift);
            next_units.push(unit);
        }
        layers.push(next);
        units = next_units;
    }

    // The core adds up the places, where the f32 model takes their mean.
    let places = later.last().map_or(1, |part| part.shape.places());
    let (columns, biases) = floats(later.len());
    let columns: Vec<_> = columns.iter().map(|column| in_units(column, &units)).collect();
    let step = byte_unit(&columns.concat()).max(largest(biases.iter().copied()) / power(29));
    layers[later.len()].weights =
        columns.iter().map(|column| round_keeping_sum(column, step, &mut 0.0)).collect();
    let shift = places.next_power_of_two().ilog2() + 1;
    let unit = step / places as f64 * power(shift.into());
    let bias = biases.iter().map(|bias| (bias / unit).round() as i32).collect();

    let mut section = vec![0; layout.int8_bytes()];
    layout.write_int8(&mut section, |table, layer, row, column| match table {
        HiddenTable::Gain => layers[layer].gains[row],
        HiddenTable::Bias => layers[layer].biases[row],
        HiddenTable::Shift => layers[layer].shifts[row],
        HiddenTable::Weights => layers[layer].weights[column][row],
    });
    (section, LinearHead { unit: unit as f32, shift, bias, level_weights: Vec::new() })
}

/// The gains that give each row of the first layer weights of a like size, as large as the
/// features allow, and the units of what they make.
fn even_out(
    layout: &HiddenLayout,
    feature_units: &[Vec<f64>],
    columns: &[Vec<f64>],
) -> (Vec<i64>, Vec<f64>) {
    let (architecture, one) = (layout.architecture(), power(FRACTION_BITS.into()));
    // Each row's unit, and the largest integer that it reads.
    let mut rows = Vec::new();
    for (stage, units) in architecture.stages().iter().zip(feature_units) {
        let top = if stage.square_root { LARGEST_ROOT.into() } else { TOP };
        rows.extend(units.iter().cycle().take(stage.outputs()).map(|&unit| (unit, top)));
    }
    for unit in [LEVEL_UNIT, SPREAD_UNIT] {
        rows.extend(std::iter::repeat_n((unit.into(), TOP), architecture.level_features() / 2));
    }
    let size = |at: usize| largest(columns.iter().map(|column| column[at])) * rows[at].0;
    let sizes: Vec<f64> = (0..rows.len()).map(size).collect();
    let limit = layout.parts().next().map_or(TOP, |part| part.limit().into());
    let shares = sizes.iter().zip(&rows).map(|(size, (_, top))| size / TOP.min(limit * one / top));
    let size_of_one = largest(shares).max(FINEST);
    let gains = sizes.iter().map(|size| (size / size_of_one).floor().max(1.0));
    gains.zip(&rows).map(|(gain, (unit, _))| (gain as i64, unit * one / gain)).unzip()
}
