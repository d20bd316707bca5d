//! The instructions that int8 models take on a board, beside the steps that the estimate counts.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::about;
use crate::Result;
use crate::board::Board;
use crate::job::Job;

/// For a model, its sample, its scratch and its stream.
const BUFFER_BYTES: usize = 3 << 20;

/// Counts each model's instructions for one sample or hop, for benches/instructions.py
#[derive(clap::Args)]
pub struct Count {
    /// Int8 files. Beside each is NAME.sample: interleaved bytes, or for a signal floats
    models: Vec<PathBuf>,
}

impl Count {
    pub fn run(self, board: Board) -> Result<Value> {
        let read = |path: &PathBuf| fs::read(path).map_err(|cause| about(path, cause));
        let (mut input, mut turns) = (Vec::new(), Vec::new());
        for path in &self.models {
            let (file, sample) = (read(path)?, read(&path.with_extension("sample"))?);
            turns.push(Value::from_iter(stmg_host::Model::from_bytes(&file)?.chip_turns()));
            input.extend([&file, &sample].iter().flat_map(|it| (it.len() as u32).to_le_bytes()));
            input.extend([file, sample].concat());
        }
        let job = Job {
            program: "count",
            constants: &[("WORDS", BUFFER_BYTES / 4)],
            input: &input,
            buffer_bytes: BUFFER_BYTES,
            ..Job::default()
        };
        let (output, mut before) = (job.run(board)?.output, 0);
        let totals = output.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word));
        let counts = totals.map(|total| total - std::mem::replace(&mut before, total));
        Ok(json!({"instructions": counts.collect::<Vec<_>>(), "turns": turns}))
    }
}
