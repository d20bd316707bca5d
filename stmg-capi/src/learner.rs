//! Learning on the device.

use core::ffi::{CStr, c_char};

use stmg_core::Learner;

use crate::arguments::{Arguments, Region};
use crate::handle::{Handle, Opaque};
use crate::image::CImage;
use crate::options::COptions;
use crate::status::{Status, guarded};

type CLearner = Handle<Opened>;

struct Opened {
    storage: Region,
    learner: Learner<'static>,
}

impl Opaque for Opened {
    type Struct = [usize; 48];
    const TAG: usize = u32::from_le_bytes(*b"lrnr") as usize;

    fn memory(&self) -> Region {
        self.storage
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn stmg_learner_start(
    learner: *mut CLearner,
    options: *const COptions,
    storage: *mut u8,
    storage_bytes: usize,
) -> Status {
    // SAFETY: the header's contract, by which the storage is the learner's alone.
    guarded(|| unsafe {
        Handle::open(learner, |arguments| {
            let options = COptions::read(options)?;
            let memory = arguments.buffer(storage, storage_bytes)?.zeroed(options.storage_bytes()?);
            let learner = Learner::new(&options, memory)?;
            Ok(Opened { storage: Region::of(storage, storage_bytes)?, learner })
        })
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn stmg_learner_resume(
    learner: *mut CLearner,
    options: *const COptions,
    storage: *mut u8,
    storage_bytes: usize,
    saved: *const u8,
    saved_bytes: usize,
) -> Status {
    // SAFETY: as in `stmg_learner_start`.
    guarded(|| unsafe {
        Handle::open(learner, |arguments| {
            let options = COptions::read(options)?;
            let (buffer, needed) =
                (arguments.buffer(storage, storage_bytes)?, options.storage_bytes()?);
            let learner = if saved != storage.cast_const() {
                let saved = arguments.slice(saved, saved_bytes.min(options.state_bytes()?))?;
                Learner::resume(&options, buffer.zeroed(needed), saved)?
            } else if saved_bytes >= options.state_bytes()? {
                Learner::resume_in_place(
                    &options,
                    buffer.zeroed_after(options.state_bytes()?, needed),
                )?
            } else {
                return Err(Status::DamagedState);
            };
            Ok(Opened { storage: Region::of(storage, storage_bytes)?, learner })
        })
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn stmg_learn_filters(learner: *mut CLearner, image: *const CImage) -> Status {
    guarded(|| {
        let arguments = &mut Arguments::default();
        // SAFETY: the header's contract.
        let (opened, image) =
            unsafe { (Handle::get_mut(learner, arguments)?, CImage::borrow(image, arguments)?) };
        Ok(opened.learner.learn_filters(image)?)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn stmg_learn_class(
    learner: *mut CLearner,
    image: *const CImage,
    class_index: usize,
) -> Status {
    guarded(|| {
        let arguments = &mut Arguments::default();
        // SAFETY: the header's contract.
        let (opened, image) =
            unsafe { (Handle::get_mut(learner, arguments)?, CImage::borrow(image, arguments)?) };
        Ok(opened.learner.learn_class(image, class_index)?)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn stmg_learner_samples(
    learner: *const CLearner,
    unlabelled: *mut u32,
    labelled: *mut u32,
) -> Status {
    guarded(|| {
        let arguments = &mut Arguments::default();
        // SAFETY: the header's contract.
        let (opened, unlabelled, labelled) = unsafe {
            (Handle::get(learner, arguments)?, arguments.out(unlabelled)?, arguments.out(labelled)?)
        };
        unlabelled.write(opened.learner.unlabelled_samples());
        labelled.write(opened.learner.labelled_samples());
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn stmg_learner_save(
    learner: *mut CLearner,
    state: *mut *const u8,
    state_bytes: *mut usize,
) -> Status {
    guarded(|| {
        let arguments = &mut Arguments::default();
        // SAFETY: the header's contract.
        let (opened, state, state_bytes) = unsafe {
            (
                Handle::get_mut(learner, arguments)?,
                arguments.out(state)?,
                arguments.out(state_bytes)?,
            )
        };
        let saved = opened.learner.save();
        state.write(saved.as_ptr());
        state_bytes.write(saved.len());
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn stmg_learner_write_model(
    learner: *mut CLearner,
    class_names: *const *const c_char,
    count: usize,
    file: *mut u8,
    capacity: usize,
    file_bytes: *mut usize,
) -> Status {
    guarded(|| {
        let arguments = &mut Arguments::default();
        // SAFETY: the header's contract.
        let (opened, names, file, file_bytes) = unsafe {
            let (opened, names) =
                (Handle::get_mut(learner, arguments)?, arguments.slice(class_names, count)?);
            (opened, names, arguments.buffer(file, capacity)?, arguments.out(file_bytes)?)
        };
        if names.iter().any(|name| name.is_null()) {
            return Err(Status::Null);
        }
        // SAFETY: no name is null, and by the header's contract each is a C string.
        let names = names.iter().map(|&name| unsafe { CStr::from_ptr(name) });
        for name in names.clone() {
            arguments.check(Region::of(name.as_ptr(), name.count_bytes() + 1)?, false)?;
        }
        // A name that is not UTF-8 is left out, and the learner refuses the shorter list.
        let names = names.filter_map(|name| name.to_str().ok());
        if count != opened.learner.options().classes {
            return Err(Status::Argument);
        }
        let name_bytes = names.clone().map(str::len).fold(0, usize::saturating_add);
        let file = file.zeroed(opened.learner.options().model_bytes(name_bytes)?);
        file_bytes.write(opened.learner.write_model(names, file)?.len());
        Ok(())
    })
}
