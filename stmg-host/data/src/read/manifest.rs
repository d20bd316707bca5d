//! Edge Impulse's lists of an export's files: `info.labels` and `structured_labels.labels`.

use std::collections::BTreeMap;
use std::io::BufReader;
use std::path::PathBuf;

use serde::Deserialize;
use stmg_base::error::Result;

use super::boxes::{Boxed, ImpulseBox};
use super::file::File;
use super::track::Span;

pub const NAMES: [&str; 2] = ["info.labels", "structured_labels.labels"];

/// What the list says of one file.
pub struct Listed {
    pub path: PathBuf,
    pub label: Option<String>,
    pub spans: Vec<Span>,
    pub is_for_testing: bool,
    pub boxes: Option<Vec<Boxed>>,
}

impl Listed {
    pub fn has_boxes(&self) -> bool {
        self.boxes.as_ref().is_some_and(|all| !all.is_empty())
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Manifest {
    #[serde(default)]
    files: Vec<Entry>,
    #[serde(default)]
    structured_labels: BTreeMap<String, Vec<Part>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Entry {
    path: String,
    category: String,
    label: Option<Label>,
    bounding_boxes: Option<Vec<ImpulseBox>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Label {
    r#type: String,
    label: Option<String>,
    labels: Vec<Part>,
}

/// By Edge Impulse's API, both indices count the recording's rows, and the last is included.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Part {
    start_index: f64,
    end_index: f64,
    label: String,
}

pub fn read(file: &File) -> Result<Vec<Listed>> {
    let manifest: Manifest = serde_json::from_reader(BufReader::new(file.open()?))
        .map_err(|cause| file.error(format!("cannot be read as Edge Impulse's labels: {cause}")))?;
    let structured = manifest.structured_labels.into_iter().map(|(path, labels)| Entry {
        path,
        label: Some(Label { labels, ..Label::default() }),
        ..Entry::default()
    });
    let listed = |entry: Entry| {
        let Label { r#type, label, labels } = entry.label.unwrap_or_default();
        let span = |part: Part| Span {
            bounds: [part.start_index, part.end_index + 1.0],
            is_in_rows: true,
            label: part.label,
            origin: (file.path.clone(), entry.path.clone()),
        };
        Listed {
            path: file.path.with_file_name(entry.path.replace('\\', "/").trim_start_matches("./")),
            label: label.filter(|label| r#type == "label" && !label.is_empty()),
            spans: labels.into_iter().map(span).collect(),
            is_for_testing: entry.category == "testing",
            boxes: entry.bounding_boxes.map(|all| all.into_iter().map(ImpulseBox::boxed).collect()),
        }
    };
    Ok(manifest.files.into_iter().chain(structured).map(listed).collect())
}
