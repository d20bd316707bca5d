//! The arguments that flag some samples, for sparse filtering's disentangling.

use std::path::PathBuf;

use clap::Args;

use crate::data::{self, Dataset, Labels};
use crate::error::{Error, Result};

#[derive(Args)]
pub(super) struct GroupArgs {
    /// For disentangling: a file with each training sample's group, in the form of --labels
    #[arg(long, value_name = "FILE", requires = "flagged")]
    groups: Option<PathBuf>,
    /// The groups that the tied features belong to
    #[arg(long, value_name = "A,B", value_delimiter = ',', requires = "groups")]
    flagged: Vec<String>,
}

impl GroupArgs {
    /// Whether each sample of `data` is flagged.
    pub fn flags(&self, data: &Dataset) -> Result<Option<Vec<bool>>> {
        let Some(path) = &self.groups else { return Ok(None) };
        let groups = data::read_labels(path)?;
        let (found, needed) = (groups.indices().len(), data.len());
        if found != needed {
            let cause = format!("has {found} lines or values, but there are {needed} samples");
            return Err(Error::file(path, cause));
        }
        let mut is_flagged = vec![false; groups.classes().len()];
        for name in &self.flagged {
            let found = Labels::new(vec![name.clone()], vec![0])?.indices_in(groups.classes());
            let found = found.map_err(|_| {
                Error::setting("--flagged", format!("{} has no group {name:?}", path.display()))
            })?;
            is_flagged[found[0] as usize] = true;
        }
        let flags: Vec<_> = groups.indices().iter().map(|&at| is_flagged[at as usize]).collect();
        if !flags.contains(&false) {
            return Err(Error::setting("--flagged", "must leave some samples unflagged"));
        }
        Ok(Some(flags))
    }
}
