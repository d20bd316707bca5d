//! How well heat maps lie on the defects that masks mark.

use rayon::prelude::*;
use stmg_base::error::Result;
use stmg_data::Dataset;

use super::detection::labels_in;
use crate::model::{Overlap, Runner};

/// A place lies on a defect if its mask marks this many of the pixels that the model reads there.
const LEAST_PIXELS: f64 = 0.25;

/// How a novelty head's heat maps compare with masks.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Localisation {
    /// The defective samples that have a mask.
    pub samples: usize,
    /// The chance that a marked pixel lies in a hotter place than an unmarked one, good samples' included.
    pub pixel_auroc: f64,
    /// The share of those samples whose hottest place holds a part of the defect.
    pub located: f64,
}

/// A place's heat, and its marked and its unmarked pixels.
type Place = (f32, [f64; 2]);

impl Runner<'_> {
    /// Nothing, unless some defect has a mask that marks a pixel.
    pub(crate) fn localise(
        &self,
        data: &Dataset,
        overlap: &Overlap,
    ) -> Result<Option<Localisation>> {
        let Some([rows, columns]) = self.model().novelty_grid().filter(|_| data.has_masks()) else {
            return Ok(None);
        };
        let (labels, shape) = (labels_in(data)?, data.shape());
        let (is_good, mut pictures) = (self.model().knows(labels.classes()), Vec::new());
        let places = |(sample, heat): (usize, &[f32])| -> Result<Vec<Place>> {
            let blank = || {
                is_good[labels.indices()[sample] as usize]
                    .then(|| vec![0.0; shape.height * shape.width])
            };
            let Some(mask) = data.mask(sample)?.or_else(blank).filter(|_| overlap.counts(sample))
            else {
                return Ok(Vec::new());
            };
            let mut places = Vec::from_iter(heat.iter().map(|&it| (it, [0.0; 2])));
            for (at, share) in mask.into_iter().map(f64::from).enumerate() {
                let place = at / shape.width * rows / shape.height * columns
                    + at % shape.width * columns / shape.width;
                let [marked, unmarked] = &mut places[place].1;
                (*marked, *unmarked) = (*marked + share, *unmarked + 1.0 - share);
            }
            Ok(places)
        };
        let mut flaw = None;
        self.stream("Comparing with the masks", data, |chunk, images| {
            let heat = self.heat_maps(images)?;
            let each = chunk.into_par_iter().zip(heat.par_chunks(rows * columns)).map(places);
            for own in each.collect::<Vec<_>>() {
                own.map(|it| pictures.push(it)).unwrap_or_else(|it| _ = flaw.get_or_insert(it));
            }
            Ok(())
        })?;
        // The detector's own figures do not depend on the masks, nor does a training that ends here.
        if let Some(flaw) = flaw {
            self.context().warn(format_args!("the heat maps are not scored: {flaw}"));
            return Ok(None);
        }
        let marked = pictures.iter().filter(|places| places.iter().any(|it| it.1[0] > 0.0));
        let hottest = Vec::from_iter(
            marked.filter_map(|places| places.iter().max_by(|a, b| a.0.total_cmp(&b.0))),
        );
        let located = hottest.iter().filter(|it| it.1[0] >= LEAST_PIXELS).count() as f64
            / hottest.len() as f64;
        Ok(area_under_curve(pictures.concat()).map(|pixel_auroc| Localisation {
            samples: hottest.len(),
            pixel_auroc,
            located,
        }))
    }
}

/// Pixels of one heat tie, which counts half.
fn area_under_curve(mut places: Vec<Place>) -> Option<f64> {
    places.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (mut pairs, mut below) = (0.0, [0.0; 2]);
    for run in places.chunk_by(|a, b| a.0 == b.0) {
        let [marked, unmarked] = [0, 1].map(|at| run.iter().map(|it| it.1[at]).sum::<f64>());
        pairs += marked * (below[1] + unmarked / 2.0);
        below = [below[0] + marked, below[1] + unmarked];
    }
    Some(pairs / (below[0] * below[1])).filter(|area| area.is_finite())
}

#[cfg(test)]
#[test]
fn the_area_counts_pairs_of_pixels() {
    let places = vec![(2.0, [1.0, 1.0]), (1.0, [0.0, 2.0]), (0.0, [1.0, 1.0])];
    assert_eq!(area_under_curve(places), Some((3.5 + 0.5) / 8.0));
    assert_eq!(area_under_curve(vec![(1.0, [0.0, 4.0])]), None);
}
