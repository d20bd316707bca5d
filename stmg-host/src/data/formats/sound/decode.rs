//! One WAV or FLAC file, as blocks of mono samples from −1 to 1.

use std::fs::File;
use std::io::ErrorKind;
use std::path::Path;

use symphonia::core::codecs::audio::{AudioDecoder, AudioDecoderOptions};
use symphonia::core::errors::Error;
use symphonia::core::formats::probe::Hint;
use symphonia::core::formats::{FormatOptions, FormatReader, TrackType};
use symphonia::core::io::{MediaSourceStream, MediaSourceStreamOptions};
use symphonia::core::meta::MetadataOptions;

pub(super) struct Sound {
    pub rate: u32,
    pub channels: usize,
    /// The samples of each channel that the header promises, if it does.
    pub promised: Option<u64>,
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
        Error::Unsupported(what) => {
            format!("is not WAV or FLAC sound that can be read ({what}); convert it to 16-bit WAV")
        }
        other => format!("is damaged ({other})"),
    }
}

impl Sound {
    pub fn open(path: &Path) -> Result<Self, String> {
        let file = File::open(path).map_err(|cause| cause.to_string())?;
        if file.metadata().is_ok_and(|metadata| metadata.len() == 0) {
            return Err("is empty".into());
        }
        let source = MediaSourceStream::new(Box::new(file), MediaSourceStreamOptions::default());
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
        Ok(Self { rate, channels, promised: track.num_frames, reader, decoder, block: Vec::new() })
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
