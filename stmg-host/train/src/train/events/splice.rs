//! Splicing takes into what a stream might hold: an event at any offset, amid other things.

use std::ops::Range;

use rand::Rng;
use rand::seq::IndexedRandom;
use stmg_data::signal::Mark;

use super::takes::Take;
use crate::base::random::Random;
use crate::train::augment::signal::{between, turn};

/// The logarithm of the most that a take is faster or slower.
const SPEED: f64 = 0.13;
/// Another microphone: the most of each of the three samples before that it adds or takes off.
const COLOUR: [f32; 3] = [0.6, 0.35, 0.2];
/// In dB: a neighbour beside an event, how far other background and a hiss lie under it, and the
/// whole under full scale.
const NEIGHBOUR_DB: Range<f32> = -8.0..5.0;
const BED_DB: Range<f32> = 3.0..25.0;
const HISS_DB: Range<f32> = 12.0..60.0;
const LEVEL_DB: Range<f32> = 18.0..42.0;
/// How often there is a neighbour, and a bed of background.
const CROWDED: f64 = 0.4;
const BEDDED: f64 = 0.55;
const BEDS_TRIED: usize = 16;
/// The most that a sensor turns about each axis in radians, that its swings grow or shrink, and of
/// other handling that is added.
const TURN: f32 = 0.25;
const GAIN: f32 = 0.25;
const HANDLING: f32 = 0.3;
/// The share of its core that a partial event has.
const PARTIAL: Range<f64> = 0.15..0.45;
/// In spans: how far a whole event may stick out, the longest gap before a neighbour, and how long a
/// sensor takes to move from one take to the next.
const OVERHANG: f64 = 0.03;
const GAP: f64 = 0.2;
const BLEND: f64 = 0.12;

pub(super) struct Splicer<'a> {
    /// The takes of each class.
    pub takes: Vec<Vec<&'a Take>>,
    pub background: usize,
    pub channels: usize,
    pub span: usize,
    /// Only sound has one.
    pub full_scale: Option<f32>,
    pub has_axes: bool,
    /// The share of the usual changes that a take gets.
    pub strength: f32,
}

/// A take at some speed.
struct Played<'a> {
    take: &'a Take,
    speed: f64,
    rows: isize,
    core: Range<isize>,
}

fn decibels(decibels: f32) -> f32 {
    10.0_f32.powf(decibels / 20.0)
}

fn between_ends([a, b]: [isize; 2], random: &mut Random) -> isize {
    random.random_range(a.min(b) as i64..=a.max(b) as i64) as isize
}

impl<'a> Splicer<'a> {
    /// A window that holds all of an event, at any offset.
    pub fn whole(&self, take: &Take, random: &mut Random) -> Vec<f32> {
        let (played, overhang) = (self.played(take, random), self.spans(OVERHANG));
        let ends = [played.core.end - self.span as isize - overhang, played.core.start + overhang];
        self.window(&played, between_ends(ends, random), random)
    }

    /// A window with only its start or only its end: it has not all come yet, or has nearly gone.
    pub fn partial(&self, take: &Take, random: &mut Random) -> Vec<f32> {
        let (played, span) = (self.played(take, random), self.span as isize);
        let Range { start, end } = played.core;
        let kept = (random.random_range(PARTIAL) * (end - start).min(span) as f64) as isize;
        self.window(&played, if random.random() { start + kept - span } else { end - kept }, random)
    }

    /// A window anywhere on some background.
    pub fn other(&self, take: &Take, random: &mut Random) -> Vec<f32> {
        let (played, span) = (self.played(take, random), self.span as isize);
        let middle = between_ends([-span / 3, played.rows + span / 3], random);
        self.window(&played, middle - span / 2, random)
    }

    /// These takes in a row, with pauses, and the events among them.
    pub fn stream(&self, takes: &[&Take], random: &mut Random) -> (Vec<f32>, Vec<Mark>) {
        let (mut values, mut marks) = (Vec::new(), Vec::new());
        for take in takes {
            let played = self.played(take, random);
            let room = |random: &mut Random| match take.class == self.background {
                true => self.spans(random.random_range(0.1..0.5)),
                false => self.spans(random.random_range(0.6..1.2)),
            };
            // The stream starts and ends with a whole window of something else.
            let before = if values.is_empty() { self.span as isize } else { room(random) };
            let after = if take.class == self.background { 0 } else { room(random) };
            let is_crowded = take.class != self.background;
            let part = self.surrounded(
                self.play(&played, 0..played.rows, random),
                [before, after],
                is_crowded,
                random,
            );
            let first = (values.len() / self.channels) as isize + before;
            if take.class != self.background {
                let rows = (first + played.core.start) as usize..(first + played.core.end) as usize;
                marks.push(Mark { rows, class: take.class });
            }
            values = self.joined(values, part, false);
        }
        let values = self.surrounded(values, [0, self.span as isize], false, random);
        (self.finished(values, random), marks)
    }

    fn spans(&self, share: f64) -> isize {
        (share * self.span as f64) as isize
    }

    fn any_background(&self, random: &mut Random) -> &'a Take {
        self.takes[self.background].choose(random).expect("there is background")
    }

    fn played<'t>(&self, take: &'t Take, random: &mut Random) -> Played<'t> {
        let speed = (f64::from(self.strength) * random.random_range(-SPEED..=SPEED)).exp();
        let at = |row: usize| (row as f64 / speed) as isize;
        let rows = at(take.rows).max(1);
        Played {
            take,
            speed,
            rows,
            core: at(take.core.start).min(rows - 1)..at(take.core.end).max(1),
        }
    }

    /// The window from row `first` of a take.
    fn window(&self, played: &Played, first: isize, random: &mut Random) -> Vec<f32> {
        let span = self.span as isize;
        let first = first.clamp(1 - span, played.rows - 1);
        let rows = first.max(0)..(first + span).min(played.rows);
        let around = [rows.start - first, first + span - rows.end];
        let values = self.surrounded(self.play(played, rows, random), around, true, random);
        self.finished(values, random)
    }

    /// Some rows, as another microphone or another hand would give them.
    fn play(
        &self,
        &Played { take, speed, .. }: &Played,
        rows: Range<isize>,
        random: &mut Random,
    ) -> Vec<f32> {
        let (channels, mut within) =
            (self.channels, |most: f32| self.strength * random.random_range(-most..=most));
        let mut values = Vec::with_capacity(rows.len() * channels);
        for row in rows {
            let position = row as f64 * speed;
            let (at, share) = (position as usize, (position - (position as usize) as f64) as f32);
            let near =
                [0, 1, 2, 3].map(|it| (at + it).saturating_sub(1).min(take.rows - 1) * channels);
            values.extend(
                (0..channels)
                    .map(|channel| between(near.map(|at| take.values[at + channel]), share)),
            );
        }
        if self.full_scale.is_some() {
            let [a, b, c] = COLOUR.map(within);
            let padded = [&[0.0; 3], &values[..]].concat();
            let coloured = Vec::from_iter(
                padded.windows(4).map(|it| it[3] + a * it[2] + b * it[1] + c * it[0]),
            );
            let power =
                |values: &[f32]| crate::base::matrix::dot(values, values).max(f32::MIN_POSITIVE);
            let gain = (power(&values) / power(&coloured)).sqrt().min(10.0);
            return coloured.into_iter().map(|value| gain * value).collect();
        }
        let (gain, rest) = (within(GAIN).exp(), &take.values[..channels]);
        values
            .iter_mut()
            .zip(rest.iter().cycle())
            .for_each(|(value, rest)| *value = rest + gain * (*value - rest));
        values
    }

    /// `values` with so many rows before and after: of silence or stillness, or of background.
    fn surrounded(
        &self,
        mut values: Vec<f32>,
        around: [isize; 2],
        is_crowded: bool,
        random: &mut Random,
    ) -> Vec<f32> {
        for (mut left, is_before) in around.into_iter().zip([true, false]) {
            let has_neighbours = is_crowded && random.random_bool(CROWDED);
            while left > 0 {
                let gap = if has_neighbours {
                    self.spans(GAP * random.random::<f64>().powi(2)).min(left)
                } else {
                    left
                };
                let mut parts = vec![vec![0.0; gap as usize * self.channels]];
                left -= gap;
                if left > 0 {
                    let played = self.played(self.any_background(random), random);
                    let (count, spare) = (left.min(played.rows), (played.rows - left).max(0));
                    // What lies next to it is the near end of a brief take, and any part of a long one.
                    let first = match played.rows > 2 * self.span as isize {
                        true => between_ends([0, spare], random),
                        false => spare * isize::from(is_before),
                    };
                    let gain = self
                        .full_scale
                        .map_or(1.0, |_| decibels(random.random_range(NEIGHBOUR_DB)));
                    parts.push(
                        self.play(&played, first..first + count, random)
                            .iter()
                            .map(|it| gain * it)
                            .collect(),
                    );
                    left -= count;
                }
                for (at, mut part) in parts.into_iter().enumerate() {
                    if at == 0 && self.full_scale.is_none() {
                        let edge = if is_before {
                            &values[..self.channels]
                        } else {
                            &values[values.len() - self.channels..]
                        };
                        part.iter_mut().zip(edge.iter().cycle()).for_each(|(to, from)| *to = *from);
                    }
                    values = if is_before {
                        self.joined(part, values, true)
                    } else {
                        self.joined(values, part, false)
                    };
                }
            }
        }
        values
    }

    /// A sensor cannot jump, so the first or else the second is bent to meet the other.
    fn joined(&self, mut first: Vec<f32>, mut second: Vec<f32>, bends_first: bool) -> Vec<f32> {
        let (channels, rows) = (self.channels, self.spans(BLEND).max(1) as usize);
        if self.full_scale.is_none() && !first.is_empty() && !second.is_empty() {
            let jump = Vec::from_iter(
                first[first.len() - channels..].iter().zip(&second).map(|(a, b)| b - a),
            );
            let bend = |sign: f32, (at, row): (usize, &mut [f32])| {
                let share = sign * (1.0 - at as f32 / rows as f32);
                row.iter_mut().zip(&jump).for_each(|(value, jump)| *value += share * jump);
            };
            match bends_first {
                true => {
                    first.rchunks_mut(channels).take(rows).enumerate().for_each(|it| bend(1.0, it))
                }
                false => {
                    second.chunks_mut(channels).take(rows).enumerate().for_each(|it| bend(-1.0, it))
                }
            }
        }
        first.append(&mut second);
        first
    }

    /// With a bed of background under all of it, and at some level or angle.
    fn finished(&self, mut values: Vec<f32>, random: &mut Random) -> Vec<f32> {
        let channels = self.channels;
        if random.random_bool(BEDDED * f64::from(self.strength.min(1.0))) {
            // A long take is a room or a street, and a brief one a word.
            let fitness = |it: &Take| (it.rows.min(4 * self.span) as f32).powi(2) * it.steadiness;
            let beds = (0..BEDS_TRIED).map(|_| self.any_background(random));
            let bed =
                beds.max_by(|a, b| fitness(a).total_cmp(&fitness(b))).expect("some are tried");
            let first = channels
                * random.random_range(0..=bed.rows.saturating_sub(values.len() / channels));
            let (gain, rest) = match self.full_scale {
                Some(_) => (decibels(-random.random_range(BED_DB)), &[0.0][..]),
                None => (random.random_range(0.0..HANDLING), &bed.values[first..][..channels]),
            };
            let rest = rest.repeat(bed.rows - first / channels);
            for part in values.chunks_mut(rest.len()) {
                part.iter_mut()
                    .zip(&bed.values[first..])
                    .zip(&rest)
                    .for_each(|((to, it), rest)| *to += gain * (it - rest));
            }
        }
        let Some(full_scale) = self.full_scale else {
            if self.has_axes {
                turn(&mut values, self.strength * TURN, random);
            }
            return values;
        };
        // From a hiss to a rumble.
        let memory: f32 = random.random_range(-0.5_f32..0.95).max(0.0);
        let hiss = decibels(-random.random_range(HISS_DB)) * (3.0 * (1.0 - memory * memory)).sqrt();
        let (level, mut noise) = (full_scale * decibels(-random.random_range(LEVEL_DB)), 0.0);
        for value in &mut values {
            noise = memory * noise + random.random::<i32>() as f32 / i32::MAX as f32;
            *value = level * (*value + hiss * noise);
        }
        values
    }
}
