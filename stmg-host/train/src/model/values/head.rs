//! A model's head of values: writing it, and turning it into integers.

use stmg_base::error::{Error, InFile, Result};
use stmg_core::internal::values::{Target, ValueHead};
use stmg_core::internal::{Precision, Tag};

use crate::base::matrix::Matrix;
use crate::model::{Model, Outline};

/// The largest that an int8 head's outputs may get, for the largest features.
const ROOM: f64 = (1_u64 << 30) as f64;

fn section(targets: &[Target], rest: impl Iterator<Item = u8>) -> Vec<u8> {
    let words = [targets.len() as u32].into_iter().chain(targets.iter().flat_map(Target::record));
    words.flat_map(u32::to_le_bytes).chain(rest).collect()
}

impl Model {
    /// The name of each number that it gives, if it was trained on numbers.
    pub fn value_names(&self) -> Vec<&str> {
        self.names_in(Tag::VALUE_NAMES)
    }

    pub(crate) fn value_head(&self) -> Result<ValueHead<'_>> {
        let head = ValueHead::of(&self.file()?).in_file(self.path())?;
        let head = head.filter(|it| it.targets().len() == self.value_names().len());
        head.ok_or_else(|| {
            Error::file(self.path(), "gives no values: it was not trained on numbers")
        })
    }

    /// The same if it has one. A model with none is not parsed.
    pub(in crate::model) fn any_value_head(&self) -> Option<ValueHead<'_>> {
        (!self.value_names().is_empty()).then(|| self.value_head().ok())?
    }

    /// `weights` has a row for each output: its bias, and the weight of each feature less its mean.
    pub(crate) fn with_values(
        &self,
        (names, targets): (&[String], &[Target]),
        means: &[f32],
        weights: &Matrix,
    ) -> Result<Self> {
        let name_bytes = crate::model::section::of_names(names)?;
        let floats =
            means.iter().chain(weights.each_row().flatten()).flat_map(|it| it.to_le_bytes());
        let bytes = section(targets, floats);
        self.changed(|outline| {
            outline.set_section(Tag::VALUES, bytes);
            outline.set_section(Tag::VALUE_NAMES, name_bytes);
        })
    }

    /// Gives an int8 outline a head of zeros, so that the sizes are right.
    pub(in crate::model) fn blank_values(&self, outline: &mut Outline) {
        if let Some(head) = self.any_value_head() {
            let (targets, features) =
                (Vec::from_iter(head.targets()), self.architecture().features());
            let mut bytes = section(&targets, std::iter::empty());
            bytes.resize(
                ValueHead::bytes(Precision::Int8, targets.len(), head.rows().count(), features),
                0,
            );
            outline.set_section(Tag::VALUES, bytes);
        }
    }

    /// Gives `int8`, which is this model but for a blank head, the real one.
    pub(in crate::model) fn fill_in_values(&self, int8: Self) -> Result<Self> {
        if self.value_names().is_empty() {
            return Ok(int8);
        }
        let floats = |bytes: &[u8]| {
            Vec::from_iter(bytes.as_chunks().0.iter().map(|&it| f64::from(f32::from_le_bytes(it))))
        };
        let (head, units) =
            (self.value_head()?, Vec::from_iter(int8.int8()?.feature_scales().map(f64::from)));
        let (mut targets, means) = (Vec::from_iter(head.targets()), floats(head.table));
        // Each output's target, bias, and weights for the integer features.
        let owners =
            targets.iter().enumerate().flat_map(|(at, it)| std::iter::repeat_n(at, it.outputs()));
        let scaled = |weights| {
            Vec::from_iter(floats(weights).iter().zip(&units).map(|(weight, unit)| weight * unit))
        };
        let rows = Vec::from_iter(
            owners
                .zip(head.rows())
                .map(|(at, (bias, weights))| (at, floats(&bias)[0], scaled(weights))),
        );
        // A target's largest weight takes the whole of a gain and of a byte.
        let mut steps = vec![f64::MIN_POSITIVE; targets.len()];
        for (at, _, weights) in &rows {
            steps[*at] = weights
                .iter()
                .fold(steps[*at], |step, weight| step.max(weight.abs() / (255.0 * 127.0)));
        }
        let gain = |feature: usize| {
            rows.iter()
                .map(|(at, _, it)| (it[feature].abs() / steps[*at] / 127.0).ceil())
                .fold(1.0, f64::max)
                .min(255.0)
        };
        let gains = Vec::from_iter((0..units.len()).map(gain));
        let shift = (gains.iter().sum::<f64>() * 127.0 * 32768.0 / ROOM).log2().ceil().max(0.0);
        let mut bytes = Vec::from_iter(gains.iter().map(|&gain| gain as u8));
        for (at, bias, weights) in &rows {
            let rounded = Vec::from_iter(
                weights
                    .iter()
                    .zip(&gains)
                    .map(|(weight, gain)| (weight / steps[*at] / gain).round()),
            );
            // What rounding does to the mean sample goes into the bias.
            let each = rounded
                .iter()
                .zip(&gains)
                .zip(means.iter().zip(&units))
                .filter(|(_, (_, unit))| **unit > 0.0);
            let of_mean: f64 =
                each.map(|((weight, gain), (mean, unit))| weight * gain * mean / unit).sum();
            bytes.extend(
                (((bias / steps[*at] - of_mean) / shift.exp2()).round() as i32).to_le_bytes(),
            );
            bytes.extend(rounded.iter().map(|&weight| (weight as i8).cast_unsigned()));
        }
        for (target, step) in targets.iter_mut().zip(steps) {
            target.shift = shift as u32;
            if target.harmonics == 0 {
                let worth = (step * shift.exp2()).max(1e-12);
                (target.offset, target.unit) = (
                    (f64::from(target.offset) / worth) as f32,
                    (f64::from(target.unit) * worth) as f32,
                );
            }
        }
        let mut outline = int8.outline();
        outline.set_section(Tag::VALUES, section(&targets, bytes.into_iter()));
        int8.rewritten(&outline)
    }
}
