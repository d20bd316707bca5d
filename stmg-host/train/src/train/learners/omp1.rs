//! OMP-1, or spherical k-means (Coates and Ng).

use rayon::prelude::*;

use super::{FilterBank, Lesson};
use crate::base::matrix::Matrix;
use crate::base::random::normal;
use stmg_base::error::Result;

/// The patches whose responses one task holds.
const TASK_PATCHES: usize = 256;

pub(super) fn learn(Lesson { recipe, patches, mut random, bar, .. }: Lesson) -> Result<FilterBank> {
    let mut filters = normal(recipe.filters, patches.columns(), 1.0, &mut random);
    filters.normalise_rows();
    let (mut losses, mut dead) = (Vec::new(), 0);
    let squares = patches.sum_of_squares();
    for _ in 0..recipe.epochs {
        let matches = best_matches(patches, &filters);
        // Each filter is added to, not replaced, so one that matched nothing stays as it was.
        let mut is_empty = vec![true; recipe.filters];
        for (patch, &(filter, response)) in patches.each_row().zip(&matches) {
            filters[filter].iter_mut().zip(patch).for_each(|(weight, x)| *weight += response * x);
            is_empty[filter] &= response == 0.0;
        }
        filters.normalise_rows();
        let explained: f64 = matches.iter().map(|&(_, response)| f64::from(response).powi(2)).sum();
        losses.push(((squares - explained) / patches.rows() as f64) as f32);
        dead = is_empty.iter().filter(|&&is_empty| is_empty).count();
        bar.advance(patches.rows())?;
    }
    Ok(FilterBank { filters, losses, dead, ..FilterBank::default() })
}

/// For each patch, the filter with the largest `|x·w|`, and `x·w`.
fn best_matches(patches: &Matrix, filters: &Matrix) -> Vec<(usize, f32)> {
    let stronger = |best: (usize, f32), (filter, &response): (usize, &f32)| {
        if response.abs() > best.1.abs() { (filter, response) } else { best }
    };
    let tasks = patches.values().par_chunks(TASK_PATCHES * patches.stride()).map(|values| {
        let mut task = Matrix::zeros(values.len() / patches.stride(), patches.columns());
        task.values_mut().copy_from_slice(values);
        let responses = task.times_transposed(filters);
        responses.each_row().map(|row| row.iter().enumerate().fold((0, 0.0), stronger)).collect()
    });
    tasks.collect::<Vec<Vec<_>>>().concat()
}
