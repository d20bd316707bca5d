//! STMG: the paper's Algorithm 2, around the core's SGD step, which has its numbered lines.

use rand::seq::SliceRandom;
use stmg_core::Activation;

use super::{FilterBank, JOIN, Lesson};
use crate::base::matrix::Matrix;
use crate::base::random::normal;
use stmg_base::error::{Error, Result};
use stmg_core::algorithms::{Competition, Dimensions, Rule, Stmg};

/// Learning stops when an epoch lowers the loss by less than this share.
const TOLERANCE: f64 = 1e-6;
/// A filter that answers none of this many patches is dead.
const PROBE_PATCHES: usize = 8192;

pub(super) fn learn(lesson: Lesson) -> Result<FilterBank> {
    learn_by(lesson.recipe.rule(), lesson)
}

pub(super) fn learn_by(rule: Rule, mut lesson: Lesson) -> Result<FilterBank> {
    let Lesson { recipe, patches, .. } = lesson;
    let (depth, filters) = (patches.columns(), recipe.filters);
    let dimensions = Dimensions { patch: depth, filters, batch: recipe.batch.min(patches.rows()) };
    let mut storage = vec![0; Stmg::storage_bytes(dimensions)?];
    let mut stmg = Stmg::new(dimensions, rule, &mut storage)?;
    stmg.backend = lesson.options.backend;
    stmg.join = JOIN;
    // Line 1.
    let start = normal(filters, depth + 1, recipe.initial_size as f32, &mut lesson.random);
    for (filter, start) in start.each_row().enumerate() {
        (0..depth).for_each(|value| *stmg.weight(value, filter) = start[value]);
        *stmg.bias(filter) = start[depth];
    }

    let mut order: Vec<_> = (0..patches.rows()).collect();
    let mut losses: Vec<f64> = Vec::new();
    for _ in 0..recipe.epochs {
        // Lines 2, 3 and 12.
        order.shuffle(&mut lesson.random);
        // From one of rayon's own threads, handing out a panel costs far less.
        let loss = rayon::scope(|_| run_epoch(&mut stmg, dimensions.batch, &order, &lesson))?;
        let has_settled = losses.last().is_some_and(|last| last - loss < TOLERANCE * last);
        losses.push(loss);
        if has_settled {
            break;
        }
    }

    let bias: Vec<_> = (0..filters).map(|filter| *stmg.bias(filter)).collect();
    let filters = Matrix::from_fn(filters, depth, |filter, value| *stmg.weight(value, filter));
    let mut responses = filters.times_transposed(&patches.spread_rows(PROBE_PATCHES));
    if rule.competition == Competition::EitherSign {
        responses.values_mut().iter_mut().for_each(|response| *response = response.abs());
    }
    let is_dead = |(responses, bias): &(&[f32], &f32)| match rule.activation {
        Activation::Relu => responses.iter().all(|response| response + *bias <= 0.0),
        _ => false,
    } || responses.iter().all(|&response| response == 0.0);
    let dead = responses.each_row().zip(&bias).filter(is_dead).count();
    let losses = losses.into_iter().map(|loss| loss as f32).collect();
    Ok(FilterBank { filters, bias: Some(bias), losses, dead, ..FilterBank::default() })
}

/// Returns the mean loss of the batches.
fn run_epoch(
    stmg: &mut Stmg,
    batch_size: usize,
    order: &[usize],
    Lesson { patches, bar, .. }: &Lesson,
) -> Result<f64> {
    let gather = |rows: &[usize], batch: &mut Matrix| {
        batch.each_row_mut().zip(rows).for_each(|(to, &row)| to.copy_from_slice(&patches[row]));
    };
    let [mut batch, mut next] = [(); 2].map(|()| Matrix::zeros(batch_size, patches.columns()));
    gather(order, &mut batch);
    let mut sum = 0.0;
    // Lines 4 to 11.
    stmg.inhibitor.reset();
    for step in 1..=order.len() / batch_size {
        // Scattered rows are slow to fetch, so another thread does that a step ahead.
        let (loss, ()) = rayon::join(
            || stmg.step(batch.values(), batch.stride()),
            || gather(&order[step * batch_size..], &mut next),
        );
        let diverged = |_| Error::setting("rate", "is too large: the loss stopped being finite");
        sum += f64::from(loss.map_err(diverged)?);
        std::mem::swap(&mut batch, &mut next);
        bar.advance(batch_size)?;
    }
    Ok(sum / (order.len() / batch_size) as f64)
}
