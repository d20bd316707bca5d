//! The source of every decision.

/// Small choices take one of the fuzzer's bytes each, so that a mutation changes one thing. Bulk
/// values, and all choices once the bytes run out, come from a seeded generator.
pub struct Choices<'a> {
    bytes: &'a [u8],
    state: u64,
}

impl<'a> Choices<'a> {
    pub fn new(bytes: &'a [u8], seed: u64) -> Self {
        Self { bytes, state: seed.wrapping_mul(0x9E37_79B9_7F4A_7C15) }
    }

    /// Whether the fuzzer's bytes are used up.
    pub fn is_spent(&self) -> bool {
        self.bytes.is_empty()
    }

    pub fn byte(&mut self) -> u8 {
        self.bytes.split_off_first().copied().unwrap_or_else(|| self.random(0, 255) as u8)
    }

    /// From `low` to `high`, both included and at most 255 apart.
    pub fn from(&mut self, low: usize, high: usize) -> usize {
        low + usize::from(self.byte()) % (high - low + 1)
    }

    pub fn flag(&mut self) -> bool {
        self.byte() % 2 == 1
    }

    pub fn one_of<T: Copy>(&mut self, values: &[T]) -> T {
        values[self.from(0, values.len() - 1)]
    }

    /// A bulk value from `low` to `high`, both included.
    pub fn random(&mut self, low: i64, high: i64) -> i64 {
        self.state = self.state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        low + ((u128::from(self.state) * u128::from(high.abs_diff(low) + 1)) >> 64) as i64
    }

    /// A bulk value from −1 to 1.
    pub fn float(&mut self) -> f32 {
        self.random(-4096, 4096) as f32 / 4096.0
    }
}
