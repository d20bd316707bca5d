//! Which features a head reads, and how large it is.

use stmg_core::Architecture;

use stmg_core::internal::Precision;
use stmg_core::internal::novelty::{MOST_PLACES, MOST_WORST, NoveltyLayout};

const MOST_WIDTH: usize = 1024;
/// A classifier's many filters would drown what its levels tell. The more levels it has, the fewer
/// filters are read: the two multiply to this.
const FILTERS_TIMES_LEVELS: usize = 96;
const DIRECTIONS: usize = 24;
/// Those of each class's normal.
const CLASS_DIRECTIONS: usize = 8;
const MOST_CLASS_MODES: usize = 16;
/// A defect is small, but seldom lies within one place.
const WORST: usize = 3;
/// The most channels or lanes of a series.
const MOST_LANES: usize = 16;
/// Beside a classifier, the head's share of the int8 file. A tiny model may have these bytes, which
/// are no more of its flash once the code is counted.
const MOST_SHARE: f64 = 0.15;
const LEAST_BYTES: usize = 768;
/// The heads of its sections, their padding, and the tail of a signal's novelty.
pub(crate) const SECTION_BYTES: usize = 40;

/// What a head's int8 form may take.
#[derive(Clone, Copy, Debug)]
pub(crate) struct HeadBudget {
    pub flash: usize,
    pub ram: usize,
    /// The bytes of normals that there is time to go through.
    pub work: usize,
}

impl HeadBudget {
    /// Whether there is room for its normals, and for its scratch.
    pub fn holds(self, layout: &NoveltyLayout, model: &Architecture) -> [bool; 2] {
        let work = NoveltyLayout { is_shared: false, ..*layout }.bytes(Precision::Int8);
        [
            layout.bytes(Precision::Int8) <= self.flash && work <= self.work,
            layout.scratch_bytes(Precision::Int8, model) <= self.ram,
        ]
    }

    /// Beside a classifier whose int8 file has these bytes.
    pub(super) fn beside(self, bytes: usize) -> Self {
        let share = (bytes as f64 * MOST_SHARE / (1.0 - MOST_SHARE)) as usize;
        Self { flash: self.flash.min(share.saturating_sub(SECTION_BYTES).max(LEAST_BYTES)), ..self }
    }
}

/// Whether the last stages are the layers of a pooled head, most of which give no features.
pub(super) fn is_pooled(model: &Architecture) -> bool {
    model.classes() > 0 && model.stages().iter().skip(1).any(|stage| stage.features() == 0)
}

fn is_series(model: &Architecture) -> bool {
    model.has_levels() && model.input().height.min(model.input().width) <= MOST_LANES
}

/// The levels that the last of several places holds.
pub(super) fn levels_in(layout: &NoveltyLayout, model: &Architecture) -> usize {
    let has_them = layout.places() > 1 && layout.first + layout.features() == model.features();
    if has_them { model.level_features() } else { 0 }
}

/// The head that suits a model, where there is room: a place for each cell of a picture's first
/// stage, or else one place for the last features, which hold the levels.
pub(crate) fn ideal(model: &Architecture) -> NoveltyLayout {
    let (has_classes, levels) = (model.classes() > 0, model.level_features());
    let first = model.stages().iter().find(|stage| stage.features() > 0);
    let cells = first.filter(|stage| {
        let [rows, columns] = stage.grid;
        let is_series = rows.min(columns) == 1 && (is_series(model) || has_classes && levels > 0);
        (2..=MOST_PLACES).contains(&(rows * columns)) && !is_series && stage.outputs() <= MOST_WIDTH
    });
    let directions = if has_classes { CLASS_DIRECTIONS } else { DIRECTIONS };
    let mut layout = match cells {
        Some(stage) => {
            // Filters are blind to brightness. A run that starts a few features late ends with the
            // levels, and each place is still all but one cell.
            let is_late =
                !has_classes && model.stages().len() == 1 && 2 * levels <= stage.outputs();
            let (first, grid) = (if is_late { levels } else { 0 }, stage.grid);
            NoveltyLayout { first, grid, ..NoveltyLayout::single(stage.outputs(), directions) }
        }
        None => {
            let most = match levels {
                1.. if has_classes && !is_pooled(model) => levels + FILTERS_TIMES_LEVELS / levels,
                _ => MOST_WIDTH,
            };
            let width = model.features().min(most).min(MOST_WIDTH);
            let first = model.features() - width;
            NoveltyLayout { first, ..NoveltyLayout::single(width, directions) }
        }
    };
    layout.directions = layout.directions.min(layout.width - 1);
    layout.modes = model.classes().clamp(1, MOST_CLASS_MODES);
    // What is of no class differs all over.
    let worst = if has_classes { MOST_WORST } else { layout.places().div_ceil(8).min(WORST) };
    NoveltyLayout { worst: worst.min(layout.places()), ..layout }
}

/// The same head, less whatever costs least to lose, until it fits.
pub(super) fn within(
    budget: HeadBudget,
    mut layout: NoveltyLayout,
    model: &Architecture,
) -> Option<NoveltyLayout> {
    let (has_classes, is_pooled) = (model.classes() > 0, is_pooled(model));
    loop {
        let [has_flash, has_ram] = budget.holds(&layout, model);
        let NoveltyLayout { width, grid: [rows, columns], modes, directions, is_shared, .. } =
            layout;
        // One place needs its normal for each class more than all of its features.
        let is_whole = has_classes && layout.places() == 1;
        let narrower = || {
            let lost = width / 8;
            // A pooled head's first stage tells the most, and in a series the levels do.
            let first = layout.first + if is_pooled && !is_series(model) { 0 } else { lost };
            NoveltyLayout { first, width: width - lost, ..layout }
        };
        layout = match () {
            () if has_flash && has_ram => return Some(layout),
            () if has_ram && directions > if is_pooled { 0 } else { 4 } => {
                NoveltyLayout { directions: directions - 1, ..layout }
            }
            () if is_whole && width > 32 => narrower(),
            () if has_ram && modes > 1 && !(is_whole && directions > 0) => {
                if is_whole && width > 20 {
                    narrower()
                } else {
                    NoveltyLayout { modes: modes / 2, ..layout }
                }
            }
            () if has_ram && has_classes && !is_whole && !is_shared => {
                NoveltyLayout { is_shared: true, ..layout }
            }
            () if has_ram && directions > 0 => {
                NoveltyLayout { directions: directions - 1, ..layout }
            }
            () if rows > 1 => NoveltyLayout { grid: [rows - 1, columns], ..layout },
            () if columns > 1 => NoveltyLayout { grid: [rows, columns - 1], ..layout },
            () if width > 8 => narrower(),
            () => return None,
        };
        layout.worst = layout.worst.min(layout.places());
    }
}
