//! Labels of parts of a recording, and Audacity's text file of them.

use std::path::PathBuf;

use stmg_base::error::{Error, InFile, Result};

use super::file::File;
use super::number::with_either_mark;
use super::text::Text;

/// The lines that may come before a track's first, for it to be taken as a damaged one.
const MOST_JUNK: usize = 5;

/// A part of a recording, and its label.
#[derive(Clone, Debug)]
pub struct Span {
    /// Its start and its end.
    pub bounds: [f64; 2],
    /// Whether those count the recording's own rows, and not seconds.
    pub is_in_rows: bool,
    /// It may be empty.
    pub label: String,
    /// The file that gives it, and its place there.
    pub origin: (PathBuf, String),
}

impl Span {
    pub fn error(&self, cause: impl std::fmt::Display) -> Error {
        Error::file(&self.origin.0, format!("{}: {cause}", self.origin.1))
    }
}

/// A start, an end and a label, between tabs. A label for a point may lack its end.
fn parse(line: &str) -> Option<([f64; 2], &str)> {
    let mut fields = line.splitn(3, if line.contains('\t') { '\t' } else { ' ' }).map(str::trim);
    let start = with_either_mark(fields.next()?)?;
    let second = fields.next()?;
    Some(match with_either_mark(second) {
        Some(end) => ([start, end], fields.next().unwrap_or_default()),
        None if fields.next().is_some() && line.contains('\t') => return None,
        None => ([start; 2], second),
    })
}

fn is_header(line: &str) -> bool {
    line.contains('\t') && !line.starts_with(|it: char| it.is_ascii_digit())
}

/// `None` if the file does not start as a track does. An empty one is a track with no labels.
pub fn read(file: &File) -> Result<Option<Vec<Span>>> {
    let (mut lines, mut spans) = (Text::open(file)?.lines()?, Vec::new());
    let mut junk = Vec::<String>::new();
    let refusal = |place: &str| file.error(format!("{place}: is not a start, an end and a label"));
    loop {
        let place = format!("line {}", lines.number + 1);
        let Some(line) = lines.next().in_file(&file.path)? else {
            return match junk.first() {
                None => Ok(Some(spans)),
                Some(_) if spans.len() <= junk.len() => Ok(None),
                Some(place) => Err(refusal(place)),
            };
        };
        // A backslash leads the range of frequencies of the label above.
        if line.trim().is_empty() || line.starts_with('\\') {
            continue;
        }
        let parsed = parse(line).filter(|(_, label)| !label.contains('\t'));
        match parsed.filter(|_| line.contains('\t') || !spans.is_empty() || line.contains('.')) {
            Some((bounds, label)) => {
                let origin = (file.path.clone(), place);
                spans.push(Span { bounds, is_in_rows: false, label: label.into(), origin });
            }
            // A table has a header, and prose goes on.
            None if spans.is_empty() && (is_header(line) || junk.len() == MOST_JUNK) => {
                return Ok(None);
            }
            None if spans.is_empty() || !junk.is_empty() => junk.push(place),
            None => return Err(refusal(&place)),
        }
    }
}
