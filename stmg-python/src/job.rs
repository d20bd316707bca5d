//! Running a job of the library without the GIL, while Python hears of it and may interrupt it.

use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::thread;
use std::time::Duration;

use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use stmg_host::data::Dataset;
use stmg_host::{Backend, Event, Monitor, RunOptions};

use crate::options::{Options, invalid};

/// How often signals are checked and progress is shown.
const TICK: Duration = Duration::from_millis(50);
const MOST_THREADS: usize = 1024;

/// What has happened since the last tick.
#[derive(Default)]
struct News {
    lines: Vec<String>,
    progress: Option<(String, usize, usize)>,
    warnings: Vec<String>,
}

pub struct Job {
    pub run: RunOptions,
    pub monitor: Monitor,
    threads: usize,
    news: Arc<Mutex<News>>,
    /// A `_listener.Listener`. One picture takes less time than making one would.
    listener: Option<Py<PyAny>>,
}

pub fn value_error(error: stmg_host::Error) -> PyErr {
    PyValueError::new_err(error.to_string())
}

impl Job {
    pub fn new(options: &Options) -> PyResult<Self> {
        let mut run = RunOptions::default();
        run.exact = options.take("exact")?.unwrap_or(false);
        if let Some(name) = options.take("backend")?.or(std::env::var("STMG_BACKEND").ok()) {
            let found = Backend::available().find(|backend| backend.name() == name);
            let names = Vec::from_iter(Backend::available().map(Backend::name)).join(", ");
            run.backend = found.ok_or(invalid("backend", format!("this CPU has {names}")))?;
        }
        let threads = options.take("threads")?;
        if threads.is_some_and(|threads| !(1..=MOST_THREADS).contains(&threads)) {
            return Err(invalid("threads", format!("must be from 1 to {MOST_THREADS}")));
        }
        let news = Arc::new(Mutex::new(News::default()));
        let heard = news.clone();
        let monitor = Monitor::new(move |event| {
            let mut news = heard.lock().unwrap_or_else(PoisonError::into_inner);
            match event {
                Event::Progress { step, done, total, .. } => {
                    news.progress = Some((step.into(), done, total));
                }
                Event::Line(line) => {
                    news.progress = None;
                    news.lines.push(line.into());
                }
                _ => {}
            }
        });
        let listener = options.take("listener")?;
        Ok(Self { run, monitor, threads: threads.unwrap_or(0), news, listener })
    }

    fn with_news<T>(&self, change: impl FnOnce(&mut News) -> T) -> T {
        change(&mut self.news.lock().unwrap_or_else(PoisonError::into_inner))
    }

    pub fn warn(&self, warnings: Vec<String>) {
        self.with_news(|news| news.warnings.extend(warnings));
    }

    /// Says how the data was understood.
    pub fn tell_of(&self, data: &Dataset) {
        if self.listener.is_some() {
            self.with_news(|news| news.lines.extend(data.remarks()));
        }
    }

    /// Only Python's main thread sees Ctrl-C, so it waits here while others work. Their pool ends
    /// with the job, which leaves no thread for a later `fork` to lose.
    pub fn run<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce() -> stmg_host::Result<T> + Send,
    ) -> PyResult<T> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(self.threads).build();
        let pool = pool.map_err(|cause| invalid("threads", cause))?;
        let tick = || Python::attach(|py| py.check_signals().and_then(|()| self.pass_on(py)));
        let outcome = py.detach(|| {
            thread::scope(|scope| {
                let (working, ended) = mpsc::channel::<()>();
                let worker = scope.spawn(move || {
                    let _until_the_end = working;
                    pool.install(work)
                });
                let mut heard = Ok(());
                while heard.is_ok()
                    && ended.recv_timeout(TICK) == Err(mpsc::RecvTimeoutError::Timeout)
                {
                    heard = tick().inspect_err(|_| self.monitor.cancel());
                }
                let outcome = worker.join();
                heard.map(|()| outcome)
            })
        })?;
        self.pass_on(py)?;
        let bug = |_| PyRuntimeError::new_err("a bug in stmg: its message is on standard error");
        outcome.map_err(bug)?.map_err(value_error)
    }

    /// For work that is over sooner than a thread would start, and that starts none.
    pub fn run_here<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce() -> stmg_host::Result<T> + Send,
    ) -> PyResult<T> {
        let outcome = py.detach(work);
        self.pass_on(py).and(outcome.map_err(value_error))
    }

    fn pass_on(&self, py: Python<'_>) -> PyResult<()> {
        let News { lines, progress, warnings } = self.with_news(std::mem::take);
        match &self.listener {
            Some(listener) => listener.call1(py, (lines, progress, warnings)).map(drop),
            None if warnings.is_empty() => Ok(()),
            None => py.import("stmg._listener")?.call_method1("warn", (warnings,)).map(drop),
        }
    }
}
