//! The int8 form beside the f32 one, as `train` and `export` print it.

use serde_json::json;

use super::Reply;
use crate::Int8Check;
use stmg_base::text::percent;

pub(super) fn add_check(reply: &mut Reply, check: &Int8Check) {
    let Int8Check { samples, is_on_training_data, feature_error, .. } = *check;
    let source = if is_on_training_data { "training" } else { "test" };
    let aurocs = check.f32_auroc.zip(check.int8_auroc);
    let figures = match (check.f32_accuracy.zip(check.int8_accuracy), aurocs) {
        (Some((float, int8)), _) => format!("{} in int8, {} in f32", percent(int8), percent(float)),
        (_, Some((float, int8))) => format!("an AUROC of {int8:.3} in int8, {float:.3} in f32"),
        _ if let Some((float, int8)) = check.object_f1 => {
            format!("an F1 of {int8:.3} in int8, {float:.3} in f32")
        }
        _ => format!("int8 moves the features by {} of their spread", percent(feature_error)),
    };
    if let Some((float, int8)) = aurocs {
        (reply.json["f32_auroc"], reply.json["int8_auroc"]) = (float.into(), int8.into());
    }
    if let Some((float, int8)) = check.object_f1 {
        (reply.json["f32_object_f1"], reply.json["int8_object_f1"]) = (float.into(), int8.into());
    }
    reply.text += &format!("On {samples} {source} samples: {figures}\n");
    reply.json["f32_accuracy"] = json!(check.f32_accuracy);
    reply.json["int8_accuracy"] = json!(check.int8_accuracy);
    reply.json["int8_check"] =
        json!({"data": source, "samples": samples, "feature_error": feature_error});
}
