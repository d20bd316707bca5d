use std::f32::consts::TAU;
use std::fs;
use std::path::PathBuf;

use super::*;
use crate::tests::Folder;

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/sound").join(name)
}

fn read(path: &Path) -> Result<(Sound, Vec<f32>), String> {
    let (mut sound, mut samples) = (Sound::open(path)?, Vec::new());
    while let Some(block) = sound.next_block()? {
        samples.extend(block);
    }
    Ok((sound, samples))
}

fn read_bytes(bytes: &[u8]) -> Result<(Sound, Vec<f32>), String> {
    read(&Folder::new().write("sound", bytes))
}

/// Each with the samples of encoder delay that stay in it, and its whole length.
const FIXTURES: [(&str, usize, usize); 11] = [
    ("tone.mp3", 0, 8000),
    ("bare.mp3", 1105, 9216),
    ("vorbis.ogg", 0, 8000),
    ("flac.oga", 0, 8000),
    ("tone.flac", 0, 8000),
    ("index-last.m4a", 1024, 9216),
    ("index-first.m4a", 1024, 9216),
    ("bare.aac", 1024, 9216),
    ("alac.m4a", 0, 8000),
    ("tone.aiff", 0, 8000),
    ("rf64-mulaw.wav", 0, 8000),
];

#[test]
fn each_format_gives_the_sweep_that_went_in() {
    for (name, delay, length) in FIXTURES {
        let (sound, samples) = read(&fixture(name)).unwrap();
        assert!(is_sound(name.as_ref()));
        assert_eq!((sound.rate, sound.channels, samples.len()), (16_000, 2, length), "{name}");
        assert!(sound.promised.is_none_or(|promised| promised <= length as u64), "{name}");
        for at in 600..7400 {
            let t = at as f32 / 16_000.0;
            let error = samples[delay + at] - 0.25 * (TAU * (300.0 + 400.0 * t) * t).sin();
            assert!(error.abs() < 0.04, "{name} at {at}: {error}");
        }
    }
}

#[test]
fn what_cannot_be_read_is_named() {
    for (name, kind) in [("tone.opus", "is Opus"), ("tone.webm", "is WebM")] {
        assert!(is_sound(name.as_ref()) && read(&fixture(name)).err().unwrap().contains(kind));
    }
    assert!(read_bytes(&wav(2, 4, 1, &[0; 8])).err().unwrap().contains("ADPCM"));
    assert!(read_bytes(b"<html>Not found</html>").err().unwrap().contains("is not WAV"));
}

#[test]
fn ogg_files_may_be_joined() {
    let bytes = ["vorbis.ogg", "flac.oga"].map(|name| fs::read(fixture(name)).unwrap()).concat();
    assert_eq!(read_bytes(&bytes).unwrap().1.len(), 16_000);
}

#[test]
fn damage_is_never_a_panic() {
    let folder = Folder::new();
    for (name, ..) in FIXTURES {
        let whole = fs::read(fixture(name)).unwrap();
        for at in (0..90).step_by(7).chain((0..whole.len()).step_by(997)) {
            let mut changed = whole.clone();
            changed[at] ^= 0xff;
            let _ = [&whole[..at], &changed].map(|bytes| read(&folder.write(name, bytes)));
        }
    }
}

fn riff(format: &[u8], data: &[u8]) -> Vec<u8> {
    let chunk =
        |name: &[u8], body: &[u8]| [name, &(body.len() as u32).to_le_bytes(), body].concat();
    let odd = chunk(b"note", b"data?");
    let body = [b"WAVE", &odd[..], &[0], &chunk(b"fmt ", format), &chunk(b"data", data)].concat();
    chunk(b"RIFF", &body)
}

/// One channel at 8 kHz.
fn wav(tag: u16, bits: u16, bytes: u16, data: &[u8]) -> Vec<u8> {
    riff(&[tag, 1, 8000, 0, 8000 * bytes, 0, bytes, bits].map(u16::to_le_bytes).concat(), data)
}

fn extensible_24_in_32(data: &[u8]) -> Vec<u8> {
    let plain = [0xfffe, 1, 8000, 0, 32_000, 0, 4, 32];
    let more = [22, 24, 4, 0, 1, 0, 0, 0x10, 0x80, 0xaa00, 0x3800, 0x719b];
    riff(&Vec::from_iter(plain.into_iter().chain(more).flat_map(u16::to_le_bytes)), data)
}

#[test]
fn every_form_of_wav_has_the_same_full_scale() {
    let words = |words: [i32; 2]| words.map(i32::to_le_bytes).concat();
    let (low, high) = (words([1 << 22, -1 << 21]), words([1 << 30, -1 << 29]));
    let rifx = b"RIFX\0\0\0\x28WAVEfmt \0\0\0\x10\0\x01\0\x01\0\0\x1f\x40\0\0\x3e\x80\0\x02\0\x10\
                 data\0\0\0\x04\x40\0\xe0\0";
    let files = [
        wav(1, 8, 1, &[0xc0, 0x60]),
        wav(1, 12, 2, &[0, 0x40, 0, 0xe0]),
        // The size of a stereo frame, as some browsers' recorders state for mono.
        wav(1, 16, 4, &[0, 0x40, 0, 0xe0]),
        wav(1, 20, 3, &[0, 0, 0x40, 0, 0, 0xe0]),
        wav(1, 24, 3, &[0, 0, 0x40, 0, 0, 0xe0]),
        wav(1, 24, 4, &low),
        wav(1, 24, 4, &words([0x40_0000, 0xe0_0000])),
        wav(1, 24, 4, &high),
        wav(1, 32, 4, &high),
        extensible_24_in_32(&high),
        wav(3, 32, 4, &[0.5, -0.25].map(f32::to_le_bytes).concat()),
        wav(3, 64, 8, &[0.5, -0.25].map(f64::to_le_bytes).concat()),
        rifx.to_vec(),
    ];
    for (at, file) in files.iter().enumerate() {
        let (sound, samples) = read_bytes(file).unwrap();
        assert_eq!((sound.rate, sound.promised), (8000, Some(2)), "{at}");
        assert_eq!(samples, [0.5, -0.25], "{at}");
    }
    let samples = |file: Vec<u8>| read_bytes(&file).unwrap().1;
    let step = 2_f32.powi(-23);
    assert_eq!(samples(extensible_24_in_32(&words([1, -1]))), [step, -step]);
    assert_eq!(samples(extensible_24_in_32(&words([256, -256]))), [step, -step]);
    assert_eq!(samples(wav(6, 8, 1, &[0xaa, 0x55])), [32_256.0 / 32_768.0, -8.0 / 32_768.0]);
}

#[test]
fn a_wav_is_read_as_far_as_it_goes() {
    let whole = wav(1, 16, 2, &[1; 100]);
    let summary = |bytes: &[u8]| {
        let (sound, samples) = read_bytes(bytes).unwrap();
        (samples.len(), sound.promised, sound.has_surplus)
    };
    assert_eq!(summary(&whole[..whole.len() - 3]), (48, Some(50), false));
    assert_eq!(summary(&[&whole[..], &[1; 100]].concat()), (50, Some(50), true));
    for size in [0, 0x8000_0000, u32::MAX] {
        let mut open = whole.clone();
        for at in [4, whole.len() - 104] {
            open[at..][..4].copy_from_slice(&size.to_le_bytes());
        }
        assert_eq!(summary(&open), (50, None, false));
    }
    let mut long = fs::read(fixture("rf64-mulaw.wav")).unwrap();
    long[..4].copy_from_slice(b"BW64");
    long.extend(b"axml\x02\0\0\0<>");
    assert_eq!(summary(&long), (8000, Some(8000), false));
}
