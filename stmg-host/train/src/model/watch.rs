//! Stopping a model from answering for data that is unlike all that it was trained on: in other
//! units, or from a sensor that has died.

use itertools::Itertools;
use stmg_base::error::{Error, Result};
use stmg_base::statistics::quantile;
use stmg_core::ChannelScale;
use stmg_data::signal::Kind;
use stmg_data::{Dataset, Images, Pixels};

use super::Model;
use super::input::{InputStep, magnitude, spans_of};

/// A value is outside a channel's range from this many widths on, well outside, and far outside.
const OUTSIDE: f32 = 0.5;
const WELL_OUTSIDE: f32 = 2.0;
const FAR: f32 = 10.0;
/// A sample is outside if this share of a channel's values is.
const OF_VALUES: f32 = 0.1;
/// A sample is small if its magnitude is this many times below the least in training. Gravity in g
/// is so beside m/s² even in a brisk walk.
const SMALL: f32 = 3.0;
/// A channel is faint, or flat, if its swing is.
const FAINT: f32 = 6.0;
const FLAT: f32 = 20.0;
/// Where a file has no least size, that of a picture is taken to be this share of the greatest.
const DIMMEST: f32 = 1.0 / 16.0;
/// A fault counts if this share of a recording, or of other data, has it.
const OF_SAMPLES: f32 = 0.2;
/// The slight faults that count as one plain one. A single row has them by chance.
const SLIGHT_ONES: usize = 3;
/// Among more columns, some are nearly always 0, and their own width says little.
const FEW_COLUMNS: usize = 16;

/// What a job makes of the model's output, which decides how much it can bear.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Duty {
    /// It tests or learns, so only a fault of most of the data stops it.
    Measure,
    /// It answers for each sample, and shows which are unknown.
    Answer,
    /// It gives bare scores, which cannot say "unknown".
    Score,
    /// It goes on to answer for a stream that starts with these samples, perhaps at rest.
    Start,
}

#[derive(Clone, Copy, PartialEq)]
enum Grade {
    Slight,
    Plain,
    /// One sample with it is enough.
    Gross,
}

#[derive(Clone, Copy)]
enum Sign {
    Outside(f32),
    Small(f32),
    Flat(f32),
}

#[derive(Clone, Copy)]
struct Fault {
    sample: usize,
    /// `None` for the sample as a whole.
    channel: Option<usize>,
    sign: Sign,
    grade: Grade,
}

/// The faults of one channel.
#[derive(Clone, Default)]
struct Tally {
    first: Option<Fault>,
    count: usize,
    /// In slight faults.
    weight: usize,
    /// Those whose sample the model does not call unknown.
    answered: usize,
}

/// Is shown a data set's samples, in order.
pub(crate) struct Watch<'a> {
    input: &'a InputStep,
    data: &'a Dataset,
    duty: Duty,
    /// Each channel's range in training, or none, and the width that distances are counted in.
    ranges: Vec<([f32; 2], f32)>,
    least_size: f32,
    /// The samples of the part that is being tallied: a recording, or all the data.
    part: std::ops::Range<usize>,
    /// For each channel, and then for whole samples.
    tallies: Vec<Tally>,
    warning: Option<String>,
}

impl<'a> Watch<'a> {
    pub fn new(input: &'a InputStep, data: &'a Dataset, duty: Duty) -> Self {
        let (shape, seen) = (input.shape, &input.seen);
        let widths = seen.iter().map(|[low, high]| high - low);
        let usual = quantile(widths, 0.5).filter(|_| shape.channels > FEW_COLUMNS).unwrap_or(0.0);
        let ranges = seen.iter().map(|&[low, high]| ([low, high], usual.max(high - low))).collect();
        let dimmest = if shape.height > 1 { DIMMEST * magnitude(seen) } else { 0.0 };
        let least_size = input.least.first().copied().unwrap_or(dimmest);
        let tallies = vec![Tally::default(); shape.channels + 1];
        Self { input, data, duty, ranges, least_size, part: 0..0, tallies, warning: None }
    }

    /// `unknown` says which of some samples the model calls so. Those need not stop the job.
    pub fn see(
        &mut self,
        images: &Images,
        unknown: impl FnOnce(&Images) -> Result<Vec<bool>>,
    ) -> Result<()> {
        let first = self.part.end;
        let faults = Vec::from_iter((0..images.len()).map(|at| self.faults(images, at, first)));
        let odd = faults.iter().positions(|faults| !faults.is_empty()).collect_vec();
        let unknown = if odd.is_empty() { Vec::new() } else { unknown(&images.select(&odd))? };
        let mut unknown = unknown.into_iter();
        for faults in faults {
            let is_answered = !faults.is_empty() && unknown.next() != Some(true);
            for fault in faults {
                if fault.grade == Grade::Gross {
                    self.raise(fault, 1, is_answered && self.duty != Duty::Measure)?;
                }
                let tally = &mut self.tallies[fault.channel.unwrap_or(self.input.shape.channels)];
                tally.first.get_or_insert(fault);
                tally.count += 1;
                tally.weight += if fault.grade == Grade::Slight { 1 } else { SLIGHT_ONES };
                tally.answered += usize::from(is_answered);
            }
            self.part.end += 1;
            if self.ends_a_part(self.part.end) {
                self.judge_part()?;
            }
        }
        Ok(())
    }

    /// Gives a warning of a fault that did not stop the job.
    pub fn finish(mut self) -> Result<Option<String>> {
        self.judge_part().map(|()| self.warning)
    }

    fn ends_a_part(&self, next: usize) -> bool {
        let files = self.data.recorded().filter(|all| all.recordings.kind != Kind::Array);
        next == self.data.len()
            || self.duty != Duty::Measure
                && files.is_some_and(|all| all.recording(next) != all.recording(next - 1))
    }

    fn judge_part(&mut self) -> Result<()> {
        let samples = self.part.len();
        self.part.start = self.part.end;
        for at in 0..self.tallies.len() {
            let Tally { first, count, weight, answered } = std::mem::take(&mut self.tallies[at]);
            let counts = weight >= SLIGHT_ONES && count as f32 > OF_SAMPLES * samples as f32;
            let borne = if self.duty == Duty::Measure { samples / 2 } else { 0 };
            if let Some(fault) = first.filter(|_| counts) {
                self.raise(fault, count, answered > borne)?;
            }
        }
        Ok(())
    }

    fn raise(&mut self, fault: Fault, count: usize, stops: bool) -> Result<()> {
        if stops {
            return Err(Error::file(self.data.path(), self.describe(fault, count)));
        } else if self.warning.is_none() {
            self.warning = Some(self.describe(fault, count));
        }
        Ok(())
    }

    fn faults(&self, images: &Images, at: usize, first: usize) -> Vec<Fault> {
        let (shape, mut faults) = (images.shape(), Vec::new());
        let is_vector = shape.values() == shape.channels;
        let mut add = |channel, sign, grade| {
            faults.push(Fault { sample: first + at, channel, sign, grade });
        };
        let spans = spans_of(images, at, self.input.parts());
        let least_swings = self.input.least.iter().skip(1);
        let swings = spans.iter().map(|[low, high]| high - low).zip(least_swings).enumerate();
        let swings = swings.filter(|(_, (_, least))| **least > 0.0 && self.duty != Duty::Start);
        let is_dead = swings.clone().all(|(_, (swing, least))| FLAT * swing < *least);
        let grade = if is_dead { Grade::Gross } else { Grade::Plain };
        for (channel, (swing, _)) in swings.filter(|(_, (swing, least))| FAINT * swing < **least) {
            add((spans.len() > 1).then_some(channel), Sign::Flat(swing), grade);
        }
        // Bytes have no other unit than that of the bytes in training.
        let has_bytes = matches!(images.pixels(), Pixels::U8(_));
        if has_bytes && self.input.scales.is_empty() {
            return faults;
        }

        let (size, by_chance) = (magnitude(&spans), if is_vector { FAR } else { 1.0 });
        if SMALL * size < self.least_size {
            let is_plain = by_chance * SMALL * size < self.least_size;
            add(None, Sign::Small(size), if is_plain { Grade::Plain } else { Grade::Slight });
        }
        let spans = spans_of(images, at, shape.channels);
        for (channel, (&([low, high], width), own)) in self.ranges.iter().zip(spans).enumerate() {
            let widths = |value: f32| (low - value).max(value - high) / width;
            let farthest = own[usize::from(widths(own[1]) > widths(own[0]))];
            let is_often = || {
                let values = (channel..shape.values()).step_by(shape.channels);
                let values = values.map(|place| value_at(images, at * shape.values() + place));
                values.clone().filter(|&value| widths(value) > OUTSIDE).count() as f32
                    > OF_VALUES * values.len() as f32
            };
            let grade = match widths(farthest) {
                // A column in a larger unit lies just below its range.
                _ if is_vector && farthest != 0.0 && FAR * farthest.abs() < low => Grade::Plain,
                // Training says nothing of how far a constant may move.
                _ if width == 0.0 => continue,
                FAR.. => Grade::Gross,
                ..WELL_OUTSIDE if is_vector && is_often() => Grade::Slight,
                OUTSIDE.. if is_often() => Grade::Plain,
                _ => continue,
            };
            add(Some(channel), Sign::Outside(farthest), grade);
        }
        faults
    }

    fn describe(&self, Fault { sample, channel, sign, .. }: Fault, count: usize) -> String {
        let name = channel.map_or("the data".into(), |channel| self.input.channel_name(channel));
        let more = if count > 1 { format!(" and {} more", count - 1) } else { String::new() };
        let place = format!("{}{more}", self.data.sample_name(sample));
        match sign {
            Sign::Outside(value) => {
                let [low, high] = self.ranges[channel.unwrap_or(0)].0.map(rounded);
                format!(
                    "{name} holds {} in {place}, far outside the range of {low} to {high} that the \
                     model was trained on. Bring it to the same scale, or train on such data too",
                    rounded(value)
                )
            }
            Sign::Small(size) => format!(
                "{name} is at most {} in {place}, below the range of training, where every sample \
                 reached {}. Bring it to the same scale, or train on such data too",
                rounded(size),
                rounded(self.least_size)
            ),
            Sign::Flat(swing) => format!(
                "{name} is flat or silent in {place}: it has a range of {}, and had at least {} in \
                 training. Unless the sensor is dead or covered, bring the data to the same scale, \
                 or train on such data too",
                rounded(swing),
                rounded(self.input.least[1 + channel.unwrap_or(0)])
            ),
        }
    }
}

fn value_at(images: &Images, place: usize) -> f32 {
    match images.pixels() {
        Pixels::U8(values) => values[place].into(),
        Pixels::F32(values) => values[place],
    }
}

impl Model {
    /// The input step that `data` is to be watched by.
    pub(crate) fn input_for(&self, data: &Dataset) -> Result<InputStep> {
        let mut input = self.input().clone();
        // What the bytes of int8 cover is all that a file of the first format knows of its range.
        let covered = match (&input.scales[..], &self.notes().ranges) {
            ([shared], _) if self.is_int8() => Some((shared.scale, shared.offset)),
            ([], Some(ranges)) => Some((ranges.input_scale, ranges.input_offset)),
            _ => None,
        };
        if let Some((scale, offset)) = covered.filter(|_| input.seen.is_empty()) {
            input.seen = vec![[offset, offset + 255.0 * scale]; input.shape.channels];
        }
        if !(self.is_int8() && data.holds_bytes()) {
            return Ok(input);
        }
        // An int8 model takes bytes as they are, which is right if its floats were bytes once.
        let were_bytes = |it: &ChannelScale| {
            it.offset == 0.0 && [1.0, 255.0, 65_535.0].iter().any(|top| it.scale == top / 255.0)
        };
        if !(input.scales.iter().all(were_bytes) && input.baseline.is_empty()) {
            let cause = "holds bytes, but the model was trained on floats, and in int8 would take a \
                         byte for offset + byte · scale. Save the data as floats";
            return Err(Error::file(data.path(), cause));
        }
        if let Some(ChannelScale { scale, .. }) = std::mem::take(&mut input.scales).pop() {
            input.least.iter_mut().for_each(|least| *least /= scale);
        }
        Ok(input)
    }
}

/// A value to five digits, for a message.
pub(crate) fn rounded(value: f32) -> f32 {
    format!("{value:.4e}").parse().unwrap_or(value)
}

/// Refuses the rows of a live log if a value is far outside those of training, and nothing would say so.
pub(super) fn check_range(model: &Model, rows: &[f32]) -> Result<(), String> {
    let input = model.input();
    let ranges = input.seen.iter().enumerate().cycle();
    let is_far = |&(value, (_, &[low, high])): &(&f32, (usize, &[f32; 2]))| {
        high > low && (low - value).max(value - high) >= FAR * (high - low)
    };
    match rows.iter().zip(ranges).find(is_far) {
        Some((value, (channel, [low, high])))
            if input.is_series() && model.novelty_grid().is_none() =>
        {
            Err(format!(
                "{} holds {value}, far outside the {low} to {high} of training; give it in the same units",
                input.channel_name(channel)
            ))
        }
        _ => Ok(()),
    }
}
