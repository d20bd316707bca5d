//! Learning what is normal on the chip, and raising alarms there.

use std::path::PathBuf;

use serde_json::{Value, json};
use stmg_core::{Model, Shape, WatcherOptions};

use super::learn::write_whole;
use crate::Result;
use crate::board::Board;
use crate::job::Job;
use crate::npy::{self, Samples};

/// Learns what is normal from the training split on the chip, and scores the test split there
#[derive(clap::Args)]
pub struct Watch {
    /// A folder with train_x.npy, test_x.npy and test_y.npy. The normal labels are those of
    /// train_y.npy, or else 0
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The number of filters [default: 16]
    #[arg(long)]
    filters: Option<usize>,
    /// The share of normal samples that may raise an alarm, as in 1% or 0.01
    #[arg(long, value_name = "SHARE", default_value = "1%", value_parser = share)]
    false_alarms: f32,
    /// Keep the model file that the chip wrote
    #[arg(long, value_name = "MODEL")]
    out: Option<PathBuf>,
}

impl Watch {
    pub fn run(self, board: Board) -> Result<Value> {
        let (path, folder) = (|name| self.folder.join(name), self.folder.display());
        let mut train = Samples::read(&path("train_x.npy"))?;
        let mut test = Samples::read(&path("test_x.npy"))?;
        if test.shape != train.shape {
            let (test, train) = (test.shape, train.shape);
            let cause = format!("test_x.npy has samples of {test}, but train_x.npy of {train}");
            return Err(format!("{folder}: {cause}").into());
        }
        train.widen();
        test.widen();
        let (count, labels) =
            (train.iter().len(), npy::labels(&path("test_y.npy"), test.iter().len())?);
        let normal = match path("train_y.npy") {
            path if path.exists() => npy::labels(&path, count)?,
            _ => vec![0],
        };

        let (shape, options) = (train.shape, self.options(train.shape, count as u32));
        let storage_bytes = options.storage_bytes().map_err(|cause| {
            format!("{folder}: cannot learn from {count} samples of {shape}: {cause}")
        })?;
        let job = Job {
            program: "watch",
            constants: &[
                ("HEIGHT", options.input.height),
                ("WIDTH", options.input.width),
                ("CHANNELS", options.input.channels),
                ("FILTERS", options.filters),
                ("FILTER_SAMPLES", options.filter_samples as usize),
                ("NORMAL_SAMPLES", options.normal_samples as usize),
                ("THRESHOLD_SAMPLES", options.threshold_samples as usize),
                ("FALSE_ALARM_BITS", options.false_alarms.to_bits() as usize),
            ],
            input: &[train.bytes, test.bytes].concat(),
            buffer_bytes: storage_bytes + 4 * shape.values(),
            ..Job::default()
        };
        let outcome = job.run(board)?;

        let (scores, file) = outcome.output.split_at(4 * labels.len());
        Model::parse(file)?;
        if let Some(path) = &self.out {
            write_whole(path, file).map_err(|cause| format!("{}: {cause}", path.display()))?;
        }
        let (mut good, mut others) = (Vec::new(), Vec::new());
        for (&word, label) in scores.as_chunks().0.iter().zip(&labels) {
            if normal.contains(label) { &mut good } else { &mut others }
                .push(f32::from_le_bytes(word));
        }
        let alarms = |scores: &[f32]| mean(scores, |score| f64::from(score > 1.0));
        let beats = |score, other| f64::from(score > other).midpoint(f64::from(score >= other));
        Ok(json!({
            "auroc": mean(&others, |score| mean(&good, |other| beats(score, other))),
            "detected": alarms(&others),
            "false_alarms": alarms(&good),
            "ram_bytes": outcome.ram_bytes,
            "flash_bytes": outcome.flash_bytes,
            "instructions": outcome.instructions / (count + labels.len()) as u64,
            "state_bytes": options.state_bytes()?,
            "model_bytes": file.len(),
        }))
    }

    /// The `count` samples are shared among the three steps.
    fn options(&self, shape: Shape, count: u32) -> WatcherOptions {
        // An array of steps × a few channels is a sensor's window, and no picture.
        let Shape { height, width, channels } = shape;
        let is_series = channels == 1 && width <= 16 && height >= 6 * width;
        let mut options =
            WatcherOptions::new(if is_series { Shape::new(1, height, width) } else { shape });
        options.filters = self.filters.unwrap_or(options.filters);
        options.false_alarms = self.false_alarms;
        options.filter_samples = count / 6;
        options.threshold_samples =
            (count / 3).max(self.false_alarms.recip() as u32).min(count / 2);
        options.normal_samples = count - options.filter_samples - options.threshold_samples;
        options
    }
}

/// Of no scores it is NaN, which JSON has as null.
fn mean(scores: &[f32], term: impl Fn(f32) -> f64) -> f64 {
    scores.iter().map(|&score| term(score)).sum::<f64>() / scores.len() as f64
}

fn share(text: &str) -> std::result::Result<f32, &'static str> {
    let (number, unit) = text.strip_suffix('%').map_or((text, 1.0), |number| (number, 100.0));
    number.parse::<f32>().map(|share| share / unit).map_err(|_| "expected a share like 1% or 0.01")
}
