//! The choices that change how a job runs, but not what it is.

use std::fmt::Display;

use stmg_core::Backend;

use stmg_base::monitor::Monitor;

/// How to compute. Jobs use the threads of the current `rayon` pool.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct RunOptions {
    /// The vector instructions: the fastest that the CPU has by default.
    pub backend: Backend,
    /// Whether convolutions run in `f32`, in place of the faster 16-bit integers.
    pub exact: bool,
}

/// What every step of a job is handed: how to compute, and whom to tell.
#[derive(Clone, Debug, Default)]
pub(crate) struct Context {
    pub backend: Backend,
    pub exact: bool,
    pub monitor: Monitor,
}

impl Context {
    pub fn new(run: &RunOptions, monitor: Monitor) -> Self {
        Self { backend: run.backend, exact: run.exact, monitor }
    }

    /// See [`Monitor::muted`].
    pub fn muted(&self) -> Self {
        Self { monitor: self.monitor.muted(), ..*self }
    }

    /// See [`Monitor::warn`].
    pub fn warn(&self, warning: impl Display) {
        self.monitor.warn(warning);
    }
}
