//! What data must be like for a model.

use super::Model;
use stmg_data::{Depth, Expected, Expects};

impl Expects for Model {
    fn expected(&self) -> Expected {
        let input = self.input();
        let of_arrays = if input.scales.is_empty() { Depth::Byte } else { Depth::Own };
        Expected {
            fit: Some((self.architecture().input(), self.resize())),
            depth: input.depth.unwrap_or(of_arrays),
            cut: input.cut(),
            columns: input.names.clone(),
            reading: input.reading.clone(),
            classes: self.class_names().into(),
            has_objects: !self.object_names().is_empty(),
        }
    }
}
