//! From a learner's state to a model file.

use super::filters::Filters;
use super::options::Plan;
use super::state::Progress;
use crate::model::file::{Draft, Header, Precision};
use crate::model::tensor::{Part, Slot, weight_bytes, write_weights};
use crate::{Architecture, Error, Resize, Stage};

/// The learned stage: filters of length 1, less a threshold.
pub(super) struct Encoder<'a> {
    plan: &'a Plan,
    progress: &'a Progress,
    weights: &'a [f32],
    inverse_lengths: &'a [f32],
}

impl<'a> Encoder<'a> {
    /// `inverse_lengths` is scratch, with a value for each filter.
    pub fn new(
        plan: &'a Plan,
        progress: &'a Progress,
        filters: Filters<'a>,
        inverse_lengths: &'a mut [f32],
    ) -> Self {
        filters.inverse_lengths(inverse_lengths);
        Self { plan, progress, weights: filters.weights, inverse_lengths }
    }

    /// Writes a model with a class for each name, and returns its size. `classifier` is asked for
    /// its values in the order of the file.
    pub fn write<'n>(
        &self,
        class_names: impl Iterator<Item = &'n str> + Clone,
        classifier: &mut dyn FnMut(Slot, usize, usize) -> f32,
        out: &mut [u8],
    ) -> Result<usize, Error> {
        let Plan { options, dimensions, .. } = self.plan;
        let contrast_epsilon = Some(self.progress.contrast_epsilon());
        let stage = Stage { contrast_epsilon, ..options.stage() };
        let architecture = Architecture::new(options.input, &[stage], class_names.clone().count())?;
        let (precision, resize) = (Precision::F32, Resize::None);
        let draft = Draft {
            header: Header { architecture, precision, mirror_vote: false, resize },
            weight_bytes: weight_bytes(&architecture),
            class_names: &[],
            notes: &[],
        };
        let bias = -options.threshold * self.progress.response_deviation();
        let mut finite = true;
        let mut value = |slot, row, column: usize| {
            let value = match slot {
                Slot::Stage(_, Part::Filters) => {
                    self.weights[column * dimensions.patch + row] * self.inverse_lengths[column]
                }
                Slot::Stage(..) => bias,
                Slot::Classifier | Slot::ClassifierBias => classifier(slot, row, column),
            };
            finite &= value.is_finite();
            value
        };
        let fill = |weights: &mut [u8]| write_weights(&architecture, weights, &mut value);
        let bytes = draft.write_with_names(class_names, out, fill)?;
        if !finite {
            out[..bytes].fill(0);
            return Err(Error::NotFinite);
        }
        Ok(bytes)
    }
}
