//! The table of `c/features.c`: what takes each feature to a float.

use stmg_core::Int8Model;

use super::tables::Arrays;
use super::template::Context;

pub(super) fn describe(model: &Int8Model, context: &mut Context) {
    let (architecture, all) = (model.architecture(), Vec::from_iter(model.feature_scales()));
    // Along a run of features, a few scales come round in turn.
    let stages = architecture.stages().iter().map(|stage| [stage.features(), stage.filters]);
    let runs = stages.chain([[architecture.level_features() / 2, 1]; 2]).filter(|run| run[0] > 0);
    let (mut first, mut scales, mut calls) = (0, Vec::new(), Vec::new());
    for [count, period] in runs {
        calls.push(format!("{first}, {count}, feature_scales + {}, {period}", scales.len()));
        scales.extend(all[first..][..period].iter().map(|scale| i64::from(scale.to_bits())));
        first += count;
    }
    let mut arrays = Arrays::default();
    arrays.add("feature_scales", 4, scales.into_iter());
    context.set("FEATURE_SCALES", arrays.text.trim_end());
    context.set("FEATURE_RUNS", calls);
}
