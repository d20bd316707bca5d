//! The weights of an int8 file: each stage's tables, and the linear head's.

use bytemuck::Pod;
use byteorder::{ByteOrder, LittleEndian as LE};

use super::limits::{COLUMN_MIX_SUM, MAX_EPSILON, MAX_SHIFT, PROJECTION_BIAS_LIMIT, ROW_MIX_LIMIT};
use super::requantisation::Requantisations;
use super::table::Table;
use crate::model::file::{File, WRONG_WEIGHTS, WeightsOut};
use crate::ops::convolution::geometry::Geometry;
use crate::simd::ints::Half;
use crate::simd::{Word, padded};
use crate::{Architecture, Error};

/// The score's scale and shift.
const SCORE_BYTES: usize = 8;

/// The linear head, apart from its tables for each stage. `T` holds 32 bits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Linear<'a, T = i32> {
    /// What a score of 1 stands for.
    pub score_scale: f32,
    /// The bits that the sums give up.
    pub score_shift: u32,
    /// One for each class.
    pub bias: &'a [T],
    /// Classes × level features.
    pub level_weights: &'a [T],
}

impl<T> Linear<'_, T> {
    /// That of a model with no classes.
    pub const NONE: Self = Self { score_scale: 1.0, score_shift: 0, bias: &[], level_weights: &[] };
}

/// The classes that the linear head has weights for. Beside a hidden head it has only its biases.
const fn weighed_classes(architecture: &Architecture, are_hidden: bool) -> usize {
    if are_hidden { 0 } else { architecture.classes() }
}

/// The size of a [`Linear`] in the file.
#[inline(never)]
fn linear_bytes(architecture: &Architecture, weighed: usize) -> usize {
    match architecture.classes() {
        0 => 0,
        classes => SCORE_BYTES + 4 * (classes + weighed * architecture.level_features()),
    }
}

/// The sizes of the stages' weights and of the linear head's.
pub(crate) fn weight_sizes(architecture: &Architecture, are_hidden: bool) -> [usize; 2] {
    let classes = weighed_classes(architecture, are_hidden);
    let mut sizes = [0, linear_bytes(architecture, classes)];
    for geometry in architecture.geometries() {
        for table in Table::ALL {
            let size = &mut sizes[usize::from(table.is_the_heads())];
            *size = size.saturating_add(table.bytes(&geometry, classes));
        }
    }
    sizes
}

/// Lays out a model's weights. `value(stage, table, row, column)` gives each one, and only as many
/// of its low bytes as the table has are kept.
pub fn write_weights(
    architecture: &Architecture,
    out: WeightsOut,
    linear: &Linear,
    mut value: impl FnMut(usize, Table, usize, usize) -> i64,
) {
    let classes = weighed_classes(architecture, out.are_hidden);
    let (head, head_tables) = out.linear.split_at_mut(linear_bytes(architecture, classes));
    if !head.is_empty() {
        LE::write_f32(head, linear.score_scale);
        LE::write_u32(&mut head[4..], linear.score_shift);
        let (bias, level_weights) = head[SCORE_BYTES..].split_at_mut(4 * architecture.classes());
        LE::write_i32_into(linear.bias, bias);
        LE::write_i32_into(linear.level_weights, level_weights);
    }
    let mut sections = [out.stages, head_tables];
    for (stage, geometry) in architecture.geometries().enumerate() {
        for table in Table::ALL {
            let out = &mut sections[usize::from(table.is_the_heads())];
            let ([rows, columns], width) = (table.size(&geometry, classes), table.width());
            for (row, column) in (0..rows).flat_map(|row| (0..columns).map(move |at| (row, at))) {
                let at = table.index(&geometry, classes, [row, column]) * width;
                let bytes = value(stage, table, row, column).to_le_bytes();
                out[at..at + width].copy_from_slice(&bytes[..width]);
            }
            *out = &mut core::mem::take(out)[table.bytes(&geometry, classes)..];
        }
    }
}

/// Lays out a checked file's weights again. The first format has them in another order.
pub(crate) fn copy(file: &File, out: WeightsOut) {
    let (architecture, mut weights) = (&file.header.architecture, Weights::of(file));
    let classes = weighed_classes(architecture, out.are_hidden);
    let (head, head_tables) = out.linear.split_at_mut(linear_bytes(architecture, classes));
    head.copy_from_slice(&file.weights.linear[..head.len()]);
    let mut sections = [out.stages, head_tables];
    for geometry in architecture.geometries() {
        for (table, all) in Table::ALL.into_iter().zip(weights.take(&geometry).0) {
            let own;
            let bytes = &all[..table.bytes(&geometry, classes)];
            let out = &mut sections[usize::from(table.is_the_heads())];
            (own, *out) = core::mem::take(out).split_at_mut(bytes.len());
            own.copy_from_slice(bytes);
        }
    }
}

/// A file's weights, read in place: the linear head, and the tables that are still to be taken.
#[derive(Clone, Copy, Debug)]
pub struct Weights<'a> {
    /// The linear head.
    pub linear: Linear<'a, Word>,
    /// The stages' tables, and the head's if the file has them apart.
    unread: [&'a [u8]; 2],
    are_mingled: bool,
    classes: usize,
}

impl<'a> Weights<'a> {
    /// The weights of a file that has passed [`Weights::check`].
    pub(crate) fn of(file: &File<'a>) -> Self {
        let (architecture, weights) = (&file.header.architecture, file.weights);
        let (classes, are_mingled) =
            (weighed_classes(architecture, weights.are_hidden), weights.are_mingled);
        let (mut linear, mut head_tables) = (Linear::NONE, &[][..]);
        if let Some((score, rest)) = weights.linear.split_first_chunk::<SCORE_BYTES>() {
            let words;
            // The first format has a score's scale and shift even without classes.
            let bytes = linear_bytes(architecture, classes).saturating_sub(SCORE_BYTES);
            (words, head_tables) = rest.split_at(bytes);
            let (bias, level_weights) = words.as_chunks().0.split_at(architecture.classes());
            let (score_scale, score_shift) = (LE::read_f32(score), LE::read_u32(&score[4..]));
            linear = Linear { score_scale, score_shift, bias, level_weights };
        }
        Self { linear, unread: [weights.stages, head_tables], are_mingled, classes }
    }

    /// The classes that the linear head has weights for.
    pub const fn classes(&self) -> usize {
        self.classes
    }

    /// Refuses weights of the wrong size, or past the limits.
    #[inline(never)]
    pub(crate) fn check(file: &File<'a>) -> Result<(), Error> {
        let architecture = &file.header.architecture;
        let mut sizes = weight_sizes(architecture, file.weights.are_hidden);
        if file.weights.are_mingled {
            let tables = sizes[0]
                .saturating_add(sizes[1] - linear_bytes(architecture, architecture.classes()));
            sizes = [tables, SCORE_BYTES + 4 * architecture.classes()];
        }
        if sizes != [file.weights.stages.len(), file.weights.linear.len()] {
            return Err(WRONG_WEIGHTS);
        }
        let mut weights = Self::of(file);
        let Linear { score_scale, score_shift, .. } = weights.linear;
        let sound = score_scale.is_normal()
            && score_scale.is_sign_positive()
            && i64::from(score_shift) <= MAX_SHIFT
            && Requantisations::of(file).are_sound()
            && architecture
                .geometries()
                .all(|geometry| weights.take(&geometry).are_sound(&geometry));
        if !sound {
            return Err(Error::damaged("its weights are past the limits of int8 arithmetic"));
        }
        Ok(())
    }

    /// Takes the next stage's tables.
    #[inline(never)]
    pub fn take(&mut self, geometry: &Geometry) -> Tables<'a> {
        let mut tables = [&[][..]; Table::ALL.len()];
        for (own, table) in tables.iter_mut().zip(Table::ALL) {
            let unread = &mut self.unread[usize::from(table.is_the_heads() && !self.are_mingled)];
            (*own, *unread) = unread.split_at(table.bytes(geometry, self.classes));
        }
        Tables(tables)
    }
}

/// One stage's tables.
#[derive(Clone, Copy, Debug)]
pub struct Tables<'a>([&'a [u8]; Table::ALL.len()]);

impl<'a> Tables<'a> {
    /// A table as items of any alignment, such as blocks.
    #[inline(always)]
    pub fn get<T: Pod>(&self, table: Table) -> &'a [T] {
        bytemuck::cast_slice(self.0[table as usize])
    }

    /// Whether the values are those that the bounds on each sum rely on.
    fn are_sound(&self, geometry: &Geometry) -> bool {
        use Table::*;
        let is_shift = |&shift: &u8| shift <= MAX_SHIFT as u8;
        let is_epsilon = |&bytes: &[u8; 8]| (1..=MAX_EPSILON).contains(&i64::from_le_bytes(bytes));
        let is_row_mix =
            |&half: &Half| i16::from_le_bytes(half).unsigned_abs() <= ROW_MIX_LIMIT as u16;
        let is_bias =
            |&word: &Word| i32::from_le_bytes(word).unsigned_abs() <= PROJECTION_BIAS_LIMIT as u32;
        let column_fits = |weights: &[[u8; 2]]| {
            let sizes = weights.iter().map(|&weight| i64::from(i16::from_le_bytes(weight)).abs());
            sizes.sum::<i64>() <= COLUMN_MIX_SUM
        };
        let filters = self.get::<i8>(Filters);
        let sums_to_zero = |filter: usize| {
            let weight = |row| i32::from(filters[Filters.index(geometry, 0, [row, filter])]);
            (0..geometry.depth).map(weight).sum::<i32>() == 0
        };
        let shifts = [ResponseShift, CellShift, MixShift, ProjectionShift];
        shifts.iter().all(|&table| self.get(table).iter().all(is_shift))
            && self.get(Epsilon).iter().all(is_epsilon)
            && self.get(RowMix).iter().all(is_row_mix)
            && self.get(ProjectionBias).iter().all(is_bias)
            && self.get(ColumnMix).chunks(geometry.cells[1]).all(column_fits)
            && (geometry.stage.contrast_epsilon.is_none()
                || (0..padded(geometry.stage.filters)).all(sums_to_zero))
    }
}
