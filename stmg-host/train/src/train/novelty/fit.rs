//! Fitting all of a head's normals to some samples, and measuring other samples by them.

use std::iter::once;
use std::ops::Range;

use rayon::prelude::*;
use stmg_core::{Architecture, Backend};

use super::layout::{is_pooled, levels_in};
use super::modes::{cluster, without_strays};
use super::normal::{Normal, Prior};
use stmg_base::error::Result;
use stmg_base::statistics::quantile;
use stmg_core::internal::novelty::{NoveltyLayout, normal_distance, sum_of_worst};

/// More rows than this do not improve a normal.
const MOST_ROWS: usize = 3000;
/// The floor of a filter's variance: shares of the usual variance, and of the usual square.
const FLOOR: [f32; 2] = [0.05, 1e-4];
/// The floors of a level and of a spread: what rounding the input to bytes may do to them.
const LEVEL_FLOORS: [f32; 2] = [0.1, 0.002];
/// The standard deviations that light or a microphone has, however steady it was in training: of a
/// level in bytes, and of a spread as a share of itself.
const DRIFT: [f32; 2] = [2.5, 0.02];
/// The distance that one standard deviation of brightness makes, so that about four are a fault.
/// More would let the light drown small defects.
const LEVEL_GAIN: f32 = 0.4;
/// Beside a pooled head, the few other features count for up to this many times more.
const MOST_WEIGHT: f32 = 2.0;

/// The features that a head reads, for each sample.
pub(super) struct Features {
    values: Vec<f32>,
    size: usize,
    /// For the features of one place.
    priors: Vec<Prior>,
    /// For those of the last place, which may end with this many levels.
    last_priors: Vec<Prior>,
    levels: usize,
    /// Each sample's class, and the number of classes.
    pub classes: Option<(Vec<u32>, usize)>,
    /// For each sample, what painted defects add to each place's distance, or nothing.
    pub painted: Vec<Vec<f32>>,
    backend: Backend,
}

impl Features {
    pub fn new(
        values: Vec<f32>,
        layout: &NoveltyLayout,
        model: &Architecture,
        backend: Backend,
    ) -> Self {
        let (size, width) = (layout.features(), layout.width);
        let (count, mut sums) = ((values.len() / size) as f64, vec![[0.0; 2]; size]);
        for row in values.chunks_exact(size) {
            for ([sum, squares], value) in sums.iter_mut().zip(row.iter().map(|&x| f64::from(x))) {
                (*sum, *squares) = (*sum + value / count, *squares + value * value / count);
            }
        }
        let levels = levels_in(layout, model);
        let of_levels = sums.split_off(size - levels);
        // Each feature's variance and square, as means over the places.
        let mut moments = vec![[0.0; 2]; width];
        for (at, &[mean, square]) in sums.iter().enumerate() {
            for (to, value) in moments[at % width].iter_mut().zip([square - mean * mean, square]) {
                *to += value.max(0.0) as f32 / layout.places() as f32;
            }
        }
        let first_level = model.features() - model.level_features();
        let filters = &moments[..first_level.saturating_sub(layout.first).min(width)];
        let floors =
            filters.iter().map(|[variance, square]| FLOOR[0] * variance + FLOOR[1] * square);
        let floor = (floors.sum::<f32>() / filters.len().max(1) as f32).max(1e-12);
        // Supervised features are many, and see only what tells the classes apart.
        let frozen = model.stages()[0].features();
        let weight = |feature: usize| {
            let peers = match feature {
                _ if !is_pooled(model) => return 1.0,
                _ if feature < frozen => frozen,
                _ if feature < first_level => return 1.0,
                _ => model.level_features(),
            };
            (width as f32 / peers as f32).sqrt().clamp(1.0, MOST_WEIGHT)
        };
        let channels = model.input().channels;
        let prior = |(at, &[variance, _]): (usize, &[f32; 2])| {
            let level = (layout.first + at).checked_sub(first_level);
            let floor = level.map_or(floor, |level| LEVEL_FLOORS[level / channels]);
            Prior { variance, floor, weight: weight(layout.first + at) }
        };
        let priors: Vec<_> = moments.iter().enumerate().map(prior).collect();
        let of_level = |(at, &[mean, square]): (usize, &[f64; 2])| {
            let drift = if at < channels { DRIFT[0] } else { DRIFT[1] * mean as f32 };
            let floor = drift.powi(2).max(LEVEL_FLOORS[at / channels]);
            Prior { variance: (square - mean * mean).max(0.0) as f32, floor, weight: 1.0 }
        };
        let of_levels = of_levels.iter().enumerate().map(of_level);
        let last_priors = priors[..width - levels].iter().copied().chain(of_levels).collect();
        Self {
            values,
            size,
            priors,
            last_priors,
            levels,
            classes: None,
            painted: Vec::new(),
            backend,
        }
    }

    fn at(&self, sample: usize, place: usize) -> &[f32] {
        &self.values[sample * self.size + place * self.priors.len()..][..self.priors.len()]
    }

    /// The place with the levels is like no other, so beside it a texture's normals are repeated.
    pub fn stored(&self, layout: NoveltyLayout) -> NoveltyLayout {
        NoveltyLayout { is_shared: layout.is_shared && self.levels == 0, ..layout }
    }

    /// The normals of these samples, in the file's order. There is at least one sample.
    pub fn fit(&self, layout: &NoveltyLayout, samples: &[usize]) -> Result<Vec<Normal>> {
        let (all, modes) = (layout.places(), layout.modes);
        let groups = match layout.is_shared {
            false => Vec::from_iter((0..all).map(|place| place..place + 1)),
            true if self.levels > 0 => vec![0..all - 1, all - 1..all],
            true => Vec::from_iter(once(0..all)),
        };
        let of_places = |places: Range<usize>| -> Result<Vec<Normal>> {
            let (place, is_last) = (places.start, places.start + 1 == all);
            let priors = if is_last { &self.last_priors } else { &self.priors };
            let rows = |samples: &[usize]| -> Vec<&[f32]> {
                let step = (samples.len() * places.len()).div_ceil(MOST_ROWS).max(1);
                // Each sample gives other places than the one before.
                let of_sample = |(at, &sample): (usize, &usize)| {
                    let chosen =
                        places.clone().filter(move |it| (at + it - place).is_multiple_of(step));
                    chosen.map(move |place| self.at(sample, place))
                };
                samples.iter().enumerate().flat_map(of_sample).collect()
            };
            let kinds = match &self.classes {
                Some((classes, count)) if *count == modes => {
                    let mut members = vec![Vec::new(); *count];
                    samples.iter().for_each(|&at| members[classes[at] as usize].push(at));
                    members.iter().map(|members| rows(members)).collect()
                }
                _ => cluster(rows(samples), priors, modes),
            };
            let kinds = kinds.into_iter().filter(|rows| !rows.is_empty());
            let fit = |rows| Normal::fit(without_strays(rows, priors), priors, layout.directions);
            let mut normals = kinds.map(fit).collect::<Result<Vec<_>>>()?;
            if is_last && self.levels > 0 {
                // All channels darken together.
                let gain = LEVEL_GAIN / (self.levels as f32 / 2.0).sqrt();
                normals.iter_mut().for_each(|it| it.stress([layout.width, self.levels], gain));
            }
            let copies = if self.stored(*layout).is_shared { 1 } else { places.len() };
            let normals = Vec::from_iter(normals.into_iter().cycle().take(modes));
            Ok(vec![normals; copies].concat())
        };
        let places = groups.into_par_iter().map(of_places);
        Ok(places.collect::<Result<Vec<_>>>()?.concat())
    }

    /// For each place, the least of what `cost` makes of each normal and the distance to it.
    fn costs(
        &self,
        (layout, normals): (&NoveltyLayout, &[Normal]),
        sample: usize,
        cost: impl Fn(&Normal, f32) -> f32,
    ) -> Vec<f32> {
        let scratch = &mut vec![0.0; layout.width];
        let is_shared = self.stored(*layout).is_shared;
        let least = |place| {
            let own = &normals[if is_shared { 0 } else { place * layout.modes }..];
            let costs = own[..layout.modes].iter().map(|normal| {
                let bytes = bytemuck::cast_slice(&normal.values);
                cost(normal, normal_distance(self.backend, bytes, self.at(sample, place), scratch))
            });
            costs.fold(f32::INFINITY, f32::min)
        };
        (0..layout.places()).map(least).collect()
    }

    /// What the threshold is compared with, for each sample.
    pub fn totals(&self, head: (&NoveltyLayout, &[Normal]), samples: &[usize]) -> Vec<f32> {
        let total = |&at: &usize| {
            let mut distances = self.costs(head, at, |_, it| it);
            distances
                .iter_mut()
                .zip(self.painted.get(at).into_iter().flatten())
                .for_each(|(it, more)| *it += more);
            sum_of_worst(&mut distances, head.0.worst)
        };
        samples.par_iter().map(total).collect()
    }

    /// How unlikely the median sample is, in nats for each feature, up to a constant.
    pub fn surprise(&self, head: (&NoveltyLayout, &[Normal]), samples: &[usize]) -> f32 {
        let cost = |normal: &Normal, distance: f32| normal.log_size + distance * distance / 2.0;
        let mean = |&at: &usize| self.costs(head, at, cost).iter().sum::<f32>();
        let sums: Vec<_> = samples.par_iter().map(mean).collect();
        quantile(sums, 0.5).unwrap_or(0.0) / head.0.places() as f32
    }
}
