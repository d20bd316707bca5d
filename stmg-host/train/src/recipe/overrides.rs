//! Changing some settings of any recipe.

use toml::{Table, Value};

use super::setting::to_table;
use super::{Augmentation, ClassifierRecipe, Learner, ManyLabels, Recipe, Section, Setting, Views};
use stmg_base::error::{Error, Result};

/// Settings that take the place of a recipe's own, whichever recipe is used or chosen.
///
/// ```
/// # use stmg_train as stmg_host;
/// use stmg_host::{Overrides, Recipe};
///
/// let mut overrides = Overrides::default();
/// overrides.set("filters", "32,64")?.set("folds", 5)?;
/// assert!(overrides.apply(&Recipe::preset("tiny")?)?.to_string().contains("filters = 64"));
/// # Ok::<(), stmg_base::error::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Overrides(Vec<Override>);

#[derive(Clone, Debug)]
struct Override {
    section: Section,
    setting: &'static Setting,
    /// One, or one for each stage.
    values: Vec<Value>,
}

impl Overrides {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Sets a recipe's key; the classifier's `epochs` is `classifier_epochs` here. A stage's key
    /// takes one value, or one for each stage with commas between.
    pub fn set(&mut self, name: &str, value: impl ToString) -> Result<&mut Self> {
        let found = Section::all_settings().find(|(_, setting)| setting.name == name);
        let (section, setting) = found.ok_or_else(|| Error::setting(name, "is not a setting"))?;
        let (text, most) =
            (value.to_string(), if section == Section::Stage { usize::MAX } else { 1 });
        let values = text.splitn(most, ',').map(|value| setting.parse(value.trim()));
        let values = values.collect::<Result<_, _>>().map_err(|rule| Error::setting(name, rule))?;
        let clashes = |a: &Setting, b: &Setting| a.displaces == Some(b.name);
        let mut given = self.0.iter().map(|given| given.setting);
        if let Some(other) = given.find(|other| clashes(setting, other) || clashes(other, setting))
        {
            return Err(Error::setting(name, format!("cannot go with `{}`", other.name)));
        }
        self.0.retain(|given| given.setting.name != name);
        self.0.push(Override { section, setting, values });
        Ok(self)
    }

    /// The recipe with these settings in place of its own.
    pub fn apply(&self, recipe: &Recipe) -> Result<Recipe> {
        let mut recipe = recipe.clone();
        recipe.many_labels.take_if(|many| self.go_against(many));
        if let Some(many) = &mut recipe.many_labels {
            many.settings.retain(|name, _| !self.settles(name));
        }
        if self.has("hidden") {
            recipe.classifier.layers.clear();
        }
        if self.asks_for_layers() && !self.has("hidden") {
            recipe.classifier.hidden.clear();
        }
        recipe.classifier.tune &= !self.has("penalty");
        recipe.classifier.hidden_if_better &= !self.has("hidden");
        recipe.views.mirror_vote &= self.values("mirror") != Some(&[false.into()]);
        let mut table = to_table(&recipe);
        self.0.iter().try_for_each(|given| given.write(&mut table))?;
        let mut recipe = Recipe::from_table(table).map_err(|error| self.blame(error))?;
        self.resolve_mirroring(&mut recipe.views);
        self.check_learners(&recipe)?;
        Ok(recipe)
    }

    /// The same for a model whose layers give maps: the recipe without layers, and then their settings.
    pub(crate) fn apply_to_maps(
        &self,
        mut recipe: Recipe,
        layers: &[usize],
    ) -> Result<(Recipe, ClassifierRecipe)> {
        let own = &mut recipe.classifier;
        (own.layers, own.layer_inputs, own.layer_batch) = (layers.into(), vec![16], 16);
        let mut recipe = self.apply(&recipe)?;
        let settings = recipe.classifier.clone();
        recipe.classifier =
            ClassifierRecipe { layers: Vec::new(), ..Recipe::starting_point()?.classifier };
        Ok((recipe, settings))
    }

    /// Stages that are tuned for one head do not suit another.
    fn go_against(&self, many: &ManyLabels) -> bool {
        let is_none = |name| self.values(name) == Some(&[Value::Array(Vec::new())]);
        let has = |name| many.settings.contains_key(name);
        let is_of_hidden_head = |given: &Override| given.setting.name.starts_with("hidden");
        let is_of_more_stages =
            |given: &Override| many.stages.is_some_and(|it| given.values.len() > it.get());
        ["hidden", "layers"].into_iter().any(|name| has(name) && is_none(name))
            || has("layers") && self.0.iter().any(is_of_hidden_head)
            || self.0.iter().any(is_of_more_stages)
    }

    /// `augment` takes the place of a recipe's mirroring, and the mirror's own settings win over both.
    fn resolve_mirroring(&self, views: &mut Views) {
        if self.has("augment") && !self.has("mirror") {
            views.mirror = false;
            views.mirror_vote &=
                self.has("mirror_vote") || views.augmentations().has(Augmentation::Mirror);
        }
        let insists_on_vote = self.has("mirror_vote") && views.mirror_vote && views.augment.is_auto;
        if self.has("mirror") || insists_on_vote {
            views.augment.augmentations =
                views.augment.augmentations.without(Augmentation::Mirror.into());
        }
    }

    /// Whether the setting of this name has been set.
    pub(crate) fn has(&self, name: &str) -> bool {
        self.values(name).is_some()
    }

    /// Whether the setting of this name has been set, or one that it cannot go with.
    fn settles(&self, name: &str) -> bool {
        let own = Section::all_settings().find(|(_, setting)| setting.name == name);
        let displaced = own.and_then(|(_, setting)| setting.displaces);
        let displaces_it = |given: &Override| given.setting.displaces == Some(name);
        self.has(name)
            || displaced.is_some_and(|it| self.has(it))
            || self.0.iter().any(displaces_it)
    }

    pub(crate) fn asks_for_layers(&self) -> bool {
        self.values("layers").is_some_and(|given| given != [Value::Array(Vec::new())])
    }

    fn values(&self, name: &str) -> Option<&[Value]> {
        self.0.iter().find(|given| given.setting.name == name).map(|given| &given.values[..])
    }

    /// The settings of stages that have been set.
    pub(crate) fn of_stages(&self) -> impl Iterator<Item = &'static Setting> {
        self.0.iter().filter(|given| given.section == Section::Stage).map(|given| given.setting)
    }

    /// Refuses a setting that would do nothing, because no stage has its learner.
    fn check_learners(&self, recipe: &Recipe) -> Result<()> {
        let stages = recipe.stages.iter();
        let sparse = stages.filter(|stage| stage.learner == Learner::SparseFiltering).count();
        for setting in self.of_stages() {
            if setting.is_for_sparse_filtering && sparse == 0 {
                return Err(Error::setting(setting.name, "needs `learner` sparse-filtering"));
            }
            if setting.name == "activation" && sparse == recipe.stages.len() {
                return Err(Error::setting(setting.name, "sparse filtering takes `nonlinearity`"));
            }
        }
        Ok(())
    }

    /// Names the override in an error about a key that it has set.
    pub(crate) fn blame(&self, error: Error) -> Error {
        let Error::Setting { name, cause, .. } = &error else { return error };
        let Some((table, key)) = name.rsplit_once('.') else { return error };
        let is_it = |given: &&Override| {
            given.setting.key == key && given.section.key().is_some_and(|at| table.starts_with(at))
        };
        match self.0.iter().find(is_it) {
            Some(given) => Error::setting(given.setting.name, cause),
            None => error,
        }
    }
}

impl Override {
    fn write(&self, recipe: &mut Table) -> Result<()> {
        let Self { section, setting, values } = self;
        let tables: Vec<&mut Table> = match section.key() {
            None => vec![recipe],
            Some(key) => match recipe.entry(key).or_insert(Table::new().into()) {
                Value::Array(tables) => tables.iter_mut().filter_map(Value::as_table_mut).collect(),
                table => table.as_table_mut().into_iter().collect(),
            },
        };
        let (given, stages) = (values.len(), tables.len());
        if given != 1 && given != stages {
            let cause = format!("has {given} values, but the number of stages is {stages}");
            return Err(Error::setting(setting.name, cause));
        }
        let repeats = if setting.is_about_pixels { given } else { stages };
        for (table, value) in tables.into_iter().zip(values.iter().cycle().take(repeats)) {
            setting.displaces.map(|key| table.remove(key));
            table.insert(setting.key.into(), value.clone());
        }
        Ok(())
    }
}
