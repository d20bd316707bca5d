//! The integer front end, bit for bit: each window on its own, in wide numbers and plain loops.

use std::f64::consts::TAU;

use stmg_core::{LogMel, Signal};

type Complex = (i128, i128);

/// `(cos, sin)` of `part / whole` of a turn, times 2¹⁵.
fn twiddle(part: usize, whole: usize) -> Complex {
    let (sine, cosine) = (TAU * part as f64 / whole as f64).sin_cos();
    ((cosine * 32768.0).round() as i128, (sine * 32768.0).round() as i128)
}

fn turn_back((re, im): Complex, (cosine, sine): Complex) -> Complex {
    ((re * cosine + im * sine) >> 15, (im * cosine - re * sine) >> 15)
}

fn fft(values: &[Complex]) -> Vec<Complex> {
    let count = values.len();
    if count == 1 {
        return values.to_vec();
    }
    let half = |first| fft(&values[first..].iter().copied().step_by(2).collect::<Vec<_>>());
    let (even, odd) = (half(0), half(1));
    let bin = |bin: usize| {
        let (at, sign) = if bin < count / 2 { (bin, 1) } else { (bin - count / 2, -1) };
        let turned = turn_back(odd[at], twiddle(at, count));
        (even[at].0 + sign * turned.0, even[at].1 + sign * turned.1)
    };
    (0..count).map(bin).collect()
}

/// `log₂ value` with this many fractional bits, from the value's top 32 bits. 0 counts as 1.
fn log2(value: i128, bits: u32) -> i128 {
    let value = value.max(1);
    let mut log = i128::from(value.ilog2());
    let mut mantissa = (value << 31) >> log;
    for _ in 0..bits {
        mantissa = (mantissa * mantissa) >> 31;
        log *= 2;
        if mantissa >= 1 << 32 {
            (log, mantissa) = (log + 1, mantissa / 2);
        }
    }
    log
}

/// Each band's level, in 256ths of a doubling from full scale.
fn levels(frame: &[i16], log_mel: &LogMel, rate: u32) -> Vec<i128> {
    let (count, bands) = (frame.len(), log_mel.bands as i128);
    let tapered = |at: usize| {
        (i128::from(frame[at]) * (32768 - twiddle(at, count).0)).div_euclid(2 * count as i128)
    };
    let pairs: Vec<Complex> =
        (0..count / 2).map(|at| (tapered(2 * at), tapered(2 * at + 1))).collect();
    let pairs = fft(&pairs);
    let mel =
        |hz: u32, times: usize| log2(700 * count as i128 + i128::from(hz) * times as i128, 24);
    let (low, high) = (mel(log_mel.low_hz, count), mel(log_mel.high_hz, count));
    // With one more at each end, which is no band.
    let mut powers = vec![0; log_mel.bands + 2];
    for bin in 2..count / 2 {
        let place = ((mel(rate, bin) - low) * (bands + 1) * 65536).div_euclid(high - low);
        if place <= 0 || place >= (bands + 1) * 65536 {
            continue;
        }
        let (a, b) = (pairs[bin], pairs[count / 2 - bin]);
        let odd = turn_back((a.1 + b.1, b.0 - a.0), twiddle(bin, count));
        let power = (a.0 + b.0 + odd.0).pow(2) + (a.1 - b.1 + odd.1).pow(2);
        let rising = power / 65536 * (place % 65536);
        powers[(place / 65536) as usize] += power - rising;
        powers[(place / 65536) as usize + 1] += rising;
    }
    powers[1..=log_mel.bands].iter().map(|&power| log2(power, 8) - 58 * 256).collect()
}

/// The window of a spectrogram that starts at the first of these interleaved samples.
pub fn log_mel_window(samples: &[i16], signal: &Signal) -> Vec<u8> {
    let (log_mel, channels) = (signal.log_mel.unwrap(), signal.channels);
    let mut window = Vec::new();
    for row in 0..signal.span {
        let of_channel = |channel: usize| {
            let sample = |at: usize| samples[(row * log_mel.step + at) * channels + channel];
            let frame: Vec<i16> = (0..log_mel.frame).map(sample).collect();
            levels(&frame, &log_mel, signal.rate as u32)
        };
        let row: Vec<Vec<i128>> = (0..channels).map(of_channel).collect();
        window.extend((0..log_mel.bands * channels).map(|at| row[at % channels][at / channels]));
    }
    let in_levels = |decibels: u32| (i128::from(decibels) * 21771 + 128) / 256;
    let depth = in_levels(log_mel.floor_db);
    let top = window.iter().copied().fold(-in_levels(log_mel.quiet_db), i128::max);
    let byte =
        |level: &i128| ((level - top + depth).max(0) * (255 * 65536 / depth) + 32768) / 65536;
    window.iter().map(|level| byte(level).try_into().unwrap()).collect()
}
