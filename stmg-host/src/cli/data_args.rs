//! The arguments that name data, and the model that it is for.

use std::path::PathBuf;

use clap::Args;

use crate::data::{self, Dataset, OpenOptions};
use crate::error::Result;
use crate::model::Model;

#[derive(Args)]
pub(super) struct DataArgs {
    /// A folder of images or class folders, an image, NPY, IDX, CSV, CIFAR or STL-10 files, or the
    /// word cifar10
    #[arg(value_name = "DATA")]
    pub data: PathBuf,
    /// A file with one label for each sample of DATA
    #[arg(long, value_name = "FILE")]
    labels: Option<PathBuf>,
    /// The column of a CSV file that holds the labels: its name, or its number from 1
    #[arg(long, value_name = "COLUMN")]
    label_column: Option<String>,
}

impl DataArgs {
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.data].into_iter().chain(&self.labels)
    }

    pub fn options(&self) -> OpenOptions {
        let (labels, label_column) = (self.labels.clone(), self.label_column.clone());
        OpenOptions { labels, label_column, ..OpenOptions::default() }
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
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.data.paths().chain([&self.model])
    }

    /// The model, and the data at its size: the test split, where there is one.
    pub fn open(&self) -> Result<(Model, Dataset)> {
        let model = Model::open(&self.model)?;
        let (path, options) = (&self.data.data, &self.data.options().for_model(&model));
        let data = if self.train_split {
            data::open(path, options)?.train
        } else {
            data::open_test(path, options)?
        };
        Ok((model, data))
    }
}
