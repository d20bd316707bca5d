//! Checking every back end against golden files: answers that numpy computed in `f64`.
//!
//! The generator draws again until each patch's last winner leads by 10⁻⁴, far more than `f32`
//! can blur. So no tie is near, and winners must match exactly.

mod check;
mod features;
mod log_mel;
mod preprocess;
mod sgd;
mod sparse_filtering;
mod sparsity;
mod table;
mod targets;

use std::fs;
use std::path::Path;

use serde::Serialize;
use stmg_core::Backend;

use check::Case;
pub use check::Check;
use stmg_base::error::{Error, InFile, Result};

const MOST_FILE_BYTES: u64 = 16 << 20;

type Verifier = fn(&Path) -> Result<Vec<Check>>;

const FILES: &[(&str, Verifier)] = &[
    ("preprocess.json", verify_file::<preprocess::Preprocess>),
    ("targets.json", verify_file::<targets::Targets>),
    ("sgd.json", verify_file::<sgd::Sgd>),
    ("features.json", verify_file::<features::Features>),
    ("sparse_filtering.json", verify_file::<sparse_filtering::Filtering>),
    ("sparsity.json", verify_file::<sparsity::Measures>),
    ("log_mel.json", verify_file::<log_mel::Spectrogram>),
];

/// How every back end did on a folder of golden files.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Verification {
    /// One for each file and back end.
    pub checks: Vec<Check>,
    /// The JSON files in the folder that are not of a known kind.
    pub not_checked: Vec<String>,
    /// The golden files that the folder lacks.
    pub missing: Vec<&'static str>,
}

impl Verification {
    /// The first mismatch, as an error about its file in `folder`.
    pub fn failure(&self, folder: &Path) -> Option<Error> {
        self.checks.iter().find_map(|Check { file, backend, first_mismatch, .. }| {
            let cause = format!("mismatch on {backend} in {}", first_mismatch.as_ref()?);
            Some(Error::file(folder.join(file), cause))
        })
    }
}

/// Checks every back end against the golden files in `folder`.
pub fn verify(folder: &Path) -> Result<Verification> {
    let mut names = Vec::new();
    for entry in fs::read_dir(folder).in_file(folder)? {
        names.push(entry.in_file(folder)?.file_name().to_string_lossy().into_owned());
    }
    let mut verification = Verification::default();
    for &(name, verify_file) in FILES {
        if names.iter().any(|present| present == name) {
            verification.checks.extend(verify_file(&folder.join(name))?);
        } else {
            verification.missing.push(name);
        }
    }
    if verification.checks.is_empty() {
        let wanted = verification.missing.join(", ");
        return Err(Error::file(folder, format!("has no golden file to check: {wanted}")));
    }
    names.retain(|name| name.ends_with(".json") && FILES.iter().all(|(known, _)| known != name));
    names.sort();
    Ok(Verification { not_checked: names, ..verification })
}

fn verify_file<C: Case>(path: &Path) -> Result<Vec<Check>> {
    let metadata = fs::metadata(path).in_file(path)?;
    if !metadata.is_file() || metadata.len() > MOST_FILE_BYTES {
        return Err(Error::file(path, "must be a file of at most 16 MiB"));
    }
    let cases: Vec<C> = serde_json::from_slice(&fs::read(path).in_file(path)?).in_file(path)?;
    if cases.is_empty() {
        return Err(Error::file(path, "holds no cases"));
    }
    let on_backend = |backend| {
        let mut check = Check::new(path, backend);
        for case in &cases {
            check.cases += 1;
            let outcome = case.run(&mut check);
            outcome.map_err(|cause| format!("case {}: {cause}", check.cases)).in_file(path)?;
        }
        Ok(check)
    };
    Backend::available().map(on_backend).collect()
}
