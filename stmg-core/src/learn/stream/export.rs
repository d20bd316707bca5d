//! From a learner's state to a model file.

use super::filters::Filters;
use super::options::Plan;
use super::state::Progress;
use crate::model::file::{Draft, Header, Precision, Section, WeightsOut};
use crate::model::tensor::{Part, Slot, write_weights};
use crate::{Error, Resize};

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
        sections: &[Section],
        out: &mut [u8],
    ) -> Result<usize, Error> {
        let Plan { options, dimensions, .. } = self.plan;
        let mut stage = options.stage_of_width(usize::from(self.plan.patch_width));
        stage.contrast_epsilon = Some(self.progress.contrast_epsilon());
        let classes = class_names.clone().count();
        let architecture = options.architecture_of(stage, self.plan.has_levels, classes)?;
        let (precision, resize) = (Precision::F32, Resize::None);
        let draft = Draft {
            header: Header { architecture, precision, mirror_vote: false, resize },
            class_names: &[],
            sections,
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
        let fill = |weights: WeightsOut| write_weights(&architecture, weights, &mut value);
        let bytes = draft.write_plain(class_names, out, fill)?;
        if !finite {
            out[..bytes].fill(0);
            return Err(Error::NotFinite);
        }
        Ok(bytes)
    }
}
