//! `sgd.json`: some steps of Algorithm 2.

use serde::Deserialize;
use stmg_core::Activation;

use super::check::{Case, Check};
use super::table::{Table, entries, expect_length};
use super::targets::{learner, plain_rule};
use stmg_base::error::{Error, Result};
use stmg_core::algorithms::Rule;

#[derive(Deserialize)]
pub(super) struct Sgd {
    activation: String,
    batches: Vec<Table>,
    #[serde(rename = "W")]
    weights: Table,
    #[serde(rename = "b")]
    bias: Vec<f32>,
    #[serde(rename = "N")]
    patches: usize,
    #[serde(rename = "p")]
    sparseness: f64,
    rate: f32,
    losses: Vec<f64>,
    #[serde(rename = "W_after")]
    weights_after: Table,
    #[serde(rename = "b_after")]
    bias_after: Vec<f64>,
    inhibitor_after: Vec<f64>,
}

impl Case for Sgd {
    fn run(&self, check: &mut Check) -> Result<()> {
        let size @ [depth, filters] = [self.weights.rows, self.weights.columns];
        expect_length("b", self.bias.len(), filters)?;
        let rows = self.batches.first().ok_or(Error::setting("batches", "is empty"))?.rows;
        let activation = match self.activation.as_str() {
            "relu" => Activation::Relu,
            "sigmoid" => Activation::Sigmoid,
            "tanh" => Activation::Tanh,
            _ => return Err(Error::setting("activation", "must be relu, sigmoid or tanh")),
        };
        let plain = plain_rule(self.sparseness, filters, self.patches);
        let (rule, mut storage) = (Rule { activation, rate: self.rate, ..plain }, Vec::new());
        let mut stmg = learner(&self.weights, rows, rule, &mut storage)?;
        stmg.backend = check.backend;
        self.bias.iter().enumerate().for_each(|(filter, &bias)| *stmg.bias(filter) = bias);

        let mut losses = Vec::new();
        for batch in &self.batches {
            batch.sized("batches", [rows, depth])?;
            let batch = batch.to_matrix();
            losses.push(stmg.step(batch.values(), batch.stride())?);
        }
        check.close("losses", losses, &self.losses)?;
        let weights = entries(size).map(|(value, filter)| *stmg.weight(value, filter));
        check.close("W_after", weights, self.weights_after.sized("W_after", size)?)?;
        check.close("b_after", (0..filters).map(|filter| *stmg.bias(filter)), &self.bias_after)?;
        let inhibitor = (0..filters).map(|filter| stmg.inhibitor.value(filter));
        check.close("inhibitor_after", inhibitor, &self.inhibitor_after)
    }
}
