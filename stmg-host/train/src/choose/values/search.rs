//! The stages that read numbers best, within the budget.

use itertools::Itertools;
use rayon::prelude::*;
use stmg_base::error::Result;
use stmg_core::internal::values::{MOST_HARMONICS, ValueHead};
use stmg_core::internal::{Precision, held_feature_bytes};
use stmg_core::{Architecture, Shape};
use stmg_data::Dataset;
use stmg_export::VALUE_CODE_BYTES;

use super::sample_of;
use crate::choose::plan::Plan;
use crate::choose::search::SEARCH_PATCHES;
use crate::choose::widths::{SEARCH_WIDTH, WIDEST};
use crate::choose::{Budget, Trainer};
use crate::model::{Notes, VALUE_WEIGHT};
use crate::recipe::Recipe;
use crate::train::values::{Column, Validated};
use crate::train::{Pictures, Sample, TrainOptions, input, learn_stages};

/// The samples of the first round, whose time grows with the cube of them.
const SEARCHED: usize = 700;
/// The plans that are tried again at their full width.
const FINALISTS: usize = 5;
/// Faint responses tell where between two filters a thing lies.
const MOST_THRESHOLD: f64 = 0.25;
const MOST_FEATURES: usize = 10_000;
/// With more samples than that, a fit's memory grows with the square of the features.
const MOST_FEATURES_OF_MANY: usize = 5000;
/// The share of the flash that is kept for the head that says "unknown".
const NOVELTY_SHARE: usize = 16;

impl Trainer {
    /// What the stages may take, beside a head with this many outputs.
    fn beside_values(&self, model: &Architecture, targets: usize, outputs: usize) -> Budget {
        let (features, Budget { flash, ram, instructions }) = (model.features(), self.budget);
        let head =
            ValueHead::bytes(Precision::Int8, targets, outputs, features) + VALUE_CODE_BYTES + 256;
        let of_novelty = [flash, ram, instructions].map(|limit| limit.unwrap_or(0) / NOVELTY_SHARE);
        self.budget.less(of_novelty).less([
            head,
            held_feature_bytes(model),
            VALUE_WEIGHT * outputs * features,
        ])
    }

    /// The recipe, its input, and the harmonics that a target has room for.
    pub(super) fn search_for_values(
        &self,
        (data, resizes): (&Dataset, bool),
        columns: &[Column],
        options: &TrainOptions,
    ) -> Result<(Recipe, Shape, u32)> {
        let (plans, most) = (
            Plan::all(data, resizes),
            if data.len() > MOST_FEATURES { MOST_FEATURES_OF_MANY } else { MOST_FEATURES },
        );
        let widest = |plan: &Plan, (widest, harmonics, levels): (usize, u32, bool)| {
            let outputs = columns.len() * (2 * harmonics as usize).max(1);
            (0..=widest).rev().find_map(|width| {
                let mut recipe = plan.recipe(width).ok()?;
                recipe.views.levels |= levels;
                recipe
                    .stages
                    .iter_mut()
                    .for_each(|it| it.threshold = it.threshold.min(MOST_THRESHOLD));
                let recipe = self.for_values(recipe).ok()?.adapted_to(plan.input);
                let model = recipe.architecture(plan.input, 0).ok()?;
                let fits = model.features() <= most
                    && self.beside_values(&model, columns.len(), outputs).admits(&model, data);
                fits.then_some((recipe, plan.input, harmonics))
            })
        };
        let bar = options.monitor.bar("Choosing", plans.len() + 1);
        let trial = |(recipe, shape, harmonics): &(Recipe, Shape, u32),
                     sample: &Sample|
         -> Result<f64> {
            let (mut recipe, options) = (recipe.clone(), options.for_trial());
            recipe
                .stages
                .iter_mut()
                .for_each(|stage| stage.patches = stage.patches.min(SEARCH_PATCHES));
            let images = sample.images.resized(*shape, data.resize())?;
            let (weights, _) = learn_stages(
                &Pictures::new([&images]).through(input::fit(&images, data).0),
                &recipe,
                &options,
            )?;
            let (model, scenes) = (
                weights.to_model(&Notes::default())?,
                sample.scenes.among(&Vec::from_iter(0..images.len())),
            );
            let sample = Sample {
                images,
                labels: Vec::new(),
                classes: 0,
                scenes,
                places: sample.places.clone(),
            };
            Ok(Validated::of(&model.runner_in(&options.context())?, &sample, columns, *harmonics)?
                .loss())
        };
        let (sample, all) = (&sample_of(data, SEARCHED, options.seed)?, MOST_HARMONICS as u32);
        let first = plans.par_iter().map(|plan| {
            let small =
                [all, 1].into_iter().find_map(|it| widest(plan, (SEARCH_WIDTH.min(3), it, false)));
            let loss = small.map(|it| trial(&it, sample)).transpose()?;
            bar.advance(1).map(|()| loss.map(|loss| (plan, loss)))
        });
        let ranked = first
            .collect::<Result<Vec<_>>>()?
            .into_iter()
            .flatten()
            .sorted_by(|a, b| a.1.total_cmp(&b.1));
        let mut finalists = Vec::<(Recipe, Shape, u32)>::new();
        for (rank, (plan, _)) in ranked.take(FINALISTS).enumerate() {
            // Fewer outputs leave room for more features.
            let fewer = [(3, false), (u32::from(self.period.is_some()), false)]
                .into_iter()
                .filter(|_| self.budget.flash.is_some());
            for (harmonics, levels) in
                [(all, false)].into_iter().chain(fewer).chain((rank == 0).then_some((all, true)))
            {
                finalists.extend(
                    widest(plan, (WIDEST, harmonics, levels))
                        .filter(|it| !finalists.iter().any(|(own, ..)| *own == it.0)),
                );
            }
        }
        let sample = &sample_of(data, 2 * SEARCHED, options.seed)?;
        let losses =
            finalists.par_iter().map(|it| trial(it, sample)).collect::<Result<Vec<_>>>()?;
        bar.finish(format_args!(
            "{} recipes on {} samples",
            plans.len() + finalists.len(),
            sample.places.len()
        ));
        let best = losses
            .iter()
            .position_min_by(|a, b| a.total_cmp(b))
            .map(|at| finalists.swap_remove(at));
        best.ok_or_else(|| {
            let smallest = Vec::from_iter(
                plans.iter().filter_map(|it| it.recipe(0).ok()?.architecture(it.input, 0).ok()),
            );
            self.budget.refusal("the smallest model, before its head of values,", &smallest, data)
        })
    }
}
