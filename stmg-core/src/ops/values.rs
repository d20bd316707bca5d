//! The head that gives numbers: a linear map of the features, and for each target a way to read it.
//!
//! A target is one output, or else the cosines and sines of an angle's first harmonics. Its value
//! is then that of the angle which matches them best, so it can wrap around.

use crate::kernels::fft::{SINES, TURN};
use crate::model::file::{File, Precision, Tag};
use crate::{Assessment, Error, Image, Int8Model};

/// Of one target.
pub const MOST_HARMONICS: usize = 6;
/// Angles are tried this far apart, and then in halves around the best.
const COARSE: usize = TURN / 64;
const RECORD_WORDS: usize = 7;
const IMPOSSIBLE: Error = Error::damaged("its values are impossible");

/// One of the numbers that a model gives.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Target {
    /// With none, its one output is its position.
    pub harmonics: u32,
    /// What an int8 model's sums are shifted right by.
    pub shift: u32,
    /// The value is `(position + offset) × unit`, which no compiler can fuse.
    pub offset: f32,
    /// See `offset`.
    pub unit: f32,
    /// The truth was within this of nine in ten held-out answers.
    pub reach: f32,
    /// What it wraps around at, or 0.
    pub period: f32,
    /// Its mean in training.
    pub mean: f32,
}

impl Target {
    /// The rows that it has in the head.
    pub const fn outputs(&self) -> usize {
        if self.harmonics == 0 { 1 } else { 2 * self.harmonics as usize }
    }

    /// Its words in a section.
    pub fn record(&self) -> [u32; RECORD_WORDS] {
        let [a, b, c, d, e] =
            [self.offset, self.unit, self.reach, self.period, self.mean].map(f32::to_bits);
        [self.harmonics, self.shift, a, b, c, d, e]
    }

    fn of_record(record: &[[u8; 4]; RECORD_WORDS]) -> Self {
        let [harmonics, shift, floats @ ..] = record.map(u32::from_le_bytes);
        let [offset, unit, reach, period, mean] = floats.map(f32::from_bits);
        Self { harmonics, shift, offset, unit, reach, period, mean }
    }

    /// The value that its outputs stand for.
    pub fn value(&self, outputs: &[i32]) -> f32 {
        let position = if let [only] = outputs { *only } else { best_angle(outputs) as i32 };
        (position as f32 + self.offset) * self.unit
    }
}

fn sine(angle: usize) -> i64 {
    let within = angle % (TURN / 2);
    let size = i64::from(SINES[within.min(TURN / 2 - within)]);
    if angle % TURN < TURN / 2 { size } else { -size }
}

/// Of angles that match as well, the first that was tried.
fn best_angle(outputs: &[i32]) -> usize {
    let match_of = |angle: usize| {
        let pairs = outputs.as_chunks().0.iter().zip(1..);
        pairs
            .map(|(&[c, s], k)| {
                i64::from(c) * sine(k * angle + TURN / 4) + i64::from(s) * sine(k * angle)
            })
            .sum::<i64>()
    };
    let better = |best: (usize, i64), angle: usize| {
        Some((angle, match_of(angle))).filter(|it| it.1 > best.1).unwrap_or(best)
    };
    let mut best = (0..TURN).step_by(COARSE).fold((0, i64::MIN), better);
    for step in (0..COARSE.ilog2()).rev().map(|bits| 1 << bits) {
        best = [TURN - step, step].map(|by| (best.0 + by) % TURN).into_iter().fold(best, better);
    }
    best.0
}

/// A view of a file's section: a count, each target's record, a table, and each output's row.
///
/// In f32 the table has each feature's mean, and a row a bias and the weights of what is left. In
/// int8 it has a byte for each feature's gain, and a row an `i32` bias and `i8` weights.
#[derive(Clone, Copy, Debug)]
pub struct ValueHead<'a> {
    records: &'a [[[u8; 4]; RECORD_WORDS]],
    /// The means, or the gains.
    pub table: &'a [u8],
    rows: &'a [u8],
}

impl<'a> ValueHead<'a> {
    /// The size of the section.
    pub const fn bytes(
        precision: Precision,
        targets: usize,
        outputs: usize,
        features: usize,
    ) -> usize {
        let table = features * if matches!(precision, Precision::F32) { 4 } else { 1 };
        outputs.saturating_mul(4 + table).saturating_add(4 + 4 * RECORD_WORDS * targets + table)
    }

    /// That of a file, if it has one.
    pub fn of(file: &File<'a>) -> Result<Option<Self>, Error> {
        let Some(bytes) = file.section(Tag::VALUES) else { return Ok(None) };
        let (precision, features) = (file.header.precision, file.header.architecture.features());
        let (count, words) = bytes.as_chunks().0.split_first().ok_or(IMPOSSIBLE)?;
        let records =
            words.as_chunks().0.get(..u32::from_le_bytes(*count) as usize).ok_or(IMPOSSIBLE)?;
        let mut targets = records.iter().map(Target::of_record);
        let is_sound = targets.all(|it| {
            it.harmonics as usize <= MOST_HARMONICS
                && it.shift < 63
                && (it.offset + it.unit).is_finite()
        });
        let outputs = records.iter().map(|it| Target::of_record(it).outputs());
        if !is_sound
            || records.is_empty()
            || bytes.len() != Self::bytes(precision, records.len(), outputs.sum(), features)
        {
            return Err(IMPOSSIBLE);
        }
        let rest = &bytes[Self::bytes(precision, records.len(), 0, 0)..];
        let (table, rows) = rest.split_at(Self::bytes(precision, 0, 0, features) - 4);
        Ok(Some(Self { records, table, rows }))
    }

    /// In the order of the values.
    pub fn targets(&self) -> impl ExactSizeIterator<Item = Target> + Clone + use<'a> {
        self.records.iter().map(Target::of_record)
    }

    /// Each output's bias and weights.
    pub fn rows(&self) -> impl Iterator<Item = ([u8; 4], &'a [u8])> + Clone + use<'a> {
        self.rows
            .chunks_exact(4 + self.table.len())
            .filter_map(|row| row.split_first_chunk())
            .map(|(bias, rest)| (*bias, rest))
    }

    /// Writes each target's value, from an int8 model's features.
    fn of_integers(&self, features: &[i16], out: &mut [f32]) {
        self.read(out, |target, bias, weights| {
            let each = features.iter().zip(self.table).zip(weights);
            let product = |((&feature, &gain), &weight): ((&i16, &u8), &u8)| {
                i32::from(feature) * (i32::from(gain) * i32::from(weight.cast_signed()))
            };
            let sum = each.map(|it| i64::from(product(it))).sum::<i64>() >> target.shift;
            (sum + i64::from(i32::from_le_bytes(bias))).clamp(i32::MIN.into(), i32::MAX.into())
                as i32
        });
    }

    /// The same from an f32 model's.
    pub fn of_floats(&self, features: &[f32], out: &mut [f32]) {
        let floats =
            |bytes: &'a [u8]| bytes.as_chunks().0.iter().map(|&word| f32::from_le_bytes(word));
        self.read(out, |_, bias, weights| {
            let each = features.iter().zip(floats(self.table)).zip(floats(weights));
            libm::roundf(
                each.map(|((feature, mean), weight)| (feature - mean) * weight).sum::<f32>()
                    + f32::from_le_bytes(bias),
            ) as i32
        });
    }

    fn read(&self, out: &mut [f32], output: impl Fn(&Target, [u8; 4], &'a [u8]) -> i32) {
        let (mut rows, mut outputs) = (self.rows(), [0; 2 * MOST_HARMONICS]);
        for (target, out) in self.targets().zip(out) {
            let outputs = &mut outputs[..target.outputs()];
            outputs
                .iter_mut()
                .zip(&mut rows)
                .for_each(|(to, (bias, weights))| *to = output(&target, bias, weights));
            *out = target.value(outputs);
        }
    }
}

impl Int8Model<'_> {
    /// Writes each number that the model reads of the image. [`Error::Unknown`] means that it is
    /// unlike those of training, and that they are not to be relied on.
    pub fn values(&self, image: Image, scratch: &mut [u8], out: &mut [f32]) -> Result<(), Error> {
        match self.assess_values(image, scratch, out)? {
            Some(Assessment { unknown: true, .. }) => Err(Error::Unknown),
            _ => Ok(()),
        }
    }

    /// The same, and what any novelty head says.
    #[doc(hidden)]
    pub fn assess_values(
        &self,
        image: Image,
        scratch: &mut [u8],
        out: &mut [f32],
    ) -> Result<Option<Assessment>, Error> {
        let head = ValueHead::of(self.file())?.ok_or(Error::Setting {
            name: "values",
            rule: "need a model that was trained on numbers",
        })?;
        crate::error::check_length("value", head.targets().len(), out.len())?;
        let (scratch, features) = self.with_room_for_features(scratch)?;
        let found = match self.novelty_head() {
            Some(_) => self.observe(image, scratch, (&mut [], features))?,
            None => self.features(image, scratch, features).map(|()| None)?,
        };
        head.of_integers(features, out);
        Ok(found)
    }
}

#[cfg(test)]
#[test]
fn the_best_angle_is_that_of_the_harmonics() {
    for (angle, harmonics) in [(0, 1), (1, 6), (700, 3), (TURN - 3, 6), (1025, 1)] {
        let wave = |at: usize| {
            let turn = core::f64::consts::TAU * ((at / 2 + 1) * angle) as f64 / TURN as f64;
            (1e6 * if at.is_multiple_of(2) { libm::cos(turn) } else { libm::sin(turn) }) as i32
        };
        let found = best_angle(&core::array::from_fn::<_, 12, _>(wave)[..2 * harmonics]);
        // One harmonic is too flat at its top for the table's last bit.
        assert!((found + TURN + 2 - angle) % TURN <= 4, "{found} for {angle}");
    }
}
