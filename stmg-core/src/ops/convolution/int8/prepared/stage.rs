//! One stage's responses from its prepared filters, a band at a time.

use bytemuck::cast_slice_mut;

use super::filters::Filters;
use super::form::{Form, Packing};
use super::tiles;
use crate::ops::convolution::geometry::Geometry;
use crate::ops::convolution::int8::scratch::{band, window_height};
use crate::ops::convolution::int8::window::Window;
use crate::simd::dots::{SPARE_ROWS, blocks_at_a_time};
use crate::simd::ints::{BLOCK, Block, Ints};
use crate::simd::padded;
use crate::storage::{carve, total};

/// The most positions in a strip.
pub(crate) const LONG_STRIP: usize = 64;

pub(crate) struct PreparedStage<'a> {
    pub packing: Packing,
    pub filters: Filters<'a>,
    /// The band as bytes, or as tiles.
    pub inputs: &'a mut [i16],
    /// Running totals along each row of positions: of a patch's columns, and of their squares.
    pub totals: [&'a mut [i32]; 2],
    /// What the product gives.
    pub sums: &'a mut [Block<i32>],
    /// What tiles make of one block's sums.
    pub responses: &'a mut [Block<i32>],
    pub cells: &'a mut [Block<i16>],
}

/// The words of each of those buffers.
pub(crate) fn buffers(geometry: &Geometry, packing: &Packing) -> [usize; 6] {
    let input = geometry.padded_input();
    let window = window_height(geometry) * input.width * input.channels + BLOCK;
    let (inputs, rows, responses) = match packing.form {
        Form::Bytes(_) => (window.div_ceil(4), LONG_STRIP, 0),
        Form::Pairs => (0, LONG_STRIP, 0),
        Form::Tiles(_) => {
            let factors = packing.terms * geometry.cells[1] * padded(input.channels);
            (factors / 2, LONG_STRIP / 4, LONG_STRIP * BLOCK)
        }
    };
    let totals = if geometry.stage.contrast_epsilon.is_some() { window + 1 } else { 0 };
    let sums =
        blocks_at_a_time(packing.product.lanes) * packing.terms * (rows + SPARE_ROWS) * BLOCK;
    [inputs, totals, totals, sums, responses, LONG_STRIP * BLOCK].map(padded)
}

impl<'a> PreparedStage<'a> {
    /// With buffers from the front of `memory`.
    pub(crate) fn new(
        geometry: &Geometry,
        packing: Packing,
        filters: Filters<'a>,
        memory: &mut &'a mut [i32],
    ) -> Self {
        let (own, lengths);
        lengths = buffers(geometry, &packing);
        (own, *memory) = core::mem::take(memory).split_at_mut(total(&lengths));
        let [inputs, values, squares, sums, responses, cells] = carve(own, lengths);
        Self {
            packing,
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
    pub fn load_band<S: Ints>(&mut self, s: S, geometry: &Geometry, window: &Window) -> bool {
        if geometry.stage.contrast_epsilon.is_some() {
            self.add_up(s, geometry, window);
        }
        match self.packing.form {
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
