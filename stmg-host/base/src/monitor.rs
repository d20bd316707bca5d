//! Following a job: its progress, its warnings, and a way to cancel it.

use std::fmt::{self, Display};
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use super::error::{Error, Result};

/// Something that a running job tells its [`Monitor`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Event<'a> {
    /// A step has begun, or got further.
    #[non_exhaustive]
    Progress {
        /// The step, such as "Stage 1".
        step: &'a str,
        /// The work done, in the step's own unit.
        done: usize,
        /// The most work that it will take.
        total: usize,
    },
    /// A line for the log: a finished step's outcome, or what the job has decided.
    Line(&'a str),
}

type Callback = dyn Fn(Event) + Send + Sync;

/// Receives a job's progress, and can cancel it. Clones are the same monitor.
///
/// ```
/// use stmg_base::monitor::{Event, Monitor};
///
/// let monitor = Monitor::new(|event| {
///     if let Event::Line(line) = event {
///         eprintln!("{line}");
///     }
/// });
/// let other_thread = monitor.clone();
/// other_thread.cancel();
/// assert!(monitor.is_cancelled());
/// ```
#[derive(Clone, Default)]
pub struct Monitor {
    callback: Option<Arc<Callback>>,
    cancelled: Arc<AtomicBool>,
    warnings: Arc<Mutex<Vec<String>>>,
}

// A panic in the callback leaves nothing of the monitor half changed.
impl UnwindSafe for Monitor {}
impl RefUnwindSafe for Monitor {}

impl Monitor {
    /// `callback` is called often and from any of the job's threads, so it should be quick.
    pub fn new(callback: impl Fn(Event) + Send + Sync + 'static) -> Self {
        Self { callback: Some(Arc::new(callback)), ..Self::default() }
    }

    /// Makes every job under this monitor end soon, with [`Error::Cancelled`].
    pub fn cancel(&self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }

    /// Whether [`cancel`](Self::cancel) has been called.
    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(Ordering::Relaxed)
    }
}

/// The job's own side.
#[doc(hidden)]
impl Monitor {
    /// The same monitor, with an empty list of warnings of its own.
    pub fn for_new_job(&self) -> Self {
        Self { warnings: Arc::default(), ..self.clone() }
    }

    /// For a trial within a job: it can be cancelled, but its steps and warnings go nowhere.
    pub fn muted(&self) -> Self {
        Self { cancelled: self.cancelled.clone(), ..Self::new(|_| {}) }
    }

    fn send(&self, event: Event) {
        if let Some(callback) = &self.callback {
            callback(event);
        }
    }

    pub fn say(&self, line: impl Display) {
        self.send(Event::Line(&line.to_string()));
    }

    /// Adds to the job's warnings, unless it has this one already. It ends without a full stop.
    pub fn warn(&self, warning: impl Display) {
        let warning = warning.to_string();
        let mut warnings = self.warnings.lock().unwrap_or_else(PoisonError::into_inner);
        if !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }

    pub fn warnings(&self) -> Vec<String> {
        self.warnings.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Fails once the job has been cancelled.
    pub fn check(&self) -> Result<()> {
        if self.is_cancelled() { Err(Error::Cancelled) } else { Ok(()) }
    }

    /// Begins a step of this much work.
    pub fn bar(&self, step: impl Display, total: usize) -> Bar {
        let step = step.to_string();
        self.send(Event::Progress { step: &step, done: 0, total });
        Bar { monitor: self.clone(), step, done: 0.into(), total, started: Instant::now() }
    }
}

impl fmt::Debug for Monitor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Monitor").field("cancelled", &self.cancelled).finish_non_exhaustive()
    }
}

/// One step's progress.
pub struct Bar {
    monitor: Monitor,
    step: String,
    done: AtomicUsize,
    total: usize,
    started: Instant,
}

impl Bar {
    /// Fails once the job has been cancelled.
    pub fn advance(&self, count: usize) -> Result<()> {
        let done = (self.done.fetch_add(count, Ordering::Relaxed) + count).min(self.total);
        self.monitor.send(Event::Progress { step: &self.step, done, total: self.total });
        self.monitor.check()
    }

    /// Logs the step's outcome and the time that it took.
    pub fn finish(self, outcome: impl Display) {
        let seconds = self.started.elapsed().as_secs_f32();
        self.monitor.say(format_args!("{}: {outcome} ({seconds:.1} s)", self.step));
    }
}
