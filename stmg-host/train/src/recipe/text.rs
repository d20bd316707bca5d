//! A recipe as text: the presets, files, and printing.

use std::fmt;
use std::path::Path;
use std::str::FromStr;
use std::sync::OnceLock;

use serde::{Deserialize, Deserializer};

use super::Recipe;
use stmg_base::error::{Error, Result};

/// The built-in recipes, by name.
pub const PRESETS: [(&str, &str); 4] = [
    ("fast", include_str!("presets/fast.toml")),
    ("accurate", include_str!("presets/accurate.toml")),
    ("tiny", include_str!("presets/tiny.toml")),
    ("paper", include_str!("presets/paper.toml")),
];

const MOST_RECIPE_BYTES: u64 = 1 << 20;

impl Recipe {
    /// A built-in recipe: `fast`, `accurate`, `tiny` or `paper`.
    pub fn preset(name: &str) -> Result<Self> {
        preset_text(name)?.parse()
    }

    /// Reads a TOML file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let text = stmg_data::read_text(path, MOST_RECIPE_BYTES + 1)?;
        if text.len() as u64 > MOST_RECIPE_BYTES {
            return Err(Error::file(path, "is past a recipe's limit of 1 MiB"));
        }
        text.parse().map_err(|error: Error| Error::file_in_lines(path, error.to_string().lines()))
    }

    /// The `fast` preset as it is for any number of labels: what a search reshapes.
    pub(crate) fn starting_point() -> Result<Self> {
        // A search asks hundreds of times.
        static PARSED: OnceLock<Recipe> = OnceLock::new();
        match PARSED.get() {
            Some(recipe) => Ok(recipe.clone()),
            None => Self::preset("fast")
                .map(|it| PARSED.get_or_init(|| Self { many_labels: None, ..it }).clone()),
        }
    }

    /// Also checks the settings for many labels, which may never come to hold.
    fn read(table: toml::Table) -> Result<Self> {
        let recipe = Self::from_table(table)?;
        recipe.many_labels.as_ref().map(|many| many.apply(&recipe)).transpose()?;
        Ok(recipe)
    }
}

impl<'de> Deserialize<'de> for Recipe {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::read(Deserialize::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}

impl FromStr for Recipe {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let table = text.parse::<toml::Table>();
        Self::read(table.map_err(|e| Error::setting_in_lines("recipe", e.to_string().lines()))?)
    }
}

impl fmt::Display for Recipe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&toml::to_string(self).map_err(|_| fmt::Error)?)
    }
}

/// A preset's file, comments included.
pub fn preset_text(name: &str) -> Result<&'static str> {
    let found = PRESETS.iter().find(|&&(known, _)| known == name).map(|&(_, text)| text);
    found.ok_or_else(|| {
        let known = PRESETS.map(|(name, _)| name).join(", ");
        Error::setting("preset", format_args!("{name:?} is not one of {known}"))
    })
}
