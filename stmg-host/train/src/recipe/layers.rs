//! The pooled head: stages that learn from the labels, after those that learn without.

use stmg_core::{Architecture, Pool, Stage};

use super::{ClassifierRecipe, require};
use stmg_base::error::{Error, Result};
use stmg_core::internal::{MAX_STAGES, Node, Tree};

/// A side is not pooled into fewer cells than these.
const FEWEST_CELLS: usize = 2;

impl ClassifierRecipe {
    /// The same model with any layers after its last stage, which keeps its own features.
    pub(super) fn with_layers(&self, plain: Architecture) -> Result<Architecture> {
        if self.layers.is_empty() {
            return Ok(plain);
        }
        let (count, given) = (self.layers.len(), self.layer_inputs.len());
        let last = plain.stages().len() - 1;
        let explained = |error: stmg_core::Error| Error::setting("classifier.layers", error);
        let rule = "must number at most 8, with the stages";
        require(last + count < MAX_STAGES, "classifier.layers", rule)?;
        require(self.hidden.is_empty(), "classifier.layers", "cannot go with `hidden`")?;
        let rule = "need a last stage with a window, whose cells they read";
        require(plain.stages()[last].has_window(), "classifier.layers", rule)?;
        let is_possible = (given == 1 || given >= count) && !self.layer_inputs.contains(&0);
        let rule = "must be one width, or one for each of `layers`, and none 0";
        require(is_possible, "classifier.layer_inputs", rule)?;
        let windows = &self.layer_pooling;
        let is_possible =
            (windows.len() == 1 || windows.len() + 1 >= count) && !windows.contains(&0);
        let rule = "must be one side, or one for each of `layers` but the last, and none 0";
        require(is_possible && !windows.is_empty(), "classifier.layer_pooling", rule)?;
        let inputs =
            |layer: usize| if layer < count { self.layer_inputs[layer % given] } else { 0 };

        let mut tree = Tree::new(plain.input());
        for &node in plain.tree().nodes() {
            let pushed = match node {
                Node::Op(op) => tree.push::<true>(op),
                Node::Stage(index) => {
                    let mut stage = plain.stages()[usize::from(index)];
                    stage.projection += if usize::from(index) == last { inputs(0) } else { 0 };
                    tree.push_stage::<true>(stage)
                }
            };
            pushed.map_err(explained)?;
        }
        for (index, &filters) in self.layers.iter().enumerate() {
            let map = tree.next_input();
            let sizes = [filters, windows[index % windows.len()], inputs(index + 1)];
            let stage = self.layer([map.height, map.width], sizes);
            tree.push_stage::<true>(stage).map_err(explained)?;
        }
        let model = Architecture::of_tree::<true>(&tree, plain.classes())?;
        Ok(if plain.has_levels() { model.with_levels()? } else { model })
    }

    /// The same model of one stage with layers that keep all its cells, and then `last`, which makes a
    /// map of them.
    pub(crate) fn with_maps(&self, plain: &Architecture, last: Stage) -> Result<Architecture> {
        let rule = "need a stage with a window, whose cells they read";
        require(plain.stages()[0].has_window(), "classifier.layers", rule)?;
        require(
            (1..MAX_STAGES - 1).contains(&self.layers.len()),
            "classifier.layers",
            "must number 1 to 6",
        )?;
        require(
            !self.layer_inputs.is_empty() && !self.layer_inputs.contains(&0),
            "classifier.layer_inputs",
            "must be widths, and none 0",
        )?;
        let (mut first, mut inputs) =
            (plain.stages()[0], self.layer_inputs.iter().copied().cycle());
        first.projection = inputs.next().unwrap_or(1);
        let layers = self
            .layers
            .iter()
            .zip(inputs)
            .map(|(&filters, next)| self.layer(plain.geometry(0).cells, [filters, 1, next]));
        let stages = Vec::from_iter([first].into_iter().chain(layers).chain([last]));
        let model = Architecture::new(plain.input(), &stages, 0)
            .map_err(|error| Error::setting("classifier.layers", error))?;
        Ok(if plain.has_levels() { model.with_levels()? } else { model })
    }

    /// One that pools by the largest for the next layer, or else by the sum for the scores.
    fn layer(&self, map: [usize; 2], [filters, window, projection]: [usize; 3]) -> Stage {
        let mut stage = Stage::new(1, filters);
        let mut axes = stage.axes;
        for (at, axis) in axes.iter_mut().enumerate() {
            axis.padding = match (map[at], map[1 - at]) {
                (1, _) => 0,
                (_, 1) => 2,
                _ => 1,
            };
            axis.patch = 2 * axis.padding + 1;
            axis.window = match projection {
                0 => 0,
                _ if map[at] / window >= FEWEST_CELLS => window,
                _ => 1,
            };
        }
        stage.axes = axes;
        (stage.contrast_epsilon, stage.projection) = (None, projection);
        (stage.pool, stage.grid) = match projection {
            0 => (Pool::Sum, [0, 1].map(|at| self.layer_grid.sides()[at].min(map[at]))),
            _ => (Pool::Max, [0; 2]),
        };
        stage
    }
}
