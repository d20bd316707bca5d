//! The recipes for a novelty head alone. No defect is known that validation could rank them by.

use stmg_core::Shape;

use super::series;
use crate::recipe::{Encoding, Pool, Recipe, Sides};
use stmg_base::error::Result;
use stmg_data::Dataset;

/// A photo's longest side, the filters and the cells along a side, from the best to the smallest.
pub(super) const LADDER: [[usize; 3]; 8] = [
    [128, 32, 10],
    [128, 16, 8],
    [96, 16, 8],
    [64, 16, 8],
    [64, 16, 6],
    [48, 16, 4],
    [32, 8, 4],
    [32, 8, 2],
];
/// A smaller model is better than a head with fewer directions than this.
pub(super) const FEWEST_DIRECTIONS: usize = 8;
/// The fewest positions along a cell's side: fewer make its features jumpy.
const CELL_SIDE: usize = 4;
const PATCHES: usize = 50_000;

/// Low thresholds keep every feature alive, which a Gaussian needs.
pub(super) fn one_stage(
    data: &Dataset,
    input: Shape,
    filters: usize,
    cells: usize,
) -> Result<Recipe> {
    let mut recipe = Recipe::starting_point()?;
    recipe.stages.truncate(1);
    (recipe.views.mirror, recipe.views.mirror_vote) = (false, false);
    let stage = &mut recipe.stages[0];
    (stage.filters, stage.patches, stage.encoder) = (filters, PATCHES, Encoding::Threshold);
    (stage.blur, stage.smoothing, stage.projection, stage.threshold) = (0.0, 0, 0, 0.0);
    (stage.window, stage.grid) = (Sides::Square(0), Sides::Square(1));
    // A sum would count the beats in a window, and none would be just one fewer.
    let holds_a_beat = data.windowed().is_some_and(|it| it.cut.holds_a_beat);
    if holds_a_beat {
        stage.pool = Pool::Max;
    }
    let sides = [input.height, input.width];
    let is_spectrogram = data.signal().is_some_and(|signal| signal.log_mel.is_some());
    match series::long_axis(input).filter(|_| !is_spectrogram) {
        _ if sides == [1, 1] => {
            // A vector's levels are its values, which show a change that no filter has met.
            recipe.views.levels = input.channels <= 256;
            (stage.square_root, stage.whiten) = (false, input.channels <= 640);
            stage.patches = PATCHES.min(((1 << 25) / input.channels).max(2));
        }
        Some(axis) => {
            let (steps, lanes) = (sides[axis], sides[1 - axis]);
            let pair = |along, across| Sides::Pair([[along, across], [across, along]][axis]);
            let most = (512 / (lanes * input.channels)).clamp(2, 16);
            let patch = (steps / 3).clamp(2, most).min(steps);
            // A window of a log may start anywhere, but a whole recording has a course.
            let is_steady = data.windowed().is_some_and(|it| !it.recordings.are_scored_whole());
            let parts = if is_steady { 1 } else { ((steps - patch) / CELL_SIDE).clamp(1, 4) };
            (stage.patch, stage.grid) = (pair(patch, lanes), pair(parts, 1));
            stage.stride = pair((steps / 256).clamp(1, patch / 2 + 1), 1);
            recipe.views.levels = true;
        }
        None => {
            let patch = input.height.min(input.width).div_ceil(3).clamp(2, 5);
            let longest = input.height.max(input.width);
            let mut grid = sides.map(|side| {
                (cells * side).div_ceil(longest).min((side + 1 - patch) / CELL_SIDE).max(1)
            });
            if is_spectrogram {
                let parts = if holds_a_beat { 1 } else { grid[0].min(3) };
                grid = [parts, cells.min((input.width + 1 - patch) / CELL_SIDE).max(1)];
            }
            (stage.patch, stage.grid) = (Sides::Square(patch), Sides::Pair(grid));
            (stage.threshold, recipe.views.levels) = (0.25, true);
        }
    }
    Ok(recipe.adapted_to(input))
}
