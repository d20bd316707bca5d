//! WAV and FLAC files: one, a flat folder, or a folder for each class.

use std::collections::BTreeMap;
use std::path::Path;

use rayon::prelude::*;

use super::folders::{self, FileFormat, Listing};
use super::{Candidate, Parts, for_all};
use crate::facts::some_of;
use crate::read::sound::Sound;
pub(super) use crate::read::sound::is_sound;
use crate::signal::rates::{self, Converter};
use crate::signal::spool::{Spool, Track};
use crate::signal::{self, Kind, Order, Recordings, Stretch};
use crate::{Dataset, OpenOptions};
use stmg_base::error::{Error, Result};

/// The rate of most microphones on small devices, and all that speech needs.
const USUAL_RATE: f64 = 16_000.0;
const LEAST_RATE: f64 = 500.0;

pub(super) fn find(candidate: &Candidate) -> Result<Option<Parts>> {
    let [sounds, images] = folders::census(candidate.path, [is_sound, super::photos::is_image]);
    let hears = candidate.options.cut.is_some_and(|cut| cut.signal.log_mel.is_some());
    if sounds <= images && !hears {
        return Ok(None);
    }
    folders::find(candidate, FileFormat { is_sample: is_sound, open })
}

struct Decoded {
    track: Track,
    is_cut_short: bool,
    has_surplus: bool,
    is_silent: bool,
    peak: f32,
}

fn open(listing: &Listing, options: &OpenOptions) -> Result<Dataset> {
    let files = &listing.files;
    let header = |file| Sound::open(file).map(|sound| (sound.rate, sound.channels));
    let headers = for_all(files, files.par_iter().map(|file| header(file)).collect())?;
    let mut counts = BTreeMap::new();
    headers.iter().for_each(|&(rate, _)| *counts.entry(rate).or_insert(0) += 1);
    // At the lowest rate all have the same bandwidth, so that no class is known by its recorder.
    let lowest = counts.keys().next().map_or(USUAL_RATE, |&rate| f64::from(rate));
    let rate = signal::wanted_rate(options)?.unwrap_or(lowest.min(USUAL_RATE)).round();
    if rate < LEAST_RATE && options.fit.is_none() {
        let cause = format!("must be at least {LEAST_RATE} for sound, and is {rate}");
        return Err(Error::setting("rate_hz", cause));
    }
    let rate = if rate < LEAST_RATE { lowest } else { rate };

    let spool = Spool::new()?;
    let decoded = files.par_iter().map(|file| decode(file, rate, &spool, options));
    let decoded = for_all(files, decoded.collect::<Result<_>>()?)?;
    let named = |is_so: &dyn Fn(usize) -> bool| {
        let names = (0..files.len()).filter(|&at| is_so(at)).map(|at| files[at].display());
        Some(some_of(names)).filter(|names| !names.is_empty())
    };
    let full_scale = options.cut.and_then(|cut| Some(cut.signal.log_mel?.full_scale));
    let warnings = [
        ("truncated or damaged, and read as far as it goes", named(&|at| decoded[at].is_cut_short)),
        (
            "much longer than its header says, and read only that far; if the recorder was cut off, \
             repair the header",
            named(&|at| decoded[at].has_surplus),
        ),
        (
            "far past the model's full scale, and so clipped; scale it down",
            named(&|at| full_scale.is_some_and(|most| decoded[at].peak > 2.0 * most)),
        ),
        ("wholly silent, once any channels are mixed", named(&|at| decoded[at].is_silent)),
        (
            &*format!("recorded at less than the model's {rate} Hz, so its high tones are missing"),
            named(&|at| f64::from(headers[at].0) < rate),
        ),
    ]
    .map(|(what, names)| Some(format!("{what}: {}", names?)));

    let labels = listing.labels.as_ref();
    let stretches = decoded.into_iter().enumerate().map(|(at, Decoded { track, .. })| {
        Stretch::whole(at, track, 1, labels.map(|labels| labels.indices()[at]))
    });
    let recordings = Recordings {
        kind: Kind::Sound,
        rate,
        channels: 1,
        names: files.clone(),
        stretches: stretches.collect(),
        classes: labels.map_or(Vec::new(), |labels| labels.classes().into()),
        groups: Vec::new(),
    };
    let mut dataset = signal::open(&listing.root, recordings, Order::Given(true), options)?;
    warnings.iter().flatten().for_each(|warning| dataset.warn(warning));
    counts.retain(|&own, _| f64::from(own) != rate);
    if !counts.is_empty() {
        let others = some_of(counts.iter().map(|(own, count)| format!("{count} at {own} Hz")));
        dataset.remark(format_args!("Recordings converted to {rate} Hz: {others}"));
    }
    if let mixed @ 1.. = headers.iter().filter(|&&(_, channels)| channels > 1).count() {
        dataset.remark(format_args!("Recordings mixed down to one channel: {mixed}"));
    }
    Ok(dataset)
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
