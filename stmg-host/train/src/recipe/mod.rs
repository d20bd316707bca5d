//! Recipes: every setting of a training run, as TOML. `docs/recipes.md` lists the keys.

mod augmentation;
mod classifier;
mod layers;
mod many_labels;
mod overrides;
mod record;
mod setting;
mod sparse_filtering;
mod stage;
mod text;
mod views;
mod words;

use std::collections::BTreeMap;
use std::num::NonZeroUsize;

use serde::{Deserialize, Serialize};
use stmg_core::{Architecture, Shape};

pub(crate) use augmentation::{Augment, Augmentation, Augmentations};
pub(crate) use classifier::ClassifierRecipe;
pub use overrides::Overrides;
pub use setting::{Form, Setting};
pub(crate) use setting::{Sides, require};
pub(crate) use stage::{StageRecipe, USUAL_COMPONENTS};
pub use text::{PRESETS, preset_text};
pub(crate) use views::Views;
pub(crate) use words::{Activation, Encoding, Learner, Nonlinearity, Pool};

use setting::check_each;
use stmg_base::error::{Error, Result};
use stmg_core::internal::Tree;
use stmg_core::internal::hidden::HiddenLayout;
use stmg_data::Dataset;

/// The settings of a training run. It parses from TOML, and displays as TOML. However it is read,
/// it has been checked.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Recipe {
    #[serde(flatten)]
    pub(crate) views: Views,
    #[serde(rename = "stage")]
    pub(crate) stages: Vec<StageRecipe>,
    pub(crate) classifier: ClassifierRecipe,
    #[serde(skip_serializing_if = "Option::is_none")]
    many_labels: Option<ManyLabels>,
}

/// The part of a recipe that holds only where labels are many.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct ManyLabels {
    /// The fewest labelled pictures.
    at_least: usize,
    /// How many of the stages it keeps, if not all.
    #[serde(skip_serializing_if = "Option::is_none")]
    stages: Option<NonZeroUsize>,
    /// Each is named and written as a flag is.
    #[serde(flatten)]
    settings: BTreeMap<String, toml::Value>,
}

/// Where in a recipe a key stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Section {
    Top,
    Stage,
    Classifier,
}

impl Section {
    pub fn all_settings() -> impl Iterator<Item = (Self, &'static Setting)> {
        let sections = [
            (Self::Stage, StageRecipe::SETTINGS),
            (Self::Classifier, ClassifierRecipe::SETTINGS),
            (Self::Top, Views::SETTINGS),
        ];
        sections.into_iter().flat_map(|(section, all)| all.iter().map(move |one| (section, one)))
    }

    /// The key of its table, or of its list of tables.
    fn key(self) -> Option<&'static str> {
        match self {
            Self::Top => None,
            Self::Stage => Some("stage"),
            Self::Classifier => Some("classifier"),
        }
    }
}

impl Recipe {
    fn from_table(mut table: toml::Table) -> Result<Self> {
        let stages = table.remove("stage").unwrap_or(toml::Value::Array(Vec::new()));
        let classifier = table.remove("classifier").unwrap_or(toml::Table::new().into());
        let many_labels = table.remove("many_labels");
        let recipe = Self {
            many_labels: many_labels.map(|it| read_section(it, "many_labels.")).transpose()?,
            views: read_section(table.into(), "")?,
            stages: read_section(stages, "stage")?,
            classifier: read_section(classifier, "classifier.")?,
        };
        require(
            (1..=stmg_core::internal::MAX_STAGES).contains(&recipe.stages.len()),
            "stage",
            "must appear 1 to 8 times",
        )?;
        for (index, stage) in recipe.stages.iter().enumerate() {
            stage.check().map_err(|error| error.within(format_args!("stage[{index}]")))?;
        }
        let checked = check_each(ClassifierRecipe::SETTINGS, &recipe.classifier);
        checked.map_err(|error| error.within("classifier"))?;
        check_each(Views::SETTINGS, &recipe.views)?;
        Ok(recipe)
    }

    /// The recipe as it applies to this input: a plain vector is one patch, and has no mirror image.
    pub(crate) fn adapted_to(&self, input: Shape) -> Self {
        let mut recipe = Self { many_labels: None, ..self.clone() };
        if (input.height, input.width) == (1, 1) {
            (recipe.views.mirror, recipe.views.mirror_vote) = (false, false);
            recipe.views.augment = Augment::default();
            recipe.classifier.hidden_shifts = false;
            recipe.stages.iter_mut().for_each(StageRecipe::adapt_to_vectors);
            if input.channels > stage::MOST_PATCH_VALUES && recipe.stages[0].components == 0 {
                recipe.stages[0].components = USUAL_COMPONENTS;
            }
        } else if !recipe.classifier.hidden.is_empty() {
            recipe.fit_grids_to(input);
        }
        recipe
    }

    /// A hidden head wants the finest grid, and small images have fewer cells than it asks for.
    fn fit_grids_to(&mut self, input: Shape) {
        let (mut tree, ends) = (Tree::new(input), self.ends_of_branches());
        for (index, recipe) in self.stages.iter_mut().enumerate() {
            let coarse = StageRecipe { grid: Sides::Square(1), ..recipe.clone() };
            if coarse.add_to(&mut tree, ends[index]).is_err() {
                return;
            }
            let geometry = tree.geometry(index);
            let asked = recipe.grid.sides();
            let cells =
                if !geometry.stage.has_window() { geometry.positions } else { geometry.cells };
            if asked[0] > cells[0] || asked[1] > cells[1] {
                recipe.grid = Sides::Pair([0, 1].map(|axis| asked[axis].min(cells[axis])));
            }
        }
    }

    /// Whether each stage is the last of its branch.
    fn ends_of_branches(&self) -> Vec<bool> {
        self.stages.iter().skip(1).map(|next| next.reads_input).chain([true]).collect()
    }

    /// The same for this data. Time has a direction, so a signal is never mirrored.
    pub(crate) fn adapted_to_data(&self, data: &Dataset) -> Self {
        let mut recipe = self.adapted_to(data.shape());
        if data.signal().is_some() {
            let views = &mut recipe.views;
            let has_gain = views.augment.augmentations.has(Augmentation::Exposure);
            let augmentations = if has_gain {
                views.augment.augmentations.with(Augmentation::Gain)
            } else {
                views.augment.augmentations
            };
            views.augment.augmentations = augmentations.among(Augmentations::OF_SIGNALS);
            (views.mirror, views.mirror_vote) = (false, false);
            if data.shape().height == 1 {
                recipe.stages.iter_mut().for_each(StageRecipe::adapt_to_one_row);
            }
        }
        recipe
    }

    /// The shape of the model that this recipe makes, or the key that does not fit the input.
    pub(crate) fn architecture(&self, input: Shape, classes: usize) -> Result<Architecture> {
        self.finish(Architecture::of_tree::<true>(&self.frozen_tree(input)?, classes)?)
    }

    /// Its stages, without any layers.
    pub(crate) fn frozen_tree(&self, input: Shape) -> Result<Tree> {
        let (mut tree, ends) = (Tree::new(input), self.ends_of_branches());
        for (index, recipe) in self.stages.iter().enumerate() {
            let key = format!("stage[{index}]");
            let is_vector = index == 0 && input.values() == input.channels;
            let rule = "is only for the first stage of plain vectors";
            require(recipe.components == 0 || is_vector, &format!("{key}.components"), rule)?;
            recipe.add_to(&mut tree, ends[index]).map_err(|error| error.within(&key))?;
        }
        Ok(tree)
    }

    /// The same architecture, with any levels and layers that this recipe asks for, if its heads fit it.
    pub(crate) fn finish(&self, plain: Architecture) -> Result<Architecture> {
        let architecture = if self.views.levels { plain.with_levels()? } else { plain };
        self.hidden_layout(&architecture)?;
        self.classifier.with_layers(architecture)
    }

    /// The shape of the hidden head, if the recipe has one.
    pub(crate) fn hidden_layout<'a>(
        &self,
        architecture: &'a Architecture,
    ) -> Result<Option<HiddenLayout<'a>>> {
        let widths = &self.classifier.hidden;
        let layout = (!widths.is_empty()).then(|| HiddenLayout::new(architecture, widths));
        layout.transpose().map_err(|error| Error::from(error).within("classifier"))
    }
}

/// `prefix` is what comes before a key's name in an error.
fn read_section<'de, T: Deserialize<'de>>(value: toml::Value, prefix: &str) -> Result<T> {
    serde_path_to_error::deserialize(value).map_err(|error| {
        let key = format!("{prefix}{}", error.path());
        let key = Some(key.trim_end_matches('.')).filter(|key| !key.is_empty());
        Error::setting(key.unwrap_or("recipe"), error.inner().message())
    })
}

#[cfg(test)]
mod tests {
    use std::path::Path;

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
    fn serde_checks_a_recipe_too() {
        let read = |folds: usize| {
            let json = serde_json::json!({"stage": [{}], "classifier": {"folds": folds}});
            serde_json::from_value::<Recipe>(json)
        };
        assert!(read(1).unwrap_err().to_string().contains("classifier.folds"));
        let recipe = read(2).unwrap();
        assert_eq!(serde_json::from_value::<Recipe>(serde_json::json!(recipe)).unwrap(), recipe);
    }

    #[test]
    fn the_manual_lists_every_key() {
        let docs = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs").read_dir().unwrap();
        let manual: String =
            docs.filter_map(|page| std::fs::read_to_string(page.unwrap().path()).ok()).collect();
        for (_, Setting { key, .. }) in Section::all_settings() {
            assert!(manual.contains(&format!("`{key}`")), "{key}");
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
            ("[[stage]]\n[classifier]\nhidden = [8, 0]", "classifier.hidden"),
            ("mirror = true", "stage"),
        ] {
            let fit = |recipe: Recipe| recipe.architecture(Shape::new(32, 32, 3), 10);
            let message = text.parse().and_then(fit).unwrap_err().to_string();
            assert!(message.contains(key), "{text}: {message}");
        }
    }
}
