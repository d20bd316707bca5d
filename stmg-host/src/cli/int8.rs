//! The int8 form beside the f32 one, as `train` and `export` print it.

use serde_json::json;

use super::{Reply, percent};
use crate::Int8Check;

pub(super) fn add_check(reply: &mut Reply, check: &Int8Check) {
    let Int8Check { samples, is_on_training_data, feature_error, .. } = *check;
    let source = if is_on_training_data { "training" } else { "test" };
    let figures = match check.f32_accuracy.zip(check.int8_accuracy) {
        Some((float, int8)) => format!("{} in int8, {} in f32", percent(int8), percent(float)),
        None => format!("int8 moves the features by {} of their spread", percent(feature_error)),
    };
    reply.text += &format!("On {samples} {source} samples: {figures}\n");
    reply.json["f32_accuracy"] = json!(check.f32_accuracy);
    reply.json["int8_accuracy"] = json!(check.int8_accuracy);
    reply.json["int8_check"] =
        json!({"data": source, "samples": samples, "feature_error": feature_error});
}
