//! A model file in memory.

mod cases;
mod cells;
mod clip;
mod cost;
mod engine;
pub(crate) mod estimate;
mod evaluation;
mod events;
mod export;
mod file;
mod footprint;
mod forward;
mod hidden;
mod input;
mod instruction_costs;
pub(crate) mod instructions;
mod int8;
mod listening;
mod matching;
mod notes;
mod novelty;
pub(crate) mod objects;
mod outcome;
pub(crate) mod picture;
mod predict;
mod prepared;
mod ranges;
mod runner;
mod section;
pub(crate) mod seen;
mod timeline;
pub(crate) mod values;
mod verdict;
mod watch;
mod weights;

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use stmg_core::{Architecture, Resize, Signal, Smoothing};

use stmg_core::internal::{Draft, File, Header, Names, Precision, Section, Tag, View};

pub use cost::ChipCost;
pub(crate) use cost::{PEAK_CELL, VALUE_WEIGHT};
pub use estimate::Estimate;
pub(crate) use evaluation::labels_among;
pub use evaluation::{ClassResult, Evaluation};
pub use events::EventScore;
pub(crate) use events::{Heard, Listened};
pub use export::{ExportOptions, Exported, Format};
pub(crate) use file::Outline;
pub use footprint::Footprint;
pub(crate) use forward::Forward;
pub(crate) use hidden::Hidden;
pub(crate) use input::{InputStep, ScaleBytes};
pub(crate) use int8::round_to_bytes;
pub use notes::Int8Check;
pub(crate) use notes::{
    ClassifierNotes, Doubt, Fingerprints, Notes, NoveltyNotes, StageNotes, Unit,
};
pub use novelty::{Defect, Detection, Localisation};
pub(crate) use novelty::{Novelty, Scored, share_above};
pub use objects::{ObjectClass, ObjectScore, Sighting};
pub(crate) use outcome::{End, Ending, Outcome};
pub use predict::Answer;
use prepared::Prepared;
pub(crate) use ranges::{Ranges, StageRanges};
pub use runner::Runner;
pub(crate) use runner::image_at;
pub(crate) use section::OwnedSection;
pub(crate) use seen::Overlap;
pub use timeline::{Per, Segment};
pub use values::{Measured, ValueScore};
pub(crate) use verdict::Verdict;
pub(crate) use watch::{Duty, Watch, rounded};
pub(crate) use weights::{Classifier, Head, StageWeights, Weights};

use crate::base::aligned::Aligned;
use stmg_base::error::{Error, InFile, Result};
use stmg_base::output::OutputFile;

/// A trained model: the bytes of an intact model file, f32 or int8.
#[derive(Clone, Debug)]
pub struct Model {
    /// What messages call it.
    path: PathBuf,
    bytes: Aligned<u8>,
    header: Header,
    input: InputStep,
    class_names: Vec<String>,
    other_sections: Vec<OwnedSection>,
    notes: Notes,
    /// Its weights as its first runner laid them out.
    prepared: OnceLock<Prepared>,
}

impl Model {
    /// Reads and checks a model file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let (mut file, mut bytes) = (fs::File::open(path).in_file(path)?, Vec::new());
        // A data file given by mistake can be huge, so the rest is read only if it starts well.
        file.by_ref().take(4).read_to_end(&mut bytes).in_file(path)?;
        if bytes == b"STMG" {
            file.take(u32::MAX.into()).read_to_end(&mut bytes).in_file(path)?;
        }
        Self::parse(path, Aligned::copy_of(&bytes))
    }

    /// Checks the bytes of a model file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::parse(Path::new("model"), Aligned::copy_of(bytes))
    }

    fn parse(path: &Path, bytes: Aligned<u8>) -> Result<Self> {
        let file = File::parse(&bytes).in_file(path)?;
        let class_names = file.class_names().map(String::from).collect();
        // Inference needs nothing from the notes, so damaged ones count as none.
        let notes: Notes = serde_json::from_slice(file.notes).unwrap_or_default();
        let mut input = InputStep::read(&file).in_file(path)?;
        if input.names.is_empty() && notes.columns.len() == input.shape.channels {
            // The first format has a table's columns in its notes.
            input.names.clone_from(&notes.columns);
        }
        let (header, other_sections) = (file.header, other_sections_in(&file));
        let (path, prepared) = (path.to_path_buf(), OnceLock::new());
        let model =
            Self { path, header, input, class_names, other_sections, notes, bytes, prepared };
        let path = model.path();
        if model.is_int8() {
            stmg_core::Int8Model::parse(&model.bytes).in_file(path)?;
        } else if !stmg_core::Model::parse(&model.bytes).in_file(path)?.has_finite_weights() {
            return Err(Error::file(path, "has a weight that is NaN or infinite"));
        }
        Ok(model)
    }

    /// Writes the file whole, or leaves an earlier one as it was.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        OutputFile::create(path)?.write_all_and_commit(&self.bytes)
    }

    /// The bytes of the file, which `stmg-core` reads in place.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The input, the stages and the number of classes.
    pub fn architecture(&self) -> &Architecture {
        &self.header.architecture
    }

    /// The name of each class, in the order of the scores. A model without a classifier has none.
    pub fn class_names(&self) -> &[String] {
        &self.class_names
    }

    /// The names of the columns that it reads, in order, if it was trained on a table or a log.
    pub fn column_names(&self) -> &[String] {
        &self.input.names
    }

    /// How images of another size are brought to the model's input.
    pub fn resize(&self) -> Resize {
        self.header.resize
    }

    /// How a stream is cut into the model's inputs, if it was trained on sound or a sensor's log.
    pub fn signal(&self) -> Option<Signal> {
        self.input.signal
    }

    /// How the results of a signal's windows become events.
    pub fn smoothing(&self) -> Option<Smoothing> {
        self.input.signal.map(|_| self.input.smoothing)
    }

    pub(crate) fn input(&self) -> &InputStep {
        &self.input
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    #[doc(hidden)]
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// The TOML of the recipe that trained it, or nothing.
    #[doc(hidden)]
    pub fn recipe_text(&self) -> &str {
        &self.notes.recipe
    }

    /// The list of names in a section, or none.
    fn names_in(&self, tag: Tag) -> Vec<&str> {
        Names::new(section::bytes_in(&self.other_sections, tag).unwrap_or_default()).collect()
    }

    pub(crate) fn notes(&self) -> &Notes {
        &self.notes
    }

    /// The core's view of an f32 model.
    pub(crate) fn float(&self) -> Result<stmg_core::Model<'_>> {
        if self.is_int8() {
            return Err(Error::file(&self.path, "is an int8 model, and this needs the f32 one"));
        }
        View::of_checked(&self.bytes).in_file(&self.path)
    }

    /// The core's view of an int8 model.
    pub(crate) fn int8(&self) -> Result<stmg_core::Int8Model<'_>> {
        if !self.is_int8() {
            return Err(Error::file(&self.path, stmg_core::Error::WrongPrecision));
        }
        View::of_checked(&self.bytes).in_file(&self.path)
    }
}

/// Those that neither the header, the input step nor the notes give. Some may be of a later release.
fn other_sections_in(file: &File) -> Vec<OwnedSection> {
    let is_known = |tag| Draft::OWN_TAGS.contains(&tag) || InputStep::TAGS.contains(&tag);
    // An export takes the anchors along only if it is to be taught.
    let is_spare = |tag| tag == Tag::ANCHORS && file.header.precision == Precision::F32;
    let others =
        file.sections().filter(|it| !is_known(it.tag) && it.tag != Tag::NOTES && !is_spare(it.tag));
    others.map(|Section { tag, bytes }| OwnedSection { tag, bytes: bytes.into() }).collect()
}
