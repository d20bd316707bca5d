//! Sparse filtering (Ngiam and others): full-batch L-BFGS around the core's objective.

mod descent;
mod lbfgs;
mod outcome;
#[cfg(test)]
mod tests;

use super::{FilterBank, JOIN, Lesson};
use crate::base::matrix::Matrix;
use crate::base::random::normal;
use crate::model::{Ending, Outcome};
use descent::Descent;
use stmg_base::error::{Error, Result};
use stmg_core::algorithms::{Samples, SparseFiltering};

/// A filter is dead if its root mean square output is this close to the soft absolute value's floor.
const SILENT: f32 = 2e-4;

pub(super) fn learn(lesson: Lesson) -> Result<FilterBank> {
    let Lesson { recipe, patches, groups, mut random, options, bar } = lesson;
    let (inputs, features) = (patches.columns(), recipe.filters);
    let samples = Samples { values: patches.values(), inputs, groups };
    let mut storage = vec![0; SparseFiltering::storage_bytes(&samples, &recipe.objective())?];
    let mut objective =
        SparseFiltering::on(samples, recipe.objective(), (options.backend, JOIN), &mut storage)?;

    let (mut best, mut endings) = (None::<Descent>, Vec::new());
    for _ in 0..recipe.restarts {
        let start = normal(1, inputs * features, 1.0, &mut random)[0].to_vec();
        let Some(run) = Descent::descend(&mut objective, start, recipe, best.as_ref(), bar)? else {
            continue;
        };
        endings.push(Ending::of(&run));
        if best.as_ref().is_none_or(|best| run.last.loss < best.last.loss) {
            best = Some(run);
        }
    }
    let best = best.ok_or_else(|| {
        Error::setting("data", "its values are too large for sparse filtering in float32")
    })?;

    let gains = objective.gains(&best.weights)?.to_vec();
    let silent_norm = SILENT * (patches.rows() as f32).sqrt();
    Ok(FilterBank {
        filters: Matrix::from_fn(features, inputs, |filter, at| {
            best.weights[at * features + filter]
        }),
        bias: Some(vec![0.0; features]),
        losses: best.losses.iter().map(|loss| (loss / patches.rows() as f64) as f32).collect(),
        dead: gains.iter().filter(|&gain| gain * silent_norm > 1.0).count(),
        gains,
        outcome: Some(Outcome::new(&best, endings, features)),
    })
}
