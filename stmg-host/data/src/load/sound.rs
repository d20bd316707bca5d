//! Sound files, brought to one rate.

use std::path::Path;

use itertools::Itertools;
use rayon::prelude::*;
use stmg_base::error::{Error, Result};

use super::failures::for_all;
use super::{clips, windows};
use crate::interpret::listing::Listing;
use crate::interpret::order::Order;
use crate::read::sound::Sound;
use crate::signal::rates::{self, Converter};
use crate::signal::{Kind, Recordings, Spool, Stretch, Track};
use crate::{Dataset, Interpretation, OpenOptions};

/// The rate of most microphones on small devices, and all that speech needs.
const USUAL_RATE: f64 = 16_000.0;
const LEAST_RATE: f64 = 500.0;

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
    // At the lowest rate all have the same bandwidth, so that no class is known by its recorder.
    let lowest = rates().next().map_or(USUAL_RATE, f64::from);
    let rate = options.wanted_rate().unwrap_or(lowest.min(USUAL_RATE)).round();
    if rate < LEAST_RATE && options.fit.is_none() {
        let cause = format!("must be at least {LEAST_RATE} for sound, and is {rate}");
        return Err(Error::setting("rate_hz", cause));
    }
    let rate = if rate < LEAST_RATE { lowest } else { rate };

    let spool = Spool::new()?;
    let decoded = items.par_iter().map(|item| decode(item.file().place(), rate, &spool, options));
    let decoded = for_all(names(), decoded.collect::<Result<_>>()?)?;
    let mut warn = |what: &str, is_so: &dyn Fn(usize) -> bool| {
        let found = (0..items.len()).filter(|&at| is_so(at));
        meaning.warn_of(what, found.map(|at| items[at].name.display()));
    };
    let full_scale = options.expected.cut.and_then(|cut| Some(cut.signal.log_mel?.full_scale));
    warn("truncated or damaged, and read as far as it goes", &|at| decoded[at].is_cut_short);
    warn(
        "much longer than its header says, and read only that far; if the recorder was cut off, \
         repair the header",
        &|at| decoded[at].has_surplus,
    );
    warn("far past the model's full scale, and so clipped; scale it down", &|at| {
        full_scale.is_some_and(|most| decoded[at].peak > 2.0 * most)
    });
    warn("wholly silent, once any channels are mixed", &|at| decoded[at].is_silent);
    let slow =
        format!("recorded at less than the model's {rate} Hz, so its high tones are missing");
    warn(&slow, &|at| f64::from(headers[at].0) < rate);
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
    let recordings = clips::annotated(recordings, listing, clock, &mut meaning, options)?;
    windows::cut(recordings, Order::Given(true), meaning, options)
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
        _ => Ok(Decoded { track: converter.finish()?, is_cut_short, has_surplus, is_silent, peak }),
    })
}
