//! Files with a whole series on each line, as the UCR archive, aeon and sktime have them.

use itertools::Itertools;
use stmg_base::error::{Error, Result};

use super::{rows, windows};
use crate::interpret::order::Order;
use crate::interpret::{classes, columns, label_files};
use crate::read::file::File;
use crate::read::series;
use crate::read::table::{Row, Table};
use crate::signal::{self, Recordings, Spool, Stretch};
use crate::{Dataset, Interpretation, Kind, OpenOptions};

#[derive(Default)]
struct Collection {
    stretches: Vec<Stretch>,
    labels: Vec<String>,
    channels: usize,
    /// The values within a series that were missing.
    filled: usize,
}

pub fn of_file(file: &File, meaning: Interpretation, options: &OpenOptions) -> Result<Dataset> {
    let (mut all, spool) = (Collection::default(), Spool::new()?);
    let is_told = options.labels.is_some() || options.ignores_labels();
    series::read(file, |series| {
        if series.is_value && !is_told {
            let cause = "ends in a value to estimate, but a model gives classes; to learn from the \
                         series alone, give `labels_from` none";
            return Err(cause.into());
        }
        all.add(series.channels, series.target.unwrap_or_default(), &spool)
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
    let is_class = |row: &Row| row.loose_number(0).is_none_or(|it| it.fract() == 0.0);
    let fills_it = options.expected.cut.is_some_and(|cut| cut.signal.span_samples() == table.width);
    let label = match options.label_column.as_deref() {
        _ if labels.is_some() => None,
        Some(asked) => columns::find(table, asked, "label_column")?.pop(),
        None => Some(0).filter(|_| !fills_it && table.head.iter().all(is_class)),
    };
    let (mut all, spool, mut rows) = (Collection::default(), Spool::new()?, table.rows()?);
    let columns = Vec::from_iter((0..table.width).filter(|&at| Some(at) != label));
    let mut numbers = table.numbers(&columns);
    while let Some(row) = rows.next()? {
        let value = |at| {
            if row.lacks(at) { Ok(f32::NAN) } else { rows::number(table, &mut numbers, row, at) }
        };
        let values =
            (0..row.len()).filter(|&at| Some(at) != label).map(value).collect::<Result<_>>()?;
        let label = label.map(|at| row.text(at)).unwrap_or_default();
        all.add(vec![values], &label, &spool).map_err(|cause| table.error(row, cause))?;
    }
    let origin = format!("{} (`label_column`)", table.describe(label.unwrap_or(0)));
    all.finish(origin, labels, meaning, options)
}

impl Collection {
    /// NaN pads a short series. Within one, it gets the straight line between its neighbours.
    fn add(
        &mut self,
        mut channels: Vec<Vec<f32>>,
        label: &str,
        spool: &Spool,
    ) -> Result<(), String> {
        let (found, first) =
            (channels.len(), std::mem::replace(&mut self.channels, channels.len()));
        if found != first && !self.stretches.is_empty() {
            return Err(format!("has {found} channels, but the first series has {first}"));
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
            for (left, right) in known.into_iter().tuple_windows() {
                let slope = (values[right] - values[left]) / (right - left) as f32;
                (left + 1..right)
                    .for_each(|at| values[at] = values[left] + slope * (at - left) as f32);
            }
        }
        let rows = channels.iter().map(Vec::len).max().unwrap_or(0);
        let held =
            |row: usize| channels.iter().map(move |values| values[row.min(values.len() - 1)]);
        let (mut writer, values) = (spool.writer(), Vec::from_iter((0..rows).flat_map(held)));
        if !values.iter().all(|value| value.is_finite()) {
            return Err("holds an infinity, or a number too large for float32".into());
        }
        let track =
            writer.write(&values).and_then(|()| writer.finish()).map_err(|it| it.to_string())?;
        self.stretches.push(Stretch::whole(self.stretches.len(), track, found));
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
        let Self { stretches, labels, channels, filled } = self;
        let (path, count) = (meaning.path.clone(), stretches.len());
        (meaning.kind, meaning.count) = (Kind::Series, count);
        if count == 0 {
            return Err(Error::file(&path, "is empty: it holds no series"));
        } else if filled > 0 {
            meaning.note(format_args!("Missing values, filled in from their neighbours: {filled}"));
        }
        let names = labels.iter().map(|it| if options.ignores_labels() { "" } else { it });
        let labels = match file {
            Some(file) => label_files::classes(file, &mut meaning, options)?,
            None => classes::unified(classes::of_text(names), origin, &mut meaning, options)?,
        };

        let names = (0..count).map(|at| format!("{}#{at}", path.display()).into()).collect();
        let rate = windows::rate_of_array(options)?;
        let mut recordings = Recordings::new(signal::Kind::Array, rate, channels, names, stretches);
        recordings.label(&labels);
        if let Some(file) = options.group_by.as_ref().filter(|_| !options.follows_training()) {
            recordings.group(&label_files::groups(&File::at(file.as_ref())?, &meaning)?);
        }
        windows::cut(recordings, Order::Given(true), meaning, options)
    }
}
