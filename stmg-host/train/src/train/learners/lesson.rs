//! What goes into a learner, and what comes out.

use crate::base::matrix::Matrix;
use crate::base::options::Context;
use crate::base::random::Random;
use crate::model::Outcome;
use crate::recipe::StageRecipe;
use stmg_base::monitor::Bar;
use stmg_core::algorithms::Group;
use stmg_core::internal::Join;

/// Lends the core's learners the threads.
pub(crate) const JOIN: Join = |first, second| _ = rayon::join(first, second);

/// What a learner works from.
pub(crate) struct Lesson<'a> {
    pub recipe: &'a StageRecipe,
    /// One normalised and whitened patch in each row.
    pub patches: &'a Matrix,
    /// Each patch's group, if the recipe disentangles.
    pub groups: &'a [Group],
    pub random: Random,
    pub options: &'a Context,
    /// Runs to [`Learner::work`](crate::recipe::Learner::work).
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
