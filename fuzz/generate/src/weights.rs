//! Weights that the parsers accept.

use stmg_core::Architecture;
use stmg_core::internal::int8::{
    self, COLUMN_MIX_SUM, Linear, MAX_EPSILON, MAX_SHIFT, PROJECTION_BIAS_LIMIT, ROW_MIX_LIMIT,
    Requantisations, Table,
};
use stmg_core::internal::{Part, Section, Slot, Tag, Tree, WeightsOut, write_weights};

use crate::Choices;

pub fn floats(choices: &mut Choices, architecture: &Architecture, out: WeightsOut) {
    write_weights(architecture, out, |slot, _, _| match slot {
        Slot::Stage(_, Part::Gain | Part::RowMix | Part::ColumnMix) => 1.0 + choices.float() / 2.0,
        Slot::Stage(_, Part::Filters | Part::Projection) => choices.float() / 8.0,
        _ => choices.float(),
    });
}

/// Each table holds ordinary values, or only the extremes that the format allows.
pub fn integers(
    choices: &mut Choices,
    architecture: &Architecture,
    is_hidden: bool,
    out: WeightsOut,
) {
    let extreme_tables = u16::from_le_bytes([choices.byte(), choices.byte() & choices.byte()]);
    let extreme_tables = choices.one_of(&[0, extreme_tables]);
    let score_shift = choices.one_of(&[8, 0, MAX_SHIFT as u32]);
    let bias = &[0, -77, i32::MAX, i32::MIN][..architecture.classes()];
    let weighed = if is_hidden { 0 } else { architecture.classes() };
    let level_weights = [0; 32].map(|_| choices.random(-1 << 19, 1 << 19) as i32);
    let level_weights = &level_weights[..weighed * architecture.level_features()];
    let linear = Linear { score_scale: 1e-4, score_shift, bias, level_weights };
    let salt = choices.random(0, 1 << 40) as u64;
    int8::write_weights(architecture, out, &linear, |stage, table, row, column| {
        let geometry = architecture.geometry(stage);
        let has_contrast = geometry.stage.contrast_epsilon.is_some();
        let is_extreme = extreme_tables >> table as usize & 1 == 1;
        if table == Table::Filters && has_contrast {
            // Such a filter must sum to zero, so its weights come in opposite pairs.
            let pair = &mut Choices::new(&[], salt + (row / 2 * 1000 + column) as u64);
            let weight = value(pair, [-127, 127], is_extreme);
            let is_paired = row ^ 1 < geometry.depth;
            return weight * i64::from(is_paired) * [1, -1][row % 2];
        }
        let column_mix = COLUMN_MIX_SUM / geometry.cells[1] as i64;
        let range = match (table, is_extreme) {
            (Table::Filters | Table::Classifier | Table::Projection, _) => [-128, 127],
            (Table::ColumnMix, _) => [-column_mix, column_mix],
            (Table::RowMix, _) => [-ROW_MIX_LIMIT, ROW_MIX_LIMIT],
            (Table::Epsilon, true) => [1, MAX_EPSILON],
            (Table::ProjectionBias, true) => [-PROJECTION_BIAS_LIMIT, PROJECTION_BIAS_LIMIT],
            (_, true) if table.width() == 1 => [0, MAX_SHIFT],
            (_, true) => [i16::MIN.into(), i16::MAX.into()],
            (Table::ResponseShift, _) if !has_contrast => [0, 7],
            (Table::ResponseShift | Table::CellShift | Table::MixShift, _) => [11, 14],
            (Table::ProjectionShift, _) => [5, 10],
            (Table::Epsilon | Table::Slope, _) => [1, 300],
            _ => [-3000, 5000],
        };
        value(choices, range, is_extreme)
    });
}

/// Limits of a byte, and the least and the greatest that the format allows.
pub fn requantisation<'a>(choices: &mut Choices, tree: &Tree, out: &'a mut [u8]) -> Section<'a> {
    let bytes = &mut out[..Requantisations::bytes(tree)];
    let limits = [0; 4].map(|_| choices.one_of(&[127, 127, 128, 1, i32::MAX]));
    let limit = |stage: usize| limits[stage].min(int8::input_limit(&tree.geometry(stage + 1)));
    let is_extreme = choices.from(0, 3) == 3;
    let range = if is_extreme { [-32_768, 32_767] } else { [64, 4000] };
    Requantisations::write(tree, bytes, limit, |_, _| value(choices, range, is_extreme) as i16);
    Section { tag: Tag::REQUANTISATION, bytes }
}

fn value(choices: &mut Choices, [low, high]: [i64; 2], is_extreme: bool) -> i64 {
    if is_extreme { [low, high][choices.random(0, 1) as usize] } else { choices.random(low, high) }
}
