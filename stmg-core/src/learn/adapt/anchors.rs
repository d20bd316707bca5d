//! What a model remembers of its training data, so that it can be taught without forgetting: the
//! mean of each class, as a *point*.
//!
//! A point is a *sketch* of the features, and then the model's own scores. A sketch has at most 128
//! values however many the features are: each feature adds to one, with a gain and a random sign. That
//! keeps distances nearly as they are (Weinberger and others, 2009), and is linear, so whatever is
//! learned from sketches is a change to the linear head.

use crate::model::file::{File, Tag};
use crate::simd::Word;
use crate::storage::smaller;
use crate::{Architecture, Error};

const MOST_WIDTH: usize = 128;
/// The temperature, and the unit of the anchors' sketches.
const HEAD_WORDS: usize = 2;
/// An anchor's scores are stored below its best, in this many steps to the temperature.
const SCORE_STEPS: f32 = 8.0;
/// A gain is a sign and seven bits of an `f32`: quarter octaves from 2⁻²⁴ up. With none set, it is 0.
const GAIN_SHIFT: u32 = 21;
const LEAST_GAIN: u32 = (127 - 24) << 23;

/// A view of a file's section.
#[derive(Clone, Copy, Debug)]
pub struct Anchors<'a> {
    /// The model's own classes.
    pub classes: usize,
    /// What scores are divided by, so that a class's mean leads the next class by the same in any model.
    pub temperature: f32,
    unit: f32,
    /// The sketch of the mean of all training samples, which is taken off every other.
    centre: &'a [Word],
    gains: &'a [u8],
    points: &'a [u8],
}

impl<'a> Anchors<'a> {
    /// The values in a sketch.
    pub const fn width_for(model: &Architecture) -> usize {
        smaller(MOST_WIDTH, model.features())
    }

    /// The size of the section.
    pub const fn bytes(model: &Architecture) -> usize {
        let (width, classes) = (Self::width_for(model), model.classes());
        classes
            .saturating_mul(width + classes)
            .saturating_add(4 * (HEAD_WORDS + width) + model.features())
    }

    /// Those of a file.
    pub fn of(file: &File<'a>) -> Result<Self, Error> {
        Self::parse(
            file.section(Tag::ANCHORS).ok_or(Error::NotTeachable)?,
            &file.header.architecture,
        )
    }

    /// Checks the bytes of a section.
    pub fn parse(bytes: &'a [u8], model: &Architecture) -> Result<Self, Error> {
        const IMPOSSIBLE: Error = Error::damaged("its anchors are impossible");
        if bytes.len() != Self::bytes(model) || model.classes() == 0 {
            return Err(IMPOSSIBLE);
        }
        let (words, rest) = bytes.split_at(4 * (HEAD_WORDS + Self::width_for(model)));
        let (words, (gains, points)) = (words.as_chunks().0, rest.split_at(model.features()));
        let [temperature, unit] = [words[0], words[1]].map(f32::from_le_bytes);
        let is_sound =
            temperature > 0.0 && words.iter().all(|&it| f32::from_le_bytes(it).is_finite());
        let (classes, centre) = (model.classes(), &words[HEAD_WORDS..]);
        is_sound
            .then_some(Self { classes, temperature, unit, centre, gains, points })
            .ok_or(IMPOSSIBLE)
    }

    /// The values in a sketch.
    pub const fn width(&self) -> usize {
        self.centre.len()
    }

    /// The byte that is nearest to a gain.
    pub fn gain_byte(gain: f32) -> u8 {
        let bits = (gain.abs().to_bits() + (1 << (GAIN_SHIFT - 1))).saturating_sub(LEAST_GAIN);
        (bits >> GAIN_SHIFT).min(127) as u8 | u8::from(gain < 0.0) << 7
    }

    /// The gain that a byte stands for.
    pub fn gain_of(byte: u8) -> f32 {
        match u32::from(byte & 127) {
            0 => 0.0,
            size => {
                f32::from_bits(u32::from(byte >> 7) << 31 | (LEAST_GAIN + (size << GAIN_SHIFT)))
            }
        }
    }

    /// The byte of each feature's gain. Feature `f` adds to value `f % width` of the sketch.
    pub const fn gains(&self) -> &'a [u8] {
        self.gains
    }

    /// The sketch of features that are all zero, with the other sign.
    pub fn centre(&self) -> impl Iterator<Item = f32> + use<'a> {
        self.centre.iter().map(|&word| f32::from_le_bytes(word))
    }

    /// Writes the sketch of a sample's features to the start of `point`.
    pub fn sketch(&self, features: impl Iterator<Item = f32>, point: &mut [f32]) {
        point.iter_mut().zip(self.centre()).for_each(|(value, centre)| *value = -centre);
        for ((feature, &gain), at) in features.zip(self.gains).zip((0..self.width()).cycle()) {
            point[at] += feature * Self::gain_of(gain);
        }
    }

    /// Value `at` of a class's point.
    pub fn value(&self, class: usize, at: usize) -> f32 {
        let byte = self.points[class * (self.width() + self.classes) + at];
        match at < self.width() {
            true => f32::from(byte.cast_signed()) * self.unit,
            false => -f32::from(byte) * self.temperature / SCORE_STEPS,
        }
    }

    /// Lays out a section in [`Self::bytes`] bytes, from a whole point for each class.
    pub fn write(
        temperature: f32,
        (gains, centre): (&[u8], &[f32]),
        points: &[&[f32]],
        out: &mut [u8],
    ) {
        let sketches = points.iter().flat_map(|point| &point[..centre.len()]);
        let unit = sketches.fold(f32::MIN_POSITIVE, |most, value| most.max(value.abs())) / 127.0;
        let words = [temperature, unit].into_iter().chain(centre.iter().copied());
        let points = points.iter().flat_map(|point| {
            let (sketch, scores) = point.split_at(centre.len());
            let best = scores.iter().fold(f32::MIN, |best, &score| best.max(score));
            let below = move |score| ((best - score) * SCORE_STEPS / temperature + 0.5) as u8;
            let rounded = move |value| (libm::roundf(value / unit) as i8).cast_unsigned();
            sketch.iter().map(rounded).chain(scores.iter().map(below))
        });
        let bytes = words.flat_map(f32::to_le_bytes).chain(gains.iter().copied()).chain(points);
        out.iter_mut().zip(bytes).for_each(|(to, byte)| *to = byte);
    }
}

#[cfg(test)]
#[test]
fn a_gain_keeps_its_sign_and_an_eighth_of_its_size() {
    for gain in [1e-6, -3e-3, 0.7, -1.0, 150.0_f32] {
        assert!((Anchors::gain_of(Anchors::gain_byte(gain)) / gain - 1.0).abs() < 0.125, "{gain}");
    }
    assert_eq!(Anchors::gain_of(Anchors::gain_byte(1e-9)), 0.0);
}
