//! How recordings are cut into samples, and the cut that suits them before any trial.

use std::fmt;

use stmg_core::{LogMel, Shape, Signal, Smoothing};

use super::envelope;
use super::length::Length;
use super::recordings::{Kind, Recordings};
use stmg_base::error::{Error, Result};
use stmg_base::statistics::quantile;

/// A log's window holds a few steps or strokes: the power of two rows that is nearest to this.
const LOG_SECONDS: f64 = 2.5;
const LOG_ROWS: [usize; 2] = [32, 1024];
const ROWS_WITHOUT_RATE: usize = 128;
/// The most rows of a recording that is taken whole, as one window.
const MOST_WHOLE_ROWS: usize = 4096;
/// Under this many rows in a run, no filter has a pattern to find.
pub const FEWEST_ROWS: usize = 8;
/// From this rate on, a log may be of vibration, which a spectrogram suits.
const SPECTROGRAM_HZ: f64 = 1000.0;
const STEADY_SECONDS: f64 = 1.0;
/// A burst's window is this much longer than it, since no window of a stream is just on its centre.
const BURST_ROOM: f64 = 1.25;
const BURST_SECONDS: [f64; 2] = [0.4, 2.5];
const HOPS_IN_BURST: usize = 8;
const HOPS_IN_BEAT: usize = 4;
/// Where loudness is kept, a sound may be this much louder than any in training, and still show it.
const HEADROOM_DB: f32 = 10.0;
/// The most that a spectrogram's floor may lie under its top.
const DEEPEST_FLOOR_DB: u32 = 120;

/// A sliding window is this much longer than most events of a log, and of sound, and moves on by
/// this share of itself.
const EVENT_ROOM: [f64; 2] = [1.25, 1.5];
const HOPS_IN_EVENT: usize = 10;
const FEWEST_EVENT_ROWS: usize = 40;
/// What the time between events is called.
pub const BACKGROUND: &str = "background";

/// Where the windows lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placing {
    /// Each row is a plain vector, and there is no signal.
    Rows,
    /// At every hop, within a run of one class.
    Even,
    /// Centred on each burst of sound.
    Bursts,
    /// Centred on each brief event, and side by side in the background. In a stream they slide.
    Events,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cut {
    pub signal: Signal,
    /// A window as the stages see it.
    pub shape: Shape,
    pub placing: Placing,
    /// Whether a window was made long enough to hold one of the recordings' beats at any time.
    pub holds_a_beat: bool,
}

/// What the user has fixed.
#[derive(Clone, Copy, Debug, Default)]
pub struct Asked {
    pub span: Option<Length>,
    pub hop: Option<Length>,
}

impl Cut {
    pub fn rows(channels: usize) -> Self {
        let signal = Signal::new(0.0, channels, 1, 1);
        Self { signal, shape: signal.shape(), placing: Placing::Rows, holds_a_beat: false }
    }

    /// Windows of about `span` samples, of these or of their spectrogram.
    pub fn windows(
        recordings: &Recordings,
        span: usize,
        log_mel: Option<LogMel>,
        placing: Placing,
        asked: Asked,
    ) -> Result<Self> {
        let (frame, step) = log_mel.map_or((1, 1), |log_mel| (log_mel.frame, log_mel.step));
        if span < frame {
            let cause = format!(
                "is {span} samples, less than one frame of {frame}; in seconds, it is written like 0.8s"
            );
            return Err(Error::setting("span", cause));
        }
        let span = (span - frame).saturating_add(step / 2) / step + 1;
        let hop = match placing {
            Placing::Bursts => span.div_ceil(HOPS_IN_BURST),
            Placing::Events => span.div_ceil(HOPS_IN_EVENT),
            Placing::Rows | Placing::Even => span / 2,
        };
        let mut signal = Signal::new(recordings.rate as f32, recordings.channels, span, hop.max(1));
        signal.log_mel = log_mel;
        Self { signal, shape: signal.shape(), placing, holds_a_beat: false }.at_hop(asked.hop)
    }

    /// The windows that the recordings themselves suggest.
    pub(crate) fn usual(recordings: &Recordings, asked: Asked) -> Result<Self> {
        let span = asked.span.map(|span| span.rows(recordings.rate, "span")).transpose()?;
        if recordings.kind == Kind::Sound {
            return Self::for_sound(recordings, span, asked);
        }
        let span = span.unwrap_or_else(|| usual_span(recordings));
        Self::windows(recordings, span, None, Placing::Even, asked)
    }

    /// The cut that a model was trained with.
    pub fn of_model(signal: Signal, shape: Shape, smoothing: &Smoothing) -> Self {
        let placing = match (smoothing.rise_db, smoothing.pause) {
            (0, 0) => Placing::Even,
            (0, _) => Placing::Events,
            _ => Placing::Bursts,
        };
        Self { signal, shape, placing, holds_a_beat: false }
    }

    /// Whether it is a spectrogram on one fixed scale, and not on that of each window's loudest value.
    pub fn keeps_loudness(&self) -> bool {
        self.signal.log_mel.is_some_and(|it| it.quiet_db < LogMel::new(0).quiet_db)
    }

    /// The same windows, on a fixed scale that spans the recordings.
    fn with_loudness(mut self, recordings: &Recordings) -> Result<Self> {
        let is_relative = !self.keeps_loudness();
        if let Some(log_mel) = self.signal.log_mel.as_mut().filter(|_| is_relative)
            && let Some(peaks) = envelope::range_of_peaks(recordings)?
        {
            let sine = log_mel.full_scale.powi(2) / 2.0;
            let [quiet, loud] = peaks.map(|power| 10.0 * (sine / power).log10());
            log_mel.quiet_db = ((loud - HEADROOM_DB) as u32).min(log_mel.quiet_db - 1);
            let spanned = (quiet as u32).saturating_sub(log_mel.quiet_db);
            log_mel.floor_db = (log_mel.floor_db + spanned).min(DEEPEST_FLOOR_DB);
        }
        Ok(self)
    }

    /// The cut for learning what is normal. Loudness counts, and so does a beat that fails to come.
    pub fn for_detector(self, recordings: &Recordings, asked: Asked) -> Result<Self> {
        if recordings.kind == Kind::Array {
            return Ok(self);
        }
        let (own, mut cut) = (self.signal.span_samples(), self);
        let longest = if asked.span.is_some() { own } else { longest_span(recordings) };
        // A window of several beats is as good as steady.
        let is_slow = |rows: usize| self.placing == Placing::Bursts || 2 * rows > own;
        let beat = envelope::rows_of_a_beat(recordings)?;
        if let Some(rows) = beat.filter(|&rows| rows <= longest && is_slow(rows)) {
            let log_mel = self.signal.log_mel;
            cut = Self::windows(recordings, rows.max(own), log_mel, Placing::Even, asked)?;
            // Some window then lies within the pause that one missing beat leaves.
            (cut.signal.hop, cut.holds_a_beat) = (cut.signal.span.div_ceil(HOPS_IN_BEAT), true);
            cut = cut.at_hop(asked.hop)?;
        }
        cut.with_loudness(recordings)
    }

    /// The cut for brief events, if the recordings are those and their background, or `are_brief`.
    pub fn for_events(
        recordings: &Recordings,
        asked: Asked,
        are_brief: bool,
    ) -> Result<Option<Self>> {
        let has = |wanted| {
            recordings
                .runs()
                .any(|(_, run)| run.class.is_some() && recordings.is_background(run) == wanted)
        };
        if recordings.kind == Kind::Array || !has(true) || !has(false) {
            return Ok(None);
        }
        let Some(rows) = envelope::rows_of_an_event(recordings, are_brief)? else {
            return Ok(None);
        };
        let is_sound = recordings.kind == Kind::Sound;
        let mut log_mel = is_sound.then(|| LogMel::new(recordings.rate as u32));
        let mut least = FEWEST_EVENT_ROWS;
        if let Some(log_mel) = &mut log_mel {
            log_mel.is_centred = true;
            (log_mel.full_scale, least) =
                (full_scale(recordings)?, log_mel.frame + (least - 1) * log_mel.step);
        }
        let usual = ((EVENT_ROOM[usize::from(is_sound)] * rows as f64) as usize).max(least);
        let span = asked.span.map_or(Ok(usual), |span| span.rows(recordings.rate, "span"))?;
        let mut cut = Self::windows(recordings, span, log_mel, Placing::Events, asked)?;
        if !is_sound {
            // A chip holds a few rows of each map, so time runs down them.
            cut.shape = Shape::new(cut.signal.span, 1, cut.signal.channels);
        }
        Ok(Some(cut))
    }

    /// The same windows, at the hop that the user has asked for.
    pub(crate) fn at_hop(mut self, hop: Option<Length>) -> Result<Self> {
        if self.placing == Placing::Rows {
            return Ok(self);
        }
        if let Some(hop) = hop {
            let step = self.signal.log_mel.map_or(1, |log_mel| log_mel.step);
            let samples = hop.rows(self.signal.rate.into(), "hop")?;
            self.signal.hop = (samples.saturating_add(step / 2) / step).max(1);
        }
        self.signal.check()?;
        Ok(self)
    }

    fn for_sound(recordings: &Recordings, span: Option<usize>, asked: Asked) -> Result<Self> {
        let mut log_mel = LogMel::new(recordings.rate as u32);
        log_mel.full_scale = full_scale(recordings)?;
        let samples = |seconds: f64| (seconds * recordings.rate) as usize;
        let (usual, placing) = match envelope::burst_seconds(recordings)? {
            Some(seconds) => {
                let seconds = (BURST_ROOM * seconds).clamp(BURST_SECONDS[0], BURST_SECONDS[1]);
                (samples(seconds), Placing::Bursts)
            }
            None => (samples(STEADY_SECONDS).min(longest_span(recordings)), Placing::Even),
        };
        let span = span.unwrap_or(usual.max(log_mel.frame + (FEWEST_ROWS - 1) * log_mel.step));
        Self::windows(recordings, span, Some(log_mel), placing, asked)
    }

    /// What else a search may try. Of sound: its loudness. Of a long log: shorter and longer
    /// windows, and a spectrogram.
    pub fn others(&self, recordings: &Recordings, asked: Asked) -> Result<Vec<Cut>> {
        let span = self.signal.span_samples();
        if recordings.kind == Kind::Sound {
            return Ok(vec![self.with_loudness(recordings)?]);
        } else if self.placing != Placing::Even {
            return Ok(Vec::new());
        }
        let is_free = asked.span.is_none() && recordings.kind == Kind::Log;
        let longest = longest_span(recordings);
        let fits =
            |&other: &usize| is_free && other >= LOG_ROWS[0] && other.max(span) <= longest / 2;
        let spans = [span / 2, 2 * span].into_iter().filter(fits);
        let mut forms: Vec<_> = spans.map(|span| (span, None)).collect();
        let mut log_mel = LogMel::new(recordings.rate as u32);
        if recordings.rate >= SPECTROGRAM_HZ && span >= log_mel.frame + FEWEST_ROWS * log_mel.step {
            log_mel.full_scale = full_scale(recordings)?;
            // A machine's loudness tells its state.
            log_mel.quiet_db = 0;
            log_mel.floor_db = 80;
            forms.push((span, Some(log_mel)));
        }
        let cut = |(span, log_mel)| Cut::windows(recordings, span, log_mel, Placing::Even, asked);
        Ok(forms.into_iter().flat_map(cut).collect())
    }
}

/// The longest span that three in four runs of every class have room for.
pub fn longest_span(recordings: &Recordings) -> usize {
    let mut lengths = vec![Vec::new(); recordings.classes.len().max(1)];
    for (_, run) in recordings.runs() {
        lengths[run.class.unwrap_or(0) as usize].push(run.rows.len());
    }
    let usual = |lengths: Vec<usize>| {
        // The scraps between two gaps do not count.
        let mean = lengths.iter().sum::<usize>() / lengths.len().max(1);
        quantile(lengths.into_iter().filter(|&length| 4 * length >= mean), 0.25)
    };
    lengths.into_iter().filter_map(usual).min().unwrap_or(0)
}

/// The rows of a window of a log. A short recording is one gesture, and is taken whole.
pub fn usual_span(recordings: &Recordings) -> usize {
    let usual = match recordings.rate {
        0.0 => ROWS_WITHOUT_RATE,
        rate => {
            ((LOG_SECONDS * rate).log2().round().exp2() as usize).clamp(LOG_ROWS[0], LOG_ROWS[1])
        }
    };
    match longest_span(recordings) {
        whole @ ..=MOST_WHOLE_ROWS if whole < 2 * usual || recordings.kind == Kind::Array => whole,
        _ => usual,
    }
}

/// The value that a spectrogram takes for full scale: 1 for sound, unless it is stored louder.
pub fn full_scale(recordings: &Recordings) -> Result<f32> {
    let mut peak = 0.0_f32;
    for block in recordings.stretches.iter().flat_map(|stretch| recordings.blocks(stretch)) {
        peak = block?.iter().fold(peak, |peak, value| peak.max(value.abs()));
    }
    let is_usual = peak == 0.0 || recordings.kind == Kind::Sound && peak < 2.0;
    Ok(if is_usual { 1.0 } else { peak.log2().ceil().exp2() })
}

impl fmt::Display for Cut {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Signal { rate, span, hop, log_mel, .. } = self.signal;
        let seconds = |samples: usize| (samples as f64 / f64::from(rate) * 1e3).round() / 1e3;
        let [span_s, hop_s] = [self.signal.span_samples(), self.signal.hop_samples()].map(seconds);
        if self.placing == Placing::Events && log_mel.is_none() {
            f.write_str("brief events, in ")?;
        }
        match log_mel {
            _ if self.placing == Placing::Rows => f.write_str("each row is a sample of its own"),
            Some(LogMel { bands, .. }) => {
                let what = match self.placing {
                    Placing::Bursts => "bursts, such as words",
                    Placing::Events => "brief events",
                    _ if self.holds_a_beat => "a regular beat",
                    _ => "a steady signal",
                };
                let loudness = if self.keeps_loudness() { ", whose loudness counts" } else { "" };
                write!(f, "{what}{loudness}, in windows of {span_s} s every {hop_s} s ")?;
                write!(f, "({span} frames of {bands} mel bands, at {rate} Hz)")
            }
            None if rate == 0.0 => write!(f, "windows of {span} rows every {hop}"),
            None => write!(f, "windows of {span_s} s every {hop_s} s ({span} rows at {rate} Hz)"),
        }
    }
}
