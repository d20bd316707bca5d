//! The kernels that the host calls on their own.

use proptest::prelude::*;
use stmg_core::Backend;
use stmg_core::internal::{Inhibitor, Lhs, Output, Sparsity};
use stmg_core::internal::{PANEL, add_codes, dot_codes, normalise_contrast, padded, product};

use crate::reference::learning::top_k;
use crate::reference::{Matrix, column, matrix, normalise, times};
use crate::support::{Random, assert_close, seeded, sizes, strided};

/// Spreads of scores that trouble a threshold search, from values between -1 and 1.
const SPREADS: [fn(f64) -> f64; 7] = [
    |x| x,
    |x| (x * 2.0).round(),
    |x| (x * 40.0).round() / 8.0,
    |_| 0.0,
    |x| x.max(0.0),
    |x| x.powi(15) * 1e30,
    |x| 1.0 + (x * 3.0).round() * f64::from(f32::EPSILON),
];

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn product_matches_the_reference(
        (rows, depth, vectors, gap) in (sizes(49), sizes(65), 1..=9usize, 0..3usize),
        [transposed, add]: [bool; 2],
        seed: u64,
    ) {
        let (random, width) = (&mut Random(seed), 16 * vectors);
        let [left, right, before] =
            [[rows, depth], [depth, width], [rows, width]].map(|size| random.matrix(size, 1.0));
        let mut expected = left.iter().flat_map(|row| times(row, &right)).collect::<Vec<_>>();
        if add {
            expected.iter_mut().zip(before.concat()).for_each(|(sum, before)| *sum += before);
        }
        let stored: Matrix =
            if transposed { (0..depth).map(|k| column(&left, k)).collect() } else { left };
        let stride = stored[0].len() + gap;
        let values = strided(&stored, stride);
        let lhs = Lhs::new(&values[..values.len() - gap], stored.len(), stored[0].len(), stride);
        let lhs = if transposed { lhs.transposed() } else { lhs };
        for backend in Backend::available() {
            let (mut out, output) = match add {
                true => (strided(&before, width), Output::Add),
                false => (vec![f32::NAN; rows * width], Output::Replace),
            };
            product(backend, lhs, &strided(&right, width), width, &mut out, output);
            assert_close(&out, &expected, 1e-6, backend);
        }
    }

    #[test]
    fn contrast_matches_the_reference(length in sizes(129), darkest in 0..=255u8, seed: u64) {
        let mut random = Random(seed);
        let mut patches = matrix([3, length], |_, _| random.between(darkest.into(), 255.9).floor());
        let (stride, raw) = (padded(length), strided(&patches, padded(length)));
        patches.iter_mut().for_each(|patch| _ = normalise(patch, 10.0));
        for backend in Backend::available() {
            let mut actual = raw.clone();
            normalise_contrast(backend, &mut actual, length, stride, 10.0);
            for (actual, expected) in actual.chunks(stride).zip(&patches) {
                assert_close(&actual[..length], expected, 1e-5, backend);
            }
        }
    }

    /// The step is a power of two, so the scores are exact and the winners must be too.
    #[test]
    fn winners_are_those_of_a_stable_sort(
        (filters, k) in sizes(1601).prop_flat_map(|n| (Just(n), prop_oneof![1..=n, sizes(n)])),
        inhibited: bool,
        seed: u64,
    ) {
        let step = if inhibited { 0.125 } else { 0.0 };
        for backend in Backend::available() {
            let (mut random, mut wins) = (Random(seed), vec![0; filters]);
            let mut memory = vec![u64::MAX; Inhibitor::memory(filters) / 2];
            let mut inhibitor = Inhibitor::new(filters, step, bytemuck::cast_slice_mut(&mut memory));
            for _ in 0..3 {
                let spread = SPREADS[random.between(0.0, SPREADS.len() as f64 - 0.01) as usize];
                for _ in 0..3 {
                    let row: Vec<f32> =
                        (0..filters).map(|_| spread(random.between(-1.0, 1.0)) as f32).collect();
                    let score = |at: usize| f64::from(row[at] - wins[at] as f32 * step);
                    let expected = top_k(&(0..filters).map(score).collect::<Vec<_>>(), k);
                    let bits = inhibitor.choose(backend, &row, k);
                    let set = (0..bits.len() * 64).filter(|at| bits[at / 64] >> (at % 64) & 1 == 1);
                    assert_eq!(set.collect::<Vec<_>>(), expected, "{backend}");
                    expected.iter().for_each(|&filter| wins[filter] += 1);
                }
            }
            assert_eq!(inhibitor.wins(), wins, "{backend}");
        }
    }
}

proptest! {
    #![proptest_config(seeded(30))]

    #[test]
    fn products_of_codes_match_plain_sums(
        (count, panels, classes) in (sizes(257), 1..=3usize, 1..=13usize),
        seed: u64,
    ) {
        let (random, length) = (&mut Random(seed), panels * PANEL);
        let mut whole = |size, reach: f64| matrix(size, |_, _| random.between(-reach, reach).round());
        let codes = whole([count, length], 127.0);
        let (weights, factors) = (whole([length, classes], 32767.0), whole([classes, count], 32767.0));
        let bytes = matrix([count, length], |row, at| codes[row][at] as i8);
        let rows: Vec<_> = bytes.iter().map(Vec::as_slice).collect();
        let by_class = matrix([classes, length], |class, at| weights[at][class] as i16).concat();
        let factor = |class: usize, row| factors[class].get(row).map_or(0, |&x: &f64| x as i16);
        let even = matrix([classes, count.next_multiple_of(2)], factor).concat();
        let sums: Matrix = factors.iter().map(|row| times(row, &codes)).collect();
let dots: Vec<_> = codes.iter().flat_map(|row| times(row, &weights)).collect();
        let in_panels = matrix([panels * classes, PANEL], |row, at| {
            1.0 + sums[row % classes][row / classes * PANEL + at]
        });
        for backend in Backend::available() {
            let mut out = vec![f32::NAN; count * classes];
            dot_codes(backend, &rows, &by_class, &mut out, classes);
            assert_close(&out, &dots, 1e-6, backend);
            let mut out = vec![1.0; classes * length];
            add_codes(backend, &rows, &even, &mut out);
            assert_close(&out, &in_panels.concat(), 1e-6, backend);
        }
    }
}

#[test]
fn sparsity_of_a_case_worked_by_hand() {
    let mut sums = [f64::NAN; 4];
    let mut sparsity = Sparsity::new(&mut sums);
    for activations in [[2.0, 0.0, 0.0, 0.0], [0.0; 4], [0.0, 2.0, 0.0, 0.0]] {
        sparsity.add(&activations);
    }
    // Half of the filters share all of the activity; one active in four has a kurtosis of 7/3.
    assert!((sparsity.lifetime_kl() - 2f64.ln()).abs() < 1e-12);
    assert!((sparsity.population_kurtosis() - (7.0 / 3.0 - 3.0)).abs() < 1e-12);
}

/// The tiled loop reads with no checks of its own, so these must come first.
#[test]
fn a_product_refuses_sides_that_are_too_short() {
    let values = [1.0; 48];
    for backend in Backend::available() {
        let works = |lhs: Lhs, right: usize| {
            let run =
                || product(backend, lhs, &values[..right], 16, &mut [0.0; 48], Output::Replace);
            std::panic::catch_unwind(run).is_ok()
        };
        for turn in [|lhs| lhs, Lhs::transposed] {
            assert!(works(turn(Lhs::new(&values[..11], 3, 3, 4)), 48), "{backend}");
            assert!(!works(turn(Lhs::new(&values[..10], 3, 3, 4)), 48), "{backend}");
            assert!(!works(turn(Lhs::new(&values[..11], 3, 3, 4)), 47), "{backend}");
            assert!(!works(turn(Lhs::new(&values, 3, 3, usize::MAX / 8 + 1)), 48), "{backend}");
        }
    }
}
