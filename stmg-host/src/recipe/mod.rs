//! Recipes: every setting of a training run, as TOML. `docs/recipes.md` lists the keys.

mod classifier;
mod sparse_filtering;
mod stage;

use std::fmt;
use std::io::Read;
use std::path::Path;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use stmg_core::internal::Geometry;
use stmg_core::{Architecture, Shape};

pub(crate) use classifier::ClassifierRecipe;
pub(crate) use sparse_filtering::Nonlinearity;
pub(crate) use stage::{Activation, Encoder, Grid, Pool, StageRecipe};

use crate::error::{Error, InFile, Result};

/// The built-in recipes, by name.
pub(crate) const PRESETS: [(&str, &str); 4] = [
    ("fast", include_str!("presets/fast.toml")),
    ("accurate", include_str!("presets/accurate.toml")),
    ("tiny", include_str!("presets/tiny.toml")),
    ("paper", include_str!("presets/paper.toml")),
];

const MOST_RECIPE_BYTES: u64 = 1 << 20;

/// The settings of a training run. It parses from TOML, and displays as TOML.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Recipe {
    #[serde(default)]
    pub(crate) mirror: bool,
    #[serde(default)]
    pub(crate) mirror_vote: bool,
    #[serde(rename = "stage")]
    pub(crate) stages: Vec<StageRecipe>,
    #[serde(default)]
    pub(crate) classifier: ClassifierRecipe,
}

impl Recipe {
    /// A built-in recipe: `fast`, `accurate`, `tiny` or `paper`.
    pub fn preset(name: &str) -> Result<Self> {
        preset_text(name)?.parse()
    }

    /// Reads a TOML file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let file = std::fs::File::open(path).in_file(path)?.take(MOST_RECIPE_BYTES + 1);
        let mut text = String::new();
        encoding_rs_io::DecodeReaderBytesBuilder::new()
            .strip_bom(true)
            .build(file)
            .read_to_string(&mut text)
            .in_file(path)?;
        if text.len() as u64 > MOST_RECIPE_BYTES {
            return Err(Error::file(path, "is past a recipe's limit of 1 MiB"));
        }
        text.parse().in_file(path)
    }

    pub(crate) fn from_table(table: toml::Table) -> Result<Self> {
        let recipe: Self = serde_path_to_error::deserialize(table).map_err(|error| {
            let key = Some(error.path().to_string()).filter(|key| key != ".");
            Error::setting(key.as_deref().unwrap_or("recipe"), error.inner().message())
        })?;
        require((1..=4).contains(&recipe.stages.len()), "stage", "must appear 1 to 4 times")?;
        for (index, stage) in recipe.stages.iter().enumerate() {
            stage.check().map_err(|error| error.within(format_args!("stage[{index}]")))?;
        }
        recipe.classifier.check().map_err(|error| error.within("classifier"))?;
        Ok(recipe)
    }

    /// The recipe as it applies to this input: a plain vector is one patch, and has no mirror image.
    pub(crate) fn adapted_to(&self, input: Shape) -> Self {
        let mut recipe = self.clone();
        if (input.height, input.width) == (1, 1) {
            (recipe.mirror, recipe.mirror_vote) = (false, false);
            recipe.stages.iter_mut().for_each(StageRecipe::adapt_to_vectors);
        }
        recipe
    }

    /// The shape of the model that this recipe makes, or the key that does not fit the input.
    pub(crate) fn architecture(&self, input: Shape, classes: usize) -> Result<Architecture> {
        let (mut map, mut stages) = (input, Vec::new());
        for (index, recipe) in self.stages.iter().enumerate() {
            let key = format!("stage[{index}]");
            let stage = recipe.stage(index + 1 == self.stages.len());
            let geometry = stage.and_then(|stage| match Geometry::new(map, stage) {
                Err(stmg_core::Error::Setting { name, rule }) => {
                    Err(Error::setting(name, format_args!("{rule} (the stage's input is {map})")))
                }
                other => Ok(other?),
            });
            let geometry = geometry.map_err(|error| error.within(&key))?;
            recipe.check_memory(geometry.depth).map_err(|error| error.within(&key))?;
            stages.push(geometry.stage);
            map = geometry.output();
        }
        Ok(Architecture::new(input, &stages, classes)?)
    }
}

impl FromStr for Recipe {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let table = text.parse::<toml::Table>();
        Self::from_table(table.map_err(|e| Error::setting("recipe", e.to_string().trim_end()))?)
    }
}

impl fmt::Display for Recipe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&toml::to_string(self).map_err(|_| fmt::Error)?)
    }
}

/// A preset's file, comments included.
pub(crate) fn preset_text(name: &str) -> Result<&'static str> {
    let found = PRESETS.iter().find(|&&(known, _)| known == name).map(|&(_, text)| text);
    found.ok_or_else(|| {
        let known = PRESETS.map(|(name, _)| name).join(", ");
        Error::setting("preset", format_args!("{name:?} is not one of {known}"))
    })
}

pub(crate) fn require(holds: bool, key: &str, rule: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::setting(key, rule)) }
}

/// Refuses a negative number, NaN, and what would be infinite as an `f32`.
pub(crate) fn require_not_negative(value: f64, key: &str) -> Result<()> {
    require(value >= 0.0 && (value as f32).is_finite(), key, "must be a finite number, 0 or more")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_preset_fits_cifar_and_survives_printing() {
        for (name, _) in PRESETS {
            let recipe = Recipe::preset(name).unwrap();
            recipe.architecture(Shape::new(32, 32, 3), 10).unwrap();
            let vector = Shape::new(1, 1, 40);
            recipe.adapted_to(vector).architecture(vector, 10).unwrap();
            assert_eq!(recipe.to_string().parse::<Recipe>().unwrap(), recipe);
        }
    }

    #[test]
    fn a_mistake_names_its_key() {
        for (text, key) in [
            ("[[stage]]\nfilterz = 3", "filterz"),
            ("[[stage]]\n[[stage]]\nfilters = \"many\"", "stage[1].filters"),
            ("[[stage]]\nfilters = -1", "stage[0].filters"),
            ("[[stage]]\nfilters = 0", "stage[0].filters"),
            ("[[stage]]\nrate = nan", "stage[0].rate"),
            ("[[stage]]\nsparseness = 1.5", "stage[0].sparseness"),
            ("[[stage]]\nlearner = \"magic\"", "stage[0].learner"),
            ("[[stage]]\ngrid = [1, 2, 3]", "stage[0].grid"),
            ("[[stage]]\ngrid = 28", "stage[0].grid"),
            ("[[stage]]\npatch = 33", "stage[0].patch"),
            ("[[stage]]\npatches = 1000000000", "stage[0].patches"),
            ("[[stage]]\nprojection = 4", "stage[0].projection"),
            ("[[stage]]\nwindow = 2\n[[stage]]", "stage[0].projection"),
            ("[[stage]]\n[classifier]\ndropout = 1", "classifier.dropout"),
            ("mirror = true", "stage"),
        ] {
            let fit = |recipe: Recipe| recipe.architecture(Shape::new(32, 32, 3), 10);
            let message = text.parse().and_then(fit).unwrap_err().to_string();
            assert!(message.contains(key), "{text}: {message}");
        }
    }
}
