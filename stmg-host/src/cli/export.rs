//! `stmg export`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use serde_json::json;
use stmg_core::internal::Precision;

use super::Reply;
use crate::error::{Error, Result};
use crate::export::Footprint;
use crate::export::c::{self, Prefix};
use crate::export::onnx::to_onnx;
use crate::model::Model;
use crate::output::OutputFile;

/// An input channel that spans fewer steps of a byte than this is worth a warning.
const FEW_STEPS: f32 = 16.0;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    /// A model file of integers only, for a device
    Int8,
    /// A C header that holds the int8 model, its sizes and its class names
    C,
    /// An ONNX graph of the f32 model, for other runtimes
    Onnx,
}

#[derive(Args)]
pub(super) struct Export {
    /// The model file
    model: PathBuf,
    /// What to write
    #[arg(long)]
    format: Format,
    /// The file to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// What starts the names in a C header [default: the name of the file to write]
    #[arg(long)]
    name: Option<String>,
    /// Put the f32 model in a C header, in place of the int8 one
    #[arg(long)]
    f32: bool,
}

impl Export {
    pub fn run(self) -> Result<Reply> {
        for (flag, given) in [("--name", self.name.is_some()), ("--f32", self.f32)] {
            if given && self.format != Format::C {
                return Err(Error::setting(flag, "goes only with --format c"));
            }
        }
        let prefix = self.name.as_deref().map_or(Ok(Prefix::of_file(&self.out)), Prefix::new)?;
        let file = OutputFile::sparing(&self.out, [&self.model])?;
        let source = Model::open(&self.model)?;
        if self.format == Format::Onnx {
            return write_onnx(&source, file);
        }
        let model = if self.f32 { source.for_device()? } else { source.to_int8()? };
        let bytes = match self.format {
            Format::C => c::header(&model, &prefix)?.into_bytes(),
            _ => model.bytes().to_vec(),
        };
        file.write_all_and_commit(&bytes)?;

        let footprint =
            Footprint::of(model.architecture(), model.class_names(), model.header().precision);
        let (flash, ram) = (footprint.flash_bytes, footprint.ram_bytes());
        let mut text = format!(
            "Wrote {}: {flash} bytes of flash, and {ram} of RAM for the scratch and one image",
            self.out.display()
        );
        let steps = source.notes().ranges.as_ref().and_then(|ranges| ranges.fewest_input_steps);
        let coarse_input = !self.f32 && steps.is_some_and(|steps| steps < FEW_STEPS);
        if coarse_input {
            text += "\nThe input's channels share one scale of 256 steps, and one of them spans only \
                     a few. Check the accuracy with `stmg eval`, or scale the channels alike.";
        }
        let json = json!({
            "file_bytes": bytes.len(),
            "flash_bytes": flash,
            "ram_bytes": ram,
            "scratch_bytes": footprint.scratch_bytes,
            "coarse_input": coarse_input,
        });
        Ok(Reply { text, json })
    }
}

fn write_onnx(model: &Model, file: OutputFile) -> Result<Reply> {
    if model.header().precision != Precision::F32 {
        return Err(Error::file(model.path(), "is int8; export ONNX from the f32 model"));
    }
    let bytes = to_onnx(&model.float()?);
    let text = format!("Wrote {}: {} bytes", file.path().display(), bytes.len());
    file.write_all_and_commit(&bytes)?;
    Ok(Reply { text, json: json!({"file_bytes": bytes.len()}) })
}
