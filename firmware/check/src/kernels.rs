//! The kernels of learning, against plain loops.

use core::array::from_fn;

use stmg_core::Backend;
use stmg_core::internal::{Inhibitor, Lhs, Output, normalise_contrast, product};
use stmg_generate::Choices;

pub fn check() {
    let choices = &mut Choices::new(&[], 1);
    for _ in 0..50 {
        products(choices);
        contrast(choices);
        winners(choices);
    }
}

fn products(choices: &mut Choices) {
    let (rows, depth, width) = (choices.from(1, 20), choices.from(1, 20), 16 * choices.from(1, 4));
    let [left, right, before]: [[f32; 20 * 64]; 3] = from_fn(|_| from_fn(|_| choices.float()));
    let (is_transposed, adds) = (choices.flag(), choices.flag());
    let (lhs, [down, across]) = match is_transposed {
        true => (Lhs::new(&left, depth, rows, 21).transposed(), [1, 21]),
        false => (Lhs::new(&left, rows, depth, 21), [21, 1]),
    };
    let (mut out, output) = (before, if adds { Output::Add } else { Output::Replace });
    product(Backend::default(), lhs, &right, width, &mut out, output);
    for at in 0..rows * width {
        let term = |k| left[at / width * down + k * across] * right[k * width + at % width];
        let expected = (0..depth).map(term).sum::<f32>() + f32::from(adds) * before[at];
        assert!((out[at] - expected).abs() < 1e-5, "a product of {rows} × {depth} × {width}");
    }
}

fn contrast(choices: &mut Choices) {
    let (raw, length): ([f32; 48], _) =
        (from_fn(|_| choices.random(0, 255) as f32), choices.from(1, 48));
    let mut patch = raw;
    normalise_contrast(Backend::default(), &mut patch, length, 48, 10.0);
    let mean = raw[..length].iter().sum::<f32>() / length as f32;
    let variance =
        raw[..length].iter().map(|x| (x - mean) * (x - mean)).sum::<f32>() / length as f32;
    for (raw, value) in raw[..length].iter().zip(patch) {
        // `core` has no square root, so signed squares are compared.
        let expected = (raw - mean) * (raw - mean).abs() / (variance + 10.0);
        assert!((value * value.abs() - expected).abs() < 1e-4, "the contrast of {length} values");
    }
}

fn winners(choices: &mut Choices) {
    #[repr(align(8))]
    struct Memory([f32; Inhibitor::memory(200)]);
    let (filters, memory) = (choices.from(1, 200), &mut Memory(from_fn(|_| 0.0)));
    let (k, mut wins) = (choices.from(1, filters), [0.0; 200]);
    let mut inhibitor = Inhibitor::new(filters, 0.25, &mut memory.0);
    for _ in 0..3 {
        // Sixteenths are exact, and give ties.
        let similarity: [f32; 200] = from_fn(|_| choices.random(0, 16) as f32 / 16.0);
        let score: [f32; 200] = from_fn(|filter| similarity[filter] - 0.25 * wins[filter]);
        let bits = inhibitor.choose(Backend::default(), &similarity[..filters], k);
        for filter in 0..filters {
            let ahead =
                (0..filters).filter(|&rival| (score[rival], filter) > (score[filter], rival));
            let won = ahead.count() < k;
            assert_eq!(bits[filter / 64] >> (filter % 64) & 1 == 1, won, "{k} of {filters}");
            wins[filter] += f32::from(won);
        }
    }
}
