//! `stmg export`.

use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use super::{Reply, Setup, int8};
use crate::{ExportOptions, Format, Model, Result};
use stmg_base::text::printable_path;
use stmg_data::OpenOptions;

#[derive(Args)]
pub(super) struct Export {
    /// The model file
    model: PathBuf,
    /// What to write
    #[arg(long)]
    format: Format,
    /// The file to write, or the folder for a library
    #[arg(long, value_name = "PATH")]
    out: PathBuf,
    /// What starts the names in C [default: the name of the file or folder to write]
    #[arg(long)]
    name: Option<String>,
    /// Put the f32 model in a C header, in place of the int8 one
    #[arg(long)]
    f32: bool,
    /// Let the device's owner correct the model, and teach it this many new classes
    #[arg(long, value_name = "NEW", num_args = 0..=1, default_missing_value = "2")]
    teachable: Option<usize>,
    /// Data to measure int8 against f32 on [default: the training samples, as `train` measured]
    #[arg(long, value_name = "DATA", visible_alias = "data")]
    test: Option<PathBuf>,
    /// A file with one label for each sample of --test
    #[arg(long, value_name = "FILE", requires = "test")]
    test_labels: Option<PathBuf>,
}

impl Export {
    pub fn run(self, setup: &Setup) -> Result<Reply> {
        let model = Model::open(&self.model)?;
        let monitor = setup.monitor.clone();
        let mut reading = OpenOptions::default();
        (reading.labels, reading.monitor) = (self.test_labels, monitor);
        let open = |path: &PathBuf| stmg_data::open_test(path, &reading.clone().for_model(&model));
        let test = self.test.as_ref().map(open).transpose()?;
        test.iter().for_each(|test| setup.tell_of(test));
        let mut options = ExportOptions::default();
        (options.format, options.name, options.f32) = (self.format, self.name, self.f32);
        (options.test, options.run, options.monitor) = (test, setup.run, setup.monitor.clone());
        options.teachable = self.teachable;
        let exported = model.export(&self.out, &options)?;
        let (out, bytes) = (printable_path(&self.out), exported.file_bytes);
        let mut reply = match exported.footprint {
            None => Reply::new(format!("Wrote {out}: {bytes} bytes"), json!({"file_bytes": bytes})),
            Some(footprint) => {
                let (flash, ram) = (footprint.flash_bytes, footprint.ram_bytes());
                let input = if footprint.stream_bytes > 0 { "the stream" } else { "one image" };
                let code = if self.format == Format::Library { " beside the code" } else { "" };
                let text = format!(
                    "Wrote {out}: {flash} bytes of flash{code}, and {ram} of RAM for the scratch and {input}\n"
                );
                let json = json!({
                    "file_bytes": bytes,
                    "flash_bytes": flash,
                    "ram_bytes": ram,
                    "scratch_bytes": footprint.scratch_bytes,
                    "coarse_input": exported.coarse_input,
                });
                Reply::new(text, json)
            }
        };
        exported.int8.iter().for_each(|check| int8::add_check(&mut reply, check));
        Ok(reply.with_warnings(exported.warnings))
    }
}
