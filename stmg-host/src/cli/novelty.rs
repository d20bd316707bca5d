//! What the commands print of a novelty head.

use serde_json::json;

use super::Reply;
use crate::{Defect, Detection, Localisation, Model, Normality};
use stmg_base::text::{percent, table};

/// From 0 to 1, or with a sign from 0 to 100%.
pub(super) fn share(text: &str) -> Result<f64, String> {
    let (number, unit) = text.strip_suffix('%').map_or((text, 1.0), |number| (number, 100.0));
    number.trim().parse::<f64>().map(|it| it / unit).map_err(|_| "must be like 1% or 0.01".into())
}

pub(super) fn add_head(reply: &mut Reply, model: &Model) {
    let Some(layout) = model.novelty_layout() else { return };
    let [rows, columns] = layout.grid;
    let places = match layout.places() {
        1 => "the whole sample".into(),
        _ if model.is_of_a_texture() => format!("a texture, on {rows} × {columns} places"),
        _ => format!("each of {rows} × {columns} aligned places"),
    };
    let kinds = if layout.modes == 1 { "kind" } else { "kinds" };
    let layers = if layout.is_painted { ", and layers that see painted defects" } else { "" };
    reply.text +=
        &format!("Novelty head: {} {kinds} of normal for {places}{layers}\n", layout.modes);
    reply.json["novelty"] = json!({"grid": layout.grid, "texture": model.is_of_a_texture(), "kinds": layout.modes, "painted": layout.is_painted});
}

/// Follows [`add_head`]. Beside a classifier, only the JSON lists samples.
pub(super) fn add_normality(reply: &mut Reply, normality: &Normality, model: &Model) {
    let Normality { false_alarms, samples, set_aside, least_normal, .. } = normality;
    reply.text += &format!(
        "Threshold for {} false alarms, from {samples} held-out samples; {set_aside} set aside\n",
        percent(*false_alarms)
    );
    if model.class_names().is_empty() {
        let rows = least_normal.iter().map(|(name, it)| vec![name.clone(), format!("{it:.2}")]);
        reply.text += &format!("\n{}\n", table(&["Least normal in training", "Novelty"], rows));
    }
    let json = &mut reply.json["novelty"];
    (json["false_alarms"], json["samples"]) = (json!(false_alarms), json!(samples));
    json["set_aside"] = json!(set_aside);
    reply.json["least_normal"] =
        least_normal.iter().map(|(name, it)| json!({"file": name, "novelty": it})).collect();
}

pub(super) fn add_detection(reply: &mut Reply, detection: &Detection) {
    let Detection { good_samples, false_alarms, detected, auroc, defects, .. } = detection;
    let area = |auroc: Option<f64>| auroc.map_or("-".into(), |area| format!("{area:.3}"));
    if let Some(detected) = *detected {
        let row = |it: &Defect| {
            vec![it.name.clone(), it.samples.to_string(), percent(it.detected), area(it.auroc)]
        };
        let titles = ["Not in training", "Samples", "Detected", "AUROC"];
        reply.text += &table(&titles, defects.iter().map(row));
        reply.text += &format!("\nDetected: {}; AUROC: {}\n", percent(detected), area(*auroc));
    }
    if let Some(share) = *false_alarms {
        reply.text += &format!("False alarms: {} of {good_samples} samples\n", percent(share));
    }
    if let Some(Localisation { samples, pixel_auroc, located, .. }) = detection.masks {
        reply.text += &format!(
            "Against {samples} masks: the hottest place is on the defect in {}; the pixels' AUROC: {pixel_auroc:.3}\n",
            percent(located)
        );
        (reply.json["pixel_auroc"], reply.json["located"]) = (pixel_auroc.into(), located.into());
    }
    let defect = |it: &Defect| {
        let Defect { name, samples, detected, auroc, .. } = it;
        json!({
            "name": name,
            "images": samples,
            "auroc": auroc,
            "detected": detected,
            "false_alarms": false_alarms,
        })
    };
    (reply.json["auroc"], reply.json["detected"]) = (json!(auroc), json!(detected));
    reply.json["false_alarms"] = json!(false_alarms);
    reply.json["per_defect"] = defects.iter().map(defect).collect();
}
