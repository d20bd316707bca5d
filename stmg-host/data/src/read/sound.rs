//! One WAV or FLAC file, as blocks of mono samples from −1 to 1.

use std::fs::File;
use std::io::{self, Cursor, ErrorKind, Read};
use std::path::Path;

use symphonia::core::codecs::audio::{AudioDecoder, AudioDecoderOptions};
use symphonia::core::errors::Error;
use symphonia::core::formats::probe::Hint;
use symphonia::core::formats::{FormatOptions, FormatReader, TrackType};
use symphonia::core::io::{MediaSourceStream, MediaSourceStreamOptions, ReadOnlySource};
use symphonia::core::meta::MetadataOptions;

/// Where a WAV file states its whole size, which no reader needs and recorders often get wrong.
const RIFF_SIZE: usize = 4;
/// A recorder that cannot go back to its header promises at least this many bytes.
const ENDLESS_BYTES: u64 = 0x7000_0000;
const LONGEST_HEADER: u64 = 1 << 12;

pub struct Sound {
    pub rate: u32,
    pub channels: usize,
    /// The samples of each channel that the header promises, if it does.
    pub promised: Option<u64>,
    /// Whether much of the file lies past the end that its header states.
    pub has_surplus: bool,
    reader: Box<dyn FormatReader>,
    decoder: Box<dyn AudioDecoder>,
    block: Vec<f32>,
}

fn describe(error: Error) -> String {
    match error {
        Error::IoError(cause) if cause.kind() == ErrorKind::UnexpectedEof => {
            "is truncated within its header".into()
        }
        Error::IoError(cause) => cause.to_string(),
        Error::Unsupported(what) => format!(
            "is not WAV or FLAC sound that can be read, whatever its name ({what}); convert it to \
             16-bit WAV"
        ),
        other => format!("is damaged ({other})"),
    }
}

/// The file with its head, in which a WAV file's sizes are left open where they say nothing. Also
/// gives the whole size that it stated.
fn open_ended(mut file: File) -> io::Result<(impl Read + Send + Sync, Option<u64>)> {
    let (mut head, mut stated) = (Vec::new(), None);
    file.by_ref().take(LONGEST_HEADER).read_to_end(&mut head)?;
    let size_at =
        |head: &[u8], at: usize| head.get(at..)?.first_chunk().map(|&it| u32::from_le_bytes(it));
    if head.starts_with(b"RIFF")
        && let Some(size) = size_at(&head, RIFF_SIZE)
    {
        stated = Some(u64::from(size) + 8);
        head[RIFF_SIZE..][..4].fill(0xFF);
        // A recorder that was not stopped leaves 0 for its samples, and nothing after them.
        let data = head.windows(4).position(|name| name == b"data").map(|at| at + 4);
        if let Some(at) =
            data.filter(|&at| size_at(&head, at) == Some(0) && size as usize <= at + 4)
        {
            head[at..][..4].fill(0xFF);
        }
    }
    Ok((Cursor::new(head).chain(file), stated))
}

impl Sound {
    pub fn open(path: &Path) -> Result<Self, String> {
        let file = File::open(path).map_err(|cause| cause.to_string())?;
        let length = file.metadata().map_err(|cause| cause.to_string())?.len();
        if length == 0 {
            return Err("is empty".into());
        }
        let (bytes, stated) = open_ended(file).map_err(|cause| cause.to_string())?;
        let source = Box::new(ReadOnlySource::new(bytes));
        let source = MediaSourceStream::new(source, MediaSourceStreamOptions::default());
        let (format, metadata) = (FormatOptions::default(), MetadataOptions::default());
        let reader = symphonia::default::get_probe().probe(&Hint::new(), source, format, metadata);
        let reader = reader.map_err(describe)?;
        let track = reader.default_track(TrackType::Audio).ok_or("holds no sound")?;
        let codec = track.codec_params.as_ref().and_then(|codec| codec.audio());
        let codec = codec.ok_or("holds no sound")?;
        let rate = codec.sample_rate.filter(|&rate| rate > 0).ok_or("states no rate")?;
        let channels = codec.channels.as_ref().map_or(0, |channels| channels.count());
        if channels == 0 {
            return Err("states no channels".into());
        }
        let decoder = symphonia::default::get_codecs()
            .make_audio_decoder(codec, &AudioDecoderOptions::default())
            .map_err(describe)?;
        let frame_bytes = channels as u64 * u64::from(codec.bits_per_coded_sample.unwrap_or(8)) / 8;
        let is_meant = |frames: &u64| frames.saturating_mul(frame_bytes) < ENDLESS_BYTES;
        let promised = track.num_frames.filter(is_meant);
        let has_surplus = promised.is_some() && stated.is_some_and(|size| size < length * 3 / 4);
        Ok(Self { rate, channels, promised, has_surplus, reader, decoder, block: Vec::new() })
    }

    /// The mean of the channels, or `None` at the end of the file.
    pub fn next_block(&mut self) -> Result<Option<&[f32]>, String> {
        let packet = match self.reader.next_packet() {
            Err(Error::IoError(cause)) if cause.kind() == ErrorKind::UnexpectedEof => None,
            other => other.map_err(describe)?,
        };
        let Some(packet) = packet else { return Ok(None) };
        self.decoder.decode(&packet).map_err(describe)?.copy_to_vec_interleaved(&mut self.block);
        let (channels, count) = (self.channels, self.block.len() / self.channels);
        for at in (0..count).filter(|_| channels > 1) {
            self.block[at] =
                self.block[at * channels..][..channels].iter().sum::<f32>() / channels as f32;
        }
        if !self.block[..count].iter().all(|sample| sample.abs() < 1e18) {
            return Err("holds a NaN, an infinity or a sample far past full scale".into());
        }
        Ok(Some(&self.block[..count]))
    }
}
