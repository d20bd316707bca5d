//! Which samples a model was trained on, so that no test counts them.

use std::collections::{BTreeSet, HashMap};

use base64::prelude::{BASE64_STANDARD, Engine};
use rayon::prelude::*;

use super::Runner;
use super::notes::{Fingerprints, Unit};
use stmg_base::error::Result;
use stmg_data::{Dataset, Images, Pixels};

/// Among a million samples on each side, 48 bits match by chance in one test of 280.
const BYTES: usize = 6;
/// Of more samples, only the sum is kept.
const MOST_SAMPLES: usize = 200_000;
/// A sample that changes less often is blank, like digital silence, and recurs in any data.
const FEWEST_CHANGES: usize = 8;
/// Data is the training data itself if the model has seen this share of it.
const NEARLY_ALL: f64 = 0.9;
pub(crate) const MULTIPLIER: u64 = 0x9E37_79B9_7F4A_7C15;

/// Spreads each bit over all of them. Model files hold its results, so it must not change.
pub(crate) fn mix(value: u64) -> u64 {
    let stir = |value: u64| (value ^ value >> 32).wrapping_mul(MULTIPLIER);
    let stirred = stir(stir(value));
    stirred ^ stirred >> 32
}

/// A hash of each sample's values. A blank one has none.
fn hashes(images: &Images) -> Vec<Option<u64>> {
    fn of<T: Copy + Into<f32> + Sync>(all: &[T], images: &Images) -> Vec<Option<u64>> {
        let (size, channels) = (images.shape().values(), images.shape().channels);
        let hash = |values: &[T]| {
            let bits = || values.iter().map(|&value| (value.into() + 0.0).to_bits());
            let changes = bits().zip(bits().skip(channels)).filter(|(a, b)| a != b);
            let needed = FEWEST_CHANGES.min((size - channels) / 2);
            let add =
                |sum: u64, bits| (sum.rotate_left(29) ^ u64::from(bits)).wrapping_mul(MULTIPLIER);
            (changes.take(needed).count() == needed)
                .then(|| mix(bits().fold(1, add)) >> (64 - 8 * BYTES))
        };
        all.par_chunks(size).map(hash).collect()
    }
    match images.pixels() {
        Pixels::U8(values) => of(values, images),
        Pixels::F32(values) => of(values, images),
    }
}

fn sum(hashes: &[Option<u64>]) -> u64 {
    hashes.iter().flatten().fold(0_u64, |sum, &hash| sum.wrapping_add(hash)) % (1 << (8 * BYTES))
}

impl Fingerprints {
    /// `chance` is how many twins a new sample has among these by chance.
    pub fn of(images: &Images, chance: f64) -> Self {
        let all = hashes(images);
        let kept = all.iter().flatten().copied().filter(|_| all.len() <= MOST_SAMPLES);
        Self { each: encoded(kept.collect()), sum: sum(&all), chance }
    }

    /// The same, and these samples too.
    pub fn and(&self, images: &Images) -> Self {
        let all = self.hashes().into_iter().chain(hashes(images).into_iter().flatten());
        Self { each: encoded(all.collect()), ..self.clone() }
    }

    /// How many of these samples are among them.
    pub fn count_in(&self, images: &Images) -> usize {
        count(&self.find(&hashes(images)))
    }

    fn hashes(&self) -> BTreeSet<u64> {
        let bytes = BASE64_STANDARD.decode(&self.each).unwrap_or_default();
        let number = |bytes: &[u8]| bytes.iter().rfold(0, |all, &byte| all << 8 | u64::from(byte));
        bytes.chunks_exact(BYTES).map(number).collect()
    }

    /// Which of the samples with these hashes are among them.
    fn find(&self, hashes: &[Option<u64>]) -> Vec<bool> {
        let known = self.hashes();
        let found =
            Vec::from_iter(hashes.iter().map(|it| it.is_some_and(|it| known.contains(&it))));
        // Columns that go together repeat more often than their chance says.
        let luck =
            if self.chance > 0.0 { 3.0 * self.chance * hashes.len() as f64 + 2.0 } else { 0.0 };
        if self.sum != 0 && self.sum == sum(hashes) {
            vec![true; hashes.len()]
        } else if count(&found) as f64 > luck {
            found
        } else {
            vec![false; hashes.len()]
        }
    }
}

fn encoded(hashes: BTreeSet<u64>) -> String {
    let bytes = hashes.iter().flat_map(|hash| hash.to_le_bytes().into_iter().take(BYTES));
    BASE64_STANDARD.encode(Vec::from_iter(bytes))
}

fn count(flags: &[bool]) -> usize {
    flags.iter().filter(|&&flag| flag).count()
}

/// What some data has in common with a model's training data. By default, nothing.
#[derive(Clone, Debug, Default)]
pub(crate) struct Overlap {
    is_seen: Vec<bool>,
    /// The cases that training had.
    pub cases: usize,
    /// Whether the data is the training data, so that nothing would be left to test on.
    pub is_whole: bool,
}

impl Overlap {
    /// Whether a test counts this sample.
    pub fn counts(&self, sample: usize) -> bool {
        self.is_whole || self.is_seen.get(sample) != Some(&true)
    }
}

/// Windows overlap, and training may have skipped some, so a run of them is seen whole or not at all.
fn spread_over_runs(is_seen: &mut [bool], hashes: &[Option<u64>], data: &Dataset) {
    let Some(windowed) = data.windowed() else { return };
    let run = |sample: usize| {
        let place = windowed.places.get(sample);
        match windowed.recordings.are_scored_whole() {
            true => [windowed.recording(sample), 0],
            false => [place.stretch, place.run],
        }
    };
    let mut runs = HashMap::new();
    for sample in (0..hashes.len()).filter(|&at| hashes[at].is_some()) {
        let [seen, all] = runs.entry(run(sample)).or_insert([0, 0]);
        (*seen, *all) = (*seen + usize::from(is_seen[sample]), *all + 1);
    }
    for (sample, is_seen) in is_seen.iter_mut().enumerate() {
        *is_seen = runs.get(&run(sample)).map_or(*is_seen, |&[seen, all]| seen >= all.min(2));
    }
}

impl Runner<'_> {
    /// Finds the training samples in `data`, and says so. A file without notes knows of none.
    pub(crate) fn overlap(&self, data: &Dataset) -> Result<Overlap> {
        let Some(fingerprints) = &self.model().notes().fingerprints else {
            return Ok(Overlap::default());
        };
        let mut all = Vec::with_capacity(data.len());
        for range in self.chunks(data.len()) {
            self.context().monitor.check()?;
            all.extend(hashes(&data.read(range)?));
        }
        let mut is_seen = fingerprints.find(&all);
        spread_over_runs(&mut is_seen, &all, data);
        let (cases, unit) = (data.cases(), Unit::of(data).name());
        let seen = Vec::from_iter(cases.iter().map(|case| case.start).filter(|&at| is_seen[at]));
        let Some(&first) = seen.first() else { return Ok(Overlap::default()) };
        let (found, total) = (seen.len(), cases.len());
        let is_whole = found == total
            || found as f64 >= NEARLY_ALL * total as f64 && self.model().knows_all_of(data);
        let outcome = if is_whole {
            "so this is no test: the figures say nothing of new data".into()
        } else {
            format!("so the test leaves them out; the first is {}", data.case_name(first))
        };
        self.context().warn(format_args!(
            "{found} of {total} test {unit} are also in the training data, {outcome}"
        ));
        Ok(Overlap { is_seen, cases: found, is_whole })
    }
}

#[cfg(test)]
#[test]
fn blank_samples_and_rows_that_chance_repeats_are_not_seen() {
    let images = |values: Vec<u8>, shape| Images::new(shape, Pixels::U8(values)).unwrap();
    let picture = stmg_core::Shape::new(4, 4, 1);
    let known = Fingerprints::of(&images([0; 16].into_iter().chain(0..32).collect(), picture), 0.0);
    let asked = images([0; 16].into_iter().chain(16..48).collect(), picture);
    assert_eq!(known.find(&hashes(&asked)), [false, true, false]);

    let switches = |values: &[u8]| images(values.repeat(9), stmg_core::Shape::new(1, 1, 1));
    let known = Fingerprints::of(&switches(&[0, 1]), 9.0);
    let seen = |values| count(&known.find(&hashes(&switches(values))));
    assert_eq!([seen(&[0, 1, 1]), seen(&[1, 0])], [0, 18]);
}
