//! The host's one door to the core's unstable items: no other file names `stmg_core::internal`.

// Kernels.
pub(crate) use stmg_core::internal::{
    Lhs, Output, PANEL, add_codes, dot_codes, narrow_error_bound, normalise_contrast, padded,
    product,
};
// Learners.
pub(crate) use stmg_core::internal::{
    Competition, Dimensions, Evaluation, Group, Join, Objective, Rule, Samples, SparseFiltering,
    Sparsity, Stmg,
};
// The layout of a model and of its file.
pub(crate) use stmg_core::internal::{
    Draft, File, Geometry, Header, Names, Part, Precision, Section, Slot, Tag, Tensor, WeightsOut,
    hidden, int8, novelty, signal, write_names, write_weights,
};
// The forward pass.
pub(crate) use stmg_core::internal::{
    Point, Row, Scales, Stages, stage_bytes, write_stage_weights,
};
