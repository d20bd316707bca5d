//! The constants of `c/floats.c`, which takes values in the units of the training data to bytes.

use stmg_core::Int8Model;

use super::template::Context;
use stmg_core::internal::Scales;

/// Returns the bytes of its table.
pub(super) fn describe(model: &Int8Model, context: &mut Context) -> usize {
    let mut shares = model.baseline_shares();
    context.set("baseline", shares.len() > 0);
    context.set("BASELINES", Scales::baselines_in(model.architecture().input()));
    let (mut rows, mut values) = (Vec::new(), 0);
    for channel in model.input_scales() {
        let row = [channel.scale, channel.offset].into_iter().chain(shares.next());
        let row: Vec<String> = row.map(|value| format!("{value:?}f")).collect();
        rows.push(format!("{{{}}}", row.join(", ")));
        values += row.len();
    }
    context.set("SCALES", rows);
    if context.has("spectrogram") { 0 } else { 4 * values }
}
