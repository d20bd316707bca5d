//! Laying out an int8 model's weights once, for a desktop's products.

use bytemuck::{cast_slice, cast_slice_mut};

use super::prepared::Prepared;
use crate::error::check_length;
use crate::ops::convolution::int8::limits::projection_depth;
use crate::ops::convolution::int8::prepared::filters::Filters;
use crate::ops::convolution::int8::prepared::form::Packing;
use crate::ops::convolution::int8::prepared::stage::{self, cell_values, map_values};
use crate::ops::convolution::int8::scratch::halves;
use crate::ops::convolution::int8::table::Table;
use crate::simd::dots::Products;
use crate::simd::ints::Block;
use crate::simd::{Word, padded};
use crate::storage::total;
use crate::{Error, Int8Model};

#[doc(hidden)]
impl<'a> Int8Model<'a> {
    /// The memory that [`Self::write_prepared`] fills.
    pub fn prepared_bytes(&self, products: &Products) -> usize {
        let lines = self.packings(products).flatten().flatten().map(|it| Filters::lines(&it));
        lines.sum::<usize>() * size_of::<Block<Word>>()
    }

    /// Lays out the weights for `products`.
    pub fn write_prepared(&self, products: &Products, out: &mut [u8]) -> Result<(), Error> {
        check_length("prepared filter", self.prepared_bytes(products), out.len())?;
        out.fill(0);
        let (architecture, mut weights) = (self.architecture(), self.weights());
        let mut lines: &mut [Block<Word>] = cast_slice_mut(out);
        for (geometry, packings) in architecture.geometries().zip(self.packings(products)) {
            let tables = weights.take(&geometry);
            let matrices = [
                (Table::Filters, geometry.depth),
                (Table::Projection, projection_depth(&geometry)),
            ];
            for (packing, (table, depth)) in packings.iter().flatten().zip(matrices) {
                let own;
                (own, lines) = lines.split_at_mut(Filters::lines(packing));
                Filters::write(tables.get(table), depth, packing, own);
            }
        }
        Ok(())
    }

    /// The same model with what [`Self::write_prepared`] wrote. It gives the same results, and
    /// takes more scratch. One with a stage that has no such form streams its rows as before.
    pub fn with_prepared(self, products: &Products, filters: &'a [u8]) -> Result<Self, Error> {
        check_length("prepared filter", self.prepared_bytes(products), filters.len())?;
        let (mut model, tree) = (self.with_backend(products.backend), self.architecture().tree());
        let [mut map, mut cells, mut work] = [0; 3];
        for (geometry, packings) in tree.geometries().zip(self.packings(products)) {
            let Some([packing, _]) = packings else { return Ok(model) };
            (map, cells) = (map.max(map_values(&geometry)), cells + cell_values(&geometry));
            work = work.max(total(&stage::buffers(&geometry, &packing)));
        }
        for (at, _, op) in tree.others() {
            let input = tree.input_of(at);
            (map, work) = (map.max(input.values()), work.max(padded(op.int8_words(input))));
        }
        let buffers = [halves(map), halves(map), halves(cells), work];
        model.prepared =
            Some(Prepared { products: *products, lines: cast_slice(filters), buffers });
        Ok(model)
    }

    fn packings(&self, products: &Products) -> impl Iterator<Item = Option<[Packing; 2]>> {
        let stages = self.architecture().geometries().zip(self.requantisations());
        stages.map(|(geometry, values)| Packing::of(&geometry, values.reads_bytes, products))
    }
}
