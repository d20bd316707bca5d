//! How large a model's values got in training: what export to int8 works from.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};
use stmg_base::statistics::quantile;
use stmg_core::{Architecture, Stage};

/// Values may grow to this many times the sample's largest before they are clamped.
pub(super) const HEADROOM: f32 = 2.5;
/// The same in a byte, where room costs every value its bits.
pub(super) const BYTE_HEADROOM: f32 = 1.5;
/// A filter that was quiet in the sample still gets this share of the median filter's range.
const LEAST_SHARE: f32 = 0.25;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Ranges {
    /// A byte of input stands for `input_offset + byte · input_scale`.
    pub input_scale: f32,
    pub input_offset: f32,
    /// The steps of a byte that the narrowest channel of float data spans, if any channel varies.
    pub fewest_input_steps: Option<f32>,
    pub stages: Vec<StageRanges>,
}

/// The largest sizes seen.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct StageRanges {
    /// Each filter's cells.
    pub cells: Vec<f32>,
    /// Each filter's features before any square root, or none if the stage gives none.
    pub features: Vec<f32>,
    /// Each channel of the next stage's input.
    pub projected: Vec<f32>,
}

impl Ranges {
    /// Whether these could be the ranges of such a model. The notes that hold them can be edited.
    pub fn fit(&self, architecture: &Architecture) -> bool {
        let fits = |(ranges, stage): (&StageRanges, &Stage)| {
            let lists = [&ranges.cells, &ranges.features, &ranges.projected];
            let features = if stage.features() > 0 { stage.filters } else { 0 };
            lists.map(Vec::len) == [stage.filters, features, stage.projection]
                && lists.into_iter().flatten().all(|size| (0.0..=f32::MAX).contains(size))
        };
        self.input_scale.is_normal()
            && self.input_offset.is_finite()
            && self.stages.len() == architecture.stages().len()
            && self.stages.iter().zip(architecture.stages()).all(fits)
    }
}

impl StageRanges {
    /// Those of a stage that has seen nothing.
    pub fn zeros(stage: &Stage) -> Self {
        let features = if stage.features() > 0 { stage.filters } else { 0 };
        let [cells, features, projected] =
            [stage.filters, features, stage.projection].map(|count| vec![0.0; count]);
        Self { cells, features, projected }
    }

    /// The ranges to make room for. The headroom of `projected` depends on what reads it.
    pub fn with_headroom(&self) -> Self {
        let widen = |sizes: &[f32], headroom: f32| {
            let active = sizes.iter().filter(|&&size| size > 0.0).map(Reverse);
            let least = LEAST_SHARE * quantile(active, 0.5).map_or(1.0, |median| *median.0);
            sizes.iter().map(|size| headroom * size.max(least)).collect()
        };
        let [cells, features] = [&self.cells, &self.features].map(|sizes| widen(sizes, HEADROOM));
        Self { cells, features, projected: widen(&self.projected, 1.0) }
    }
}
