//! Files with a whole series on each line, as the UCR archive, aeon and sktime have them.

use stmg_base::error::{Error, InFile, Result};

use super::{rows, windows};
use crate::dataset::Dataset;
use crate::interpret::order::Order;
use crate::interpret::{classes, columns, label_files};
use crate::interpretation::{Interpretation, Kind};
use crate::options::OpenOptions;
use crate::read::file::File;
use crate::read::series;
use crate::read::table::Table;
use crate::signal::{self, Recordings, Spool, Stretch, Track};

struct Collection {
    spool: Spool,
    tracks: Vec<Track>,
    labels: Vec<String>,
    channels: usize,
    /// The values within a series that were missing.
    filled: usize,
}

pub fn of_file(file: &File, meaning: Interpretation, options: &OpenOptions) -> Result<Dataset> {
    let mut all = Collection::new()?;
    let is_told = options.labels.is_some() || options.ignores_labels();
    series::read(file, |series| {
        match series.is_value && !is_told {
        true => Err("ends in a value to estimate, but a model gives classes; to learn from the series alone, give `labels_from` none".into()),
        false => all.add(series.channels, series.target.unwrap_or_default()),
    }
    })?;
    let labels = options.labels.as_deref().map(File::at).transpose()?;
    all.finish("the end of each line (`labels`)".into(), labels.as_ref(), meaning, options)
}

/// The class is the first column, unless the user names another or the series fill every one.
pub fn of_table(
    table: &Table,
    labels: Option<&File>,
    meaning: Interpretation,
    options: &OpenOptions,
) -> Result<Dataset> {
    let is_class =
        |row: &crate::read::table::Row| row.loose_number(0).is_none_or(|it| it.fract() == 0.0);
    let label = match options.label_column.as_deref().filter(|_| labels.is_none()) {
        Some(asked) => columns::find(table, asked, "label_column")?.pop(),
        None => {
            let fills_it =
                options.expected.cut.is_some_and(|cut| cut.signal.span_samples() == table.width);
            Some(0).filter(|_| labels.is_none() && !fills_it && table.head.iter().all(is_class))
        }
    };
    let (mut all, mut rows) = (Collection::new()?, table.rows()?);
    let columns = Vec::from_iter((0..table.width).filter(|&at| Some(at) != label));
    let mut numbers = table.numbers(&columns);
    while let Some(row) = rows.next()? {
        let value = |at| {
            if row.lacks(at) { Ok(f32::NAN) } else { rows::number(table, &mut numbers, row, at) }
        };
        let values =
            (0..row.len()).filter(|&at| Some(at) != label).map(value).collect::<Result<_>>()?;
        let label = label.map(|at| row.text(at)).unwrap_or_default();
        all.add(vec![values], &label).map_err(|cause| table.error(row, cause))?;
    }
    let origin = format!("{} (`label_column`)", table.describe(label.unwrap_or(0)));
    all.finish(origin, labels, meaning, options)
}

impl Collection {
    fn new() -> Result<Self> {
        Ok(Self {
            spool: Spool::new()?,
            tracks: Vec::new(),
            labels: Vec::new(),
            channels: 0,
            filled: 0,
        })
    }

    /// NaN pads a short series. Within one, it gets the straight line between its neighbours.
    fn add(&mut self, mut channels: Vec<Vec<f32>>, label: &str) -> Result<(), String> {
        if self.tracks.is_empty() {
            self.channels = channels.len();
        } else if channels.len() != self.channels {
            return Err(format!(
                "has {} channels, but the first series has {}",
                channels.len(),
                self.channels
            ));
        }
        for values in &mut channels {
            let known = Vec::from_iter((0..values.len()).filter(|&at| !values[at].is_nan()));
            let (Some(&first), Some(&last)) = (known.first(), known.last()) else {
                return Err("has a series with no values".into());
            };
            values.truncate(last + 1);
            self.filled += values.len() - known.len();
            let start = values[first];
            values[..first].fill(start);
            for pair in known.windows(2) {
                let (from, slope) = (
                    values[pair[0]],
                    (values[pair[1]] - values[pair[0]]) / (pair[1] - pair[0]) as f32,
                );
                (pair[0] + 1..pair[1])
                    .for_each(|at| values[at] = from + slope * (at - pair[0]) as f32);
            }
        }
        let rows = channels.iter().map(Vec::len).max().unwrap_or(0);
        let held =
            |row: usize| channels.iter().map(move |values| values[row.min(values.len() - 1)]);
        let (mut writer, values) = (self.spool.writer(), Vec::from_iter((0..rows).flat_map(held)));
        if !values.iter().all(|value| value.is_finite()) {
            return Err("holds an infinity, or a number too large for float32".into());
        }
        let track = writer.write(&values).and_then(|()| writer.finish());
        self.tracks.push(track.map_err(|error| error.to_string())?);
        self.labels.push(label.into());
        Ok(())
    }

    fn finish(
        self,
        origin: String,
        file: Option<&File>,
        mut meaning: Interpretation,
        options: &OpenOptions,
    ) -> Result<Dataset> {
        let (path, count) = (meaning.path.clone(), self.tracks.len());
        (meaning.kind, meaning.count) = (Kind::Series, count);
        let listed = |file: &File, column, noun| {
            let labels = label_files::read(file, column, count)?;
            let found = labels.indices().len();
            let cause =
                || format!("has {found} {noun}, but {} has {count} samples", path.display());
            Some(labels).filter(|_| found == count).ok_or_else(cause).in_file(&file.path)
        };
        if count == 0 {
            return Err(Error::file(&path, "is empty: it holds no series"));
        } else if self.filled > 0 {
            meaning.note(format_args!(
                "Missing values, filled in from their neighbours: {}",
                self.filled
            ));
        }
        let (labels, origin) = match file {
            Some(file) => (
                listed(file, options.label_column.as_deref(), "labels")?,
                format!("{} (`labels`)", file.path.display()),
            ),
            None => (
                classes::of_text(
                    self.labels.iter().map(|it| if options.ignores_labels() { "" } else { it }),
                ),
                origin,
            ),
        };
        meaning.add_files(file.map(|file| &file.path));
        let labels = classes::unified(labels, origin, &mut meaning, options)?;
        let groups = options.group_by.as_deref().filter(|_| !options.follows_training());
        let groups =
            groups.map(|file| listed(&File::at(file.as_ref())?, None, "groups")).transpose()?;

        let stretch = |(at, track)| Stretch::whole(at, track, self.channels);
        let names = (0..count).map(|at| format!("{}#{at}", path.display()).into()).collect();
        let stretches = self.tracks.into_iter().enumerate().map(stretch).collect();
        let rate = windows::rate_of_array(options)?;
        let mut recordings =
            Recordings::new(signal::Kind::Array, rate, self.channels, names, stretches);
        recordings.label(&labels);
        groups.iter().for_each(|groups| recordings.group(groups));
        windows::cut(recordings, Order::Given(true), meaning, options)
    }
}
