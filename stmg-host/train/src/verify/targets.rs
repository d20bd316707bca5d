//! `targets.json`: Algorithm 1.

use serde::Deserialize;
use stmg_core::Activation;

use super::check::{Case, Check};
use super::table::{Table, entries, expect_length};
use stmg_base::error::Result;
use stmg_core::algorithms::{Competition, Dimensions, Rule, Stmg};

#[derive(Deserialize)]
pub(super) struct Targets {
    #[serde(rename = "D")]
    batch: Table,
    #[serde(rename = "W")]
    weights: Table,
    #[serde(rename = "N")]
    patches: usize,
    #[serde(rename = "p")]
    sparseness: f64,
    inhibitor: Vec<f32>,
    inhibition: f32,
    k: usize,
    cosine: Table,
    winners: Vec<Vec<usize>>,
    inhibitor_after: Vec<f64>,
}

impl Case for Targets {
    fn run(&self, check: &mut Check) -> Result<()> {
        let (batch, filters) = (self.batch.to_matrix(), self.weights.columns);
        self.batch.sized("D", [batch.rows(), self.weights.rows])?;
        expect_length("inhibitor", self.inhibitor.len(), filters)?;
        expect_length("winners", self.winners.len(), batch.rows())?;
        let rule = Rule {
            inhibition: self.inhibition,
            ..plain_rule(self.sparseness, filters, self.patches)
        };
        check.record(rule.winners == self.k, format_args!("k is {}, not {}", rule.winners, self.k));

        let mut storage = Vec::new();
        let mut stmg = learner(&self.weights, batch.rows(), rule, &mut storage)?;
        stmg.backend = check.backend;
        stmg.inhibitor.start().copy_from_slice(&self.inhibitor);
        let range = stmg.respond(batch.values(), batch.stride())?;
        let size = [batch.rows(), filters];
        let cosines = entries(size).map(|(patch, filter)| stmg.similarity(patch, filter));
        check.close("cosine", cosines, self.cosine.sized("cosine", size)?)?;

        stmg.generate_targets(range);
        for (patch, expected) in self.winners.iter().enumerate() {
            let winners: Vec<_> = (0..filters).filter(|&filter| stmg.won(patch, filter)).collect();
            let difference = format_args!("winners[{patch}] is {winners:?}, not {expected:?}");
            check.record(&winners == expected, difference);
        }
        let inhibitor = (0..filters).map(|filter| stmg.inhibitor.value(filter));
        check.close("inhibitor_after", inhibitor, &self.inhibitor_after)
    }
}

/// The paper's rule, with λ and η at 1.
pub(super) fn plain_rule(sparseness: f64, filters: usize, patches: usize) -> Rule {
    Rule {
        activation: Activation::Relu,
        competition: Competition::Cosine,
        winners: Rule::winners_at(sparseness, filters),
        inhibition: 1.0,
        patches,
        rate: 1.0,
        weight_decay: 0.0,
    }
}

/// A learner that starts from these weights.
pub(super) fn learner<'a>(
    weights: &Table,
    batch: usize,
    rule: Rule,
    storage: &'a mut Vec<u8>,
) -> Result<Stmg<'a>> {
    let dimensions = Dimensions { patch: weights.rows, filters: weights.columns, batch };
    storage.resize(Stmg::storage_bytes(dimensions)?, 0);
    let mut stmg = Stmg::new(dimensions, rule, storage)?;
    for (value, filter) in entries([weights.rows, weights.columns]) {
        *stmg.weight(value, filter) = weights.get(value, filter);
    }
    Ok(stmg)
}
