//! Generated int8 models of every kind on a board, against the same on this machine.

use bytemuck::cast_slice;
use serde_json::{Value, json};
use stmg_core::internal::Precision;
use stmg_core::{Image, Int8Model, Layout};
use stmg_generate::{Choices, model_file};

use crate::Result;
use crate::board::Board;
use crate::job::Job;

/// What the program needs beside its buffer.
const STACK_BYTES: usize = 6 << 10;
const MOST_BYTES: usize = 128 << 10;

/// Runs generated models, and compares every feature and score with this machine's
#[derive(clap::Args)]
pub struct Generated {
    /// The models to generate. Those that do not fit the board are passed over.
    count: u64,
}

impl Generated {
    pub fn run(self, board: Board) -> Result<Value> {
        let room = MOST_BYTES.min(board.description().ram_bytes - STACK_BYTES);
        let (mut input, mut expected, mut models) = (Vec::new(), Vec::<u8>::new(), 0);
        for seed in 0..self.count {
            let (choices, mut file) = (&mut Choices::new(&[], seed), vec![0; room]);
            let Some(bytes) = model_file(choices, Precision::Int8, &mut file) else { continue };
            let model = Int8Model::parse(&file[..bytes])?;
            let architecture = model.architecture();
            let pixels: Vec<_> =
                (0..architecture.input().values()).map(|_| choices.byte()).collect();
            let (mut features, mut scores) =
                (vec![0; architecture.features()], vec![0; architecture.classes()]);
            let mut scratch = vec![0; model.scratch_bytes()];
            if bytes + 8 + pixels.len() + scratch.len() + 2 * features.len() + 4 * scores.len()
                > room
            {
                continue;
            }
            let image = Image::new(&pixels[..], architecture.input(), Layout::Interleaved)?;
            model.features(image, &mut scratch, &mut features)?;
            if !scores.is_empty() {
                model.scores(image, &mut scratch, &mut scores)?;
            }
            input.extend([&(bytes as u32).to_le_bytes(), &file[..bytes], &pixels].concat());
            expected.extend([cast_slice::<_, u8>(&features), cast_slice(&scores)].concat());
            models += 1;
        }
        let job = Job {
            program: "generated",
            constants: &[("WORDS", room / 4)],
            input: &input,
            buffer_bytes: room,
            ..Job::default()
        };
        Ok(json!({"matches_host": job.run(board)?.output == expected, "models": models}))
    }
}
