//! The tasks. Each has a program of the same name in `chip/src/bin`.

mod calibrate;
mod learn;

use serde_json::Value;

use crate::Result;
use crate::board::Board;

#[derive(clap::Subcommand)]
pub enum Task {
    Learn(learn::Learn),
    #[command(hide = true)]
    Calibrate(calibrate::Calibrate),
}

impl Task {
    /// Returns the JSON object to print.
    pub fn run(self, board: Board) -> Result<Value> {
        match self {
            Self::Learn(task) => task.run(board),
            Self::Calibrate(task) => task.run(board),
        }
    }
}
