//! `stmg eval`.

use clap::Args;
use serde_json::json;
use stmg_base::text::{percent, table};

use super::data_args::ModelAndData;
use super::events::add_events;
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
        let blank = |samples: usize| {
            let json = json!({"test_images": samples, "backend": setup.run.backend.name()});
            Reply::new(String::new(), json).with_warnings(runner.warnings())
        };
        if !model.value_names().is_empty() {
            let scores = runner.evaluate_values(&data)?;
            let mut reply = blank(scores[0].samples);
            super::values::add_scores(&mut reply, ("Mean error", ""), &scores);
            return Ok(reply);
        } else if !model.object_names().is_empty() {
            let score = runner.evaluate_objects(&data)?;
            let mut reply = blank(score.samples);
            super::objects::add_score(&mut reply, ("F1", ""), &score);
            return Ok(reply);
        } else if model.novelty_grid().is_some() && model.class_names().is_empty() {
            let detection = runner.detect(&data)?;
            let mut reply = blank(detection.samples());
            add_detection(&mut reply, &detection);
            return Ok(reply);
        }
        let evaluation = runner.evaluate(&data)?;
        let class = |class: &ClassResult| json!({"name": class.name, "images": class.images, "accuracy": class.accuracy()});
        let json = json!({
            "test_images": evaluation.samples(),
            "per_class": evaluation.classes.iter().map(class).collect::<Vec<_>>(),
            "backend": setup.run.backend.name(),
        });
        let mut reply = Reply { text: by_class(&evaluation), json, warnings: runner.warnings() };
        add_accuracy(&mut reply, &evaluation);
        evaluation.detection.iter().for_each(|detection| add_detection(&mut reply, detection));
        Ok(reply)
    }
}

pub(super) fn by_class(evaluation: &Evaluation) -> String {
    let row = |class: &ClassResult| {
        let accuracy = class.accuracy().map_or("-".into(), percent);
        vec![class.name.clone(), class.images.to_string(), accuracy]
    };
    let header = evaluation
        .events
        .map_or(["Class", "Samples", "Accuracy"], |_| ["Class", "Events", "Caught"]);
    let shown = evaluation.classes.iter().filter(|it| evaluation.events.is_none() || it.images > 0);
    table(&header, shown.map(row)) + "\n"
}

pub(super) fn add_accuracy(reply: &mut Reply, evaluation: &Evaluation) {
    let &Evaluation { accuracy, unit, seen_in_training, is_on_training_data, .. } = evaluation;
    let title =
        if is_on_training_data { "Accuracy on its own training data" } else { "Test accuracy" };
    match &evaluation.events {
        Some(score) => add_events(
            reply,
            if is_on_training_data { "On its own training data" } else { "Test" },
            score,
        ),
        None => {
            reply.text +=
                &format!("{title}: {} of {} {unit}\n", percent(accuracy), evaluation.samples())
        }
    }
    (reply.json["test_accuracy"], reply.json["test_unit"]) = (accuracy.into(), unit.into());
    reply.json["seen_in_training"] = seen_in_training.into();
    reply.json["on_training_data"] = is_on_training_data.into();
    if let Some(balanced) = evaluation.balanced_accuracy() {
        reply.text += &format!("Balanced over its uneven classes: {}\n", percent(balanced));
        reply.json["test_balanced_accuracy"] = balanced.into();
    }
}
