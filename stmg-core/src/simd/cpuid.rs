//! The features of an x86 CPU that `cpufeatures` does not know.

use core::sync::atomic::{AtomicU8, Ordering::Relaxed};

const UNKNOWN: u8 = 2;

/// A feature that is asked for once: a virtual machine traps each `cpuid`.
pub(super) struct Feature {
    ask: fn() -> bool,
    answer: AtomicU8,
}

impl Feature {
    pub const fn new(ask: fn() -> bool) -> Self {
        Self { ask, answer: AtomicU8::new(UNKNOWN) }
    }

    #[inline]
    pub fn is_present(&self) -> bool {
        if self.answer.load(Relaxed) == UNKNOWN {
            self.answer.store((self.ask)().into(), Relaxed);
        }
        self.answer.load(Relaxed) == 1
    }
}
