//! The arguments that flag some samples, for sparse filtering's disentangling.

use std::path::PathBuf;

use clap::Args;

#[derive(Args)]
pub(super) struct GroupArgs {
    /// For disentangling: a file with each training sample's group, in the form of --labels
    #[arg(long, value_name = "FILE", requires = "flagged")]
    pub groups: Option<PathBuf>,
    /// The groups that the tied features belong to
    #[arg(long, value_name = "A,B", value_delimiter = ',', requires = "groups")]
    pub flagged: Vec<String>,
}
