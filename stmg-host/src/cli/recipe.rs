//! `stmg recipe`.

use clap::Args;
use clap::builder::PossibleValuesParser;
use serde_json::json;

use super::Reply;
use crate::settings::{PRESETS, preset_text};
use crate::{Recipe, Result};

#[derive(Args)]
pub(super) struct PrintRecipe {
    /// The preset
    #[arg(default_value = "fast", value_parser = PossibleValuesParser::new(PRESETS.map(|(name, _)| name)))]
    preset: String,
    /// Print the keys that are left at their defaults too
    #[arg(long)]
    all: bool,
}

impl PrintRecipe {
    pub fn run(self) -> Result<Reply> {
        let recipe = Recipe::preset(&self.preset)?;
        let text = if self.all { recipe.to_string() } else { preset_text(&self.preset)?.into() };
        Ok(Reply::new(text, json!(recipe)))
    }
}
