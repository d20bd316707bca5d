//! The same bits sooner, where memory is cheap.
//!
//! A chip reads its filters from the file, and widens them again for every few positions. A desktop
//! lays them out once in the form that its fastest product wants, and takes longer strips.

mod filters;
mod form;
mod stage;
mod tiles;

use bytemuck::{cast_slice, cast_slice_mut};

pub(super) use stage::PreparedStage;

use super::stage::Run;
use crate::error::check_length;
use crate::simd::Word;
use crate::simd::dots::Products;
use crate::simd::ints::Block;
use crate::storage::total;
use crate::{Architecture, Error, Int8Model};
use filters::Filters;
use form::Layout;

/// The most positions in a strip.
pub(super) const LONG_STRIP: usize = 64;

/// A model's filters, laid out for some products.
#[derive(Clone, Copy, Debug)]
pub(super) struct Prepared<'a> {
    products: Products,
    lines: &'a [Block<Word>],
    /// The scratch that they add.
    pub scratch_words: usize,
}

impl Prepared<'_> {
    /// Gives each stage its own filters, and its buffers from `memory`.
    pub fn lend<'r>(&'r self, runs: &mut [Run<'r>], mut memory: &'r mut [i32]) {
        let mut lines = self.lines;
        for (index, run) in runs.iter_mut().enumerate() {
            run.prepared = Layout::of(&run.geometry, index, &self.products).map(|layout| {
                let filters = Filters::take(&mut lines, &layout);
                PreparedStage::new(&run.geometry, layout, filters, &mut memory)
            });
        }
    }
}

#[doc(hidden)]
impl<'a> Int8Model<'a> {
    /// The memory that [`Self::write_prepared`] fills.
    pub fn prepared_bytes(&self, products: &Products) -> usize {
        let lines = layouts(self.architecture(), products).flatten().map(|it| Filters::lines(&it));
        lines.sum::<usize>() * size_of::<Block<Word>>()
    }

    /// Lays out the filters for `products`.
    pub fn write_prepared(&self, products: &Products, out: &mut [u8]) -> Result<(), Error> {
        check_length("prepared filter", self.prepared_bytes(products), out.len())?;
        out.fill(0);
        let (architecture, mut weights) = (self.architecture(), self.weights());
        let mut lines: &mut [Block<Word>] = cast_slice_mut(out);
        for (geometry, layout) in architecture.geometries().zip(layouts(architecture, products)) {
            let tables = weights.take(&geometry);
            if let Some(layout) = layout {
                let own;
                (own, lines) = lines.split_at_mut(Filters::lines(&layout));
                Filters::write((&geometry, &tables), &layout, own);
            }
        }
        Ok(())
    }

    /// The same model with what [`Self::write_prepared`] wrote. It gives the same results, and
    /// takes more scratch.
    pub fn with_prepared(self, products: &Products, filters: &'a [u8]) -> Result<Self, Error> {
        check_length("prepared filter", self.prepared_bytes(products), filters.len())?;
        let stages = self.architecture().geometries().zip(layouts(self.architecture(), products));
        let words = stages.filter_map(|(own, layout)| Some(total(&stage::buffers(&own, &layout?))));
        let prepared = Prepared {
            products: *products,
            lines: cast_slice(filters),
            scratch_words: words.sum(),
        };
        let mut model = self.with_backend(products.backend);
        model.prepared = Some(prepared);
        Ok(model)
    }
}

fn layouts(
    architecture: &Architecture,
    products: &Products,
) -> impl Iterator<Item = Option<Layout>> {
    architecture.geometries().enumerate().map(|(index, own)| Layout::of(&own, index, products))
}
