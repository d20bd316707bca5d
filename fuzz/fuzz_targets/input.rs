//! The front ends, on any settings that they accept: windows of a stream, and camera frames.
#![no_main]

use stmg_core::{
    ChannelScale, Frame, LogMel, PixelFormat, Resize, Resizer, Shape, Signal, Value, Windows,
};
use stmg_generate::Choices;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let choices = &mut Choices::new(input, 0);
    match choices.from(0, 2) {
        0 => frame(choices),
        1 => windows::<u8>(choices, |_| true),
        _ => windows::<f32>(choices, |value| value.is_finite()),
    }
});

/// A flat grey frame must stay that grey.
fn frame(choices: &mut Choices) {
    let mut side = || choices.from(0, 70) * choices.one_of(&[1, 1, 1, 9, 240]);
    let ([width, height, columns], rows) = ([side(), side(), side()], choices.from(0, 40));
    let input = Shape::new(rows, columns, choices.from(1, 3));
    let frame =
        Frame::new(choices.one_of(&[PixelFormat::Grey, PixelFormat::Bgr888]), width, height);
    let resize = choices.one_of(&[Resize::None, Resize::Crop, Resize::Stretch]);
    if width.max(columns) * height.max(rows) > 1 << 16 {
        return;
    }
    let (mut storage, grey) = (vec![0xff; Resizer::storage_bytes(input)], choices.byte());
    let Ok(mut resizer) = Resizer::new(frame, input, resize, &mut storage) else { return };
    resizer.take_frame(&vec![grey; frame.row_bytes() * height]).unwrap();
    assert!(resizer.bytes().iter().all(|&byte| byte == grey));
}

/// The first window must come after exactly its span.
fn windows<V: Value>(choices: &mut Choices, is_sound: fn(&V) -> bool) {
    let rate = choices.one_of(&[8000, 0, 2, 50, 44_100, 10_000_000]);
    let mut signal =
        Signal::new(rate as f32, choices.from(0, 3), choices.from(0, 4), choices.from(0, 6));
    if choices.flag() {
        let mut mel = LogMel::new(rate);
        (mel.frame, mel.step, mel.bands) =
            (1 << choices.from(3, 12), choices.from(0, 255), choices.from(0, 255));
        [mel.low_hz, mel.high_hz] = [(); 2].map(|()| rate * choices.from(0, 130) as u32 / 256);
        [mel.floor_db, mel.quiet_db] = [(); 2].map(|()| choices.from(0, 121) as u32);
        signal = signal.with_log_mel(mel);
    }
    let mut state = vec![0xff; Windows::<V>::state_bytes(&signal)];
    let mut size = || choices.one_of(&[1.0, 0.061, 1e-30, 1e30, 0.0, -3.0, f32::NAN]);
    let scales = std::iter::repeat(ChannelScale::new(size(), size()));
    let Ok(mut windows) = Windows::<V>::with_scales(&signal, scales, &mut state) else { return };
    let _ = windows.set_unit(0, size());
    let (period, levels) = (choices.from(1, 40), [i16::MIN, i16::MAX, 0, 1]);
    let pair = [choices.one_of(&levels), choices.one_of(&levels)];
    let count = signal.span_samples() * signal.channels;
    let samples: Vec<_> = (0..count + 1).map(|at| pair[at / period % 2]).collect();
    let mut rest = &samples[..];
    assert!(windows.push(&mut rest).unwrap() && rest.len() == 1);
    assert!(windows.values().iter().all(is_sound));
    windows.loudness();
}
