//! Preparing an int8 model's filters for a desktop.

use bytemuck::{cast_slice, cast_slice_mut};

use crate::error::check_length;
use crate::ops::convolution::int8::prepared::filters::Filters;
use crate::ops::convolution::int8::prepared::form::Packing;
use crate::ops::convolution::int8::prepared::stage;
use crate::ops::convolution::int8::prepared::store::Prepared;
use crate::simd::Word;
use crate::simd::dots::Products;
use crate::simd::ints::Block;
use crate::storage::total;
use crate::{Error, Int8Model};

#[doc(hidden)]
impl<'a> Int8Model<'a> {
    /// The memory that [`Self::write_prepared`] fills.
    pub fn prepared_bytes(&self, products: &Products) -> usize {
        let lines = self.packings(products).flatten().map(|it| Filters::lines(&it));
        lines.sum::<usize>() * size_of::<Block<Word>>()
    }

    /// Lays out the filters for `products`.
    pub fn write_prepared(&self, products: &Products, out: &mut [u8]) -> Result<(), Error> {
        check_length("prepared filter", self.prepared_bytes(products), out.len())?;
        out.fill(0);
        let (architecture, mut weights) = (self.architecture(), self.weights());
        let mut lines: &mut [Block<Word>] = cast_slice_mut(out);
        for (geometry, packing) in architecture.geometries().zip(self.packings(products)) {
            let tables = weights.take(&geometry);
            if let Some(packing) = packing {
                let own;
                (own, lines) = lines.split_at_mut(Filters::lines(&packing));
                Filters::write((&geometry, &tables), &packing, own);
            }
        }
        Ok(())
    }

    /// The same model with what [`Self::write_prepared`] wrote. It gives the same results, and
    /// takes more scratch.
    pub fn with_prepared(self, products: &Products, filters: &'a [u8]) -> Result<Self, Error> {
        check_length("prepared filter", self.prepared_bytes(products), filters.len())?;
        let stages = self.architecture().geometries().zip(self.packings(products));
        let words =
            stages.filter_map(|(own, packing)| Some(total(&stage::buffers(&own, &packing?))));
        let prepared = Prepared {
            products: *products,
            lines: cast_slice(filters),
            scratch_words: words.sum(),
        };
        let mut model = self.with_backend(products.backend);
        model.prepared = Some(prepared);
        Ok(model)
    }

    fn packings(&self, products: &Products) -> impl Iterator<Item = Option<Packing>> {
        let stages = self.architecture().geometries().zip(self.requantisations());
        stages.map(|(geometry, values)| Packing::of(&geometry, values.reads_bytes, products))
    }
}
