//! A model's whole cost on a chip, as `train` and `inspect` print it.

use serde_json::json;

use super::Reply;
use crate::Model;

pub(super) fn add_cost(reply: &mut Reply, model: &Model) {
    let Some(cost) = model.chip_cost() else { return };
    let kib = |bytes: usize| format!("{:.1} KiB", bytes as f64 / 1024.0);
    let count = |instructions: u64| match instructions {
        ..1_000_000 => format!("{} thousand", instructions.div_ceil(1000)),
        _ => format!("{:.1} million", instructions as f64 / 1e6),
    };
    let each = if model.signal().is_some() { "window" } else { "sample" };
    let stream = cost.instructions_per_second.map(|all| format!(", up to {} a second", count(all)));
    reply.text += &format!(
        "In int8 on a Cortex-M4: at most {} of flash as plain C, of which {} is code; {} of RAM with the \
         stack; and about {} instructions a {each}{}\n",
        kib(cost.flash_bytes()),
        kib(cost.code_bytes),
        kib(cost.ram_bytes),
        count(cost.instructions),
        stream.unwrap_or_default(),
    );
    reply.json["chip"] = json!({
        "model_bytes": cost.model_bytes,
        "code_bytes": cost.code_bytes,
        "library_bytes": cost.library_bytes,
        "ram_bytes": cost.ram_bytes,
        "instructions": cost.instructions,
        "instructions_per_second": cost.instructions_per_second,
    });
}
