//! One file of sound, as blocks of mono samples from −1 to 1.

mod errors;
#[cfg(test)]
mod tests;
mod wav;

use std::fs::File;
use std::io::{ErrorKind, Read, Seek};
use std::path::Path;

use symphonia::core::codecs::audio::well_known::{CODEC_ID_MP3, CODEC_ID_OPUS};
use symphonia::core::codecs::audio::{AudioCodecParameters, AudioDecoder};
use symphonia::core::errors::Error;
use symphonia::core::formats::probe::Hint;
use symphonia::core::formats::well_known::FORMAT_ID_ADTS;
use symphonia::core::formats::{FormatReader, Track, TrackType};
use symphonia::core::io::MediaSourceStream;
use symphonia::core::packet::Packet;

use errors::{describe, unreadable};
use wav::Wav;

const READABLE: &str = "aac aif aifc aiff bw64 bwf flac m4a m4b mp3 oga ogg rf64 wav wave";
/// Listed so that none is left out in silence.
const UNREADABLE: &str = "3ga amr caf mka opus w64 weba webm wma";
const MATROSKA_MARK: [u8; 4] = [0x1a, 0x45, 0xdf, 0xa3];

/// Whether a file's name says that it is sound, readable or not.
pub fn is_sound(path: &Path) -> bool {
    [READABLE, UNREADABLE].iter().any(|list| super::name::has_extension(path, list))
}

/// Whether these are the first bytes of a WAV.
pub fn is_wav(mark: &[u8]) -> bool {
    matches!(mark, b"RIFF" | b"RIFX" | b"RF64" | b"BW64")
}

pub struct Sound {
    pub rate: u32,
    pub channels: usize,
    /// The samples of each channel that the header promises, if it does.
    pub promised: Option<u64>,
    /// Whether much of the file lies past the end that its header states.
    pub has_surplus: bool,
    packets: Packets,
    decoder: Box<dyn AudioDecoder>,
    block: Vec<f32>,
    /// Whether `block` has been decoded and not yet given out.
    is_ahead: bool,
}

enum Packets {
    Wav(Wav),
    Other { reader: Box<dyn FormatReader>, track: u32 },
}

fn decoder_of(codec: &AudioCodecParameters) -> Result<Box<dyn AudioDecoder>, String> {
    if codec.codec == CODEC_ID_OPUS {
        return Err(unreadable("Opus"));
    }
    // By default it drops the encoder's delay and padding, where the file's reader knows them.
    symphonia::default::get_codecs()
        .make_audio_decoder(codec, &Default::default())
        .map_err(describe)
}

fn track_of(reader: &dyn FormatReader) -> Result<(&Track, &AudioCodecParameters), String> {
    let track = reader.default_track(TrackType::Audio);
    let found = track.and_then(|track| Some((track, track.codec_params.as_ref()?.audio()?)));
    found.ok_or("holds no sound that can be read".into())
}

impl Sound {
    pub fn open(path: &Path) -> Result<Self, String> {
        let mut file = File::open(path).map_err(describe)?;
        let mut mark = [0; 4];
        if file.read(&mut mark).map_err(describe)? == 0 {
            return Err("is empty".into());
        }
        file.rewind().map_err(describe)?;
        match &mark {
            mark if is_wav(mark) => Self::of_wav(Wav::open(file)?),
            &MATROSKA_MARK => Err(unreadable("WebM or Matroska")),
            b"#!AM" => Err(unreadable("AMR")),
            b"caff" => Err(unreadable("CAF")),
            b"riff" => Err(unreadable("Wave64")),
            _ => Self::of_other(file),
        }
    }

    /// A WAV that is still being recorded.
    pub fn of_pipe(pipe: Box<dyn Read>) -> Result<Self, String> {
        Self::of_wav(Wav::of_pipe(pipe)?)
    }

    fn of_wav(wav: Wav) -> Result<Self, String> {
        let (codec, promised, has_surplus) = (wav.codec(), wav.promised, wav.has_surplus);
        Ok(Self { promised, has_surplus, ..Self::new(Packets::Wav(wav), &codec)? })
    }

    fn of_other(file: File) -> Result<Self, String> {
        let source = MediaSourceStream::new(Box::new(file), Default::default());
        let probe = symphonia::default::get_probe();
        let reader = probe.probe(&Hint::new(), source, Default::default(), Default::default());
        let reader = reader.map_err(describe)?;
        let (track, codec) = track_of(&*reader)?;
        // The length of a bare stream is a guess from its first frames.
        let is_guess = reader.format_info().format == FORMAT_ID_ADTS
            || codec.codec == CODEC_ID_MP3 && track.delay.is_none();
        let (frames, codec, track) = (track.num_frames, codec.clone(), track.id);
        let mut sound = Self::new(Packets::Other { reader, track }, &codec)?;
        // An M4A's header may state another rate and other channels than its stream has.
        if let Some(found) = sound.decode()? {
            ((sound.rate, sound.channels), sound.is_ahead) = (found, true);
        }
        if sound.rate == 0 {
            return Err("states no rate".into());
        }
        let is_in_samples = codec.sample_rate == Some(sound.rate);
        Ok(Self { promised: frames.filter(|_| is_in_samples && !is_guess), ..sound })
    }

    fn new(packets: Packets, codec: &AudioCodecParameters) -> Result<Self, String> {
        Ok(Self {
            rate: codec.sample_rate.unwrap_or(0),
            channels: codec.channels.as_ref().map_or(1, |channels| channels.count()),
            promised: None,
            has_surplus: false,
            packets,
            decoder: decoder_of(codec)?,
            block: Vec::new(),
            is_ahead: false,
        })
    }

    /// The mean of the channels, or `None` at the end of the file.
    pub fn next_block(&mut self) -> Result<Option<&[f32]>, String> {
        if !std::mem::take(&mut self.is_ahead) {
            let Some((rate, _)) = self.decode()? else { return Ok(None) };
            if rate != self.rate {
                return Err(format!("changes its rate from {} to {rate} Hz; split it", self.rate));
            }
        }
        if !self.block.iter().all(|sample| sample.abs() < 1e18) {
            return Err("holds a NaN, an infinity or a sample far past full scale".into());
        }
        Ok(Some(&self.block))
    }

    /// Fills `block`, and gives the rate and the channels that it came from.
    fn decode(&mut self) -> Result<Option<(u32, usize)>, String> {
        let Some(packet) = self.next_packet()? else { return Ok(None) };
        let decoded = self.decoder.decode(&packet).map_err(describe)?;
        let (rate, channels) = (decoded.spec().rate(), decoded.spec().channels().count());
        if channels == 0 {
            return Err("states no channels".into());
        }
        decoded.copy_to_vec_interleaved(&mut self.block);
        let count = self.block.len() / channels;
        for at in (0..count).filter(|_| channels > 1) {
            self.block[at] =
                self.block[at * channels..][..channels].iter().sum::<f32>() / channels as f32;
        }
        self.block.truncate(count);
        Ok(Some((rate, channels)))
    }

    fn next_packet(&mut self) -> Result<Option<Packet>, String> {
        let (reader, track) = match &mut self.packets {
            Packets::Wav(wav) => return wav.next_packet().map_err(describe),
            Packets::Other { reader, track } => (reader, track),
        };
        loop {
            match reader.next_packet() {
                Ok(Some(packet)) if packet.track_id != *track => {}
                Err(Error::IoError(end)) if end.kind() == ErrorKind::UnexpectedEof => {
                    return Ok(None);
                }
                // Ogg files may be joined end to end.
                Err(Error::ResetRequired) => {
                    let (next, codec) = track_of(&**reader)?;
                    (*track, self.decoder) = (next.id, decoder_of(codec)?);
                }
                other => return other.map_err(describe),
            }
        }
    }
}
