//! The settings of STMG's learning rule.

use crate::error::require;
use crate::kernels::IS_CHIP;
use crate::{Activation, Error};

/// What the filters compete with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Competition {
    /// The cosine of patch and filter: STMG.
    Cosine,
    /// The size of that cosine: STMG for sign split, where a filter stands for its negative too.
    /// It then learns as `f(|x·w| + b)`, so no two filters are spent on one pattern.
    EitherSign,
    /// The filter's output: EPLS.
    Output,
}

/// How filters compete and move.
#[derive(Clone, Copy, Debug)]
pub struct Rule {
    /// The non-linearity of the outputs.
    pub activation: Activation,
    /// What is compared.
    pub competition: Competition,
    /// k: how many filters win each patch.
    pub winners: usize,
    /// λ: the inhibitor of a filter that has had its fair share of an epoch's wins.
    pub inhibition: f32,
    /// N: the patches in an epoch.
    pub patches: usize,
    /// η: the learning rate.
    pub rate: f32,
    /// Each step also multiplies the filters by `1 − η · weight_decay`.
    pub weight_decay: f32,
}

impl Rule {
    /// The paper's rule with a ReLU, for k winners and N patches, at a rate that suits patches of
    /// about length 1.
    pub const fn new(winners: usize, patches: usize) -> Self {
        let (activation, competition) = (Activation::Relu, Competition::Cosine);
        Self {
            activation,
            competition,
            winners,
            inhibition: 1.0,
            patches,
            rate: 0.3,
            weight_decay: 0.0,
        }
    }

    /// The k that a sparseness p stands for. It rounds: `(1 − 0.8) · 1600` is 319.99… in floats.
    pub fn winners_at(sparseness: f64, filters: usize) -> usize {
        // The nudge sends exact halves up, whichever way 1 − p was rounded.
        (((1.0 - sparseness) * filters as f64 + 0.5 + 1e-9) as usize).max(1)
    }

    /// Refuses settings that cannot work with this many filters.
    pub const fn check(&self, filters: usize) -> Result<(), Error> {
        let Self { winners, inhibition, patches, rate, weight_decay, .. } = *self;
        require!(winners >= 1 && winners <= filters, "winners", "must be from 1 to the filters");
        require!(inhibition >= 0.0 && inhibition.is_finite(), "inhibition", "must be 0 or more");
        require!(patches >= 1, "patches", "must be at least 1");
        require!(rate > 0.0 && rate.is_finite(), "rate", "must be above 0");
        require!(
            weight_decay >= 0.0 && rate * weight_decay < 1.0,
            "weight_decay",
            "must be 0 or more, and below 1 / rate"
        );
        Ok(())
    }

    /// Runs `kernel` with the usual rules as constants, so that its loops compile with no branch.
    #[inline(always)]
    pub(super) fn spelled_out<R>(&self, kernel: impl FnOnce(&Self) -> R) -> R {
        use Competition::{Cosine, EitherSign};
        let relu = |competition| Self { activation: Activation::Relu, competition, ..*self };
        match (self.activation, self.competition) {
            (Activation::Relu, Cosine) if !IS_CHIP => kernel(&relu(Cosine)),
            (Activation::Relu, EitherSign) if !IS_CHIP => kernel(&relu(EitherSign)),
            _ => kernel(self),
        }
    }

    /// δ: what one win adds to a filter's inhibitor.
    pub(crate) fn inhibitor_step(&self, filters: usize) -> f32 {
        let wins_in_an_epoch = self.winners as f64 * self.patches as f64;
        (f64::from(self.inhibition) * filters as f64 / wins_in_an_epoch) as f32
    }
}
