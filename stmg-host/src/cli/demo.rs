//! `stmg demo`.

use std::path::PathBuf;

use clap::Args;
use serde_json::json;
use stmg_base::output::OutputFile;
use stmg_base::text::percent;
use stmg_data::generated;

use super::{Reply, Setup, eval};
use crate::{Recipe, Result, train};

const TRAINING_IMAGES: usize = 3000;
const TEST_IMAGES: usize = 1200;

#[derive(Args)]
pub(super) struct Demo {
    /// Also save the model
    #[arg(long, value_name = "MODEL")]
    out: Option<PathBuf>,
    /// The seed of the images and of training
    #[arg(long, default_value_t = 0, value_name = "N")]
    seed: u64,
}

impl Demo {
    pub fn run(self, setup: &Setup) -> Result<Reply> {
        let file = self.out.map(OutputFile::create).transpose()?;
        setup.monitor.say(format_args!(
            "Generating {TRAINING_IMAGES} training and {TEST_IMAGES} test images of six figures"
        ));
        let data = generated(TRAINING_IMAGES, self.seed);
        let model = train(&data, &Recipe::preset("tiny")?, &setup.train_options(self.seed))?;
        let evaluation = setup.runner(&model)?.evaluate(&generated(TEST_IMAGES, !self.seed))?;
        file.map_or(Ok(()), |file| file.write_all_and_commit(model.bytes()))?;
        let advice = "For real ones: stmg train cifar10 --out cifar.stmg";
        let (classes, share) = (eval::by_class(&evaluation), percent(evaluation.accuracy));
        let text = format!("{classes}Test accuracy: {share}, on generated images.\n{advice}");
        let (accuracy, backend) = (evaluation.accuracy, setup.run.backend.name());
        Ok(Reply::new(
            text,
            json!({"data": "generated", "test_accuracy": accuracy, "backend": backend}),
        ))
    }
}
