//! The tasks. Each has a program of the same name in `chip/src/bin`.

mod calibrate;
mod classify;
mod count;
mod generated;
mod layer;
mod learn;
mod listen;
mod teach;
mod watch;

use std::path::Path;

use serde_json::{Value, json};
use stmg_core::{Error, Int8Model};

use crate::Result;
use crate::board::Board;

#[derive(clap::Subcommand)]
pub enum Task {
    Classify(classify::Classify),
    Listen(listen::Listen),
    Layer(layer::Layer),
    Learn(learn::Learn),
    Teach(teach::Teach),
    Watch(watch::Watch),
    #[command(hide = true)]
    Generated(generated::Generated),
    #[command(hide = true)]
    Calibrate(calibrate::Calibrate),
    #[command(hide = true)]
    Count(count::Count),
}

impl Task {
    /// Returns the JSON object to print.
    pub fn run(self, board: Board) -> Result<Value> {
        match self {
            Self::Classify(task) => task.run(board),
            Self::Listen(task) => task.run(board),
            Self::Layer(task) => task.run(board),
            Self::Learn(task) => task.run(board),
            Self::Generated(task) => task.run(board),
            Self::Teach(task) => task.run(board),
            Self::Watch(task) => task.run(board),
            Self::Calibrate(task) => task.run(board),
            Self::Count(task) => task.run(board),
        }
    }
}

/// The int8 model in `file`, which was read from `path`.
fn int8_model<'a>(path: &Path, file: &'a [u8]) -> Result<Int8Model<'a>> {
    Ok(Int8Model::parse(file).map_err(|cause| match cause {
        Error::WrongPrecision => about(path, "run `stmg export --format int8` first"),
        cause => about(path, cause),
    })?)
}

/// What `stmg inspect` expects of the Rust on a Cortex-M4.
fn estimate(file: &[u8]) -> Result<Value> {
    let cost =
        stmg_host::Model::from_bytes(file)?.chip_cost().ok_or("the model has no int8 form")?;
    Ok(json!({
        "instructions": cost.instructions,
        "instructions_per_second": cost.instructions_per_second,
        "ram_bytes": cost.ram_bytes,
        "code_bytes": cost.library_bytes,
    }))
}

fn about(path: &Path, cause: impl std::fmt::Display) -> String {
    format!("{}: {cause}", path.display())
}
