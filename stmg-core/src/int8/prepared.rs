//! An int8 model on a desktop: its ops run on whole maps, with weights that are laid out for them.

use bytemuck::cast_slice_mut;

use super::sample::Sample;
use super::sink::Sink;
use crate::model::input::SampleScales;
use crate::model::tree::{Node, Tree};
use crate::ops::convolution::int8::link;
use crate::ops::convolution::int8::prepared::filters::Filters;
use crate::ops::convolution::int8::prepared::form::Packing;
use crate::ops::convolution::int8::prepared::stage::{PreparedStage, cell_values};
use crate::ops::convolution::int8::run::Run;
use crate::ops::levels::Levels;
use crate::ops::map::Map;
use crate::simd::Word;
use crate::simd::dots::Products;
use crate::simd::ints::{BLOCK, Block, Ints, Sums};
use crate::storage::carve;

/// A model's weights, laid out for some products.
#[derive(Clone, Copy, Debug)]
pub(super) struct Prepared<'a> {
    pub products: Products,
    pub lines: &'a [Block<Word>],
    /// The words of two maps that the ops read and write in turn, of every stage's cells, and of
    /// one op's own buffers.
    pub buffers: [usize; 4],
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
