//! Camera frames.

use core::ptr;

use stmg_core::{Frame, PixelFormat, Resizer, Shape};

use crate::arguments::{copy_of, guarded};
use crate::handle::{Handle, Opaque};
use crate::image::CImage;
use crate::model::{CModel, View};
use crate::run::features;
use crate::status::{Result, Status};

/// In the order of the header's numbers, from 1.
const FORMATS: [PixelFormat; 9] = {
    use PixelFormat::*;
    [Grey, Rgb888, Bgr888, Rgb565Le, Rgb565Be, Yuyv, Uyvy, YuyvLimited, UyvyLimited]
};

#[derive(Clone, Copy)]
#[repr(C)]
struct CFrame {
    format: u32,
    width: usize,
    height: usize,
    row_stride: usize,
}

impl CFrame {
    fn to_core(self) -> Result<Frame> {
        let format = FORMATS.get(self.format.wrapping_sub(1) as usize).ok_or(Status::Argument)?;
        let frame = Frame::new(*format, self.width, self.height);
        Ok(if self.row_stride > 0 { frame.with_row_stride(self.row_stride) } else { frame })
    }
}

type CResizer = Handle<Opened>;

struct Opened {
    input: Shape,
    resizer: Resizer<'static>,
}

impl Opaque for Opened {
    type Struct = [usize; 32];
    const TAG: usize = u32::from_le_bytes(*b"rszr") as usize;
}

impl Opened {
    fn image(&self, is_whole: bool) -> CImage {
        let pixels = self.resizer.bytes();
        let start = if is_whole { pixels.as_ptr() } else { ptr::null() };
        CImage::of_bytes(start, self.input)
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn stmg_resizer_start(
    resizer: *mut CResizer,
    model: *const CModel,
    frame: *const CFrame,
    storage: *mut u8,
    storage_bytes: usize,
) -> Status {
    // SAFETY: the same contract.
    unsafe { stmg_resizer_start_within(resizer, model, frame, ptr::null(), storage, storage_bytes) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn stmg_resizer_start_within(
    resizer: *mut CResizer,
    model: *const CModel,
    frame: *const CFrame,
    rectangle: *const [usize; 4],
    storage: *mut u8,
    storage_bytes: usize,
) -> Status {
    // SAFETY: the header's contract, by which the storage is the resizer's alone.
    unsafe {
        Handle::open(resizer, (storage, storage_bytes), |arguments| {
            let header = &Handle::get(model, arguments)?.file()?.header;
            let (mut frame, input) = (copy_of(frame)?.to_core()?, header.architecture.input());
            if !rectangle.is_null() {
                let [left, top, width, height] = copy_of(rectangle)?;
                frame = frame.with_rectangle(left, top, width, height);
            }
            let memory = arguments.buffer(storage, storage_bytes)?;
            let memory = memory.zeroed(Resizer::storage_bytes(input));
            Ok(Opened { input, resizer: Resizer::new(frame, input, header.resize, memory)? })
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn stmg_resizer_take_frame(
    resizer: *mut CResizer,
    pixels: *const u8,
    bytes: usize,
    image: *mut CImage,
) -> Status {
    // SAFETY: the header's contract.
    guarded(|arguments| unsafe {
        let opened = Handle::get_mut(resizer, arguments)?;
        let (pixels, image) = (arguments.slice(pixels, bytes)?, arguments.out(image)?);
        image.write(opened.image(false));
        opened.resizer.take_frame(pixels)?;
        image.write(opened.image(true));
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn stmg_resizer_take_row(
    resizer: *mut CResizer,
    y: usize,
    row: *const u8,
    bytes: usize,
    image: *mut CImage,
) -> Status {
    // SAFETY: the header's contract.
    guarded(|arguments| unsafe {
        let opened = Handle::get_mut(resizer, arguments)?;
        let (row, image) = (arguments.slice(row, bytes)?, arguments.out(image)?);
        image.write(opened.image(false));
        let is_whole = opened.resizer.take_row(y, row)?.is_some();
        image.write(opened.image(is_whole));
        Ok(())
    })
}

/// Exports a function that gives a frame's features, by one precision of model.
macro_rules! extract_frame {
    ($name:ident, $precision:ident) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name(
            model: *const CModel,
            frame: *const CFrame,
            pixels: *const u8,
            bytes: usize,
            scratch: *mut u8,
            scratch_bytes: usize,
            out: *mut f32,
            count: usize,
        ) -> Status {
            // SAFETY: the header's contract.
            guarded(|arguments| unsafe {
                let model = Handle::get(model, arguments)?;
                let frame = (copy_of(frame)?.to_core()?, arguments.slice(pixels, bytes)?);
                let scratch = arguments.buffer(scratch, scratch_bytes)?;
                let out = arguments.buffer(out, count)?;
                let View::$precision(own) = model else { return Err(Status::Precision) };
                if count != features(model)? {
                    return Err(Status::Length);
                }
                let own = own.view()?;
                let scratch = scratch.zeroed(own.frame_scratch_bytes());
                Ok(own.extract_frame(frame, scratch, out.zeroed(count))?)
            })
        }
    };
}

extract_frame!(stmg_f32_extract_frame, F32);
extract_frame!(stmg_int8_extract_frame, Int8);
