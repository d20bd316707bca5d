//! A model's hidden head: its section of the file, and the model without it.

use stmg_core::Architecture;

use super::{Model, OwnedSection};
use crate::base::door::Tag;
use crate::base::door::hidden::HiddenLayout;
use crate::base::error::Result;
use crate::base::matrix::Matrix;

#[derive(Clone, Debug)]
pub(crate) struct Hidden {
    /// Each feature's mean and gain.
    pub standards: Vec<[f32; 2]>,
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
        layout.write(&mut bytes, |feature| self.standards[feature], weight);
        Ok(OwnedSection { tag: Tag::HIDDEN, bytes })
    }
}

impl Model {
    /// The channels of each layer of its hidden head. A model without one has none.
    pub fn hidden_widths(&self) -> Vec<usize> {
        self.of_hidden(|layout| layout.layers().map(|layer| layer.width).collect())
            .unwrap_or_default()
    }

    /// The same model with the scores of its linear head, which its int8 form gives too.
    pub fn without_hidden_head(&self) -> Result<Self> {
        let (file, mut outline) = (self.file()?, self.outline());
        outline.sections.retain(|section| section.tag != Tag::HIDDEN);
        outline.sections.push(OwnedSection { tag: Tag::NOTES, bytes: file.notes.into() });
        outline.to_model(&self.path, |out| out.copy_from(&file))
    }

    pub(crate) fn has_hidden_head(&self) -> bool {
        !self.is_int8() && self.other_sections.iter().any(|section| section.tag == Tag::HIDDEN)
    }

    pub(super) fn of_hidden<T>(&self, measure: impl FnOnce(HiddenLayout) -> T) -> Option<T> {
        let float = self.has_hidden_head().then(|| self.float().ok())??;
        float.hidden_head().map(|(_, layout)| measure(layout))
    }
}
