//! Writing a signal at another rate than it was recorded at.

use resampler::{Attenuation, Latency, ResamplerFir};

use super::spool::TrackWriter;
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

/// Where converted rows go.
pub(crate) trait Sink {
    fn take(&mut self, rows: &[f32]) -> Result<()>;
}

impl Sink for TrackWriter {
    fn take(&mut self, rows: &[f32]) -> Result<()> {
        self.write(rows)
    }
}

impl Sink for Vec<f32> {
    fn take(&mut self, rows: &[f32]) -> Result<()> {
        self.extend(rows);
        Ok(())
    }
}

/// Takes interleaved rows in blocks of any size. The first and last row stay where they were.
pub(crate) struct Converter<S> {
    pub out: S,
    /// One after the other. There is none where the rates are the same.
    filters: Vec<Filter>,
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

/// Whether a device could be set to this rate: one of three digits, or a crystal's, such as 11025
/// or 15625. A rate that was measured is seldom one.
fn is_nominal(rate: f64) -> bool {
    let is_near = |other: f64| (other / rate - 1.0).abs() < 1e-7;
    let mut rest = rate.round().max(1.0) as u64;
    for factor in [2, 3, 5, 7] {
        while rest.is_multiple_of(factor) {
            rest /= factor;
        }
    }
    format!("{rate:.2e}").parse().is_ok_and(is_near) || rest == 1 && is_near(rate.round())
}

impl<S: Sink> Converter<S> {
    /// The rates must have passed [`check`].
    pub fn new(from: f64, to: f64, channels: usize, out: S) -> Self {
        // The library keeps a table of up to 8 MB for ever for each ratio that lowers a rate, and one
        // for all that raise it. So an odd rate is first raised to a whole multiple of the new one.
        let between = if from <= to || is_nominal(from) { from } else { to * (from / to).ceil() };
        let steps = [(from, between), (between, to)].into_iter().filter(|(from, to)| from != to);
        Self { out, filters: steps.map(|(from, to)| Filter::new(from, to, channels)).collect() }
    }

    pub fn write(&mut self, rows: &[f32]) -> Result<()> {
        pass(rows, &mut self.filters, &mut self.out)
    }

    pub fn finish(mut self) -> Result<S> {
        let mut filters = &mut self.filters[..];
        while let [filter, later @ ..] = filters
            && filter.taken > 0
        {
            filter.run(&filter.last.repeat(2 * filter.resampler.delay()), later, &mut self.out)?;
            filters = later;
        }
        Ok(self.out)
    }
}

fn pass(rows: &[f32], filters: &mut [Filter], out: &mut dyn Sink) -> Result<()> {
    match filters {
        [filter, later @ ..] if !rows.is_empty() => filter.write(rows, later, out),
        _ => out.take(rows),
    }
}

impl Filter {
    fn new(from: f64, to: f64, channels: usize) -> Self {
        // Only their ratio counts, and a log's rate need not be whole.
        let [from_hz, to_hz] = [from, to].map(|rate| (rate / to * 1e7).round() as u32);
        let (latency, attenuation) = (Latency::Sample64, Attenuation::Db60);
        let resampler = ResamplerFir::new_from_hz(channels, from_hz, to_hz, latency, attenuation);
        let buffer = vec![0.0; resampler.buffer_size_output()];
        let (first, last) = (Vec::new(), vec![0.0; channels]);
        Self { resampler, ratio: to / from, first, last, taken: 0, given: 0, buffer }
    }

    fn write(&mut self, rows: &[f32], later: &mut [Self], out: &mut dyn Sink) -> Result<()> {
        let channels = self.last.len();
        if self.first.is_empty() {
            self.first = rows[..channels].into();
            self.run(&vec![0.0; (self.resampler.delay() - 1) * channels], later, out)?;
        }
        let changes = rows.iter().zip(self.first.iter().cycle()).map(|(now, first)| now - first);
        let changes: Vec<_> = changes.collect();
        self.last.copy_from_slice(&changes[changes.len() - channels..]);
        self.taken += rows.len() / channels;
        self.run(&changes, later, out)
    }

    fn run(&mut self, mut values: &[f32], later: &mut [Self], out: &mut dyn Sink) -> Result<()> {
        let due = (self.taken as f64 * self.ratio).ceil() as usize * self.last.len();
        while !values.is_empty() {
            let done = self.resampler.resample(values, &mut self.buffer);
            let (used, made) = done.expect("both buffers hold whole rows");
            let made = &mut self.buffer[..made.min(due - self.given)];
            made.iter_mut().zip(self.first.iter().cycle()).for_each(|(to, first)| *to += first);
            pass(made, later, out)?;
            self.given += made.len();
            values = &values[used..];
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn converted(from: f64, to: f64, signal: impl Fn(f64) -> f64) -> Vec<f32> {
        let mut converter = Converter::new(from, to, 1, Vec::new());
        let values: Vec<_> = (0..6000).map(|at| signal(f64::from(at) / from) as f32).collect();
        values.chunks(700).for_each(|block| converter.write(block).unwrap());
        converter.finish().unwrap()
    }

    #[test]
    fn a_slow_wave_keeps_its_phase_and_its_offset() {
        let wave = |seconds: f64| 1000.0 + (20.0 * seconds).sin();
        for (from, to, rows) in
            [(100.0, 50.0, 3000), (50.0, 62.5, 7500), (100.37, 50.0, 2989), (51.234, 50.0, 5856)]
        {
            let values = converted(from, to, wave);
            assert_eq!(values.len(), rows);
            for (at, &value) in values.iter().enumerate().take(rows - 100).skip(100) {
                assert!((f64::from(value) - wave(at as f64 / to)).abs() < 0.01, "{at}: {value}");
            }
        }
    }

    #[test]
    fn a_tone_that_the_new_rate_cannot_hold_is_dropped() {
        for from in [100.0, 100.37] {
            let values = converted(from, 50.0, |seconds| (200.0 * seconds).sin());
            assert!(values[100..2900].iter().all(|value| value.abs() < 0.003));
        }
    }

    #[test]
    fn only_a_nominal_rate_is_lowered_by_a_ratio_of_its_own() {
        let ratios = |from| {
            let converter = Converter::new(from, 50.0, 1, Vec::new());
            Vec::from_iter(converter.filters.iter().map(|it| it.ratio).filter(|&it| it < 1.0))
        };
        for from in [62.5, 104.0, 119.0, 100.000_000_01, 1024.0, 2205.0] {
            assert_eq!(ratios(from), [50.0 / from]);
        }
        assert!((1..100).all(|at| ratios(99.0 + f64::from(at) / 101.0) == [0.5]));
    }
}
