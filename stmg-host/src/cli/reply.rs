//! What a command prints: text for people, or one line of JSON.

use std::io::{ErrorKind, Write};

use serde_json::Value;

use super::settings::with_flags;
use stmg_base::error::{InFile, Result};
use stmg_base::text::printable;
use stmg_base::text::{printable_json, printable_lines};

#[derive(Default)]
pub(super) struct Reply {
    pub text: String,
    /// An object, or null where the command has streamed its result to standard output itself.
    pub json: Value,
    /// As the library words them.
    pub warnings: Vec<String>,
}

impl Reply {
    pub fn new(text: String, json: Value) -> Self {
        Self { text, json, warnings: Vec::new() }
    }

    pub fn with_warnings(self, warnings: Vec<String>) -> Self {
        Self { warnings, ..self }
    }

    /// Adds how the data was understood to the JSON. People have been told already.
    pub fn with_remarks(mut self, remarks: Vec<String>) -> Self {
        if !self.json.is_null() && !remarks.is_empty() {
            self.json["remarks"] = remarks.into();
        }
        self
    }

    pub fn print(mut self, as_json: bool, out: &mut dyn Write) -> Result<()> {
        let warnings = spelled(&self.warnings);
        if as_json && !self.json.is_null() {
            self.json["warnings"] = warnings.into();
            return print_line(out, &printable_json(&self.json));
        }
        let printed = if self.text.is_empty() {
            Ok(())
        } else {
            print_line(out, &printable_lines(self.text.trim_end()))
        };
        for warning in warnings {
            let _ = writeln!(std::io::stderr(), "Warning: {}.", printable(&warning));
        }
        printed
    }
}

/// The library's warnings, with flags in place of settings.
pub(super) fn spelled(warnings: &[String]) -> Vec<String> {
    warnings.iter().map(|warning| with_flags(warning)).collect()
}

fn print_line(out: &mut dyn Write, text: &str) -> Result<()> {
    match writeln!(out, "{text}") {
        // A reader such as `head` has seen enough.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome.in_file("standard output"),
    }
}
