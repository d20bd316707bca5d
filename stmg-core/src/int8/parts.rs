//! The parts of the int8 code that a model may do without, as bits. A back end that lacks one has
//! none of its code.

use crate::ops::convolution::int8::scratch::has_small_cells;
use crate::{Activation, Architecture, Pool};

pub(crate) const ALL: u32 = u32::MAX;
pub(crate) const HIDDEN: u32 = 1;
pub(crate) const LEVELS: u32 = 1 << 1;
pub(crate) const CONTRAST: u32 = 1 << 2;
pub(crate) const UNIT_LENGTH: u32 = 1 << 3;
pub(crate) const SQUARED: u32 = 1 << 4;
/// The activations that are no threshold.
pub(crate) const RARE: u32 = 1 << 5;
pub(crate) const LARGEST: u32 = 1 << 6;
pub(crate) const LARGE_CELLS: u32 = 1 << 7;
pub(crate) const MIX: u32 = 1 << 8;
pub(crate) const PROJECTION: u32 = 1 << 9;
pub(crate) const SMOOTHING: u32 = 1 << 10;

pub(super) const fn of(model: &Architecture, has_hidden: bool) -> u32 {
    const fn part(part: u32, is_needed: bool) -> u32 {
        if is_needed { part } else { 0 }
    }
    let (mut parts, mut at) = (part(HIDDEN, has_hidden) | part(LEVELS, model.has_levels()), 0);
    while at < model.stages().len() {
        let stage = &model.stages()[at];
        parts |= part(CONTRAST, stage.contrast_epsilon.is_some())
            | part(UNIT_LENGTH, stage.unit_length)
            | part(SQUARED, matches!(stage.activation, Activation::SquaredRelu))
            | part(RARE, !matches!(stage.activation, Activation::Relu | Activation::SquaredRelu))
            | part(LARGEST, matches!(stage.pool, Pool::Max))
            | part(LARGE_CELLS, !has_small_cells(&model.geometry(at)))
            | part(MIX, stage.has_window() && stage.grid[0] > 0)
            | part(PROJECTION, stage.projection > 0)
            | part(SMOOTHING, stage.smoothing > 0);
        at += 1;
    }
    parts
}
