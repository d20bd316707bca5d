//! Pooling a long strip from the prepared filters.

use bytemuck::{cast, cast_slice};

use super::filters::Filters;
use super::form::{Form, Packing};
use super::stage::{LONG_STRIP, PreparedStage};
use super::tiles;
use crate::ops::convolution::int8::encoder::Encoder;
use crate::ops::convolution::int8::outputs::Factors;
use crate::ops::convolution::int8::run::Run;
use crate::ops::convolution::int8::strip::{Pooling, Responses, Strip};
use crate::simd::dots::{Operand, SPARE_ROWS, blocks_at_a_time};
use crate::simd::ints::{BLOCK, Block, Ints};
use crate::simd::padded;

impl Run<'_> {
    /// Whether [`Self::pool_long_strip`] can take the band in the window.
    #[inline(always)]
    pub(crate) fn prepare_band<S: Ints>(&mut self, s: S) -> bool {
        let Some(stage) = &mut self.prepared else { return false };
        s.run_apart(
            #[inline(always)]
            || stage.load_band(s, &self.geometry, &self.window),
        )
    }

    /// [`Self::pool_strip`] for up to [`LONG_STRIP`] positions.
    #[inline(never)]
    pub(crate) fn pool_long_strip<S: Ints>(&mut self, s: S, encoder: &Encoder, strip: &Strip) {
        let Self { geometry, tables, window, softening, unfinished, cells, grid, .. } = self;
        let Some(stage) = &mut self.prepared else { return };
        let Packing { form, terms, segments, words, .. } = stage.packing;
        let (mut starts, count) = ([0; LONG_STRIP + SPARE_ROWS], strip.positions());
        let factors = &mut [Factors::NONE; LONG_STRIP][..count];
        let has_contrast = geometry.stage.contrast_epsilon.is_some();
        if has_contrast || terms == 1 {
            strip.find_starts(geometry, window, &mut starts[..count]);
        }
        if has_contrast {
            let (run, keep) =
                (geometry.depth / geometry.axes[0].patch, geometry.stage.keep_contrast);
            let [values, squares] = &stage.totals;
            s.run_apart(
                #[inline(always)]
                || {
                    for (factors, starts) in factors.chunks_mut(BLOCK).zip(starts.chunks(BLOCK)) {
                        self.contrast.set_factors(
                            s,
                            keep,
                            factors,
                            #[inline(always)]
                            |at| {
                                let (from, to) = (starts[at], starts[at] + run);
                                let sum = values[to].wrapping_sub(values[from]);
                                [sum, squares[to].wrapping_sub(squares[from])]
                            },
                        );
                    }
                },
            );
        }

        let (pixel, mut count) = (padded(geometry.input.channels), count);
        if let Form::Tiles(_) = form {
            (starts, count) = ([0; _], strip.cells);
            starts[..count].iter_mut().zip(strip.cell..).for_each(|(to, cell)| *to = cell * pixel);
        }
        let rows = Operand {
            values: cast_slice(if form == Form::Pairs { window.values } else { stage.inputs }),
            starts: &starts[..count + SPARE_ROWS],
            segments,
            segment_stride: geometry.axes[0].dilation * window.row_length,
            words,
            terms,
            term_stride: geometry.cells[1] * pixel,
        };
        let PreparedStage { packing, filters, sums, responses, .. } = stage;
        // With contrast, the filters sum to zero and an offset drops out.
        let offset =
            if let (Form::Bytes(offset), false) = (form, has_contrast) { offset } else { 0 };
        let product = PreparedProduct { packing, filters, rows, offset, sums, responses };
        let mut pooling =
            Pooling { geometry, tables, softening: *softening, unfinished, cells, grid };
        pooling.pool::<S, LONG_STRIP>(s, (encoder, strip), product, factors, stage.cells);
    }
}

struct PreparedProduct<'a> {
    packing: &'a Packing,
    filters: &'a Filters<'a>,
    rows: Operand<'a>,
    /// What each value is too large by.
    offset: i16,
    sums: &'a mut [Block<i32>],
    responses: &'a mut [Block<i32>],
}

impl Responses for PreparedProduct<'_> {
    #[inline(always)]
    fn of_block<S: Ints>(&mut self, s: S, block: usize) -> &[Block<i32>] {
        let Packing { form, backend, product, blocks, terms, .. } = *self.packing;
        let (together, depth) = (blocks_at_a_time(product.lanes), self.packing.depth());
        if block.is_multiple_of(together) {
            let lines = &self.filters.lines[block * depth..blocks.min(block + together) * depth];
            (product.multiply)(backend, &self.rows, lines, self.sums);
        }
        let pitch = self.rows.starts.len();
        let sums = &mut self.sums[block % together * terms * pitch..][..terms * pitch];
        if let Form::Tiles(side) = form {
            let out = &mut self.responses.as_chunks_mut().0[..pitch - SPARE_ROWS];
            s.run_apart(
                #[inline(always)]
                || tiles::respond(s, side, (sums, pitch), out),
            );
            return self.responses;
        }
        if self.offset != 0 {
            let excess = cast::<_, Block<i32>>(self.filters.sums[block]);
            let excess = excess.map(|sum| sum.wrapping_mul(self.offset.into()));
            for sums in &mut *sums {
                sums.iter_mut()
                    .zip(excess)
                    .for_each(|(sum, excess)| *sum = sum.wrapping_sub(excess));
            }
        }
        sums
    }
}
