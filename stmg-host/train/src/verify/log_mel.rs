//! `log_mel.json`: a stream's windows of a spectrogram.

use serde::Deserialize;
use stmg_core::{LogMel, Signal, Windows};

use super::check::{Case, Check};
use super::table::Table;
use stmg_base::error::{Error, Result};

/// Of the 255 steps. In `f32`, a band far under the loudest carries the rounding of that one.
const BLUR: f64 = 0.01;

#[derive(Deserialize)]
pub(super) struct Spectrogram {
    rate: u32,
    channels: usize,
    span: usize,
    hop: usize,
    frame: usize,
    step: usize,
    bands: usize,
    low_hz: u32,
    high_hz: u32,
    floor_db: u32,
    quiet_db: u32,
    samples: Vec<i16>,
    windows: Table,
}

impl Case for Spectrogram {
    fn run(&self, check: &mut Check) -> Result<()> {
        let mut log_mel = LogMel::new(self.rate);
        (log_mel.frame, log_mel.step, log_mel.bands) = (self.frame, self.step, self.bands);
        (log_mel.low_hz, log_mel.high_hz) = (self.low_hz, self.high_hz);
        (log_mel.floor_db, log_mel.quiet_db) = (self.floor_db, self.quiet_db);
        let signal =
            Signal::new(self.rate as f32, self.channels, self.span, self.hop).with_log_mel(log_mel);
        signal.check()?;
        let rows = self.samples.len() / self.channels;
        let Some(spare) = rows.checked_sub(signal.span_samples()) else {
            return Err(Error::setting("samples", "must fill a window"));
        };
        let size = [spare / signal.hop_samples() + 1, signal.shape().values()];
        let expected = self.windows.sized("windows", size)?;

        let mut state = vec![0; Windows::<f32>::state_bytes(&signal)];
        let mut windows = Windows::<f32>::new(&signal, &mut state)?;
        let (mut samples, mut actual) = (&self.samples[..], Vec::new());
        while windows.push(&mut samples)? {
            actual.extend_from_slice(windows.values());
        }
        check.within("windows", actual, expected, |_| BLUR)
    }
}
