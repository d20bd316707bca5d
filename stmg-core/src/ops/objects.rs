//! The head that finds objects. The features are a map of each class's confidence, and an object is a
//! peak of one.

use crate::model::file::{File, Tag};
use crate::{Error, Image, Int8Model};

const IMPOSSIBLE: Error = Error::damaged("its head of objects is impossible");

/// The centre of a thing that a model has found.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Object {
    /// Its place among [`Int8Model::object_names`].
    pub class: usize,
    /// From 0 at the picture's left edge to 1 at its right one.
    pub x: f32,
    /// From 0 at the top to 1 at the bottom.
    pub y: f32,
    /// The chance that such an object is there, from 0 to 1.
    pub confidence: f32,
}

/// A view of a file's section: the least confidence as an `f32`, and a `u32` reach for each class.
#[derive(Clone, Copy, Debug)]
pub struct ObjectHead<'a> {
    /// The rows and columns of the map.
    pub grid: [usize; 2],
    /// A weaker peak is no object.
    pub least: f32,
    reaches: &'a [[u8; 4]],
}

impl<'a> ObjectHead<'a> {
    /// The furthest that a peak hides lesser ones, which bounds the work.
    pub const MOST_REACH: usize = 32;

    /// That of a file, if it has one.
    pub fn of(file: &File<'a>) -> Result<Option<Self>, Error> {
        let Some(bytes) = file.section(Tag::OBJECTS) else { return Ok(None) };
        let (model, (words, rest)) = (&file.header.architecture, bytes.as_chunks());
        let (last, (&least, reaches)) =
            model.stages().last().zip(words.split_first()).ok_or(IMPOSSIBLE)?;
        let head = Self { grid: last.grid, least: f32::from_le_bytes(least), reaches };
        let is_sound = rest.is_empty()
            && last.features() == model.features()
            && last.outputs() == last.filters
            && last.filters == reaches.len()
            && head.least > 0.0
            && head.reaches().all(|reach| reach <= Self::MOST_REACH);
        if is_sound { Ok(Some(head)) } else { Err(IMPOSSIBLE) }
    }

    /// For each class, the cells to each side of a peak within which no other is.
    pub fn reaches(&self) -> impl ExactSizeIterator<Item = usize> + use<'a> {
        self.reaches.iter().map(|&word| u32::from_le_bytes(word) as usize)
    }

    /// Gives `take` the objects class by class, and row by row. Each class has a unit, which takes its
    /// features to confidences.
    pub fn peaks<T: Copy + PartialOrd + Into<f32>>(
        &self,
        features: &[T],
        units: impl Iterator<Item = f32>,
        mut take: impl FnMut(Object),
    ) {
        let ([rows, columns], classes) = (self.grid, self.reaches.len());
        for (class, (reach, unit)) in self.reaches().zip(units).enumerate() {
            let at = |y: usize, x: usize| features[(y * columns + x) * classes + class];
            let or_zero =
                |y, x| if y < rows && x < columns { at(y, x).into().max(0.0) } else { 0.0 };
            let near =
                |own: usize, count: usize| own.saturating_sub(reach)..count.min(own + reach + 1);
            for (y, x) in (0..rows).flat_map(|y| (0..columns).map(move |x| (y, x))) {
                let (own, height) = (at(y, x), at(y, x).into());
                // Of equal cells, the first is the peak.
                let hides = |v, u| at(v, u) > own || at(v, u) == own && (v, u) < (y, x);
                if height * unit < self.least
                    || near(y, rows).any(|v| near(x, columns).any(|u| hides(v, u)))
                {
                    continue;
                }
                // The centre of mass of it and its two neighbours.
                let share = |cell: usize, count: usize, before: f32, after: f32| {
                    (cell as f32 + 0.5 + (after - before) / (before + height + after))
                        / count as f32
                };
                take(Object {
                    class,
                    x: share(x, columns, or_zero(y, x.wrapping_sub(1)), or_zero(y, x + 1)),
                    y: share(y, rows, or_zero(y.wrapping_sub(1), x), or_zero(y + 1, x)),
                    confidence: (height * unit).min(1.0),
                });
            }
        }
    }
}

impl<'a> Int8Model<'a> {
    /// The name of each class of object that it finds.
    pub fn object_names(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        crate::model::file::Names::new(self.file().section(Tag::OBJECT_NAMES).unwrap_or_default())
    }

    /// Gives `take` each object in the image: class by class, and from the top down.
    pub fn objects(
        &self,
        image: Image,
        scratch: &mut [u8],
        take: impl FnMut(Object),
    ) -> Result<(), Error> {
        let head = ObjectHead::of(self.file())?.ok_or(Error::Setting {
            name: "objects",
            rule: "need a model that was trained on boxes or points",
        })?;
        let (scratch, features) = self.with_room_for_features(scratch)?;
        self.features(image, scratch, features)?;
        head.peaks(features, self.feature_scales(), take);
        Ok(())
    }
}

#[cfg(test)]
#[test]
fn a_peak_hides_lesser_and_equal_ones_within_its_reach() {
    let head = ObjectHead { grid: [2, 8], least: 0.5, reaches: &[[2, 0, 0, 0]] };
    let map: [i16; 16] = [0, 6, 6, 0, 0, 0, 0, 8, 0, 0, 0, 5, 0, 3, 0, 2];
    let mut found = heapless::Vec::<_, 4>::new();
    head.peaks(&map, [0.1].into_iter(), |it| found.push([it.x, it.y, it.confidence]).unwrap());
    assert_eq!(found, [[2.0 / 8.0, 0.25, 0.6], [7.5 / 8.0, 0.35, 0.8]]);
}
