//! One stage on a whole map, from its prepared weights.

use bytemuck::{cast_slice, cast_slice_mut};

use super::filters::Filters;
use super::form::{Form, Packing};
use super::product::{self, PreparedProduct};
use super::strips::{self, MOST, MOST_TILES, Places};
use super::tiles::{self, Corner};
use super::totals::Totals;
use crate::Backend;
use crate::ops::convolution::geometry::Geometry;
use crate::ops::convolution::int8::encoder::Encoder;
use crate::ops::convolution::int8::limits::{pool_shift, projection_depth};
use crate::ops::convolution::int8::link;
use crate::ops::convolution::int8::outputs::Factors;
use crate::ops::convolution::int8::run::Run;
use crate::ops::convolution::int8::scratch::halves;
use crate::ops::convolution::int8::strip::{Pooling, Responses};
use crate::simd::dots::SPARE_ROWS;
use crate::simd::ints::{BLOCK, Block, Ints};
use crate::simd::padded;
use crate::storage::carve;

/// The cells that are projected at a time.
const PROJECTED: usize = 24;

pub(crate) struct PreparedStage<'a> {
    pub backend: Backend,
    pub filters: Filters<'a>,
    pub projection: Filters<'a>,
}

/// The values of its input, and those that tiles and vectors read past the end.
pub(crate) const fn map_values(geometry: &Geometry) -> usize {
    let input = geometry.padded_input();
    input.values() + 3 * (input.width + 1) * input.channels + BLOCK
}

/// The values of all its cells.
pub(crate) const fn cell_values(geometry: &Geometry) -> usize {
    geometry.cells[0] * geometry.cells[1] * projection_depth(geometry)
}

/// The words of a product's terms and responses; of the map as bytes, or a strip as tiles; of the
/// totals; and of the sums of large cells.
pub(crate) fn buffers(geometry: &Geometry, packing: &Packing) -> [usize; 6] {
    let inputs = match packing.form {
        Form::Bytes(_) => map_values(geometry).div_ceil(4),
        Form::Pairs => 0,
        Form::Tiles(_) => (MOST_TILES + SPARE_ROWS) * packing.depth() + halves(BLOCK),
    };
    let ([terms, responses], totals) = (product::BUFFERS, Totals::words(geometry));
    let unfinished = strips::small_cell(geometry).map_or(cell_values(geometry), |_| 0);
    [terms, responses, inputs, totals, totals, unfinished].map(padded)
}

impl PreparedStage<'_> {
    /// Writes all the `cells` of the padded `map`.
    #[inline(never)]
    pub fn pool<S: Ints>(
        &self,
        s: S,
        run: &mut Run,
        (map, cells): (&mut [i16], &mut [Block<i16>]),
        work: &mut [i32],
    ) {
        let Run { geometry, tables, contrast, softening, grid, .. } = run;
        let (stage, packing, input) =
            (&geometry.stage, &self.filters.packing, geometry.padded_input());
        if packing.form == Form::Tiles(6) {
            map[input.values()..map_values(geometry)].fill(0);
        }
        let map = &*map;
        let [terms, responses, inputs, values, squares, unfinished] =
            carve(work, buffers(geometry, packing));
        let (mut totals, has_contrast) =
            (Totals { of: [values, squares] }, stage.contrast_epsilon.is_some());
        s.run_apart(
            #[inline(always)]
            || {
                if has_contrast {
                    totals.add_up(s, geometry, map);
                }
                if let Form::Bytes(offset) = packing.form {
                    let bytes = cast_slice_mut::<_, u8>(inputs).iter_mut().zip(map);
                    bytes.for_each(|(byte, value)| *byte = value.wrapping_add(offset) as u8);
                }
            },
        );

        let encoder = &Encoder::new(stage, tables, pool_shift(geometry));
        let (row_length, channels) = (input.width * input.channels, input.channels);
        let steps = [geometry.axes[0].stride * row_length, geometry.axes[1].stride * channels];
        let (mut places, mut factors) = (Places::new(), [Factors::NONE; MOST]);
        let (softening, unfinished) = (*softening, cast_slice_mut(unfinished));
        let mut pooling = Pooling { geometry, tables, softening, unfinished, cells, grid };
        // Only a patch of one row may be broken up, and then the totals are those of its values.
        let runs = if geometry.has_unbroken_rows() { 1 } else { packing.segments };
        let length = geometry.axes[1].patch / runs * channels;
        let tile =
            if let Form::Tiles(side) = packing.form { Some(tiles::positions(side)) } else { None };
        strips::for_each(geometry, |strip, [y, rows]| {
            places.fit(strip, rows, steps, tile);
            let (corner, count) = (y * steps[0] + strip.x * steps[1], strip.positions());
            let factors = &mut factors[..count];
            if has_contrast {
                s.run_apart(
                    #[inline(always)]
                    || {
                        let mut sums = [[0_i32; 2]; MOST];
                        for run in 0..runs {
                            let first = corner + run * packing.segment_stride;
                            totals.add_runs(first, length, &places.starts[..count], &mut sums);
                        }
                        for (factors, sums) in
                            factors.chunks_mut(BLOCK).zip(sums.as_chunks::<BLOCK>().0)
                        {
                            contrast.set_factors(s, stage.keep_contrast, factors, |at| sums[at]);
                        }
                    },
                );
            }
            let (values, offset) = match packing.form {
                // With contrast, the filters sum to zero and an offset drops out.
                Form::Bytes(offset) => {
                    (&cast_slice(inputs)[corner..], if has_contrast { 0 } else { offset })
                }
                Form::Pairs => (cast_slice(&map[corner..]), 0),
                Form::Tiles(side) => {
                    let map = Corner { values: &map[corner..], row_length, channels };
                    s.run_apart(
                        #[inline(always)]
                        || tiles::load(side, map, &places.tiles, cast_slice_mut(inputs)),
                    );
                    (cast_slice(inputs), 0)
                }
            };
            let product = PreparedProduct {
                backend: self.backend,
                filters: &self.filters,
                values,
                starts: &places.starts[..count + SPARE_ROWS],
                tiles: &places.tiles,
                offset,
                terms: cast_slice_mut(terms),
                responses: cast_slice_mut(responses),
            };
            pooling.pool::<S, MOST>(s, (encoder, strip), product, factors, &mut []);
        });
    }

    /// Writes a row of the next op's input, from the run's finished row of cells.
    #[inline(never)]
    pub fn project<S: Ints>(&self, s: S, run: &Run, out: &mut [i16], work: &mut [i32]) {
        let (depth, channels) = (projection_depth(&run.geometry), run.geometry.stage.projection);
        let mut starts = [0; PROJECTED + SPARE_ROWS];
        for (index, out) in out.chunks_mut(PROJECTED * channels).enumerate() {
            let count = out.len() / channels;
            (0..)
                .zip(&mut starts)
                .for_each(|(at, start)| *start = if at < count { at * depth } else { 0 });
            let mut product = PreparedProduct {
                backend: self.backend,
                filters: &self.projection,
                values: cast_slice(&run.cells[index * PROJECTED * depth / BLOCK..]),
                starts: &starts[..count + SPARE_ROWS],
                tiles: &[],
                offset: 0,
                terms: &mut [],
                responses: cast_slice_mut(&mut work[..product::BUFFERS[1]]),
            };
            for block in 0..self.projection.packing.blocks {
                let sums = product.of_block(s, block);
                s.run_apart(
                    #[inline(always)]
                    || link::requantise(s, run, (block, sums), out),
                );
            }
        }
    }
}
