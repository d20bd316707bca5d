//! `stmg_learner_options`, and what follows from them alone.

use core::ffi::c_char;
use core::fmt::{self, Write};

use stmg_core::LearnerOptions;

use crate::arguments::{copy_of, guarded};
use crate::image::CShape;
use crate::status::Status;

#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct COptions {
    input: CShape,
    classes: usize,
    patch: usize,
    stride: usize,
    filters: usize,
    grid: [usize; 2],
    batch: usize,
    batches_per_sample: usize,
    rate: f32,
    threshold: f32,
    ridge: f32,
    seed: u32,
}

impl COptions {
    pub fn to_core(self) -> LearnerOptions {
        let mut to = LearnerOptions::new(self.input.into(), self.classes);
        (to.patch, to.stride, to.filters) = (self.patch, self.stride, self.filters);
        (to.grid, to.batch, to.seed) = (self.grid, self.batch, self.seed);
        (to.rate, to.threshold, to.ridge) = (self.rate, self.threshold, self.ridge);
        to.batches_per_sample = self.batches_per_sample;
        to
    }
}

#[repr(C)]
struct Sizes {
    storage_bytes: usize,
    state_bytes: usize,
    model_bytes: usize,
}

#[unsafe(no_mangle)]
extern "C" fn stmg_learner_defaults(input: CShape, classes: usize) -> COptions {
    let defaults = LearnerOptions::new(input.into(), classes);
    COptions {
        input,
        classes,
        patch: defaults.patch,
        stride: defaults.stride,
        filters: defaults.filters,
        grid: defaults.grid,
        batch: defaults.batch,
        batches_per_sample: defaults.batches_per_sample,
        rate: defaults.rate,
        threshold: defaults.threshold,
        ridge: defaults.ridge,
        seed: defaults.seed,
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn stmg_learner_measure(options: *const COptions, sizes: *mut Sizes) -> Status {
    // SAFETY: the header's contract.
    guarded(|arguments| unsafe {
        let (options, sizes) = (copy_of(options)?.to_core(), arguments.out(sizes)?);
        sizes.write(Sizes {
            storage_bytes: options.storage_bytes()?,
            state_bytes: options.state_bytes()?,
            model_bytes: options.model_bytes(0)?,
        });
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn stmg_learner_explain(
    options: *const COptions,
    text: *mut c_char,
    capacity: usize,
) -> Status {
    // SAFETY: the header's contract.
    guarded(|arguments| unsafe {
        let options = copy_of(options)?.to_core();
        let text = arguments.buffer(text.cast(), capacity)?.zeroed(capacity);
        let (_nul, buffer) = text.split_last_mut().ok_or(Status::Storage)?;
        if let Err(error) = options.storage_bytes() {
            // Running out of room only cuts the text short.
            let _ = write!(Text(buffer), "{error}");
        }
        Ok(())
    })
}

/// The room that is left in the caller's buffer.
struct Text<'a>(&'a mut [u8]);

impl Write for Text<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let length = text.floor_char_boundary(self.0.len());
        let place = self.0.split_off_mut(..length).ok_or(fmt::Error)?;
        place.copy_from_slice(&text.as_bytes()[..length]);
        if length == text.len() { Ok(()) } else { Err(fmt::Error) }
    }
}
