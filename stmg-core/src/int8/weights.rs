//! The weights of an int8 file: its scales, the classifier's bias, and each stage's tables.

use bytemuck::Pod;
use byteorder::{ByteOrder, LittleEndian as LE};

use super::limits::{COLUMN_MIX_SUM, MAX_EPSILON, MAX_SHIFT, PROJECTION_BIAS_LIMIT, ROW_MIX_LIMIT};
use super::table::Table;
use crate::model::geometry::Geometry;
use crate::simd::{Word, padded};
use crate::{Architecture, Error};

const SCALES_BYTES: usize = 16;

/// What ties a model's integers to the world's numbers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scales {
    /// A byte of input stands for `input_offset + byte · input_scale`.
    pub input_scale: f32,
    /// What the byte 0 stands for.
    pub input_offset: f32,
    /// What a score of 1 stands for.
    pub score_scale: f32,
    /// The bits that the classifier's sums give up.
    pub score_shift: u32,
}

/// The size of a model's int8 weights in its file.
pub fn weight_bytes(architecture: &Architecture) -> usize {
    let classes = architecture.classes();
    let tables = architecture.geometries().flat_map(|geometry| {
        Table::ALL.into_iter().map(move |table| table.bytes(&geometry, classes))
    });
    tables.fold(SCALES_BYTES + 4 * classes, usize::saturating_add)
}

/// Lays out a model's weights in zeroed bytes. `value(stage, table, row, column)` gives each one,
/// and only as many of its low bytes as the table has are kept.
pub fn write_weights(
    architecture: &Architecture,
    out: &mut [u8],
    (scales, class_bias): (Scales, &[i32]),
    mut value: impl FnMut(usize, Table, usize, usize) -> i64,
) {
    let classes = architecture.classes();
    let (head, mut out) = out.split_at_mut(SCALES_BYTES + 4 * classes);
    let Scales { input_scale, input_offset, score_scale, score_shift } = scales;
    LE::write_f32_into(&[input_scale, input_offset, score_scale], &mut head[..12]);
    LE::write_u32(&mut head[12..], score_shift);
    LE::write_i32_into(class_bias, &mut head[SCALES_BYTES..]);
    for (stage, geometry) in architecture.geometries().enumerate() {
        for table in Table::ALL {
            let ([rows, columns], width) = (table.size(&geometry, classes), table.width());
            for (row, column) in (0..rows).flat_map(|row| (0..columns).map(move |at| (row, at))) {
                let at = table.index(&geometry, classes, [row, column]) * width;
                let bytes = value(stage, table, row, column).to_le_bytes();
                out[at..at + width].copy_from_slice(&bytes[..width]);
            }
            out = &mut out[table.bytes(&geometry, classes)..];
        }
    }
}

/// A model's weights, read in place and known to be within the limits.
#[derive(Clone, Copy, Debug)]
pub(super) struct Weights<'a> {
    pub scales: Scales,
    pub class_bias: &'a [Word],
    /// Every stage's tables, for [`Tables::take`].
    pub stages: &'a [u8],
}

impl<'a> Weights<'a> {
    pub fn parse(bytes: &'a [u8], architecture: &Architecture) -> Result<Self, Error> {
        if bytes.len() != weight_bytes(architecture) {
            return Err(Error::Damaged("its weights do not match its stages"));
        }
        let (head, stages) = bytes.split_at(SCALES_BYTES + 4 * architecture.classes());
        let [input_scale, input_offset, score_scale] =
            [0, 4, 8].map(|at| LE::read_f32(&head[at..]));
        let score_shift = LE::read_u32(&head[12..]);
        let is_scale = |scale: f32| scale.is_normal() && scale.is_sign_positive();
        let mut rest = stages;
        let sound = is_scale(input_scale)
            && is_scale(score_scale)
            && input_offset.is_finite()
            && i64::from(score_shift) <= MAX_SHIFT
            && architecture.geometries().all(|geometry| {
                Tables::take(&mut rest, &geometry, architecture.classes()).are_sound(&geometry)
            });
        if !sound {
            return Err(Error::Damaged("its weights are past the limits of int8 arithmetic"));
        }
        let scales = Scales { input_scale, input_offset, score_scale, score_shift };
        Ok(Self { scales, class_bias: head[SCALES_BYTES..].as_chunks().0, stages })
    }
}

/// One stage's tables.
pub(super) struct Tables<'a> {
    bytes: &'a [u8],
    /// Where each table starts, and the last one ends.
    bounds: [usize; Table::ALL.len() + 1],
}

impl<'a> Tables<'a> {
    /// Takes a stage's tables from the front of `bytes`.
    pub fn take(bytes: &mut &'a [u8], geometry: &Geometry, classes: usize) -> Self {
        let mut bounds = [0; Table::ALL.len() + 1];
        for (index, table) in Table::ALL.into_iter().enumerate() {
            bounds[index + 1] = bounds[index] + table.bytes(geometry, classes);
        }
        let own;
        (own, *bytes) = bytes.split_at(bounds[Table::ALL.len()]);
        Self { bytes: own, bounds }
    }

    /// A table as items of any alignment, such as blocks.
    #[inline(always)]
    pub fn get<T: Pod>(&self, table: Table) -> &'a [T] {
        let index = table as usize;
        bytemuck::cast_slice(&self.bytes[self.bounds[index]..self.bounds[index + 1]])
    }

    /// A table's values in the order of the file, padding included.
    pub fn values(&self, table: Table) -> impl Iterator<Item = i64> + use<'a> {
        let values = self.get::<u8>(table).chunks_exact(table.width());
        values.map(|bytes| LE::read_int(bytes, bytes.len()))
    }

    /// Whether the values are those that the bounds on each sum rely on.
    fn are_sound(&self, geometry: &Geometry) -> bool {
        use Table::*;
        let ranges = [
            (Epsilon, 1, MAX_EPSILON),
            (ResponseShift, 0, MAX_SHIFT),
            (CellShift, 0, MAX_SHIFT),
            (MixShift, 0, MAX_SHIFT),
            (ProjectionShift, 0, MAX_SHIFT),
            (RowMix, -ROW_MIX_LIMIT, ROW_MIX_LIMIT),
            (ProjectionBias, -PROJECTION_BIAS_LIMIT, PROJECTION_BIAS_LIMIT),
        ];
        let in_range = |&(table, low, high): &(Table, i64, i64)| {
            self.values(table).all(|value| (low..=high).contains(&value))
        };
        let column_fits = |weights: &[[u8; 2]]| {
            let sizes = weights.iter().map(|&weight| i64::from(i16::from_le_bytes(weight)).abs());
            sizes.sum::<i64>() <= COLUMN_MIX_SUM
        };
        let filters = self.get::<i8>(Filters);
        let sums_to_zero = |filter: usize| {
            let weight = |row| i32::from(filters[Filters.index(geometry, 0, [row, filter])]);
            (0..geometry.depth).map(weight).sum::<i32>() == 0
        };
        ranges.iter().all(in_range)
            && self.get(ColumnMix).chunks(geometry.cells[1]).all(column_fits)
            && (geometry.stage.contrast_epsilon.is_none()
                || (0..padded(geometry.stage.filters)).all(sums_to_zero))
    }
}
