//! How a model's numbers did, as the commands print it.

use serde_json::json;
use stmg_base::text::{percent, printable};

use super::Reply;
use crate::ValueScore;

/// The first target's figures get keys of their own, after `prefix`.
pub(super) fn add_scores(reply: &mut Reply, (title, prefix): (&str, &str), scores: &[ValueScore]) {
    let digits = |error: f64| (2.0 - error.max(1e-9).log10().floor()).max(0.0) as usize;
    for ValueScore { name, samples, mean_error, guess_error, coverage, .. } in scores {
        reply.text += &format!(
            "{title} of {}: {mean_error:.2$}, on {samples} samples. Guessing the mean is off by {guess_error:.3$}. {} lie within their interval\n",
            printable(name),
            percent(*coverage),
            digits(*mean_error),
            digits(*guess_error),
        );
    }
    let keys = |it: &ValueScore| json!({"name": it.name, "samples": it.samples, "mean_error": it.mean_error, "guess_error": it.guess_error, "coverage": it.coverage});
    if let Some(first) = scores.first() {
        for key in ["mean_error", "guess_error", "coverage"] {
            reply.json[format!("{prefix}{key}")] = keys(first)[key].take();
        }
        reply.json[format!("{prefix}per_value")] = scores.iter().map(keys).collect();
    }
}
