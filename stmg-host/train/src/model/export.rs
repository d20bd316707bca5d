//! The job of `stmg export`.

use std::path::Path;

use crate::base::options::{Context, RunOptions};
use crate::model::{Footprint, Int8Check, Model};
use stmg_base::error::{Error, Result};
use stmg_base::monitor::Monitor;
use stmg_base::output::OutputFile;
use stmg_core::Adapter;
use stmg_core::internal::Tag;
use stmg_data::Dataset;
use stmg_export::{Library, Prefix, Source, header, module, to_onnx};

/// An input channel that spans fewer steps of a byte than this is worth a warning.
const FEW_STEPS: f32 = 16.0;

/// What an export writes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Format {
    /// A model file of integers only, for a device
    #[default]
    Int8,
    /// A C header that holds the int8 model, its sizes and its class names
    C,
    /// An ONNX graph of the f32 model, for other runtimes
    Onnx,
    /// A folder of plain C that needs nothing else: an Arduino, PlatformIO, ESP-IDF, Zephyr and
    /// CMake library
    Library,
    /// A Rust module that holds the int8 model, with its sizes as types
    Rust,
}

/// How to export a model.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ExportOptions {
    /// What to write.
    pub format: Format,
    /// What starts the names in C: by default the name of the file or folder.
    pub name: Option<String>,
    /// Whether a C header holds the f32 model, in place of the int8 one.
    pub f32: bool,
    /// Lets a device's owner teach the int8 model, and gives the sizes for this many new classes.
    pub teachable: Option<usize>,
    /// Data to measure int8 against f32 on, in place of the training samples.
    pub test: Option<Dataset>,
    /// How to compute on it.
    pub run: RunOptions,
    /// Who hears of the progress, and may cancel.
    pub monitor: Monitor,
}

/// What an export wrote.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Exported {
    /// The size of the file, or of all the files of a library.
    pub file_bytes: usize,
    /// What the model takes, in a format for devices. A library's flash is that of its tables.
    pub footprint: Option<Footprint>,
    /// Whether a channel of the input spans only a few steps of a byte.
    pub coarse_input: bool,
    /// The int8 form beside the f32 one, where an f32 model was converted.
    pub int8: Option<Int8Check>,
    /// What the user should know before they rely on it.
    pub warnings: Vec<String>,
}

impl Model {
    /// Writes the model for a device or another runtime, whole or not at all.
    pub fn export(&self, out: impl AsRef<Path>, options: &ExportOptions) -> Result<Exported> {
        let (out, ExportOptions { format, name, f32, teachable, test, run, monitor }) =
            (out.as_ref(), options);
        if name.is_some() && !matches!(format, Format::C | Format::Library) {
            return Err(Error::setting("name", "goes only with `format` c or library"));
        }
        if *f32 && *format != Format::C {
            return Err(Error::setting("f32", "goes only with `format` c"));
        }
        if *f32 && !(self.value_names().is_empty() && self.object_names().is_empty()) {
            return Err(Error::setting(
                "f32",
                "is not for a model of values or of objects, which a chip reads in int8",
            ));
        }
        if teachable.is_some() && (*f32 || matches!(format, Format::Onnx | Format::Library)) {
            let cause = "needs the Rust or the C library, and so `format` int8, c or rust";
            return Err(Error::setting("teachable", cause));
        }
        let prefix = name.as_deref().map_or(Ok(Prefix::of_file(out)), Prefix::new)?;
        // A folder has checks of its own.
        let file =
            (*format != Format::Library).then(|| OutputFile::sparing(out, [&self.path().into()]));
        let file = file.transpose()?;
        test.iter().try_for_each(|test| test.spare(out))?;
        let mut exported = Exported::default();
        if *format != Format::Onnx && !f32 && !self.is_int8() {
            let context = Context::new(run, monitor.for_new_job());
            let int8 = self
                .measure_int8(test.as_ref().filter(|_| self.value_names().is_empty()), &context)?;
            if let Some(loss) = int8.as_ref().and_then(Int8Check::refusal) {
                return Err(Error::file(self.path(), format!("is not exported, since {loss}")));
            }
            let mut warnings = context.monitor.warnings();
            warnings.extend(int8.iter().filter_map(|check| check.warning.clone()));
            (exported.int8, exported.warnings) = (int8, warnings);
        } else if test.is_some() {
            return Err(Error::setting("test", "goes only with turning an f32 model into int8"));
        }
        if matches!(format, Format::Int8 | Format::C | Format::Rust)
            && !self.architecture().tree().is_plain()
        {
            let warning = "a chip runs this model only if its library is built with the feature stmg-core/trees";
            exported.warnings.push(warning.into());
        }
        let bytes = match format {
            Format::Onnx if self.is_int8() => {
                return Err(Error::file(self.path(), "is int8; export ONNX from the f32 model"));
            }
            Format::Onnx => to_onnx(&self.float()?),
            Format::Int8 => self.device_form(options, &mut exported)?.bytes().to_vec(),
            Format::C => {
                header(&self.device_form(options, &mut exported)?.source(*teachable)?, &prefix)
                    .into_bytes()
            }
            Format::Rust => {
                module(&self.device_form(options, &mut exported)?.source(*teachable)?)?.into()
            }
            Format::Library => {
                let int8 = self.device_form(options, &mut exported)?;
                let library = Library::of(&int8.source(None)?, &prefix)?;
                let Library { table_bytes: flash_bytes, scratch_bytes, stream_bytes, .. } = library;
                let own =
                    Footprint { flash_bytes, scratch_bytes, stream_bytes, ..int8.footprint() };
                exported.footprint = Some(own);
                return Ok(Exported { file_bytes: library.write(out)?, ..exported });
            }
        };
        file.map_or(Ok(()), |file| file.write_all_and_commit(&bytes))?;
        Ok(Exported { file_bytes: bytes.len(), ..exported })
    }

    /// The section that teaching needs, or why there is none.
    pub(crate) fn anchor_bytes(&self) -> Result<&[u8]> {
        let cause = match () {
            () if self.class_names().is_empty() => "it has no classes",
            () if !self.hidden_widths().is_empty() => "it has a hidden head",
            () => "it keeps nothing of its training data; train it again on that, `from` itself",
        };
        let missing = || Error::file(self.path(), format!("cannot be taught, since {cause}"));
        self.file()?.section(Tag::ANCHORS).ok_or_else(missing)
    }

    fn source(&self, new_classes: Option<usize>) -> Result<Source<'_>> {
        let Footprint { scratch_bytes, stream_bytes, .. } = self.footprint();
        Ok(Source {
            bytes: self.bytes(),
            file: self.file()?,
            int8: self.is_int8().then(|| self.int8()).transpose()?,
            column_names: self.column_names(),
            signal: self.signal().zip(self.smoothing()),
            scratch_bytes,
            stream_bytes,
            adapter_classes: new_classes.map(|new| self.class_names().len() + new),
        })
    }

    /// The model as a device gets it. What that costs goes into `exported`.
    fn device_form(&self, options: &ExportOptions, exported: &mut Exported) -> Result<Self> {
        let keeps_floats = options.f32;
        let mut model = if keeps_floats { self.for_device()? } else { self.to_int8()? };
        if let Some(new) = options.teachable {
            if self.class_names().len().saturating_add(new) > Adapter::MOST_CLASSES {
                let cause = format!("allows {} classes in all", Adapter::MOST_CLASSES);
                return Err(Error::setting("teachable", cause));
            }
            if new > 0 && self.is_of_brief_events() {
                let cause =
                    "must be 0 for brief events: a new class would cost the model its old ones";
                return Err(Error::setting("teachable", cause));
            }
            let mut outline = model.outline();
            outline.set_section(Tag::ANCHORS, self.anchor_bytes()?.into());
            model = model.rewritten(&outline)?;
        }
        exported.footprint = Some(model.footprint());
        let steps = self.notes().ranges.as_ref().and_then(|ranges| ranges.fewest_input_steps);
        exported.coarse_input = !keeps_floats && steps.is_some_and(|steps| steps < FEW_STEPS);
        if exported.coarse_input {
            let warning = "the input's channels share one scale of 256 steps, and one of them spans \
                           only a few. Train the model again, which gives each its own";
            exported.warnings.push(warning.into());
        }
        Ok(model)
    }
}
