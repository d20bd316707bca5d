//! The input step, and the levels of what it gives.

use stmg_core::{ChannelScale, Model};

use super::graph::{Graph, Value};
use stmg_core::internal::Scales;

/// Applies each channel's scale to interleaved samples.
pub(super) fn scaled(graph: &mut Graph, model: &Model, mut samples: Value) -> Value {
    let (step, shape) = (model.file().scales, model.architecture().input());
    if let shares @ [_, ..] = &Vec::from_iter(step.baseline_shares())[..] {
        let axes: &[usize] = if Scales::baselines_in(shape) == 1 { &[1, 2, 3] } else { &[1, 2] };
        let baselines = graph.mean(samples, axes);
        let shares = graph.floats(&[shares.len()], |channel| shares[channel]);
        let followed = graph.op("Mul", &[baselines, shares]);
        samples = graph.op("Sub", &[samples, followed]);
    }
    let scales: Vec<_> = model.input_scales().collect();
    if scales.iter().any(|&scale| scale != ChannelScale::NONE) {
        let offsets = graph.floats(&[scales.len()], |channel| scales[channel].offset);
        let divisors = graph.floats(&[scales.len()], |channel| scales[channel].scale);
        let moved = graph.op("Sub", &[samples, offsets]);
        samples = graph.op("Div", &[moved, divisors]);
    }
    if let Some(bounds) = step.bounds() {
        let [low, high] = bounds.map(|bound| graph.floats(&[], |_| bound));
        samples = graph.op("Clip", &[samples, low, high]);
    }
    samples
}

/// `[batch, 2 · channels]`: each channel's mean, and then the root of each one's deviation.
pub(super) fn levels(graph: &mut Graph, map: Value) -> Value {
    let means = graph.mean(map, &[2, 3]);
    let centred = graph.op("Sub", &[map, means]);
    let squares = graph.op("Mul", &[centred, centred]);
    let variances = graph.mean(squares, &[2, 3]);
    let deviations = graph.op("Sqrt", &[variances]);
    let spreads = graph.op("Sqrt", &[deviations]);
    let both = graph.concat(&[means, spreads]);
    graph.op("Flatten", &[both])
}
