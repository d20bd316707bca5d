//! A model that is taught on a board, against the same on this machine.

use std::fs;
use std::path::{Path, PathBuf};

use bytemuck::cast_slice;
use serde_json::{Value, json};
use stmg_core::{Adapter, Image, Int8Model, Layout};
use stmg_host::data::{self, OpenOptions, Pixels};

use super::{about, int8_model};
use crate::Result;
use crate::board::Board;
use crate::job::Job;

/// Teaches an int8 model on the chip, cuts the power, and scores other samples there
#[derive(clap::Args)]
pub struct Teach {
    /// A file from `stmg export --format int8 --teachable`
    model: PathBuf,
    /// Labelled data to teach it, as `stmg train` takes it
    lessons: PathBuf,
    /// Labelled data to score
    test: PathBuf,
}

/// A sample as the model's bytes, and its class.
type Sample = (Vec<u8>, usize);

impl Teach {
    pub fn run(self, board: Board) -> Result<Value> {
        let file = fs::read(&self.model).map_err(|cause| about(&self.model, cause))?;
        let model = int8_model(&self.model, &file)?;
        let options = OpenOptions::default().for_model(&stmg_host::Model::from_bytes(&file)?);
        let mut names = Vec::from_iter(model.class_names().map(String::from));
        let lessons = samples(&self.lessons, (&model, &options), &mut names)?;
        let tests = samples(&self.test, (&model, &options), &mut names)?;

        let (shape, classes) = (model.architecture().input(), names.len());
        let storage_bytes = Adapter::storage_bytes(model.architecture(), classes);
        let (mut storage, mut scratch) = (vec![0; storage_bytes], vec![0; model.scratch_bytes()]);
        let adapter = Adapter::new(&model, classes, &mut storage)
            .map_err(|cause| about(&self.model, cause))?;
        let mut score = |(bytes, _): &Sample| -> Result<Vec<f32>> {
            let (image, mut scores) =
                (Image::new(&bytes[..], shape, Layout::Interleaved)?, vec![0.0; classes]);
            Ok(adapter.scores(image, &mut scratch, &mut scores).map(|()| scores)?)
        };
        let before = tests.iter().map(&mut score).collect::<Result<Vec<_>>>()?.concat();
        for lesson in &lessons {
            score(lesson)?;
            adapter.teach(lesson.1)?;
        }
        let expected = tests.iter().map(&mut score).collect::<Result<Vec<_>>>()?.concat();

        let mut input = (lessons.len() as u32).to_le_bytes().to_vec();
        lessons
            .iter()
            .for_each(|(bytes, class)| input.extend([bytes, &[*class as u8][..]].concat()));
        tests.iter().for_each(|(bytes, _)| input.extend(bytes));
        let state_bytes = Adapter::state_bytes(model.architecture(), classes);
        let job = Job {
            program: "teach",
            constants: &[
                ("SCRATCH_BYTES", model.scratch_bytes()),
                ("STORAGE_BYTES", storage_bytes),
                ("SAVED_BYTES", state_bytes),
                ("PIXELS", shape.values()),
                ("CLASSES", classes),
            ],
            embedded: &file,
            input: &input,
            buffer_bytes: model.scratch_bytes() + storage_bytes + state_bytes + shape.values(),
        };
        let outcome = job.run(board)?;
        let accuracy = |scores: &[f32]| {
            let best =
                scores.chunks(classes).map(|it| stmg_core::Prediction::from_scores(it).class);
            best.zip(&tests).filter(|(best, test)| *best == test.1).count() as f64
                / tests.len() as f64
        };
        let found =
            Vec::from_iter(outcome.output.as_chunks().0.iter().map(|&it| f32::from_le_bytes(it)));
        Ok(json!({
            "matches_host": outcome.output == cast_slice::<_, u8>(&expected),
            "accuracy_before": accuracy(&before),
            "test_accuracy": accuracy(&found),
            "instructions": outcome.instructions / lessons.len() as u64,
            // The board's copy of the saved state stands for its flash.
            "ram_bytes": outcome.ram_bytes - state_bytes as u64,
            "storage_bytes": storage_bytes,
            "state_bytes": state_bytes,
            "flash_bytes": outcome.flash_bytes,
            "code_bytes": outcome.flash_bytes - file.len() as u64,
            "estimate": super::estimate(&file)?,
        }))
    }
}

/// A class that is not among `names` joins them.
fn samples(
    path: &Path,
    (model, options): (&Int8Model, &OpenOptions),
    names: &mut Vec<String>,
) -> Result<Vec<Sample>> {
    let data = data::open_test(path, options)?;
    let labels = data.labels().ok_or_else(|| about(path, "has no labels"))?;
    if model.baseline_shares().len() > 0 {
        return Err(about(path, "needs floats, which this task does not send").into());
    }
    let bytes = match data.read(0..data.len())?.pixels() {
        Pixels::U8(bytes) => bytes.clone(),
        Pixels::F32(values) => {
            let scales = Vec::from_iter(model.input_scales());
            values.iter().zip(scales.iter().cycle()).map(|(&value, it)| it.to_byte(value)).collect()
        }
    };
    let mut class = |label: &u32| {
        let name = &labels.classes()[*label as usize];
        names.extend((!names.contains(name)).then(|| name.clone()));
        names.iter().take_while(|other| *other != name).count()
    };
    let classes = labels.indices().iter().map(&mut class);
    Ok(bytes.chunks(data.shape().values()).map(Vec::from).zip(classes).collect())
}
