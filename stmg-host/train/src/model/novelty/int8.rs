//! Turning a novelty head into integers.

use crate::model::Model;
use stmg_base::error::Result;
use stmg_core::internal::Tag;
use stmg_core::internal::novelty::{NoveltyLayout, PAINT_BITS, PULL_BITS, STEP_BITS};

/// What a good sample's feature deviates by, once the directions are taken out. It leaves 16 bits
/// room for 500 times as much.
const USUAL_DEVIATION: f64 = 64.0;
const MOST_SHIFT: i32 = 30;

/// The section of an int8 head.
pub(in crate::model) fn section(layout: &NoveltyLayout, threshold: i32, normals: &[u8]) -> Vec<u8> {
    [&layout.head(threshold.to_le_bytes())[..], normals].concat()
}

impl Model {
    /// Gives `int8`, which is this model but for a blank head, the real one.
    pub(in crate::model) fn fill_in_novelty(&self, int8: Self) -> Result<Self> {
        let Some(head) = self.novelty() else { return Ok(int8) };
        let (layout, scale) = (head.layout, USUAL_DEVIATION * (head.layout.width as f64).sqrt());
        let mut units =
            Vec::from_iter(int8.int8()?.feature_scales().skip(layout.first).map(f64::from));
        let (mut normals, mut unit) = (Vec::new(), 0.0);
        layout.take_painted(&mut units, self.architecture().level_features(), |_, own| unit = own);
        for (index, normal) in head.normals.iter().enumerate() {
            let first = index / layout.modes * layout.width;
            convert(normal, &units[first..][..layout.width], scale, &mut normals);
        }
        if let Some(gain) = head.paint_gain {
            let gain =
                (f64::from(gain) * unit * scale * f64::from(PAINT_BITS).exp2()).round() as u16;
            normals.extend(u32::from(gain).to_le_bytes());
        }
        let allowance = self.notes().novelty.map_or(1.0, |notes| notes.int8_allowance);
        let threshold = (f64::from(head.threshold * allowance) * scale).round() as i32;
        let mut outline = int8.outline();
        outline.set_section(Tag::NOVELTY, section(&layout, threshold.clamp(1, 1 << 30), &normals));
        int8.rewritten(&outline)
    }
}

/// `units` are those of the features, and a distance of 1 becomes `scale`. Casts saturate.
fn convert(normal: &[f32], units: &[f64], scale: f64, out: &mut Vec<u8>) {
    let values: Vec<f64> = normal.iter().copied().map(f64::from).collect();
    let (means, rest) = values.split_at(units.len());
    let (gains, directions) = rest.split_at(units.len());
    let largest = |values: &[f64]| values.iter().fold(1e-30, |most, it| it.abs().max(most));
    let gains: Vec<_> = gains.iter().zip(units).map(|(gain, unit)| gain * unit * scale).collect();
    let shift = ((f64::from(i16::MAX) / largest(&gains)).log2() as i32).clamp(0, MOST_SHIFT);
    out.extend((shift as u16).to_le_bytes());
    let means = means.iter().zip(units).map(|(mean, unit)| mean / unit);
    let halves = means.chain(gains.iter().map(|gain| gain * 2_f64.powi(shift)));
    out.extend(halves.flat_map(|value| (value.round() as i16).to_le_bytes()));
    for direction in directions.chunks_exact(1 + units.len()) {
        let (pull, weights) = (direction[0], &direction[1..]);
        let step = largest(weights) / 127.0;
        let bytes: Vec<_> = weights.iter().map(|weight| (weight / step).round()).collect();
        let squares = |values: &[f64]| values.iter().map(|value| value * value).sum::<f64>();
        let pull = pull * squares(weights) / squares(&bytes).max(1.0);
        out.extend(((pull * f64::from(PULL_BITS + STEP_BITS).exp2()) as i32).to_le_bytes());
        out.extend(bytes.iter().map(|&weight| (weight as i8).cast_unsigned()));
    }
}
