//! Running a model on one image.
//!
//! Each precision has functions of its own, so the linker can drop the other's kernels.

use bytemuck::Zeroable;
use stmg_core::internal::values::ValueHead;
use stmg_core::{Assessment, Error, Int8Model, Model, Prediction};

use crate::arguments::guarded;
use crate::handle::Handle;
use crate::image::CImage;
use crate::model::{CModel, View};
use crate::status::{Result, Status};

#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct CPrediction {
    class_index: usize,
    confidence: f32,
}

// SAFETY: both fields are numbers.
unsafe impl Zeroable for CPrediction {}

pub(crate) fn report(Prediction { class, confidence, .. }: Prediction, out: &mut [CPrediction]) {
    out.fill(CPrediction { class_index: class, confidence });
}

#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct CAssessment {
    novelty: f32,
    unknown: u32,
    prediction: CPrediction,
}

// SAFETY: all its fields are numbers.
unsafe impl Zeroable for CAssessment {}

impl From<Assessment> for CAssessment {
    fn from(Assessment { novelty, unknown, prediction, .. }: Assessment) -> Self {
        let (class_index, confidence) =
            prediction.map_or((0, 0.0), |best| (best.class, best.confidence));
        let prediction = CPrediction { class_index, confidence };
        Self { novelty, unknown: unknown.into(), prediction }
    }
}

fn one(_: &View) -> Result<usize> {
    Ok(1)
}

#[inline(never)]
fn classes(view: &View) -> Result<usize> {
    Some(view.file()?.header.architecture.classes()).filter(|&n| n > 0).ok_or(Status::NoClassifier)
}

#[inline(never)]
pub(crate) fn features(view: &View) -> Result<usize> {
    Ok(view.file()?.header.architecture.features())
}

#[inline(never)]
fn values(view: &View) -> Result<usize> {
    Ok(ValueHead::of(&view.file()?)?.map_or(0, |head| head.targets().len()))
}

#[inline(never)]
fn places(view: &View) -> Result<usize> {
    view.novelty_grid().map(|[rows, columns]| rows * columns)
}

/// Exports a function that runs one precision of model on an image. It fills `$length` values: an
/// array whose `count` the caller gives, or else one.
macro_rules! run {
    ($name:ident, $precision:ident, [$value:ty; $length:ident $(, $count:ident)?], $run:expr) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name(
            model: *const CModel,
            image: *const CImage,
            scratch: *mut u8,
            scratch_bytes: usize,
            out: *mut $value,
            $($count: usize,)?
        ) -> Status {
            let count = [$($count,)? 1][0];
            // SAFETY: the header's contract.
            guarded(|arguments| unsafe {
                let model = Handle::get(model, arguments)?;
                let image = CImage::borrow(image, arguments)?;
                let scratch = arguments.buffer(scratch, scratch_bytes)?;
                let out = arguments.buffer(out, count)?;
                let View::$precision(own) = model else { return Err(Status::Precision) };
                // A wrong count is refused before anything is written.
                if count != $length(model)? {
                    return Err(Status::Length);
                }
                let run: fn(_, _, _, &mut [$value]) -> core::result::Result<(), Error> = $run;
                Ok(run(&own.view()?, image, scratch.zeroed(own.scratch_bytes), out.zeroed(count))?)
            })
        }
    };
}

run!(stmg_f32_scores, F32, [f32; classes, count], Model::scores);
run!(stmg_f32_features, F32, [f32; features, count], Model::features);
run!(stmg_f32_classify, F32, [CPrediction; one], |model, image, scratch, out| {
    Model::classify(model, image, scratch).map(|prediction| report(prediction, out))
});
run!(stmg_f32_assess, F32, [CAssessment; one], |model, image, scratch, out| {
    Model::assess(model, image, scratch).map(|found| out.fill(found.into()))
});
run!(stmg_f32_heat_map, F32, [f32; places, count], |model, image, scratch, out| {
    Model::heat_map(model, image, scratch, out).map(drop)
});

run!(stmg_int8_scores, Int8, [i32; classes, count], Int8Model::scores);
run!(stmg_int8_features, Int8, [i16; features, count], Int8Model::features);
run!(stmg_int8_extract, Int8, [f32; features, count], Int8Model::extract);
run!(stmg_int8_classify, Int8, [CPrediction; one], |model, image, scratch, out| {
    Int8Model::classify(model, image, scratch).map(|prediction| report(prediction, out))
});
run!(stmg_int8_values, Int8, [f32; values, count], Int8Model::values);
run!(stmg_int8_assess, Int8, [CAssessment; one], |model, image, scratch, out| {
    Int8Model::assess(model, image, scratch).map(|found| out.fill(found.into()))
});
run!(stmg_int8_heat_map, Int8, [f32; places, count], |model, image, scratch, out| {
    Int8Model::heat_map(model, image, scratch, out).map(drop)
});
