//! Writing a model's file, and writing it again with a change.

use std::path::Path;

use super::{InputStep, Model, Notes, OwnedSection};
use crate::base::aligned::Aligned;
use stmg_base::error::{InFile, Result};
use stmg_core::internal::{Draft, File, Header, Section, Tag, WeightsOut};
use stmg_data::signal::Windowed;

/// A model file, but for its weights.
#[derive(Clone, Debug)]
pub(crate) struct Outline {
    pub header: Header,
    pub class_names: Vec<String>,
    pub sections: Vec<OwnedSection>,
}

impl Outline {
    fn with_draft<T>(&self, job: impl FnOnce(Draft) -> T) -> T {
        let class_names: Vec<_> = self.class_names.iter().map(String::as_str).collect();
        let sections = self.sections.iter().map(|it| Section { tag: it.tag, bytes: &it.bytes });
        let sections = &Vec::from_iter(sections);
        job(Draft { header: self.header, class_names: &class_names, sections })
    }

    /// Adds a section, in the place of any with its tag.
    pub(crate) fn set_section(&mut self, tag: Tag, bytes: Vec<u8>) {
        self.sections.retain(|other| other.tag != tag);
        self.sections.push(OwnedSection { tag, bytes });
    }

    /// The size of the file.
    pub fn bytes(&self) -> usize {
        self.with_draft(|draft| draft.bytes())
    }

    /// The model whose weights `fill` writes. Messages call it `path`.
    pub fn to_model(&self, path: &Path, fill: impl FnOnce(WeightsOut)) -> Result<Model> {
        let mut bytes = Aligned::zeroed(self.bytes());
        self.with_draft(|draft| draft.write(&mut bytes, fill))?;
        Model::parse(path, bytes)
    }
}

impl Model {
    /// The core's view of the file.
    pub(crate) fn file(&self) -> Result<File<'_>> {
        File::parse(&self.bytes).in_file(&self.path)
    }

    /// All that a device needs of this file: everything but the weights and the training notes.
    pub(crate) fn outline(&self) -> Outline {
        self.outline_with(&self.input)
    }

    /// The same with another input step.
    pub(crate) fn outline_with(&self, input: &InputStep) -> Outline {
        let sections = [input.sections(), self.other_sections.clone()].concat();
        Outline { header: self.header, class_names: self.class_names.clone(), sections }
    }

    /// The same weights in another outline.
    pub(super) fn rewritten(&self, outline: &Outline) -> Result<Self> {
        let file = self.file()?;
        outline.to_model(&self.path, |out| out.copy_from(&file))
    }

    /// The same with a change to its own outline, which here has the notes and the anchors.
    pub(crate) fn changed(&self, change: impl FnOnce(&mut Outline)) -> Result<Self> {
        let (mut outline, file) = (self.outline(), self.file()?);
        outline.set_section(Tag::NOTES, file.notes.into());
        file.section(Tag::ANCHORS)
            .into_iter()
            .for_each(|it| outline.set_section(Tag::ANCHORS, it.into()));
        change(&mut outline);
        self.rewritten(&outline)
    }

    /// The same model, scoring each image alone.
    pub fn without_mirror_vote(&self) -> Result<Self> {
        self.changed(|outline| outline.header.mirror_vote = false)
    }

    /// The same model of a signal, at any hop that the user has asked of this data. That is the one
    /// setting of a signal that they may change.
    pub(crate) fn streaming(&self, data: &Windowed) -> Result<Self> {
        let mut input = self.input.clone();
        if let Some(signal) = input.signal.as_mut().filter(|_| data.asked.hop.is_some()) {
            signal.hop = data.cut.signal.hop;
        }
        self.rewritten(&self.outline_with(&input))
    }

    /// The same model with other notes.
    pub(crate) fn with_notes(&self, notes: &Notes) -> Result<Self> {
        self.changed(|outline| outline.set_section(Tag::NOTES, notes.section().bytes))
    }

    /// The same f32 model without the training notes, which a device has no use for.
    pub(crate) fn for_device(&self) -> Result<Self> {
        self.float().and_then(|_| self.rewritten(&self.outline()))
    }
}
