//! What every command is handed.

use std::sync::{Mutex, PoisonError};

use super::reply::spelled;
use crate::{Model, Monitor, Result, RunOptions, Runner, TrainOptions};
use stmg_data::Dataset;

/// How every command computes, and where its progress goes.
pub(super) struct Setup {
    pub run: RunOptions,
    pub monitor: Monitor,
    /// How the data was understood.
    remarks: Mutex<Vec<String>>,
}

impl Setup {
    pub fn new(run: RunOptions, monitor: Monitor) -> Self {
        Self { run, monitor, remarks: Mutex::default() }
    }

    /// Says at once how the data was understood, and keeps that for the JSON.
    pub fn tell_of(&self, data: &Dataset) {
        let mut told = self.remarks.lock().unwrap_or_else(PoisonError::into_inner);
        // What a split shares with an earlier one is not said again.
        let lines = Vec::from_iter(data.remarks().into_iter().filter(|line| !told.contains(line)));
        lines.iter().for_each(|line| self.monitor.say(line));
        told.extend(lines);
    }

    pub fn remarks(&self) -> Vec<String> {
        spelled(&self.remarks.lock().unwrap_or_else(PoisonError::into_inner))
    }

    pub fn runner<'a>(&self, model: &'a Model) -> Result<Runner<'a>> {
        Ok(model.runner(&self.run)?.monitored(&self.monitor))
    }

    pub fn train_options(&self, seed: u64) -> TrainOptions {
        let mut options = TrainOptions::default();
        (options.seed, options.run, options.monitor) = (seed, self.run, self.monitor.clone());
        options
    }
}
