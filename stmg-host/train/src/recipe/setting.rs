//! One declaration of a setting gives its field, default, recipe key, flag, help and check.

use serde::{Deserialize, Serialize};
use toml::{Table, Value};

use super::Augment;
use stmg_base::error::{Error, Result};

/// Declares a table of a recipe: `key: Type = default`, and after `=>` any methods of [`Setting`].
macro_rules! settings {
    (
        $(#[$attribute:meta])*
        struct $name:ident {$(
            $(#[doc = $help:literal])+
            $key:ident: $type:ty = $default:expr $(=> $($method:ident($($argument:expr),*)).+)?,
        )*}
    ) => {
        $(#[$attribute])*
        #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
        #[serde(default, deny_unknown_fields)]
        pub(crate) struct $name {$(
            $(#[doc = $help])+
            #[serde(skip_serializing_if = "crate::recipe::setting::HasForm::is_unset")]
            pub $key: $type,
        )*}

        impl Default for $name {
            fn default() -> Self {
                Self { $($key: $default),* }
            }
        }

        impl $name {
            pub const SETTINGS: &[$crate::recipe::Setting] = &[$(
                $crate::recipe::Setting::new::<$type>(stringify!($key), concat!($($help),+))
                    $($(.$method($($argument),*))+)?
            ),*];
        }
    };
}
pub(super) use settings;

/// Declares a setting's choices, each with its word and its help.
macro_rules! words {
    (
        $(#[$attribute:meta])*
        enum $name:ident {$(#[doc = $help:literal] $variant:ident = $word:literal,)*}
    ) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
        pub(crate) enum $name {$(#[doc = $help] #[serde(rename = $word)] $variant,)*}

        impl $crate::recipe::setting::HasForm for $name {
            const FORM: $crate::recipe::Form = $crate::recipe::Form::Word(&[$([$word, $help]),*]);
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(match self { $(Self::$variant => $word),* })
            }
        }
    };
}
pub(super) use words;

/// How a value is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Switch,
    Count,
    Number,
    /// One count, or rows and columns.
    Sides,
    /// Counts with commas between, or `none`.
    Widths,
    /// Words with commas between: the value of `augment`.
    Augmentations,
    /// One of these words, each with its help.
    Word(&'static [[&'static str; 2]]),
}

/// A type that a setting can have.
pub(crate) trait HasForm {
    const FORM: Form;

    /// Whether the key is left out when the recipe is written.
    fn is_unset(&self) -> bool {
        false
    }
}

impl HasForm for bool {
    const FORM: Form = Form::Switch;
}

impl HasForm for usize {
    const FORM: Form = Form::Count;
}

impl HasForm for f64 {
    const FORM: Form = Form::Number;
}

impl HasForm for Sides {
    const FORM: Form = Form::Sides;
}

impl HasForm for Vec<usize> {
    const FORM: Form = Form::Widths;

    fn is_unset(&self) -> bool {
        self.is_empty()
    }
}

impl HasForm for Augment {
    const FORM: Form = Form::Augmentations;

    fn is_unset(&self) -> bool {
        *self == Self::default()
    }
}

impl<T: HasForm> HasForm for Option<T> {
    const FORM: Form = T::FORM;

    fn is_unset(&self) -> bool {
        self.is_none()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged, expecting = "must be a whole number, or [rows, columns]")]
pub(crate) enum Sides {
    Square(usize),
    Pair([usize; 2]),
}

impl Sides {
    /// Rows and columns.
    pub fn sides(self) -> [usize; 2] {
        match self {
            Self::Square(side) => [side, side],
            Self::Pair(sides) => sides,
        }
    }
}

/// A test of a number, and what it demands in words.
#[derive(Clone, Copy, Debug)]
struct Check {
    holds: fn(f64) -> bool,
    rule: &'static str,
}

/// One key of a recipe.
#[derive(Clone, Copy, Debug)]
pub struct Setting {
    pub key: &'static str,
    /// What an override calls it: the key, unless another table has that too.
    pub name: &'static str,
    pub help: &'static str,
    pub form: Form,
    /// A second spelling of its flag.
    pub alias: Option<&'static str>,
    /// A key that would win over this one, and so gives way to an override of it.
    pub displaces: Option<&'static str>,
    /// Whether a lone overriding value goes to the first stage, and not to all.
    pub is_about_pixels: bool,
    pub is_for_sparse_filtering: bool,
    check: Option<Check>,
}

impl Setting {
    pub(super) const fn new<T: HasForm>(key: &'static str, help: &'static str) -> Self {
        Self {
            key,
            name: key,
            help: help.trim_ascii(),
            form: T::FORM,
            alias: None,
            displaces: None,
            is_about_pixels: false,
            is_for_sparse_filtering: false,
            check: None,
        }
    }

    pub(super) const fn named(self, name: &'static str) -> Self {
        Self { name, ..self }
    }

    pub(super) const fn alias(self, alias: &'static str) -> Self {
        Self { alias: Some(alias), ..self }
    }

    pub(super) const fn displaces(self, key: &'static str) -> Self {
        Self { displaces: Some(key), ..self }
    }

    pub(super) const fn about_pixels(self) -> Self {
        Self { is_about_pixels: true, ..self }
    }

    pub(super) const fn sparse_filtering(self) -> Self {
        Self { is_for_sparse_filtering: true, ..self }
    }

    pub(super) const fn check(self, holds: fn(f64) -> bool, rule: &'static str) -> Self {
        Self { check: Some(Check { holds, rule }), ..self }
    }

    pub(super) const fn not_negative(self) -> Self {
        self.check(|x| x >= 0.0 && (x as f32).is_finite(), "must be a finite number, 0 or more")
    }

    pub(super) const fn positive(self) -> Self {
        self.check(|x| x > 0.0 && (x as f32).is_normal(), "must be above 0")
    }

    pub(super) const fn share(self) -> Self {
        self.check(|x| (0.0..1.0).contains(&x), "must be from 0 to below 1")
    }

    /// Reads one value as a user types it, or says what it must be.
    pub fn parse(&self, text: &str) -> Result<Value, String> {
        let count = |text: &str| text.parse::<u32>().ok().map(Value::from);
        let (value, expected) = match self.form {
            Form::Switch => (text.parse::<bool>().ok().map(Value::from), "true or false".into()),
            Form::Count => (count(text), "a whole number".into()),
            Form::Number => (text.parse::<f64>().ok().map(Value::from), "a number".into()),
            Form::Sides => {
                let pair = text.split_once(['x', 'X', '×']).and_then(|(rows, columns)| {
                    Some(Value::Array(vec![count(rows)?, count(columns)?]))
                });
                (pair.or(count(text)), "a whole number, or rows and columns as in 1x16".into())
            }
            Form::Widths => {
                let widths = text.split(',').filter(|_| text != "none").map(|it| count(it.trim()));
                let widths = widths.collect::<Option<_>>().map(Value::Array);
                (widths, "whole numbers with commas between, or none".into())
            }
            Form::Augmentations => {
                return text.parse().map(|it: Augment| it.to_string().into());
            }
            Form::Word(choices) => {
                let words: Vec<_> = choices.iter().map(|&[word, _]| word).collect();
                (words.contains(&text).then(|| text.into()), format!("one of {}", words.join(", ")))
            }
        };
        value.ok_or(format!("must be {expected}"))
    }
}

/// Runs each setting's check on its value in `table`.
pub(super) fn check_each(settings: &[Setting], table: &impl Serialize) -> Result<()> {
    let table = to_table(table);
    for setting in settings {
        let value = table.get(setting.key);
        let number =
            value.and_then(|value| value.as_float().or(value.as_integer().map(|n| n as f64)));
        if let Some((Check { holds, rule }, number)) = setting.check.zip(number)
            && !holds(number)
        {
            return Err(Error::setting(setting.key, rule));
        }
    }
    Ok(())
}

pub(super) fn to_table(settings: &impl Serialize) -> Table {
    Table::try_from(settings).expect("settings are what TOML gave")
}

pub(crate) fn require(holds: bool, key: &str, rule: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::setting(key, rule)) }
}
