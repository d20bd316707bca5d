//! The recipe that a model's notes record.

use toml::Table;

use super::Recipe;
use super::setting::to_table;
use crate::model::Model;
use stmg_base::error::{InFile, Result};

impl Recipe {
    /// What to train a new classifier on this model's stages with.
    pub(crate) fn recorded_in(model: &Model) -> Result<Self> {
        let plain = Self { views: Default::default(), ..Self::starting_point()? };
        // A model that a chip has learned records no recipe, or later only its classifier's.
        let mut table = to_table(&plain);
        table.extend(recorded(model));
        Self::from_table(table).in_file(model.path())
    }

    /// The record of a model that has this recipe's classifier on the stages of `kept`.
    pub(crate) fn record_over(&self, kept: &Model) -> String {
        let mut table = to_table(self);
        table.remove("stage");
        table.extend(recorded(kept).remove_entry("stage"));
        table.to_string()
    }
}

fn recorded(model: &Model) -> Table {
    model.notes().recipe.parse().unwrap_or_default()
}
