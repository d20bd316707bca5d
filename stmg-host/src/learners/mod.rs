//! The ways to learn filters from patches, one in each file. None sees a label.

mod epls;
mod omp1;
mod patches;
mod random;
pub(crate) mod sparse_filtering;
mod stmg;

use std::fmt;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};
use stmg_core::internal::Group;

use crate::error::Result;
use crate::matrix::Matrix;
use crate::options::RunOptions;
use crate::progress::Bar;
use crate::random::Random;
use crate::recipe::StageRecipe;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Learner {
    /// Sparse target matrix generation
    Stmg,
    /// Sparse filtering, by full-batch L-BFGS
    SparseFiltering,
    /// Random directions: the control that learns nothing
    Random,
    /// Training patches, picked at random
    Patches,
    /// Spherical k-means
    Omp1,
    /// STMG's forerunner: one winner, chosen by its output
    Epls,
}

/// What a learner works from.
pub(crate) struct Lesson<'a> {
    pub recipe: &'a StageRecipe,
    /// One normalised and whitened patch in each row.
    pub patches: &'a Matrix,
    /// Each patch's group, if the recipe disentangles.
    pub groups: &'a [Group],
    pub random: Random,
    pub options: &'a RunOptions,
    /// Runs to [`Learner::work`].
    pub bar: &'a Bar,
}

/// What every learner yields.
#[derive(Debug, Default)]
pub(crate) struct FilterBank {
    /// One filter in each row.
    pub filters: Matrix,
    /// The bias of a learner whose own encoder is `f(x·w + b)`.
    pub bias: Option<Vec<f32>>,
    /// The loss in each epoch.
    pub losses: Vec<f32>,
    /// The filters that ended up standing for no patch.
    pub dead: usize,
    /// Sparse filtering's gains: one over each feature's norm.
    pub gains: Vec<f32>,
    pub outcome: Option<sparse_filtering::Outcome>,
}

impl Learner {
    pub fn learn(self, lesson: Lesson) -> Result<FilterBank> {
        match self {
            Self::Stmg => stmg::learn(lesson),
            Self::SparseFiltering => sparse_filtering::learn(lesson),
            Self::Random => Ok(random::learn(lesson)),
            Self::Patches => Ok(patches::learn(lesson)),
            Self::Omp1 => Ok(omp1::learn(lesson)),
            Self::Epls => epls::learn(lesson),
        }
    }

    /// The length of the learner's progress bar.
    pub fn work(self, recipe: &StageRecipe) -> usize {
        match self {
            Self::SparseFiltering => recipe.iterations() * recipe.restarts,
            _ => recipe.epochs * recipe.patches,
        }
    }
}

impl fmt::Display for Learner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_possible_value().map_or(Ok(()), |value| f.pad(value.get_name()))
    }
}
