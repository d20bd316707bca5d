//! Windows of a stream: against the reference, against each other, and in blocks of any size.

use proptest::prelude::*;
use proptest::sample::select;
use stmg_core::{ChannelScale, Error, LogMel, Reading, Signal, Value, Windows};

use crate::reference::signal::log_mel_window;
use crate::support::{Poisoned, Random, seeded};

fn spectrograms() -> impl Strategy<Value = Signal> {
    let frames = (4..=11_u32, 0.1..1.3, 1..40_usize, select(&[833, 8000, 16_000, 44_100][..]));
    let windows = (1..=2_usize, 1..4_usize, 1..5_usize, 20..=90_u32, 0..100_u32);
    (frames, windows).prop_map(
        |((bits, step, bands, rate), (channels, span, hop, floor, quiet))| {
            let mut log_mel = LogMel::new(rate);
            (log_mel.frame, log_mel.step) = (1 << bits, (step * f64::from(1 << bits)) as usize);
            (log_mel.bands, log_mel.floor_db, log_mel.quiet_db) = (bands, floor, quiet);
            if bands % 2 == 0 {
                (log_mel.low_hz, log_mel.high_hz) = (0, rate / 2);
            }
            Signal::new(rate as f32, channels, span, hop).with_log_mel(log_mel)
        },
    )
}

/// Three windows of a tone in noise. A gain far past full scale clips it to a square wave.
fn sound(signal: &Signal, seed: u64, gain: f64) -> Vec<i16> {
    let mut random = Random(seed);
    let (pitch, offset) = (random.between(0.0, 3.2), random.between(-0.1, 0.1));
    let count = (signal.span_samples() + 2 * signal.hop_samples()) * signal.channels;
    let sample = |at| (pitch * at as f64).sin() + random.between(-0.2, 0.2) + offset;
    (0..count).map(sample).map(|sample| (gain * sample) as i16).collect()
}

fn windows<V: Value, R: Reading>(signal: &Signal, samples: &[R], block: usize) -> Vec<Vec<V>> {
    let mut state = Poisoned::new(Windows::<V>::state_bytes(signal), block);
    let stream = Windows::with_scales(signal, std::iter::repeat(ChannelScale::NONE), &mut state);
    let (mut stream, mut all) = (stream.unwrap(), Vec::new());
    // What came before a reset leaves no trace.
    stream.push(&mut &samples[1..]).unwrap();
    stream.reset();
    for mut block in samples.chunks(block) {
        while stream.push(&mut block).unwrap() {
            assert_eq!(stream.start(), (all.len() * signal.hop_samples()) as u64);
            all.push(stream.values().to_vec());
        }
    }
    all
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn integer_spectrograms_have_the_bits_of_the_reference(
        signal in spectrograms(),
        seed: u64,
        gain in select(&[0.0, 2.0, 300.0, 25_000.0, 1e9][..]),
        block in 1..700_usize,
    ) {
        let samples = sound(&signal, seed, gain);
        let start = |index: usize| index * signal.hop_samples() * signal.channels;
        let expected = [0, 1, 2].map(|index| log_mel_window(&samples[start(index)..], &signal));
        prop_assert_eq!(&windows::<u8, _>(&signal, &samples, block), &expected);
        let floats: Vec<f32> = samples.iter().map(|&sample| f32::from(sample) / 32768.0).collect();
        prop_assert_eq!(&windows::<u8, _>(&signal, &floats, block), &expected);
    }

    #[test]
    fn integer_spectrograms_are_within_a_step_of_float_ones(
        mut signal in spectrograms(),
        seed: u64,
        gain in select(&[0.0, 300.0, 25_000.0][..]),
    ) {
        signal.log_mel.as_mut().unwrap().floor_db = 50;
        let samples = sound(&signal, seed, gain);
        let bytes = windows::<u8, _>(&signal, &samples, 100).concat();
        for (byte, float) in bytes.into_iter().zip(windows::<f32, _>(&signal, &samples, 7).concat()) {
            prop_assert!((f32::from(byte) - float).abs() < 1.0, "{byte} for {float}");
        }
    }

    #[test]
    fn plain_windows_are_the_samples(
        (channels, span, hop, block) in (1..5_usize, 2..9_usize, 1..12_usize, 1..20_usize),
    ) {
        let signal = Signal::new(0.0, channels, span, hop);
        let samples: Vec<f32> = sound(&signal, 1, 1000.0).into_iter().map(f32::from).collect();
        let expected: Vec<_> = samples.windows(span * channels).step_by(hop * channels).collect();
        prop_assert_eq!(windows::<f32, _>(&signal, &samples, block), expected);
    }

    #[test]
    fn every_reading_becomes_the_nearest_byte(
        unit in select(&[1.0, 0.061, 1e-4, 50.0_f32][..]),
        counts_in_a_byte in select(&[0.003, 0.5, 1.0, 15.7, 257.0, 4000.0_f32][..]),
        zero in -50_000.0..50_000.0_f32,
    ) {
        let (scale, offset) = (unit * counts_in_a_byte, unit * zero);
        let signal = Signal::new(0.0, 2, 1 << 15, 1);
        let mut state = vec![0; Windows::<u8>::state_bytes(&signal)];
        // Without the scales, every byte would be wrong.
        assert!(Windows::<u8>::new(&signal, &mut state).is_err());
        let scales = [ChannelScale::new(scale, offset); 2];
        let mut stream = Windows::<u8>::with_scales(&signal, scales, &mut state).unwrap();
        for channel in 0..2 {
            stream.set_unit(channel, unit).unwrap();
        }
        let readings: Vec<i16> = (i16::MIN..=i16::MAX).collect();
        prop_assert!(stream.push(&mut &readings[..]).unwrap());
        // An `f32` blurs where the bytes start by a 200th of a count.
        let allowed = 0.54 + 0.005 / f64::from(counts_in_a_byte);
        for (&reading, &byte) in readings.iter().zip(stream.values()) {
            let exact = (f64::from(reading) * f64::from(unit) - f64::from(offset)) / f64::from(scale);
            let error = (exact.clamp(0.0, 255.0) - f64::from(byte)).abs();
            prop_assert!(error <= allowed, "{reading} gives {byte}, not {exact}");
        }
    }
}

#[test]
fn gain_and_offset_do_not_matter_and_silence_stays_dark() {
    let signal = Signal::new(8000.0, 1, 4, 1).with_log_mel(LogMel::new(8000));
    let samples = sound(&signal, 3, 20_000.0);
    let window = |gain: f32, offset: f32| {
        let changed: Vec<f32> = samples.iter().map(|&x| gain * f32::from(x) + offset).collect();
        windows::<f32, _>(&signal, &changed, 64).concat()
    };
    let (loud, soft) = (window(3e-5, 0.0), window(1e-6, 0.3));
    assert!(loud.contains(&255.0) && loud.iter().zip(soft).all(|(a, b)| (a - b).abs() < 0.1));
    assert!(window(1e-11, 0.0).iter().all(|&value| value == 0.0));
    assert!(window(1e33, 0.0).iter().all(|value| value.is_finite()));
}

#[test]
fn bad_settings_short_state_and_samples_that_are_no_numbers_are_refused() {
    let good = Signal::new(8000.0, 1, 4, 1).with_log_mel(LogMel::new(8000));
    let mut state = vec![0; Windows::<u8>::state_bytes(&good)];
    let changes: [fn(&mut Signal); 7] = [
        |signal| signal.rate = f32::NAN,
        |signal| signal.rate = 4000.0,
        |signal| signal.channels = 0,
        |signal| signal.span = usize::MAX,
        |signal| signal.hop = usize::MAX,
        |signal| signal.log_mel.as_mut().unwrap().frame = 400,
        |signal| signal.log_mel.as_mut().unwrap().step = 0,
    ];
    for change in changes {
        let mut bad = good;
        change(&mut bad);
        assert!(matches!(Windows::<u8>::new(&bad, &mut state), Err(Error::Setting { .. })));
    }
    assert!(matches!(Windows::<u8>::new(&good, &mut state[1..]), Err(Error::Storage { .. })));
}

#[test]
fn a_lost_sample_keeps_the_channels_in_step_and_a_dead_sensor_is_an_error() {
    let signal = Signal::new(50.0, 2, 16, 8);
    let mut state = vec![0; Windows::<f32>::state_bytes(&signal)];
    let mut windows = Windows::<f32>::new(&signal, &mut state).unwrap();
    let mut starts = |mut block: &[f32]| {
        let mut starts = Vec::new();
        while windows.push(&mut block).inspect_err(|_| assert!(block.is_empty()))? {
            assert_eq!(windows.values(), [1.0, 2.0].repeat(16));
            starts.push(windows.start());
        }
        Ok(starts)
    };
    let mut rows = [1.0, 2.0].repeat(32);
    (rows[7], rows[40]) = (f32::NAN, f32::INFINITY);
    assert_eq!(starts(&rows), Ok(vec![0, 8, 16]));
    assert_eq!(starts(&[f32::NAN; 64]), Err(Error::NotFinite));
    assert_eq!(starts(&[1.0, 2.0].repeat(32)), Ok(vec![64, 72, 80]));
}
