//! An int8 model on a desktop: its weights laid out once, and its ops run on whole maps.

use bytemuck::{cast_slice, cast_slice_mut};

use super::sample::Sample;
use super::sink::Sink;
use crate::error::check_length;
use crate::model::input::SampleScales;
use crate::model::tree::{Node, Tree};
use crate::ops::convolution::int8::limits::projection_depth;
use crate::ops::convolution::int8::link;
use crate::ops::convolution::int8::prepared::filters::Filters;
use crate::ops::convolution::int8::prepared::form::Packing;
use crate::ops::convolution::int8::prepared::stage::{
    self, PreparedStage, cell_values, map_values,
};
use crate::ops::convolution::int8::run::Run;
use crate::ops::convolution::int8::scratch::halves;
use crate::ops::convolution::int8::table::Table;
use crate::ops::levels::Levels;
use crate::ops::map::Map;
use crate::simd::dots::Products;
use crate::simd::ints::{BLOCK, Block, Ints, Sums};
use crate::simd::{Word, padded};
use crate::storage::{carve, total};
use crate::{Error, Int8Model};

/// A model's weights, laid out for some products.
#[derive(Clone, Copy, Debug)]
pub(super) struct Prepared<'a> {
    products: Products,
    lines: &'a [Block<Word>],
    /// The words of two maps that the ops read and write in turn, of every stage's cells, and of
    /// one op's own buffers.
    pub buffers: [usize; 4],
}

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

impl Prepared<'_> {
    /// Gives `sink` the features of a sample. `memory` starts with the buffers.
    pub fn run<'r, S: Ints>(
        &self,
        s: S,
        (tree, runs): (&Tree, &mut [Run<'r>]),
        (sample, scales, levels): (&Sample, Option<&SampleScales>, &mut Levels),
        (memory, responses): (&'r mut [i32], &mut [Sums]),
        sink: &mut Sink,
    ) {
        let [first, second, cells, work] = carve(memory, self.buffers);
        let (mut current, mut other): (&mut [i16], &mut [i16]) =
            (cast_slice_mut(first), cast_slice_mut(second));
        let (mut cells, mut lines) = (cast_slice_mut::<_, Block<i16>>(cells), self.lines);
        for (at, &node) in tree.nodes().iter().enumerate() {
            if tree.starts_branch(at) {
                let mut input = Map::new(current, tree, at);
                for y in 0..tree.input().height {
                    sample.read_row(scales, y, input.row(y));
                    if at == 0 {
                        levels.add_row(input.row(y));
                    }
                }
                input.pad();
            }
            let mut next = (!tree.ends_branch(at)).then(|| Map::new(other, tree, at + 1));
            match (node, &mut next) {
                (Node::Stage(index), next) => {
                    let run = &mut runs[usize::from(index)];
                    let packings =
                        Packing::of(&run.geometry, run.requantisation.reads_bytes, &self.products);
                    let Some([filters, projection]) =
                        packings.map(|all| all.map(|it| Filters::take(&mut lines, it)))
                    else {
                        return;
                    };
                    let stage =
                        PreparedStage { backend: self.products.backend, filters, projection };
                    let own;
                    (own, cells) = cells.split_at_mut(cell_values(&run.geometry) / BLOCK);
                    stage.pool(s, run, (current, own), work);
                    for (y, row) in
                        own.chunks_exact_mut(own.len() / run.geometry.cells[0]).enumerate()
                    {
                        run.cells = row;
                        run.mix_row(s, y);
                        if let Some(places) = run.finished_places(y) {
                            sink.take(s, places, responses);
                        }
                        let Some(next) = next else { continue };
                        if s.run_apart(
                            #[inline(always)]
                            || link::finish_row(s, run, y),
                        ) {
                            stage.project(s, run, next.row(y - run.geometry.stage.smoothing), work);
                        }
                    }
                }
                (Node::Op(op), Some(next)) => {
                    let (input, mut written) = (tree.input_of(at), 0);
                    let (kept, height) =
                        (&mut work[..op.int8_words(input)], op.output(input).height);
                    kept.fill(0);
                    for row in
                        current[..input.values()].chunks(input.width * input.channels).enumerate()
                    {
                        if written < height {
                            written +=
                                usize::from(op.int8_row(input, row, kept, next.row(written)));
                        }
                    }
                }
                (Node::Op(_), None) => {}
            }
            next.iter_mut().for_each(Map::pad);
            (current, other) = (other, current);
        }
    }
}
