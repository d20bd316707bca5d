//! Rust values that live in the header's opaque structs.

use core::mem::MaybeUninit;

use crate::arguments::{Arguments, Region, guarded};
use crate::status::{Result, Status};

/// A value that C holds.
pub(crate) trait Opaque: Sized {
    /// The array in the header's struct.
    type Struct;
    /// Marks a struct that holds such a value, as against zeros or the remains of a failed opening.
    const TAG: usize;
    /// Whether it writes to its memory through a shared reference.
    const WRITES_WHEN_SHARED: bool = false;
}

#[repr(C)]
pub(crate) struct Handle<T> {
    tag: usize,
    /// The caller's memory that the value refers to.
    memory: Region,
    value: MaybeUninit<T>,
}

impl<T: Opaque> Handle<T> {
    const FITS: () = assert!(
        size_of::<Self>() <= size_of::<T::Struct>()
            && align_of::<Self>() <= align_of::<T::Struct>()
    );

    /// Fills the struct with what `make` makes of these bytes, or leaves it not open.
    ///
    /// # Safety
    /// `handle` is null, or points to the header's struct.
    pub unsafe fn open(
        handle: *mut Self,
        (start, bytes): (*const u8, usize),
        make: impl FnOnce(&mut Arguments) -> Result<T>,
    ) -> Status {
        let ((), memory) = (Self::FITS, Region::default());
        guarded(|arguments| {
            // SAFETY: the caller's promise is passed on.
            let handle = unsafe { arguments.out(handle) }?;
            let handle = handle.write(Self { tag: 0, memory, value: MaybeUninit::uninit() });
            handle.value.write(make(arguments)?);
            (handle.memory, handle.tag) = (Region::of(start, bytes)?, T::TAG);
            Ok(())
        })
    }

    /// # Safety
    /// `handle` is null, or points to the header's struct, whose memory is still there.
    pub unsafe fn get<'a>(handle: *const Self, arguments: &mut Arguments) -> Result<&'a T> {
        // SAFETY: the caller's promise is passed on.
        let handle = &unsafe { arguments.slice(handle, 1) }?[0];
        if handle.tag != T::TAG {
            return Err(Status::NotOpen);
        }
        arguments.claim(handle.memory, T::WRITES_WHEN_SHARED)?;
        // SAFETY: only `open` sets the tag, after it has written the value.
        Ok(unsafe { handle.value.assume_init_ref() })
    }

    /// # Safety
    /// As for [`Self::get`], and no other call is using it.
    pub unsafe fn get_mut<'a>(handle: *mut Self, arguments: &mut Arguments) -> Result<&'a mut T> {
        // SAFETY: the caller's promise is passed on.
        let handle = unsafe { arguments.out(handle)?.assume_init_mut() };
        if handle.tag != T::TAG {
            return Err(Status::NotOpen);
        }
        arguments.claim(handle.memory, true)?;
        // SAFETY: as in `get`.
        Ok(unsafe { handle.value.assume_init_mut() })
    }
}
