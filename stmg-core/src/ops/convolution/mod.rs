//! A stage: convolution, contrast, activation and pooling, fused. Apart, they would need rows of
//! 32 bits between them.

pub(crate) mod float;
pub(crate) mod geometry;
pub(crate) mod int8;
pub(crate) mod stage;
