//! A WAV file's header, in the forms that `symphonia` refuses or misreads too, and its raw frames.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom, Take};

use symphonia::core::audio::Channels;
use symphonia::core::codecs::audio::{AudioCodecId, AudioCodecParameters, well_known as codecs};
use symphonia::core::packet::Packet;
use symphonia::core::units::{Duration, Timestamp};

use super::errors::{describe, unreadable};

const PCM: u64 = 1;
const FLOAT: u64 = 3;
const A_LAW: u64 = 6;
const MU_LAW: u64 = 7;
const EXTENSIBLE: u64 = 0xfffe;
/// In place of a size that is not known, or that RF64 states in its `ds64` chunk.
const UNSTATED: u64 = u32::MAX as u64;
/// A recorder that cannot go back to its header promises at least this many bytes.
const ENDLESS_BYTES: u64 = 0x7000_0000;
/// An extensible `fmt ` chunk, the longest that is read.
const FORMAT_BYTES: usize = 40;
/// As in `symphonia`'s own reader. The resampler's last bits depend on the size of its blocks.
const PACKET_FRAMES: usize = 1152;
const MOST_PACKET_BYTES: usize = 1 << 20;
/// A pipe's frames are passed on this many times a second.
const LIVE_PACKETS: u32 = 100;
const SURVEYED_BYTES: u64 = 1 << 20;

pub struct Wav {
    pub promised: Option<u64>,
    pub has_surplus: bool,
    format: Format,
    is_big_endian: bool,
    /// Whether samples of 24 bits lie in the low three of four bytes.
    is_low: bool,
    packet_frames: usize,
    data: Take<Box<dyn Read>>,
}

struct Format {
    codec: AudioCodecId,
    rate: u32,
    channels: u16,
    sample_bytes: usize,
    is_extensible: bool,
    is_24_in_32: bool,
}

fn number(bytes: &[u8], is_big_endian: bool) -> u64 {
    let push = |number: u64, &byte: &u8| number << 8 | u64::from(byte);
    if is_big_endian { bytes.iter().fold(0, push) } else { bytes.iter().rfold(0, push) }
}

impl Format {
    fn parse(chunk: &[u8; FORMAT_BYTES], is_big_endian: bool) -> Result<Self, String> {
        let field = |at: usize, bytes: usize| number(&chunk[at..][..bytes], is_big_endian);
        let (channels, rate, frame_bytes, bits) =
            (field(2, 2), field(4, 4), field(12, 2), field(14, 2));
        let is_extensible = field(0, 2) == EXTENSIBLE;
        // The GUID of a sub-format starts with the plain format's number.
        let (tag, valid_bits) =
            if is_extensible { (field(24, 2), field(18, 2)) } else { (field(0, 2), bits) };
        // Writers often get a frame's size wrong, so it counts only where it has something to add.
        let is_24_in_32 = tag == PCM && valid_bits == 24 && frame_bytes == 4 * channels;
        // Fewer bits than fill their bytes are the high ones, so they need no scaling.
        let sample_bytes = if is_24_in_32 { 4 } else { bits.div_ceil(8) as usize };
        let codec = match (tag, sample_bytes) {
            _ if rate == 0 => return Err("states no rate".into()),
            _ if channels == 0 => return Err("states no channels".into()),
            (PCM, 1) => codecs::CODEC_ID_PCM_U8,
            (PCM, 2) => codecs::CODEC_ID_PCM_S16LE,
            (PCM, 3) => codecs::CODEC_ID_PCM_S24LE,
            (PCM, 4) => codecs::CODEC_ID_PCM_S32LE,
            (FLOAT, 4) => codecs::CODEC_ID_PCM_F32LE,
            (FLOAT, 8) => codecs::CODEC_ID_PCM_F64LE,
            (A_LAW, 1) => codecs::CODEC_ID_PCM_ALAW,
            (MU_LAW, 1) => codecs::CODEC_ID_PCM_MULAW,
            (0x02 | 0x11, _) => return Err(unreadable("a WAV of ADPCM")),
            _ => return Err(unreadable(&format!("a WAV of format {tag:#06x} in {bits} bits"))),
        };
        let (rate, channels) = (rate as u32, channels as u16);
        Ok(Self { codec, rate, channels, sample_bytes, is_extensible, is_24_in_32 })
    }

    fn frame_bytes(&self) -> usize {
        self.sample_bytes * usize::from(self.channels)
    }

    fn packet_frames(&self) -> usize {
        PACKET_FRAMES.min(MOST_PACKET_BYTES / self.frame_bytes())
    }
}

impl Wav {
    pub fn open(file: File) -> Result<Self, String> {
        let length = file.metadata().map_err(describe)?.len();
        let mut file = BufReader::new(file);
        let (mut wav, [start, size, stated]) = Self::header(&mut file)?;
        wav.is_low = wav.format.is_24_in_32
            && !wav.is_big_endian
            && lies_low(&mut file, size, wav.format.is_extensible).map_err(describe)?;
        file.seek(SeekFrom::Start(start)).map_err(describe)?;
        wav.has_surplus = wav.promised.is_some() && stated < length / 4 * 3;
        Ok(Self { data: (Box::new(file) as Box<dyn Read>).take(size), ..wav })
    }

    /// One whose frames are given as they come.
    pub fn of_pipe(mut pipe: Box<dyn Read>) -> Result<Self, String> {
        let (wav, [_, size, _]) = Self::header(&mut pipe)?;
        let packet_frames = ((wav.format.rate / LIVE_PACKETS) as usize).clamp(1, wav.packet_frames);
        Ok(Self { packet_frames, data: pipe.take(wav.promised.map_or(u64::MAX, |_| size)), ..wav })
    }

    /// One with no frames yet, where those start, their bytes, and the file's as it states them.
    fn header(file: &mut impl Read) -> Result<(Self, [u64; 3]), String> {
        let mut head = [0; 12];
        file.read_exact(&mut head).map_err(describe)?;
        if !head.ends_with(b"WAVE") {
            return Err("is a RIFF file that is no WAV, whatever its name".into());
        }
        let is_big_endian = head.starts_with(b"RIFX");
        let mut whole = number(&head[4..8], is_big_endian);
        let (mut format, mut long_size, mut start) = (None, None, head.len() as u64);
        let size = loop {
            let (mut chunk, mut body) = ([0; 8], [0; FORMAT_BYTES]);
            file.read_exact(&mut chunk).map_err(describe)?;
            start += 8;
            let size = number(&chunk[4..], is_big_endian);
            if chunk.starts_with(b"data") {
                break size;
            }
            let (read, padded) = (size.min(FORMAT_BYTES as u64), size.next_multiple_of(2));
            file.read_exact(&mut body[..read as usize]).map_err(describe)?;
            io::copy(&mut file.take(padded - read), &mut io::sink()).map_err(describe)?;
            start += padded;
            if chunk.starts_with(b"fmt ") {
                format = Some(Format::parse(&body, is_big_endian)?);
            } else if chunk.starts_with(b"ds64") {
                (whole, long_size) = (number(&body[..8], false), Some(number(&body[8..16], false)));
            }
        };
        let format = format.ok_or("is damaged (its samples come before their format)")?;
        let long_size = long_size.filter(|_| size == UNSTATED);
        let size = long_size.unwrap_or(size);
        // A recorder that was not stopped leaves 0 for its samples, and counts nothing after them.
        let is_open = size == UNSTATED || size == 0 && (whole <= start || whole == UNSTATED);
        let is_meant = !is_open && (size < ENDLESS_BYTES || long_size.is_some());
        let stated = whole.saturating_add(8).max(start.saturating_add(size));
        let size = if is_open { u64::MAX } else { size };
        let wav = Self {
            promised: is_meant.then(|| size / format.frame_bytes() as u64),
            has_surplus: false,
            is_low: format.is_24_in_32 && !is_big_endian && !format.is_extensible,
            packet_frames: format.packet_frames(),
            format,
            is_big_endian,
            data: (Box::new(io::empty()) as Box<dyn Read>).take(0),
        };
        Ok((wav, [start, size, stated]))
    }

    pub fn codec(&self) -> AudioCodecParameters {
        AudioCodecParameters::new()
            .for_codec(self.format.codec)
            .with_sample_rate(self.format.rate)
            .with_channels(Channels::Discrete(self.format.channels))
            .with_max_frames_per_packet(self.format.packet_frames() as u64)
            .clone()
    }

    /// Whole frames, as the codec takes them.
    pub fn next_packet(&mut self) -> io::Result<Option<Packet>> {
        let frame_bytes = self.format.frame_bytes();
        let wanted = self.packet_frames * frame_bytes;
        let mut bytes = Vec::with_capacity(wanted);
        let frames = self.data.by_ref().take(wanted as u64).read_to_end(&mut bytes)? / frame_bytes;
        bytes.truncate(frames * frame_bytes);
        if self.is_big_endian {
            bytes.chunks_mut(self.format.sample_bytes).for_each(<[u8]>::reverse);
        } else if self.is_low {
            for sample in bytes.as_chunks_mut().0 {
                *sample = (u32::from_le_bytes(*sample) << 8).to_le_bytes();
            }
        }
        let duration = Duration::from(frames as u64);
        Ok((frames > 0).then(|| Packet::new(0, Timestamp::ZERO, duration, bytes)))
    }
}

/// The specification puts 24 bits high in their 4 bytes, over a zero. `arecord -f S24_LE` writes a
/// plain header and puts them low, under a zero or their sign. Other writers mix the two, so the
/// header decides only where the samples do not.
fn lies_low(data: impl Read, size: u64, is_extensible: bool) -> io::Result<bool> {
    let mut bytes = Vec::new();
    data.take(size.min(SURVEYED_BYTES)).read_to_end(&mut bytes)?;
    let samples = bytes.as_chunks::<4>().0;
    let fits_high = samples.iter().all(|sample| sample[0] == 0);
    let fits_low = samples.iter().all(|sample| matches!(sample, [.., 0] | [.., 0x80..=0xff, 0xff]));
    Ok(if fits_low == fits_high { !is_extensible } else { fits_low })
}
