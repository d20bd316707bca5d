//! The arguments that name data, and the model that it is for.

use std::path::{Path, PathBuf};

use clap::Args;
use stmg_base::output::OutputFile;
use stmg_data::{Dataset, Kind, LabelsFrom, Length, Live, OpenOptions};

use super::Setup;
use crate::{Model, Result};

#[derive(Args)]
pub(super) struct DataArgs {
    /// Pictures, sound or sensor logs: a file, a folder, or class folders. A table, or NPY, NPZ, IDX,
    /// .ts, CIFAR or STL-10 files. A ZIP or tar.gz of any of these. Or the word cifar10.
    /// For predict, - is a log or a WAV on standard input
    #[arg(value_name = "DATA")]
    pub data: PathBuf,
    /// What DATA is: pictures, sound, logs, rows, series or array
    #[arg(long, value_name = "KIND")]
    kind: Option<Kind>,
    /// A file with one label for each sample of DATA, a table of file names or ids and labels, or a
    /// recording's label track
    #[arg(long, value_name = "FILE")]
    labels: Option<PathBuf>,
    /// The column of a CSV file that holds the labels: its name, or its number from 1
    #[arg(long, value_name = "COLUMN")]
    label_column: Option<String>,
    /// Learn numbers, and not classes: the labels, or those in these columns
    #[arg(long, value_name = "A,B", value_delimiter = ',', num_args = 0..=1)]
    pub values: Option<Vec<String>>,
    /// A regular expression that takes each label from its file's name, such as '^[\d.]+'
    #[arg(long, value_name = "PATTERN", conflicts_with_all = ["labels", "labels_from"])]
    label_pattern: Option<String>,
    /// Where else the labels are: folders, subfolders, names, tracks, objects, or none
    #[arg(long, value_name = "SOURCE", conflicts_with = "labels")]
    labels_from: Option<LabelsFrom>,
    /// Take labels that differ only in case or punctuation for different classes
    #[arg(long)]
    exact_labels: bool,
    /// The columns or sensors to read, and no others: names, patterns, or numbers from 1
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    channels: Vec<String>,
    /// The column that times a log's rows: its name, its number from 1, or none
    #[arg(long, value_name = "COLUMN")]
    time_column: Option<String>,
    /// Its unit: ns, us, ms, s, min, h or days
    #[arg(long, value_name = "UNIT")]
    time_unit: Option<String>,
    /// The person, machine or day of each sample, which validation keeps together: a regular
    /// expression on the file's path, such as 'p\d+', a column, or a file like --labels
    #[arg(long, value_name = "PATTERN|COLUMN|FILE")]
    group_by: Option<String>,
    /// Files, folders or a table's columns to leave out, such as '*_mask.png'; may be repeated
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,
    /// Files that are samples, although they look like masks or side files; may be repeated
    #[arg(long, value_name = "GLOB")]
    include: Vec<String>,
    /// What each dimension of an array is, such as nhwc, nchw, ntc or nct: n for samples, h and w
    /// for height and width, t for time, c for channels
    #[arg(long, value_name = "LETTERS")]
    layout: Option<String>,
    /// Drop colour. The model still takes colour photos, and makes them grey
    #[arg(long, visible_alias = "gray")]
    grey: bool,
    /// The length of a signal's windows: like 2.5s or 250ms, or a number of rows
    #[arg(long, value_name = "LENGTH")]
    span: Option<Length>,
    /// The distance between them
    #[arg(long, value_name = "LENGTH")]
    hop: Option<Length>,
    /// The rows a second of a log that has no times, or the rate to bring sound to
    #[arg(long, value_name = "HZ")]
    rate_hz: Option<f64>,
}

impl DataArgs {
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.data].into_iter().chain(&self.labels)
    }

    /// A file to write, which is neither the model nor any file of the data.
    pub fn output(&self, out: &Path, model: &PathBuf, data: &Dataset) -> Result<OutputFile> {
        data.spare(out)?;
        OutputFile::sparing(out, self.paths().chain([model]))
    }

    pub fn options(&self, setup: &Setup) -> OpenOptions {
        let mut options = OpenOptions::default();
        options.labels.clone_from(&self.labels);
        options.label_column.clone_from(&self.label_column);
        (options.values, options.label_pattern) =
            (self.values.clone().unwrap_or_default(), self.label_pattern.clone());
        options.group_by.clone_from(&self.group_by);
        options.exclude.clone_from(&self.exclude);
        options.include.clone_from(&self.include);
        options.channels.clone_from(&self.channels);
        options.time_column.clone_from(&self.time_column);
        options.time_unit.clone_from(&self.time_unit);
        (options.kind, options.labels_from) = (self.kind, self.labels_from);
        options.exact_labels = self.exact_labels;
        options.layout.clone_from(&self.layout);
        (options.grey, options.rate_hz) = (self.grey, self.rate_hz);
        (options.span, options.hop) = (self.span, self.hop);
        options.monitor = setup.monitor.clone();
        options
    }
}

#[derive(Args)]
pub(super) struct ModelAndData {
    /// A model file, f32 or int8
    #[arg(value_name = "MODEL")]
    model: PathBuf,
    #[command(flatten)]
    data: DataArgs,
    /// Read the training split of DATA that has a test split too
    #[arg(long)]
    train_split: bool,
}

impl ModelAndData {
    pub fn output(&self, out: &Path, data: &Dataset) -> Result<OutputFile> {
        self.data.output(out, &self.model, data)
    }

    /// What the model was trained on: the data at `path`, or else DATA's own training split.
    pub fn open_training(
        &self,
        path: Option<&Path>,
        model: &Model,
        setup: &Setup,
    ) -> Result<Option<Dataset>> {
        let mut options = self.data.options(setup).for_model(model);
        (options.labels, options.group_by) = (None, None);
        match path {
            Some(path) => stmg_data::open_train(path, &options).map(Some),
            None => Ok(stmg_data::open_beside_test(&self.data.data, &options)),
        }
    }

    /// The model, and the data at its size: the test split, where there is one.
    pub fn open(&self, setup: &Setup) -> Result<(Model, Dataset)> {
        self.open_with(self.data.options(setup), setup)
    }

    /// The same for a command that needs no labels, and so reads every sample.
    pub fn open_without_labels(&self, setup: &Setup) -> Result<(Model, Dataset)> {
        self.open_with(self.data.options(setup).without_labels(), setup)
    }

    /// The model, and standard input where DATA is `-`.
    pub fn open_pipe(&self, setup: &Setup) -> Result<Option<(Model, Live)>> {
        if self.data.data != Path::new("-") {
            return Ok(None);
        }
        let model = Model::open(&self.model)?;
        let live = Live::open(
            "standard input",
            std::io::stdin(),
            &self.data.options(setup).for_model(&model),
        )?;
        live.head().into_iter().for_each(|head| setup.tell_of(head));
        Ok(Some((model, live)))
    }

    fn open_with(&self, options: OpenOptions, setup: &Setup) -> Result<(Model, Dataset)> {
        let model = Model::open(&self.model)?;
        let open = if self.train_split { stmg_data::open_train } else { stmg_data::open_test };
        let data = open(&self.data.data, &options.for_model(&model))?;
        setup.tell_of(&data);
        Ok((model, data))
    }
}
