//! The sums of 3 × 3 filters by Winograd's minimal filtering: a quarter of the products, both ways.

use std::ops::Range;

use stmg_core::Backend;
use stmg_core::internal::backpropagation::{NOWHERE, Square, Squares, TERMS};
use stmg_core::internal::{Lhs, MAX_LANES, Output, padded, product};

use super::method::{Buffers, Method};
use super::shape::{LayerShape, SHARD, area, each};
use crate::base::aligned::Aligned;
use crate::base::matrix::Matrix;

/// The sides of a tile's outputs and of its inputs.
const SIDE: usize = 4;
const READ: usize = SIDE + 2;
/// The most tiles that exist at a time: enough to repay fetching the filters' terms.
const BLOCK: usize = 48;

pub(super) struct Tiles {
    shape: LayerShape,
    backend: Backend,
    in_a_sample: usize,
    /// For each tile of a shard, the rows of the map that it reads, and those of the sums that it gives.
    inputs: Vec<u32>,
    outputs: Vec<u32>,
    /// The rows of the weights that make up each channel's filters.
    taps: Vec<u32>,
}

impl Tiles {
    pub fn new(shape: LayerShape, backend: Backend) -> Option<Self> {
        let (cells, window) = (shape.cells(), shape.window);
        let positions = [0, 1].map(|at| cells[at] * window[at]);
        let tiles = positions.map(|count| count.div_ceil(SIDE));
        if shape.patch != [3; 2] || TERMS * area(tiles) >= 9 * area(positions) {
            return None;
        }
        let (mut inputs, mut outputs) = (Vec::new(), Vec::new());
        for (sample, tile) in (0..SHARD).flat_map(|at| each(tiles).map(move |tile| (at, tile))) {
            let place = |step: [usize; 2]| [0, 1].map(|at| tile[at] * SIDE + step[at]);
            inputs.extend(each([READ; 2]).map(|step| shape.source(sample, place(step))));
            outputs.extend(each([SIDE; 2]).map(place).map(|[y, x]| {
                let cell = (sample * cells[0] + y / window[0]) * cells[1] + x / window[1];
                let row = (cell * window[0] + y % window[0]) * window[1] + x % window[1];
                if y < positions[0] && x < positions[1] { row as u32 } else { NOWHERE }
            }));
        }
        let taps = |channel| (0..9).map(move |tap| (tap * padded(shape.channels) + channel) as u32);
        let taps = (0..shape.channels).flat_map(taps).collect();
        Some(Self { shape, backend, in_a_sample: area(tiles), inputs, outputs, taps })
    }

    /// The tiles of a map, in blocks of about one size.
    fn blocks(&self, map: &Matrix) -> impl Iterator<Item = Range<usize>> + use<> {
        let tiles = map.rows() / area(self.shape.map) * self.in_a_sample;
        let size = tiles.div_ceil(tiles.div_ceil(BLOCK)).next_multiple_of(6);
        (0..tiles).step_by(size).map(move |first| first..tiles.min(first + size))
    }

    fn inputs(&self, tiles: &Range<usize>) -> Squares<'_> {
        let places = &self.inputs[tiles.start * READ * READ..tiles.end * READ * READ];
        Squares { square: Square::Inputs, places, width: padded(self.shape.channels) }
    }

    fn outputs(&self, tiles: &Range<usize>) -> Squares<'_> {
        let places = &self.outputs[tiles.start * SIDE * SIDE..tiles.end * SIDE * SIDE];
        Squares { square: Square::Outputs, places, width: padded(self.shape.width) }
    }

    fn filters(&self) -> Squares<'_> {
        Squares { square: Square::Filter, places: &self.taps, width: padded(self.shape.width) }
    }

    /// For each term, `out = left(terms) · right`, with `width` columns.
    fn multiply<'a>(
        &self,
        (terms, left): (&'a [f32], impl Fn(&'a [f32]) -> Lhs<'a>),
        (right, width): (&[f32], usize),
        (out, output): (&mut [f32], Output),
    ) {
        let factors = terms.chunks(terms.len() / TERMS).zip(right.chunks(right.len() / TERMS));
        for ((terms, right), out) in factors.zip(out.chunks_mut(out.len() / TERMS)) {
            product(self.backend, left(terms), right, width, out, output);
        }
    }
}

/// Room for the terms of `rows` rows. An odd number of cache lines for each spreads them over the cache.
fn room(buffer: &mut Aligned<f32>, rows: usize, columns: usize) -> &mut [f32] {
    buffer.set_len(TERMS * ((rows * padded(columns)) | MAX_LANES));
    buffer
}

impl Method for Tiles {
    fn factors(&self, weights: &Matrix) -> [Matrix; 2] {
        let LayerShape { channels, width, .. } = self.shape;
        let mut forward = Matrix::zeros(TERMS * channels, width);
        self.filters().to_terms(self.backend, weights.values(), forward.values_mut());

        // Nine transposes cost less than 36.
        let (mut taps, mut back) = (weights.transposed(), Matrix::zeros(TERMS * width, channels));
        taps.reshape(9 * width, channels);
        let places = &Vec::from_iter(0..9 * width as u32);
        let filters = Squares { square: Square::Filter, places, width: padded(channels) };
        filters.to_terms(self.backend, taps.values(), back.values_mut());
        [forward, back]
    }

    fn forward(&self, filters: &Matrix, map: &Matrix, sums: &mut Matrix, buffers: &mut Buffers) {
        let (LayerShape { channels, width, .. }, [inputs, outputs, ..]) = (self.shape, buffers);
        for tiles in self.blocks(map) {
            let count = tiles.len();
            let (inputs, outputs) = (room(inputs, count, channels), room(outputs, count, width));
            self.inputs(&tiles).to_terms(self.backend, map.values(), inputs);
            self.multiply(
                (inputs, |terms| Lhs::new(terms, count, channels, padded(channels))),
                (filters.values(), padded(width)),
                (outputs, Output::Replace),
            );
            self.outputs(&tiles).set_from_terms(self.backend, outputs, sums.values_mut());
        }
    }

    fn backward(
        &self,
        transposes: Option<&Matrix>,
        map: &mut Matrix,
        gradients: &Matrix,
        [inputs, outputs, filters, of_map]: &mut Buffers,
    ) -> Matrix {
        let LayerShape { channels, width, .. } = self.shape;
        let filters = room(filters, channels, width);
        // Later blocks still read the map.
        of_map.set_len(map.values().len());
        of_map.fill(0.0);
        for tiles in self.blocks(map) {
            let count = tiles.len();
            let (inputs, outputs) = (room(inputs, count, channels), room(outputs, count, width));
            self.inputs(&tiles).to_terms(self.backend, map.values(), inputs);
            self.outputs(&tiles).to_terms(self.backend, gradients.values(), outputs);
            self.multiply(
                (inputs, |terms| Lhs::new(terms, count, channels, padded(channels)).transposed()),
                (outputs, padded(width)),
                (filters, if tiles.start == 0 { Output::Replace } else { Output::Add }),
            );
            if let Some(transposes) = transposes {
                self.multiply(
                    (outputs, |terms| Lhs::new(terms, count, width, padded(width))),
                    (transposes.values(), padded(channels)),
                    (inputs, Output::Replace),
                );
                self.inputs(&tiles).set_from_terms(self.backend, inputs, of_map);
            }
        }
        map.values_mut().copy_from_slice(of_map);
        let mut found = Matrix::zeros(self.shape.depth(), width);
        self.filters().set_from_terms(self.backend, filters, found.values_mut());
        found
    }
}
