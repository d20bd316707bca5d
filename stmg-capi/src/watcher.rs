//! Learning what is normal on the device.

use bytemuck::Zeroable;
use stmg_core::{Watcher, WatcherOptions};

use crate::arguments::{Arguments, Region, copy_of};
use crate::handle::{Handle, Opaque};
use crate::image::{CImage, CShape};
use crate::run::CAssessment;
use crate::status::{Status, guarded};

#[derive(Clone, Copy)]
#[repr(C)]
struct COptions {
    input: CShape,
    patch: [usize; 2],
    filters: usize,
    grid: [usize; 2],
    directions: usize,
    samples: [u32; 3],
    false_alarms: f32,
    seed: u32,
}

impl From<COptions> for WatcherOptions {
    fn from(from: COptions) -> Self {
        let mut to = Self::new(from.input.into());
        (to.patch, to.filters, to.grid) = (from.patch, from.filters, from.grid);
        [to.filter_samples, to.normal_samples, to.threshold_samples] = from.samples;
        (to.directions, to.false_alarms, to.seed) = (from.directions, from.false_alarms, from.seed);
        to
    }
}

type CWatcher = Handle<Opened>;

struct Opened {
    storage: Region,
    watcher: Watcher<'static>,
}

impl Opaque for Opened {
    type Struct = [usize; 72];
    const TAG: usize = u32::from_le_bytes(*b"wtch") as usize;

    fn memory(&self) -> Region {
        self.storage
    }
}

#[unsafe(no_mangle)]
extern "C" fn stmg_watcher_defaults(input: CShape) -> COptions {
    let defaults = WatcherOptions::new(input.into());
    let WatcherOptions { patch, filters, grid, directions, false_alarms, seed, .. } = defaults;
    let samples = [defaults.filter_samples, defaults.normal_samples, defaults.threshold_samples];
    COptions { input, patch, filters, grid, directions, samples, false_alarms, seed }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn stmg_watcher_measure(
    options: *const COptions,
    storage_bytes: *mut usize,
    state_bytes: *mut usize,
) -> Status {
    guarded(|| {
        let arguments = &mut Arguments::default();
        // SAFETY: the header's contract.
        let (options, storage, state) = unsafe {
            (copy_of(options)?, arguments.out(storage_bytes)?, arguments.out(state_bytes)?)
        };
        let options = WatcherOptions::from(options);
        storage.write(options.storage_bytes()?);
        state.write(options.state_bytes()?);
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn stmg_watcher_start(
    watcher: *mut CWatcher,
    options: *const COptions,
    storage: *mut u8,
    storage_bytes: usize,
) -> Status {
    // SAFETY: the header's contract, by which the storage is the watcher's alone.
    guarded(|| unsafe {
        Handle::open(watcher, |arguments| {
            let options = WatcherOptions::from(copy_of(options)?);
            let memory = arguments.buffer(storage, storage_bytes)?.zeroed(options.storage_bytes()?);
            let watcher = Watcher::new(&options, memory)?;
            Ok(Opened { storage: Region::of(storage, storage_bytes)?, watcher })
        })
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn stmg_watcher_resume(
    watcher: *mut CWatcher,
    options: *const COptions,
    storage: *mut u8,
    storage_bytes: usize,
    saved: *const u8,
    saved_bytes: usize,
) -> Status {
    // SAFETY: as in `stmg_watcher_start`.
    guarded(|| unsafe {
        Handle::open(watcher, |arguments| {
            let options = WatcherOptions::from(copy_of(options)?);
            let (needed, length) = (options.storage_bytes()?, options.state_bytes()?);
            let buffer = arguments.buffer(storage, storage_bytes)?;
            let watcher = if saved != storage.cast_const() {
                let saved = arguments.slice(saved, saved_bytes.min(length))?;
                Watcher::resume(&options, buffer.zeroed(needed), saved)?
            } else if saved_bytes >= length {
                Watcher::resume_in_place(&options, buffer.zeroed_after(length, needed))?
            } else {
                return Err(Status::DamagedState);
            };
            Ok(Opened { storage: Region::of(storage, storage_bytes)?, watcher })
        })
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn stmg_watch(
    watcher: *mut CWatcher,
    image: *const CImage,
    is_learning: *mut u32,
    assessment: *mut CAssessment,
) -> Status {
    guarded(|| {
        let arguments = &mut Arguments::default();
        // SAFETY: the header's contract.
        let (opened, image, is_learning, assessment) = unsafe {
            let (opened, image) =
                (Handle::get_mut(watcher, arguments)?, CImage::borrow(image, arguments)?);
            (opened, image, arguments.out(is_learning)?, arguments.out(assessment)?)
        };
        let found = opened.watcher.watch(image)?;
        is_learning.write(found.is_none().into());
        assessment.write(found.map_or(CAssessment::zeroed(), Into::into));
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn stmg_watcher_save(
    watcher: *mut CWatcher,
    state: *mut *const u8,
    state_bytes: *mut usize,
) -> Status {
    guarded(|| {
        let arguments = &mut Arguments::default();
        // SAFETY: the header's contract.
        let (opened, state, state_bytes) = unsafe {
            (
                Handle::get_mut(watcher, arguments)?,
                arguments.out(state)?,
                arguments.out(state_bytes)?,
            )
        };
        let saved = opened.watcher.save();
        state.write(saved.as_ptr());
        state_bytes.write(saved.len());
        Ok(())
    })
}
