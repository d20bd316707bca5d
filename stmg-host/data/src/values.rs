//! Labels that are numbers to learn, and not classes.

use itertools::Itertools;
use stmg_base::error::{Error, Result};

use crate::read::number::with_either_mark;
use crate::{Dataset, Labels, OpenOptions};

/// It lies between the numbers of a sample that has several.
const BETWEEN: char = '\t';

impl Dataset {
    /// Each sample's labels as numbers: one for each column of [`OpenOptions::values`], or just one.
    pub fn values(&self) -> Result<Vec<Vec<f64>>> {
        let labels = self.labels().ok_or_else(|| {
            Error::file(self.path(), "has no values; name their column with `values`")
        })?;
        let number = |text: &str| with_either_mark(text).filter(|it| it.abs() < 1e30);
        let each = Vec::from_iter(
            labels
                .classes()
                .iter()
                .map(|it| it.split(BETWEEN).map(number).collect::<Option<Vec<_>>>()),
        );
        let of_sample = |(sample, &class): (usize, &u32)| {
            each[class as usize].clone().ok_or_else(|| {
                let (name, label) = (self.sample_name(sample), &labels.classes()[class as usize]);
                let origin =
                    self.meaning.labels.as_ref().map_or(String::new(), |it| format!(" in {it}"));
                Error::file(
                    self.path(),
                    format!("{name} has the value {label:?}{origin}, which is no number"),
                )
            })
        };
        labels.indices().iter().enumerate().map(of_sample).collect()
    }
}

/// Opens data once for each column of values, and gives each sample all of its own.
pub(crate) fn opened(
    options: &OpenOptions,
    open: impl Fn(&OpenOptions) -> Result<Dataset>,
) -> Result<Dataset> {
    let columns = options.told_or_kept(&options.values, &options.expected.reading.values);
    let of_column = |column: &String| {
        let mut own = options.clone();
        own.exclude.extend(columns.iter().filter(|it| *it != column).cloned());
        open(&OpenOptions { label_column: Some(column.clone()), exact_labels: true, ..own })
    };
    let is_read = !options.ignores_labels() || options.fit.is_none();
    let mut all: Vec<_> = columns.iter().filter(|_| is_read).map(of_column).try_collect()?;
    if all.len() > 1 && all.iter().any(|it| it.labels.is_some()) {
        if all
            .iter()
            .any(|it| it.labels.is_none() || it.spare.is_some() || it.len() != all[0].len())
        {
            return Err(Error::file(
                all[0].path(),
                "lacks some values: with several `values`, each sample needs all",
            ));
        }
        let labels = || all.iter().filter_map(Dataset::labels);
        let row = |at: usize| {
            labels().map(|it| &it.classes()[it.indices()[at] as usize]).join(&BETWEEN.to_string())
        };
        all[0].labels = Some(Labels::from_names((0..all[0].len()).map(row)));
    }
    let mut data = all.into_iter().next().map_or_else(|| open(options), Ok)?;
    data.reading.values.clone_from(columns);
    data.reading.label_pattern.clone_from(
        options.told_or_kept(&options.label_pattern, &options.expected.reading.label_pattern),
    );
    Ok(data)
}
