//! Caller-owned memory: a byte slice at any alignment, or a fixed-capacity owner of one.

use core::ops::{Deref, DerefMut};

use crate::Error;

/// A cache line, and the widest vector.
const ALIGNMENT: usize = 64;

/// Fixed-capacity storage for firmware, sized at compile time.
///
/// ```
/// use stmg_core::{Architecture, Shape, Stage, Storage};
///
/// const BYTES: usize = match Architecture::new(Shape::new(24, 20, 1), &[Stage::new(5, 16)], 10) {
///     Ok(architecture) => architecture.scratch_bytes(),
///     Err(_) => panic!("impossible shape"),
/// };
/// static SCRATCH: Storage<BYTES> = Storage::new();
/// assert!(Storage::<100>::with_len(SCRATCH.len()).is_err());
/// ```
#[derive(Clone, Debug)]
pub struct Storage<const BYTES: usize> {
    bytes: [u8; BYTES],
    /// Counted from the end, so that a static of the whole capacity is all zeros and takes no flash.
    unused: usize,
}

impl<const BYTES: usize> Storage<BYTES> {
    /// Storage of the whole capacity. It can be a `static`, which keeps it off the stack.
    pub const fn new() -> Self {
        Self { bytes: [0; BYTES], unused: 0 }
    }

    /// Storage for a need that is known only at run time, such as that of a downloaded model.
    pub fn with_len(needed: usize) -> Result<Self, Error> {
        let unused = BYTES.checked_sub(needed).ok_or(Error::Storage { needed, given: BYTES })?;
        Ok(Self { bytes: [0; BYTES], unused })
    }
}

impl<const BYTES: usize> Default for Storage<BYTES> {
    fn default() -> Self {
        Self::new()
    }
}

impl<const BYTES: usize> Deref for Storage<BYTES> {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.bytes[..BYTES - self.unused]
    }
}

impl<const BYTES: usize> DerefMut for Storage<BYTES> {
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.bytes[..BYTES - self.unused]
    }
}

/// The bytes that hold `floats` aligned floats, wherever the bytes start.
pub(crate) const fn bytes_for(floats: usize) -> usize {
    floats.saturating_mul(4).saturating_add(ALIGNMENT - 1)
}

/// The aligned floats within `storage`. The size asked for does not depend on its address.
pub(crate) fn floats_in(storage: &mut [u8], floats: usize) -> Result<&mut [f32], Error> {
    let needed = bytes_for(floats);
    if storage.len() < needed {
        return Err(Error::Storage { needed, given: storage.len() });
    }
    let skip = storage.as_ptr().addr().wrapping_neg() % ALIGNMENT;
    Ok(bytemuck::cast_slice_mut(&mut storage[skip..][..floats * 4]))
}

/// The first `first` bytes of `storage` and the rest, if it has the `needed` bytes in all.
pub(crate) fn split_scratch(
    storage: &mut [u8],
    first: usize,
    needed: usize,
) -> Result<(&mut [u8], &mut [u8]), Error> {
    let given = storage.len();
    if given < needed {
        Err(Error::Storage { needed, given })
    } else {
        Ok(storage.split_at_mut(first))
    }
}

/// Cuts consecutive buffers of the given lengths from `memory`.
#[inline(always)]
pub(crate) fn carve<T, const N: usize>(memory: &mut [T], lengths: [usize; N]) -> [&mut [T]; N] {
    // On a chip, one loop serves every caller.
    #[cfg_attr(target_os = "none", inline(never))]
    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn cut<'a, T>(mut memory: &'a mut [T], lengths: &[usize], buffers: &mut [&'a mut [T]]) {
        for (buffer, &length) in buffers.iter_mut().zip(lengths) {
            (*buffer, memory) = memory.split_at_mut(length);
        }
    }
    let mut buffers = core::array::from_fn(|_| Default::default());
    cut(memory, &lengths, &mut buffers);
    buffers
}

/// The memory that [`carve`] takes for these lengths.
pub(crate) const fn total(mut lengths: &[usize]) -> usize {
    let mut sum: usize = 0;
    while let [first, rest @ ..] = lengths {
        sum = sum.saturating_add(*first);
        lengths = rest;
    }
    sum
}

/// `Ord::max`, for `const fn`.
pub(crate) const fn larger(a: usize, b: usize) -> usize {
    if a > b { a } else { b }
}

/// `Ord::min`, for `const fn`.
pub(crate) const fn smaller(a: usize, b: usize) -> usize {
    if a < b { a } else { b }
}
