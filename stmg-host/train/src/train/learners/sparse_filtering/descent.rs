//! One descent from one random start.

use super::lbfgs::{Function, Lbfgs};
use crate::model::End;
use crate::recipe::StageRecipe;
use stmg_base::error::Result;
use stmg_base::monitor::Bar;
use stmg_core::algorithms::{Evaluation, SparseFiltering};

/// Before this iteration, a run's loss says little about where it will end.
const EARLIEST_DROP: usize = 6;

pub(super) struct Descent {
    /// Inputs × features.
    pub weights: Vec<f32>,
    pub first: Evaluation,
    pub last: Evaluation,
    /// At the start, and after each iteration.
    pub losses: Vec<f64>,
    pub end: End,
}

impl Descent {
    /// `None` if the objective is not finite at `start`.
    pub fn descend(
        objective: &mut SparseFiltering,
        start: Vec<f32>,
        recipe: &StageRecipe,
        best: Option<&Self>,
        bar: &Bar,
    ) -> Result<Option<Self>> {
        let Some(mut lbfgs) = Lbfgs::new(start, &mut function(objective)) else { return Ok(None) };
        let first = lbfgs.point.details;
        let roundness_at = |objective: &mut SparseFiltering, weights: &[f32]| {
            recipe.roundness_stop.then(|| objective.roundness(weights).unwrap_or(0.0))
        };
        let mut roundness = roundness_at(objective, &lbfgs.point.position);
        let mut losses = vec![first.loss];
        let end = loop {
            if losses.len() > recipe.iterations() {
                break End::Limit;
            }
            if best.is_some_and(|best| is_failing(&losses, &best.losses)) {
                break End::Dropped;
            }
            let Some(before) = lbfgs.step(&mut function(objective)) else { break End::Converged };
            let next = roundness_at(objective, &lbfgs.point.position);
            if next < roundness {
                lbfgs.point = before;
                break End::Roundness;
            }
            roundness = next;
            losses.push(lbfgs.point.loss);
            bar.advance(1)?;
        };
        bar.advance(recipe.iterations() + 1 - losses.len())?;
        let (weights, last) = (lbfgs.point.position, lbfgs.point.details);
        Ok(Some(Self { weights, first, last, losses, end }))
    }
}

fn function(objective: &mut SparseFiltering) -> impl Function<Evaluation> {
    |weights: &[f32], gradient: &mut [f32]| {
        objective.evaluate(weights, gradient).ok().map(|evaluation| (evaluation.loss, evaluation))
    }
}

/// Whether a run has yet to reach the loss that the best one had after half as many iterations.
fn is_failing(losses: &[f64], best: &[f64]) -> bool {
    let iteration = losses.len() - 1;
    iteration >= EARLIEST_DROP && losses[iteration] > best[(iteration / 2).min(best.len() - 1)]
}

#[cfg(test)]
#[test]
fn a_run_fails_when_it_takes_twice_as_long_as_the_best() {
    let curve =
        |speed: f64, steps| (0..=steps).map(|at| -speed * f64::from(at)).collect::<Vec<_>>();
    assert!(is_failing(&curve(0.4, 6), &curve(1.0, 100)));
    assert!(!is_failing(&curve(0.4, 5), &curve(1.0, 100)));
    assert!(!is_failing(&curve(0.6, 100), &curve(1.0, 100)));
    assert!(!is_failing(&curve(0.4, 40), &curve(1.0, 3)));
}
