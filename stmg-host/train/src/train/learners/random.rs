//! The control that learns nothing: random directions.

use super::{FilterBank, Lesson};
use crate::base::random::normal;

pub(super) fn learn(mut lesson: Lesson) -> FilterBank {
    let filters = normal(lesson.recipe.filters, lesson.patches.columns(), 1.0, &mut lesson.random);
    FilterBank { filters, ..FilterBank::default() }
}
