//! Opening and describing models.

use core::ffi::c_char;

use stmg_core::internal::{Checked, File};
use stmg_core::{Int8Model, Model};

use crate::arguments::guarded;
use crate::handle::{Handle, Opaque};
use crate::image::CShape;
use crate::status::{Result, Status};

pub(crate) type CModel = Handle<View>;

/// The header's struct has no room for the view of a deep model.
pub(crate) enum View {
    F32(Checked<'static, Model<'static>>),
    Int8(Checked<'static, Int8Model<'static>>),
}

impl View {
    pub fn novelty_grid(&self) -> Result<[usize; 2]> {
        Ok(match self {
            Self::F32(model) => model.novelty_grid(),
            Self::Int8(model) => model.novelty_grid(),
        }?)
    }

    #[inline(never)]
    pub fn file(&self) -> Result<File<'static>> {
        Ok(match self {
            Self::F32(model) => model.file(),
            Self::Int8(model) => model.file(),
        }?)
    }
}

impl Opaque for View {
    type Struct = [usize; 128];
    const TAG: usize = u32::from_le_bytes(*b"modl") as usize;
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

#[repr(C)]
struct CScale {
    scale: f32,
    offset: f32,
    baseline_share: f32,
}

/// Exports a function that opens one precision of model.
macro_rules! open {
    ($name:ident, $precision:ident) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name(model: *mut CModel, file: *const u8, bytes: usize) -> Status {
            // SAFETY: the header's contract, by which the file outlives the model.
            unsafe {
                Handle::open(model, (file, bytes), |arguments| {
                    Ok(View::$precision(Checked::new(arguments.slice(file, bytes)?)?))
                })
            }
        }
    };
}

open!(stmg_f32_open, F32);
open!(stmg_int8_open, Int8);

#[unsafe(no_mangle)]
unsafe extern "C" fn stmg_input_scale(
    model: *const CModel,
    channel: usize,
    out: *mut CScale,
) -> Status {
    // SAFETY: the header's contract.
    guarded(|arguments| unsafe {
        let (model, out) = (Handle::get(model, arguments)?, arguments.out(out)?);
        let View::Int8(model) = model else { return Err(Status::Precision) };
        let File { scales, header, .. } = model.file()?;
        let own = scales.cycle().take(header.architecture.input().channels).nth(channel);
        let own = own.ok_or(Status::Argument)?;
        let baseline_share = scales.baseline_shares().nth(channel).unwrap_or(0.0);
        out.write(CScale { scale: own.scale, offset: own.offset, baseline_share });
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn stmg_describe(model: *const CModel, info: *mut Info) -> Status {
    // SAFETY: the header's contract.
    guarded(|arguments| unsafe {
        let (model, info) = (Handle::get(model, arguments)?, arguments.out(info)?);
        let (scratch_bytes, [score_scale, input_scale, input_offset]) = match model {
            View::F32(model) => (model.scratch_bytes, [1.0, 1.0, 0.0]),
            View::Int8(model) => {
                let shared = model.file()?.scales.shared();
                let [scale, offset] = shared.map_or([f32::NAN; 2], |it| [it.scale, it.offset]);
                (model.scratch_bytes, [model.unit, scale, offset])
            }
        };
        let architecture = &model.file()?.header.architecture;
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
    // SAFETY: the header's contract.
    guarded(|arguments| unsafe {
        let model = Handle::get(model, arguments)?;
        let (name, name_bytes) = (arguments.out(name)?, arguments.out(name_bytes)?);
        let text = model.file()?.class_names().nth(class_index).ok_or(Status::Argument)?;
        name.write(text.as_ptr().cast());
        name_bytes.write(text.len());
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn stmg_novelty_grid(
    model: *const CModel,
    rows: *mut usize,
    columns: *mut usize,
) -> Status {
    // SAFETY: the header's contract.
    guarded(|arguments| unsafe {
        let model = Handle::get(model, arguments)?;
        let (rows, columns) = (arguments.out(rows)?, arguments.out(columns)?);
        let grid = model.novelty_grid()?;
        rows.write(grid[0]);
        columns.write(grid[1]);
        Ok(())
    })
}
