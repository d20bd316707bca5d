//! From one panel's responses to its pooled outputs.

use crate::kernels::PANEL;
use crate::simd::{Simd, Word, outline, padded};
use crate::{Activation, Pool, Stage};

/// Neighbouring patches of a strip that fall in the same cell.
#[derive(Clone, Copy)]
pub(crate) struct Run {
    pub cell: usize,
    pub patches: usize,
    /// Whether an earlier strip has begun the cell.
    pub resumes: bool,
}

pub(crate) struct Encoder<'a> {
    pub stage: &'a Stage,
    pub panel: usize,
    pub width: usize,
    /// Patches × `width`.
    pub responses: &'a [f32],
    /// On the narrow path, what the integer 1 stands for in each filter, and in the patches.
    pub steps: Option<(&'a [Word], f32)>,
    /// Signs × `width`.
    pub bias: &'a [Word],
    /// Signs × `width`, in a stage with `unit_length`.
    pub gain: Option<&'a [Word]>,
}

impl Encoder<'_> {
    /// The factor and the bias that take a vector of responses to `±z + b`.
    #[inline(always)]
    fn affine<S: Simd>(&self, s: S, sign: usize, column: usize) -> (S::Vector, S::Vector) {
        let signed = if sign == 0 { 1.0 } else { -1.0 };
        let factor = match self.steps {
            Some((filters, patch)) => {
                s.mul(s.load_words(&filters[column..]), s.splat(signed * patch))
            }
            None => s.splat(signed),
        };
        (factor, s.load_words(&self.bias[sign * self.width + column..]))
    }

    /// Adds each patch's squared outputs, gains included, to `squares`.
    #[inline(always)]
    pub fn add_squares<S: Simd>(&self, s: S, squares: &mut [f32]) {
        let Some(gain) = self.gain else { return };
        for (row, squares) in self.responses.chunks_exact(self.width).zip(squares) {
            let mut sum = s.zero();
            for sign in 0..self.stage.signs() {
                for column in (0..self.width).step_by(S::LANES) {
                    let (factor, bias) = self.affine(s, sign, column);
                    let z = s.mul_add(s.load(&row[column..]), factor, bias);
                    let gain = s.load_words(&gain[sign * self.width + column..]);
                    let output = s.mul(self.stage.activation.apply(s, z), gain);
                    sum = s.mul_add(output, output, sum);
                }
            }
            *squares += s.sum_lanes(sum);
        }
    }

    /// Pools each run's outputs into its cell, each patch's times its entry in `scales`.
    #[inline(never)]
    pub fn pool<S: Simd>(&self, s: S, scales: &[f32], runs: &[Run], cells: &mut [f32]) {
        outline!(
            s,
            match self.stage.sign_split {
                true => self.pool_signs::<S, 2>(s, scales, runs, cells),
                false => self.pool_signs::<S, 1>(s, scales, runs, cells),
            }
        );
    }

    #[inline(always)]
    fn pool_signs<S: Simd, const SIGNS: usize>(
        &self,
        s: S,
        scales: &[f32],
        runs: &[Run],
        cells: &mut [f32],
    ) {
        use Activation::{HardSigmoid, Relu, SquaredRelu};
        // The usual cases are spelled out, so that they compile to loops with no branch.
        match (self.stage.activation, self.stage.pool, self.gain) {
            (Relu, Pool::Sum, None) => {
                self.pool_as::<S, SIGNS>(s, (Relu, Pool::Sum, None), scales, runs, cells);
            }
            (SquaredRelu, Pool::Sum, None) => {
                self.pool_as::<S, SIGNS>(s, (SquaredRelu, Pool::Sum, None), scales, runs, cells);
            }
            (HardSigmoid, Pool::Sum, None) => {
                self.pool_as::<S, SIGNS>(s, (HardSigmoid, Pool::Sum, None), scales, runs, cells);
            }
            other => self.pool_as::<S, SIGNS>(s, other, scales, runs, cells),
        }
    }

    #[inline(always)]
    fn pool_as<S: Simd, const SIGNS: usize>(
        &self,
        s: S,
        (activation, pool, gain): (Activation, Pool, Option<&[Word]>),
        scales: &[f32],
        runs: &[Run],
        cells: &mut [f32],
    ) {
        // Two vectors at a time, so that one's chain of additions hides behind the other's.
        const PAIR: usize = 2;
        let sign_stride = padded(self.stage.filters);
        let empty = s.splat(if pool == Pool::Max { f32::NEG_INFINITY } else { 0.0 });
        let mut column = 0;
        while column < self.width {
            // A lone last vector is paired with itself.
            let columns = [column, (column + S::LANES).min(self.width - S::LANES)];
            let mut affine = [[(s.zero(), s.zero()); PAIR]; SIGNS];
            for (sign, affine) in affine.iter_mut().enumerate() {
                *affine = [self.affine(s, sign, columns[0]), self.affine(s, sign, columns[1])];
            }
            let (mut responses, mut scales) = (self.responses, scales);
            for run in runs {
                let cell = &mut cells[run.cell * SIGNS * sign_stride + self.panel * PANEL..];
                let mut pooled = [[empty; PAIR]; SIGNS];
                if run.resumes {
                    for (sign, pooled) in pooled.iter_mut().enumerate() {
                        let cell = &cell[sign * sign_stride..];
                        *pooled = [s.load(&cell[columns[0]..]), s.load(&cell[columns[1]..])];
                    }
                }
                let own;
                (own, scales) = scales.split_at(run.patches);
                for &scale in own {
                    let row;
                    (row, responses) = responses.split_at(self.width);
                    for (v, column) in columns.into_iter().enumerate() {
                        let response = s.load(&row[column..]);
                        for (sign, pooled) in pooled.iter_mut().enumerate() {
                            let (factor, bias) = affine[sign][v];
                            let mut output = activation.apply(s, s.mul_add(response, factor, bias));
                            if let Some(gain) = gain {
                                output = s
                                    .mul(output, s.load_words(&gain[sign * self.width + column..]));
                            }
                            pooled[v] = match pool {
                                Pool::Sum => s.mul_add(output, s.splat(scale), pooled[v]),
                                Pool::Max => s.max(pooled[v], s.mul(output, s.splat(scale))),
                            };
                        }
                    }
                }
                for (sign, pooled) in pooled.into_iter().enumerate() {
                    s.store(pooled[0], &mut cell[sign * sign_stride + columns[0]..]);
                    s.store(pooled[1], &mut cell[sign * sign_stride + columns[1]..]);
                }
            }
            column += PAIR * S::LANES;
        }
    }
}
