//! How the objects that a model finds compare with those that the labels mark.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use stmg_base::error::{Error, Result};
use stmg_base::statistics::quantile;
use stmg_core::{Object, Shape};
use stmg_data::{Dataset, Mark, Objects, some_of};

use crate::model::{Overlap, Runner};

/// The most that a point's box spans, as a share of the picture's longer side.
const POINT_SIDE: f32 = 0.1;

/// How a model did on one class of object.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ObjectClass {
    /// The class.
    pub name: String,
    /// The objects that the labels mark.
    pub expected: usize,
    /// Those in whose box the model put a centre of their class. A centre counts for one box.
    pub found: usize,
    /// The model's other centres.
    pub false_objects: usize,
    /// How far its count in a picture is from the labels', on average.
    pub count_error: f64,
}

impl ObjectClass {
    /// The harmonic mean of precision and recall, unless neither the labels nor the model have any.
    pub fn f1(&self) -> Option<f64> {
        let all = self.expected + self.found + self.false_objects;
        (all > 0).then(|| 2.0 * self.found as f64 / all as f64)
    }
}

/// How a model of objects did on some pictures.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ObjectScore {
    /// The pictures that count.
    pub samples: usize,
    /// The model's classes, and then any others that the labels have.
    pub classes: Vec<ObjectClass>,
}

impl ObjectScore {
    /// The mean over the classes that have one. Finding nothing where nothing is gives 1.
    pub fn f1(&self) -> f64 {
        let all = self.classes.iter().filter_map(ObjectClass::f1).collect_vec();
        if all.is_empty() { 1.0 } else { all.iter().sum::<f64>() / all.len() as f64 }
    }

    /// The mean over the classes.
    pub fn count_error(&self) -> f64 {
        self.classes.iter().map(|it| it.count_error).sum::<f64>() / self.classes.len() as f64
    }

    pub(crate) fn of(names: &[String], pictures: &[Matched]) -> Self {
        let blank = |name: &String| ObjectClass {
            name: name.clone(),
            expected: 0,
            found: 0,
            false_objects: 0,
            count_error: 0.0,
        };
        let mut classes = names.iter().map(blank).collect_vec();
        for Matched { objects, marks, .. } in pictures {
            let mut excess = vec![0.0_f64; classes.len()];
            for &(Mark { class, .. }, is_found) in marks {
                classes[class].expected += 1;
                classes[class].found += usize::from(is_found);
                excess[class] -= 1.0;
            }
            for &(Object { class, .. }, is_right) in objects {
                classes[class].false_objects += usize::from(!is_right);
                excess[class] += 1.0;
            }
            classes
                .iter_mut()
                .zip(excess)
                .for_each(|(it, excess)| it.count_error += excess.abs() / pictures.len() as f64);
        }
        Self { samples: pictures.len(), classes }
    }
}

/// One picture's objects and marks, each with whether it has its like among the others.
pub(crate) struct Matched {
    pub sample: usize,
    pub objects: Vec<(Object, bool)>,
    pub marks: Vec<(Mark, bool)>,
}

impl Matched {
    /// From the surest object on, each takes the nearest free box that it lies in.
    pub fn of(sample: usize, objects: Vec<Object>, marks: &[Mark]) -> Self {
        let mut marks = marks.iter().map(|&it| (it, false)).collect_vec();
        let claim = |object: Object| {
            let offsets = |mark: &Mark| {
                [(object.x, 0), (object.y, 1)]
                    .map(|(at, axis)| (at - mark.centre[axis]).abs() / mark.size[axis])
            };
            let free =
                marks.iter_mut().filter(|(mark, is_taken)| mark.class == object.class && !is_taken);
            let within = free.map(|it| (offsets(&it.0), it)).filter(|([x, y], _)| x.max(*y) <= 0.5);
            let nearest =
                within.min_by(|([a, b], _), ([c, d], _)| a.hypot(*b).total_cmp(&c.hypot(*d)));
            (object, nearest.map(|(_, it)| it.1 = true).is_some())
        };
        let objects = objects
            .into_iter()
            .sorted_by(|a, b| b.confidence.total_cmp(&a.confidence))
            .map(claim)
            .collect();
        Self { sample, objects, marks }
    }

    pub fn mistakes(&self) -> usize {
        self.objects.iter().filter(|it| !it.1).count()
            + self.marks.iter().filter(|it| !it.1).count()
    }
}

/// The same objects, with a box around each point: a square as wide as neighbours usually lie apart.
pub(crate) fn boxes_in(objects: &Objects, shape: Shape) -> Objects {
    let sides =
        [shape.width, shape.height].map(|side| side as f32 / shape.width.max(shape.height) as f32);
    let is_point = |mark: &Mark| mark.size.contains(&0.0);
    let gaps = objects.marks.iter().flat_map(|marks| {
        marks.iter().filter(|it| is_point(it)).map(move |own| {
            let gap = |other: &Mark| {
                ((own.centre[0] - other.centre[0]) * sides[0])
                    .hypot((own.centre[1] - other.centre[1]) * sides[1])
            };
            marks.iter().map(gap).filter(|&it| it > 0.0).fold(POINT_SIDE, f32::min)
        })
    });
    let (side, mut objects) = (quantile(gaps, 0.5).unwrap_or(POINT_SIDE), objects.clone());
    for mark in objects.marks.iter_mut().flatten().filter(|it| is_point(it)) {
        mark.size = sides.map(|own| side / own);
    }
    objects
}

impl Runner<'_> {
    /// Scores the model on pictures with boxes or points, without those that it was trained on.
    pub fn evaluate_objects(&self, data: &Dataset) -> Result<ObjectScore> {
        Ok(self.beside_the_marks(data, &self.overlap(data)?)?.0)
    }

    pub(crate) fn beside_the_marks(
        &self,
        data: &Dataset,
        overlap: &Overlap,
    ) -> Result<(ObjectScore, Vec<Matched>)> {
        let known = self.model().object_head().map(|_| self.model().object_names())?;
        let missing = || {
            Error::file(
                data.path(),
                "has no boxes or points to score against. If they lie outside it, give the folder that holds both",
            )
        };
        let Objects { classes, mut marks, .. } =
            boxes_in(data.objects().ok_or_else(missing)?, data.shape());
        let strange = classes.iter().filter(|it| !known.contains(&it.as_str())).collect_vec();
        if !strange.is_empty() {
            let cause = format!(
                "has objects that the model has no class for ({}); it finds {}",
                some_of(&strange),
                some_of(&known)
            );
            if strange.len() == classes.len() {
                return Err(Error::file(data.path(), cause));
            }
            self.context().warn(format_args!("the data {cause}"));
        }
        let names =
            known.iter().map(|&it| it.to_owned()).chain(strange.into_iter().cloned()).collect_vec();
        let places = classes
            .iter()
            .filter_map(|class| names.iter().position(|it| it == class))
            .collect_vec();
        marks.iter_mut().flatten().for_each(|mark| mark.class = places[mark.class]);
        let mut all = Vec::new();
        self.find(data, |it| {
            all.extend(
                overlap
                    .counts(it.sample)
                    .then(|| Matched::of(it.sample, it.objects, &marks[it.sample])),
            );
            Ok(())
        })?;
        Ok((ObjectScore::of(&names, &all), all))
    }
}
