//! Integer products with weights that were laid out beforehand, by the best instruction at hand.
//!
//! The instruction is chosen apart from the back end, so that each costs one more kernel and not
//! one more copy of them all.

mod product;
#[cfg(neon)]
mod sdot;
#[cfg(target_arch = "x86_64")]
mod vnni;

pub(crate) use super::tile::SPARE_ROWS;
pub(crate) use product::blocks_at_a_time;
pub use product::{Operand, Product, Products, multiply, spin};

use super::kernel::{Floats, Pairs};
use super::{Backend, Vectors, with_token};

impl Products {
    /// The fastest that `backend` allows.
    pub fn of(backend: Backend) -> Self {
        let pairs = Product {
            lanes: with_token!(backend, |s| lanes_of(s)),
            multiply: |backend, rows, weights, out| {
                with_token!(backend, |s| multiply::<_, Pairs>(s, rows, weights, out));
            },
            peak: |backend, rounds| with_token!(backend, |s| spin::<_, Pairs>(s, rounds)),
        };
        let plain = Self { backend, pairs, bytes: None, byte_offset: 0 };
        #[cfg(neon)]
        let plain = sdot::improve(plain);
        #[cfg(target_arch = "x86_64")]
        let plain = vnni::improve(plain);
        plain
    }
}

/// [`Product::peak`] for floats.
pub fn peak_floats(backend: Backend, rounds: usize) -> u64 {
    with_token!(backend, |s| spin::<_, Floats>(s, rounds))
}

const fn lanes_of<S: Vectors>(_: S) -> usize {
    S::LANES
}
