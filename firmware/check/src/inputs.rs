//! The integer front ends: spectrograms, a log's bytes, and camera frames.

use stmg_core::{
    ChannelScale, Error, Frame, LogMel, PixelFormat, Resize, Resizer, Shape, Signal, Windows,
};
use stmg_generate::Choices;

use crate::Answer;

/// Gives `report` every byte of every window and image.
pub fn run(memory: &mut [u8], report: &mut dyn FnMut(Answer)) -> Result<(), Error> {
    let choices = &mut Choices::new(&[], 2);
    for _ in 0..30 {
        let rate = choices.one_of(&[833, 8000, 16_000, 44_100]);
        let mut log_mel = LogMel::new(rate);
        (log_mel.frame, log_mel.bands) = (1 << choices.from(4, 11), choices.from(1, 40));
        let plain = Signal::new(rate as f32, choices.from(1, 2), choices.from(1, 4), 1);
        windows(&plain.with_log_mel(log_mel), choices, memory, report)?;
        windows(&plain, choices, memory, report)?;
        frame(choices, memory, report)?;
    }
    Ok(())
}

fn windows(
    signal: &Signal,
    choices: &mut Choices,
    state: &mut [u8],
    report: &mut dyn FnMut(Answer),
) -> Result<(), Error> {
    let reach = choices.one_of(&[1, 300, 32_767]);
    let scale = ChannelScale::new(reach as f32 / 1900.0, reach as f32 / -15.0);
    let mut windows = Windows::<u8>::with_scales(signal, core::iter::repeat(scale), state)?;
    if signal.log_mel.is_none() {
        windows.set_unit(0, 0.061)?;
    }
    for _ in 0..3 {
        while !windows.push(&mut &[choices.random(-reach, reach) as i16][..])? {}
        windows.values().iter().for_each(|&byte| report(Answer::Exact(byte.into())));
        windows.loudness().iter().for_each(|loudness| report(Answer::Exact(loudness.middle)));
    }
    Ok(())
}

fn frame(
    choices: &mut Choices,
    storage: &mut [u8],
    report: &mut dyn FnMut(Answer),
) -> Result<(), Error> {
    use PixelFormat::{Bgr888, Grey, Rgb565Be, Rgb565Le, Rgb888, Uyvy, Yuyv};
    let format = choices.one_of(&[Grey, Rgb888, Bgr888, Rgb565Le, Rgb565Be, Yuyv, Uyvy]);
    let height = choices.from(1, 60);
    let frame = Frame::new(format, choices.from(1, 80), height);
    let input = Shape::new(choices.from(1, 12), choices.from(1, 12), choices.one_of(&[1, 3]));
    let resize = choices.one_of(&[Resize::Crop, Resize::Stretch]);
    let mut resizer = Resizer::new(frame, input, resize, storage)?;
    for y in 0..height {
        let row: [u8; 240] = core::array::from_fn(|_| choices.byte());
        resizer.take_row(y, &row[..frame.row_bytes()])?;
    }
    resizer.bytes().iter().for_each(|&byte| report(Answer::Exact(byte.into())));
    Ok(())
}
