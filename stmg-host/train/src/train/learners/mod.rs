//! The ways to learn filters from patches, one in each file. None sees a label.

mod epls;
mod lesson;
mod omp1;
mod patches;
mod random;
mod sparse_filtering;
mod stmg;

use crate::recipe::{Learner, StageRecipe};
pub(crate) use lesson::{FilterBank, JOIN, Lesson};
use stmg_base::error::Result;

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
