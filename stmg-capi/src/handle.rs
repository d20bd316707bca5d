//! Rust values that live in the header's opaque structs.

use core::mem::MaybeUninit;

use crate::arguments::{Arguments, Region};
use crate::status::{Result, Status};

/// A value that C holds.
pub(crate) trait Opaque: Sized {
    /// The array in the header's struct.
    type Struct;
    /// Marks a struct that holds such a value, as against zeros or the remains of a failed opening.
    const TAG: usize;

    /// The caller's memory that the value refers to.
    fn memory(&self) -> Region;
}

#[repr(C)]
pub(crate) struct Handle<T> {
    tag: usize,
    value: MaybeUninit<T>,
}

impl<T: Opaque> Handle<T> {
    const FITS: () = assert!(
        size_of::<Self>() <= size_of::<T::Struct>()
            && align_of::<Self>() <= align_of::<T::Struct>()
    );

    /// Fills the struct with what `make` gives, or leaves it not open.
    ///
    /// # Safety
    /// `handle` is null, or points to the header's struct.
    pub unsafe fn open(
        handle: *mut Self,
        make: impl FnOnce(&mut Arguments) -> Result<T>,
    ) -> Result {
        let ((), mut arguments) = (Self::FITS, Arguments::default());
        // SAFETY: the caller's promise is passed on.
        let handle = unsafe { arguments.out(handle) }?;
        let handle = handle.write(Self { tag: 0, value: MaybeUninit::uninit() });
        handle.value.write(make(&mut arguments)?);
        handle.tag = T::TAG;
        Ok(())
    }

    /// # Safety
    /// `handle` is null, or points to the header's struct, whose memory is still there.
    pub unsafe fn get<'a>(handle: *const Self, arguments: &mut Arguments) -> Result<&'a T> {
        // SAFETY: the caller's promise is passed on.
        let handle = &unsafe { arguments.slice(handle, 1) }?[0];
        if handle.tag != T::TAG {
            return Err(Status::NotOpen);
        }
        // SAFETY: only `open` sets the tag, after it has written the value.
        let value = unsafe { handle.value.assume_init_ref() };
        arguments.claim(value.memory(), false)?;
        Ok(value)
    }

    /// # Safety
    /// As for [`Self::get`], and no other call is using it.
    pub unsafe fn get_mut<'a>(handle: *mut Self, arguments: &mut Arguments) -> Result<&'a mut T> {
        // SAFETY: the caller's promise is passed on.
        let handle = unsafe { arguments.out(handle)?.assume_init_mut() };
        if handle.tag != T::TAG {
            return Err(Status::NotOpen);
        }
        // SAFETY: as in `get`.
        let value = unsafe { handle.value.assume_init_mut() };
        arguments.claim(value.memory(), true)?;
        Ok(value)
    }
}
