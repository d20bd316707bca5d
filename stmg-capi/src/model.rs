//! Opening and running models.
//!
//! Each precision has functions of its own, so the linker can drop the other's kernels.

use core::ffi::{c_char, c_void};

use stmg_core::{Error, Image, Int8Model, Model, Prediction};

use crate::arguments::{Arguments, Region};
use crate::handle::{Handle, Opaque};
use crate::image::{CImage, CShape};
use crate::status::{Result, Status, guarded};

type CModel = Handle<Opened>;

struct Opened {
    file: Region,
    view: View,
}

enum View {
    F32(Model<'static>),
    Int8(Int8Model<'static>),
}

impl Opaque for Opened {
    const WORDS: usize = 128;
    const TAG: usize = u32::from_le_bytes(*b"modl") as usize;

    fn memory(&self) -> Region {
        self.file
    }
}

#[repr(C)]
struct Info {
    input: CShape,
    classes: usize,
    features: usize,
    scratch_bytes: usize,
    score_scale: f32,
    input_scale: f32,
    input_offset: f32,
}

#[derive(Clone, Copy)]
#[repr(C)]
struct CPrediction {
    class_index: usize,
    confidence: f32,
}

fn report(Prediction { class, confidence, .. }: Prediction, out: &mut [CPrediction]) {
    out.fill(CPrediction { class_index: class, confidence });
}

/// Exports a function that opens one precision of model.
macro_rules! open {
    ($name:ident, $precision:ident, $parse:path) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name(model: *mut CModel, file: *const u8, bytes: usize) -> Status {
            // SAFETY: the header's contract, by which the file outlives the model.
            guarded(|| unsafe {
                Handle::open(model, |arguments| {
                    let view = View::$precision($parse(arguments.slice(file, bytes)?)?);
                    Ok(Opened { file: Region::of(file, bytes)?, view })
                })
            })
        }
    };
}

open!(stmg_f32_open, F32, Model::parse);
open!(stmg_int8_open, Int8, Int8Model::parse);

/// Exports a function that runs one precision of model on an image, and fills an array or one value.
macro_rules! run {
    ($name:ident, $precision:ident, [$value:ty; $count:expr], $run:expr $(, $parameter:ident)?) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name(
            model: *const CModel,
            image: *const CImage,
            scratch: *mut c_void,
            scratch_bytes: usize,
            out: *mut $value,
            $($parameter: usize,)?
        ) -> Status {
            let run = |view: &View, image: Image, scratch: &mut [u8], out: &mut [$value]| match view {
                View::$precision(model) => $run(model, image, scratch, out),
                _ => Err(Error::WrongPrecision),
            };
            // SAFETY: the header's contract.
            guarded(|| unsafe { call(model, image, (scratch, scratch_bytes), (out, $count), run) })
        }
    };
}

run!(stmg_f32_scores, F32, [f32; count], Model::scores, count);
run!(stmg_f32_features, F32, [f32; count], Model::features, count);
run!(stmg_f32_classify, F32, [CPrediction; 1], |model, image, scratch, out| {
    Model::classify(model, image, scratch).map(|prediction| report(prediction, out))
});
run!(stmg_int8_scores, Int8, [i32; count], Int8Model::scores, count);
run!(stmg_int8_features, Int8, [i16; count], Int8Model::features, count);
run!(stmg_int8_classify, Int8, [CPrediction; 1], |model, image, scratch, out| {
    Int8Model::classify(model, image, scratch).map(|prediction| report(prediction, out))
});

/// # Safety
/// The arguments keep the header's contract.
unsafe fn call<T>(
    model: *const CModel,
    image: *const CImage,
    (scratch, scratch_bytes): (*mut c_void, usize),
    (out, count): (*mut T, usize),
    run: impl FnOnce(&View, Image, &mut [u8], &mut [T]) -> core::result::Result<(), Error>,
) -> Result {
    let arguments = &mut Arguments::default();
    // SAFETY: the caller's promise is passed on.
    unsafe {
        let (model, image) = (Handle::get(model, arguments)?, CImage::borrow(image, arguments)?);
        let scratch = arguments.slice_mut(scratch.cast(), scratch_bytes)?;
        Ok(run(&model.view, image, scratch, arguments.slice_mut(out, count)?)?)
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn stmg_describe(model: *const CModel, info: *mut Info) -> Status {
    guarded(|| {
        let arguments = &mut Arguments::default();
        // SAFETY: the header's contract.
        let (model, info) = unsafe { (Handle::get(model, arguments)?, arguments.out(info)?) };
        let (architecture, scratch_bytes, [score_scale, input_scale, input_offset]) =
            match &model.view {
                View::F32(model) => (model.architecture(), model.scratch_bytes(), [1.0, 1.0, 0.0]),
                View::Int8(model) => (
                    model.architecture(),
                    model.scratch_bytes(),
                    [model.score_scale(), model.input_scale(), model.input_offset()],
                ),
            };
        info.write(Info {
            input: architecture.input().into(),
            classes: architecture.classes(),
            features: architecture.features(),
            scratch_bytes,
            score_scale,
            input_scale,
            input_offset,
        });
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn stmg_class_name(
    model: *const CModel,
    class_index: usize,
    name: *mut *const c_char,
    name_bytes: *mut usize,
) -> Status {
    guarded(|| {
        let arguments = &mut Arguments::default();
        // SAFETY: the header's contract.
        let (model, name, name_bytes) = unsafe {
            (Handle::get(model, arguments)?, arguments.out(name)?, arguments.out(name_bytes)?)
        };
        let text = match &model.view {
            View::F32(model) => model.class_names().nth(class_index),
            View::Int8(model) => model.class_names().nth(class_index),
        };
        let text = text.ok_or(Status::Argument)?;
        name.write(text.as_ptr().cast());
        name_bytes.write(text.len());
        Ok(())
    })
}
