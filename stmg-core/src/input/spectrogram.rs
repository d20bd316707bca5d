//! A log-mel spectrogram that grows a frame at a time. Each frame is computed once.

use bytemuck::cast_slice_mut;

use super::form::{Form, PLACE_BITS};
use super::level::{Loudness, log2};
use super::reading::Reading;
use super::sliding::Sliding;
use crate::kernels::fft::{TURN, cosine_and_sine, doubled_bin, transform};
use crate::storage::carve;
use crate::{LogMel, Signal};

/// The bins under this hold a constant offset, which Hann's window spreads no further.
const FIRST_BIN: usize = 2;
/// Where the mel scale turns from linear to logarithmic.
const KNEE_HZ: u64 = 700;

/// Where a bin lies among the bands, in 2⁻¹⁶: band `b` rises from `b` to `b + 1`, and falls to
/// `b + 2`. It is 0, which gives nothing to any band, for a bin outside them.
pub fn bin_place(log_mel: &LogMel, rate: u32, bin: usize) -> u32 {
    let frame = log_mel.frame as u64;
    // Frequencies are in `1 / frame` Hz.
    let mel = |frequency: u64| log2(KNEE_HZ * frame + frequency, 24);
    let [low, high] = [log_mel.low_hz, log_mel.high_hz].map(|hz| mel(u64::from(hz) * frame));
    let own = mel(bin as u64 * u64::from(rate));
    if bin < FIRST_BIN || own <= low || own >= high {
        return 0;
    }
    let whole = (log_mel.bands as u64 + 1) << PLACE_BITS;
    ((own - low) as u64 * whole / (high - low) as u64) as u32
}

#[derive(Debug)]
pub(super) struct Spectrogram<'a, F: Form> {
    settings: LogMel,
    channels: usize,
    counts_per_value: f32,
    samples: Sliding<'a, F::Short>,
    levels: Sliding<'a, F::Short>,
    pairs: &'a mut [[F::Long; 2]],
    places: &'a [u32],
}

impl<'a, F: Form> Spectrogram<'a, F> {
    /// In words: a frame's samples, a window's levels, the transform, and the bins' places.
    pub const fn buffers(signal: &Signal, log_mel: &LogMel) -> [usize; 4] {
        let (samples, levels) = (log_mel.frame * signal.channels, signal.shape().values());
        let short = size_of::<F::Short>();
        [samples * short / 4, (levels * short).div_ceil(4), log_mel.frame, log_mel.frame / 2]
    }

    pub fn new(signal: &Signal, settings: LogMel, memory: &'a mut [u32]) -> Self {
        let [samples, levels, pairs, places] = carve(memory, Self::buffers(signal, &settings));
        for (bin, place) in places.iter_mut().enumerate() {
            *place = bin_place(&settings, signal.rate as u32, bin);
        }
        let levels = &mut cast_slice_mut(levels)[..signal.shape().values()];
        Self {
            settings,
            channels: signal.channels,
            counts_per_value: 32768.0 / settings.full_scale,
            samples: Sliding::new(cast_slice_mut(samples), settings.step * signal.channels),
            levels: Sliding::new(levels, signal.hop * settings.bands * signal.channels),
            pairs: cast_slice_mut::<_, F::Long>(pairs).as_chunks_mut().0,
            places,
        }
    }

    pub fn clear(&mut self) {
        self.samples.clear();
        self.levels.clear();
    }

    /// Adds a sample, and returns whether that completes a window.
    #[inline(always)]
    pub fn push(&mut self, reading: impl Reading) -> bool {
        self.samples.push(F::counts(reading, self.counts_per_value)) && self.add_frame()
    }

    /// Adds its channel's last sample again. Returns whether there was one, and whether that
    /// completes a window.
    pub fn repeat(&mut self) -> [bool; 2] {
        let has_last = self.samples.repeat(self.channels, bytemuck::Zeroable::zeroed());
        [has_last, self.samples.is_full() && self.add_frame()]
    }

    #[inline(never)]
    fn add_frame(&mut self) -> bool {
        let (LogMel { frame, bands, .. }, channels) = (self.settings, self.channels);
        let Some(row) = self.levels.next(bands * channels) else { return false };
        let bits = frame.trailing_zeros();
        for channel in 0..channels {
            let samples = &self.samples.values[channel..];
            transform(self.pairs, |at| {
                let [cosine, _] = cosine_and_sine(at.min(frame - at) * (TURN >> bits));
                F::tapered(samples[at * channels], cosine, bits)
            });
            let out = row[channel..].iter_mut().step_by(channels);
            Self::sum_bands(self.pairs, self.places, out);
        }
        self.levels.is_full()
    }

    /// Places only rise, so two bands are open at a time.
    fn sum_bands<'o>(
        pairs: &[[F::Long; 2]],
        places: &[u32],
        out: impl Iterator<Item = &'o mut F::Short>,
    ) {
        let mut bin = 0;
        // The powers that fall and that rise between one band's peak and the next.
        let mut slopes = |index: u32| {
            let [mut falling, mut rising] = [F::Power::default(); 2];
            while let Some(&place) = places.get(bin).filter(|&place| place >> PLACE_BITS <= index) {
                if place > 0 {
                    let shares = F::shares(doubled_bin(pairs, bin), place % (1 << PLACE_BITS));
                    falling += shares[0];
                    rising += shares[1];
                }
                bin += 1;
            }
            [falling, rising]
        };
        let [_, mut power] = slopes(0);
        for (out, index) in out.zip(1..) {
            let [falling, rising] = slopes(index);
            power += falling;
            *out = F::level(power);
            power = rising;
        }
    }

    /// Writes the window that has just been completed.
    pub fn write_window(&self, out: &mut [F]) {
        F::scale(self.levels.values, largest(self.levels.values), &self.settings, out);
        let row = self.settings.bands * self.channels;
        let frames = out.len() / row;
        (0..row)
            .filter(|_| self.settings.is_centred)
            .for_each(|at| F::centre(&mut out[at..], row, frames));
    }

    pub fn loudness(&self, hop: usize) -> Loudness {
        let frames = self.levels.values.chunks_exact(self.settings.bands * self.channels);
        Loudness::of(frames.map(|frame| F::whole_level(largest(frame))), hop)
    }
}

fn largest<T: Copy + PartialOrd>(values: &[T]) -> T {
    values.iter().fold(values[0], |most, &value| if value > most { value } else { most })
}
