//! Several models on the same labelled data, and whether their differences are more than chance.

use std::collections::BTreeMap;

use stmg_core::Prediction;

use super::chance::by_chance;
use crate::model::{EventScore, Footprint, Runner, labels_among};
use crate::train::Scenes;
use stmg_base::error::{Error, Result};
use stmg_data::Dataset;

/// A difference that chance gives less often than this is taken for real.
const RARE: f64 = 0.05;
/// Look-alikes are sought in data of up to this many values, which takes all of it in memory.
const MOST_VALUES: usize = 1 << 29;

/// One model of a [`Comparison`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Compared {
    /// From 0 to 1, of the model as it was given, f32 or int8.
    pub accuracy: f64,
    /// What it was tested on: samples, the windows of logs, or clips of sound.
    pub samples: usize,
    /// How its events did, where those are what it is tested by.
    pub events: Option<EventScore>,
    /// What that same form of it takes.
    pub footprint: Footprint,
    /// The work for one answer.
    pub multiply_adds: u64,
    /// How often chance alone would put it so far from the best, allowing for every pair of
    /// models that could have been compared. The best has none.
    pub p_value: Option<f64>,
}

impl Compared {
    /// Whether it is behind the best by more than chance.
    pub fn is_worse(&self) -> bool {
        self.p_value.is_some_and(|p_value| p_value < RARE)
    }
}

/// The outcome of [`compare`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Comparison {
    /// In the order that they were given.
    pub models: Vec<Compared>,
    /// What the test counts as independent: groups, recordings, runs of a log, or distinct scenes.
    pub scenes: usize,
}

/// For each scene, its cases and how many of them were right.
type Tally = BTreeMap<String, [f64; 2]>;

/// Tests each model on the same data, which has been opened for each with
/// [`OpenOptions::for_model`](stmg_data::OpenOptions::for_model).
pub fn compare(entries: &[(&Runner, &Dataset)]) -> Result<Comparison> {
    let Some(&(leader, first)) = entries.first() else {
        return Err(Error::setting("models", "must be one or more"));
    };
    let is_timed = entries.iter().any(|(_, data)| data.windowed().is_some());
    let counts_events = leader.model().counts_events_in(first);
    for &(runner, data) in entries {
        runner.classes()?;
        if runner.model().counts_events_in(data) != counts_events {
            let cause = "cannot be set beside the first model on this data: only one is tested by its events";
            return Err(Error::file(runner.model().path(), cause));
        } else if !counts_events {
            labels_among(data, runner.model().class_names())?;
        }
        if if is_timed { data.recorded().is_none() } else { data.len() != first.len() } {
            let cause = format!("takes other samples of {} than the rest", data.path().display());
            return Err(Error::file(runner.model().path(), cause));
        }
    }
    let scenes = (!is_timed).then(|| scenes_of(first)).transpose()?;
    let tallies = entries.iter().map(|(runner, data)| match counts_events {
        true => tally_of_events(runner, data).map(|(tally, score)| (tally, Some(score))),
        false => tally(runner, data, scenes.as_ref()).map(|tally| (tally, None)),
    });
    let (tallies, events): (Vec<_>, Vec<_>) = tallies.collect::<Result<_>>()?;

    let total = |tally: &Tally, at: usize| tally.values().map(|counts| counts[at]).sum::<f64>();
    let accuracy = |tally: &Tally| total(tally, 1) / total(tally, 0).max(1.0);
    let accuracy = |at: usize| events[at].map_or(accuracy(&tallies[at]), |it| it.accuracy());
    let is_better = |best, at: usize| accuracy(at) > accuracy(best);
    let best = (0..entries.len()).fold(0, |best, at| if is_better(best, at) { at } else { best });
    let pairs = (entries.len() * (entries.len() - 1) / 2) as f64;
    let compared = |(at, tally): (usize, &Tally)| Compared {
        accuracy: accuracy(at),
        events: events[at],
        samples: events[at].map_or(total(tally, 0) as usize, |it| it.expected),
        footprint: entries[at].0.model().footprint(),
        multiply_adds: entries[at].0.model().multiply_adds(),
        p_value: (at != best).then(|| (pairs * by_chance(leads(&tallies[best], tally))).min(1.0)),
    };
    let models = tallies.iter().enumerate().map(compared).collect();
    Ok(Comparison { models, scenes: tallies[best].len() })
}

fn scenes_of(data: &Dataset) -> Result<Scenes> {
    Ok(match data.groups() {
        Some(groups) => Scenes::numbered(groups.indices()),
        None if data.len() * data.shape().values() > MOST_VALUES => Scenes::numbered(0..data.len()),
        None => Scenes::of(data, &data.read(0..data.len())?),
    })
}

/// Without `scenes`, the samples are windows, and each model may cut its own.
fn tally(runner: &Runner, data: &Dataset, scenes: Option<&Scenes>) -> Result<Tally> {
    let scene = |sample: usize| match (scenes, data.groups(), data.recorded()) {
        (Some(scenes), ..) => scenes.indices()[sample].to_string(),
        (_, Some(groups), _) => groups.classes()[groups.indices()[sample] as usize].clone(),
        (_, _, Some(log)) if !log.recordings.are_scored_whole() => {
            format!("{} {}", log.places.get(sample).stretch, log.places.get(sample).run)
        }
        _ => data.case_name(sample),
    };
    let (labels, mut tally) = (labels_among(data, runner.model().class_names())?, Tally::new());
    runner.each_case("Testing", data, |sample, scores| {
        let [cases, right] = tally.entry(scene(sample)).or_default();
        *cases += 1.0;
        *right += f64::from(Prediction::from_scores(scores).class == labels[sample] as usize);
    })?;
    Ok(tally)
}

/// Each label is a scene, and so are the false events of each minute.
fn tally_of_events(runner: &Runner, data: &Dataset) -> Result<(Tally, EventScore)> {
    let (streams, mut tally) = (runner.listen(data, &<_>::default(), false)?, Tally::new());
    let minute = runner.model().signal().map_or(0, |it| (60.0 * it.rate) as usize).max(1000);
    for (index, stream) in streams.iter().enumerate() {
        for (mark, &is_caught) in stream.tally.marks.iter().zip(&stream.tally.is_caught) {
            tally.insert(
                format!("{index} at {}", mark.rows.start - stream.padding),
                [1.0, is_caught.into()],
            );
        }
        let minutes = stream.stretch.rows() / minute;
        tally.extend((0..=minutes).map(|at| (format!("{index} in {at}"), [1.0, 0.0])));
        for event in &stream.tally.false_events {
            let at = (event.start as usize / minute).min(minutes);
            tally.entry(format!("{index} in {at}")).or_default()[1] -= 1.0;
        }
    }
    Ok((tally, streams.iter().map(|it| it.tally.score()).sum()))
}

/// How many cases `a` is ahead by in each scene that both have.
fn leads(a: &Tally, b: &Tally) -> impl Iterator<Item = f64> {
    a.iter().filter_map(|(scene, &[a_cases, a_right])| {
        let &[b_cases, b_right] = b.get(scene)?;
        Some((a_right / a_cases - b_right / b_cases) * a_cases.midpoint(b_cases))
    })
}
