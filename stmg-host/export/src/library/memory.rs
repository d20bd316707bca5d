//! The structure that lies in the caller's scratch.

use stmg_core::Int8Model;

use super::hidden;
use super::ops::suffix;
use super::plan::{StagePlan, TILE_ROWS};

/// The filters whose sums are held at a time.
const BLOCK: usize = 16;
const ALIGNMENT: usize = 8;

/// A field of the structure.
struct Field {
    kind: &'static str,
    name: String,
    /// The most bytes that an item takes on any chip.
    width: usize,
    /// Its items where a tile has [`TILE_ROWS`] rows, and where it has one. `None` for no array.
    items: Option<[usize; 2]>,
}

pub(super) struct Memory(Vec<Field>);

impl Memory {
    /// Lays out the fields, and gives the stages' patches the scratch that is left. A budget for
    /// RAM was met with the core's scratch, so this takes no more.
    pub fn plan(stages: &mut [StagePlan], model: &Int8Model, mirror_vote: bool) -> Self {
        let (classes, budget) =
            (model.architecture().classes(), model.scratch_bytes() - model.held_feature_bytes());
        let novelty = model.novelty_head().map(|head| head.layout());
        let hidden = model.hidden_head().map(|head| head.layout(model.architecture()));
        let mut memory = Self(Vec::new());
        let most = |stages: &[StagePlan], size: &dyn Fn(&StagePlan, usize) -> usize| {
            [TILE_ROWS, 1].map(|rows| stages.iter().map(|it| size(it, rows)).max().unwrap_or(0))
        };
        let positions_with = |is_needed: fn(&StagePlan) -> bool| {
            most(stages, &|stage, rows| usize::from(is_needed(stage)) * stage.strip(rows))
        };
        // The widest come first, so that there are no gaps. Small ones are then cheap to address.
        memory.array("int64_t", 8, "class_sums", [classes; 2]);
        memory.array("uint64_t", 8, "squares", positions_with(|it| it.geometry.stage.unit_length));
        memory.single("const uint8_t *", 8, "input");
        memory.single("int16_t *", 8, "kept");
        memory.single("int32_t", 4, "first_kept");
        memory.single("int32_t", 4, "kept_count");
        if mirror_vote {
            memory.single("int32_t", 4, "is_mirrored");
        }
        let tree = model.architecture().tree();
        for number in (0..tree.nodes().len()).map(|at| suffix(tree, at)) {
            memory.single("int32_t", 4, format!("y_{number}"));
            memory.single("int32_t", 4, format!("row_{number}"));
        }
        let is_scaled = |it: &StagePlan| it.has_contrast() || it.geometry.stage.unit_length;
        let factors = 3 + usize::from(stages.iter().any(|it| it.geometry.stage.unit_length));
        memory.array("factors", 4 * factors, "scales", positions_with(is_scaled));
        memory.array("int32_t", 4, "sums", most(stages, &|stage, rows| stage.strip(rows) * BLOCK));
        // A stage is done with its row of cells, and their mix, before the next stage starts on one.
        let mixed =
            |it: &StagePlan, _| usize::from(it.mixes()) * it.geometry.stage.grid[1] * it.outputs();
        memory.array("int32_t", 4, "mixed", most(stages, &mixed));
        let cells = |it: &StagePlan, _| {
            usize::from(it.holds_cell_row()) * it.geometry.cells[1] * it.outputs()
        };
        memory.array("int16_t", 2, "cells", most(stages, &cells));
        if let Some(layout) = novelty {
            memory.array("int32_t", 4, "distances", [layout.places(); 2]);
            memory.array("int16_t", 2, "features_read", [layout.span().next_multiple_of(2); 2]);
            memory.array("int16_t", 2, "deviations", [layout.width.next_multiple_of(2); 2]);
        }
        let [sums, values] = hidden.as_ref().map_or([0; 2], hidden::buffers);
        memory.array("int32_t", 4, "hidden_sums", [sums; 2]);
        memory.array("int16_t", 2, "hidden_values", [values; 2]);
        for (at, _, op) in tree.others() {
            let (input, own) = (tree.input_of(at), suffix(tree, at));
            let row = usize::from(!tree.starts_branch(at)) * input.width * input.channels;
            memory.array("uint32_t", 4, format!("kept_{own}"), [op.int8_words(input); 2]);
            memory.array("int16_t", 2, format!("rows_{own}"), [row.next_multiple_of(2); 2]);
        }
        stages.iter().for_each(|stage| memory.add_stage(stage));

        let capacity = budget.saturating_sub(memory.scratch_bytes()[0]) / 2;
        stages.iter_mut().for_each(|stage| stage.patch_capacity = capacity);
        let chunk = if hidden.is_some() { hidden::CHUNK } else { 0 };
        let patches = most(stages, &|stage, rows| stage.patch_values(rows).max(rows * chunk));
        memory.array("int16_t", 2, "patches", patches);
        memory
    }

    fn add_stage(&mut self, plan: &StagePlan) {
        let (geometry, outputs) = (&plan.geometry, plan.outputs());
        let (stage, input, columns) = (&geometry.stage, geometry.input, geometry.cells[1]);
        let rows = plan.held_rows() * input.width * input.channels;
        let buffers = [
            (4, "unfinished", !plan.has_small_cells(), columns * outputs),
            (2, "above", true, stage.smoothing * (columns - 1) * outputs),
            (2, "features", plan.mixes(), stage.grid[0] * stage.grid[1] * outputs),
            (2, "rows", !plan.is_first, rows.next_multiple_of(2)),
        ];
        for (width, name, is_needed, items) in buffers {
            let kind = if width == 4 { "int32_t" } else { "int16_t" };
            let name = format!("{name}_{}", plan.index + 1);
            self.array(kind, width, name, [usize::from(is_needed) * items; 2]);
        }
    }

    fn single(&mut self, kind: &'static str, width: usize, name: impl Into<String>) {
        self.0.push(Field { kind, name: name.into(), width, items: None });
    }

    fn array(
        &mut self,
        kind: &'static str,
        width: usize,
        name: impl Into<String>,
        items: [usize; 2],
    ) {
        if items[0] > 0 {
            self.0.push(Field { kind, name: name.into(), width, items: Some(items) });
        }
    }

    /// The scratch that holds it at any alignment: on any chip, and where a tile has one row.
    pub fn scratch_bytes(&self) -> [usize; 2] {
        [0, 1].map(|tile| {
            let bytes = |field: &Field| field.width * field.items.map_or(1, |items| items[tile]);
            self.0.iter().map(bytes).sum::<usize>().next_multiple_of(ALIGNMENT) + ALIGNMENT - 1
        })
    }

    /// The fields, in C.
    pub fn declarations(&self) -> Vec<String> {
        let declaration = |Field { kind, name, items, .. }: &Field| match *items {
            None if kind.ends_with('*') => format!("{kind}{name}"),
            None => format!("{kind} {name}"),
            Some([many, one]) if many == one => format!("{kind} {name}[{many}]"),
            Some([many, one]) => format!("{kind} {name}[TILE_ROWS == 1 ? {one} : {many}]"),
        };
        self.0.iter().map(declaration).collect()
    }
}
