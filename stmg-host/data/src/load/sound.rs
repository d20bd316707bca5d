//! Sound files, brought to one rate.

use std::path::Path;

use itertools::Itertools;
use rayon::prelude::*;
use stmg_base::error::{Error, Result};

use super::failures::for_all;
use super::{clips, windows};
use crate::interpret::listing::{Item, Listing};
use crate::interpret::order::Order;
use crate::read::sound::Sound;
use crate::signal::rates::{self, Converter};
use crate::signal::{Kind, Recordings, Spool, Stretch, Track};
use crate::{Dataset, Interpretation, OpenOptions};

/// The rate of most microphones on small devices, and all that speech needs.
const USUAL_RATE: f64 = 16_000.0;
const LEAST_RATE: f64 = 500.0;
/// A recording under this share of a rate lacks tones that a model of that rate may rely on.
pub(super) const FULL_BAND: f64 = 0.9;

struct Decoded {
    track: Track,
    is_cut_short: bool,
    has_surplus: bool,
    is_silent: bool,
    peak: f32,
}

pub fn load(
    listing: &Listing,
    mut meaning: Interpretation,
    options: &OpenOptions,
) -> Result<Dataset> {
    let (items, names) = (&listing.items, || listing.items.iter().map(|item| item.name.as_path()));
    let header = |file| Sound::open(file).map(|sound| (sound.rate, sound.channels));
    let headers = for_all(names(), items.par_iter().map(|it| header(it.file().place())).collect())?;
    let rates = || headers.iter().map(|&(rate, _)| rate).sorted();
    let own_rates = Vec::from_iter(headers.iter().map(|&(rate, _)| rate));
    let lowest = f64::from(lowest_common_rate(items, &own_rates));
    let rate = options.wanted_rate().unwrap_or(lowest.min(USUAL_RATE)).round();
    if rate < LEAST_RATE && options.fit.is_none() {
        let cause = format!("must be at least {LEAST_RATE} for sound, and is {rate}");
        return Err(Error::setting("rate_hz", cause));
    }
    let rate = if rate < LEAST_RATE { lowest } else { rate };
    let recorded_hz = match options.fit {
        None => Some(lowest as u32).filter(|_| lowest < rate),
        Some(_) => options.expected.reading.recorded_hz,
    };
    check_bandwidth(items, &own_rates, recorded_hz.map_or(rate, f64::from), options)?;

    let spool = Spool::new()?;
    let decoded = items.par_iter().map(|item| decode(item.file().place(), rate, &spool, options));
    let decoded = for_all(names(), decoded.collect::<Result<_>>()?)?;
    let full_scale = options.expected.cut.and_then(|cut| Some(cut.signal.log_mel?.full_scale));
    let is_clipped = |it: &Decoded| full_scale.is_some_and(|most| it.peak > 2.0 * most);
    if let Some((at, most)) = decoded.iter().position(is_clipped).zip(full_scale) {
        let peak = decoded[at].peak;
        let cause =
            format!("reaches {peak}, far past the model's full scale of {most}; scale it down");
        return Err(Error::file(&items[at].name, cause));
    }
    let mut warn = |what: &str, is_so: &dyn Fn(usize) -> bool| {
        let found = (0..items.len()).filter(|&at| is_so(at));
        meaning.warn_of(what, found.map(|at| items[at].name.display()));
    };
    warn("truncated or damaged, and read as far as it goes", &|at| decoded[at].is_cut_short);
    warn(
        "much longer than its header says, and read only that far; if the recorder was cut off, \
         repair the header",
        &|at| decoded[at].has_surplus,
    );
    warn("wholly silent, once any channels are mixed", &|at| decoded[at].is_silent);
    let others = rates().filter(|&own| f64::from(own) != rate).dedup_with_count();
    let others = others.map(|(count, own)| format!("{count} at {own} Hz"));
    meaning.note_of(format_args!("Converted to {rate} Hz"), others);
    if let mixed @ 1.. = headers.iter().filter(|&&(_, channels)| channels > 1).count() {
        meaning.note(format_args!("Mixed down to one channel: {mixed}"));
    }

    let stretches = decoded.into_iter().enumerate().map(|(at, it)| Stretch::whole(at, it.track, 1));
    let mut recordings =
        Recordings::new(Kind::Sound, rate, 1, listing.names(), stretches.collect());
    listing.labels(&mut meaning, options)?.iter().for_each(|labels| recordings.label(labels));
    let clock =
        |at: usize| clips::Clock { own_rate: Some(headers[at].0.into()), rate, origin: None };
    let recordings = clips::annotated(recordings, listing, (clock, false), &mut meaning, options)?;
    let mut dataset = windows::cut(recordings, Order::Given(true), meaning, options)?;
    dataset.reading.recorded_hz = recorded_hz;
    Ok(dataset)
}

/// The slow files that a class of this size can have without being known by their recorder.
fn rare_among(files: usize) -> usize {
    (files / 5).max(1)
}

/// The lowest rate that is no rare exception in some class. At that one all have the same
/// bandwidth, so that no class is known by its recorder.
fn lowest_common_rate(items: &[Item], rates: &[u32]) -> u32 {
    let of_class = |own: Vec<u32>| {
        let rare = rare_among(own.len());
        own.into_iter().sorted().nth(rare)
    };
    let classes = items.iter().map(|item| &item.label).zip(rates.iter().copied()).into_group_map();
    let all = rates.iter().sorted().nth(rates.len() / 2).copied();
    classes.into_values().filter_map(of_class).chain(all).min().unwrap_or_default()
}

/// Refuses a recording that lacks high tones, unless it is only one of a class's many in training.
fn check_bandwidth(items: &[Item], rates: &[u32], rate: f64, options: &OpenOptions) -> Result<()> {
    let is_for_filters = options.follows_training() && options.ignores_labels();
    let sizes = items.iter().counts_by(|item| &item.label);
    let mut slow = items.iter().zip(rates).filter(|&(_, &own)| f64::from(own) < FULL_BAND * rate);
    let counts = slow.clone().counts_by(|(item, _)| &item.label);
    let is_rare = |class: &String| sizes[class] > 2 && counts[class] <= rare_among(sizes[class]);
    let is_harmless = |class| is_for_filters || options.is_for_training() && is_rare(class);
    let Some((item, own)) = slow.find(|&(item, _)| !is_harmless(&item.label)) else {
        return Ok(());
    };
    let cause = format!(
        "has a rate of {own} Hz, so it lacks the high tones of a model at {rate} Hz. Leave it out \
         with `exclude`, or train with `rate_hz` {own}"
    );
    Err(Error::file(&item.name, cause))
}

/// The inner error is the file's own fault.
fn decode(
    file: &Path,
    rate: f64,
    spool: &Spool,
    options: &OpenOptions,
) -> Result<Result<Decoded, String>> {
    let opened = Sound::open(file);
    let mut sound = match opened.and_then(|own| rates::check(own.rate.into(), rate).map(|()| own)) {
        Ok(sound) => sound,
        Err(cause) => return Ok(Err(cause)),
    };
    let mut converter = Converter::new(sound.rate.into(), rate, 1, spool.writer());
    let (mut count, mut first, mut is_silent, mut peak) = (0, None, true, 0.0_f32);
    loop {
        options.monitor.check()?;
        let block = match sound.next_block() {
            Ok(Some(block)) => block,
            Ok(None) => break,
            Err(cause) => return Ok(Err(cause)),
        };
        is_silent &= block.iter().all(|&sample| sample == *first.get_or_insert(sample));
        peak = block.iter().fold(peak, |peak, sample| peak.max(sample.abs()));
        count += block.len() as u64;
        converter.write(block)?;
    }
    let is_cut_short = sound.promised.is_some_and(|promised| count < promised);
    let has_surplus = sound.has_surplus;
    Ok(match count {
        0 if is_cut_short => Err("is truncated: it ends before its first sample".into()),
        0 => Err("is empty: it holds no samples".into()),
        _ => Ok(Decoded {
            track: converter.finish()?.finish()?,
            is_cut_short,
            has_surplus,
            is_silent,
            peak,
        }),
    })
}
