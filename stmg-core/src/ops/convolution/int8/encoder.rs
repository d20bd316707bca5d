//! From one block's responses to its cells.

use super::outputs::{Constants, LENGTH_SHIFT, Mode, Positions};
use super::table::Table;
use super::weights::Tables;
use crate::Stage;
use crate::int8::parts;
use crate::simd::ints::{BLOCK, Block, Half, Ints};

pub(crate) struct Encoder<'a> {
    mode: Mode,
    pool_shift: i32,
    response_shift: &'a [Block<i8>],
    cell_shift: &'a [Block<i8>],
    bias: &'a [Block<Half>],
    slope: &'a [Block<Half>],
    gain: &'a [Block<Half>],
}

/// Where one block of filters pools a strip. A cell has a block for each sign, side by side.
pub(crate) struct Cells<'a> {
    /// The finished cells, `step` blocks apart.
    pub values: &'a mut [Block<i16>],
    pub step: usize,
    /// The positions that the strip has of each cell.
    pub positions: usize,
    /// A large cell's sums, if the strip does not open it or does not close it.
    pub sums: &'a mut [Block<i32>],
    pub opens: bool,
    pub closes: bool,
}

impl<'a> Encoder<'a> {
    #[inline(always)]
    pub fn new(stage: &Stage, tables: &Tables<'a>, pool_shift: i32) -> Self {
        let Stage { activation, pool, unit_length, sign_split, .. } = *stage;
        let contrast = stage.contrast_epsilon.is_some();
        Self {
            mode: Mode { activation, pool, contrast, unit_length, sign_split },
            pool_shift,
            response_shift: tables.get(Table::ResponseShift),
            cell_shift: tables.get(Table::CellShift),
            bias: tables.get(Table::Bias),
            slope: tables.get(Table::Slope),
            gain: tables.get(Table::Gain),
        }
    }

    /// Pools a strip: some whole cells, or a part of one.
    #[inline(always)]
    pub fn pool<S: Ints>(&self, s: S, block: usize, positions: Positions, cells: &mut Cells) {
        macro_rules! with {
            ($mode:expr, $whole:expr) => {
                s.run_apart(
                    #[inline(always)]
                    move || self.pool_as(s, $mode, $whole, block, positions, cells),
                )
            };
        }
        // The usual cases are spelled out, so that they compile to loops with no branch. A chip
        // has room for few: there, one sign takes the code for two, and drops the second.
        macro_rules! with_signs {
            ($mode:expr, $whole:expr) => {
                match S::WIDTH == 1 || self.mode.sign_split {
                    true => with!($mode, $whole),
                    false => with!(Mode { sign_split: false, ..$mode }, $whole),
                }
            };
        }
        let is_within = cells.opens && cells.closes;
        let is_whole = is_within && 1 << self.pool_shift == cells.positions;
        let is_whole = is_whole && (S::WIDTH > 1 || self.mode.sign_split);
        #[cfg(helium)]
        if is_whole
            && cells.positions == 4
            && matches!(self.mode, Mode::CONTRAST_RELU | Mode::SQUARED)
        {
            return self.pool_with_helium(block, positions, cells);
        }
        match (
            Mode { sign_split: true, ..self.mode.within(s) },
            is_whole.then_some(cells.positions),
        ) {
            (Mode::CONTRAST_RELU, Some(4)) => with_signs!(Mode::CONTRAST_RELU, Some(4)),
            (Mode::RELU, _) if S::WIDTH > 1 => with_signs!(Mode::RELU, None),
            // Without contrast, the factors are those that change nothing.
            (Mode::CONTRAST_RELU | Mode::RELU, _) => with_signs!(Mode::CONTRAST_RELU, None),
            (Mode::SQUARED, Some(1)) if S::WIDTH > 1 => with_signs!(Mode::SQUARED, Some(1)),
            (Mode::SQUARED, Some(4)) => with_signs!(Mode::SQUARED, Some(4)),
            (Mode::SQUARED, _) => with_signs!(Mode::SQUARED, None),
            _ if S::WIDTH > 1 && self.mode == Mode::LARGEST => match (cells.positions, is_within) {
                (1, true) => with!(Mode::LARGEST, Some(1)),
                (4, true) => with!(Mode::LARGEST, Some(4)),
                _ => with!(Mode::LARGEST, None),
            },
            _ if s.has(parts::UNIT_LENGTH | parts::SQUARED | parts::RARE | parts::LARGEST) => {
                with!(self.mode.within(s), None);
            }
            _ => {}
        }
    }

    /// Pools whole cells of four positions.
    #[cfg(helium)]
    #[inline(never)]
    fn pool_with_helium(&self, block: usize, (responses, factors): Positions, cells: &mut Cells) {
        let Filters { shift, bias, .. } = self.block(self.mode, block);
        let negated = |shifts: &Block<i8>| shifts.map(|shift| -i32::from(shift));
        let widened = |bias: &Block<Half>| bias.map(|half| i16::from_le_bytes(half).into());
        let mut fours = crate::simd::ints::helium_cells::Fours {
            response_shifts: negated(shift),
            biases: [widened(bias[0]), widened(bias[1])],
            cell_shifts: negated(&self.cell_shift[block]),
            factors: [[0; 3]; _],
        };
        for (to, own) in fours.factors.iter_mut().zip(factors) {
            *to = [-own.response_shift, own.response_gain, own.weight];
        }
        fours.pool(!self.mode.contrast, &responses[..factors.len()], cells.values, cells.step);
    }

    /// With `whole`, every cell lies in the strip, and has that power of two of positions.
    #[inline(always)]
    fn pool_as<S: Ints>(
        &self,
        s: S,
        mode: Mode,
        whole: Option<usize>,
        block: usize,
        positions: Positions,
        cells: &mut Cells,
    ) {
        let (run, pool_shift, opens, closes, has_second) = match whole {
            Some(run) => (run, run.ilog2() as i32, true, true, mode.sign_split),
            None => {
                let is_small = !s.has(parts::LARGE_CELLS);
                let (opens, closes) = (is_small || cells.opens, is_small || cells.closes);
                (cells.positions, self.pool_shift, opens, closes, self.mode.sign_split)
            }
        };
        let (values, step, sums) = (&mut *cells.values, cells.step, &mut *cells.sums);
        let (responses, factors) = (&positions.0[..positions.1.len()], positions.1);
        let (block, shifts) = (self.block(mode, block), &self.cell_shift[block]);
        for lane in s.lanes() {
            let (constants, shift) = (block.constants(s, lane), s.load_i8(&shifts[lane..]));
            let (mut responses, mut factors, mut at) = (responses, factors, 0);
            while let Some((own, rest)) = responses.split_at_checked(run) {
                let mut pooled = [s.splat(mode.empty_cell()); 2];
                if !opens {
                    pooled =
                        [s.load(&sums[0][lane..]), s.load(&sums[usize::from(has_second)][lane..])];
                }
                let positions = (own, &factors[..run]);
                let [first, second] = match whole {
                    Some(4) if mode != Mode::LARGEST => {
                        constants.pool_four(s, mode, positions, lane, pooled)
                    }
                    _ => constants.pool(s, (mode, pool_shift), positions, lane, pooled),
                };
                if closes {
                    if has_second {
                        let cell = s.saturate(s.round(second, shift), 16);
                        s.store_i16(cell, &mut values[at + 1][lane..]);
                    }
                    s.store_i16(s.saturate(s.round(first, shift), 16), &mut values[at][lane..]);
                } else {
                    s.store(second, &mut sums[usize::from(has_second)][lane..]);
                    s.store(first, &mut sums[0][lane..]);
                }
                (responses, factors, at) = (rest, &factors[run..], at + step);
            }
        }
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
                let (mode, block) = (self.mode, self.block(self.mode, block));
                for lane in s.lanes() {
                    let constants = block.constants(s, lane);
                    for (at, factors) in factors.iter().enumerate() {
                        let outputs =
                            constants.outputs(s, mode, s.load(&responses[at][lane..]), factors);
                        for &output in &outputs[..1 + usize::from(mode.sign_split)] {
                            let mut lanes = [0; BLOCK];
                            s.store(s.right(output, s.splat(LENGTH_SHIFT)), &mut lanes);
                            let square = |&output: &i32| u64::from(output.unsigned_abs()).pow(2);
                            squares[at] += lanes[..S::WIDTH].iter().map(square).sum::<u64>();
                        }
                    }
                }
            },
        );
    }

    /// With one sign, the second's tables are the first's. So is any table that `mode` lacks.
    #[inline(always)]
    fn block(&self, mode: Mode, block: usize) -> Filters<'a> {
        let second = usize::from(self.mode.sign_split);
        let (first, second) = (block << second, (block << second) + second);
        let bias = [&self.bias[first], &self.bias[second]];
        Filters {
            shift: &self.response_shift[block],
            slope: if mode.activation.is_bounded() { &self.slope[block] } else { bias[0] },
            gain: if mode.unit_length { [&self.gain[first], &self.gain[second]] } else { bias },
            bias,
        }
    }
}

/// One block of filters' tables.
struct Filters<'a> {
    shift: &'a Block<i8>,
    slope: &'a Block<Half>,
    bias: [&'a Block<Half>; 2],
    gain: [&'a Block<Half>; 2],
}

impl Filters<'_> {
    #[inline(always)]
    fn constants<S: Ints>(&self, s: S, lane: usize) -> Constants<S> {
        let Self { shift, slope, bias, gain } = *self;
        Constants {
            shift: s.load_i8(&shift[lane..]),
            slope: s.load_halves(&slope[lane..]),
            bias: [s.load_halves(&bias[0][lane..]), s.load_halves(&bias[1][lane..])],
            gain: [s.load_halves(&gain[0][lane..]), s.load_halves(&gain[1][lane..])],
        }
    }
}
