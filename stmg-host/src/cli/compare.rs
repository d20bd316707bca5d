//! `stmg compare`.

use std::path::PathBuf;

use clap::Args;
use itertools::Itertools;
use serde_json::json;

use super::data_args::DataArgs;
use super::{Reply, Setup};
use crate::{Compared, Comparison, Model, Result, Runner, compare, data};
use stmg_base::text::{percent, table};

#[derive(Args)]
pub(super) struct Compare {
    #[command(flatten)]
    data: DataArgs,
    /// Model files, f32 or int8
    #[arg(value_name = "MODEL", required = true)]
    models: Vec<PathBuf>,
}

impl Compare {
    pub fn run(self, setup: &Setup) -> Result<Reply> {
        let models = self.models.iter().map(Model::open).collect::<Result<Vec<_>>>()?;
        let (mut runners, mut data) = (Vec::new(), Vec::new());
        for model in &models {
            let own = data::open_test(&self.data.data, &self.data.options(setup).for_model(model))?;
            setup.tell_of(&own);
            data.push(own);
            runners.push(setup.runner(model)?);
        }
        let comparison = compare(&Vec::from_iter(runners.iter().zip(&data)))?;
        let warnings = runners.iter().flat_map(Runner::warnings).unique().collect();
        Ok(self.reply(&comparison).with_warnings(warnings))
    }

    fn reply(&self, Comparison { models, scenes, .. }: &Comparison) -> Reply {
        let named = || self.models.iter().map(|path| path.display().to_string()).zip(models);
        let entry = |(name, model): (String, &Compared)| {
            let mut entry = json!({
                "model": name,
                "test_accuracy": model.accuracy,
                "test_images": model.samples,
                "flash_bytes": model.footprint.flash_bytes,
                "ram_bytes": model.footprint.ram_bytes(),
                "multiply_adds": model.multiply_adds,
                "p_value": model.p_value,
                "worse": model.is_worse(),
            });
            model.events.iter().for_each(|score| super::events::add_keys(&mut entry, score));
            entry
        };
        let row = |(name, model): (String, &Compared)| {
            let sizes = [model.footprint.flash_bytes, model.footprint.ram_bytes()];
            let [flash, ram] = sizes.map(|bytes| bytes.to_string());
            let work = model.multiply_adds.to_string();
            let events = model
                .events
                .map(|it| format!("{} of {}, {} false", it.caught, it.expected, it.false_events));
            vec![name, events.unwrap_or(percent(model.accuracy)), flash, ram, work, verdict(model)]
        };
        let score = if models[0].events.is_some() { "Events caught" } else { "Accuracy" };
        let header = ["Model", score, "Flash", "RAM", "Multiply-adds", "Against the best"];
        let text = format!(
            "{}\nEach row is of its file as it is, f32 or int8, without code or stack. The test is \
             paired, over {scenes} distinct scenes or groups.",
            table(&header, named().map(row)),
        );
        Reply::new(text, json!({"models": Vec::from_iter(named().map(entry)), "scenes": scenes}))
    }
}

fn verdict(model: &Compared) -> String {
    match model.p_value {
        None => "the best".into(),
        Some(..0.001) => "worse (p < 0.001)".into(),
        Some(p) if model.is_worse() => format!("worse (p = {p:.3})"),
        Some(p) => format!("may be chance (p = {p:.2})"),
    }
}
