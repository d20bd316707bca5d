//! Wide integer arithmetic that is rarely needed. A chip takes plain loops, because the fast code
//! would cost it 2 KB of flash.

/// `⌊√value⌋`.
#[inline(always)]
pub(crate) fn isqrt(value: u64) -> u32 {
    if cfg!(target_os = "none") { root_by_bits(value) } else { value.isqrt() as u32 }
}

/// `⌊value / divisor⌋`, with a divisor from 1 to 2³¹.
#[inline(always)]
pub(crate) fn divide(value: u64, divisor: u32) -> u64 {
    if cfg!(target_os = "none") {
        divide_by_bits(value, divisor)
    } else {
        value / u64::from(divisor)
    }
}

#[inline(never)]
fn root_by_bits(value: u64) -> u32 {
    let (mut root, mut bit) = (0_u32, 1 << ((value | 1).ilog2() / 2));
    while bit > 0 {
        if u64::from(root | bit) * u64::from(root | bit) <= value {
            root |= bit;
        }
        bit >>= 1;
    }
    root
}

/// The quotient's bits take the places that the value's leave.
#[inline(never)]
fn divide_by_bits(mut value: u64, divisor: u32) -> u64 {
    let mut rest = 0;
    for _ in 0..u64::BITS {
        (rest, value) = (rest << 1 | (value >> 63) as u32, value << 1);
        if rest >= divisor {
            (rest, value) = (rest - divisor, value | 1);
        }
    }
    value
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_chip_gets_the_desktops_answers() {
        let squares = (0..32).map(|bits| u64::from(u32::MAX >> bits).pow(2));
        for value in squares.flat_map(|at| [at - 1, at, at + 1]).chain([u64::MAX]) {
            assert_eq!(u64::from(super::root_by_bits(value)), value.isqrt());
            for divisor in [1, 3, 1024, 999_983, 1 << 31] {
                assert_eq!(super::divide_by_bits(value, divisor), value / u64::from(divisor));
            }
        }
    }
}
