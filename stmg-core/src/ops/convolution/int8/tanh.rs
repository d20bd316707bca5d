//! The hyperbolic tangent, from a table.

/// The argument of [`tanh`] has this many binary places.
pub const ARGUMENT_BITS: i32 = 19;
/// The table has a value every 1/16, up to 6.
const STEP_BITS: i32 = ARGUMENT_BITS - 4;
const STEPS: usize = 96;

static TABLE: [i16; STEPS + 1] = {
    /// `e^(1/8)`.
    const GROWTH: f64 = 1.133_148_453_066_826_3;
    let (mut table, mut step, mut power) = ([0; STEPS + 1], 0, 1.0);
    while step <= STEPS {
        table[step] = (32_767.0 * (power - 1.0) / (power + 1.0) + 0.5) as i16;
        (step, power) = (step + 1, power * GROWTH);
    }
    table
};

/// `32,767 · tanh(argument / 2¹⁹)`, to within 14.
pub(crate) fn tanh(argument: i32) -> i32 {
    let size = argument.unsigned_abs().min(((STEPS as u32) << STEP_BITS) - 1) as i32;
    let (step, part) = ((size >> STEP_BITS) as usize, size & ((1 << STEP_BITS) - 1));
    let (low, high) = (i32::from(TABLE[step]), i32::from(TABLE[step + 1]));
    argument.signum() * (low + (((high - low) * part) >> STEP_BITS))
}
