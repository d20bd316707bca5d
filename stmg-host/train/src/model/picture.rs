//! Filters and samples as pictures.

use std::io::Cursor;

use image::{ImageFormat, Rgb, RgbImage};
use stmg_core::Shape;

use crate::model::Model;

/// About how many pixels wide a tile is drawn.
const TILE_PIXELS: usize = 48;
const GAP: usize = 4;

/// The first stage's filters as they were learned, if the model's notes have them.
pub(crate) fn learned_filters(model: &Model, columns: usize) -> Option<RgbImage> {
    let shape = filter_shape(model);
    let preview = &model.notes().stages.first()?.preview;
    let whole = preview.iter().filter(|filter| filter.len() == shape.values());
    let filters: Vec<_> = whole.map(|filter| filter.iter().map(|&w| w.into()).collect()).collect();
    (!filters.is_empty()).then(|| mosaic(&filters, shape, columns))
}

/// How a filter of the first stage is drawn. A plain vector is wrapped into a grey square.
pub(crate) fn filter_shape(model: &Model) -> Shape {
    let geometry = model.architecture().geometry(0);
    match (geometry.axes.map(|axis| axis.patch), geometry.input.channels) {
        ([1, 1], values) if values > 3 => {
            let rows = (1..=values.isqrt()).rfind(|rows| values % rows == 0).unwrap_or(1);
            Shape::new(rows, values / rows, 1)
        }
        ([height, width], channels) => Shape::new(height, width, channels),
    }
}

/// Interleaved filters side by side, each scaled on its own, with 0 as mid grey.
pub(crate) fn mosaic(filters: &[Vec<f32>], shape: Shape, columns: usize) -> RgbImage {
    let zoom = (TILE_PIXELS / shape.width.max(shape.height)).max(1);
    let (width, height) = (shape.width * zoom + GAP, shape.height * zoom + GAP);
    let columns = columns.min(filters.len()).max(1);
    let size = [columns * width + GAP, filters.len().div_ceil(columns) * height + GAP];
    let mut picture = RgbImage::from_pixel(size[0] as u32, size[1] as u32, Rgb([255; 3]));
    for (index, filter) in filters.iter().enumerate() {
        let largest = filter.iter().fold(f32::MIN_POSITIVE, |largest, w| largest.max(w.abs()));
        let (left, top) = (index % columns * width + GAP, index / columns * height + GAP);
        for y in 0..shape.height * zoom {
            for x in 0..shape.width * zoom {
                let pixel = &filter[(y / zoom * shape.width + x / zoom) * shape.channels..];
                let channels = if shape.channels >= 3 { [0, 1, 2] } else { [0; 3] };
                let colour = channels.map(|at| (128.0 + 127.0 * pixel[at] / largest) as u8);
                picture.put_pixel((left + x) as u32, (top + y) as u32, Rgb(colour));
            }
        }
    }
    picture
}

pub(crate) fn png(picture: &RgbImage) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    picture.write_to(&mut bytes, ImageFormat::Png).expect("a picture with pixels fits in memory");
    bytes.into_inner()
}
