//! Colour made grey.

use std::ops::Range;
use std::sync::Arc;

use stmg_core::Shape;

use crate::images::{Pixels, Source, Value};
use stmg_base::error::Result;

/// The weights of ITU-R BT.601, which JPEG and camera sensors use for their own grey.
pub(super) fn luma<T: Value>(rgb: [T; 3]) -> T {
    let [r, g, b] = rgb.map(|value| f64::from(value.into()));
    T::nearest(((299.0 * r + 587.0 * g + 114.0 * b) / 1000.0) as f32)
}

/// Data of three channels, read as one.
pub(super) struct Grey(pub Arc<dyn Source>);

impl Source for Grey {
    fn shape(&self) -> Shape {
        let colour = self.0.shape();
        Shape::new(colour.height, colour.width, 1)
    }

    fn len(&self) -> usize {
        self.0.len()
    }

    fn read(&self, range: Range<usize>) -> Result<Pixels> {
        fn grey<T: Value>(values: &[T]) -> Vec<T> {
            values.as_chunks().0.iter().copied().map(luma).collect()
        }
        Ok(match self.0.read(range)? {
            Pixels::U8(values) => Pixels::U8(grey(&values)),
            Pixels::F32(values) => Pixels::F32(grey(&values)),
        })
    }

    fn name(&self, index: usize) -> Option<String> {
        self.0.name(index)
    }
}
