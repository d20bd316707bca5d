//! Opening data as a model needs it.

use super::Model;
use crate::data::signal::Cut;
use crate::data::{Depth, OpenOptions};

impl OpenOptions {
    /// Makes data match what a model was trained on.
    #[must_use]
    pub fn for_model(self, model: &Model) -> Self {
        let fit = Some((model.architecture().input(), model.resize()));
        let input = model.input();
        let of_arrays = if input.scales.is_empty() { Depth::Byte } else { Depth::Own };
        Self {
            fit,
            depth: input.depth.unwrap_or(of_arrays),
            cut: input
                .signal
                .map(|signal| Cut::of_model(signal, input.shape, input.smoothing.rise_db > 0)),
            columns: input.names.clone(),
            classes: model.class_names().into(),
            ..self
        }
    }
}
