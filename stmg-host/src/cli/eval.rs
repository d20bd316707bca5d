//! `stmg eval`.

use clap::Args;
use serde_json::json;

use super::data_args::ModelAndData;
use super::{Reply, percent, table};
use crate::error::Result;
use crate::model::{ClassResult, Evaluation};
use crate::options::RunOptions;

#[derive(Args)]
pub(super) struct Eval {
    #[command(flatten)]
    input: ModelAndData,
    /// Score each image alone, even if the model lets its mirror image vote
    #[arg(long)]
    no_mirror_vote: bool,
}

impl Eval {
    pub fn run(self, run: &RunOptions) -> Result<Reply> {
        let (mut model, data) = self.input.open()?;
        if self.no_mirror_vote {
            model = model.without_mirror_vote()?;
        }
        let evaluation = model.runner(run)?.evaluate(&data)?;
        let class = |class: &ClassResult| json!({"name": class.name, "images": class.images, "accuracy": class.accuracy()});
        let json = json!({
            "test_accuracy": evaluation.accuracy,
            "test_images": data.len(),
            "per_class": evaluation.classes.iter().map(class).collect::<Vec<_>>(),
            "backend": run.backend.name(),
        });
        Ok(Reply { text: describe(&evaluation), json })
    }
}

pub(super) fn describe(evaluation: &Evaluation) -> String {
    let row = |class: &ClassResult| {
        let accuracy = class.accuracy().map_or("-".into(), percent);
        vec![class.name.clone(), class.images.to_string(), accuracy]
    };
    let classes = table(&["Class", "Images", "Accuracy"], evaluation.classes.iter().map(row));
    format!("{classes}\nTest accuracy: {}", percent(evaluation.accuracy))
}
