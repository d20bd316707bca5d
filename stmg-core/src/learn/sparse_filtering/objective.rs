//! What sparse filtering minimises, and over which samples.

use crate::error::{check_length, require};
use crate::simd::padded;
use crate::{Activation, Error};

/// The sum of the twice-normalised features, and the penalties that are added to it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Objective {
    /// The number of filters.
    pub features: usize,
    /// The non-linearity. It must not be negative, or the sum would not be an L1 norm.
    pub activation: Activation,
    /// Adds `weight_decay / 2 · ‖W‖²`.
    pub weight_decay: f32,
    /// How many features, from the first on, belong to the flagged samples.
    pub tied: usize,
    /// The penalty on the tied features of unflagged samples.
    pub lambda_d: f32,
    /// The penalty on the other features of flagged samples.
    pub lambda_a: f32,
}

impl Objective {
    /// Ngiam's objective: the soft absolute value, and no penalty.
    pub const fn new(features: usize) -> Self {
        let activation = Activation::SoftAbs;
        Self { features, activation, weight_decay: 0.0, tied: 0, lambda_d: 0.0, lambda_a: 0.0 }
    }

    /// Refuses settings that have no meaning.
    pub fn check(&self) -> Result<(), Error> {
        let is_penalty = |weight: f32| weight.is_finite() && weight >= 0.0;
        require!((1..=1 << 20).contains(&self.features), "filters", "must be from 1 to 1,048,576");
        require!(
            self.activation != Activation::Tanh,
            "non-linearity",
            "must never be negative in sparse filtering, which rules out tanh"
        );
        require!(is_penalty(self.weight_decay), "weight decay", "must be finite and at least 0");
        require!(is_penalty(self.lambda_d), "lambda-d", "must be finite and at least 0");
        require!(is_penalty(self.lambda_a), "lambda-a", "must be finite and at least 0");
        require!(self.tied <= self.features, "tied", "must be at most the number of filters");
        Ok(())
    }

    /// What one unit of `feature` adds to the loss in a sample of `group`.
    pub(super) fn cost(&self, group: Group, feature: usize) -> f32 {
        match (group, feature < self.tied) {
            (Group::Unflagged, true) => 1.0 + self.lambda_d,
            (Group::Flagged, false) => 1.0 + self.lambda_a,
            _ => 1.0,
        }
    }
}

/// A sample's side in disentangling.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Group {
    /// Neither penalty applies.
    Unknown,
    /// It should leave the tied features alone.
    Unflagged,
    /// It should use the tied features only.
    Flagged,
}

impl Group {
    pub(super) const ALL: [Self; 3] = [Self::Unknown, Self::Unflagged, Self::Flagged];
}

/// The data: one sample a row.
#[derive(Clone, Copy, Debug)]
pub struct Samples<'a> {
    /// Rows of [`Self::stride_for`] values, of which those past `inputs` are zero.
    pub values: &'a [f32],
    /// The values in a sample.
    pub inputs: usize,
    /// One for each sample, or none at all.
    pub groups: &'a [Group],
}

impl<'a> Samples<'a> {
    /// The values from one row to the next.
    pub const fn stride_for(inputs: usize) -> usize {
        padded(inputs)
    }

    /// Lays out a plain matrix with `inputs` columns in `rows`, with no groups.
    pub fn copy_of(matrix: &[f32], inputs: usize, rows: &'a mut [f32]) -> Result<Self, Error> {
        require!(
            inputs > 0 && matrix.len().is_multiple_of(inputs),
            "samples",
            "must be whole rows"
        );
        check_length("row", matrix.len() / inputs * padded(inputs), rows.len())?;
        rows.fill(0.0);
        for (row, own) in rows.chunks_exact_mut(padded(inputs)).zip(matrix.chunks_exact(inputs)) {
            row[..inputs].copy_from_slice(own);
        }
        Ok(Self { values: rows, inputs, groups: &[] })
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        require!((1..=1 << 20).contains(&self.inputs), "patch", "must have 1 to 1,048,576 values");
        check_length("samples", self.count().max(1) * self.stride(), self.values.len())?;
        if self.groups.is_empty() {
            return Ok(());
        }
        check_length("groups", self.count(), self.groups.len())
    }

    pub(super) const fn stride(&self) -> usize {
        padded(self.inputs)
    }

    pub(super) const fn count(&self) -> usize {
        self.values.len() / self.stride()
    }

    /// At most `count` samples, from `first` on.
    pub(super) fn part(&self, first: usize, count: usize) -> Self {
        let end = self.count().min(first + count);
        let values = &self.values[first * self.stride()..end * self.stride()];
        Self { values, inputs: self.inputs, groups: self.groups.get(first..end).unwrap_or(&[]) }
    }
}
