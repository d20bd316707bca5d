//! Writing a signal at another rate than it was recorded at.

use resampler::{Attenuation, Latency, ResamplerFir};

use super::spool::{Track, TrackWriter};
use stmg_base::error::Result;

/// Past this ratio of rates, the filter is too short to stop aliasing.
const MOST_RATIO: f64 = 64.0;

/// Refuses a conversion that would not leave the same signal.
pub(crate) fn check(from: f64, to: f64) -> Result<(), String> {
    if (1.0 / MOST_RATIO..=MOST_RATIO).contains(&(from / to)) {
        return Ok(());
    }
    Err(format!("has {from} samples a second, too far from {to} to be converted"))
}

/// Takes interleaved rows in blocks of any size. The first and last row stay where they were.
pub(crate) struct Converter {
    out: TrackWriter,
    /// `None` where the rates are the same.
    filter: Option<Filter>,
}

struct Filter {
    resampler: ResamplerFir,
    ratio: f64,
    /// The filter sees only the change from the first row: its ripple would drown a small signal
    /// that rides on a large offset, such as air pressure.
    first: Vec<f32>,
    last: Vec<f32>,
    taken: usize,
    given: usize,
    buffer: Vec<f32>,
}

impl Converter {
    /// The rates must have passed [`check`].
    pub fn new(from: f64, to: f64, channels: usize, out: TrackWriter) -> Self {
        let filter = (from != to).then(|| {
            // Only their ratio counts, and a log's rate need not be whole.
            let [from_hz, to_hz] = [from, to].map(|rate| (rate / to * 1e7).round() as u32);
            let (latency, attenuation) = (Latency::Sample64, Attenuation::Db60);
            let resampler =
                ResamplerFir::new_from_hz(channels, from_hz, to_hz, latency, attenuation);
            let buffer = vec![0.0; resampler.buffer_size_output()];
            let (first, last) = (Vec::new(), vec![0.0; channels]);
            Filter { resampler, ratio: to / from, first, last, taken: 0, given: 0, buffer }
        });
        Self { out, filter }
    }

    pub fn write(&mut self, rows: &[f32]) -> Result<()> {
        let Some(filter) = self.filter.as_mut().filter(|_| !rows.is_empty()) else {
            return self.out.write(rows);
        };
        let channels = filter.last.len();
        if filter.first.is_empty() {
            filter.first = rows[..channels].into();
            filter.run(&vec![0.0; (filter.resampler.delay() - 1) * channels], &mut self.out)?;
        }
        let changes = rows.iter().zip(filter.first.iter().cycle()).map(|(now, first)| now - first);
        let changes: Vec<_> = changes.collect();
        filter.last.copy_from_slice(&changes[changes.len() - channels..]);
        filter.taken += rows.len() / channels;
        filter.run(&changes, &mut self.out)
    }

    pub fn finish(mut self) -> Result<Track> {
        if let Some(filter) = self.filter.as_mut().filter(|filter| filter.taken > 0) {
            filter.run(&filter.last.repeat(2 * filter.resampler.delay()), &mut self.out)?;
        }
        self.out.finish()
    }
}

impl Filter {
    fn run(&mut self, mut values: &[f32], out: &mut TrackWriter) -> Result<()> {
        let due = (self.taken as f64 * self.ratio).ceil() as usize * self.last.len();
        while !values.is_empty() {
            let done = self.resampler.resample(values, &mut self.buffer);
            let (used, made) = done.expect("both buffers hold whole rows");
            let made = &mut self.buffer[..made.min(due - self.given)];
            made.iter_mut().zip(self.first.iter().cycle()).for_each(|(to, first)| *to += first);
            out.write(made)?;
            self.given += made.len();
            values = &values[used..];
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::super::spool::Spool;
    use super::*;

    fn converted(from: f64, to: f64, signal: impl Fn(f64) -> f64) -> Vec<f32> {
        let mut converter = Converter::new(from, to, 1, Spool::new().unwrap().writer());
        let values: Vec<_> = (0..6000).map(|at| signal(f64::from(at) / from) as f32).collect();
        values.chunks(700).for_each(|block| converter.write(block).unwrap());
        let track = converter.finish().unwrap();
        track.read(0..track.len()).unwrap()
    }

    #[test]
    fn a_slow_wave_keeps_its_phase_and_its_offset() {
        let wave = |seconds: f64| 1000.0 + (20.0 * seconds).sin();
        for (from, to, rows) in [(100.0, 50.0, 3000), (50.0, 62.5, 7500)] {
            let values = converted(from, to, wave);
            assert_eq!(values.len(), rows);
            for (at, &value) in values.iter().enumerate().take(rows - 100).skip(100) {
                assert!((f64::from(value) - wave(at as f64 / to)).abs() < 0.01, "{at}: {value}");
            }
        }
    }

    #[test]
    fn a_tone_that_the_new_rate_cannot_hold_is_dropped() {
        let values = converted(100.0, 50.0, |seconds| (200.0 * seconds).sin());
        assert!(values[100..2900].iter().all(|value| value.abs() < 0.003));
    }
}
