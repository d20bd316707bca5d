//! Noticing a column that follows the order of the rows, as a clock or a counter does.

use crate::model::InputStep;
use stmg_data::{Images, Pixels, some_of};

/// Fewer distinct values than this could be in order by chance, or be a setting for each class.
const FEWEST_STEPS: usize = 20;

/// A warning of such columns among plain vectors.
pub(crate) fn warning(images: &Images, input: &InputStep) -> Option<String> {
    let (shape, Pixels::F32(values)) = (images.shape(), images.pixels()) else { return None };
    if shape.height * shape.width > 1 || shape.channels < 2 {
        return None;
    }
    let is_in_order = |&column: &usize| {
        let cells = || values[column..].iter().step_by(shape.channels);
        let steps = || cells().zip(cells().skip(1)).filter(|(a, b)| a != b).map(|(a, b)| a < b);
        let first = steps().next();
        steps().all(|rises| Some(rises) == first) && steps().count() >= FEWEST_STEPS
    };
    let found: Vec<_> = (0..shape.channels).filter(is_in_order).collect();
    (!found.is_empty()).then(|| {
        format!(
            "{} only rises or only falls from row to row, as a time or a counter does, and is taken \
             as a feature. Unless it is a reading that the rows are sorted by, leave it out, as \
             `exclude` does for a table",
            some_of(found.iter().map(|&column| input.channel_name(column)))
        )
    })
}

#[cfg(test)]
#[test]
fn a_clock_with_uneven_steps_is_named() {
    let warning = |second: fn(usize) -> usize| {
        let values = (0..40).flat_map(|row| [row * 7 % 11, second(row)]).map(|it| it as f32);
        let shape = stmg_core::Shape::new(1, 1, 2);
        let images = Images::new(shape, Pixels::F32(values.collect())).unwrap();
        warning(&images, &InputStep::plain(shape))
    };
    assert!(warning(|row| row * row).unwrap().starts_with("channel 1 only rises"));
    assert_eq!([warning(|row| row / 10), warning(|row| row % 30)], [None, None]);
}
