//! The hidden head's forward pass.

use super::layout::{HiddenHead, HiddenLayer, HiddenLayout};
use crate::kernels::PANEL;
use crate::kernels::product::{Floats, Lhs, Output, multiply};
use crate::model::tensor::Tensor;
use crate::simd::Simd;
use crate::storage::carve;

/// `scores += share · head(features)`.
#[inline(always)]
pub(crate) fn add_scores<S: Simd>(
    s: S,
    (head, layout): (&HiddenHead, &HiddenLayout),
    features: &[f32],
    scratch: &mut [f32],
    share: f32,
    scores: &mut [f32],
) {
    let [patches, map, tile] = carve(scratch, layout.buffers());
    let (mut count, mut places) = (0, 0);
    for layer in layout.layers() {
        let mut end = 0;
        let mut append = |values: &[f32]| {
            patches[end..][..values.len()].copy_from_slice(values);
            end += values.len();
        };
        for place in 0..layer.places() {
            if count == 0 {
                layout.features_at(place).for_each(|run| append(&features[run]));
            } else {
                let channels = layer.channels;
                layer.sources(place).for_each(|at| append(&map[at * channels..][..channels]));
            }
        }
        apply(s, &layer, head.tensors(layout, count), patches, tile, map);
        (count, places) = (count + 1, layer.places());
        // Unlike `max`, this keeps a NaN, which must end as an error.
        map[..places * layer.width].iter_mut().for_each(|x| *x = if *x < 0.0 { 0.0 } else { *x });
    }

    let last = layout.last();
    let means = &mut patches[..last.channels];
    means.fill(0.0);
    for values in map.chunks_exact(last.channels).take(places) {
        means.iter_mut().zip(values).for_each(|(mean, value)| *mean += value / places as f32);
    }
    apply(s, &last, head.tensors(layout, count), means, tile, map);
    scores.iter_mut().zip(map).for_each(|(score, own)| *score += share * *own);
}

/// `out = patches · weights + bias`, a panel at a time.
#[inline(always)]
fn apply<S: Simd>(
    s: S,
    layer: &HiddenLayer,
    [weights, bias]: [Tensor; 2],
    patches: &[f32],
    tile: &mut [f32],
    out: &mut [f32],
) {
    let left = Lhs::new(patches, layer.places(), layer.depth(), layer.depth());
    for panel in 0..layer.width.div_ceil(PANEL) {
        let ((weights, width), (bias, _)) = (weights.panel(panel, 0), bias.panel(panel, 0));
        multiply::<S, Floats>(s, left, weights, width, tile, Output::Replace);
        let rows = out.chunks_exact_mut(layer.width).zip(tile.chunks_exact(width));
        for (out, sums) in rows.take(layer.places()) {
            for ((to, sum), &bias) in out[panel * PANEL..].iter_mut().zip(sums).zip(bias) {
                *to = sum + f32::from_le_bytes(bias);
            }
        }
    }
}
