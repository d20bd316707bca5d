//! Plain models of the dot-product instructions, so that their kernels run on any CPU.

use std::array::from_fn;
use std::cell::Cell;

use stmg_core::Backend;
use stmg_core::internal::int8::{Kernel, Product, Products, Vectors, multiply, spin};

thread_local! {
    /// The modelled instructions that this thread has run.
    pub static EXECUTED: Cell<usize> = const { Cell::new(0) };
}

#[derive(Clone, Copy)]
struct Arrays<const LANES: usize>;

impl<const LANES: usize> Vectors for Arrays<LANES> {
    const LANES: usize = LANES;
    type Vector = [i32; LANES];

    fn enter<R>(self, kernel: impl FnOnce() -> R) -> R {
        kernel()
    }

    fn splat_word(self, word: [u8; 4]) -> Self::Vector {
        [i32::from_le_bytes(word); LANES]
    }

    fn load_words(self, from: &[[u8; 4]]) -> Self::Vector {
        from_fn(|lane| i32::from_le_bytes(from[lane]))
    }

    fn store(self, sums: Self::Vector, to: &mut [f32]) {
        bytemuck::cast_slice_mut(&mut to[..LANES]).copy_from_slice(&sums);
    }
}

/// `VPDPWSSD` with two `BYTES`. With one, `SDOT` if values are `SIGNED`, and else `VPDPBUSD`.
struct Modelled<const BYTES: usize, const SIGNED: bool>;

impl<const N: usize, const BYTES: usize, const SIGNED: bool> Kernel<Arrays<N>>
    for Modelled<BYTES, SIGNED>
{
    const VALUE_BYTES: usize = BYTES;

    fn mul_add(_: Arrays<N>, values: [i32; N], weights: [i32; N], sums: [i32; N]) -> [i32; N] {
        EXECUTED.set(EXECUTED.get() + 1);
        let part = |word: i32, at: usize| word << (8 * BYTES * at) >> (32 - 8 * BYTES);
        let value = |word, at| if SIGNED { part(word, at) } else { part(word, at) & 0xff };
        from_fn(|lane| {
            let terms = (0..4 / BYTES).map(|at| value(values[lane], at) * part(weights[lane], at));
            terms.fold(sums[lane], i32::wrapping_add)
        })
    }
}

fn product<const LANES: usize, const BYTES: usize, const SIGNED: bool>() -> Product {
    Product {
        lanes: LANES,
        multiply: |_, rows, weights, out| {
            multiply::<_, Modelled<BYTES, SIGNED>>(Arrays::<LANES>, rows, weights, out);
        },
        peak: |_, rounds| spin::<_, Modelled<BYTES, SIGNED>>(Arrays::<LANES>, rounds),
    }
}

/// Each kind of CPU's products, by name.
pub fn modelled() -> [(&'static str, Products); 4] {
    let with = |pairs, bytes, byte_offset| Products {
        backend: Backend::default(),
        pairs,
        bytes,
        byte_offset,
    };
    let (narrow, wide) = (product::<8, 2, true>(), product::<16, 2, true>());
    [
        ("AVX-512", with(wide, None, 0)),
        ("AVX-512 VNNI", with(wide, Some(product::<16, 1, false>()), 128)),
        ("AVX-VNNI", with(narrow, Some(product::<8, 1, false>()), 128)),
        ("SDOT", with(narrow, Some(product::<8, 1, true>()), 0)),
    ]
}
