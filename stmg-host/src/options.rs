//! The choices that change how a job runs, but not what it is.

use stmg_core::Backend;

use crate::progress::Progress;

/// How to compute. Jobs use the threads of the current `rayon` pool.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct RunOptions {
    /// The vector instructions: the fastest that the CPU has by default.
    pub backend: Backend,
    /// Whether convolutions run in `f32`, in place of the faster 16-bit integers.
    pub exact: bool,
    /// Whether to show progress on standard error.
    pub show_progress: bool,
}

impl RunOptions {
    pub(crate) fn progress(&self) -> Progress {
        Progress { shown: self.show_progress }
    }

    pub(crate) fn quiet(&self) -> Self {
        Self { show_progress: false, ..*self }
    }
}
