//! All of a model's prepared filters.

use super::filters::Filters;
use super::form::Packing;
use super::stage::PreparedStage;
use crate::ops::convolution::int8::run::Run;
use crate::simd::Word;
use crate::simd::dots::Products;
use crate::simd::ints::Block;

/// A model's filters, laid out for some products.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Prepared<'a> {
    pub products: Products,
    pub lines: &'a [Block<Word>],
    /// The scratch that they add.
    pub scratch_words: usize,
}

impl Prepared<'_> {
    /// Gives each stage its own filters, and its buffers from `memory`.
    pub fn lend<'r>(&'r self, runs: &mut [Run<'r>], memory: &mut &'r mut [i32]) {
        let mut lines = self.lines;
        for run in runs {
            let packing =
                Packing::of(&run.geometry, run.requantisation.reads_bytes, &self.products);
            run.prepared = packing.map(|packing| {
                let filters = Filters::take(&mut lines, &packing);
                PreparedStage::new(&run.geometry, packing, filters, memory)
            });
        }
    }
}
