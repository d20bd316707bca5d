//! Whether labels are numbers to learn, and the targets that they make.

use std::collections::BTreeSet;

use itertools::Itertools;
use stmg_base::error::{Error, Result};
use stmg_data::Dataset;

use crate::choose::Trainer;
use crate::train::values::Column;

/// With up to so many kinds of number, whole ones are classes, and fractions are.
const MOST_WHOLE_CLASSES: usize = 20;
const MOST_FRACTIONS: usize = 5;

impl Trainer {
    /// Whether the labels are numbers to learn. It refuses those that could be either.
    pub(in crate::choose) fn wants_values(&self, data: &Dataset) -> Result<bool> {
        let is_told =
            !self.data.values.is_empty() || self.period.is_some() || self.classes == Some(false);
        if is_told && self.classes == Some(true) {
            return Err(Error::setting("classes", "cannot go with `values` or `period`"));
        } else if is_told || self.classes.is_some() {
            return Ok(is_told);
        } else if let Some(old) = self
            .options
            .from
            .as_ref()
            .filter(|it| !it.class_names().is_empty() || !it.value_names().is_empty())
        {
            return Ok(old.class_names().is_empty() && data.labels().is_some());
        }
        let Ok(values) = data.values() else { return Ok(false) };
        let kinds = BTreeSet::from_iter(values.iter().map(|it| it[0].to_bits())).len();
        let (low, high) = values.iter().map(|it| it[0]).minmax().into_option().unwrap_or_default();
        let are_whole = values.iter().all(|it| it[0].fract() == 0.0);
        let are_codes = (0.0..=1.0).contains(&low) && high - low < 1.1 * kinds as f64;
        match (are_whole, kinds) {
            (true, ..=MOST_WHOLE_CLASSES) | (false, ..=MOST_FRACTIONS) => Ok(false),
            (true, _) if 2 * kinds > values.len() => Ok(true),
            (true, _) if are_codes => Ok(false),
            (false, _) if kinds > MOST_WHOLE_CLASSES => Ok(true),
            _ => Err(Error::file(
                data.path(),
                format!(
                    "has {kinds} kinds of label from {low} to {high}, which could be classes or measurements; give `classes`, or else `values`"
                ),
            )),
        }
    }

    pub(super) fn columns_of(&self, data: &Dataset) -> Result<Vec<Column>> {
        let (values, named) = (data.values()?, &data.reading().values);
        if self.period.is_some_and(|it| !(it > 0.0 && it < 1e30)) {
            return Err(Error::setting("period", "must be above 0"));
        }
        let column = |at: usize| {
            let own = Vec::from_iter(values.iter().map(|it| it[at]));
            let name = named.get(at).cloned().unwrap_or(if values[0].len() > 1 {
                format!("value_{}", at + 1)
            } else {
                "value".into()
            });
            let (low, high) = own.iter().copied().minmax().into_option().unwrap_or_default();
            match self.period {
                _ if low == high => Err(Error::file(
                    data.path(),
                    format!("has the same {name:?} for every sample, so there is nothing to learn"),
                )),
                Some(period) if high - low > period => Err(Error::setting(
                    "period",
                    format!("is {period}, but {name:?} runs from {low} to {high}"),
                )),
                period => Ok(Column::new(name, own, period)),
            }
        };
        (0..values.first().map_or(0, Vec::len)).map(column).collect()
    }
}
