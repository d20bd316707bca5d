//! Training a pooled head on windows that are spliced anew for each step.

use std::iter::repeat_n;

use rand::Rng;
use stmg_base::error::Result;
use stmg_base::monitor::Bar;
use stmg_data::signal::{Cut, through_front_end};

use super::splice::Splicer;
use super::takes::Take;
use super::voice::revoiced;
use crate::base::random::{Random, stream};
use crate::train::augment::camera::altered;
use crate::train::classify::entropy::smoothed_cross_entropy;
use crate::train::layers::{Losses, Reader};
use crate::train::network::{Descent, Inputs, Network, Rates, SHARD};

/// Of the windows in a shard: whole events, and partial ones. The rest are background.
const WHOLE: usize = 11;
const PARTIAL: usize = 4;
const SHARDS: usize = 2;
/// A threshold far out in the tail needs scores that are not held down.
const SMOOTHING: f32 = 0.02;

/// What makes a window of a take.
type Splice<'a> = fn(&Splicer<'a>, &Take, &mut Random) -> Vec<f32>;

/// One window of a step.
struct Scene<'a> {
    take: &'a Take,
    splice: Splice<'a>,
    class: usize,
    seed: u64,
}

pub(super) struct Job<'a> {
    pub splicer: Splicer<'a>,
    pub reader: &'a Reader<'a>,
    pub cut: &'a Cut,
    pub seed: u64,
}

impl<'a> Job<'a> {
    /// Gives the network after these steps, and its loss as it went.
    pub fn fit(
        &self,
        network: Network,
        (steps, rates): (usize, Rates),
        bar: &Bar,
    ) -> Result<(Network, Vec<f32>)> {
        let Splicer { ref takes, background, span, .. } = self.splicer;
        let mut shares = vec![WHOLE as f32 / SHARD as f32 / (takes.len() - 1) as f32; takes.len()];
        shares[background] = 1.0 - WHOLE as f32 / SHARD as f32;
        let events = Vec::from_iter(
            takes.iter().filter(|it| it.first().is_some_and(|it| it.class != background)),
        );
        // A long take has more places, but less that is new in each.
        let others = takes[background]
            .iter()
            .flat_map(|&take| repeat_n(take, (4 * take.rows / span).isqrt().max(1)));
        let (others, mut random) =
            (Vec::from_iter(others), stream(self.seed, &format!("{steps} steps")));
        let mut scene = |at: usize| {
            let events = events[random.random_range(0..events.len())];
            let (among, splice): (_, Splice) = match at.checked_sub(WHOLE) {
                None => (events, Splicer::whole),
                Some(..PARTIAL) => (events, Splicer::partial),
                Some(_) => (&others, Splicer::other),
            };
            let take = among[random.random_range(0..among.len())];
            Scene {
                take,
                splice,
                class: if at < WHOLE { take.class } else { background },
                seed: random.random(),
            }
        };

        let (mut descent, mut losses) = (Descent::new(network, steps, rates), Losses::default());
        for _ in 0..steps {
            let scenes = [(); SHARDS].map(|()| Vec::from_iter((0..SHARD).map(&mut scene)));
            let read = |shard: usize, inputs: &mut Inputs| self.read(&scenes[shard], inputs);
            let loss = descent.step(SHARDS, read, |shard, scores| {
                smoothed_cross_entropy(
                    scores,
                    scenes[shard].iter().map(|it| (it.class, 1.0)),
                    (SMOOTHING, &shares),
                )
            })?;
            losses.0.push(loss / (SHARDS * SHARD) as f32);
            bar.advance(1)?;
        }
        Ok((descent.finish(), losses.recorded()))
    }

    fn read(&self, scenes: &[Scene<'a>], inputs: &mut Inputs) -> Result<()> {
        let all = Vec::from_iter(0..scenes.len());
        let mut images = through_front_end(self.cut, &all, |at| {
            let Scene { take, splice, seed, .. } = scenes[at];
            Ok(splice(&self.splicer, take, &mut stream(seed, "")))
        })?;
        if self.cut.signal.log_mel.is_some() {
            images = altered(&images, &all, |at, values| {
                revoiced(
                    &values,
                    self.cut.shape,
                    self.splicer.strength,
                    &mut stream(scenes[at].seed, "voice"),
                )
            })?;
        }
        self.reader.read(&[images], false, inputs)
    }
}
