//! The core's two learners in the caller's storage: starting, resuming and saving them.

/// Exports those three functions for a `$learner`, whose options are a `COptions`.
macro_rules! start_resume_and_save {
    ($learner:ident: $start:ident, $resume:ident, $save:ident) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $start(
            handle: *mut Handle<$learner<'static>>,
            options: *const COptions,
            storage: *mut u8,
            storage_bytes: usize,
        ) -> Status {
            // SAFETY: the header's contract, by which the storage is the learner's alone.
            unsafe {
                Handle::open(handle, (storage, storage_bytes), |arguments| {
                    let options = copy_of(options)?.to_core();
                    let buffer = arguments.buffer(storage, storage_bytes)?;
                    Ok($learner::new(&options, buffer.zeroed(options.storage_bytes()?))?)
                })
            }
        }

        #[unsafe(no_mangle)]
        unsafe extern "C" fn $resume(
            handle: *mut Handle<$learner<'static>>,
            options: *const COptions,
            storage: *mut u8,
            storage_bytes: usize,
            saved: *const u8,
            saved_bytes: usize,
        ) -> Status {
            // SAFETY: as above.
            unsafe {
                Handle::open(handle, (storage, storage_bytes), |arguments| {
                    let options = copy_of(options)?.to_core();
                    let buffer = arguments.buffer(storage, storage_bytes)?;
                    let (needed, state) = (options.storage_bytes()?, options.state_bytes()?);
                    if saved != storage.cast_const() {
                        let saved = arguments.slice(saved, saved_bytes.min(state))?;
                        Ok($learner::resume(&options, buffer.zeroed(needed), saved)?)
                    } else if saved_bytes >= state {
                        Ok($learner::resume_in_place(&options, buffer.zeroed_after(state, needed))?)
                    } else {
                        Err(Status::DamagedState)
                    }
                })
            }
        }

        #[unsafe(no_mangle)]
        unsafe extern "C" fn $save(
            handle: *mut Handle<$learner<'static>>,
            state: *mut *const u8,
            state_bytes: *mut usize,
        ) -> Status {
            // SAFETY: the header's contract.
            guarded(|arguments| unsafe {
                let learner = Handle::get_mut(handle, arguments)?;
                let (state, state_bytes) = (arguments.out(state)?, arguments.out(state_bytes)?);
                let saved = learner.save();
                state.write(saved.as_ptr());
                state_bytes.write(saved.len());
                Ok(())
            })
        }
    };
}
pub(crate) use start_resume_and_save;
