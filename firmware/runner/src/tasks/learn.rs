//! Learning a whole model on the chip.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use stmg_core::{LearnerOptions, Model};

use crate::Result;
use crate::board::Board;
use crate::job::Job;
use crate::npy::{self, Samples};

/// Learns filters and classes on the chip, and scores the test split there
#[derive(clap::Args)]
pub struct Learn {
    /// A folder with train_x.npy, train_y.npy, test_x.npy and test_y.npy
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Start from the options for spectrograms that take least RAM, or from the usual ones [default:
    /// compact, for samples of one channel that are taller than wide]
    #[arg(long, value_name = "BOOL")]
    compact: Option<bool>,
    /// The number of filters [default: 16, or compact 13]
    #[arg(long)]
    filters: Option<usize>,
    /// The side of a patch [default: 5]
    #[arg(long)]
    patch: Option<usize>,
    /// The cells that responses are summed in [default: 2x3, or compact 1x4]
    #[arg(long, value_name = "ROWSxCOLUMNS", value_parser = grid)]
    grid: Option<[usize; 2]>,
    /// Keep the model file that the chip wrote
    #[arg(long, value_name = "MODEL")]
    out: Option<PathBuf>,
}

impl Learn {
    pub fn run(self, board: Board) -> Result<Value> {
        let (mut train, train_labels) = self.split("train")?;
        let (mut test, test_labels) = self.split("test")?;
        let folder = self.folder.display();
        if test.shape != train.shape {
            let (test, train) = (test.shape, train.shape);
            let cause = format!("test_x.npy has samples of {test}, but train_x.npy of {train}");
            return Err(format!("{folder}: {cause}").into());
        }
        if test.value_bytes != train.value_bytes {
            train.widen();
            test.widen();
        }
        let classes = Vec::from_iter(BTreeSet::from_iter(train_labels.iter().copied()));
        if let Some(label) = test_labels.iter().find(|label| !classes.contains(label)) {
            let cause = format!("test_y.npy has the class {label}, which train_y.npy lacks");
            return Err(format!("{folder}: {cause}").into());
        }
        let names: Vec<_> = classes.iter().map(i64::to_string).collect();
        let name_bytes = names.concat().len();

        let is_like_a_spectrogram =
            train.shape.channels == 1 && train.shape.height > train.shape.width;
        let is_compact = self.compact.unwrap_or(is_like_a_spectrogram);
        let start = if is_compact { LearnerOptions::compact } else { LearnerOptions::new };
        let mut options = start(train.shape, classes.len());
        options.filters = self.filters.unwrap_or(options.filters);
        options.patch = self.patch.unwrap_or(options.patch);
        options.grid = self.grid.unwrap_or(options.grid);
        let storage_bytes = options.storage_bytes().map_err(|cause| {
            let (count, shape) = (classes.len(), train.shape);
            format!("{folder}: cannot learn {count} classes from samples of {shape}: {cause}")
        })?;

        let counts = [train_labels.len(), train_labels.len(), test_labels.len()];
        let mut input = counts.map(|count| (count as u32).to_le_bytes()).concat();
        input.extend(&train.bytes);
        for (sample, label) in train.iter().zip(&train_labels) {
            input.extend(sample);
            input.extend((classes.partition_point(|class| class < label) as u32).to_le_bytes());
        }
        input.extend(&test.bytes);

        let (sample_bytes, names) = (train.shape.values() * train.value_bytes, names.join("\n"));
        let job = Job {
            program: "learn",
            constants: &[
                ("HEIGHT", train.shape.height),
                ("WIDTH", train.shape.width),
                ("CHANNELS", train.shape.channels),
                ("VALUE_BYTES", train.value_bytes),
                ("CLASSES", classes.len()),
                ("NAME_BYTES", name_bytes),
                ("IS_COMPACT", is_compact.into()),
                ("PATCH", options.patch),
                ("FILTERS", options.filters),
                ("GRID_ROWS", options.grid[0]),
                ("GRID_COLUMNS", options.grid[1]),
            ],
            embedded: names.as_bytes(),
            input: &input,
            buffer_bytes: storage_bytes + sample_bytes,
        };
        let outcome = job.run(board)?;

        let (answers, file) = outcome.output.split_at(4 * test_labels.len());
        Model::parse(file)?;
        if let Some(path) = &self.out {
            write_whole(path, file).map_err(|cause| format!("{}: {cause}", path.display()))?;
        }
        let answers = answers.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word) as usize);
        let right = answers.zip(&test_labels).filter(|&(class, &label)| classes[class] == label);
        Ok(json!({
            "test_accuracy": right.count() as f64 / test_labels.len() as f64,
            "ram_bytes": outcome.ram_bytes,
            "flash_bytes": outcome.flash_bytes,
            "instructions": outcome.instructions / train_labels.len() as u64,
            "state_bytes": options.state_bytes()?,
            "model_bytes": file.len(),
        }))
    }

    fn split(&self, name: &str) -> Result<(Samples, Vec<i64>)> {
        let samples = Samples::read(&self.folder.join(format!("{name}_x.npy")))?;
        let labels = npy::labels(&self.folder.join(format!("{name}_y.npy")), samples.iter().len())?;
        Ok((samples, labels))
    }
}

fn grid(text: &str) -> std::result::Result<[usize; 2], &'static str> {
    let (rows, columns) = text.split_once('x').unwrap_or((text, text));
    let sides = rows.parse().ok().zip(columns.parse().ok());
    sides.map(Into::into).ok_or("expected one number, or two as in 2x3")
}

pub(super) fn write_whole(path: &Path, bytes: &[u8]) -> Result<()> {
    let folder = tempfile::tempdir_in(path.parent().unwrap_or(path))?;
    let draft = folder.path().join("model");
    fs::write(&draft, bytes)?;
    Ok(fs::rename(draft, path)?)
}
