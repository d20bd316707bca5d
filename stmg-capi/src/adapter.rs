//! Learning from the device's owner.

use stmg_core::Adapter;

use crate::arguments::{Arguments, guarded};
use crate::handle::{Handle, Opaque};
use crate::image::CImage;
use crate::model::{CModel, View};
use crate::run::{CPrediction, report};
use crate::status::{Result, Status};

pub(crate) type CAdapter = Handle<Adapter<'static>>;

impl Opaque for Adapter<'static> {
    type Struct = [usize; 320];
    const TAG: usize = u32::from_le_bytes(*b"adpt") as usize;
    const WRITES_WHEN_SHARED: bool = true;
}

#[repr(C)]
struct Slot {
    state: *const u8,
    bytes: usize,
}

/// Runs `body` on an open adapter.
///
/// # Safety
/// `adapter` keeps the header's contract.
unsafe fn with(
    adapter: *mut CAdapter,
    body: impl FnOnce(&Adapter, &mut Arguments) -> Result,
) -> Status {
    // SAFETY: the caller's promise is passed on. A stream may hold a shared reference too.
    guarded(|arguments| body(unsafe { Handle::get(adapter, arguments) }?, arguments))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn stmg_adapter_start(
    adapter: *mut CAdapter,
    model: *const CModel,
    classes: usize,
    storage: *mut u8,
    storage_bytes: usize,
    slots: *const Slot,
    count: usize,
) -> Status {
    // SAFETY: the header's contract, by which the storage is the adapter's alone, and the model's
    // file outlives it.
    unsafe {
        Handle::open(adapter, (storage, storage_bytes), |arguments| {
            let View::Int8(model) = Handle::get(model, arguments)? else {
                return Err(Status::Precision);
            };
            let (model, storage) = (model.view()?, arguments.buffer(storage, storage_bytes)?);
            let mut saved = [&[][..]; 2];
            let slots = arguments.slice(slots, count)?;
            for (saved, slot) in
                saved.get_mut(..count).ok_or(Status::Argument)?.iter_mut().zip(slots)
            {
                *saved = arguments.slice(slot.state, slot.bytes)?;
            }
            let storage = storage.zeroed(Adapter::storage_bytes(model.architecture(), classes));
            Ok(Adapter::resume_or_new(&model, classes, storage, &saved)?)
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn stmg_adapter_classify(
    adapter: *mut CAdapter,
    image: *const CImage,
    scratch: *mut u8,
    scratch_bytes: usize,
    prediction: *mut CPrediction,
) -> Status {
    // SAFETY: the header's contract.
    unsafe {
        with(adapter, |adapter, arguments| {
            let image = CImage::borrow(image, arguments)?;
            let scratch = arguments.buffer(scratch, scratch_bytes)?;
            let prediction = arguments.buffer(prediction, 1)?.zeroed(1);
            let scratch = scratch.zeroed(adapter.model().scratch_bytes());
            report(adapter.classify(image, scratch)?, prediction);
            Ok(())
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn stmg_adapter_teach(adapter: *mut CAdapter, class_index: usize) -> Status {
    // SAFETY: the header's contract.
    unsafe { with(adapter, |adapter, _| Ok(adapter.teach(class_index)?)) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn stmg_adapter_forget(adapter: *mut CAdapter, class_index: usize) -> Status {
    // SAFETY: the header's contract.
    unsafe { with(adapter, |adapter, _| Ok(adapter.forget(class_index)?)) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn stmg_adapter_samples(
    adapter: *mut CAdapter,
    class_index: usize,
    samples: *mut u32,
) -> Status {
    // SAFETY: the header's contract.
    unsafe {
        with(adapter, |adapter, arguments| {
            arguments.out(samples)?.write(adapter.samples(class_index)?);
            Ok(())
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn stmg_adapter_save(adapter: *mut CAdapter, saved: *mut Slot) -> Status {
    // SAFETY: the header's contract.
    unsafe {
        with(adapter, |adapter, arguments| {
            let saved = arguments.out(saved)?;
            saved.write(adapter.save(|it| Slot { state: it.as_ptr(), bytes: it.len() })?);
            Ok(())
        })
    }
}
