//! One convolution layer through the product's int8 code, against plain loops on this machine.
//!
//! The count covers the whole layer: reading the image, the product, the bias, the shift to 16
//! bits, the ReLU and the sum over the positions.

use serde_json::{Value, json};
use stmg_core::internal::int8::{Linear, Table, write_weights};
use stmg_core::internal::{Draft, Header, Plan, Precision};
use stmg_core::{Architecture, Resize, Shape, Stage};

use crate::Result;
use crate::board::Board;
use crate::job::Job;

const IMAGE: Shape = Shape::new(32, 32, 3);
const PATCH: usize = 6;
const FILTERS: usize = 64;
const RESPONSE_SHIFT: i64 = 9;
/// An output is 2¹⁵ times its ReLU, and each of 729 positions gives up 10 bits. With this shift a
/// feature is a quarter of the sum of the ReLUs.
const CELL_SHIFT: i64 = 7;

/// Runs 64 filters of 6 × 6 on a 32 × 32 × 3 image, and checks the output
#[derive(clap::Args)]
pub struct Layer {}

impl Layer {
    pub fn run(self, board: Board) -> Result<Value> {
        let mut stage = Stage::new(PATCH, FILTERS);
        (stage.contrast_epsilon, stage.grid) = (None, [1, 1]);
        let architecture = Architecture::new(IMAGE, &[stage], 0)?;
        let pixels: Vec<u8> = (0..IMAGE.values()).map(noise).collect();
        let scratch_bytes = Plan { architecture: &architecture, hidden: None, novelty: None }
            .scratch_bytes(Precision::Int8);
        let job = Job {
            program: "layer",
            constants: &[
                ("SCRATCH_BYTES", scratch_bytes),
                ("PIXELS", pixels.len()),
                ("FEATURES", FILTERS),
            ],
            embedded: &model_file(architecture)?,
            input: &pixels,
            buffer_bytes: scratch_bytes + pixels.len() + 2 * FILTERS,
        };
        let outcome = job.run(board)?;
        let expected = (0..FILTERS).map(|filter| i16::try_from(feature(&pixels, filter)));
        let expected = expected.collect::<std::result::Result<Vec<_>, _>>()?;
        if outcome.output != bytemuck::cast_slice::<i16, u8>(&expected) {
            return Err("the layer's output differs from that of a plain convolution".into());
        }
        let macs = architecture.multiply_adds();
        Ok(json!({
            "macs": macs,
            "instructions": outcome.instructions,
            "instructions_per_mac": (1000.0 * outcome.instructions as f64 / macs as f64).round() / 1000.0,
        }))
    }
}

/// A fixed byte that looks random.
fn noise(index: usize) -> u8 {
    let mixed = (index as u64 + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    ((mixed ^ (mixed >> 29)).wrapping_mul(0xBF58_476D_1CE4_E5B9) >> 56) as u8
}

fn weight(row: usize, filter: usize) -> i64 {
    (noise(IMAGE.values() + row * FILTERS + filter) as i8).into()
}

fn bias(filter: usize) -> i64 {
    filter as i64 - 32
}

fn model_file(architecture: Architecture) -> Result<Vec<u8>> {
    let (precision, resize) = (Precision::Int8, Resize::None);
    let header = Header { architecture, precision, mirror_vote: false, resize };
    let draft = Draft { header, class_names: &[], sections: &[] };
    let value = |_, table, row, filter| match table {
        Table::Filters => weight(row, filter),
        Table::Bias => bias(filter),
        Table::ResponseShift => RESPONSE_SHIFT,
        Table::CellShift => CELL_SHIFT,
        _ => 1,
    };
    let mut file = vec![0; draft.bytes()];
    draft.write(&mut file, |out| write_weights(&architecture, out, &Linear::NONE, value))?;
    Ok(file)
}

fn feature(pixels: &[u8], filter: usize) -> i64 {
    let (row, span) = (IMAGE.width * IMAGE.channels, PATCH * IMAGE.channels);
    let mut sum = 0;
    for y in 0..=IMAGE.height - PATCH {
        for x in 0..=IMAGE.width - PATCH {
            let patch =
                (y..y + PATCH).flat_map(|y| &pixels[y * row + x * IMAGE.channels..][..span]);
            let terms =
                patch.enumerate().map(|(at, &byte)| (i64::from(byte) - 128) * weight(at, filter));
            sum += ((terms.sum::<i64>() >> RESPONSE_SHIFT) + bias(filter)).max(0);
        }
    }
    (sum + 2) / 4
}
