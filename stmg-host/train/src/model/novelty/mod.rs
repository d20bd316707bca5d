//! A model's novelty head: its section of the file, and what it says of samples.

mod detection;
pub(super) mod int8;
mod masks;
mod recent;

pub(super) use detection::labels_in;
pub use detection::{Defect, Detection};
pub(crate) use detection::{Scored, share_above};
pub use masks::Localisation;
pub(super) use recent::{Alarms, Recent};

use super::clip::TAIL;
use super::section::bytes_in;
use super::{Model, Notes, NoveltyNotes, Outline, OwnedSection};
use stmg_base::error::Result;
use stmg_core::internal::Tag;
use stmg_core::internal::novelty::{HEAD_BYTES, NoveltyLayout};
use stmg_data::{Dataset, is_normal_name};

/// A head in floats.
#[derive(Clone, Debug)]
pub(crate) struct Novelty {
    pub layout: NoveltyLayout,
    pub threshold: f32,
    /// Each normal's values in the file's order: means, gains, and each pull with its weights.
    pub normals: Vec<Vec<f32>>,
    /// Of the features of painted defects, if the layout has those.
    pub paint_gain: Option<f32>,
}

impl Outline {
    /// The shape of its novelty head, if it has one.
    pub fn novelty_layout(&self) -> Option<NoveltyLayout> {
        layout_in(&self.sections)
    }
}

fn layout_in(sections: &[OwnedSection]) -> Option<NoveltyLayout> {
    bytes_in(sections, Tag::NOVELTY)?.first_chunk().map(NoveltyLayout::read)
}

impl Model {
    /// The rows and columns of its heat maps, if it has a novelty head.
    pub fn novelty_grid(&self) -> Option<[usize; 2]> {
        self.novelty_layout().map(|layout| layout.grid)
    }

    #[doc(hidden)]
    pub fn novelty_layout(&self) -> Option<NoveltyLayout> {
        layout_in(&self.other_sections)
    }

    /// Whether its places share their normals, stored once or repeated.
    #[doc(hidden)]
    pub fn is_of_a_texture(&self) -> bool {
        let head = self.novelty_layout().zip(bytes_in(&self.other_sections, Tag::NOVELTY));
        head.is_some_and(|(layout, bytes)| {
            let size = layout.modes * layout.normal_bytes(self.header.precision);
            let mut places = bytes[HEAD_BYTES..].chunks(size);
            layout.is_shared || places.next() == places.next()
        })
    }

    /// The head of an f32 model.
    pub(crate) fn novelty(&self) -> Option<Novelty> {
        let layout = self.novelty_layout().filter(|_| !self.is_int8())?;
        let words = bytes_in(&self.other_sections, Tag::NOVELTY)?[HEAD_BYTES - 4..].as_chunks().0;
        let mut values: Vec<f32> = words.iter().map(|&word| f32::from_le_bytes(word)).collect();
        let paint_gain = values.pop_if(|_| layout.is_painted);
        let (&threshold, normals) = values.split_first()?;
        let normals = normals.chunks(normals.len() / layout.normals()).map(Vec::from).collect();
        Some(Novelty { layout, threshold, normals, paint_gain })
    }

    /// The same f32 model with this head. `class` is what its good samples were labelled, if any.
    pub(crate) fn with_novelty(
        &self,
        head: &Novelty,
        class: Option<&str>,
        novelty: NoveltyNotes,
    ) -> Result<Self> {
        let mut bytes = head.layout.head(head.threshold.to_le_bytes()).to_vec();
        bytes.extend(
            head.normals
                .iter()
                .flatten()
                .chain(&head.paint_gain)
                .flat_map(|value| value.to_le_bytes()),
        );
        let notes = Notes { novelty: Some(novelty), ..self.notes.clone() };
        self.changed(|outline| {
            outline.set_section(Tag::NOVELTY, bytes);
            class.into_iter().for_each(|name| outline.set_section(Tag::NORMAL, name.into()));
            outline.set_section(Tag::NOTES, notes.section().bytes);
        })
    }

    /// The same with the tail of its good windows' novelty, by which a whole recording is judged.
    pub(crate) fn with_tail(&self, tail: f32) -> Result<Self> {
        self.changed(|outline| outline.set_section(TAIL, tail.to_le_bytes().into()))
    }

    /// Whether some samples of the data have a label that training had.
    pub(crate) fn knows_some_of(&self, data: &Dataset) -> bool {
        self.knows_each(data).any(|knows| knows)
    }

    /// Whether all do, as they do where there are no labels.
    pub(crate) fn knows_all_of(&self, data: &Dataset) -> bool {
        self.knows_each(data).all(|knows| knows)
    }

    fn knows_each(&self, data: &Dataset) -> impl Iterator<Item = bool> {
        data.labels().into_iter().flat_map(|labels| {
            let knows = self.knows(labels.classes());
            labels.indices().iter().map(move |&label| knows[label as usize])
        })
    }

    /// For each of these labels, whether it is that of samples like the training ones.
    pub(crate) fn knows(&self, labels: &[String]) -> Vec<bool> {
        let own = bytes_in(&self.other_sections, Tag::NORMAL);
        let is_own = |label: &String| own == Some(label.as_bytes());
        let has_own = labels.iter().any(is_own);
        let knows = |label: &String| match self.class_names() {
            [] if has_own => is_own(label),
            [] => is_normal_name(label) || own.is_none() && ["0", "false"].contains(&&**label),
            classes => classes.contains(label),
        };
        labels.iter().map(knows).collect()
    }
}
