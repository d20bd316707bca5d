//! Progress on standard error: bars on a terminal, and a line for each finished step anywhere.

use std::fmt::Display;
use std::io::Write;

use indicatif::{ProgressBar, ProgressStyle};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Progress {
    pub shown: bool,
}

/// One step's bar.
pub(crate) struct Bar {
    bar: ProgressBar,
    progress: Progress,
}

impl Progress {
    pub fn say(self, line: impl Display) {
        if self.shown {
            // A closed standard error is no reason to stop.
            let _ = writeln!(std::io::stderr(), "{line}");
        }
    }

    pub fn bar(self, step: impl Display, length: usize) -> Bar {
        let bar = if self.shown { ProgressBar::new(length as u64) } else { ProgressBar::hidden() };
        let style = ProgressStyle::with_template("{msg} {wide_bar} {percent:>3}%, {eta} left")
            .expect("the template is valid");
        Bar { bar: bar.with_style(style).with_message(step.to_string()), progress: self }
    }
}

impl Bar {
    pub fn advance(&self, count: usize) {
        self.bar.inc(count as u64);
    }

    /// Replaces the bar with the step's outcome and the time that it took.
    pub fn finish(self, outcome: impl Display) {
        self.bar.finish_and_clear();
        let (step, seconds) = (self.bar.message(), self.bar.elapsed().as_secs_f32());
        self.progress.say(format_args!("{step}: {outcome} ({seconds:.1} s)"));
    }
}
