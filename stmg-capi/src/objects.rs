//! Finding objects in one image.

use bytemuck::Zeroable;
use stmg_core::Object;

use crate::arguments::guarded;
use crate::handle::Handle;
use crate::image::CImage;
use crate::model::{CModel, View};
use crate::status::Status;

#[derive(Clone, Copy)]
#[repr(C)]
struct CObject {
    class_index: usize,
    x: f32,
    y: f32,
    confidence: f32,
}

// SAFETY: all its fields are numbers.
unsafe impl Zeroable for CObject {}

#[unsafe(no_mangle)]
unsafe extern "C" fn stmg_int8_objects(
    model: *const CModel,
    image: *const CImage,
    scratch: *mut u8,
    scratch_bytes: usize,
    objects: *mut CObject,
    most: usize,
    count: *mut usize,
) -> Status {
    // SAFETY: the header's contract.
    guarded(|arguments| unsafe {
        let model = Handle::get(model, arguments)?;
        let image = CImage::borrow(image, arguments)?;
        let scratch = arguments.buffer(scratch, scratch_bytes)?;
        let (objects, count) = (arguments.buffer(objects, most)?, arguments.out(count)?);
        let View::Int8(own) = model else { return Err(Status::Precision) };
        let (objects, count) = (objects.zeroed(most), count.write(0));
        let take = |Object { class, x, y, confidence, .. }| {
            if let Some(slot) = objects.get_mut(*count) {
                *slot = CObject { class_index: class, x, y, confidence };
            }
            *count += 1;
        };
        Ok(own.view()?.objects(image, scratch.zeroed(own.scratch_bytes), take)?)
    })
}
