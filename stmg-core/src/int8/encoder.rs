//! From one block's responses to its cells.

use super::outputs::{Constants, LENGTH_SHIFT, Mode, Positions};
use super::table::Table;
use super::weights::Tables;
use crate::simd::ints::{BLOCK, Block, Half, Ints};
use crate::{Activation, Stage};

pub(super) struct Encoder<'a, const SIGNS: usize> {
    mode: Mode,
    pool_shift: i32,
    response_shift: &'a [Block<i8>],
    cell_shift: &'a [Block<i8>],
    bias: &'a [[Block<Half>; SIGNS]],
    slope: &'a [Block<Half>],
    gain: &'a [[Block<Half>; SIGNS]],
}

impl<'a, const SIGNS: usize> Encoder<'a, SIGNS> {
    #[inline(always)]
    pub fn new(stage: &Stage, tables: &Tables<'a>, pool_shift: i32) -> Self {
        let Stage { activation, pool, unit_length, .. } = *stage;
        Self {
            mode: Mode {
                activation,
                pool,
                contrast: stage.contrast_epsilon.is_some(),
                unit_length,
            },
            pool_shift,
            response_shift: tables.get(Table::ResponseShift),
            cell_shift: tables.get(Table::CellShift),
            bias: tables.get::<Block<Half>>(Table::Bias).as_chunks().0,
            slope: tables.get(Table::Slope),
            gain: tables.get::<Block<Half>>(Table::Gain).as_chunks().0,
        }
    }

    /// Pools a strip of whole cells, with `run` positions in each, into every `step`-th of `cells`.
    #[inline(always)]
    pub fn pool_cells<S: Ints>(
        &self,
        s: S,
        block: usize,
        (positions, run): (Positions, usize),
        (cells, step): (&mut [[Block<i16>; SIGNS]], usize),
    ) {
        macro_rules! with {
            ($mode:expr, $run:expr, $pool_shift:expr) => {
                s.run_apart(
                    #[inline(always)]
                    move || {
                        self.cells_as(
                            s,
                            ($mode, $pool_shift),
                            block,
                            (positions, $run),
                            (cells, step),
                        )
                    },
                )
            };
        }
        // The usual cases are spelled out, so that they compile to loops with no branch.
        match (self.mode, run) {
            (Mode::CONTRAST_RELU, 4) if S::WIDTH > 1 => with!(Mode::CONTRAST_RELU, 4, 2),
            (Mode::CONTRAST_RELU, _) => with!(Mode::CONTRAST_RELU, run, self.pool_shift),
            (Mode::SQUARED, 1) => with!(Mode::SQUARED, 1, 0),
            (Mode::SQUARED, 4) => with!(Mode::SQUARED, 4, 2),
            (Mode::SQUARED, _) => with!(Mode::SQUARED, run, self.pool_shift),
            (Mode::RELU, _) => with!(Mode::RELU, run, self.pool_shift),
            _ => with!(self.mode, run, self.pool_shift),
        }
    }

    #[inline(always)]
    fn cells_as<S: Ints>(
        &self,
        s: S,
        (mode, pool_shift): (Mode, i32),
        block: usize,
        ((responses, factors), run): (Positions, usize),
        (cells, step): (&mut [[Block<i16>; SIGNS]], usize),
    ) {
        let (responses, shifts) = (&responses[..factors.len()], &self.cell_shift[block]);
        for lane in s.lanes() {
            let (constants, shift) =
                (self.constants(s, mode, block, lane), s.load_i8(&shifts[lane..]));
            let mut at = 0;
            for positions in responses.chunks_exact(run).zip(factors.chunks_exact(run)) {
                let mut pooled = [s.splat(mode.empty_cell()); SIGNS];
                constants.pool(s, (mode, pool_shift), positions, lane, &mut pooled);
                for (pooled, cell) in pooled.into_iter().zip(&mut cells[at]) {
                    s.store_i16(s.saturate(s.round(pooled, shift), 16), &mut cell[lane..]);
                }
                at += step;
            }
        }
    }

    /// Pools a strip into the `sums` of one large cell, which it starts afresh if it `opens` it.
    #[inline(always)]
    pub fn pool_part<S: Ints>(
        &self,
        s: S,
        block: usize,
        positions: Positions,
        (sums, opens): (&mut [Block<i32>; SIGNS], bool),
    ) {
        if opens {
            *sums = [[self.mode.empty_cell(); BLOCK]; SIGNS];
        }
        macro_rules! with {
            ($mode:expr) => {
                s.run_apart(
                    #[inline(always)]
                    move || self.part_as(s, $mode, block, positions, sums),
                )
            };
        }
        match self.mode {
            Mode::CONTRAST_RELU => with!(Mode::CONTRAST_RELU),
            Mode::SQUARED => with!(Mode::SQUARED),
            Mode::RELU => with!(Mode::RELU),
            _ => with!(self.mode),
        }
    }

    #[inline(always)]
    fn part_as<S: Ints>(
        &self,
        s: S,
        mode: Mode,
        block: usize,
        positions: Positions,
        sums: &mut [Block<i32>; SIGNS],
    ) {
        for lane in s.lanes() {
            let mut pooled = [s.splat(0); SIGNS];
            for (pooled, sums) in pooled.iter_mut().zip(&*sums) {
                *pooled = s.load(&sums[lane..]);
            }
            let constants = self.constants(s, mode, block, lane);
            constants.pool(s, (mode, self.pool_shift), positions, lane, &mut pooled);
            for (pooled, sums) in pooled.into_iter().zip(&mut *sums) {
                s.store(pooled, &mut sums[lane..]);
            }
        }
    }

    /// Brings the sums of a finished large cell to 16 bits.
    #[inline(always)]
    pub fn close<S: Ints>(
        &self,
        s: S,
        block: usize,
        sums: &[Block<i32>; SIGNS],
        cell: &mut [Block<i16>; SIGNS],
    ) {
        s.run_apart(
            #[inline(always)]
            || {
                for at in (0..SIGNS * BLOCK).step_by(S::WIDTH) {
                    let shift = s.load_i8(&self.cell_shift[block][at % BLOCK..]);
                    let value = s.round(s.load(&sums.as_flattened()[at..]), shift);
                    s.store_i16(s.saturate(value, 16), &mut cell.as_flattened_mut()[at..]);
                }
            },
        );
    }

    /// Adds each position's squared outputs, gains included, to `squares`.
    #[inline(always)]
    pub fn add_squares<S: Ints>(
        &self,
        s: S,
        block: usize,
        (responses, factors): Positions,
        squares: &mut [u64],
    ) {
        s.run_apart(
            #[inline(always)]
            || {
                for lane in s.lanes() {
                    let constants = self.constants(s, self.mode, block, lane);
                    for ((response, factors), squares) in
                        responses.iter().zip(factors).zip(&mut *squares)
                    {
                        for output in
                            constants.outputs(s, self.mode, s.load(&response[lane..]), factors)
                        {
                            let mut lanes = [0; BLOCK];
                            s.store(s.right(output, s.splat(LENGTH_SHIFT)), &mut lanes);
                            let square = |&output: &i32| u64::from(output.unsigned_abs()).pow(2);
                            *squares += lanes[..S::WIDTH].iter().map(square).sum::<u64>();
                        }
                    }
                }
            },
        );
    }

    #[inline(always)]
    fn constants<S: Ints>(
        &self,
        s: S,
        mode: Mode,
        block: usize,
        lane: usize,
    ) -> Constants<S, SIGNS> {
        let (shift, zero) = (s.load_i8(&self.response_shift[block][lane..]), s.splat(0));
        let mut constants =
            Constants { shift, slope: zero, bias: [zero; SIGNS], gain: [zero; SIGNS] };
        if matches!(mode.activation, Activation::Sigmoid | Activation::Tanh) {
            constants.slope = s.load_halves(&self.slope[block][lane..]);
        }
        for sign in 0..SIGNS {
            constants.bias[sign] = s.load_halves(&self.bias[block][sign][lane..]);
            if mode.unit_length {
                constants.gain[sign] = s.load_halves(&self.gain[block][sign][lane..]);
            }
        }
        constants
    }
}
