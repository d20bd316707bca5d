//! From one block's responses to its cells.

use super::table::Table;
use super::tanh::tanh;
use super::weights::Tables;
use crate::simd::ints::{BLOCK, Block, Half, Ints};
use crate::{Activation, Pool, Stage};

/// The bits that an output gives up before it is squared, for `unit_length`.
pub const LENGTH_SHIFT: i32 = 7;

/// What one position's outputs are scaled by.
#[derive(Clone, Copy)]
pub(super) struct Factors {
    /// With `response_gain`, the division by the patch's contrast.
    pub response_shift: i32,
    pub response_gain: i32,
    /// With `weight`, the division by the length of the outputs.
    pub output_shift: i32,
    /// That, or the contrast that is kept.
    pub weight: i32,
}

impl Factors {
    pub const NONE: Self =
        Self { response_shift: 0, response_gain: 1, output_shift: 0, weight: 1 << 15 };

    /// Makes outputs with this sum of squares come to a length of 2³⁰.
    pub fn set_length(&mut self, squares: u64) {
        let length = (squares.isqrt() + 1) << LENGTH_SHIFT;
        self.output_shift = (length.ilog2() as i32 - 14).max(0);
        self.weight = (1 << 30) / (length >> self.output_shift) as i32;
    }
}

/// The settings that the inner loop branches on.
#[derive(Clone, Copy)]
struct Mode {
    activation: Activation,
    pool: Pool,
    contrast: bool,
    unit_length: bool,
}

/// One vector of filters' constants.
struct Constants<S: Ints, const SIGNS: usize> {
    shift: S::Int,
    slope: S::Int,
    bias: [S::Int; SIGNS],
    gain: [S::Int; SIGNS],
}

pub(super) struct Encoder<'a, const SIGNS: usize> {
    mode: Mode,
    pool_shift: i32,
    response_shift: &'a [Block<i8>],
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
            bias: tables.get::<Block<Half>>(Table::Bias).as_chunks().0,
            slope: tables.get(Table::Slope),
            gain: tables.get::<Block<Half>>(Table::Gain).as_chunks().0,
        }
    }

    /// Pools the responses into `cells`, `run` positions into each.
    #[inline(always)]
    pub fn pool<S: Ints>(
        &self,
        s: S,
        block: usize,
        positions: (&[Block<i32>], &[Factors]),
        run: usize,
        cells: &mut [[Block<i32>; SIGNS]],
    ) {
        use Activation::{Relu, SquaredRelu};
        // The usual cases are spelled out, so that they compile to loops with no branch.
        match self.mode {
            mode @ Mode {
                activation: Relu,
                pool: Pool::Sum,
                contrast: true,
                unit_length: false,
            } => {
                self.pool_as(s, Mode { activation: Relu, ..mode }, block, positions, run, cells);
            }
            mode @ Mode {
                activation: SquaredRelu,
                pool: Pool::Sum,
                contrast: false,
                unit_length: false,
            } => self.pool_as(s, mode, block, positions, run, cells),
            mode => self.pool_as(s, mode, block, positions, run, cells),
        }
    }

    #[inline(always)]
    fn pool_as<S: Ints>(
        &self,
        s: S,
        mode: Mode,
        block: usize,
        (responses, factors): (&[Block<i32>], &[Factors]),
        run: usize,
        cells: &mut [[Block<i32>; SIGNS]],
    ) {
        let pool_shift = s.splat(self.pool_shift);
        for lane in s.lanes() {
            let constants = self.constants(s, mode, block, lane);
            let mut positions = responses.iter().zip(factors);
            for cell in &mut *cells {
                let mut pooled = [s.splat(0); SIGNS];
                for (pooled, cell) in pooled.iter_mut().zip(&*cell) {
                    *pooled = s.load(&cell[lane..]);
                }
                for (response, factors) in positions.by_ref().take(run) {
                    let outputs = constants.outputs(s, mode, s.load(&response[lane..]), factors);
                    for (pooled, mut output) in pooled.iter_mut().zip(outputs) {
                        if mode.unit_length {
                            output = s.right(output, s.splat(factors.output_shift));
                            output = s.mul(output, s.splat(factors.weight));
                        }
                        *pooled = match mode.pool {
                            Pool::Sum => s.add(*pooled, s.right(output, pool_shift)),
                            Pool::Max => s.max(*pooled, output),
                        };
                    }
                }
                for (pooled, cell) in pooled.into_iter().zip(cell) {
                    s.store(pooled, &mut cell[lane..]);
                }
            }
        }
    }

    /// Adds each position's squared outputs, gains included, to `squares`.
    #[inline(always)]
    pub fn add_squares<S: Ints>(
        &self,
        s: S,
        block: usize,
        (responses, factors): (&[Block<i32>], &[Factors]),
        squares: &mut [u64],
    ) {
        for lane in s.lanes() {
            let constants = self.constants(s, self.mode, block, lane);
            for ((response, factors), squares) in responses.iter().zip(factors).zip(&mut *squares) {
                for output in constants.outputs(s, self.mode, s.load(&response[lane..]), factors) {
                    let mut lanes = [0; BLOCK];
                    s.store(s.right(output, s.splat(LENGTH_SHIFT)), &mut lanes);
                    let square = |&output: &i32| u64::from(output.unsigned_abs()).pow(2);
                    *squares += lanes[..S::WIDTH].iter().map(square).sum::<u64>();
                }
            }
        }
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

impl<S: Ints, const SIGNS: usize> Constants<S, SIGNS> {
    /// Each sign's output, times its gain or else the position's weight: at most 2³⁰ in size.
    #[inline(always)]
    fn outputs(
        &self,
        s: S,
        mode: Mode,
        mut response: S::Int,
        factors: &Factors,
    ) -> [S::Int; SIGNS] {
        let mut weight = s.splat(Factors::NONE.weight);
        if mode.contrast {
            response = s.right(response, s.splat(factors.response_shift));
            response = s.mul(response, s.splat(factors.response_gain));
            weight = s.splat(factors.weight);
        }
        let response = s.right(response, self.shift);
        let mut outputs = self.bias;
        for (sign, output) in outputs.iter_mut().enumerate() {
            let z = if sign == 0 { s.add(*output, response) } else { s.sub(*output, response) };
            let weight = if mode.unit_length { self.gain[sign] } else { weight };
            let top = s.splat(i16::MAX.into());
            let positive = s.min(s.max(z, s.splat(0)), top);
            *output = match mode.activation {
                Activation::Relu => s.mul(positive, weight),
                Activation::SquaredRelu if !mode.contrast && !mode.unit_length => {
                    s.mul(positive, positive)
                }
                Activation::SquaredRelu => {
                    s.mul(positive, s.right(s.mul(positive, weight), s.splat(15)))
                }
                // Never zero, like the softened float, so that a flat patch has a direction.
                Activation::SoftAbs => {
                    let size = s.max(s.max(z, s.sub(s.splat(0), z)), s.splat(1));
                    s.mul(s.min(size, top), weight)
                }
                Activation::Tanh => s.mul(self.tanh(s, z), weight),
                // The slope holds the half in σ(z) = (1 + tanh(z / 2)) / 2.
                Activation::Sigmoid => {
                    s.mul(s.right(s.add(self.tanh(s, z), top), s.splat(1)), weight)
                }
            };
        }
        outputs
    }

    #[inline(always)]
    fn tanh(&self, s: S, z: S::Int) -> S::Int {
        let mut lanes = [0; BLOCK];
        s.store(s.mul(s.saturate(z, 16), self.slope), &mut lanes);
        lanes[..S::WIDTH].iter_mut().for_each(|lane| *lane = tanh(*lane));
        s.load(&lanes)
    }
}
