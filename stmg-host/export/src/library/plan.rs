//! How one stage is computed: the constants and flags that `c/stage` is fitted with.

use stmg_core::{Activation, Int8Model, Pool, Stage};

use stmg_core::internal::{Geometry, int8};

/// The patches of one tile of the product, on most chips.
pub(super) const TILE_ROWS: usize = 4;
/// The values of a patch that the widest product takes at a time.
pub(super) const WIDEST_RUN: usize = 8;
/// Filters are padded to a multiple of the widest vector.
pub(super) const LANES: usize = 4;
/// The most positions of a cell that are pooled in one go. The core draws the same line, so a
/// larger cell's running sums are in the budget.
pub(super) const SMALL_CELL: usize = 12;
/// The most values of a patch that is copied without a loop.
pub(super) const SHORT_PATCH: usize = 64;

/// Whether it needs the table of tanh.
pub(super) fn saturates(activation: Activation) -> bool {
    matches!(activation, Activation::Sigmoid | Activation::Tanh)
}

/// Whether no output is negative, and each is 0 up to a threshold.
fn is_rectified(stage: &Stage) -> bool {
    matches!(stage.activation, Activation::Relu | Activation::SquaredRelu) && !stage.unit_length
}

/// Whether a cell is the output of its largest sum, so that no other output is computed.
fn takes_max_first(Geometry { stage, axes: [down, across], .. }: &Geometry) -> bool {
    let is_small = (1..=SMALL_CELL).contains(&(down.window * across.window));
    let is_plain = !stage.sign_split && stage.contrast_epsilon.is_none();
    is_small && is_plain && stage.pool == Pool::Max && is_rectified(stage)
}

#[derive(Clone, Copy)]
pub(super) struct StagePlan {
    pub index: usize,
    pub geometry: Geometry,
    /// Where its features start among the model's.
    first_feature: usize,
    /// Whether it reads the sample's bytes where they lie.
    pub is_first: bool,
    /// The largest sizes of what it reads and of what it gives.
    limits: [usize; 2],
    has_multipliers: bool,
    /// Whether it also reads its input from right to left.
    is_mirrored: bool,
    /// The most values that the buffer of patches may hold.
    pub patch_capacity: usize,
}

impl StagePlan {
    pub fn all(model: &Int8Model, mirror_vote: bool) -> Vec<Self> {
        let (tree, mut features) = (model.architecture().tree(), 0);
        let plan = |(index, values): (usize, int8::Requantisation)| {
            let (geometry, is_first) =
                (tree.geometry(index), tree.starts_branch(tree.place_of(index)));
            features += geometry.stage.features();
            Self {
                index,
                geometry,
                first_feature: features - geometry.stage.features(),
                is_first,
                limits: [values.input_limit, values.output_limit].map(|limit| limit as usize),
                has_multipliers: !values.multipliers.is_empty(),
                is_mirrored: mirror_vote && is_first,
                patch_capacity: usize::MAX,
            }
        };
        model.requantisations().enumerate().map(plan).collect()
    }

    pub fn signs(&self) -> usize {
        1 + usize::from(self.geometry.stage.sign_split)
    }

    pub fn filters(&self) -> usize {
        self.geometry.stage.filters.next_multiple_of(LANES)
    }

    /// The values of a cell: every filter, then with sign split every negated filter.
    pub fn outputs(&self) -> usize {
        self.signs() * self.filters()
    }

    fn cell_positions(&self) -> usize {
        self.geometry.axes[0].window * self.geometry.axes[1].window
    }

    pub fn has_small_cells(&self) -> bool {
        (1..=SMALL_CELL).contains(&self.cell_positions())
    }

    pub fn mixes(&self) -> bool {
        self.geometry.stage.has_window() && self.geometry.stage.grid[0] > 0
    }

    pub fn links(&self) -> bool {
        self.geometry.stage.projection > 0
    }

    pub fn holds_cell_row(&self) -> bool {
        !self.geometry.stage.has_window() || self.links()
    }

    pub fn has_contrast(&self) -> bool {
        self.geometry.stage.contrast_epsilon.is_some()
    }

    pub fn saturates(&self) -> bool {
        saturates(self.geometry.stage.activation)
    }

    /// The rows of positions that are computed together.
    fn band(&self) -> usize {
        if self.has_small_cells() { self.geometry.axes[0].window } else { 1 }
    }

    /// The rows of padded input that a band reads.
    fn receptive_rows(&self) -> usize {
        let down = &self.geometry.axes[0];
        (self.band() - 1) * down.stride + down.extent()
    }

    pub fn held_rows(&self) -> usize {
        self.receptive_rows().min(self.geometry.input.height)
    }

    /// No row, column or place of a value in its input passes this.
    pub fn farthest_index(&self) -> usize {
        let past_the_end =
            self.geometry.padded_input().height + self.band() * self.geometry.axes[0].stride;
        past_the_end.max(self.geometry.padded_input().values())
    }

    /// The small cells of a strip: the fewest that waste the least of their tiles.
    fn strip_cells(&self) -> usize {
        let positions = self.cell_positions().max(1);
        let most = (SMALL_CELL / positions).clamp(1, self.geometry.cells[1]);
        let cost = |&cells: &usize| (cells * positions).div_ceil(TILE_ROWS) * SMALL_CELL / cells;
        (1..=most).min_by_key(cost).unwrap_or(1)
    }

    /// The positions of a strip, in whole tiles of `tile_rows`.
    pub fn strip(&self, tile_rows: usize) -> usize {
        match (self.has_small_cells(), tile_rows) {
            (false, _) => tile_rows,
            (true, 1) => self.cell_positions(),
            (true, _) => (self.strip_cells() * self.cell_positions()).next_multiple_of(tile_rows),
        }
    }

    /// If `rows` patches of `depth` values do not fit the buffer, the part of a tile's that does.
    fn chunk_of(&self, rows: usize, depth: usize) -> Option<usize> {
        let whole = depth.next_multiple_of(WIDEST_RUN);
        let most = (self.patch_capacity / TILE_ROWS / WIDEST_RUN).max(1) * WIDEST_RUN;
        (rows * whole > self.patch_capacity).then_some(most.min(whole))
    }

    /// Contrast is measured on whole patches, which always fit the budget.
    pub fn chunk(&self) -> Option<usize> {
        self.chunk_of(self.strip(TILE_ROWS), self.geometry.depth).filter(|_| !self.has_contrast())
    }

    pub fn link_chunk(&self) -> Option<usize> {
        self.chunk_of(TILE_ROWS, self.outputs()).filter(|_| self.links())
    }

    /// The values that it keeps in the buffer of patches.
    pub fn patch_values(&self, tile_rows: usize) -> usize {
        let values = |chunk: Option<usize>, rows: usize, depth: usize| {
            chunk.map_or(rows * depth.next_multiple_of(WIDEST_RUN), |chunk| tile_rows * chunk)
        };
        let link_depth = if self.links() { self.outputs() } else { 0 };
        let own = values(self.chunk(), self.strip(tile_rows), self.geometry.depth);
        own.max(values(self.link_chunk(), tile_rows, link_depth))
    }

    /// Whether whole patches are multiplied, and their sums fit in 24 bits.
    pub fn has_short_sums(&self) -> bool {
        self.chunk().is_none() && self.geometry.depth * self.limits[0] < 1 << 16
    }

    /// The most that `n² (variance + ε)` can be for a patch of `n` values.
    pub fn largest_spread(&self, epsilon: i64) -> i64 {
        ((self.geometry.depth * self.limits[0]) as i64).pow(2) + epsilon
    }

    /// Whether pixels are taken from the patch's last, which then needs no product.
    fn drops_last(&self) -> bool {
        self.is_first && self.has_contrast() && (2..=SHORT_PATCH).contains(&self.geometry.depth)
    }

    /// The bits of the pool's shift that the kept contrast, a multiple of 8, takes with no loss.
    fn early_shift(&self) -> i32 {
        let stage = &self.geometry.stage;
        let is_a_factor = stage.keep_contrast && stage.activation != Activation::SquaredRelu;
        if is_a_factor { int8::pool_shift(&self.geometry).min(3) } else { 0 }
    }

    pub fn flags(&self) -> Vec<(&'static str, bool)> {
        let (stage, [down, across]) = (&self.geometry.stage, &self.geometry.axes);
        let roots_fit =
            stage.square_root && int8::projection_limit(&self.geometry) >= int8::LARGEST_ROOT;
        vec![
            ("multiplier", self.has_multipliers),
            ("padding", down.padding + across.padding > 0),
            ("chunks", self.chunk().is_some()),
            ("short_patch", self.geometry.depth <= SHORT_PATCH && self.chunk().is_none()),
            ("contrast", self.has_contrast()),
            ("kept_contrast", stage.keep_contrast),
            ("unit_length", stage.unit_length),
            ("sign_split", stage.sign_split),
            ("relu", stage.activation == Activation::Relu),
            ("squared_relu", stage.activation == Activation::SquaredRelu),
            ("soft_abs", stage.activation == Activation::SoftAbs),
            ("hard_sigmoid", stage.activation == Activation::HardSigmoid),
            ("rectified", is_rectified(stage)),
            ("max_first", takes_max_first(&self.geometry)),
            ("drops_last", self.drops_last()),
            ("sigmoid", stage.activation == Activation::Sigmoid),
            ("max", stage.pool == Pool::Max),
            ("small_cells", self.has_small_cells()),
            ("cell_row", self.holds_cell_row()),
            ("mix", self.mixes()),
            ("grid", stage.grid[0] > 0),
            ("square_root", stage.square_root),
            ("smoothing", stage.smoothing > 0),
            ("link", self.links()),
            ("link_chunks", self.link_chunk().is_some()),
            ("link_limit", !roots_fit),
        ]
    }

    /// `epsilons` are those of contrast and of unit length.
    pub fn constants(&self, epsilons: [i64; 2]) -> Vec<(&'static str, String)> {
        let geometry = &self.geometry;
        let Geometry { stage, axes: [down, across], input, depth, cells, .. } = *geometry;
        let is_one_piece = across.dilation == 1 && across.padding == 0 && !self.is_mirrored;
        let pieces = if is_one_piece { 1 } else { across.patch };
        let sizes = [
            ("HEIGHT", input.height),
            ("WIDTH", input.width),
            ("CHANNELS", input.channels),
            ("LIMIT", self.limits[1]),
            ("HELD_ROWS", self.held_rows()),
            ("STRIDE_Y", down.stride),
            ("STRIDE_X", across.stride),
            ("PADDING_Y", down.padding),
            ("PADDING_X", across.padding),
            ("DILATION_Y", down.dilation),
            ("DILATION_X", across.dilation),
            ("PIECES", pieces),
            ("PIECE", across.patch / pieces * input.channels),
            ("PATCH_Y", down.patch),
            ("DEPTH", depth),
            ("PRODUCTS", depth - usize::from(self.drops_last())),
            ("CHUNK", self.chunk().unwrap_or(depth.next_multiple_of(WIDEST_RUN))),
            ("PAIR_BYTES", 2 * depth.next_multiple_of(2)),
            ("REAL_FILTERS", stage.filters),
            ("FILTERS", self.filters()),
            ("SIGNS", self.signs()),
            ("OUTPUTS", self.outputs()),
            ("POSITIONS_Y", geometry.span(0, cells[0] - 1).end),
            ("POSITIONS_X", geometry.span(1, cells[1] - 1).end),
            ("BAND", self.band()),
            ("REACH", self.receptive_rows()),
            ("CELL_POSITIONS", self.cell_positions()),
            ("STRIP_CELLS", self.strip_cells()),
            ("KEPT_GAIN", (8 * usize::from(stage.keep_contrast)) >> self.early_shift()),
            ("POOL_SHIFT", (int8::pool_shift(geometry) - self.early_shift()) as usize),
            ("CELLS_Y", cells[0]),
            ("CELLS_X", cells[1]),
            ("GRID_Y", stage.grid[0]),
            ("GRID_X", stage.grid[1]),
            ("FIRST_FEATURE", self.first_feature),
            ("SMOOTHING", stage.smoothing),
            ("LINK_LIMIT", int8::projection_limit(geometry) as usize),
            ("LINK_CHUNK", self.link_chunk().unwrap_or(0)),
        ];
        let largest_spread = self.largest_spread(epsilons[0]);
        let may_be_negative = stage.pool == Pool::Max && !is_rectified(&stage);
        let empty_cell = if may_be_negative { "(-2147483647 - 1)" } else { "0" };
        let others = [
            ("EMPTY_CELL", empty_cell.into()),
            ("EPSILON", epsilons[0].to_string()),
            ("TOP_EXPONENT", format!("({})", (largest_spread.ilog2() as i32 - 13) >> 1)),
            ("SOFTENING", epsilons[1].to_string()),
        ];
        sizes.map(|(name, size)| (name, size.to_string())).into_iter().chain(others).collect()
    }
}
