//! What a stage holds while rows stream through it: only those that it still needs.

use bytemuck::cast_slice_mut;

use super::contrast::Contrast;
use super::grid::Grid;
use super::limits::projection_depth;
use super::requantisation::Requantisation;
use super::scratch;
use super::table::Table;
use super::weights::Tables;
use super::window::Window;
use crate::ops::convolution::geometry::Geometry;
use crate::simd::ints::{BLOCK, Block};
use crate::storage::{carve, total};

/// Some finished places of one stage's grid.
pub(crate) struct Places<'a> {
    pub geometry: &'a Geometry,
    pub tables: &'a Tables<'a>,
    /// The stage's index, and where its features start among the model's.
    pub stage: usize,
    pub offset: usize,
    /// The first place, and the cells of all.
    pub first: usize,
    pub cells: &'a mut [Block<i16>],
}

/// One stage, part of the way through an image.
pub(crate) struct Run<'a> {
    pub geometry: Geometry,
    pub tables: Tables<'a>,
    pub window: Window<'a>,
    pub contrast: Contrast,
    /// What is added under the root of `unit_length`.
    pub softening: u64,
    /// The sums of a row of large cells.
    pub unfinished: &'a mut [Block<i32>],
    /// A row of cells, if it is needed whole.
    pub cells: &'a mut [Block<i16>],
    /// For each pass of smoothing, the row that it saw last.
    pub previous_rows: &'a mut [Block<i16>],
    pub grid: Grid<'a>,
    pub requantisation: Requantisation<'a>,
    /// The row of cells that is being computed.
    pub cell_row: usize,
    /// Its place among the stages, and where its features start among the model's.
    pub index: usize,
    pub feature_offset: usize,
}

impl<'a> Run<'a> {
    /// Stage `index`, with buffers from the front of `memory`.
    pub fn new(
        (geometry, tables, requantisation): (Geometry, Tables<'a>, Requantisation<'a>),
        [index, feature_offset]: [usize; 2],
        memory: &mut &'a mut [i32],
    ) -> Self {
        let lengths = scratch::stage_buffers(&geometry);
        let own;
        (own, *memory) = core::mem::take(memory).split_at_mut(total(&lengths));
        let [window, unfinished, cells, previous_rows, mixed, features] = carve(own, lengths);
        mixed.fill(0);
        features.fill(0);
        let (cells, features): (&mut [Block<i16>], &mut [Block<i16>]) =
            (cast_slice_mut(cells), cast_slice_mut(features));
        let cell_row = cells.len().min(geometry.cells[1] * projection_depth(&geometry) / BLOCK);
        let features = &mut features[..geometry.stage.grid[0] * mixed.len() / BLOCK];
        let epsilon = |at: usize| u64::from_le_bytes(tables.get(Table::Epsilon)[at]);
        Self {
            window: Window::new(cast_slice_mut(window), &geometry),
            contrast: Contrast::new(geometry.depth, requantisation.input_limit, epsilon(0)),
            softening: epsilon(1),
            unfinished: cast_slice_mut(unfinished),
            cells: &mut cells[..cell_row],
            previous_rows: cast_slice_mut(previous_rows),
            grid: Grid { mixed: cast_slice_mut(mixed), features },
            requantisation,
            cell_row: 0,
            index,
            feature_offset,
            geometry,
            tables,
        }
    }
}
