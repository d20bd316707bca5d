//! A model's weights as a back end's integer products want them.

use std::sync::Arc;

use stmg_core::Backend;

use crate::base::aligned::Aligned;

#[derive(Clone, Debug)]
pub(super) struct Prepared {
    pub backend: Backend,
    pub filters: Arc<Aligned<u8>>,
    /// What takes each of an int8 model's features to the f32 model's.
    pub scales: Arc<[f32]>,
}
