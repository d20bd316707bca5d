//! The objects that a model finds in pictures.

mod score;

use stmg_base::error::{Error, InFile, Result};
use stmg_core::Object;
use stmg_core::internal::{ObjectHead, Tag};
use stmg_data::{Dataset, Images};

use super::{Duty, Model, Runner};
pub(crate) use score::{Matched, boxes_in};
pub use score::{ObjectClass, ObjectScore};

/// What a model finds in one picture.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Sighting {
    /// The picture's place in its data set.
    pub sample: usize,
    /// Class by class, as [`Model::object_names`] has them.
    pub objects: Vec<Object>,
    /// The number in each class.
    pub counts: Vec<usize>,
    /// The picture's own height and width.
    pub size: (usize, usize),
}

impl Sighting {
    /// An object's x and y in the picture's own pixels, from its top left corner.
    pub fn pixels(&self, object: &Object) -> [f32; 2] {
        [object.x * self.size.1 as f32, object.y * self.size.0 as f32]
    }
}

impl Model {
    /// The name of each class of object that it finds, if it was trained on boxes or points.
    pub fn object_names(&self) -> Vec<&str> {
        self.names_in(Tag::OBJECT_NAMES)
    }

    pub(crate) fn object_head(&self) -> Result<ObjectHead<'_>> {
        let head = ObjectHead::of(&self.file()?).in_file(self.path())?;
        head.filter(|it| it.reaches().len() == self.object_names().len()).ok_or_else(|| {
            Error::file(self.path(), "finds no objects: it was not trained on boxes or points")
        })
    }

    /// Whether its last layers give a map of objects or of defects, which serves no other job.
    pub(crate) fn has_maps(&self) -> bool {
        !self.object_names().is_empty() || self.novelty_layout().is_some_and(|it| it.is_painted)
    }

    /// The same with a head that takes its features for maps of these classes.
    pub(crate) fn with_objects(
        &self,
        names: &[String],
        least: f32,
        reaches: &[usize],
    ) -> Result<Self> {
        let words = [least.to_bits()].into_iter().chain(reaches.iter().map(|&it| it as u32));
        let names = super::section::of_names(names)?;
        self.changed(|outline| {
            outline.set_section(Tag::OBJECTS, words.flat_map(u32::to_le_bytes).collect());
            outline.set_section(Tag::OBJECT_NAMES, names);
        })
    }
}

impl Runner<'_> {
    /// The objects in each image.
    pub fn objects(&self, images: &Images) -> Result<Vec<Vec<Object>>> {
        let head = &self.model().object_head()?;
        self.each(images, |engine, image, scratch| engine.objects(head, image, scratch))
    }

    /// Gives `take` what is in each picture in turn, in flat memory.
    pub fn find(&self, data: &Dataset, mut take: impl FnMut(Sighting) -> Result<()>) -> Result<()> {
        let classes = self.model().object_head()?.reaches().len();
        self.on(Duty::Answer).stream("Finding", data, |chunk, images| {
            chunk.zip(self.objects(images)?).try_for_each(|(sample, objects)| {
                let mut counts = vec![0; classes];
                objects.iter().for_each(|it| counts[it.class] += 1);
                take(Sighting { sample, objects, counts, size: data.own_size(sample) })
            })
        })
    }
}
