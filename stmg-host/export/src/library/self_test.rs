//! What `c/self_test.c` must find: the core's results for a sample that both can make.

use stmg_core::{Error, Image, Int8Model, Layout, Signal, Windows};

use super::tables::Arrays;
use super::template::Context;
use stmg_base::error::Result;

pub(super) fn describe(
    model: &Int8Model,
    signal: Option<Signal>,
    context: &mut Context,
) -> Result<()> {
    let architecture = model.architecture();
    let sample: Vec<u8> = sample_bytes().take(architecture.input().values()).collect();
    let image = Image::new(&sample[..], architecture.input(), Layout::Interleaved)?;
    let (mut scratch, mut expected) = (vec![0; model.scratch_bytes()], Arrays::default());
    if model.novelty_head().is_some() {
        context.set("EXPECTED_NOVELTY", model.novelty_total(image, &mut scratch)?);
    }
    if architecture.classes() > 0 {
        let mut scores = vec![0; architecture.classes()];
        model.scores(image, &mut scratch, &mut scores)?;
        let class = match model.classify(image, &mut scratch) {
            Err(Error::Unknown) => architecture.classes(),
            best => best?.class,
        };
        context.set("EXPECTED_CLASS", class);
        expected.add("expected_scores", 4, scores.into_iter().map(i64::from));
    } else {
        let mut features = vec![0; architecture.features()];
        model.features(image, &mut scratch, &mut features)?;
        context.set("FEATURE_DIGEST", digest(features.into_iter().map(i32::from)));
    }
    context.set("EXPECTED", expected.text.trim_end());
    signal.map_or(Ok(()), |signal| describe_windows(model, signal, context))
}

/// The first two windows of the same bytes, as a signal.
fn describe_windows(model: &Int8Model, signal: Signal, context: &mut Context) -> Result<()> {
    let mut state = vec![0; Windows::<u8>::state_bytes(&signal)];
    let mut windows = Windows::for_model(model, &mut state)?;
    let count = (signal.span_samples() + signal.hop_samples()) * signal.channels;
    let gain = if signal.log_mel.is_some() { 200 } else { 8 };
    let samples = sample_bytes().take(count).map(|byte| (i16::from(byte) - 128) * gain);
    let (samples, mut values) = (Vec::from_iter(samples), Vec::new());
    let mut rest = &samples[..];
    while windows.push(&mut rest)? {
        values.extend_from_slice(windows.values());
    }
    context.extend([("TEST_SAMPLES", count), ("TEST_GAIN", gain as usize)]);
    context.set("WINDOW_DIGEST", digest(values.into_iter().map(i32::from)));
    Ok(())
}

/// The C's `sample_byte`.
fn sample_bytes() -> impl Iterator<Item = u8> {
    let mut noise = 1_u32;
    (0_u32..).map(move |at| {
        noise = noise.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        let phase = at.wrapping_mul(5).wrapping_add(at.wrapping_mul(at) >> 9) & 255;
        (32 + phase.min(255 - phase) + (noise >> 26)) as u8
    })
}

/// The C's `digested`, over all the values, as a constant.
fn digest(values: impl Iterator<Item = i32>) -> String {
    let digest =
        values.fold(0_u32, |digest, value| digest.wrapping_mul(31).wrapping_add_signed(value));
    format!("{digest:#010x}UL")
}
