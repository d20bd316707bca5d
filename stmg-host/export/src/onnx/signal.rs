//! From one window's raw samples to the model's input.

use std::f64::consts::{LN_10, TAU};

use stmg_core::{LogMel, Shape, Signal};

use super::graph::{Graph, Value};
use super::proto::Attribute;
use stmg_core::internal::signal::bin_place;

/// The least power that the core's front end tells from none.
const LEAST_POWER: f32 = 1.0 / (1_u64 << 58) as f32;

/// Declares the input `samples`, and gives interleaved windows of `shape`.
pub(super) fn window(graph: &mut Graph, signal: &Signal, shape: Shape) -> Value {
    let samples = graph.input("samples", &[signal.span_samples(), signal.channels]);
    let map = graph.reshape(samples, [1, signal.span_samples(), signal.channels]);
    let window =
        signal.log_mel.map_or(map, |log_mel| spectrogram(graph, map, &log_mel, signal.rate as u32));
    graph.reshape(window, [shape.height, shape.width, shape.channels])
}

/// The transform is a convolution, which every runtime has. A full-scale sine has the power 1.
fn spectrogram(graph: &mut Graph, samples: Value, log_mel: &LogMel, rate: u32) -> Value {
    let LogMel { frame, step, bands, .. } = *log_mel;
    let waves = graph.floats(&[frame, 1, frame, 1], |at| {
        let (bin, is_sine, time) = (at / frame / 2, at / frame % 2 == 1, at % frame);
        let angle = |turns: usize| TAU * (turns % frame) as f64 / frame as f64;
        let wave = if is_sine { angle(bin * time).sin() } else { angle(bin * time).cos() };
        (wave * (1.0 - angle(time).cos()) * 2.0 / frame as f64) as f32 / log_mel.full_scale
    });
    let parts =
        graph.op_with("Conv", &[samples, waves], vec![Attribute::ints("strides", &[step, 1])]);
    let squares = graph.op("Mul", &[parts, parts]);
    let triangles = graph.floats(&[bands, frame, 1, 1], |at| {
        let place = bin_place(log_mel, rate, at % frame / 2) as f32 / 65_536.0;
        (1.0 - (place - (at / frame + 1) as f32).abs()).max(0.0)
    });
    let powers = graph.op("Conv", &[squares, triangles]);
    let powers = graph.with_scalar("Max", powers, LEAST_POWER);
    let logarithms = graph.op("Log", &[powers]);
    let decibels = graph.with_scalar("Mul", logarithms, (10.0 / LN_10) as f32);
    let peak = graph.op_with("ReduceMax", &[decibels], vec![Attribute::ints("axes", &[1, 2, 3])]);
    let top = graph.with_scalar("Max", peak, -(log_mel.quiet_db as f32));
    let under = graph.op("Sub", &[decibels, top]);
    let scaled = graph.with_scalar("Mul", under, 255.0 / log_mel.floor_db as f32);
    let raised = graph.with_scalar("Add", scaled, 255.0);
    let mut values = graph.op("Relu", &[raised]);
    if log_mel.is_centred {
        let means = graph.op_with("ReduceMean", &[values], vec![Attribute::ints("axes", &[2])]);
        let centred = graph.op("Sub", &[values, means]);
        let halved = graph.with_scalar("Mul", centred, 0.5);
        values = graph.with_scalar("Add", halved, 128.0);
    }
    graph.transpose(values, [0, 2, 1, 3])
}
