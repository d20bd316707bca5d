//! Cutting a stream of samples into a model's inputs.

use bytemuck::cast_slice_mut;

use super::form::Value;
use super::level::Loudness;
use super::reading::{Channel, ChannelWords, Reading};
use super::sliding::Sliding;
use super::spectrogram::Spectrogram;
use crate::error::require;
use crate::storage::{bytes_for, carve, floats_in, total};
use crate::{ChannelScale, Error, Image, Int8Model, Layout, Shape, Signal};

/// A window bears the loss of one row, and of one sample in this many of a channel.
pub const LOSS_WEIGHT: usize = 16;

/// Takes samples in blocks of any size, and gives a window at each hop, in memory that the caller
/// owns. A `Windows<f32>` works in floats, and a `Windows<u8>` in integers. To run a model on the
/// windows, take a [`Stream`](crate::Stream).
///
/// ```
/// use stmg_core::{Signal, Windows};
///
/// const SIGNAL: Signal = Signal::new(50.0, 1, 4, 2);
/// let mut state = [0; Windows::<f32>::state_bytes(&SIGNAL)];
/// let mut windows = Windows::<f32>::new(&SIGNAL, &mut state)?;
///
/// let mut block: &[i16] = &[1, 2, 3, 4, 5, 6, 7];
/// assert!(windows.push(&mut block)? && windows.values() == [1.0, 2.0, 3.0, 4.0]);
/// assert!(windows.push(&mut block)? && windows.values() == [3.0, 4.0, 5.0, 6.0]);
/// assert!(!windows.push(&mut block)? && block.is_empty());
/// # Ok::<(), stmg_core::Error>(())
/// ```
#[derive(Debug)]
pub struct Windows<'a, V: Value> {
    signal: Signal,
    window: Sliding<'a, V>,
    spectrogram: Option<Spectrogram<'a, V>>,
    channels: &'a mut [ChannelWords],
    /// The channel of the next sample.
    channel: u32,
    /// Whether its model takes a log with time down the rows.
    is_upright: bool,
    completed: u64,
    /// Each lost sample adds [`LOSS_WEIGHT`], and each row that leaves the window takes off 1.
    losses: usize,
}

impl<'a> Windows<'a, u8> {
    /// An empty stream, whose windows are the inputs of this model.
    pub fn for_model(model: &Int8Model, state: &'a mut [u8]) -> Result<Self, Error> {
        let windows = Self::with_scales(&model.signal()?, model.input_scales(), state)?;
        let is_upright =
            windows.signal.log_mel.is_none() && model.architecture().input().width == 1;
        Ok(Self { is_upright, ..windows })
    }
}

impl<'a, V: Value> Windows<'a, V> {
    /// The exact state that [`Self::new`] takes, or 0 if it would refuse the settings.
    pub const fn state_bytes(signal: &Signal) -> usize {
        if signal.check().is_ok() { bytes_for(Self::words(signal)) } else { 0 }
    }

    pub(crate) const fn words(signal: &Signal) -> usize {
        if signal.check().is_ok() { total(&Self::buffers(signal)) } else { 0 }
    }

    /// In words: the window, the channels' scales, and the spectrogram's own.
    const fn buffers(signal: &Signal) -> [usize; 3] {
        let window = (signal.shape().values() * size_of::<V>()).div_ceil(4);
        match &signal.log_mel {
            Some(log_mel) => [window, 0, total(&Spectrogram::<V>::buffers(signal, log_mel))],
            None => [window, signal.channels * size_of::<ChannelWords>() / 4, 0],
        }
    }

    /// An empty stream. `state` may have any alignment and any contents.
    ///
    /// A sensor's readings become bytes only by a model's scales, so for them a `Windows<u8>` is
    /// refused: it takes [`Windows::for_model`].
    pub fn new(signal: &Signal, state: &'a mut [u8]) -> Result<Self, Error> {
        require!(
            !V::IS_SCALED || signal.log_mel.is_some(),
            "bytes",
            "of a sensor's readings need a model's scales: take Windows::for_model"
        );
        Self::with_scales(signal, [], state)
    }

    /// The same, where a byte of each channel stands for `offset + byte · scale`.
    pub fn with_scales(
        signal: &Signal,
        scales: impl IntoIterator<Item = ChannelScale>,
        state: &'a mut [u8],
    ) -> Result<Self, Error> {
        signal.check()?;
        Self::over(signal, scales, cast_slice_mut(floats_in(state, Self::words(signal))?))
    }

    /// For a signal that has been checked, in [`Self::words`] words.
    pub(crate) fn over(
        signal: &Signal,
        scales: impl IntoIterator<Item = ChannelScale>,
        words: &'a mut [u32],
    ) -> Result<Self, Error> {
        words.fill(0);
        let [window, channels, rest] = carve(words, Self::buffers(signal));
        let window = &mut cast_slice_mut(window)[..signal.shape().values()];
        let (channels, mut scales) = (cast_slice_mut(channels), scales.into_iter());
        for channel in &mut *channels {
            let own = if V::IS_SCALED { scales.next() } else { Some(ChannelScale::NONE) };
            let Some(ChannelScale { scale, offset }) =
                own.filter(|it| it.scale > 0.0 && (it.scale + it.offset).is_finite())
            else {
                return Err(Error::Setting {
                    name: "scale",
                    rule: "must be positive, for each channel",
                });
            };
            *channel = Channel::new(1.0, scale, offset).to_words();
        }
        Ok(Self {
            signal: *signal,
            window: Sliding::new(window, signal.hop * signal.channels),
            spectrogram: signal.log_mel.map(|log_mel| Spectrogram::new(signal, log_mel, rest)),
            channels,
            channel: 0,
            is_upright: false,
            completed: 0,
            losses: 0,
        })
    }

    /// The settings.
    pub const fn signal(&self) -> &Signal {
        &self.signal
    }

    /// Says what one count of a channel's `i16` samples is worth in the training data: 0.061 for
    /// a sensor of 0.061 mg a count, if the logs were in mg. A spectrogram has no units.
    pub fn set_unit(&mut self, channel: usize, unit: f32) -> Result<(), Error> {
        require!(unit > 0.0 && unit.is_finite(), "unit", "must be positive");
        require!(self.spectrogram.is_none(), "unit", "does not apply to a spectrogram");
        require!(channel < self.channels.len(), "channel", "must be one of the signal's");
        let Channel { scale, offset, .. } = Channel::from_words(self.channels[channel]);
        self.channels[channel] = Channel::new(unit, scale, offset).to_words();
        Ok(())
    }

    /// Forgets all samples, as after a gap in time. The next is of the first channel.
    pub fn reset(&mut self) {
        self.window.clear();
        self.spectrogram.iter_mut().for_each(Spectrogram::clear);
        (self.channel, self.completed, self.losses) = (0, 0, 0);
    }

    /// Takes interleaved samples off the front of `samples`, until a window is complete or none is
    /// left, and returns whether one is complete.
    ///
    /// A sample that is not finite is lost, and its channel's last one takes its place. A window
    /// that lost more than about one sample in 16 is passed over. If no sound one follows it in
    /// `samples`, the result is [`Error::NotFinite`]: all have been taken, and the stream goes on.
    pub fn push<R: Reading>(&mut self, samples: &mut &[R]) -> Result<bool, Error> {
        let (mut rest, mut outcome) = (*samples, Ok(false));
        while let [sample, later @ ..] = rest {
            rest = later;
            let is_complete = match &mut self.spectrogram {
                _ if !sample.is_finite() => self.push_lost(),
                Some(spectrogram) => spectrogram.push(*sample),
                None => self.push_plain(*sample),
            };
            if is_complete {
                if self.complete() {
                    outcome = Ok(true);
                    break;
                }
                outcome = Err(Error::NotFinite);
            }
        }
        *samples = rest;
        outcome
    }

    #[inline(always)]
    fn push_plain(&mut self, sample: impl Reading) -> bool {
        let value =
            V::of_reading(sample, &Channel::from_words(self.channels[self.channel as usize]));
        self.turn();
        self.window.push(value)
    }

    #[inline(always)]
    fn turn(&mut self) {
        self.channel =
            if self.channel as usize + 1 == self.channels.len() { 0 } else { self.channel + 1 };
    }

    #[cold]
    fn push_lost(&mut self) -> bool {
        let [is_replaced, is_complete] = if let Some(spectrogram) = &mut self.spectrogram {
            spectrogram.repeat()
        } else {
            self.turn();
            [self.window.repeat(self.signal.channels, V::zeroed()), self.window.is_full()]
        };
        let (bearable, losses) = (self.bearable_losses(), self.losses.saturating_add(LOSS_WEIGHT));
        let least = if is_replaced { 0 } else { bearable.saturating_add(1) };
        self.losses = losses.max(least).min(bearable.saturating_add(self.signal.span_samples()));
        is_complete
    }

    const fn bearable_losses(&self) -> usize {
        self.signal.span_samples().saturating_add(LOSS_WEIGHT * self.signal.channels)
    }

    /// Returns whether the window is sound.
    #[inline(never)]
    fn complete(&mut self) -> bool {
        self.completed += 1;
        if let Some(spectrogram) = &self.spectrogram {
            spectrogram.write_window(self.window.values);
        }
        let is_sound = self.losses <= self.bearable_losses();
        self.losses = self.losses.saturating_sub(self.signal.hop_samples());
        is_sound
    }

    /// The window that [`Self::push`] has just completed, interleaved in [`Signal::shape`].
    pub fn values(&self) -> &[V] {
        self.window.values
    }

    /// The same, as a model or a learner takes it.
    pub fn image(&self) -> Result<Image<'_>, Error> {
        let Signal { span, channels, .. } = self.signal;
        let shape =
            if self.is_upright { Shape::new(span, 1, channels) } else { self.signal.shape() };
        Image::new(V::pixels(self.values()), shape, Layout::Interleaved)
    }

    /// The samples of each channel that came before the newest window.
    pub const fn start(&self) -> u64 {
        self.completed.saturating_sub(1) * self.signal.hop_samples() as u64
    }

    /// How loud the newest window of a spectrogram is.
    #[doc(hidden)]
    pub fn loudness(&self) -> Option<Loudness> {
        self.spectrogram.as_ref().map(|spectrogram| spectrogram.loudness(self.signal.hop))
    }
}
