//! Choosing the hop, the smoothing, the threshold and the pause, on streams of held-out takes.

use rand::seq::SliceRandom;
use rayon::prelude::*;
use stmg_base::error::Result;
use stmg_core::internal::signal::{FLOAT_UNIT, to_whole};
use stmg_core::{Signal, Smoothing, Windows};
use stmg_data::signal::{Cut, through_front_end};
use stmg_data::{Images, Pixels};

use super::splice::Splicer;
use super::takes::Take;
use crate::base::random::stream;
use crate::model::{EventScore, Heard};
use crate::train::layers::Reader;
use crate::train::network::Network;

/// Each take is heard anew up to so many times, until there are this many events, and this many
/// spans of background.
const MOST_HEARINGS: usize = 12;
const EVENTS: usize = 400;
const SPANS: usize = 4000;
const TAKES_IN_STREAM: usize = 12;
/// Those that are tried, the safest first. A pause is in spans.
const HOLDS: [u32; 3] = [2, 1, 4];
const PAUSES: [f64; 3] = [0.75, 0.5, 1.0];
const THRESHOLD_STEP: f32 = 0.125;
const THRESHOLDS: usize = 64;
/// Other settings must catch this share more of the events.
const SLIGHT: f64 = 0.01;

/// The settings for data that can spare nothing for validation.
pub(super) fn usual(signal: &Signal, background: usize) -> Smoothing {
    let mut smoothing = Smoothing::CHANGES;
    (smoothing.hold, smoothing.lead, smoothing.background) = (HOLDS[0], 1.0, Some(background));
    smoothing.pause = (PAUSES[0] * signal.span_samples() as f64).ceil() as u32;
    smoothing
}

/// Splices the takes into streams, and scores every window of those.
pub(super) fn hear(
    splicer: &Splicer,
    (reader, network): (&Reader, &Network),
    cut: &Cut,
    seed: u64,
) -> Result<Vec<Heard>> {
    let (background, events): (Vec<&Take>, Vec<_>) =
        splicer.takes.iter().flatten().partition(|it| it.class == splicer.background);
    let spans = background.iter().map(|it| it.rows).sum::<usize>().div_ceil(splicer.span);
    let mut takes = events.repeat(EVENTS.div_ceil(events.len()).min(MOST_HEARINGS));
    takes.extend(background.repeat(SPANS.div_ceil(spans).min(MOST_HEARINGS)));
    takes.shuffle(&mut stream(seed, "streams"));
    let hear = |(at, takes): (usize, &[&Take])| {
        let (values, marks) = splicer.stream(takes, &mut stream(seed, &format!("stream {at}")));
        let images = windows(cut, &values)?;
        let mut floats =
            reader.scores(network, &images, &Vec::from_iter(0..images.len()), false)?;
        let mut scores = vec![0; floats.rows() * floats.columns()];
        scores.chunks_mut(floats.columns()).zip(floats.each_row_mut()).for_each(to_whole);
        Ok(Heard {
            marks,
            rows: values.len() / splicer.channels,
            scores,
            unit: FLOAT_UNIT,
            ..Heard::default()
        })
    };
    takes.par_chunks(TAKES_IN_STREAM).enumerate().map(hear).collect()
}

/// The window at each hop. Those of a spectrogram share their frames.
fn windows(cut: &Cut, mut values: &[f32]) -> Result<Images> {
    let signal = &cut.signal;
    if signal.log_mel.is_none() {
        let (size, step) = (cut.shape.values(), signal.hop * signal.channels);
        let firsts = Vec::from_iter((0..=values.len() - size).step_by(step));
        return through_front_end(cut, &firsts, |first| Ok(values[first..][..size].into()));
    }
    let (mut state, mut all) = (vec![0; Windows::<u8>::state_bytes(signal)], Vec::new());
    let mut windows = Windows::<u8>::new(signal, &mut state)?;
    while windows.push(&mut values)? {
        all.extend(windows.values());
    }
    Images::new(cut.shape, Pixels::U8(all))
}

/// What validation has chosen.
pub(super) struct Tuned {
    /// In the hops that were heard.
    pub step: usize,
    pub smoothing: Smoothing,
    pub score: EventScore,
}

/// Catches the most that it can, with at most `aim` false events an hour. With `steps`, the hop may
/// be so many times longer.
pub(super) fn tune(
    heard: &[Heard],
    signal: Signal,
    [classes, background]: [usize; 2],
    aim: f64,
    steps: &[usize],
) -> Result<Tuned> {
    let tried = itertools::iproduct!(steps.iter().copied(), HOLDS, PAUSES).collect::<Vec<_>>();
    let try_one = |&(step, hold, pause): &(usize, u32, f64)| {
        let mut smoothing = usual(&signal, background);
        (smoothing.hold, smoothing.pause) =
            (hold, (pause * signal.span_samples() as f64).ceil() as u32);
        let at_threshold = |at: usize| {
            smoothing.lead = at as f32 * THRESHOLD_STEP;
            heard.iter().map(|it| it.replay((signal, step), smoothing, classes)).sum()
        };
        let curve: Vec<EventScore> = (0..THRESHOLDS).map(at_threshold).collect::<Result<_>>()?;
        let allowed = (aim * curve[0].seconds / 3600.0) as usize;
        let lowest = |allowed| {
            curve
                .iter()
                .rposition(|it| it.false_events > allowed)
                .map_or(0, |at| (at + 1).min(THRESHOLDS - 1))
        };
        // Where a higher threshold costs nothing, the middle leaves most room for new data.
        let (least, slight) = (lowest(allowed), SLIGHT * curve[0].expected as f64);
        let most = curve.iter().rposition(|it| it.caught >= curve[least].caught);
        let chosen = least.midpoint(most.filter(|_| curve[least].caught > 0).unwrap_or(least));
        smoothing.lead = chosen as f32 * THRESHOLD_STEP;
        // The very few false events at the aim are much a matter of chance.
        let merit = [1, 2, 4]
            .map(|times| curve[lowest(times * (allowed + 1) - 1)].caught)
            .iter()
            .sum::<usize>() as f64
            / 3.0;
        Ok((Tuned { step, smoothing, score: curve[chosen] }, merit, slight))
    };
    let all = tried.par_iter().map(try_one).collect::<Result<Vec<_>>>()?;
    let best =
        all.into_iter().reduce(|best, next| if next.1 > best.1 + best.2 { next } else { best });
    Ok(best.expect("some settings are tried").0)
}
