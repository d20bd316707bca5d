//! STMG at the paper's size.

use stmg_core::algorithms::{Competition, Dimensions, Rule, Stmg};
use stmg_core::internal::padded;
use stmg_core::{Activation, Backend};

use crate::{Workload, aligned, noise, time};

/// The sizes of a step.
pub const SIZE: Dimensions = Dimensions { patch: 108, filters: 1600, batch: 1000 };
/// The floats from one patch to the next.
pub const STRIDE: usize = padded(SIZE.patch);
/// The patches in an epoch.
pub const PATCHES: usize = 400_000;

/// A learner with ReLU outputs. `weight(value, filter)` gives its first weights.
pub fn learner(
    backend: Backend,
    (winners, rate): (usize, f32),
    mut weight: impl FnMut(usize, usize) -> f32,
) -> Stmg<'static> {
    let rule = Rule {
        activation: Activation::Relu,
        competition: Competition::Cosine,
        winners,
        inhibition: 1.0,
        patches: PATCHES,
        rate,
        weight_decay: 0.0,
    };
    let mut stmg = Stmg::new(SIZE, rule, aligned(Stmg::storage_bytes(SIZE).unwrap())).unwrap();
    stmg.backend = backend;
    for value in 0..SIZE.patch {
        (0..SIZE.filters).for_each(|filter| *stmg.weight(value, filter) = weight(value, filter));
    }
    stmg
}

/// The three parts of a step, and the update again with nine ReLUs in ten off.
pub fn workloads(backend: Backend) -> [Workload; 4] {
    let product = (SIZE.patch * SIZE.filters * SIZE.batch) as u64;
    let part = |name, multiply_adds, index: usize, (winners, bias)| {
        let (mut noise, patches) = (noise(), aligned(SIZE.batch * STRIDE));
        patches.fill_with(&mut noise);
        // Responses have a deviation of 1, and at this rate they keep it however often this runs.
        let weight = |_, _| noise() / (SIZE.patch as f32).sqrt();
        let mut stmg = learner(backend, (winners, 1e-9), weight);
        (0..SIZE.filters).for_each(|filter| *stmg.bias(filter) = bias);
        let run = move || {
            let mut range = (0.0, 0.0);
            stmg.inhibitor.reset();
            [
                time(|| range = stmg.respond(patches, STRIDE).unwrap()),
                time(|| stmg.generate_targets(range)),
                time(|| stmg.descend(patches, STRIDE)),
            ][index]
        };
        Workload { name, multiply_adds, run: Box::new(run) }
    };
    [
        part("cosine", product, 0, (320, 0.0)),
        part("targets", 0, 1, (320, 0.0)),
        part("update dense", product, 2, (320, 0.0)),
        part("update sparse", product, 2, (4, -1.28)),
    ]
}
