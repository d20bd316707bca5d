//! What `stmg train` prints at its end.

use std::path::Path;

use serde_json::json;
use stmg_core::{Backend, Stage};

use crate::cli::{Reply, percent};
use crate::learners::sparse_filtering::Outcome;
use crate::model::{ClassifierNotes, Model};
use crate::recipe::Recipe;

pub(super) struct Summary<'a> {
    pub model: &'a Model,
    pub recipe: &'a Recipe,
    pub out: &'a Path,
    pub backend: Backend,
    pub seconds: f64,
    /// Where the recipe was chosen by a search, how far that flatters the validation.
    pub optimism: Option<f64>,
    pub test_accuracy: Option<f64>,
}

impl Summary<'_> {
    pub fn reply(&self) -> Reply {
        let Self { model, backend, seconds, .. } = *self;
        let (notes, architecture) = (model.notes(), model.architecture());
        let dead: usize = notes.stages.iter().map(|stage| stage.dead_filters).sum();
        let warnings = notes.stages.iter().zip(1..).filter_map(|(stage, number)| {
            let warning = stage.sparse_filtering.as_ref().and_then(Outcome::warning)?;
            Some(format!("stage {number}: {warning}"))
        });
        let (warnings, features) = (warnings.collect::<Vec<_>>(), architecture.features());
        let mut reply = Reply {
            text: format!(
                "Wrote {}: {features} features, {dead} dead filters, in {seconds:.0} s on {backend}\n",
                self.out.display()
            ),
            json: json!({
                "backend": backend.name(),
                "features": features,
                "classes": architecture.classes(),
                "multiply_adds": architecture.multiply_adds(),
                "dead_filters": dead,
                "seconds": seconds,
                "warnings": warnings,
            }),
        };
        reply.text.extend(warnings.iter().map(|warning| format!("Warning: {warning}.\n")));
        if self.optimism.is_some() {
            self.add_choice(&mut reply);
        }
        match &notes.classifier {
            Some(classifier) => self.add_validation(classifier, &mut reply),
            None => {
                reply.text += "The data has no labels, so the model is for `extract` or --from.\n"
            }
        }
        if let Some(accuracy) = self.test_accuracy {
            reply.json["test_accuracy"] = accuracy.into();
            reply.text += &format!("Test accuracy: {}\n", percent(accuracy));
        }
        reply
    }

    fn add_choice(&self, reply: &mut Reply) {
        let (architecture, mirror) = (self.model.architecture(), self.recipe.mirror);
        let (input, stages) = (architecture.input(), architecture.stages());
        let describe = |&Stage { filters, patch, grid: [rows, columns], .. }: &Stage| {
            format!("{filters} filters of {patch} × {patch} on a {rows} × {columns} grid")
        };
        reply.text += &format!(
            "Chose size {input}; {} stage{}: {}; {}mirroring\n",
            stages.len(),
            if stages.len() == 1 { "" } else { "s" },
            stages.iter().map(describe).collect::<Vec<_>>().join(", then "),
            if mirror { "" } else { "no " },
        );
        reply.json["chosen"] = json!({
            "height": input.height,
            "width": input.width,
            "stages": stages.len(),
            "filters": stages.iter().map(|stage| stage.filters).collect::<Vec<_>>(),
            "grids": stages.iter().map(|stage| stage.grid).collect::<Vec<_>>(),
            "mirror": mirror,
        });
    }

    fn add_validation(&self, classifier: &ClassifierNotes, reply: &mut Reply) {
        reply.json["penalty"] = classifier.penalty.into();
        reply.json["train_accuracy"] = classifier.train_accuracy.into();
        let Some(accuracy) = classifier.validation_accuracy else { return };
        let accuracy = (accuracy - self.optimism.unwrap_or(0.0)).max(0.0);
        let [low, high] = wilson_interval(accuracy, classifier.validation_images as f64);
        reply.json["validation_accuracy"] = accuracy.into();
        reply.json["validation_interval"] = json!([low, high]);
        reply.text += &format!(
            "Estimated accuracy: {} (95% interval {:.1} to {:.1}), from {} held-out images at penalty {:.1e}\n",
            percent(accuracy),
            100.0 * low,
            100.0 * high,
            classifier.validation_images,
            classifier.penalty,
        );
    }
}

/// Unlike the normal interval, it stays honest for few images and for a share near 1.
fn wilson_interval(share: f64, count: f64) -> [f64; 2] {
    let spread = 1.96 * 1.96 / count;
    let reach = (spread * (share * (1.0 - share) + spread / 4.0)).sqrt();
    [-reach, reach].map(|reach| ((share + spread / 2.0 + reach) / (1.0 + spread)).clamp(0.0, 1.0))
}
