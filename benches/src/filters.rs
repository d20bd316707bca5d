//! Filters learned to the end, by the rule of the presets' first stage.

use stmg_core::algorithms::{Competition, Dimensions, Rule, Stmg};
use stmg_core::{Activation, Backend, Error};

use crate::learning::{SIZE, STRIDE};
use crate::{aligned, noise};

const BATCH: usize = 128;
const INITIAL_SIZE: f32 = 0.002;

/// Takes padded patches in a random order, with a mean length of 1. Gives values × filters.
pub fn learn(
    backend: Backend,
    patches: &[f32],
    [filters, epochs]: [usize; 2],
) -> Result<Vec<f32>, Error> {
    let rule = Rule {
        activation: Activation::Relu,
        competition: Competition::EitherSign,
        winners: 1,
        inhibition: 0.3,
        patches: patches.len() / STRIDE,
        rate: 0.3,
        weight_decay: 0.0,
    };
    let size = Dimensions { patch: SIZE.patch, filters, batch: BATCH };
    let mut stmg = Stmg::new(size, rule, aligned(Stmg::storage_bytes(size)?))?;
    stmg.backend = backend;
    stmg.join = |first, second| _ = rayon::join(first, second);
    let (every, mut noise) = (0..size.patch * filters, noise());
    every.clone().for_each(|at| *stmg.weight(at / filters, at % filters) = INITIAL_SIZE * noise());
    for _ in 0..epochs {
        stmg.inhibitor.reset();
        for batch in patches.chunks_exact(BATCH * STRIDE) {
            stmg.step(batch, STRIDE)?;
        }
    }
    Ok(every.map(|at| *stmg.weight(at / filters, at % filters)).collect())
}
