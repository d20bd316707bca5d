//! What a job fits its head to. The search, the folds, the budget and the checks ask this.

use stmg_base::error::{Error, Result};
use stmg_data::{Dataset, Labels};

#[derive(Clone, Copy)]
pub(crate) enum Targets<'a> {
    /// The model has its stages, and perhaps a novelty head.
    None,
    Classes(&'a Labels),
}

impl<'a> Targets<'a> {
    pub fn of(data: &'a Dataset) -> Self {
        data.labels().map_or(Self::None, Self::Classes)
    }

    /// The name of each of the head's outputs.
    pub fn names(self) -> &'a [String] {
        match self {
            Self::None => &[],
            Self::Classes(labels) => labels.classes(),
        }
    }

    /// Each sample's stratum. Folds share each one evenly, and look-alikes are sought within one.
    pub fn strata(self) -> Option<&'a [u32]> {
        match self {
            Self::None => None,
            Self::Classes(labels) => Some(labels.indices()),
        }
    }

    pub fn is_none(self) -> bool {
        matches!(self, Self::None)
    }

    /// Refuses data that would teach nothing to a model whose stages are kept.
    pub fn require(data: &Dataset) -> Result<()> {
        let missing = || Error::file(data.path(), "has no labels to train a new classifier on");
        if Targets::of(data).is_none() { Err(missing()) } else { Ok(()) }
    }
}
