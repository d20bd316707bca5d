//! From C's pointers to Rust's references, with every check that can be made.

use core::mem::MaybeUninit;
use core::slice;

use bytemuck::Zeroable;

use crate::status::{Result, Status};

/// The addresses of one argument.
#[derive(Clone, Copy, Default)]
pub(crate) struct Region {
    start: usize,
    end: usize,
}

impl Region {
    /// Refuses what cannot be `count` values of `T`.
    pub fn of<T>(pointer: *const T, count: usize) -> Result<Self> {
        if count == 0 {
            return Ok(Self::default());
        }
        if pointer.is_null() {
            return Err(Status::Null);
        }
        if !pointer.is_aligned() {
            return Err(Status::Alignment);
        }
        let bytes = count.checked_mul(size_of::<T>()).filter(|&n| isize::try_from(n).is_ok());
        let end = bytes.and_then(|bytes| pointer.addr().checked_add(bytes));
        Ok(Self { start: pointer.addr(), end: end.ok_or(Status::Length)? })
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.start < other.end && other.start < self.end
    }
}

/// The memory that one call has been lent so far. What is written may overlap nothing else.
#[derive(Default)]
pub(crate) struct Arguments {
    /// Each with whether it is written.
    regions: [(Region, bool); 9],
    count: usize,
}

impl Arguments {
    pub fn claim(&mut self, region: Region, written: bool) -> Result {
        self.check(region, written)?;
        *self.regions.get_mut(self.count).ok_or(Status::Internal)? = (region, written);
        self.count += 1;
        Ok(())
    }

    /// Checks a region against those claimed so far.
    pub fn check(&self, region: Region, written: bool) -> Result {
        let clashes = |&(other, is_written): &(Region, bool)| {
            (written || is_written) && region.overlaps(other)
        };
        if self.regions.iter().any(clashes) { Err(Status::Overlap) } else { Ok(()) }
    }

    /// # Safety
    /// `pointer` is null, or points to `count` values that stay unchanged for `'a`.
    pub unsafe fn slice<'a, T>(&mut self, pointer: *const T, count: usize) -> Result<&'a [T]> {
        self.claim(Region::of(pointer, count)?, false)?;
        // SAFETY: the pointer, the size and the overlaps are checked, and the caller vouches for the rest.
        Ok(if count == 0 { &[] } else { unsafe { slice::from_raw_parts(pointer, count) } })
    }

    /// Memory to write to, which C may have left without values.
    ///
    /// # Safety
    /// `pointer` is null, or points to room for `count` values that only this call's arguments
    /// reach for `'a`.
    pub unsafe fn buffer<'a, T>(
        &mut self,
        pointer: *mut T,
        count: usize,
    ) -> Result<OutBuffer<'a, T>> {
        self.claim(Region::of(pointer, count)?, true)?;
        if count == 0 {
            return Ok(OutBuffer(&mut []));
        }
        // SAFETY: as in `slice`.
        Ok(OutBuffer(unsafe { slice::from_raw_parts_mut(pointer.cast(), count) }))
    }

    /// The place for one result.
    ///
    /// # Safety
    /// As for [`Self::buffer`].
    pub unsafe fn out<'a, T>(&mut self, pointer: *mut T) -> Result<&'a mut MaybeUninit<T>> {
        // SAFETY: the caller's promise is passed on.
        Ok(&mut unsafe { self.buffer(pointer, 1) }?.0[0])
    }
}

/// The caller's memory, which Rust may use only once it has values.
pub(crate) struct OutBuffer<'a, T>(&'a mut [MaybeUninit<T>]);

impl<'a, T: Zeroable> OutBuffer<'a, T> {
    /// The first `most` values, or all if there are fewer, set to zero.
    pub fn zeroed(self, most: usize) -> &'a mut [T] {
        // SAFETY: nothing is kept.
        unsafe { self.zeroed_after(0, most) }
    }

    /// The same, but the first `kept` stay as they are.
    ///
    /// # Safety
    /// Those have values.
    pub unsafe fn zeroed_after(self, kept: usize, most: usize) -> &'a mut [T] {
        let count = most.min(self.0.len());
        let used = &mut self.0[..count];
        used[kept.min(count)..].fill_with(MaybeUninit::zeroed);
        // SAFETY: each is zero, which is a `T`, or has a value by the caller's promise.
        unsafe { used.assume_init_mut() }
    }
}

/// A copy of one struct, which therefore may lie anywhere.
///
/// # Safety
/// `pointer` is null, or points to a `T`.
pub(crate) unsafe fn copy_of<T: Copy>(pointer: *const T) -> Result<T> {
    Region::of(pointer, 1)?;
    // SAFETY: the pointer is checked, and the caller vouches for the rest.
    Ok(unsafe { pointer.read() })
}

/// Runs the body of an exported function, which has been lent nothing yet. No panic gets past it.
pub(crate) fn guarded(body: impl FnOnce(&mut Arguments) -> Result) -> Status {
    let body = || body(&mut Arguments::default());
    #[cfg(not(target_os = "none"))]
    let body = || {
        let body = std::panic::AssertUnwindSafe(body);
        std::panic::catch_unwind(body).unwrap_or(Err(Status::Internal))
    };
    body().err().unwrap_or(Status::Ok)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_status() {
        assert_eq!(guarded(|_| panic!("a bug")), Status::Internal);
        assert_eq!(guarded(|_| Err(stmg_core::Error::NotFinite.into())), Status::NotFinite);
    }
}
