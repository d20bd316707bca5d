//! A whole model, as the desktop runs it.

use stmg_core::internal::int8::Products;
use stmg_core::{Backend, Error, Image, Int8Model, Layout, Model, Shape};

use crate::{aligned, noise};

/// Classifies a picture of faint noise `count` times, and returns the multiply-adds of one. An f32 model
/// takes 16-bit products if `is_narrow`.
pub fn classify(
    backend: Backend,
    file: &[u8],
    is_narrow: bool,
    count: usize,
) -> Result<u64, Error> {
    if let Ok(model) = Int8Model::parse(file) {
        let products = &Products::of(backend);
        let filters = aligned(model.prepared_bytes(products));
        model.write_prepared(products, filters)?;
        let model = model.with_prepared(products, filters)?;
        let (image, scratch) =
            (picture(model.architecture().input())?, aligned(model.scratch_bytes()));
        let scores = aligned(model.architecture().classes());
        (0..count).try_for_each(|_| model.scores(image, scratch, scores))?;
        return Ok(model.architecture().multiply_adds());
    }
    let mut model = Model::parse(file)?.with_backend(backend);
    if is_narrow {
        let filters = aligned(model.narrow_bytes());
        model.write_narrow(filters)?;
        model = model.with_narrow(filters)?;
    }
    let (image, scratch) = (picture(model.architecture().input())?, aligned(model.scratch_bytes()));
    let scores = aligned(model.architecture().classes());
    (0..count).try_for_each(|_| model.scores(image, scratch, scores))?;
    Ok(model.architecture().multiply_adds())
}

fn picture(shape: Shape) -> Result<Image<'static>, Error> {
    let (pixels, mut noise) = (aligned::<u8>(shape.values()), noise());
    pixels.fill_with(|| (128.0 + 10.0 * noise()) as u8);
    Image::new(&*pixels, shape, Layout::Interleaved)
}
