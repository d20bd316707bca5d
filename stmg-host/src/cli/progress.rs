//! Progress on standard error: bars on a terminal, and a line for each finished step anywhere.

use std::io::Write;
use std::sync::{Mutex, PoisonError};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::settings::with_flags;
use crate::{Event, Monitor};
use stmg_base::text::printable;

pub(super) fn on_standard_error() -> Monitor {
    let current = Mutex::new(None::<ProgressBar>);
    Monitor::new(move |event| {
        let mut current = current.lock().unwrap_or_else(PoisonError::into_inner);
        match event {
            Event::Progress { step, done, total, .. } => {
                let step = printable(step);
                current.take_if(|bar| bar.message() != step);
                current.get_or_insert_with(|| bar(step, total)).set_position(done as u64);
            }
            Event::Line(line) => {
                *current = None;
                // A closed standard error is no reason to stop.
                let _ = writeln!(std::io::stderr(), "{}", printable(&with_flags(line)));
            }
            _ => {}
        }
    })
}

/// A bar that clears its line when it is dropped.
fn bar(step: String, total: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {percent:>3}%, {eta} left");
    ProgressBar::new(total as u64)
        .with_style(style.expect("the template is valid"))
        .with_message(step)
        .with_finish(ProgressFinish::AndClear)
}
