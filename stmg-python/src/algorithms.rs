//! The papers' algorithms, on plain matrices.

use pyo3::buffer::PyBuffer;
use pyo3::prelude::*;
use stmg_host::algorithms::{Dimensions, Rule, Stmg};

use crate::job::value_error;
use crate::options::invalid;
use crate::rows::Rows;

/// Algorithm 1 on one batch. `filters` is values × filters, and `winners` their number or else
/// the sparseness.
#[pyfunction]
#[pyo3(signature = (patches, filters, winners, inhibition, /))]
pub fn targets(
    py: Python<'_>,
    patches: PyBuffer<f32>,
    filters: PyBuffer<f32>,
    winners: (Option<usize>, f64),
    inhibition: f32,
) -> PyResult<Rows> {
    let (&[batch, patch], &[_, width]) = (patches.shape(), filters.shape()) else {
        return Err(invalid("patches", "and `filters` must be matrices"));
    };
    let (patches, weights) = (patches.to_vec(py)?, filters.to_vec(py)?);
    let size = Dimensions { patch, filters: width, batch };
    let winners = winners.0.unwrap_or(Rule::winners_at(winners.1, width));
    let values = py.detach(|| {
        let mut storage = vec![0; Stmg::storage_bytes(size)?];
        let mut stmg =
            Stmg::new(size, Rule { inhibition, ..Rule::new(winners, batch) }, &mut storage)?;
        let mut targets = vec![0.0; batch * width];
        stmg.set_filters(&weights, &vec![0.0; width])?;
        stmg.targets(&patches, &mut targets)?;
        Ok(targets)
    });
    Ok(Rows { values: values.map_err(value_error)?, width })
}
