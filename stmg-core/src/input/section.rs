//! A signal's settings as sections of a model file.
//!
//! They are read only when a stream is opened, so that other programs link none of this.

use crate::model::file::{File, Precision, Tag};
use crate::{ChannelScale, Error, LogMel, Signal, Smoothing};

const PLAIN_WORDS: usize = 4;
const LOG_MEL_WORDS: usize = 8;
/// It follows those words. A release that does not know it refuses the longer record.
const CENTRED: [u8; 4] = [1, 0, 0, 0];
const SMOOTHING_WORDS: usize = 5;
const NO_BACKGROUND: u32 = u32::MAX;
const IMPOSSIBLE: Error = Error::damaged("its signal is impossible");

/// The bytes of a section.
pub type Record = heapless::Vec<u8, { 4 * (PLAIN_WORDS + LOG_MEL_WORDS + 1) }>;

fn record<const N: usize>(words: [u32; N]) -> Record {
    words.into_iter().flat_map(u32::to_le_bytes).collect()
}

fn words<const N: usize>(bytes: &[u8]) -> Result<[u32; N], Error> {
    let (words, []) = bytes.as_chunks() else { return Err(IMPOSSIBLE) };
    <[_; N]>::try_from(words).map(|words| words.map(u32::from_le_bytes)).map_err(|_| IMPOSSIBLE)
}

impl Signal {
    pub(crate) const fn record_bytes(&self) -> usize {
        4 * (PLAIN_WORDS
            + if let Some(it) = self.log_mel { LOG_MEL_WORDS + it.is_centred as usize } else { 0 })
    }

    /// Its section of a file.
    #[doc(hidden)]
    pub fn record(&self) -> Record {
        let Self { rate, channels, span, hop, log_mel } = *self;
        let mut bytes = record([rate.to_bits(), channels as u32, span as u32, hop as u32]);
        if let Some(log_mel) = log_mel {
            let LogMel { low_hz, high_hz, floor_db, quiet_db, .. } = log_mel;
            let [frame, step, bands] =
                [log_mel.frame, log_mel.step, log_mel.bands].map(|n| n as u32);
            let scale = log_mel.full_scale.to_bits();
            bytes.extend(record([frame, step, bands, low_hz, high_hz, floor_db, quiet_db, scale]));
            bytes.extend(CENTRED.into_iter().filter(|_| log_mel.is_centred));
        }
        bytes
    }

    fn from_record(bytes: &[u8]) -> Result<Self, Error> {
        let (plain, rest) = bytes.split_at_checked(4 * PLAIN_WORDS).ok_or(IMPOSSIBLE)?;
        let [rate, channels, span, hop] = words(plain)?;
        let [channels, span, hop] = [channels, span, hop].map(|size| size as usize);
        let mut signal = Self::new(f32::from_bits(rate), channels, span, hop);
        if !rest.is_empty() {
            let is_centred = rest.get(4 * LOG_MEL_WORDS..) == Some(&CENTRED);
            let [frame, step, bands, low_hz, high_hz, floor_db, quiet_db, scale] =
                words(&rest[..rest.len() - 4 * usize::from(is_centred)])?;
            let [frame, step, bands] = [frame, step, bands].map(|size| size as usize);
            let full_scale = f32::from_bits(scale);
            signal.log_mel = Some(LogMel {
                frame,
                step,
                bands,
                low_hz,
                high_hz,
                floor_db,
                quiet_db,
                full_scale,
                is_centred,
            });
        }
        signal.check().map_err(|_| IMPOSSIBLE)?;
        Ok(signal)
    }
}

impl Smoothing {
    /// Its section of a file.
    #[doc(hidden)]
    pub fn record(&self) -> Record {
        let background = self.background.map_or(NO_BACKGROUND, |class| class as u32);
        let mut bytes =
            record([self.rise_db, self.quiet_db, self.hold, self.lead.to_bits(), background]);
        // A release that knows no pause refuses the longer record.
        bytes.extend(self.pause.to_le_bytes().into_iter().filter(|_| self.pause > 0));
        bytes
    }

    fn from_record(bytes: &[u8]) -> Result<Self, Error> {
        let (usual, rest) = bytes.split_at_checked(4 * SMOOTHING_WORDS).ok_or(IMPOSSIBLE)?;
        let [rise_db, quiet_db, hold, lead, background] = words(usual)?;
        let [pause] = if rest.is_empty() { [0] } else { words(rest)? };
        let background = (background != NO_BACKGROUND).then_some(background as usize);
        Ok(Self { rise_db, quiet_db, hold, lead: f32::from_bits(lead), background, pause })
    }
}

/// The signal of a model, and how its results become events. Both are known to suit the model.
pub fn read_signal(file: &File) -> Result<(Signal, Smoothing), Error> {
    let signal = Signal::from_record(file.section(Tag::SIGNAL).ok_or(Error::NoSignal)?)?;
    let smoothing =
        file.section(Tag::EVENTS).map_or(Ok(Smoothing::CHANGES), Smoothing::from_record)?;
    let (architecture, input) = (&file.header.architecture, file.header.architecture.input());
    smoothing.check(&signal, architecture.classes()).map_err(|_| IMPOSSIBLE)?;
    let suits = match (signal.log_mel, file.header.precision) {
        (None, _) => input.channels == signal.channels,
        (Some(_), Precision::F32) => true,
        // A spectrogram's bytes go to the model as they are.
        (Some(_), Precision::Int8) => file.scales.stored().all(|scale| scale == ChannelScale::NONE),
    };
    if !suits || input.values() != signal.shape().values() {
        return Err(Error::damaged("its signal does not match its input"));
    }
    Ok((signal, smoothing))
}
