//! Learning on the device.

use core::ffi::{CStr, c_char};

use stmg_core::{Learner, Signal};

use crate::arguments::{Region, copy_of, guarded};
use crate::handle::{Handle, Opaque};
use crate::image::CImage;
use crate::options::COptions;
use crate::status::Status;
use crate::storage::start_resume_and_save;

type CLearner = Handle<Learner<'static>>;

impl Opaque for Learner<'static> {
    type Struct = [usize; 48];
    const TAG: usize = u32::from_le_bytes(*b"lrnr") as usize;
}

start_resume_and_save!(Learner: stmg_learner_start, stmg_learner_resume, stmg_learner_save);

#[unsafe(no_mangle)]
unsafe extern "C" fn stmg_learn_filters(learner: *mut CLearner, image: *const CImage) -> Status {
    // SAFETY: the header's contract.
    guarded(|arguments| unsafe {
        let learner = Handle::get_mut(learner, arguments)?;
        Ok(learner.learn_filters(CImage::borrow(image, arguments)?)?)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn stmg_learn_class(
    learner: *mut CLearner,
    image: *const CImage,
    class_index: usize,
) -> Status {
    // SAFETY: the header's contract.
    guarded(|arguments| unsafe {
        let learner = Handle::get_mut(learner, arguments)?;
        Ok(learner.learn_class(CImage::borrow(image, arguments)?, class_index)?)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn stmg_learner_set_signal(
    learner: *mut CLearner,
    rate: f32,
    hop: usize,
) -> Status {
    // SAFETY: the header's contract.
    guarded(|arguments| unsafe {
        let learner = Handle::get_mut(learner, arguments)?;
        let input = learner.options().input;
        Ok(learner.set_signal(&Signal::new(rate, input.channels, input.width, hop))?)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn stmg_learner_samples(
    learner: *const CLearner,
    unlabelled: *mut u32,
    labelled: *mut u32,
) -> Status {
    // SAFETY: the header's contract.
    guarded(|arguments| unsafe {
        let learner = Handle::get(learner, arguments)?;
        let (unlabelled, labelled) = (arguments.out(unlabelled)?, arguments.out(labelled)?);
        unlabelled.write(learner.unlabelled_samples());
        labelled.write(learner.labelled_samples());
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
    // SAFETY: the header's contract.
    guarded(|arguments| unsafe {
        let learner = Handle::get_mut(learner, arguments)?;
        let names = arguments.slice(class_names, count)?;
        let (file, file_bytes) = (arguments.buffer(file, capacity)?, arguments.out(file_bytes)?);
        if names.iter().any(|name| name.is_null()) {
            return Err(Status::Null);
        }
        // No name is null, and by the header's contract each is a C string.
        let names = names.iter().map(|&name| CStr::from_ptr(name));
        for name in names.clone() {
            arguments.check(Region::of(name.as_ptr(), name.count_bytes() + 1)?, false)?;
        }
        // A name that is not UTF-8 is left out, and the learner refuses the shorter list.
        let names = names.filter_map(|name| name.to_str().ok());
        if count != learner.options().classes {
            return Err(Status::Argument);
        }
        let name_bytes = names.clone().map(str::len).fold(0, usize::saturating_add);
        let file = file.zeroed(learner.options().model_bytes(name_bytes)?);
        file_bytes.write(learner.write_model(names, file)?.len());
        Ok(())
    })
}
