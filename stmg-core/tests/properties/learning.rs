//! STMG's step.

use proptest::prelude::*;
use stmg_core::algorithms::{Competition, Dimensions, Rule, Stmg};
use stmg_core::{Activation, Backend, Error};

use crate::reference::learning::{Learner, top_k};
use crate::reference::matrix;
use crate::support::{Poisoned, Random, activations, assert_close, seeded, sizes, strided};

const RULE: Rule = Rule {
    activation: Activation::Relu,
    competition: Competition::Cosine,
    winners: 2,
    inhibition: 1.0,
    patches: 500,
    rate: 0.1,
    weight_decay: 0.0,
};

fn storage_for(dimensions: Dimensions, alignment: usize) -> Poisoned {
    Poisoned::new(Stmg::storage_bytes(dimensions).unwrap(), alignment)
}

/// Gives the core and the reference the same start. A low `bias` leaves most outputs at zero.
fn start(stmg: &mut Stmg, size: Dimensions, rule: Rule, bias: f64, random: &mut Random) -> Learner {
    let weights = random.matrix([size.patch, size.filters], 1.0 / (size.patch as f64).sqrt());
    let mut draw = |low, high| (0..size.filters).map(|_| random.between(low, high)).collect();
    let learner =
        Learner { rule, weights, bias: draw(bias, bias + 0.1), inhibitor: draw(0.0, 0.1) };
    for filter in 0..size.filters {
        *stmg.bias(filter) = learner.bias[filter] as f32;
        stmg.inhibitor.start()[filter] = learner.inhibitor[filter] as f32;
        for (value, row) in learner.weights.iter().enumerate() {
            *stmg.weight(value, filter) = row[filter] as f32;
        }
    }
    learner
}

fn table(size: [usize; 2], value: impl FnMut(usize, usize) -> f32) -> Vec<f32> {
    matrix(size, value).concat()
}

/// The core's winners, if they are the best up to rounding. The reference then follows them, so
/// that a near tie does not set the two on different courses.
fn accept_winners(stmg: &mut Stmg, patch: usize, scores: &[f64], k: usize) -> Vec<usize> {
    let winners: Vec<usize> = (0..scores.len()).filter(|&filter| stmg.won(patch, filter)).collect();
    let total = |filters: &[usize]| filters.iter().map(|&filter| scores[filter]).sum::<f64>();
    assert_eq!(winners.len(), k, "{}", stmg.backend);
    assert!(total(&top_k(scores, k)) - total(&winners) < 1e-5, "{}", stmg.backend);
    winners
}

fn check_steps(size: Dimensions, rule: Rule, stride: usize, bias: f64, seed: u64) {
    let Dimensions { patch, filters, batch } = size;
    for backend in Backend::available() {
        let (random, mut storage) = (&mut Random(seed), storage_for(size, seed as usize % 64));
        let mut stmg = Stmg::new(size, rule, &mut storage).unwrap();
        stmg.backend = backend;
        let mut learner = start(&mut stmg, size, rule, bias, random);
        for _ in 0..2 {
            let mut patches = random.matrix([batch, patch], 1.0);
            if batch > 2 {
                patches[1].fill(0.0);
            }
            let values = strided(&patches, stride);
            let range = stmg.respond(&values, stride).unwrap();
            let similarities = table([batch, filters], |i, j| stmg.similarity(i, j));
            assert_close(&similarities, &learner.similarities(&patches).concat(), 1e-5, backend);

            stmg.generate_targets(range);
            let accept =
                |patch, scores: &[f64]| accept_winners(&mut stmg, patch, scores, rule.winners);
            let targets = learner.compete(&patches, accept);
            let inhibitor = table([1, filters], |_, j| stmg.inhibitor.value(j));
            assert_close(&inhibitor, &learner.inhibitor, 1e-5, backend);

            let loss = stmg.descend(&values, stride);
            assert_close(&[loss], &[learner.descend(&patches, &targets)], 1e-5, backend);
            let weights = table([patch, filters], |i, j| *stmg.weight(i, j));
            assert_close(&weights, &learner.weights.concat(), 1e-5, backend);
            assert_close(&table([1, filters], |_, j| *stmg.bias(j)), &learner.bias, 1e-5, backend);
        }
    }
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn steps_match_the_reference(
        (patch, batch) in (sizes(129), sizes(193)),
        (filters, winners) in sizes(193).prop_flat_map(|n| (Just(n), prop_oneof![Just(1), 1..=n])),
        activation in activations(),
        competition in prop::sample::select(&[Competition::Cosine, Competition::EitherSign, Competition::Output]),
        [decay, sparse]: [bool; 2],
        (gap, seed) in (0..3usize, any::<u64>()),
    ) {
        let weight_decay = if decay { 0.1 } else { 0.0 };
        let rule = Rule { activation, competition, winners, weight_decay, ..RULE };
        let (size, stride) = (Dimensions { patch, filters, batch }, patch + gap);
        check_steps(size, rule, stride, if sparse { -0.7 } else { 0.0 }, seed);
    }
}

proptest! {
    #![proptest_config(seeded(16))]

    /// Large batches in which most outputs are zero take the update's sparse form.
    #[test]
    fn sparse_steps_match_the_reference(
        (patch, batch, filters) in (64..=140usize, 128..=400usize, sizes(129)),
        (gap, seed) in (0..20usize, any::<u64>()),
    ) {
        let rule = Rule { winners: 1, ..RULE };
        check_steps(Dimensions { patch, filters, batch }, rule, patch + gap, -0.45, seed);
    }
}

/// A whole step descends on one part of the batch while the next part's winners are chosen. As the
/// bias rises, the update is sparse, turns dense in a later part, and is dense from the first.
#[test]
fn threads_change_nothing() {
    let size = Dimensions { patch: 70, filters: 150, batch: 500 };
    let learn = |threaded: bool, bias| {
        let (random, mut storage) = (&mut Random(3), storage_for(size, 0));
        let mut stmg = Stmg::new(size, RULE, &mut storage).unwrap();
        start(&mut stmg, size, RULE, bias, random);
        let losses = [(); 2].map(|()| {
            let patches = strided(&random.matrix([500, 70], 1.0), 70);
            if !threaded {
                let range = stmg.respond(&patches, 70).unwrap();
                stmg.generate_targets(range);
                return stmg.descend(&patches, 70);
            }
            stmg.join = |first, second| {
                std::thread::scope(|scope| {
                    scope.spawn(first);
                    second();
                });
            };
            stmg.step(&patches, 70).unwrap()
        });
        (losses, table([70, 150], |i, j| *stmg.weight(i, j)))
    };
    for bias in [-0.7, -0.1, 0.5] {
        assert_eq!(learn(false, bias), learn(true, bias));
        check_steps(Dimensions { filters: 20, ..size }, RULE, 70, bias, 3);
    }
}

#[test]
fn a_value_that_is_not_finite_is_an_error() {
    let size = Dimensions { patch: 3, filters: 70, batch: 2 };
    for (backend, bad) in Backend::available().flat_map(|b| [(b, f32::NAN), (b, f32::INFINITY)]) {
        let mut storage = storage_for(size, 0);
        let mut stmg = Stmg::new(size, RULE, &mut storage).unwrap();
        stmg.backend = backend;
        start(&mut stmg, size, RULE, 0.0, &mut Random(1));
        assert_eq!(stmg.step(&[1.0, 2.0, 3.0, 4.0, bad, 6.0], 3), Err(Error::NotFinite));
    }
}

#[test]
fn bad_settings_are_refused() {
    let size = Dimensions { patch: 3, filters: 4, batch: 2 };
    let mut storage = storage_for(size, 0);
    let needed = storage.len();
    let too_little = Stmg::new(size, RULE, &mut storage[1..]).unwrap_err();
    assert_eq!(too_little, Error::Storage { needed, given: needed - 1 });
    for (setting, rule) in [
        ("winners", Rule { winners: 0, ..RULE }),
        ("winners", Rule { winners: 5, ..RULE }),
        ("inhibition", Rule { inhibition: -1.0, ..RULE }),
        ("patches", Rule { patches: 0, ..RULE }),
        ("rate", Rule { rate: f32::NAN, ..RULE }),
        ("weight_decay", Rule { weight_decay: 10.0, ..RULE }),
    ] {
        let error = Stmg::new(size, rule, &mut storage).unwrap_err();
        assert!(matches!(error, Error::Setting { name, .. } if name == setting), "{error}");
    }
    assert!(Stmg::storage_bytes(Dimensions { filters: 0, ..size }).is_err());
    let short_batch = Stmg::new(size, RULE, &mut storage).unwrap().step(&[0.0; 5], 3);
    assert_eq!(short_batch, Err(Error::Length { buffer: "batch", expected: 6, given: 5 }));
}

#[test]
fn sparseness_rounds_to_the_nearest_count() {
    let cases = [(0.8, 1600), (0.9, 15), (0.99, 17), (0.0, 5), (1.0, 5)];
    assert_eq!(cases.map(|(p, filters)| Rule::winners_at(p, filters)), [320, 2, 1, 5, 1]);
}
