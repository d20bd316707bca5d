//! Standardised training features, one byte each, and the two products that read them.

use rayon::prelude::*;
use stmg_core::Backend;

use super::coding::{Coding, Moments};
use crate::base::aligned::Aligned;
use crate::base::matrix::Matrix;
use crate::base::options::Context;
use crate::base::random::{shuffled, stream};
use crate::base::rounded::Rounded;
use crate::model::Runner;
use crate::train::augment::Augmenter;
use stmg_base::error::{Error, Result};
use stmg_core::internal::{PANEL, add_codes, dot_codes};

/// The rows that the means and deviations come from.
const STATISTICS_ROWS: usize = 2048;
/// One task takes this many features of every row: whole panels, but for the cache's sake no power
/// of two.
pub(super) const BLOCK: usize = 15 * PANEL;

/// Row `image · views + view` is one of an [`Augmenter`]'s views of an image.
pub(crate) struct Store {
    codes: Vec<i8>,
    pub views: usize,
    pub coding: Coding,
    backend: Backend,
}

/// Rows of a store, each perhaps with features dropped out.
#[derive(Clone, Copy)]
pub(crate) struct Rows<'a> {
    pub rows: &'a [usize],
    /// Bytes of all ones or all zeros, and where each row's mask starts in them.
    pub dropout: Option<(&'a [i8], &'a [usize])>,
}

impl<'a> From<&'a [usize]> for Rows<'a> {
    fn from(rows: &'a [usize]) -> Self {
        Self { rows, dropout: None }
    }
}

impl Store {
    pub fn extract(runner: &Runner, augmenter: &Augmenter, options: &Context) -> Result<Self> {
        let (views, features) = (augmenter.views(), runner.model().architecture().features());
        let rows = augmenter.len() * views;
        let bar = options.monitor.bar("Features", rows);
        let coding = coding(runner, augmenter)?;
        let stride = coding.width.next_multiple_of(PANEL);
        // Its pages stay untouched until the threads that fill them do so.
        let mut codes = bytemuck::try_zeroed_vec(rows * stride).map_err(|()| {
            let cause = format!("{rows} images of {features} features do not fit in memory");
            Error::setting("filters", cause)
        })?;
        for range in runner.chunks(augmenter.len()) {
            let samples = Vec::from_iter(range.clone());
            let own = &mut codes[range.start * views * stride..range.end * views * stride];
            for view in 0..views {
                let rows = own.par_chunks_mut(views * stride);
                augmenter.take_features(runner, &samples, view, rows, |features, codes| {
                    coding.encode(features, &mut codes[view * stride..]);
                })?;
                bar.advance(range.len())?;
            }
        }
        bar.finish(format_args!("{features} for each of {rows} samples and augmented views"));
        Ok(Self { codes, views, coding, backend: options.backend })
    }

    /// The codes in a row.
    pub fn features(&self) -> usize {
        self.coding.width
    }

    pub fn row(&self, row: usize) -> &[i8] {
        &self.codes[row * self.stride()..][..self.features()]
    }

    /// The rows as floats.
    #[cfg(test)]
    pub fn decoded(&self, rows: &[usize]) -> Matrix {
        let code = |at: usize, feature: usize| self.row(rows[at])[feature].into();
        Matrix::from_fn(rows.len(), self.features(), code)
    }

    /// `X · weightsᵀ`: a column for each row of `weights`.
    pub fn scores(&self, rows: Rows, weights: &Matrix) -> Matrix {
        let blocks = (0..self.features()).into_par_iter().step_by(BLOCK);
        let parts = blocks.map(|start| {
            let own = weights.each_row().map(|row| &row[start..row.len().min(start + BLOCK)]);
            let weights = Rounded::of(own, BLOCK.min(self.stride() - start));
            let mut part = Matrix::zeros(rows.rows.len(), weights.steps.len());
            let stride = part.stride();
            self.with_block(rows, start, |codes| {
                dot_codes(self.backend, codes, &weights.values, part.values_mut(), stride);
            });
            for sums in part.each_row_mut() {
                sums.iter_mut().zip(&weights.steps).for_each(|(sum, step)| *sum *= step);
            }
            part
        });
        Matrix::sum(rows.rows.len(), weights.rows(), parts.collect())
    }

    /// `factorsᵀ · X`: for each column of `factors`, the rows' sum with those weights.
    pub fn weighted_sums(&self, rows: Rows, factors: &Matrix) -> Matrix {
        let (count, length) = (factors.columns(), factors.rows().next_multiple_of(2));
        let factors = Rounded::of(factors.transposed().each_row(), length);
        let mut sums = Matrix::zeros(count, self.features());
        sums.column_blocks_mut(BLOCK).into_par_iter().enumerate().for_each(|(block, pieces)| {
            let mut panels = Aligned::zeroed(count * pieces[0].len().next_multiple_of(PANEL));
            self.with_block(rows, block * BLOCK, |codes| {
                add_codes(self.backend, codes, &factors.values, &mut panels);
            });
            for (at, (piece, step)) in pieces.into_iter().zip(&factors.steps).enumerate() {
                for (to, from) in piece.chunks_mut(PANEL).zip(panels.chunks(count * PANEL)) {
                    to.iter_mut().zip(&from[at * PANEL..]).for_each(|(to, sum)| *to = sum * step);
                }
            }
        });
        sums
    }

    /// The codes from one row to the next.
    fn stride(&self) -> usize {
        self.features().next_multiple_of(PANEL)
    }

    /// Gives `job` each row's block of features from `start` on, after any dropout.
    fn with_block(&self, rows: Rows, start: usize, job: impl FnOnce(&[&[i8]])) {
        let span = BLOCK.min(self.stride() - start);
        let stored = rows.rows.iter().map(|row| &self.codes[row * self.stride() + start..][..span]);
        let Some((masks, starts)) = rows.dropout else { return job(&Vec::from_iter(stored)) };
        let mut kept = Vec::with_capacity(rows.rows.len() * span);
        for (codes, own) in stored.zip(starts) {
            let mask = &masks[own + start..][..span];
            kept.extend(codes.iter().zip(mask).map(|(code, mask)| code & mask));
        }
        job(&Vec::from_iter(kept.chunks_exact(span)));
    }
}

/// Augmented views count too: a feature that only such a view stirs would otherwise be blown up and clipped.
fn coding(runner: &Runner, augmenter: &Augmenter) -> Result<Coding> {
    let (architecture, samples) = (runner.model().architecture(), augmenter.len());
    // Not evenly spread: data whose classes take turns would give the sample only some of them.
    let order = shuffled(samples, &mut stream(0, "statistics"));
    let views: Vec<_> = (0..augmenter.views()).filter(|&view| !augmenter.is_mirror(view)).collect();
    let (count, mut moments) =
        (samples.min(STATISTICS_ROWS.div_ceil(views.len())), Moments::new(architecture.features()));
    for (turn, &view) in views.iter().enumerate() {
        for range in runner.chunks(count) {
            let chosen: Vec<_> = range.map(|at| order[(turn * count + at) % samples]).collect();
            moments.add(&augmenter.features(runner, &chosen, view)?);
        }
    }
    Ok(Coding::new(&moments, architecture))
}
