//! Refusing a column that follows the order of the rows, as a running total does. It tells the
//! classes of a sorted table apart, and never takes the same values again.

use crate::model::InputStep;
use stmg_base::error::{Error, Result};
use stmg_data::{Dataset, Images, Pixels, some_of};

/// Fewer distinct values than this could be in order by chance, or be a setting for each class.
const FEWEST_STEPS: usize = 20;

/// `images` are all of `data`. Columns that the user has listed are readings.
pub(crate) fn check(data: &Dataset, images: &Images, input: &InputStep) -> Result<()> {
    let found = if data.has_listed_channels() { Vec::new() } else { in_order(images) };
    if found.is_empty() {
        return Ok(());
    }
    let advice = match data.columns() {
        [] => "Leave it out; or, if it is a reading that the rows are sorted by, shuffle them",
        _ => {
            "Leave it out with `exclude`; or, if it is a reading that the rows are sorted by, list \
              it among the `channels`"
        }
    };
    let names = some_of(found.iter().map(|&column| input.channel_name(column)));
    let cause = format!(
        "{names} only rises or only falls from row to row, as a time or a running total does. {advice}"
    );
    Err(Error::file(data.path(), cause))
}

fn in_order(images: &Images) -> Vec<usize> {
    let (shape, Pixels::F32(values)) = (images.shape(), images.pixels()) else { return Vec::new() };
    let is_in_order = |&column: &usize| {
        let cells = || values[column..].iter().step_by(shape.channels);
        let steps = || cells().zip(cells().skip(1)).filter(|(a, b)| a != b).map(|(a, b)| a < b);
        let first = steps().next();
        steps().all(|rises| Some(rises) == first) && steps().count() >= FEWEST_STEPS
    };
    let is_table = shape.values() == shape.channels && shape.channels > 1;
    (0..shape.channels).filter(|_| is_table).filter(is_in_order).collect()
}

#[cfg(test)]
#[test]
fn a_clock_with_uneven_steps_is_found() {
    let found = |second: fn(usize) -> usize| {
        let values = (0..40).flat_map(|row| [row * 7 % 11, second(row)]).map(|it| it as f32);
        let shape = stmg_core::Shape::new(1, 1, 2);
        in_order(&Images::new(shape, Pixels::F32(values.collect())).unwrap())
    };
    assert_eq!(found(|row| row * row), [1]);
    assert!(found(|row| row / 10).is_empty() && found(|row| row % 30).is_empty());
}
