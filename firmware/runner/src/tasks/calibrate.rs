//! A known amount of work, against which the frame's measurements are checked.

use serde_json::{Value, json};

use crate::Result;
use crate::board::Board;
use crate::job::Job;

/// Spends a known number of instructions and bytes of stack
#[derive(clap::Args)]
pub struct Calibrate {
    #[arg(value_parser = clap::value_parser!(u32).range(2..))]
    instructions: u32,
    buffer_bytes: usize,
}

impl Calibrate {
    pub fn run(self, board: Board) -> Result<Value> {
        let job = Job {
            program: "calibrate",
            constants: &[("BUFFER_BYTES", self.buffer_bytes)],
            input: &(self.instructions / 2).to_le_bytes(),
            buffer_bytes: self.buffer_bytes,
            ..Job::default()
        };
        let outcome = job.run(board)?;
        Ok(json!({
            "instructions": outcome.instructions,
            "ram_bytes": outcome.ram_bytes,
            "flash_bytes": outcome.flash_bytes,
        }))
    }
}
