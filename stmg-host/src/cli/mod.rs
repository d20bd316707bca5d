//! The `stmg` command: one file for each of its commands.

mod compare;
mod cost;
mod data_args;
mod demo;
mod eval;
mod events;
mod export;
mod extract;
mod group_args;
mod inspect;
mod int8;
mod interrupt;
mod listing;
mod novelty;
mod objects;
mod predict;
mod progress;
mod recipe;
mod reply;
mod report;
mod reproduce;
mod settings;
mod setup;
mod signal;
mod suggest;
mod train;
mod values;
mod verify;

use std::ffi::OsString;
use std::io::{Write, stderr, stdout};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Once;

use clap::{ArgMatches, CommandFactory, FromArgMatches, Parser, Subcommand};
use itertools::Itertools;
use stmg_core::Backend;

use crate::{Monitor, RunOptions};
use reply::Reply;
use setup::Setup;
use stmg_base::error::{Error, Result};
use stmg_base::output::is_standard_output;
use stmg_base::scratch::uninterrupted;
use stmg_base::text::printable;

/// Learn image features without labels, and run them on a desktop or a microcontroller
#[derive(Parser)]
#[command(name = "stmg", version, next_help_heading = "General")]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print the result as one line of JSON
    #[arg(long, global = true)]
    json: bool,
    /// Show no progress
    #[arg(long, short, global = true)]
    quiet: bool,
    /// Threads to use [default: one for each core]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Vector instructions: avx512, avx2, neon or portable [default: the fastest that the CPU has]
    #[arg(long, global = true, env = "STMG_BACKEND", value_name = "NAME", value_parser = backend)]
    backend: Option<Backend>,
    /// Convolve in f32, in place of the faster 16-bit integers
    #[arg(long, global = true)]
    exact: bool,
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
    /// List the unlabelled samples that are most worth labelling
    Suggest(suggest::Suggest),
    /// Set models side by side, and say whether their differences are more than chance
    Compare(compare::Compare),
    /// Write the features of each image as float32 NPY
    Extract(extract::Extract),
    /// Write a model in the form that a device takes
    Export(export::Export),
    /// Print what data is taken to mean, or a model's stages, classes, work, flash and RAM
    Inspect(inspect::Inspect),
    /// Print a preset's recipe, to edit and pass to `train --recipe`
    Recipe(recipe::PrintRecipe),
    /// Run a paper's experiment, and print the measured figures beside the published ones
    Reproduce(Box<reproduce::Reproduce>),
    /// Check every back end against golden files
    Verify(verify::Verify),
}

fn backend(name: &str) -> Result<Backend, String> {
    let found = Backend::available().find(|backend| backend.name() == name);
    found.ok_or_else(|| {
        format!("this CPU has {}", Backend::available().map(Backend::name).join(", "))
    })
}

impl Cli {
    /// Where the result goes to standard output, the reply goes to standard error.
    fn run(self, is_output_taken: bool) -> Result<()> {
        let Self { command, json, quiet, threads, backend, exact } = self;
        let mut run = RunOptions::default();
        (run.backend, run.exact) = (backend.unwrap_or_default(), exact);
        let monitor = if quiet { Monitor::default() } else { progress::on_standard_error() };
        let setup = &Setup::new(run, monitor);
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.map_or(0, usize::from));
        let pool = pool.build().map_err(|cause| Error::setting("threads", cause))?;
        let reply = pool.install(|| match command {
            Command::Demo(command) => command.run(setup),
            Command::Train(command) => command.run(setup),
            Command::Eval(command) => command.run(setup),
            Command::Predict(command) => command.run(setup, json),
            Command::Report(command) => command.run(setup),
            Command::Suggest(command) => command.run(setup, json),
            Command::Compare(command) => command.run(setup),
            Command::Extract(command) => command.run(setup),
            Command::Export(command) => command.run(setup),
            Command::Inspect(command) => command.run(setup),
            Command::Recipe(command) => command.run(),
            Command::Reproduce(command) => command.run(setup),
            Command::Verify(command) => command.run(json),
        })?;
        let out: &mut dyn Write = if is_output_taken { &mut stderr() } else { &mut stdout() };
        reply.with_remarks(setup.remarks()).print(json, out)
    }
}

/// An error quotes the word at fault, which the shell may have taken from a file's name.
fn parse(words: Vec<OsString>) -> ArgMatches {
    Cli::command().try_get_matches_from(&words).unwrap_or_else(|error| {
        let shown = words.iter().map(|word| printable(&word.to_string_lossy()));
        Cli::command().try_get_matches_from(shown).err().unwrap_or(error).exit()
    })
}

/// Runs the command that the process was started with.
pub fn main() -> ExitCode {
    ExitCode::from(run(std::env::args_os()))
}

/// Runs a command line, whose first word is the program, and gives its exit status.
pub fn run(words: impl IntoIterator<Item = OsString>) -> u8 {
    static HANDLER: Once = Once::new();
    HANDLER.call_once(interrupt::clean_up_on_signals);
    settings::spell_with(Cli::command);
    let matches = parse(Vec::from_iter(words));
    let out =
        matches.subcommand().and_then(|(_, flags)| flags.try_get_one::<PathBuf>("out").ok()?);
    let cli = Cli::from_arg_matches(&matches)
        .unwrap_or_else(|error| error.format(&mut Cli::command()).exit());
    let outcome = cli.run(out.is_some_and(|out| is_standard_output(out)));
    // After a signal, a file that has gone is no error: this waits for the end.
    match uninterrupted(|| outcome) {
        Ok(()) => 0,
        Err(error) => {
            let _ = writeln!(stderr(), "error: {}", settings::message(&error));
            1
        }
    }
}

#[cfg(test)]
#[test]
fn the_flags_are_consistent() {
    Cli::command().debug_assert();
}

#[cfg(test)]
#[test]
fn settings_become_flags_and_other_words_stay() {
    settings::spell_with(Cli::command);
    let text = "a ` name, `label_column` and `stmg eval`, `classifier_epochs` or `size";
    let spelled = "a ` name, --label-column and `stmg eval`, --classifier-epochs or `size";
    assert_eq!(settings::with_flags(text), spelled);
}
