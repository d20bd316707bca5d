//! The part of a recipe that holds only where labels are many.

use super::{ManyLabels, Overrides, Recipe};
use stmg_base::error::Result;
use stmg_data::Dataset;

impl ManyLabels {
    /// `recipe` with these settings, and with no such part of its own.
    pub fn apply(&self, recipe: &Recipe) -> Result<Recipe> {
        let mut overrides = Overrides::default();
        for (name, value) in &self.settings {
            overrides.set(name, as_flag(value)).map_err(|error| error.within("many_labels"))?;
        }
        let mut plain = Recipe { many_labels: None, ..recipe.clone() };
        if let Some(last) = self.stages.and_then(|count| plain.stages.get_mut(count.get() - 1)) {
            (last.smoothing, last.projection) = (0, 0);
        }
        plain.stages.truncate(self.stages.map_or(usize::MAX, usize::from));
        overrides.apply(&plain).map_err(|error| error.within("many_labels"))
    }
}

fn as_flag(value: &toml::Value) -> String {
    match value {
        toml::Value::String(text) => text.clone(),
        toml::Value::Array(values) => Vec::from_iter(values.iter().map(as_flag)).join(","),
        other => other.to_string(),
    }
}

impl Recipe {
    /// The recipe for learning stages and heads from this data.
    pub(crate) fn for_labels_of(&self, data: &Dataset) -> Result<Self> {
        let is_of_pictures = data.signal().is_none() && data.shape().height > 1;
        let has_classes = data.labels().is_some_and(|labels| labels.classes().len() > 1);
        match &self.many_labels {
            Some(many) if is_of_pictures && has_classes && data.len() >= many.at_least => {
                // Pictures may be too small for these settings, which the user never chose.
                let (changed, input) = (many.apply(self)?, data.shape());
                let fits = changed.adapted_to(input).architecture(input, 0).is_ok();
                Ok(if fits { changed } else { self.clone() })
            }
            _ => Ok(self.clone()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use stmg_data::generated;

    const RECIPE: &str = "[[stage]]\nfilters = 8\n[many_labels]\nat_least = 20\nfilters = 4\n\
                          hidden = [8, 8]";

    #[test]
    fn it_holds_from_its_count_on_but_for_the_keys_that_flags_set() {
        let followed = |labels: usize, (name, value): (&str, &str)| {
            let recipe = Overrides::default().set(name, value)?.apply(&RECIPE.parse()?)?;
            let recipe = recipe.for_labels_of(&generated(labels, 0))?;
            Result::<_>::Ok((recipe.stages[0].filters, recipe.classifier.hidden))
        };
        assert_eq!(followed(19, ("folds", "2")).unwrap(), (8, vec![]));
        assert_eq!(followed(20, ("folds", "2")).unwrap(), (4, vec![8, 8]));
        assert_eq!(followed(20, ("filters", "6")).unwrap(), (6, vec![8, 8]));
        assert_eq!(followed(20, ("hidden", "none")).unwrap(), (8, vec![]));
    }

    #[test]
    fn one_with_layers_gives_way_to_flags_for_other_heads_and_stages() {
        let (data, mut tiny) = (generated(20, 0), Recipe::preset("tiny").unwrap());
        tiny.many_labels.iter_mut().for_each(|many| many.at_least = 20);
        let followed = |name: &str, value: &str| {
            let recipe = Overrides::default().set(name, value).unwrap().apply(&tiny).unwrap();
            let recipe = recipe.for_labels_of(&data).unwrap();
            (recipe.stages.len(), !recipe.classifier.layers.is_empty())
        };
        assert_eq!(followed("filters", "16"), (1, true));
        for (name, value) in
            [("hidden", "none"), ("hidden", "8"), ("layers", "none"), ("filters", "8,8")]
        {
            assert_eq!(followed(name, value), (2, false), "{name}");
        }
    }

    #[test]
    fn it_gives_way_where_the_pictures_are_too_small_for_it() {
        let recipe: Recipe = format!("{RECIPE}\npatch = 999").parse().unwrap();
        assert_eq!(recipe.for_labels_of(&generated(20, 0)).unwrap(), recipe);
    }

    #[test]
    fn a_mistake_in_it_is_found_when_the_recipe_is_read() {
        for (line, key) in
            [("filterz = 1", "many_labels.filterz"), ("folds = 1", "many_labels.folds")]
        {
            let message = format!("{RECIPE}\n{line}").parse::<Recipe>().unwrap_err().to_string();
            assert!(message.contains(key), "{message}");
        }
    }
}
