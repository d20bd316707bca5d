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

/// The bytes of flash and of RAM that a head's int8 form may take.
#[derive(Clone, Copy, Debug)]
pub(crate) struct HeadBudget {
    pub flash: usize,
    pub ram: usize,
}

impl HeadBudget {
    /// Whether it is enough of each.
    pub fn holds(self, layout: &NoveltyLayout, model: &Architecture) -> [bool; 2] {
        [
            layout.bytes(Precision::Int8) <= self.flash,
            layout.scratch_bytes(Precision::Int8, model) <= self.ram,
        ]
    }
}

/// The head that suits a model, where there is room: a place for each cell of a picture's first
/// stage, or else one place for the last features, which hold the levels.
pub(crate) fn ideal(model: &Architecture) -> NoveltyLayout {
    let has_classes = model.classes() > 0;
    let first = model.stages().iter().find(|stage| stage.features() > 0);
    let cells = first.filter(|stage| {
        let [rows, columns] = stage.grid;
        let is_series = model.has_levels() && rows.min(columns) == 1;
        (2..=MOST_PLACES).contains(&(rows * columns)) && !is_series && stage.outputs() <= MOST_WIDTH
    });
    let directions = if has_classes { CLASS_DIRECTIONS } else { DIRECTIONS };
    let mut layout = match cells {
        Some(stage) => {
            NoveltyLayout { grid: stage.grid, ..NoveltyLayout::single(stage.outputs(), directions) }
        }
        None => {
            let most = match model.level_features() {
                levels @ 1.. if has_classes => levels + FILTERS_TIMES_LEVELS / levels,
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
    loop {
        let [has_flash, has_ram] = budget.holds(&layout, model);
        let NoveltyLayout { width, grid: [rows, columns], modes, directions, .. } = layout;
        match () {
            () if has_flash && has_ram => return Some(layout),
            () if has_ram && directions > 4 => layout.directions -= 1,
            () if has_ram && modes > 1 => layout.modes /= 2,
            () if has_ram && directions > 0 => layout.directions -= 1,
            () if rows > 1 => layout.grid[0] -= 1,
            () if columns > 1 => layout.grid[1] -= 1,
            () if width > 8 => {
                (layout.first, layout.width) = (layout.first + width / 2, width - width / 2)
            }
            () => return None,
        }
        layout.worst = layout.worst.min(layout.places());
    }
}
