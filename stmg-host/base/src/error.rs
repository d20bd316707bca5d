//! What can go wrong, each with the file or setting that caused it.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use crate::text::{printable, printable_path};

/// The result of a fallible call in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. Its message is complete, and fit to show to a user. A setting that it
/// mentions stands in backticks, and control characters in names are escaped.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file cannot be read or written, or holds something wrong.
    #[error("{}: {cause}", printable_path(path))]
    #[non_exhaustive]
    File {
        /// The file or folder.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// An option or a recipe's key has an impossible value.
    #[error("{name}: {cause}")]
    #[non_exhaustive]
    Setting {
        /// The option's field, such as `size`, or the recipe's key, such as `stage[0].filters`.
        name: String,
        /// What is wrong with its value.
        cause: String,
    },
    /// The job's [`Monitor`](crate::monitor::Monitor) was cancelled.
    #[error("cancelled")]
    Cancelled,
}

#[doc(hidden)]
impl Error {
    pub fn file(path: impl AsRef<Path>, cause: impl Display) -> Self {
        Self::file_in_lines(path, [cause])
    }

    /// Only a cause that is given as lines has several, so that no name can forge one.
    pub fn file_in_lines(path: impl AsRef<Path>, cause: impl IntoIterator<Item: Display>) -> Self {
        Self::File { path: path.as_ref().into(), cause: joined(cause) }
    }

    pub fn setting(name: impl Display, cause: impl Display) -> Self {
        Self::setting_in_lines(name, [cause])
    }

    pub fn setting_in_lines(name: impl Display, cause: impl IntoIterator<Item: Display>) -> Self {
        Self::Setting { name: printable(&name.to_string()), cause: joined(cause) }
    }

    /// Puts the name of a recipe's table before the name of a setting.
    pub fn within(self, table: impl Display) -> Self {
        match self {
            Self::Setting { name, cause } => Self::setting(format_args!("{table}.{name}"), cause),
            other => other,
        }
    }
}

fn joined(lines: impl IntoIterator<Item: Display>) -> String {
    Vec::from_iter(lines.into_iter().map(|line| printable(&line.to_string()))).join("\n")
}

/// Names the file that a failed call was about.
pub trait InFile<T> {
    /// The error, as one of that file.
    fn in_file(self, path: impl AsRef<Path>) -> Result<T>;
}

impl<T, E: Display> InFile<T> for Result<T, E> {
    fn in_file(self, path: impl AsRef<Path>) -> Result<T> {
        self.map_err(|cause| Error::file(path, cause))
    }
}

impl From<stmg_core::Error> for Error {
    fn from(error: stmg_core::Error) -> Self {
        match error {
            stmg_core::Error::Setting { name, rule } => Self::setting(name, rule),
            other => Self::setting("model", other),
        }
    }
}
