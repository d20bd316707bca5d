//! The `stmg` command: one file for each of its commands.

mod data_args;
mod demo;
mod eval;
mod export;
mod extract;
mod group_args;
mod inspect;
mod listing;
mod overrides;
mod predict;
mod recipe;
mod reply;
mod report;
mod reproduce;
mod train;
mod verify;

use std::io::Write;
use std::process::ExitCode;

use clap::{Args, Parser, Subcommand};
use stmg_core::Backend;

pub(crate) use reply::{Reply, percent, table};

use crate::error::{Error, Result};
use crate::options::RunOptions;

/// Learn image features without labels, and run them on a desktop or a microcontroller
#[derive(Parser)]
#[command(name = "stmg", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    common: Common,
}

#[derive(Subcommand)]
enum Command {
    /// Run the whole job on generated images, offline
    Demo(demo::Demo),
    /// Learn filters without labels, and then a classifier
    Train(Box<train::Train>),
    /// Measure a model's accuracy, overall and for each class
    Eval(eval::Eval),
    /// List each image's class, and the confidence in it
    Predict(predict::Predict),
    /// Write one HTML page on a model and how it does on some data
    Report(report::Report),
    /// Write the features of each image as float32 NPY
    Extract(extract::Extract),
    /// Write a model in the form that a device takes
    Export(export::Export),
    /// Print a model's stages and classes, and the work, flash and RAM that it takes
    Inspect(inspect::Inspect),
    /// Print a preset's recipe, to edit and pass to `train --recipe`
    Recipe(recipe::PrintRecipe),
    /// Run a paper's experiment, and print the measured figures beside the published ones
    Reproduce(Box<reproduce::Reproduce>),
    /// Check every back end against golden files
    Verify(verify::Verify),
}

/// The flags that every command takes.
#[derive(Args)]
#[command(next_help_heading = "General")]
struct Common {
    /// Print the result as one line of JSON
    #[arg(long, global = true)]
    json: bool,
    /// Show no progress
    #[arg(long, short, global = true)]
    quiet: bool,
    /// Threads to use [default: one for each core]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Vector instructions: avx512, avx2 or portable [default: the fastest that the CPU has]
    #[arg(long, global = true, env = "STMG_BACKEND", value_name = "NAME", value_parser = backend)]
    backend: Option<Backend>,
    /// Convolve in f32, in place of the faster 16-bit integers
    #[arg(long, global = true)]
    exact: bool,
}

fn backend(name: &str) -> Result<Backend, String> {
    Backend::available().find(|backend| backend.name() == name).ok_or_else(|| {
        let names: Vec<_> = Backend::available().map(Backend::name).collect();
        format!("this CPU has {}", names.join(", "))
    })
}

impl Cli {
    fn run(self) -> Result<()> {
        let Common { json, quiet, threads, backend, exact } = self.common;
        let run =
            &RunOptions { backend: backend.unwrap_or_default(), exact, show_progress: !quiet };
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.map_or(0, usize::from));
        let pool = pool.build().map_err(|cause| Error::setting("--threads", cause))?;
        let reply = pool.install(|| match self.command {
            Command::Demo(command) => command.run(run),
            Command::Train(command) => command.run(run),
            Command::Eval(command) => command.run(run),
            Command::Predict(command) => command.run(run, json),
            Command::Report(command) => command.run(run),
            Command::Extract(command) => command.run(run),
            Command::Export(command) => command.run(),
            Command::Inspect(command) => command.run(),
            Command::Recipe(command) => command.run(),
            Command::Reproduce(command) => command.run(run),
            Command::Verify(command) => command.run(json),
        })?;
        reply.print(json)
    }
}

/// Runs the command that the process was started with.
pub fn main() -> ExitCode {
    match Cli::parse().run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            let lines: Vec<_> = error.to_string().lines().map(reply::printable).collect();
            let _ = writeln!(std::io::stderr(), "error: {}", lines.join("\n"));
            ExitCode::FAILURE
        }
    }
}

#[cfg(test)]
#[test]
fn the_flags_are_consistent() {
    <Cli as clap::CommandFactory>::command().debug_assert();
}
