//! Windows of a signal as curves, spectrograms and sound that the page can play.

use base64::prelude::{BASE64_STANDARD, Engine};
use image::{Rgb, RgbImage, imageops};
use maud::{Markup, html};

use super::format::data_url;
use stmg_base::error::Result;
use stmg_data::signal::Kind;
use stmg_data::{Dataset, Pixels};

const MOST_POINTS: usize = 256;
pub(super) const MOST_CURVES: usize = 9;
const MOST_FRAMES: u32 = 256;
/// So much of a window is played, which bounds the page's size.
const MOST_SAMPLES: usize = 48_000;
/// The rates that the Web Audio specification requires of a browser.
const PLAYABLE_HZ: [u32; 2] = [8000, 96_000];
/// From silence to the loudest, getting lighter all the way.
const HEAT: [[f32; 3]; 4] =
    [[16.0, 20.0, 48.0], [110.0, 40.0, 120.0], [230.0, 110.0, 50.0], [255.0, 245.0, 190.0]];
/// Okabe and Ito's colours, which the colour-blind tell apart.
const COLOURS: [&str; 3] = ["#0072b2", "#d55e00", "#009e73"];

/// A window as the model gets it.
pub(super) fn drawing(data: &Dataset, index: usize) -> Result<Markup> {
    let shape = data.shape();
    Ok(html! {
        @match data.read(index..index + 1)?.pixels() {
            Pixels::F32(values) => (curves(values, shape.channels)),
            Pixels::U8(levels) => {
                @let picture = spectrogram(levels, shape.width, shape.channels);
                img.signal alt=(format!("Spectrogram {index}")) src=(data_url(&picture));
            }
        }
    })
}

/// A player for a sample, if it is a window of sound.
pub(super) fn sound(data: &Dataset, index: usize) -> Result<Markup> {
    Ok(html! {
        @if let Some(windowed) = data.windowed().filter(|it| it.recordings.kind == Kind::Sound) {
            @let file = wav(&windowed.samples(index)?, windowed.recordings.rate as u32);
            audio controls src=(format!("data:audio/wav;base64,{}", BASE64_STANDARD.encode(file))) {}
        }
    })
}

/// Sensors have three axes, so three channels share a lane and its scale.
fn curves(values: &[f32], channels: usize) -> Markup {
    let (rows, shown) = (values.len() / channels, channels.min(MOST_CURVES));
    let together = if channels.is_multiple_of(3) { 3 } else { 1 };
    let line = |channel: usize| -> String {
        let lane = channel / together;
        let all = values.chunks_exact(channels).flat_map(|row| &row[lane * together..][..together]);
        let [low, high] = [f32::min, f32::max].map(|pick| all.clone().copied().reduce(pick));
        let (low, high) = (f64::from(low.unwrap_or(0.0)), f64::from(high.unwrap_or(0.0)));
        let point = |row: usize| {
            let share =
                (high - f64::from(values[row * channels + channel])) / (high - low).max(1e-30);
            format!("{row},{:.0} ", 100.0 * lane as f64 + 5.0 + 90.0 * share)
        };
        (0..rows).step_by(rows.div_ceil(MOST_POINTS)).map(point).collect()
    };
    let view = format!("0 0 {} {}", rows.max(2) - 1, 100 * shown / together);
    html! {
        svg.signal role="img" viewBox=(view) preserveAspectRatio="none" {
            @for channel in 0..shown {
                polyline style=(format!("stroke:{}", COLOURS[channel % 3])) points=(line(channel)) {}
            }
        }
    }
}

/// Time runs to the right and tones upwards, one channel under the other.
fn spectrogram(levels: &[u8], bands: usize, channels: usize) -> RgbImage {
    let (frames, height) = (levels.len() / (bands * channels), bands * channels.min(MOST_CURVES));
    let picture = RgbImage::from_fn(frames as u32, height as u32, |x, y| {
        let (channel, band) = (y as usize / bands, bands - 1 - y as usize % bands);
        let level = levels[(x as usize * bands + band) * channels + channel];
        let place = f32::from(level) / 256.0 * (HEAT.len() - 1) as f32;
        let (from, to) = (HEAT[place as usize], HEAT[place as usize + 1]);
        Rgb([0, 1, 2].map(|at| (from[at] + (to[at] - from[at]) * place.fract()) as u8))
    });
    match picture.width() {
        ..=MOST_FRAMES => picture,
        _ => imageops::thumbnail(&picture, MOST_FRAMES, picture.height()),
    }
}

/// A 16-bit mono file, at full volume. A low rate is raised by repeating each sample.
fn wav(samples: &[f32], rate: u32) -> Vec<u8> {
    let peak = samples.iter().fold(f32::MIN_POSITIVE, |peak, sample| peak.max(sample.abs()));
    let repeats = PLAYABLE_HZ[0].div_ceil(rate.max(1));
    let rate = (rate * repeats).min(PLAYABLE_HZ[1]);
    let counts = samples.iter().map(|sample| (sample / peak * 30_000.0) as i16);
    let counts = counts.flat_map(|count| std::iter::repeat_n(count, repeats as usize));
    let data: Vec<_> = counts.take(MOST_SAMPLES).flat_map(i16::to_le_bytes).collect();
    let size = data.len() as u32;
    // Its size; PCM with one channel; samples and bytes a second; 2 bytes and 16 bits a sample.
    let format = [16, 1 | 1 << 16, rate, 2 * rate, 2 | 16 << 16].map(u32::to_le_bytes).concat();
    let sizes = [36 + size, size].map(u32::to_le_bytes);
    [&b"RIFF"[..], &sizes[0], b"WAVEfmt ", &format, b"data", &sizes[1], &data].concat()
}
