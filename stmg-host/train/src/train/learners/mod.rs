//! The ways to learn filters from patches, one in each file. None sees a label.

mod epls;
mod omp1;
mod patches;
mod random;
pub(crate) mod sparse_filtering;
mod stmg;

use crate::base::matrix::Matrix;
use crate::base::options::Context;
use crate::base::random::Random;
use crate::model::Outcome;
use crate::recipe::{Learner, StageRecipe};
use stmg_base::error::Result;
use stmg_base::monitor::Bar;
use stmg_core::internal::Group;

/// What a learner works from.
pub(crate) struct Lesson<'a> {
    pub recipe: &'a StageRecipe,
    /// One normalised and whitened patch in each row.
    pub patches: &'a Matrix,
    /// Each patch's group, if the recipe disentangles.
    pub groups: &'a [Group],
    pub random: Random,
    pub options: &'a Context,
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
    pub outcome: Option<Outcome>,
}

impl Learner {
    pub fn learn(self, lesson: Lesson) -> Result<FilterBank> {
        match self {
            Self::Stmg => stmg::learn(lesson),
            Self::SparseFiltering => sparse_filtering::learn(lesson),
            Self::Random => Ok(random::learn(lesson)),
            Self::Patches => Ok(patches::learn(lesson)),
            Self::Omp1 => omp1::learn(lesson),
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
