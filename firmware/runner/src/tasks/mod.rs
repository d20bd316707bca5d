//! The tasks. Each has a program of the same name in `chip/src/bin`.

mod calibrate;
mod classify;
mod layer;
mod learn;

use serde_json::Value;

use crate::Result;
use crate::board::Board;

#[derive(clap::Subcommand)]
pub enum Task {
    Classify(classify::Classify),
    Layer(layer::Layer),
    Learn(learn::Learn),
    #[command(hide = true)]
    Calibrate(calibrate::Calibrate),
}

impl Task {
    /// Returns the JSON object to print.
    pub fn run(self, board: Board) -> Result<Value> {
        match self {
            Self::Classify(task) => task.run(board),
            Self::Layer(task) => task.run(board),
            Self::Learn(task) => task.run(board),
            Self::Calibrate(task) => task.run(board),
        }
    }
}
