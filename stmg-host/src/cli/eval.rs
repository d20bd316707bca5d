//! `stmg eval`.

use clap::Args;
use serde_json::json;
use stmg_base::text::{percent, table};

use super::data_args::ModelAndData;
use super::novelty::add_detection;
use super::{Reply, Setup};
use crate::{ClassResult, Evaluation, Result};

#[derive(Args)]
pub(super) struct Eval {
    #[command(flatten)]
    input: ModelAndData,
    /// Score each image alone, even if the model lets its mirror image vote
    #[arg(long)]
    no_mirror_vote: bool,
    /// Score with the linear head, even if the model has a hidden one
    #[arg(long)]
    linear_head: bool,
}

impl Eval {
    pub fn run(self, setup: &Setup) -> Result<Reply> {
        let (mut model, data) = self.input.open(setup)?;
        if self.no_mirror_vote {
            model = model.without_mirror_vote()?;
        }
        if self.linear_head {
            model = model.without_hidden_head()?;
        }
        let runner = setup.runner(&model)?;
        if model.novelty_grid().is_some() && model.class_names().is_empty() {
            let detection = runner.detect(&data)?;
            let json =
                json!({"test_images": detection.samples(), "backend": setup.run.backend.name()});
            let mut reply = Reply::new(String::new(), json).with_warnings(runner.warnings());
            add_detection(&mut reply, &detection);
            return Ok(reply);
        }
        let evaluation = runner.evaluate(&data)?;
        let class = |class: &ClassResult| json!({"name": class.name, "images": class.images, "accuracy": class.accuracy()});
        let mut json = json!({
            "test_accuracy": evaluation.accuracy,
            "test_images": evaluation.samples(),
            "per_class": evaluation.classes.iter().map(class).collect::<Vec<_>>(),
            "backend": setup.run.backend.name(),
        });
        if let Some(balanced) = evaluation.balanced_accuracy() {
            json["test_balanced_accuracy"] = balanced.into();
        }
        let text = describe(&evaluation) + "\n";
        let mut reply = Reply { text, json, warnings: runner.warnings() };
        evaluation.detection.iter().for_each(|detection| add_detection(&mut reply, detection));
        Ok(reply)
    }
}

pub(super) fn describe(evaluation: &Evaluation) -> String {
    let row = |class: &ClassResult| {
        let accuracy = class.accuracy().map_or("-".into(), percent);
        vec![class.name.clone(), class.images.to_string(), accuracy]
    };
    let classes = table(&["Class", "Samples", "Accuracy"], evaluation.classes.iter().map(row));
    format!("{classes}\n{}", test_accuracy(evaluation))
}

pub(super) fn test_accuracy(evaluation: &Evaluation) -> String {
    let balanced = evaluation.balanced_accuracy().map(percent);
    let balanced = balanced.map(|it| format!("\nBalanced over its uneven classes: {it}"));
    format!("Test accuracy: {}{}", percent(evaluation.accuracy), balanced.unwrap_or_default())
}
