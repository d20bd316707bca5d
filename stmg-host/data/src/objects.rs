//! Labels that are places: the objects in pictures.

use itertools::Itertools;
use stmg_base::error::{Error, Result};

use crate::read::boxes::{Annotation, Boxed};
use crate::resize::SAME_PROPORTIONS;

/// A box may reach this far past its picture, in pixels or as a share of the side, as rounding makes it.
const OVERHANG: (f64, f64) = (2.0, 0.01);

/// An object that a label marks. Places are shares of the picture's width and height.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Mark {
    /// Its place among [`Objects::classes`].
    pub class: usize,
    /// From the left, and from the top.
    pub centre: [f32; 2],
    /// The width and height of its box. A point has none.
    pub size: [f32; 2],
}

/// The objects in each picture of a data set.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Objects {
    /// In the order of the alphabet.
    pub classes: Vec<String>,
    /// Those of each sample.
    pub marks: Vec<Vec<Mark>>,
}

impl Objects {
    /// Those of some samples.
    #[doc(hidden)]
    #[must_use]
    pub fn select(&self, samples: &[usize]) -> Self {
        Self {
            classes: self.classes.clone(),
            marks: samples.iter().map(|&at| self.marks[at].clone()).collect(),
        }
    }

    /// Each annotation comes with its picture's height and width.
    pub(crate) fn of(pictures: &[(&Annotation, (usize, usize))]) -> Result<Self> {
        let all = pictures.iter().flat_map(|(it, _)| &it.boxes);
        let classes = all.map(|it| &it.class).unique().sorted().cloned().collect_vec();
        let marks = pictures.iter().map(|&(it, size)| marks(it, size, &classes)).try_collect()?;
        Ok(Self { classes, marks })
    }
}

fn marks(
    annotation: &Annotation,
    (height, width): (usize, usize),
    classes: &[String],
) -> Result<Vec<Mark>> {
    let Annotation { origin, picture, size, is_in_shares, boxes } = annotation;
    let own = [width as f64, height as f64];
    let refusal = |cause: String| {
        let whose =
            if origin.ends_with(picture) { "its picture".into() } else { format!("{picture:?}") };
        Error::file(origin, format!("{cause}, but {whose} is {width} wide and {height} high"))
    };
    let frame = match *size {
        _ if *is_in_shares => [1.0; 2],
        // The picture may have been scaled since.
        Some(stated @ [across, down]) if across > 0.0 && down > 0.0 => {
            if (across / down * own[1] / own[0]).ln().abs()
                > SAME_PROPORTIONS.ln() + 1.0 / own[0].min(own[1])
            {
                return Err(refusal(format!(
                    "has boxes for a picture {across} wide and {down} high"
                )));
            }
            stated
        }
        _ => own,
    };
    let mark = |Boxed { class, edges }: &Boxed| {
        let shares = [0, 1, 2, 3].map(|at| edges[at] / frame[at % 2]);
        let is_within =
            |at: usize| (shares[at] - 0.5).abs() <= 0.5 + OVERHANG.1.max(OVERHANG.0 / own[at % 2]);
        if !(0..4).all(is_within) || class.is_empty() {
            let [left, top, right, bottom] =
                [0, 1, 2, 3].map(|at| (shares[at] * own[at % 2]).round());
            return Err(match class.is_empty() {
                true => Error::file(origin, format!("has a box at {left}, {top} with no class")),
                false => refusal(format!(
                    "has a {class:?} outside its picture, from {left}, {top} to {right}, {bottom}"
                )),
            });
        }
        let shares = shares.map(|it| it.clamp(0.0, 1.0) as f32);
        Ok(Mark {
            class: classes.partition_point(|it| it < class),
            centre: [0, 1].map(|axis| shares[axis].midpoint(shares[axis + 2])),
            size: [0, 1].map(|axis| (shares[axis + 2] - shares[axis]).abs()),
        })
    };
    let marks: Vec<_> = boxes.iter().map(mark).try_collect()?;
    // A table may give shares, which as pixels would all lie in one corner.
    if frame[0] > 8.0
        && !boxes.is_empty()
        && boxes.iter().all(|it| it.edges.iter().all(|&edge| 0.0 < edge && edge < 1.0))
    {
        return Err(refusal("has places between 0 and 1, where pixels are needed".into()));
    }
    Ok(marks)
}
