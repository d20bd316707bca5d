//! The constants and tables of `c/stream`: a signal's windows, and its events.

use stmg_core::{Int8Model, LogMel, Signal, Smoothing};

use super::tables::Arrays;
use super::template::Context;
use stmg_core::internal::signal::{
    CONVERSION_BITS, Conversion, LOSS_WEIGHT, SINES, TURN, bin_place, levels_in,
};

pub(super) const CODE: [&str; 6] = [
    include_str!("c/bits.c"),
    include_str!("c/stream/sliding.c"),
    include_str!("c/stream/readings.c"),
    include_str!("c/stream/spectrogram.c"),
    include_str!("c/stream/events.c"),
    include_str!("c/stream/life.c"),
];

/// What a stream adds to a library.
#[derive(Clone, Copy, Default)]
pub(super) struct StreamSizes {
    pub table_bytes: usize,
    /// No chip's `NAME_stream` is larger.
    pub state_bytes: usize,
}

pub(super) fn describe(
    model: &Int8Model,
    signal: Signal,
    smoothing: Smoothing,
    context: &mut Context,
) -> StreamSizes {
    context.set("RATE", format!("{:?}f", signal.rate));
    context.extend([
        ("SIGNAL_CHANNELS", signal.channels),
        ("SPAN_SAMPLES", signal.span_samples()),
        ("HOP_SAMPLES", signal.hop_samples()),
        ("SPAN", signal.span),
        ("HOP", signal.hop),
        ("LOSS_WEIGHT", LOSS_WEIGHT),
        ("BEARABLE_LOSSES", signal.span_samples() + LOSS_WEIGHT * signal.channels),
        ("CONVERSION_BITS", CONVERSION_BITS as usize),
    ]);
    describe_events(model, signal, smoothing, context);
    let (mut arrays, window) = (Arrays::default(), signal.shape().values());
    let front_end = if let Some(log_mel) = signal.log_mel {
        describe_spectrogram(&log_mel, signal.rate as u32, &mut arrays, context);
        2 * (log_mel.frame * signal.channels + window) + 4 * log_mel.frame
    } else {
        let conversions = model.input_scales().map(|it| Conversion::new(1.0, it.scale, it.offset));
        let words = conversions.flat_map(|it| [it.low.into(), it.high.into(), it.gain, it.bias]);
        arrays.add("first_conversions", 4, words.map(i64::from));
        20 * signal.channels
    };
    context.set("STREAM_TABLES", arrays.text.trim_end());
    // The single fields, and the gaps between fields.
    const SMALL_FIELDS: usize = 104;
    let state_bytes = window + front_end + 12 * model.architecture().classes() + SMALL_FIELDS;
    context.set("STREAM_BYTES", state_bytes);
    StreamSizes { table_bytes: arrays.bytes, state_bytes }
}

fn describe_spectrogram(log_mel: &LogMel, rate: u32, arrays: &mut Arrays, context: &mut Context) {
    let frame = log_mel.frame;
    context.extend([
        ("FRAME", frame),
        ("FRAME_BITS", frame.ilog2() as usize),
        ("STEP", log_mel.step),
        ("BANDS", log_mel.bands),
    ]);
    context.extend([("centred", log_mel.is_centred)]);
    context.set("QUIETEST_PEAK", levels_in(log_mel.quiet_db));
    context.set("FLOOR_DEPTH", levels_in(log_mel.floor_db));
    context.set("FULL_SCALE", format!("{:?}", log_mel.full_scale));
    context.set("COUNTS_PER_VALUE", format!("{:?}f", 32768.0 / log_mel.full_scale));
    arrays.add_unsigned("sines", 2, SINES.iter().step_by(TURN / frame).map(|&sine| sine.into()));
    let place = |bin| i64::from(bin_place(log_mel, rate, bin));
    let last = (0..frame / 2).rfind(|&bin| place(bin) > 0).unwrap_or(0);
    arrays.add_unsigned("bin_places", 4, (0..=last).map(place));
}

fn describe_events(model: &Int8Model, signal: Signal, smoothing: Smoothing, context: &mut Context) {
    let (classes, score_scale) = (model.architecture().classes(), model.score_scale());
    let is_of_bursts = smoothing.rise_db > 0;
    let has_events = classes > 0 || is_of_bursts && model.novelty_grid().is_some();
    context.extend([
        ("bursts", is_of_bursts),
        ("peaks", smoothing.pause > 0),
        ("events", has_events),
    ]);
    context.extend([
        ("HOLD", smoothing.hold as usize),
        ("HOLD_BITS", smoothing.hold.ilog2() as usize),
        ("PAUSE_HOPS", (smoothing.pause as usize).div_ceil(signal.hop_samples())),
        ("DOUBTS", (smoothing.hold as usize).max(signal.span.div_ceil(signal.hop) + 1)),
        ("HOPS_IN_SPAN", signal.span.div_ceil(signal.hop)),
        ("MIDDLE_BASE", (signal.span / 2).max(2 * signal.hop).min(signal.span)),
    ]);
    context.set("RISE", levels_in(smoothing.rise_db));
    context.set("QUIETEST_BURST", levels_in(smoothing.quiet_db));
    context.set("LEAD", format!("{}u", smoothing.whole_lead(score_scale)));
    context.set("LEAD_OF_ODDS", (1.0 / score_scale).round().min(1e9) as u32);
    context.set("BACKGROUND", smoothing.background.map_or(-1, |class| class as i64));
}
