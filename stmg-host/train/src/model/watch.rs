//! Noticing data that lies far outside the range that a model was trained on.

use super::{InputStep, Model};
use stmg_data::{Dataset, Images, Pixels};

/// Any value this many widths outside a channel's range is a warning.
const FAR: f32 = 10.0;
/// So is this share of a channel's values, this many widths outside.
const OFTEN: f32 = 0.1;
const OUTSIDE: f32 = 0.5;
/// So is data whose values are all this many times smaller than the largest in training, if it
/// has this many samples or could have been normalised.
const SMALLER: f32 = 50.0;
const ENOUGH_SAMPLES: usize = 20;
const NORMALISED: f32 = 4.0;

/// Is shown a data set's samples in order, and then says what is wrong with their range.
pub(crate) struct RangeWatch<'a> {
    input: &'a InputStep,
    channels: Vec<Tally>,
    /// Whether the model takes a byte for something other than its value.
    recodes_bytes: bool,
    has_bytes: bool,
    samples: usize,
    /// The least and the greatest value. Of bytes, only as far as a warning needs them.
    range: [f32; 2],
}

/// One channel.
struct Tally {
    seen: [f32; 2],
    /// The values past these are outside.
    bounds: [f32; 2],
    outside: usize,
    /// The size of the largest value.
    largest: f32,
    farthest: Option<Stray>,
}

#[derive(Clone, Copy)]
struct Stray {
    value: f32,
    sample: usize,
    /// Its distance from the range, in widths of that.
    widths: f32,
}

impl Model {
    pub(crate) fn range_watch(&self) -> RangeWatch<'_> {
        let input = self.input();
        let tally = |seen @ [low, high]: [f32; 2]| {
            // Training says nothing of how far a constant may move.
            let margin = if high > low { OUTSIDE * (high - low) } else { f32::INFINITY };
            let bounds = [low - margin, high + margin];
            Tally { seen, bounds, outside: 0, largest: 0.0, farthest: None }
        };
        let channels = match self.byte_range() {
            Some(range) if input.seen.is_empty() => vec![range; input.shape.channels],
            _ => input.seen.clone(),
        };
        let is_scaled = input.scales.iter().any(|&scale| scale != stmg_core::ChannelScale::NONE);
        RangeWatch {
            input,
            channels: channels.into_iter().map(tally).collect(),
            recodes_bytes: self.is_int8() && (is_scaled || !input.baseline.is_empty()),
            has_bytes: false,
            samples: 0,
            range: [f32::MAX, f32::MIN],
        }
    }

    /// What the bytes of int8 cover: all that a file of the first format knows of its range.
    fn byte_range(&self) -> Option<[f32; 2]> {
        let (scale, offset) = match (&self.input().scales[..], &self.notes().ranges) {
            ([shared], _) if self.is_int8() => (shared.scale, shared.offset),
            ([], Some(ranges)) => (ranges.input_scale, ranges.input_offset),
            _ => return None,
        };
        Some([offset, offset + 255.0 * scale])
    }
}

impl RangeWatch<'_> {
    pub fn see(&mut self, images: &Images) {
        let takes_any_byte = |tally: &Tally| tally.bounds[0] <= 0.0 && tally.bounds[1] >= 255.0;
        match images.pixels() {
            Pixels::F32(values) => self.tally(values.iter().copied()),
            Pixels::U8(values) => {
                self.has_bytes = true;
                if !self.channels.iter().all(takes_any_byte) || self.is_small() {
                    self.tally(values.iter().map(|&value| value.into()));
                }
            }
        }
        self.samples += images.len();
    }

    fn tally(&mut self, values: impl Iterator<Item = f32>) {
        let (size, [mut low, mut high]) = (self.input.shape.values(), self.range);
        for (at, (value, channel)) in values.zip((0..self.channels.len()).cycle()).enumerate() {
            (low, high) = (low.min(value), high.max(value));
            let Tally { seen, bounds, outside, largest, farthest } = &mut self.channels[channel];
            *largest = largest.max(value.abs());
            if value < bounds[0] || value > bounds[1] {
                *outside += 1;
                let widths = (seen[0] - value).max(value - seen[1]) / (seen[1] - seen[0]);
                if farthest.is_none_or(|stray| widths > stray.widths) {
                    *farthest = Some(Stray { value, sample: self.samples + at / size, widths });
                }
            }
        }
        self.range = [low, high];
    }

    fn seen(&self) -> [f32; 2] {
        let ends = |end: usize| self.channels.iter().map(move |tally| tally.seen[end]);
        [ends(0).fold(f32::MAX, f32::min), ends(1).fold(f32::MIN, f32::max)]
    }

    /// Whether the values so far are all far smaller than training's.
    fn is_small(&self) -> bool {
        let size = |[low, high]: [f32; 2]| high.max(-low);
        size(self.range) * SMALLER < size(self.seen())
    }

    /// `data` is what it was shown.
    pub fn warning(&self, data: &Dataset) -> Option<String> {
        let path = data.path().display();
        if self.has_bytes && self.recodes_bytes {
            return Some(format!(
                "{path} holds bytes, but the model was trained on floats: in int8 a byte stands for \
                 offset + byte · scale, as on a device. For plain values, save the data as floats"
            ));
        }
        let values = (self.samples * self.input.shape.values()) as f32;
        let outside = self.channels.iter().map(|tally| tally.outside).sum::<usize>() as f32;
        let size = self.range[1].max(-self.range[0]);
        let is_telling = size > 0.0 && (size <= NORMALISED || self.samples >= ENOUGH_SAMPLES);
        // Columns that have changed places leave the range of the whole table as it was.
        let is_all_outside = outside > values / 2.0 && self.input.names.len() < 2;
        if self.is_small() && is_telling || is_all_outside {
            let ([low, high], [least, most]) = (self.range.map(rounded), self.seen().map(rounded));
            return Some(format!(
                "the values of {path} are from {low} to {high}, but the model was trained on a range \
                 of {least} to {most}. Its answers mean little until the data has the same scale"
            ));
        }

        let often = OFTEN * values / self.channels.len() as f32;
        let strays = self.channels.iter().enumerate().filter_map(|(channel, tally)| {
            let counts = |stray: &Stray| stray.widths > FAR || tally.outside as f32 > often;
            Some((channel, tally, tally.farthest.filter(counts)?))
        });
        let others = strays.clone().count().saturating_sub(1);
        let Some((channel, tally, stray)) = strays.max_by(|a, b| a.2.widths.total_cmp(&b.2.widths))
        else {
            return self.shrunken(data);
        };
        let [low, high] = tally.seen.map(rounded);
        let more =
            (tally.outside > 1).then(|| format!(", with {} more like it", tally.outside - 1));
        let others =
            (others > 0).then(|| format!("; {others} other channels have such values too"));
        Some(format!(
            "{} holds {} in {}, far outside the range of {low} to {high} that the model was trained \
             on{}{}. The answers for such samples mean little: check their scale",
            self.input.channel_name(channel),
            rounded(stray.value),
            data.sample_name(stray.sample),
            more.unwrap_or_default(),
            others.unwrap_or_default(),
        ))
    }

    /// A column in a larger unit lies just below its range, but is many times too small.
    fn shrunken(&self, data: &Dataset) -> Option<String> {
        let is_shrunken =
            |(_, it): &(usize, &Tally)| it.largest > 0.0 && FAR * it.largest < it.seen[0];
        let mut channels =
            self.channels.iter().enumerate().filter(|_| self.samples >= ENOUGH_SAMPLES);
        let (channel, tally) = channels.find(is_shrunken).filter(|_| !self.has_bytes)?;
        let [low, high] = tally.seen.map(rounded);
        Some(format!(
            "{} is at most {} in {}, but the model was trained on a range of {low} to {high}. Its \
             answers mean little until the data has the same scale",
            self.input.channel_name(channel),
            rounded(tally.largest),
            data.path().display(),
        ))
    }
}

/// A value to five digits, for a message.
pub(crate) fn rounded(value: f32) -> f32 {
    format!("{value:.4e}").parse().unwrap_or(value)
}
