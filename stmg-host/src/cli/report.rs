//! `stmg report`.

use std::path::PathBuf;

use clap::Args;
use serde_json::json;
use stmg_base::text::{percent, printable_path};

use super::data_args::ModelAndData;
use super::{Reply, Setup};
use crate::{Disturbance, Result};

#[derive(Args)]
pub(super) struct Report {
    #[command(flatten)]
    input: ModelAndData,
    /// The HTML file to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// The training data, to show the samples most like each mistake [default: DATA's training
    /// split, if it has one]
    #[arg(long, value_name = "DATA")]
    train: Option<PathBuf>,
    /// A folder for the heat maps of a novelty head: one for each picture or recording
    #[arg(long, value_name = "DIR")]
    heat_maps: Option<PathBuf>,
}

impl Report {
    pub fn run(self, setup: &Setup) -> Result<Reply> {
        let (model, data) = self.input.open(setup)?;
        let train = self.input.open_training(self.train.as_deref(), &model, setup)?;
        let runner = setup.runner(&model)?;
        let maps =
            self.heat_maps.as_ref().map(|it| runner.write_heat_maps(&data, it)).transpose()?;
        let page = runner.write_report(&data, train.as_ref(), &self.out)?;
        let mut text = format!("Wrote {}\n", printable_path(&self.out));
        let mut json = json!({"images": data.len(), "backend": setup.run.backend.name()});
        if let Some(accuracy) = page.accuracy {
            text.extend(
                page.events.is_none().then(|| format!("Test accuracy: {}\n", percent(accuracy))),
            );
            json["test_accuracy"] = accuracy.into();
        }
        if let Some(accuracy) = page.train_accuracy {
            text += &format!("Accuracy on its own training data: {}\n", percent(accuracy));
            json["train_accuracy"] = accuracy.into();
        }
        json["seen_in_training"] = page.seen_in_training.into();
        if !page.disturbances.is_empty() {
            let row = |it: &Disturbance| json!({"name": it.name, "accuracy": it.accuracy});
            json["disturbances"] = page.disturbances.iter().map(row).collect();
        }
        if let Some((files, folder)) = maps.zip(self.heat_maps) {
            text += &format!("Wrote {files} files of heat maps to {}\n", printable_path(&folder));
            json["heat_maps"] = files.into();
        }
        let mut reply = Reply { text, json, warnings: runner.warnings() };
        page.events
            .iter()
            .for_each(|it| super::events::add_events(&mut reply, "In its streams", it));
        super::values::add_scores(&mut reply, ("Mean error", ""), &page.values);
        page.objects.iter().for_each(|it| super::objects::add_score(&mut reply, ("F1", ""), it));
        page.detection.iter().for_each(|it| super::novelty::add_detection(&mut reply, it));
        Ok(reply)
    }
}
