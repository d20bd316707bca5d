//! The desktop side of `firmware/run`: prepares a task's input, runs it on a board, and reports.

mod board;
mod job;
mod npy;
mod tasks;

use std::process::ExitCode;

use clap::Parser;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Builds a task for a board and runs it under QEMU. The last line printed is one JSON object.
#[derive(Parser)]
#[command(bin_name = "firmware/run", subcommand_value_name = "TASK")]
#[command(subcommand_help_heading = "Tasks", disable_help_subcommand = true)]
struct Arguments {
    board: board::Board,
    #[command(subcommand)]
    task: tasks::Task,
}

fn main() -> ExitCode {
    let Arguments { board, task } = Arguments::parse();
    match task.run(board) {
        Ok(report) => {
            println!("{report}");
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
