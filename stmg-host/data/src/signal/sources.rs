//! From what a reader has found to a data set of windows.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::cut::{Asked, Cut, Placing};
use super::recordings::{Kind, Recordings, Run, Stretch};
use super::spool::Spool;
use super::{Length, Order};
use crate::{Dataset, Images, Labels, OpenOptions, Pixels, groups};
use stmg_base::error::{Error, Result};

/// The rows of an array that are read at a time.
const ARRAY_ROWS: usize = 1 << 12;

/// The rate that recordings must be brought to, if the model or the user has fixed one.
pub(crate) fn wanted_rate(options: &OpenOptions) -> Result<Option<f64>> {
    if options.rate_hz.is_some_and(|rate| !(1e-6..=1e7).contains(&rate)) {
        return Err(Error::setting("rate_hz", "must be above 0, and at most 10 MHz"));
    }
    // The shortest decimal that a model's rate stands for is the rate that it was given.
    let own = |cut: Cut| cut.signal.rate.to_string().parse().ok().filter(|&rate: &f64| rate > 0.0);
    Ok(options.cut.and_then(own).or(options.rate_hz))
}

/// Whether the user, the model or the training data wants windows.
pub(crate) fn is_asked_for(options: &OpenOptions) -> bool {
    match options.cut {
        Some(cut) => cut.placing != Placing::Rows,
        None => {
            let is_stated =
                options.span.is_some() || options.hop.is_some() || options.rate_hz.is_some();
            is_stated && options.fit.is_none() && options.span != Some(Length::Rows(1))
        }
    }
}

/// The recordings in the windows of a model or a training set, or else in those that suit them.
pub(crate) fn open(
    path: &Path,
    mut recordings: Recordings,
    order: Order,
    options: &OpenOptions,
) -> Result<Dataset> {
    if recordings.groups.is_empty()
        && let Some(groups) = groups::of_files(&recordings.names, path, options)?
    {
        for stretch in &mut recordings.stretches {
            let group = Some(groups.indices()[stretch.recording]);
            stretch.runs.iter_mut().for_each(|run| run.group = group);
        }
        recordings.groups = groups.classes().into();
    }
    if let Some(unpacked) = &options.unpacked {
        recordings.names.iter_mut().for_each(|name| *name = unpacked.shown_path(name));
    }
    let empty = Images { shape: Cut::rows(1).shape, pixels: Pixels::F32(Vec::new()) };
    let mut dataset = Dataset::new(path, empty);
    order.remark().into_iter().for_each(|remark| dataset.remark(remark));
    cut_into(dataset, recordings, order, options)
}

fn cut_into(
    dataset: Dataset,
    recordings: Recordings,
    order: Order,
    options: &OpenOptions,
) -> Result<Dataset> {
    let asked = Asked { span: options.span, hop: options.hop };
    let misfit = |what: String| {
        let found = if recordings.kind == Kind::Sound { "is sound" } else { "holds signals" };
        Error::file(dataset.path(), format!("{found}, but the model takes {what}"))
    };
    if options.size.is_some() {
        return Err(Error::setting("size", "is for images; the length of a window is `span`"));
    }
    if options.span.is_some() && options.fit.is_some() && !options.follows_training {
        return Err(Error::setting("span", "is fixed by the model"));
    }
    let cut = match (options.cut, options.fit) {
        (Some(cut), _) if options.follows_training => cut,
        (Some(cut), _) => cut.at_hop(asked.hop)?,
        (None, None) if order.matters() => Cut::usual(&recordings, asked)?,
        (None, None) => Cut::rows(recordings.channels),
        (None, Some((shape, _))) if shape.values() == shape.channels => Cut::rows(shape.channels),
        (None, Some((shape, _))) => return Err(misfit(format!("images of {shape}"))),
    };
    if recordings.kind == Kind::Sound && cut.signal.log_mel.is_none() {
        return Err(misfit(format!("a table with {} columns", cut.signal.channels)));
    }
    if cut.signal.channels != recordings.channels {
        let (wanted, found) = (cut.signal.channels, recordings.channels);
        let cause = format!("has {found} channels, but the model takes {wanted}");
        return Err(Error::file(dataset.path(), cause));
    }
    dataset.cut_from(Arc::new(recordings), cut, asked, options.fit.is_none() || options.retrains)
}

/// Takes an array for recordings, if its layout, the user or the model says that it runs in time.
/// Each sample is one; plain vectors are the rows of a single one.
pub(crate) fn of_array(dataset: Dataset, options: &OpenOptions) -> Result<Dataset> {
    let is_timed = options.layout.as_ref().is_some_and(|letters| letters.contains(['t', 'T']));
    let is_wanted = is_asked_for(options) || is_timed && options.fit.is_none();
    if dataset.recorded().is_some() || !is_wanted {
        return Ok(dataset);
    }
    let (shape, wanted) = (dataset.shape(), options.cut.map(|cut| cut.signal.channels));
    let (channels, are_rows) = match (shape.height, shape.width, shape.channels) {
        (1, _, channels) if is_timed => (channels, false),
        (1, 1, channels) if wanted.is_none_or(|wanted| wanted == channels) => (channels, true),
        // Without a layout, (n, time) has been read as vectors, and (n, time, channels) as images.
        (1, 1, _) if wanted == Some(1) => (1, false),
        (_, width, 1) if wanted == Some(width) && dataset.source.file(0).is_none() => {
            (width, false)
        }
        (1, _, channels) if wanted == Some(channels) => (channels, false),
        _ => {
            let cause = format!(
                "holds samples of {shape}, which are no signal; windows are cut from sound, logs, \
                 and arrays with a `layout` such as ntc or nct"
            );
            return Err(Error::file(dataset.path(), cause));
        }
    };
    let size = if are_rows { dataset.len() } else { 1 };
    let of = |labels: Option<&Labels>, at: usize| Some(labels?.indices()[at]);
    let (spool, mut stretches, mut names) = (Spool::new()?, Vec::new(), Vec::new());
    for first in (0..dataset.len()).step_by(size) {
        let (mut writer, mut runs) = (spool.writer(), Vec::<Run>::new());
        for at in (first..first + size).step_by(ARRAY_ROWS) {
            match dataset.read(at..(first + size).min(at + ARRAY_ROWS))?.pixels {
                Pixels::F32(values) => writer.write(&values)?,
                Pixels::U8(bytes) => {
                    writer.write(&Vec::from_iter(bytes.into_iter().map(f32::from)))?
                }
            }
        }
        let each = shape.values() / channels;
        for (row, at) in (0..).step_by(each).zip(first..first + size) {
            let (class, group) = (of(dataset.labels(), at), of(dataset.groups(), at));
            match runs.last_mut().filter(|run| (run.class, run.group) == (class, group)) {
                Some(run) => run.rows.end += each,
                None => runs.push(Run { rows: row..row + each, class, group }),
            }
        }
        stretches.push(Stretch {
            recording: names.len(),
            start: 0.0,
            runs,
            track: writer.finish()?,
        });
        names.push(if are_rows {
            dataset.path().into()
        } else {
            PathBuf::from(dataset.sample_name(first))
        });
    }
    let [classes, groups] = [dataset.labels(), dataset.groups()]
        .map(|labels| labels.map_or(Vec::new(), |labels| labels.classes().into()));
    let (kind, rate) = (if are_rows { Kind::Log } else { Kind::Array }, wanted_rate(options)?);
    if let (Some(own), Some(rate)) = (options.rate_hz, rate)
        && own != rate
    {
        let cause = format!("is {own}, but the model takes {rate}, and arrays are not converted");
        return Err(Error::setting("rate_hz", cause));
    }
    let rate = rate.unwrap_or(0.0);
    let recordings = Recordings { kind, rate, channels, names, stretches, classes, groups };
    cut_into(dataset, recordings, Order::Given(true), options)
}
