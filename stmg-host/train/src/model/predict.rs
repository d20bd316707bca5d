//! Each sample's class, and its features as a file.

use std::path::Path;
use std::sync::mpsc;
use std::thread;

use super::{Duty, Runner};
use stmg_base::error::{Error, Result};
use stmg_base::output::{OutputFile, npy_f32_writer};
use stmg_data::Dataset;

/// What a model says of one sample.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Answer {
    /// The sample's place in its data set.
    pub sample: usize,
    /// Its best class: a place in [`Model::class_names`](crate::Model::class_names).
    pub class: usize,
    /// The probability of that class, from 0 to 1. Without a classifier, both are 0.
    pub confidence: f32,
    /// How far it is from the training samples, if the model has a novelty head. The threshold is 1.
    pub novelty: Option<f32>,
    /// Whether it is past that threshold, so that its class is not to be relied on.
    pub unknown: bool,
}

impl Answer {
    pub(crate) fn new(sample: usize, class: usize, confidence: f32, novelty: Option<f32>) -> Self {
        Self { sample, class, confidence, novelty, unknown: novelty.is_some_and(|it| it > 1.0) }
    }
}

impl Runner<'_> {
    /// Classifies every sample.
    pub fn predict(&self, data: &Dataset) -> Result<Vec<Answer>> {
        let mut all = Vec::new();
        self.predict_in_chunks(data, |answers| {
            all.extend_from_slice(answers);
            Ok(())
        })?;
        Ok(all)
    }

    /// The same in flat memory: `take` gets each chunk's answers before the next chunk is read.
    pub fn predict_in_chunks(
        &self,
        data: &Dataset,
        mut take: impl FnMut(&[Answer]) -> Result<()>,
    ) -> Result<()> {
        let width = self.verdict_width()?;
        self.on(Duty::Answer).stream("Predicting", data, |range, images| {
            let rows = self.verdicts(images)?;
            let rows = range.zip(rows.chunks_exact(width));
            let answers = rows.map(|(sample, row)| self.verdict(row).answer(sample));
            take(&answers.collect::<Vec<_>>())
        })
    }

    /// Writes the features as a float32 NPY file, one row for each sample, in flat memory.
    pub fn extract(&self, data: &Dataset, out: impl AsRef<Path>) -> Result<()> {
        data.spare(out.as_ref())?;
        self.extract_to(data, OutputFile::sparing(out.as_ref(), [&self.model().path().into()])?)
    }

    /// The writer has a thread of its own, so that waiting for the disk idles no core.
    #[doc(hidden)]
    pub fn extract_to(&self, data: &Dataset, file: OutputFile) -> Result<()> {
        let mut writer =
            npy_f32_writer(file, &[data.len(), self.model().architecture().features()])?;
        let (queue, chunks) = mpsc::sync_channel::<Vec<f32>>(1);
        let mut written = Ok(());
        let computed = thread::scope(|scope| {
            scope.spawn(|| {
                written = chunks.into_iter().try_for_each(|rows| writer.write_rows(&rows));
            });
            self.stream("Extracting", data, move |_, images| {
                // Only a failed writer stops listening, and its own error comes first.
                queue.send(self.features(images)?).map_err(|_| Error::Cancelled)
            })
        });
        written.and(computed)?;
        writer.commit()
    }
}
