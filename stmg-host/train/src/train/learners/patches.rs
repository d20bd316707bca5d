//! The control that copies: training patches as filters.

use super::{FilterBank, Lesson};
use crate::base::matrix::Matrix;
use crate::base::random::shuffled;

pub(super) fn learn(Lesson { recipe, patches, mut random, .. }: Lesson) -> FilterBank {
    let mut filters = Matrix::zeros(recipe.filters, patches.columns());
    let order = shuffled(patches.rows(), &mut random);
    for (filter, &row) in filters.each_row_mut().zip(order.iter().cycle()) {
        filter.copy_from_slice(&patches[row]);
    }
    let dead = filters.each_row().filter(|filter| filter.iter().all(|&w| w == 0.0)).count();
    FilterBank { filters, dead, ..FilterBank::default() }
}
