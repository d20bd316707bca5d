//! Learning what is normal on the device.

use bytemuck::Zeroable;
use stmg_core::{Watcher, WatcherOptions};

use crate::arguments::{copy_of, guarded};
use crate::handle::{Handle, Opaque};
use crate::image::{CImage, CShape};
use crate::run::CAssessment;
use crate::status::Status;
use crate::storage::start_resume_and_save;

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

impl COptions {
    fn to_core(self) -> WatcherOptions {
        let mut to = WatcherOptions::new(self.input.into());
        (to.patch, to.filters, to.grid) = (self.patch, self.filters, self.grid);
        [to.filter_samples, to.normal_samples, to.threshold_samples] = self.samples;
        (to.directions, to.false_alarms, to.seed) = (self.directions, self.false_alarms, self.seed);
        to
    }
}

impl Opaque for Watcher<'static> {
    type Struct = [usize; 72];
    const TAG: usize = u32::from_le_bytes(*b"wtch") as usize;
}

start_resume_and_save!(Watcher: stmg_watcher_start, stmg_watcher_resume, stmg_watcher_save);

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
    // SAFETY: the header's contract.
    guarded(|arguments| unsafe {
        let options = copy_of(options)?.to_core();
        let (storage, state) = (arguments.out(storage_bytes)?, arguments.out(state_bytes)?);
        storage.write(options.storage_bytes()?);
        state.write(options.state_bytes()?);
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn stmg_watch(
    watcher: *mut Handle<Watcher<'static>>,
    image: *const CImage,
    is_learning: *mut u32,
    assessment: *mut CAssessment,
) -> Status {
    // SAFETY: the header's contract.
    guarded(|arguments| unsafe {
        let watcher = Handle::get_mut(watcher, arguments)?;
        let image = CImage::borrow(image, arguments)?;
        let (is_learning, assessment) = (arguments.out(is_learning)?, arguments.out(assessment)?);
        let found = watcher.watch(image)?;
        is_learning.write(found.is_none().into());
        assessment.write(found.map_or(CAssessment::zeroed(), Into::into));
        Ok(())
    })
}
