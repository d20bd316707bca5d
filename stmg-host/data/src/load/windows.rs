//! From recordings, or an array that runs in time, to a data set of windows.

use std::sync::Arc;

use stmg_base::error::{Error, Result};

use crate::interpret::order::Order;
use crate::signal::{Asked, Cut, Kind, Recordings, Run, Spool, Stretch};
use crate::{Dataset, Images, Interpretation, Labels, OpenOptions, Pixels};

/// The rows of an array that are read at a time.
const ARRAY_ROWS: usize = 1 << 12;

/// The recordings in the windows of a model or a training set, or else in those that suit them.
pub fn cut(
    recordings: Recordings,
    order: Order,
    meaning: Interpretation,
    options: &OpenOptions,
) -> Result<Dataset> {
    let empty = Images { shape: Cut::rows(1).shape, pixels: Pixels::F32(Vec::new()) };
    cut_into(Dataset::new(meaning, empty), recordings, order, options)
}

fn cut_into(
    mut dataset: Dataset,
    mut recordings: Recordings,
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
    if options.span.is_some() && options.fit.is_some() && !options.follows_training() {
        return Err(Error::setting("span", "is fixed by the model"));
    }
    let cut = match (options.expected.cut, options.fit) {
        (Some(cut), _) if options.follows_training() => cut,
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
    recordings.drop_blank_class();
    dataset.meaning.rate_hz = Some(recordings.rate).filter(|&rate| rate > 0.0);
    dataset.meaning.groups.clone_from(&recordings.groups);
    dataset.meaning.notes.extend(order.remark());
    dataset.cut_from(Arc::new(recordings), cut, asked, options.is_for_training())
}

/// Arrays have no times, and are not converted.
pub fn rate_of_array(options: &OpenOptions) -> Result<f64> {
    match (options.rate_hz, options.wanted_rate()) {
        (Some(own), Some(rate)) if own != rate => {
            let cause =
                format!("is {own}, but the model takes {rate}, and arrays are not converted");
            Err(Error::setting("rate_hz", cause))
        }
        (_, rate) => Ok(rate.unwrap_or(0.0)),
    }
}

/// Takes an array for recordings, if its layout, the user or the model says that it runs in time.
/// Each sample is one; plain vectors are the rows of a single one.
pub fn of_array(dataset: Dataset, options: &OpenOptions) -> Result<Dataset> {
    let layout = dataset.meaning.layout.as_ref().or(options.layout.as_ref());
    let is_timed = layout.is_some_and(|letters| letters.contains(['t', 'T']));
    let is_wanted = options.wants_windows() || is_timed && options.fit.is_none();
    if dataset.recorded().is_some() || !is_wanted {
        return Ok(dataset);
    }
    let (shape, wanted) = (dataset.shape(), options.expected.cut.map(|cut| cut.signal.channels));
    let (channels, are_rows) = match (shape.height, shape.width, shape.channels) {
        (1, _, channels) if is_timed => (channels, false),
        (1, 1, channels) if wanted.is_none_or(|wanted| wanted == channels) => (channels, true),
        // Without a layout, (n, time) has been read as vectors, and (n, time, channels) as images.
        (1, 1, _) if wanted == Some(1) => (1, false),
        (_, width, 1) if wanted == Some(width) && !dataset.is_photos() => (width, false),
        (1, _, channels) if wanted == Some(channels) => (channels, false),
        _ => {
            let cause = format!(
                "holds samples of {shape}, which are no signal; windows are cut from sound, logs, \
                 and arrays with a `layout` such as ntc or nct"
            );
            return Err(Error::file(dataset.path(), cause));
        }
    };
    let (size, each) = (if are_rows { dataset.len() } else { 1 }, shape.values() / channels);
    let of = |labels: Option<&Labels>, at: usize| Some(labels?.indices()[at]);
    let (spool, mut stretches, mut names) = (Spool::new()?, Vec::new(), Vec::new());
    for first in (0..dataset.len()).step_by(size) {
        let mut writer = spool.writer();
        for at in (first..first + size).step_by(ARRAY_ROWS) {
            let rows = dataset.read(at..(first + size).min(at + ARRAY_ROWS))?;
            writer.write(&rows.pixels.into_floats())?;
        }
        let mut runs = Vec::new();
        for (row, at) in (0..).step_by(each).zip(first..first + size) {
            let (class, group) = (of(dataset.labels(), at), of(dataset.groups(), at));
            Run { rows: row..row + each, class, group }.append_to(&mut runs);
        }
        let track = writer.finish()?;
        stretches.push(Stretch { recording: names.len(), start: 0.0, runs, track });
        names.push(if are_rows {
            dataset.path().into()
        } else {
            dataset.sample_name(first).into()
        });
    }
    let kind = if are_rows { Kind::Log } else { Kind::Array };
    let mut recordings = Recordings::new(kind, rate_of_array(options)?, channels, names, stretches);
    [recordings.classes, recordings.groups] =
        [dataset.labels(), dataset.groups()].map(Labels::names_of);
    cut_into(dataset, recordings, Order::Given(true), options)
}
