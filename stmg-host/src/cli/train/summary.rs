//! What `stmg train` prints at its end.

use std::path::Path;

use serde_json::json;
use stmg_core::{Backend, Stage};

use crate::cli::eval::add_accuracy;
use crate::cli::{Reply, events, int8, novelty, objects, signal, values};
use crate::{Estimate, Taught, Trained};
use stmg_base::text::{percent, printable, printable_path};

pub(super) fn of(trained: &Trained, out: &Path, backend: Backend, seconds: f64) -> Reply {
    let architecture = trained.model.architecture();
    let (features, dead) = (architecture.features(), trained.dead_filters);
    let text = format!(
        "Wrote {}: {features} features, {dead} dead filters, in {seconds:.0} s on {backend}\n",
        printable_path(out)
    );
    let json = json!({
        "backend": backend.name(),
        "features": features,
        "classes": architecture.classes(),
        "multiply_adds": trained.model.multiply_adds_of_view(),
        "dead_filters": dead,
        "seconds": seconds,
    });
    let mut reply = Reply::new(text, json).with_warnings(trained.warnings.clone());
    add_classes(&mut reply, trained);
    trained.taught.iter().for_each(|taught| add_teaching(&mut reply, taught));
    signal::add_signal(&mut reply, &trained.model);
    if trained.is_chosen {
        add_choice(&mut reply, trained);
    }
    add_augmentation(&mut reply, trained);
    add_accuracies(&mut reply, trained);
    values::add_scores(
        &mut reply,
        ("Estimated mean error", "validation_"),
        &trained.held_out_values,
    );
    trained
        .test_values
        .iter()
        .for_each(|it| values::add_scores(&mut reply, ("Test's mean error", ""), it));
    trained.int8_values.iter().for_each(|it| {
        values::add_scores(&mut reply, ("In int8, the test's mean error", "int8_"), it)
    });
    trained
        .held_out_objects
        .iter()
        .for_each(|it| objects::add_score(&mut reply, ("Estimated F1", "validation_"), it));
    trained
        .test_objects
        .iter()
        .for_each(|it| objects::add_score(&mut reply, ("Test's F1", ""), it));
    novelty::add_head(&mut reply, &trained.model);
    if let Some(normality) = &trained.normality {
        novelty::add_normality(&mut reply, normality, &trained.model);
    }
    trained.detection.iter().for_each(|it| novelty::add_detection(&mut reply, it));
    trained.int8.iter().for_each(|check| int8::add_check(&mut reply, check));
    crate::cli::cost::add_cost(&mut reply, &trained.model);
    reply
}

fn add_classes(reply: &mut Reply, trained: &Trained) {
    let classes = || trained.model.class_names().iter().zip(&trained.class_counts);
    let listed: Vec<_> = classes().map(|(name, count)| format!("{name} ({count})")).collect();
    reply.json["class_counts"] =
        classes().map(|(name, count)| json!({"name": name, "images": count})).collect();
    reply.text += &match listed.len() {
        0 if !trained.held_out_values.is_empty() => {
            "The labels are values, and not classes (--classes).\n".into()
        }
        0 if !trained.model.object_names().is_empty() => {
            format!("It finds objects: {}\n", printable(&trained.model.object_names().join(", ")))
        }
        0 if trained.normality.is_some() => "All samples count as good.\n".into(),
        0 => "The data has no labels, so the model is for `extract` or --from.\n".into(),
        count => format!("{count} classes: {}\n", printable(&listed.join(", "))),
    };
}

fn add_teaching(reply: &mut Reply, Taught { new_classes, accuracy_before, .. }: &Taught) {
    reply.json["taught"] = json!({"new_classes": new_classes, "accuracy_before": accuracy_before});
    reply.text += "Taught the old head, which keeps its classes";
    if !new_classes.is_empty() {
        reply.text += &format!(" and gains {}", printable(&new_classes.join(", ")));
    }
    if let Some(accuracy) = *accuracy_before {
        reply.text += &format!(". Before that it got {} of these samples", percent(accuracy));
    }
    reply.text += "\nNo estimate of the accuracy: measure it on other samples, with `eval`\n";
}

fn add_choice(reply: &mut Reply, trained: &Trained) {
    let architecture = trained.model.architecture();
    let (stages, layers) = architecture.stages().split_at(trained.model.frozen_stages());
    let (input, layers) =
        (architecture.input(), Vec::from_iter(layers.iter().map(|it| it.filters)));
    let mirror = trained.augmentations.contains(&"mirror");
    let describe = |stage: &Stage| {
        let ([height, width], [rows, columns]) = (stage.axes.map(|it| it.patch), stage.grid);
        let grid = (rows > 0).then(|| format!(" on a {rows} × {columns} grid"));
        format!("{} filters of {height} × {width}{}", stage.filters, grid.unwrap_or_default())
    };
    let mut described = Vec::from_iter(stages.iter().map(describe));
    if stages.len() > 1 && described.iter().all(|it| *it == described[0]) {
        described = vec![format!("each {}", described[0])];
    }
    let head = if layers.is_empty() {
        String::new()
    } else {
        format!(
            "{} of {layers:?} filters; ",
            match architecture.classes() {
                0 if !trained.model.object_names().is_empty() || trained.normality.is_some() =>
                    "layers",
                0 => "layers with no labels,",
                _ => "a pooled head",
            }
        )
    };
    reply.text += &format!(
        "Chose size {input}; {} stage{}: {}{}; {head}{}mirroring\n",
        stages.len(),
        if stages.len() == 1 { "" } else { "s" },
        described.join(", then "),
        if architecture.has_levels() { ", and each channel's level" } else { "" },
        if mirror { "" } else { "no " },
    );
    reply.json["chosen"] = json!({
        "height": input.height,
        "width": input.width,
        "stages": stages.len(),
        "filters": stages.iter().map(|stage| stage.filters).collect::<Vec<_>>(),
        "grids": stages.iter().map(|stage| stage.grid).collect::<Vec<_>>(),
        "layers": layers,
        "mirror": mirror,
        "levels": architecture.has_levels(),
        "augment": trained.augmentations,
    });
}

fn has_layers(trained: &Trained) -> bool {
    trained.model.frozen_stages() < trained.model.architecture().stages().len()
}

fn add_augmentation(reply: &mut Reply, trained: &Trained) {
    let Trained { augmentations, copies, .. } = trained;
    (reply.json["augment"], reply.json["copies"]) = (json!(augmentations), json!(copies));
    if *copies > 0 {
        let noun = if *copies == 1 { "view" } else { "views" };
        reply.text += &format!(
            "Augmented with {copies} {noun} of each sample: {}\n",
            augmentations.join(", ")
        );
    } else if has_layers(trained) && !augmentations.is_empty() {
        reply.text += &format!("Augmented anew at every step: {}\n", augmentations.join(", "));
    }
}

fn add_accuracies(reply: &mut Reply, trained: &Trained) {
    let Trained { penalty, train_accuracy, estimate, test, .. } = trained;
    let Some(penalty) = *penalty else { return };
    reply.json["penalty"] = penalty.into();
    reply.json["train_accuracy"] = json!(train_accuracy);
    if let Some(estimate) = *estimate {
        let Estimate { accuracy, interval: [low, high], samples, scenes, unit, .. } = estimate;
        reply.json["validation_accuracy"] = accuracy.into();
        reply.json["validation_interval"] = json!([low, high]);
        reply.json["validation_images"] = samples.into();
        reply.json["validation_unit"] = unit.into();
        reply.json["scenes"] = scenes.into();
        let setting =
            if has_layers(trained) { String::new() } else { format!(", at penalty {penalty:.1e}") };
        if let Some(score) = &estimate.events {
            reply.json["validation_events"] = events::keys(score);
            events::add_events(
                reply,
                &format!("Estimate, on streams spliced of {scenes} held-out takes"),
                score,
            );
        } else {
            reply.text += &format!(
                "Estimated accuracy: {} (95% interval {:.1} to {:.1}), from {samples} held-out {unit} in {scenes} distinct scenes or groups{setting}\n",
                percent(accuracy),
                100.0 * low,
                100.0 * high,
            );
        }
        if let Some(balanced) = estimate.balanced_accuracy {
            reply.json["validation_balanced_accuracy"] = balanced.into();
            reply.text += &format!("Balanced over the uneven classes: {}\n", percent(balanced));
        }
    } else if let Some(need) = trained.needed_for_estimate() {
        reply.text += &format!("No estimate of the accuracy: that takes {need}\n");
    }
    test.iter().for_each(|test| add_accuracy(reply, test));
}
