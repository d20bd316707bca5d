//! The recordings of brief events and of their background, in memory.

use std::collections::HashMap;
use std::ops::Range;

use itertools::Itertools;
use rayon::prelude::*;
use stmg_base::error::Result;
use stmg_base::statistics::quantile;
use stmg_data::Labels;
use stmg_data::signal::{Kind, Windowed, core_of, mean_and_deviation};

/// Of more background, an even spread is taken.
const MOST_VALUES: usize = 1 << 25;
/// In spans: a take of background, and the quiet that a sound keeps around its core.
const LONGEST: usize = 12;
const MARGIN: f64 = 0.08;
/// A take is a stub if most are this many times as long.
const STUB: usize = 5;

/// One event, or some background.
pub(super) struct Take {
    pub class: usize,
    /// A sample of the data that lies in it.
    pub sample: usize,
    /// Interleaved. A sound has no offset, and its core has a power of 1.
    pub values: Vec<f32>,
    pub rows: usize,
    pub core: Range<usize>,
    /// Of a sound: 1 for rain or a motor, and near 0 for a few knocks.
    pub steadiness: f32,
}

/// `is_held` says which samples validation holds out. No take has both kinds.
pub(super) fn takes(
    windowed: &Windowed,
    labels: &Labels,
    background: usize,
    is_held: &[bool],
) -> Result<Vec<Take>> {
    let (recordings, span) = (&windowed.recordings, windowed.cut.signal.span_samples());
    let (class, place) = (|at: usize| labels.indices()[at] as usize, |at| windowed.places.get(at));
    let is_same_run =
        |a: usize, b: usize| (place(a).stretch, place(a).run) == (place(b).stretch, place(b).run);
    let goes_on = |&a: &usize, &b: &usize| {
        class(a) == background
            && is_same_run(a, b)
            && is_held[a] == is_held[b]
            && place(b).first - place(a).first <= span as isize
    };
    let all = Vec::from_iter(0..is_held.len());
    let parts = Vec::from_iter(all.chunk_by(goes_on).flat_map(|samples| samples.chunks(LONGEST)));
    let windows = all.iter().filter(|&&at| class(at) == background).count();
    let step = (windows * span * recordings.channels).div_ceil(MOST_VALUES);
    let kept = parts
        .par_iter()
        .enumerate()
        .filter(|(at, it)| class(it[0]) != background || at % step == 0);
    let take = |(_, samples): (usize, &&[usize])| {
        let (sample, last) = (samples[0], samples[samples.len() - 1]);
        let (stretch, run) = recordings.at(&place(sample));
        // What no other window of the run has goes with this one.
        let reach = |other: Option<usize>| match other
            .filter(|&it| it < all.len() && is_same_run(sample, it))
        {
            Some(_) => 0,
            None => span as isize,
        };
        let first = (place(sample).first - reach(sample.checked_sub(1)))
            .max(run.rows.start as isize) as usize;
        let end = ((place(last).first + span as isize + reach(Some(last + 1))) as usize)
            .min(run.rows.end);
        let mut values = recordings.read(stretch, first..end)?;
        let mut core = core_of(recordings, &values);
        if recordings.kind == Kind::Sound {
            let margin = (MARGIN * span as f64) as usize;
            if values.len() < 2 * span || class(sample) != background {
                values.truncate(core.end + margin);
                let dropped = values.drain(..core.start.saturating_sub(margin)).len();
                core = core.start - dropped..core.end - dropped;
            }
            let (mean, deviation) = mean_and_deviation(values[core.clone()].iter().copied());
            let gain = if deviation.is_normal() { deviation.recip() } else { 0.0 };
            values.iter_mut().for_each(|value| *value = (*value - mean) * gain);
        }
        // Noise of a power of 1 has a mean size of 0.8.
        let size = values.iter().map(|it| it.abs()).sum::<f32>() / values.len() as f32;
        let (rows, steadiness) =
            (values.len() / recordings.channels, (size / 0.8).min(1.0).powi(4));
        Ok(Take { class: class(sample), sample, rows, values, core, steadiness })
    };
    kept.map(take).collect()
}

/// Removes the events that are far shorter than most of their class, and gives their samples. Once
/// padded, they would teach that stillness is the event.
pub(super) fn take_stubs(takes: &mut Vec<Take>, background: usize) -> Vec<usize> {
    let cores = takes.iter().map(|it| (it.class, it.core.len())).into_group_map();
    let usual: HashMap<_, _> =
        cores.into_iter().map(|(class, all)| (class, quantile(all, 0.5))).collect();
    let is_stub =
        |it: &mut Take| it.class != background && Some(STUB * it.core.len()) < usual[&it.class];
    takes.extract_if(.., is_stub).map(|it| it.sample).collect()
}
