//! A model's hidden head: its section of the file, and the model without it.

use stmg_core::Architecture;

use super::section::bytes_in;
use super::{Model, Outline, OwnedSection};
use crate::base::matrix::Matrix;
use stmg_base::error::{Error, Result};
use stmg_core::internal::hidden::HiddenLayout;
use stmg_core::internal::{Header, Precision, Tag};

#[derive(Clone, Debug)]
pub(crate) struct Hidden {
    /// Each layer's weights and bias. The last gives the scores.
    pub layers: Vec<(Matrix, Vec<f32>)>,
}

impl Hidden {
    pub(super) fn section(&self, architecture: &Architecture) -> Result<OwnedSection> {
        let widths: Vec<_> = self.layers.iter().map(|(_, bias)| bias.len()).collect();
        let layout = HiddenLayout::new(architecture, &widths[..widths.len() - 1])?;
        let weight = |layer: usize, row: usize, column: usize| {
            let (weights, bias) = &self.layers[layer];
            if row < weights.rows() { weights[row][column] } else { bias[column] }
        };
        let mut bytes = vec![0; layout.bytes()];
        layout.write(&mut bytes, weight);
        Ok(OwnedSection { tag: Tag::HIDDEN, bytes })
    }
}

impl Outline {
    pub(crate) fn hidden_layout(&self) -> Option<HiddenLayout<'_>> {
        layout_in(&self.sections, &self.header)
    }
}

fn layout_in<'a>(sections: &[OwnedSection], header: &'a Header) -> Option<HiddenLayout<'a>> {
    let tag = if header.precision == Precision::Int8 { Tag::INT8_HIDDEN } else { Tag::HIDDEN };
    Some(HiddenLayout::read(&header.architecture, bytes_in(sections, tag)?))
}

impl Model {
    /// The channels of each layer of its hidden head. A model without one has none.
    pub fn hidden_widths(&self) -> Vec<usize> {
        let layout = self.hidden_layout();
        layout.iter().flat_map(HiddenLayout::layers).map(|layer| layer.width).collect()
    }

    /// The same model with the scores of its linear head. An int8 model keeps only one head.
    pub fn without_hidden_head(&self) -> Result<Self> {
        if self.is_int8() && self.hidden_layout().is_some() {
            let cause = "is int8, and has no linear head beside its hidden one";
            return Err(Error::file(&self.path, cause));
        }
        self.changed(|outline| outline.sections.retain(|section| section.tag != Tag::HIDDEN))
    }

    pub(crate) fn hidden_layout(&self) -> Option<HiddenLayout<'_>> {
        layout_in(&self.other_sections, &self.header)
    }
}
