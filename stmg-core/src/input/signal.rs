//! The settings that cut a signal into a model's samples.

use crate::error::require;
use crate::kernels::fft::TURN;
use crate::{Error, Shape};

const MOST_CHANNELS: usize = 1024;
const MOST_BANDS: usize = 256;
const MOST_FRAMES: usize = 4096;
/// Of a window, and of a hop. It keeps every size within 32 bits.
const MOST_VALUES: usize = 1 << 24;

/// How a stream of samples becomes windows, each of which is one input of a model.
///
/// A window is [`span`](Self::span) *rows*, the oldest first. A row is one sample of each channel,
/// or with [`log_mel`](Self::log_mel) one frame's bands, each for every channel.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Signal {
    /// Samples a second in each channel, or 0 if that is not known.
    pub rate: f32,
    /// Channels, whose samples arrive interleaved.
    pub channels: usize,
    /// The rows of a window.
    pub span: usize,
    /// The rows from one window to the next.
    pub hop: usize,
    /// The spectrogram, if windows are cut from one.
    pub log_mel: Option<LogMel>,
}

/// A log-mel spectrogram: Hann frames, and triangles that are even on the scale `log(700 + Hz)`.
///
/// A window's values run from 0, at [`floor_db`](Self::floor_db) under its loudest, to 255. So the
/// microphone's gain does not matter. Nor does a constant offset: its two bins are left out.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct LogMel {
    /// The samples of a frame: a power of two from 16 to 2,048.
    pub frame: usize,
    /// The samples from one frame to the next.
    pub step: usize,
    /// Bands.
    pub bands: usize,
    /// Where the first band starts.
    pub low_hz: u32,
    /// Where the last band ends.
    pub high_hz: u32,
    /// How far under a window's loudest value its floor lies.
    pub floor_db: u32,
    /// A window's loudest value counts as at most this far under a full-scale sine, so that
    /// silence is not blown up. With 0, values are absolute levels.
    pub quiet_db: u32,
    /// The float sample that the integer 32,768 stands for.
    pub full_scale: f32,
    /// Whether each band then loses its mean over the window, and with it a microphone's colour and
    /// a steady noise. Values are halved, about 128.
    pub is_centred: bool,
}

impl LogMel {
    /// Settings for speech at this rate: frames of about 32 ms every 20 ms, and 24 bands.
    pub const fn new(rate: u32) -> Self {
        let (mut frame, rate) = (16, rate as usize);
        while frame < TURN && frame * 45 < rate {
            frame *= 2;
        }
        let high = if rate < 16_000 { rate * 39 / 80 } else { 7800 };
        Self {
            frame,
            step: if rate < 500 { 10 } else { rate / 50 },
            bands: 24,
            low_hz: (high / 65) as u32,
            high_hz: high as u32,
            floor_db: 50,
            quiet_db: 60,
            full_scale: 1.0,
            is_centred: false,
        }
    }

    const fn check(&self, rate: f32) -> Result<(), Error> {
        let frame_fits = self.frame.is_power_of_two() && self.frame >= 16 && self.frame <= TURN;
        require!(frame_fits, "frame", "must be a power of two from 16 to 2,048");
        require!(self.step >= 1 && self.step <= MOST_VALUES, "step", "must be from 1 to 2^24");
        require!(self.bands >= 1 && self.bands <= MOST_BANDS, "bands", "must be from 1 to 256");
        require!(self.low_hz < self.high_hz, "low_hz", "must be under high_hz");
        require!(self.high_hz <= rate as u32 / 2, "high_hz", "must be at most half the rate");
        require!(self.floor_db >= 1 && self.floor_db <= 120, "floor_db", "must be from 1 to 120");
        require!(self.quiet_db <= 120, "quiet_db", "must be at most 120");
        let scale_fits = self.full_scale >= 1e-20 && self.full_scale <= 1e20;
        require!(scale_fits, "full_scale", "must be from 1e-20 to 1e20");
        Ok(())
    }
}

impl Signal {
    /// Windows of the samples themselves.
    pub const fn new(rate: f32, channels: usize, span: usize, hop: usize) -> Self {
        Self { rate, channels, span, hop, log_mel: None }
    }

    /// Windows of a spectrogram. The span and the hop then count its frames.
    #[must_use]
    pub const fn with_log_mel(self, log_mel: LogMel) -> Self {
        Self { log_mel: Some(log_mel), ..self }
    }

    /// A window as a model's input: `1 × span × channels`, or `span × bands × channels` for a
    /// spectrogram.
    pub const fn shape(&self) -> Shape {
        match self.log_mel {
            Some(log_mel) => Shape::new(self.span, log_mel.bands, self.channels),
            None => Shape::new(1, self.span, self.channels),
        }
    }

    /// The samples of each channel that a window covers.
    pub const fn span_samples(&self) -> usize {
        match self.log_mel {
            Some(LogMel { frame, step, .. }) => {
                self.span.saturating_sub(1).saturating_mul(step).saturating_add(frame)
            }
            None => self.span,
        }
    }

    /// The samples of each channel from one window to the next.
    pub const fn hop_samples(&self) -> usize {
        match self.log_mel {
            Some(log_mel) => self.hop.saturating_mul(log_mel.step),
            None => self.hop,
        }
    }

    /// Refuses impossible settings.
    pub const fn check(&self) -> Result<(), Error> {
        require!(self.rate >= 0.0 && self.rate <= 1e7, "rate", "must be from 0 to 10 MHz");
        let channels_fit = self.channels >= 1 && self.channels <= MOST_CHANNELS;
        require!(channels_fit, "channels", "must be from 1 to 1,024");
        require!(self.span >= 1, "span", "must be at least 1");
        require!(self.hop >= 1, "hop", "must be at least 1");
        let mut row = self.channels;
        if let Some(log_mel) = &self.log_mel {
            if let Err(error) = log_mel.check(self.rate) {
                return Err(error);
            }
            require!(self.span <= MOST_FRAMES, "span", "must be at most 4,096 frames");
            row *= log_mel.bands;
        }
        let most_samples = MOST_VALUES / self.channels;
        let span_fits = self.span <= MOST_VALUES / row && self.span_samples() <= most_samples;
        require!(span_fits, "span", "must cover at most 2^24 values");
        let hop_fits = self.hop <= MOST_VALUES / row && self.hop_samples() <= most_samples;
        require!(hop_fits, "hop", "must cover at most 2^24 values");
        Ok(())
    }
}
