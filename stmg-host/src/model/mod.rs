//! A model file in memory.

mod engine;
mod evaluation;
mod notes;
mod runner;
mod weights;

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use stmg_core::internal::{Draft, File, Header, Precision};
use stmg_core::{Architecture, Resize};

pub(crate) use evaluation::labels_among;
pub use evaluation::{ClassResult, Evaluation};
pub(crate) use notes::{ClassifierNotes, Notes, StageNotes};
pub use runner::Runner;
pub(crate) use runner::image_at;
pub(crate) use weights::{Head, StageWeights, Weights};

use crate::aligned::Aligned;
use crate::error::{Error, InFile, Result};
use crate::output::OutputFile;

/// A trained model: the bytes of an intact model file, f32 or int8.
#[derive(Clone, Debug)]
pub struct Model {
    /// What messages call it.
    path: PathBuf,
    bytes: Aligned<u8>,
    header: Header,
    class_names: Vec<String>,
    notes: Notes,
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
        let notes = match file.notes {
            [] => Notes::default(),
            json => serde_json::from_slice(json)
                .map_err(|cause| format!("its training notes are damaged: {cause}"))
                .in_file(path)?,
        };
        Ok(Self { path: path.into(), header: file.header, class_names, notes, bytes })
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

    /// How images of another size are brought to the model's input.
    pub fn resize(&self) -> Resize {
        self.header.resize
    }

    /// The same model, scoring each image alone.
    pub(crate) fn without_mirror_vote(&self) -> Result<Self> {
        self.rewritten(|file| file.header.mirror_vote = false)
    }

    /// The same f32 model without the training notes, which a device has no use for.
    pub(crate) fn for_device(&self) -> Result<Self> {
        self.float()?;
        self.rewritten(|file| file.notes = &[])
    }

    fn rewritten(&self, change: impl FnOnce(&mut File)) -> Result<Self> {
        let mut file = File::parse(&self.bytes).in_file(&self.path)?;
        change(&mut file);
        let draft = Draft {
            header: file.header,
            weight_bytes: file.weights.len(),
            class_names: &file.class_names().collect::<Vec<_>>(),
            notes: file.notes,
        };
        let mut bytes = Aligned::zeroed(draft.bytes());
        draft.write(&mut bytes, |weights| weights.copy_from_slice(file.weights))?;
        Self::parse(&self.path, bytes)
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn header(&self) -> &Header {
        &self.header
    }

    pub(crate) fn notes(&self) -> &Notes {
        &self.notes
    }

    /// The core's view of an f32 model.
    pub(crate) fn float(&self) -> Result<stmg_core::Model<'_>> {
        if self.header.precision == Precision::Int8 {
            return Err(Error::file(&self.path, "is an int8 model, and this needs the f32 one"));
        }
        stmg_core::Model::parse(&self.bytes).in_file(&self.path)
    }

    /// The core's view of an int8 model.
    pub(crate) fn int8(&self) -> Result<stmg_core::Int8Model<'_>> {
        stmg_core::Int8Model::parse(&self.bytes).in_file(&self.path)
    }
}
