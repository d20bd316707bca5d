//! A novelty head of any small shape.

use stmg_core::internal::Precision;
use stmg_core::internal::novelty::{HEAD_BYTES, NoveltyLayout};

use crate::Choices;

/// Three places with two normals of 17 floats and two directions.
pub const MOST_BYTES: usize = HEAD_BYTES + 3 * 2 * 4 * (2 * 17 + 2 * 18);

/// Writes the section for a model with this many features.
pub fn section<'o>(
    choices: &mut Choices,
    features: usize,
    precision: Precision,
    out: &'o mut [u8],
) -> &'o [u8] {
    let places = choices.from(1, features.min(3));
    let width = choices.from(1, (features / places).min(17));
    let layout = NoveltyLayout {
        first: choices.one_of(&[0, features - places * width]),
        grid: [1, places],
        modes: choices.from(1, 2),
        worst: choices.from(1, places),
        is_shared: choices.flag(),
        ..NoveltyLayout::single(width, choices.from(0, 2))
    };
    let out = &mut out[..layout.bytes(precision)];
    let (head, normals) = out.split_at_mut(HEAD_BYTES);
    if precision == Precision::F32 {
        head.copy_from_slice(&layout.head(2_f32.to_le_bytes()));
        normals.as_chunks_mut().0.fill_with(|| choices.float().to_le_bytes());
    } else {
        head.copy_from_slice(&layout.head(1000_i32.to_le_bytes()));
        for normal in normals.chunks_exact_mut(layout.normal_bytes(precision)) {
            normal.fill_with(|| choices.random(0, 255) as u8);
            [normal[0], normal[1]] = [choices.one_of(&[20, 24, 0, 30]), 0];
        }
    }
    out
}
