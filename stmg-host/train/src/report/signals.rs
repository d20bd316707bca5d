//! Signals as curves, spectrograms and sound that the page can play.

use std::ops::Range;

use base64::prelude::{BASE64_STANDARD, Engine};
use image::{Rgb, RgbImage, imageops};
use maud::{Markup, html};
use stmg_core::Windows;

use super::format::{brief, data_url};
use stmg_base::error::Result;
use stmg_base::statistics::quantile;
use stmg_data::Dataset;
use stmg_data::signal::{Kind, Stretch, Windowed};

const MOST_POINTS: usize = 256;
pub(super) const MOST_CURVES: usize = 12;
const MOST_FRAMES: u32 = 384;
/// The most frames that the front end takes at once.
const LONGEST_SPAN: usize = 4096;
/// The windows that scales are taken from, and the share of values that may lie off each end.
const SCALED_WINDOWS: usize = 512;
const OFF_SCALE: f64 = 0.0005;
/// The samples of sound in a section, which bound the page's size, and the fewest clips.
const SOUND_SAMPLES: usize = 1 << 20;
const FEWEST_CLIPS: usize = 8;
/// A longer recording is no clip, and only its window is shown.
const LONGEST_CLIP_SECONDS: f64 = 60.0;
/// The rates that the Web Audio specification requires of a browser.
const PLAYABLE_HZ: [u32; 2] = [8000, 96_000];
/// From silence to the loudest, getting lighter all the way.
const HEAT: [[f32; 3]; 4] =
    [[16.0, 20.0, 48.0], [110.0, 40.0, 120.0], [230.0, 110.0, 50.0], [255.0, 245.0, 190.0]];

/// The channels of one sensor, which share a scale all over the page.
#[derive(Clone, Debug)]
struct Lane {
    channels: Range<usize>,
    range: [f32; 2],
}

pub(super) struct Signals<'a> {
    windowed: &'a Windowed,
    names: &'a [String],
    lanes: Vec<Lane>,
}

/// Rows of a recording.
struct Excerpt {
    values: Vec<f32>,
    /// Its ends, in seconds or else in rows.
    times: [f64; 2],
}

impl<'a> Signals<'a> {
    pub fn of(data: &'a Dataset) -> Result<Option<Self>> {
        let Some(windowed) = data.windowed() else { return Ok(None) };
        let (channels, step) = (windowed.recordings.channels, data.len().div_ceil(SCALED_WINDOWS));
        let some = (0..data.len()).step_by(step.max(1)).map(|index| windowed.samples(index));
        let values = some.collect::<Result<Vec<_>>>()?.concat();
        let lane = |own: Range<usize>| {
            let all = values.chunks_exact(channels).flat_map(|row| &row[own.clone()]).copied();
            let range =
                [OFF_SCALE, 1.0 - OFF_SCALE].map(|at| quantile(all.clone(), at).unwrap_or(0.0));
            Lane { channels: own, range }
        };
        let lanes =
            sensors(data.columns(), channels.min(MOST_CURVES)).into_iter().map(lane).collect();
        Ok(Some(Self { windowed, names: data.columns(), lanes }))
    }

    pub fn beside(&self, data: &'a Dataset) -> Option<Self> {
        Some(Self { windowed: data.windowed()?, names: self.names, lanes: self.lanes.clone() })
    }

    /// The clips that a section has room for.
    pub fn room(&self) -> usize {
        let (recordings, span) =
            (&self.windowed.recordings, self.windowed.cut.signal.span_samples());
        let rows = recordings.stretches.iter().map(|it| it.rows());
        let rows = rows.map(|rows| if self.is_clip(rows) { rows } else { span });
        (SOUND_SAMPLES / quantile(rows, 0.9).unwrap_or(1).max(1)).max(FEWEST_CLIPS)
    }

    fn is_clip(&self, rows: usize) -> bool {
        match self.windowed.recordings.kind {
            Kind::Sound => self.windowed.recordings.time(rows as f64) <= LONGEST_CLIP_SECONDS,
            Kind::Array => true,
            Kind::Log => false,
        }
    }

    /// A window, or the clip around it.
    fn excerpt(&self, index: usize, may_be_whole: bool) -> Result<Excerpt> {
        let (recordings, place) = (&self.windowed.recordings, self.windowed.places.get(index));
        let (stretch, run) = recordings.at(&place);
        let (first, rows) = match may_be_whole && self.is_clip(run.rows.len()) {
            true => (run.rows.start as isize, run.rows.len()),
            false => (place.first, self.windowed.cut.signal.span_samples()),
        };
        self.rows_of(stretch, &run.rows, first, rows)
    }

    fn rows_of(
        &self,
        stretch: &Stretch,
        within: &Range<usize>,
        first: isize,
        rows: usize,
    ) -> Result<Excerpt> {
        let recordings = &self.windowed.recordings;
        let times = [0, rows].map(|row| recordings.time(stretch.start + first as f64 + row as f64));
        Ok(Excerpt { values: recordings.read_padded(stretch, within, first, rows)?, times })
    }

    /// A window or its whole clip, with names, scales and a player.
    pub fn plot(&self, index: usize) -> Result<Markup> {
        self.plotted(&self.excerpt(index, true)?)
    }

    /// The same for some rows of a stretch, which may reach past its ends.
    pub fn plot_of(&self, stretch: &Stretch, first: isize, rows: usize) -> Result<Markup> {
        self.plotted(&self.rows_of(stretch, &(0..stretch.rows()), first, rows)?)
    }

    fn plotted(&self, excerpt: &Excerpt) -> Result<Markup> {
        let recordings = &self.windowed.recordings;
        Ok(html! {
            @if let Some(log_mel) = self.windowed.cut.signal.log_mel {
                .legend {
                    span { @for name in self.names.iter().take(MOST_CURVES) { bdi { (name) } " " } }
                    small { (log_mel.low_hz) " to " (log_mel.high_hz) " Hz, upwards" }
                }
                (self.spectrogram(&excerpt.values)?)
            } @else {
                @for lane in &self.lanes {
                    .legend {
                        span { @for (at, channel) in lane.channels.clone().enumerate() {
                            b class={ "axis" (at % 3) } { (self.name(channel)) } " "
                        } }
                        small { (brief(lane.range[0].into())) " to " (brief(lane.range[1].into())) }
                    }
                    (self.curves(&excerpt.values, std::slice::from_ref(lane)))
                }
            }
            (self.time_axis(excerpt))
            @if recordings.kind == Kind::Sound {
                @let file = wav(&excerpt.values, recordings.rate as u32, self.lanes[0].range);
                audio controls src={ "data:audio/wav;base64," (BASE64_STANDARD.encode(file)) } {}
            }
        })
    }

    /// A window as the model gets it.
    pub fn bare(&self, index: usize) -> Result<Markup> {
        let values = self.excerpt(index, false)?.values;
        match self.windowed.cut.signal.log_mel {
            Some(_) => self.spectrogram(&values),
            None => Ok(self.curves(&values, &self.lanes)),
        }
    }

    /// The time axis of that.
    pub fn window_axis(&self, index: usize) -> Result<Markup> {
        Ok(self.time_axis(&self.excerpt(index, false)?))
    }

    fn name(&self, channel: usize) -> String {
        self.names.get(channel).cloned().unwrap_or_else(|| format!("channel\u{a0}{}", channel + 1))
    }

    fn time_axis(&self, &Excerpt { times: [start, end], .. }: &Excerpt) -> Markup {
        let digits = (2.0 - (end - start).log10().floor()).clamp(0.0, 6.0) as usize;
        let label = |time: f64| match self.windowed.recordings.rate > 0.0 {
            true => format!("{time:.digits$} s"),
            false => format!("row {time:.0}"),
        };
        html! { .times { @for time in [start, start.midpoint(end), end] { small { (label(time)) } } } }
    }

    /// Each point stands for some rows, and has their extremes, so that no spike is lost.
    fn curves(&self, values: &[f32], lanes: &[Lane]) -> Markup {
        let channels = self.windowed.recordings.channels;
        let rows = values.len() / channels;
        let step = rows.div_ceil(MOST_POINTS).max(1);
        let line = |place: usize, [low, high]: [f32; 2], channel: usize| {
            let height = |value: f32| {
                let share =
                    (f64::from(high) - f64::from(value)) / (f64::from(high) - f64::from(low));
                200.0 * place as f64
                    + 5.0
                    + 190.0 * if share.is_nan() { 0.5 } else { share.clamp(0.0, 1.0) }
            };
            let point = |(at, part): (usize, &[f32])| {
                let own = part[channel..].iter().step_by(channels).copied();
                let ends = [f32::min, f32::max].map(|pick| own.clone().reduce(pick).unwrap_or(0.0));
                let ends = ends
                    .into_iter()
                    .take(step)
                    .map(|end| format!("{},{:.0} ", at * step, height(end)));
                String::from_iter(ends)
            };
            String::from_iter(values.chunks(step * channels).enumerate().map(point))
        };
        let view = format!("0 0 {} {}", rows.max(2) - 1, 200 * lanes.len());
        html! {
            svg.signal role="img" viewBox=(view) preserveAspectRatio="none" {
                @for (place, lane) in lanes.iter().enumerate() {
                    @for (at, channel) in lane.channels.clone().enumerate() {
                        polyline class={ "axis" (at % 3) } points=(line(place, lane.range, channel)) {}
                    }
                }
            }
        }
    }

    /// The model's own front end, with one window over all the samples.
    fn spectrogram(&self, samples: &[f32]) -> Result<Markup> {
        let mut signal = self.windowed.cut.signal;
        let Some(log_mel) = &mut signal.log_mel else { return Ok(html! {}) };
        let spare = (samples.len() / signal.channels).saturating_sub(log_mel.frame);
        log_mel.step = log_mel.step.max(spare.div_ceil(LONGEST_SPAN - 1));
        (signal.span, signal.hop) = (spare / log_mel.step + 1, 1);
        let (bands, mut samples) = (log_mel.bands, samples.to_vec());
        samples.resize(signal.span_samples() * signal.channels, 0.0);
        let mut state = vec![0; Windows::<u8>::state_bytes(&signal)];
        let mut windows = Windows::<u8>::new(&signal, &mut state)?;
        windows.push(&mut &samples[..])?;
        let picture = heat(windows.values(), bands, signal.channels);
        Ok(html! { img.signal alt="Spectrogram" src=(data_url(&picture)); })
    }
}

/// The channels of each sensor: neighbours whose names differ only in x, y or z. Without names, they
/// come in threes if they can.
fn sensors(names: &[String], channels: usize) -> Vec<Range<usize>> {
    let sensor = |channel: usize| match names.get(channel) {
        Some(name) => name.to_lowercase().replace(['x', 'y', 'z'], ""),
        None => (channel / if channels.is_multiple_of(3) { 3 } else { 1 }).to_string(),
    };
    let all = Vec::from_iter(0..channels);
    all.chunk_by(|&a, &b| sensor(a) == sensor(b)).map(|own| own[0]..own[0] + own.len()).collect()
}

/// Time runs to the right and tones upwards, one channel under the other.
fn heat(levels: &[u8], bands: usize, channels: usize) -> RgbImage {
    let (frames, height) = (levels.len() / (bands * channels), bands * channels.min(MOST_CURVES));
    let picture = RgbImage::from_fn(frames as u32, height as u32, |x, y| {
        let (channel, band) = (y as usize / bands, bands - 1 - y as usize % bands);
        let level = levels[(x as usize * bands + band) * channels + channel];
        let place = f32::from(level) / 256.0 * (HEAT.len() - 1) as f32;
        let (from, to) = (HEAT[place as usize], HEAT[place as usize + 1]);
        Rgb([0, 1, 2].map(|at| (from[at] + (to[at] - from[at]) * place.fract()) as u8))
    });
    match picture.width() {
        ..=MOST_FRAMES => picture,
        _ => imageops::thumbnail(&picture, MOST_FRAMES, picture.height()),
    }
}

/// A 16-bit mono file, in which the data's `range` is full volume. A low rate is raised by repeating
/// each sample.
fn wav(samples: &[f32], rate: u32, range: [f32; 2]) -> Vec<u8> {
    let peak =
        samples.iter().chain(&range).fold(f32::MIN_POSITIVE, |peak, sample| peak.max(sample.abs()));
    let repeats = PLAYABLE_HZ[0].div_ceil(rate.max(1));
    let rate = (rate * repeats).min(PLAYABLE_HZ[1]);
    let counts = samples.iter().map(|sample| (sample / peak * 30_000.0) as i16);
    let counts = counts.flat_map(|count| std::iter::repeat_n(count, repeats as usize));
    let data: Vec<_> = counts.flat_map(i16::to_le_bytes).collect();
    let size = data.len() as u32;
    // Its size; PCM with one channel; samples and bytes a second; 2 bytes and 16 bits a sample.
    let format = [16, 1 | 1 << 16, rate, 2 * rate, 2 | 16 << 16].map(u32::to_le_bytes).concat();
    let sizes = [36 + size, size].map(u32::to_le_bytes);
    [&b"RIFF"[..], &sizes[0], b"WAVEfmt ", &format, b"data", &sizes[1], &data].concat()
}

#[cfg(test)]
#[test]
fn the_axes_of_a_sensor_share_a_lane() {
    let names = ["AccX", "AccY", "gx", "gy", "gz", "heat"].map(String::from);
    assert_eq!([sensors(&names, 6), sensors(&[], 6)], [vec![0..2, 2..5, 5..6], vec![0..3, 3..6]]);
}
