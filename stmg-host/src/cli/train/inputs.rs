//! The data of `stmg train`: to train on, to test on, and for the filters alone.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use stmg_core::Resize;

use crate::auto::LARGEST_SIDE;
use crate::cli::data_args::DataArgs;
use crate::data::{self, Dataset, OpenOptions, Splits};
use crate::error::{Error, Result};
use crate::model::{Model, labels_among};

#[derive(Args)]
pub(super) struct Inputs {
    #[command(flatten)]
    data: DataArgs,
    /// Labelled data to test on [default: DATA's test split, if it has one]
    #[arg(long, value_name = "DATA")]
    test: Option<PathBuf>,
    /// A file with one label for each sample of --test
    #[arg(long, value_name = "FILE", requires = "test")]
    test_labels: Option<PathBuf>,
    /// More images, for the filters alone
    #[arg(long, value_name = "DATA", visible_alias = "unlabeled")]
    unlabelled: Option<PathBuf>,
    /// The size to work at: one side, or WIDTHxHEIGHT
    #[arg(long, value_parser = size)]
    size: Option<(usize, usize)>,
    /// How images of other proportions get that size [default: crop]
    #[arg(long)]
    resize: Option<ResizeFlag>,
}

#[derive(Clone, Copy, ValueEnum)]
enum ResizeFlag {
    /// Scale until the image covers the size, and keep the centre
    Crop,
    /// Scale each side on its own
    Stretch,
}

/// Height and width, from the width-first form that picture sizes are written in.
fn size(text: &str) -> Result<(usize, usize), String> {
    let (width, height) = text.split_once(['x', 'X', '×']).unwrap_or((text, text));
    let sides = height.parse().ok().zip(width.parse().ok());
    sides.ok_or_else(|| "must be like 64 or 96x64".into())
}

/// Data sets of one shape. The test data has labels, all of the training data's classes.
pub(super) struct Opened {
    pub train: Dataset,
    pub test: Option<Dataset>,
    pub unlabelled: Option<Dataset>,
}

impl Inputs {
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.data.paths().chain(&self.test).chain(&self.test_labels).chain(&self.unlabelled)
    }

    pub fn size_is_open(&self) -> bool {
        self.size.is_none()
    }

    /// Opens the data at the input of `from`, or else at the size of the flags or its own. Photos
    /// are opened larger for a search, which also tries them smaller.
    pub fn open(&self, from: Option<&Model>, for_search: bool) -> Result<Opened> {
        let options = from.map_or(self.options(), |model| self.options().for_model(model));
        self.open_with(OpenOptions { largest_side: for_search.then_some(LARGEST_SIDE), ..options })
    }

    /// Opens the data anew if it has another size, so that each image is resized only once.
    pub fn resize(&self, opened: Opened, size: (usize, usize)) -> Result<Opened> {
        let shape = opened.train.shape();
        if (shape.height, shape.width) == size {
            return Ok(opened);
        }
        self.open_with(OpenOptions { size: Some(size), ..self.options() })
    }

    fn options(&self) -> OpenOptions {
        let resize = self.resize.map(|flag| match flag {
            ResizeFlag::Crop => Resize::Crop,
            ResizeFlag::Stretch => Resize::Stretch,
        });
        OpenOptions { size: self.size, resize, ..self.data.options() }
    }

    fn open_with(&self, options: OpenOptions) -> Result<Opened> {
        let Splits { train, mut test } = data::open(&self.data.data, &options)?;
        test = test.filter(|test| test.labels().is_some() && train.labels().is_some());
        if let Some(path) = &self.test {
            let options = OpenOptions { labels: self.test_labels.clone(), ..options.like(&train) };
            test = Some(data::open_test(path, &options)?);
        }
        if let Some(test) = &test {
            let missing = || Error::setting("--test", "needs training data with labels");
            labels_among(test, train.labels().ok_or_else(missing)?.classes())?;
        }
        let open = |path: &PathBuf| data::open(path, &OpenOptions::default().like(&train));
        let unlabelled = self.unlabelled.as_ref().map(open).transpose()?.map(|all| all.train);
        Ok(Opened { train, test, unlabelled })
    }
}
