//! An int8 model on a board, against the same model on this machine.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};
use stmg_core::{Image, Layout, Shape};

use super::{about, estimate, int8_model};
use crate::Result;
use crate::board::Board;
use crate::job::Job;

const IMAGE: Shape = Shape::new(32, 32, 3);
/// A label, then the planar pixels.
const RECORD_BYTES: usize = 1 + IMAGE.values();

/// Scores CIFAR-10 images with an int8 model, and compares every score with this machine's
#[derive(clap::Args)]
pub struct Classify {
    /// A file from `stmg export --format int8`
    model: PathBuf,
    /// A CIFAR-10 .bin file
    data: PathBuf,
    /// The most images to score, from the start of the file
    #[arg(long, default_value_t = 100, value_parser = clap::value_parser!(u32).range(1..))]
    images: u32,
    /// Measure the C of `stmg export --format library`, built with GCC and -Os, in place of the Rust
    #[arg(long)]
    c: bool,
}

impl Classify {
    pub fn run(self, board: Board) -> Result<Value> {
        let file = fs::read(&self.model).map_err(|cause| about(&self.model, cause))?;
        let model = int8_model(&self.model, &file)?;
        let data = fs::read(&self.data).map_err(|cause| about(&self.data, cause))?;
        let (records @ [_, ..], []) = data.as_chunks::<RECORD_BYTES>() else {
            return Err(about(&self.data, "a CIFAR-10 file is records of 3,073 bytes").into());
        };
        let records = &records[..records.len().min(self.images as usize)];

        let (classes, scratch_bytes) = (model.architecture().classes(), model.scratch_bytes());
        let (mut scratch, mut expected) = (vec![0; scratch_bytes], Vec::new());
        for record in records {
            let (image, mut scores) =
                (Image::new(&record[1..], IMAGE, Layout::Planar)?, vec![0; classes]);
            model
                .scores(image, &mut scratch, &mut scores)
                .map_err(|cause| about(&self.model, cause))?;
            expected.extend(scores);
        }
        let pixels: Vec<u8> = records.iter().flat_map(|record| &record[1..]).copied().collect();
        let job = Job {
            program: "classify",
            constants: &[
                ("SCRATCH_BYTES", scratch_bytes),
                ("PIXELS", IMAGE.values()),
                ("CLASSES", classes),
            ],
            embedded: &file,
            input: &pixels,
            buffer_bytes: scratch_bytes + IMAGE.values() + 4 * classes,
        };
        let (outcome, model_bytes) =
            if self.c { job.run_export(board)? } else { (job.run(board)?, file.len()) };
        Ok(json!({
            "matches_host": outcome.output == bytemuck::cast_slice::<i32, u8>(&expected),
            "images": records.len(),
            "instructions": outcome.instructions / records.len() as u64,
            "ram_bytes": outcome.ram_bytes,
            "flash_bytes": outcome.flash_bytes,
            "code_bytes": outcome.flash_bytes - model_bytes as u64,
            "estimate": (!self.c).then(|| estimate(&file)).transpose()?,
        }))
    }
}
