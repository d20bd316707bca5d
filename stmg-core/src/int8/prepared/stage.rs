//! One stage's responses from its prepared filters, a band at a time.

use bytemuck::{cast, cast_slice, cast_slice_mut};

use super::filters::Filters;
use super::form::{Form, Layout};
use super::{LONG_STRIP, tiles};
use crate::int8::encoder::Encoder;
use crate::int8::outputs::Factors;
use crate::int8::scratch::{band, window_height};
use crate::int8::stage::Run;
use crate::int8::strip::{Pooling, Responses, Strip};
use crate::int8::window::Window;
use crate::model::geometry::Geometry;
use crate::simd::dots::{Operand, SPARE_ROWS, blocks_at_a_time};
use crate::simd::ints::{BLOCK, Block, Ints};
use crate::simd::padded;
use crate::storage::{carve, total};

pub(in crate::int8) struct PreparedStage<'a> {
    layout: Layout,
    filters: Filters<'a>,
    /// The band as bytes, or as tiles.
    inputs: &'a mut [i16],
    /// Running totals along each row of positions: of a patch's columns, and of their squares.
    totals: [&'a mut [i32]; 2],
    /// What the product gives.
    sums: &'a mut [Block<i32>],
    /// What tiles make of one block's sums.
    responses: &'a mut [Block<i32>],
    cells: &'a mut [Block<i16>],
}

/// The words of each of those buffers.
pub(super) fn buffers(geometry: &Geometry, layout: &Layout) -> [usize; 6] {
    let input = geometry.padded_input();
    let window = window_height(geometry) * input.width * input.channels + BLOCK;
    let (inputs, rows, responses) = match layout.form {
        Form::Bytes(_) => (window.div_ceil(4), LONG_STRIP, 0),
        Form::Pairs => (0, LONG_STRIP, 0),
        Form::Tiles(_) => {
            let factors = layout.terms * geometry.cells[1] * padded(input.channels);
            (factors / 2, LONG_STRIP / 4, LONG_STRIP * BLOCK)
        }
    };
    let totals = if geometry.stage.contrast_epsilon.is_some() { window + 1 } else { 0 };
    let sums = blocks_at_a_time(layout.product.lanes) * layout.terms * (rows + SPARE_ROWS) * BLOCK;
    [inputs, totals, totals, sums, responses, LONG_STRIP * BLOCK].map(padded)
}

impl<'a> PreparedStage<'a> {
    /// With buffers from the front of `memory`.
    pub(super) fn new(
        geometry: &Geometry,
        layout: Layout,
        filters: Filters<'a>,
        memory: &mut &'a mut [i32],
    ) -> Self {
        let (own, lengths);
        lengths = buffers(geometry, &layout);
        (own, *memory) = core::mem::take(memory).split_at_mut(total(&lengths));
        let [inputs, values, squares, sums, responses, cells] = carve(own, lengths);
        Self {
            layout,
            filters,
            inputs: cast_slice_mut(inputs),
            totals: [values, squares],
            sums: cast_slice_mut(sums),
            responses: cast_slice_mut(responses),
            cells: cast_slice_mut(cells),
        }
    }

    /// Takes in the window's band. Returns false if its values are too large for this form.
    #[inline(always)]
    fn load_band<S: Ints>(&mut self, s: S, geometry: &Geometry, window: &Window) -> bool {
        if geometry.stage.contrast_epsilon.is_some() {
            self.add_up(s, geometry, window);
        }
        match self.layout.form {
            Form::Bytes(offset) => {
                let bytes = cast_slice_mut::<_, u8>(self.inputs).iter_mut().zip(&*window.values);
                bytes.for_each(|(byte, value)| *byte = value.wrapping_add(offset) as u8);
                true
            }
            Form::Pairs => true,
            Form::Tiles(side) => {
                let filters = (side, self.filters.largest_norm);
                tiles::load_band(s, (geometry, window), filters, self.inputs)
            }
        }
    }

    /// Sets the totals, each in the place of its value in the window. A patch's sums are then the
    /// differences between its ends, which fit even where the totals wrap.
    #[inline(always)]
    fn add_up<S: Ints>(&mut self, s: S, geometry: &Geometry, window: &Window) {
        let (down, length, mut running) = (&geometry.axes[0], window.row_length, [0_i32; 2]);
        for top in (0..band(geometry)).map(|y| y * down.stride * length) {
            let [values, squares] = &mut self.totals;
            [values[top], squares[top]] = running;
            let (values, squares) = (&mut values[top + 1..], &mut squares[top + 1..]);
            for at in (0..length).step_by(S::WIDTH) {
                let mut sums = [s.splat(0); 2];
                for y in 0..down.patch {
                    let value = s.load_i16(&window.values[top + y * down.dilation * length + at..]);
                    sums = [s.add(sums[0], value), s.add(sums[1], s.mul(value, value))];
                }
                s.store(sums[0], &mut values[at..]);
                s.store(sums[1], &mut squares[at..]);
            }
            for (value, square) in values[..length].iter_mut().zip(squares) {
                running = [running[0].wrapping_add(*value), running[1].wrapping_add(*square)];
                [*value, *square] = running;
            }
        }
    }
}

impl Run<'_> {
    /// Whether [`Self::pool_long_strip`] can take the band in the window.
    #[inline(always)]
    pub(in crate::int8) fn prepare_band<S: Ints>(&mut self, s: S) -> bool {
        let Some(stage) = &mut self.prepared else { return false };
        s.run_apart(
            #[inline(always)]
            || stage.load_band(s, &self.geometry, &self.window),
        )
    }

    /// [`Self::pool_strip`] for up to [`LONG_STRIP`] positions.
    #[inline(never)]
    pub(in crate::int8) fn pool_long_strip<S: Ints>(
        &mut self,
        s: S,
        encoder: &Encoder,
        strip: &Strip,
    ) {
        let Self { geometry, tables, window, softening, unfinished, cells, grid, .. } = self;
        let Some(stage) = &mut self.prepared else { return };
        let Layout { form, terms, segments, words, .. } = stage.layout;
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
        let PreparedStage { layout, filters, sums, responses, .. } = stage;
        // With contrast, the filters sum to zero and an offset drops out.
        let offset =
            if let (Form::Bytes(offset), false) = (form, has_contrast) { offset } else { 0 };
        let product = PreparedProduct { layout, filters, rows, offset, sums, responses };
        let mut pooling =
            Pooling { geometry, tables, softening: *softening, unfinished, cells, grid };
        pooling.pool::<S, LONG_STRIP>(s, (encoder, strip), product, factors, stage.cells);
    }
}

struct PreparedProduct<'a> {
    layout: &'a Layout,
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
        let Layout { form, backend, product, blocks, terms, .. } = *self.layout;
        let (together, depth) = (blocks_at_a_time(product.lanes), self.layout.depth());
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
