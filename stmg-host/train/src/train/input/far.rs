//! Values far from all the others: a logger's mark for "no reading", a glitch, a stuck pixel.

use super::channel::{Channel, range, sorted, widened, width};
use crate::model::{InputStep, rounded};
use stmg_data::{Dataset, Images, Pixels};

/// A value is far past this many widths of the range that all but a few samples keep to.
const FAR_WIDTHS: f32 = 5.0;
/// It takes this many samples to tell what all but a few of them do.
const FEWEST_SAMPLES: usize = 30;
/// One value at an end, however common, is a mark if this many widths of the rest lie between.
const MARK_WIDTHS: f32 = 10.0;
/// With fewer distinct values than this, the rest's width says little.
const FEWEST_DISTINCT: usize = 8;
/// These are marks as soon as they stand apart: nines, and the ends of integer types.
const USUAL_MARKS: [f32; 12] = [
    999.0,
    999.9,
    999.99,
    9999.0,
    9999.9,
    99999.0,
    999_999.0,
    32767.0,
    32768.0,
    65535.0,
    2_147_483_648.0,
    4_294_967_296.0,
];
/// The channels that a warning names.
const NAMED: usize = 3;

/// The range past which a channel's values are far.
pub(super) fn fence(channel: &Channel) -> [f32; 2] {
    let [low, high] = without_marks(channel);
    let own = |sample: &[f32]| range(sample.iter().copied().filter(|x| (low..=high).contains(x)));
    let ranges: Vec<_> = channel.samples().map(own).filter(|range| range[0] <= range[1]).collect();
    let [lows, highs] = [0, 1].map(|end| sorted(ranges.iter().map(|range| range[end])));
    let (count, few) = (ranges.len(), (ranges.len() / 100).max(2));
    let mut fence = [f32::MIN, f32::MAX];
    if count >= FEWEST_SAMPLES && highs[count - 1 - few] > lows[few] {
        fence = widened([lows[few], highs[count - 1 - few]], FAR_WIDTHS);
    }
    [fence[0].max(low), fence[1].min(high)]
}

/// The range that leaves out the marks at either end, and nothing else.
fn without_marks(channel: &Channel) -> [f32; 2] {
    let mut distinct = sorted(channel.values.iter().copied());
    distinct.dedup();
    // Either end may have several, so each is judged against the values nearer to the middle.
    let (last, most) = (distinct.len() - 1, (distinct.len() / 4).clamp(1, 2));
    let is_mark = |value: f32, neighbour: f32, far_end: f32| {
        let (gap, rest) = ((value - neighbour).abs(), (far_end - neighbour).abs());
        let is_usual = USUAL_MARKS.contains(&value.abs()) && gap > rest;
        is_usual || distinct.len() > FEWEST_DISTINCT && gap > MARK_WIDTHS * rest
    };
    let mut bounds = [f32::MIN, f32::MAX];
    // Beside a constant, only a negative mark cannot be a reading.
    if last == 1 && USUAL_MARKS.contains(&-distinct[0]) {
        bounds[0] = distinct[0].midpoint(distinct[1]);
    }
    for at in (0..most).filter(|_| last >= 2 * most) {
        let [low, high] = [at, last - at].map(|at| distinct[at]);
        if is_mark(low, distinct[at + 1], distinct[last - most]) {
            bounds[0] = low.midpoint(distinct[at + 1]);
        }
        if is_mark(high, distinct[last - at - 1], distinct[most]) {
            bounds[1] = high.midpoint(distinct[last - at - 1]);
        }
    }
    bounds
}

/// The far values of the training data, by channel.
#[derive(Debug, Default)]
pub(crate) struct FarValues(Vec<Found>);

#[derive(Debug)]
struct Found {
    channel: usize,
    count: usize,
    /// The first, and its sample.
    value: f32,
    sample: usize,
    /// Whether any lies below the rest, and whether any lies above.
    sides: [bool; 2],
}

impl FarValues {
    pub(super) fn among(images: &Images, fences: &[[f32; 2]]) -> Self {
        let Pixels::F32(values) = images.pixels() else { return Self::default() };
        let mut found: Vec<Option<Found>> = fences.iter().map(|_| None).collect();
        for (at, (&value, range)) in values.iter().zip(fences.iter().cycle()).enumerate() {
            if value < range[0] || value > range[1] {
                let (channel, sample) = (at % fences.len(), at / images.shape().values());
                let first = Found { channel, count: 0, value, sample, sides: [false; 2] };
                let found = found[channel].get_or_insert(first);
                found.count += 1;
                found.sides[usize::from(value > range[1])] = true;
            }
        }
        Self(found.into_iter().flatten().collect())
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Far values are clamped to a span's end. A gap before it keeps them apart from the rest.
    pub(super) fn make_room(&self, spans: &mut [[f32; 2]]) {
        for Found { channel, sides, .. } in &self.0 {
            let span = &mut spans[*channel];
            let wide = widened(*span, 0.2);
            *span = [0, 1].map(|end| if sides[end] { wide[end] } else { span[end] });
        }
    }

    /// `data` holds the samples that were searched, and `input` was fitted to them.
    pub fn warning(&self, data: &Dataset, input: &InputStep) -> Option<String> {
        let mut found: Vec<_> = self.0.iter().collect();
        let distance = |found: &Found| {
            let seen = input.seen[found.channel];
            (found.value - seen[0]).abs() / width(seen)
        };
        found.sort_by(|a, b| distance(b).total_cmp(&distance(a)));
        let describe = |&&Found { channel, count, value, sample, .. }: &&Found| {
            let [low, high] = input.seen[channel].map(rounded);
            let more =
                if count > 1 { format!(" and {} more like it", count - 1) } else { "".into() };
            format!(
                "{} holds {} in {}{more}, where the rest is from {low} to {high}",
                input.channel_name(channel),
                rounded(value),
                data.sample_name(sample),
            )
        };
        let mut named: Vec<_> = found.iter().take(NAMED).map(describe).collect();
        named.extend(
            (found.len() > NAMED).then(|| format!("{} more have such", found.len() - NAMED)),
        );
        (!found.is_empty()).then(|| {
            format!(
                "{}. The model takes a far value as just past the range of the rest. If it stands \
                 for a missing reading, mend it or leave the sample out",
                named.join("; ")
            )
        })
    }
}
