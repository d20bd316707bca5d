//! `stmg_shape` and `stmg_image`.

use core::ffi::c_void;

use stmg_core::{Image, Layout, Pixels, Shape};

use crate::arguments::{Arguments, copy_of};
use crate::status::{Result, Status};

const U8: u32 = 1;
pub(crate) const F32: u32 = 2;
pub(crate) const I16: u32 = 3;
const INTERLEAVED: u32 = 1;
const PLANAR: u32 = 2;

#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct CShape {
    height: usize,
    width: usize,
    channels: usize,
}

impl From<CShape> for Shape {
    fn from(CShape { height, width, channels }: CShape) -> Self {
        Self { height, width, channels }
    }
}

impl From<Shape> for CShape {
    fn from(Shape { height, width, channels }: Shape) -> Self {
        Self { height, width, channels }
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct CImage {
    pixels: *const c_void,
    bytes: usize,
    shape: CShape,
    value_type: u32,
    layout: u32,
    row_stride: usize,
}

impl CImage {
    /// Interleaved bytes with no gaps.
    pub fn of_bytes(pixels: *const u8, shape: Shape) -> Self {
        let (pixels, bytes, shape) = (pixels.cast(), shape.values(), shape.into());
        Self { pixels, bytes, shape, value_type: U8, layout: INTERLEAVED, row_stride: 0 }
    }

    /// # Safety
    /// `image` is null, or points to a struct whose pixels are null or have its `bytes`.
    pub unsafe fn borrow<'a>(image: *const Self, arguments: &mut Arguments) -> Result<Image<'a>> {
        // SAFETY: the caller's promise is passed on.
        let image = unsafe { copy_of(image) }?;
        // SAFETY: as above.
        let bytes: &[u8] = unsafe { arguments.slice(image.pixels.cast(), image.bytes) }?;
        let (pixels, row_stride) = match image.value_type {
            U8 => (Pixels::U8(bytes), image.row_stride),
            F32 if !image.bytes.is_multiple_of(4) => return Err(Status::Length),
            F32 if !image.row_stride.is_multiple_of(4) => return Err(Status::Alignment),
            F32 => {
                let floats = bytemuck::try_cast_slice(bytes).map_err(|_| Status::Alignment)?;
                (Pixels::F32(floats), image.row_stride / 4)
            }
            _ => return Err(Status::Argument),
        };
        let layout = match image.layout {
            INTERLEAVED => Layout::Interleaved,
            PLANAR => Layout::Planar,
            _ => return Err(Status::Argument),
        };
        Ok(match row_stride {
            0 => Image::new(pixels, image.shape.into(), layout),
            _ => Image::with_row_stride(pixels, image.shape.into(), layout, row_stride),
        }?)
    }
}
