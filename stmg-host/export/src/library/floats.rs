//! The constants of `c/floats.c`, which takes values in the units of the training data to bytes.

use stmg_core::Int8Model;

use super::template::Facts;
use stmg_core::internal::Scales;

/// Returns the bytes of its table.
pub(super) fn describe(model: &Int8Model, facts: &mut Facts) -> usize {
    let mut shares = model.baseline_shares();
    facts.set_flags([("BASELINE", shares.len() > 0)]);
    facts.set_text("$BASELINES", Scales::baselines_in(model.architecture().input()));
    let (mut rows, mut values) = (String::new(), 0);
    for channel in model.input_scales() {
        let row = [channel.scale, channel.offset].into_iter().chain(shares.next());
        let row: Vec<String> = row.map(|value| format!("{value:?}f")).collect();
        rows += &format!("{{{}}},\n", row.join(", "));
        values += row.len();
    }
    facts.set_text("scales", rows);
    if facts.has("SPECTROGRAM") { 0 } else { 4 * values }
}
