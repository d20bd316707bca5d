//! The changes that copies of a sample may have: the value of `augment`.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::setting::{Form, HasForm};

/// One way in which a copy differs from its sample.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Change {
    Colour,
    Exposure,
    /// A signal's loudness.
    Gain,
    Shift,
    Tilt,
    Noise,
    Blur,
    /// Left to right.
    Mirror,
    /// Top to bottom.
    Flip,
    /// By quarters, or by halves for a picture that is not square.
    Turn,
}

const WORDS: [(Change, &str); 10] = [
    (Change::Colour, "colour"),
    (Change::Exposure, "exposure"),
    (Change::Gain, "gain"),
    (Change::Shift, "shift"),
    (Change::Tilt, "tilt"),
    (Change::Noise, "noise"),
    (Change::Blur, "blur"),
    (Change::Mirror, "mirror"),
    (Change::Flip, "flip"),
    (Change::Turn, "turn"),
];

impl Change {
    pub fn word(self) -> &'static str {
        WORDS[self as usize].1
    }
}

/// A set of changes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Changes(u16);

impl Changes {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self((1 << WORDS.len()) - 1);
    /// The changes that move whole pixels. The rest are slight, and are called jitter.
    pub const POSES: Self = Self::NONE.with(Change::Mirror).with(Change::Flip).with(Change::Turn);
    pub const JITTER: Self = Self::ALL.without(Self::POSES);

    pub const OF_SIGNALS: Self =
        Self::NONE.with(Change::Gain).with(Change::Shift).with(Change::Noise);

    pub const fn with(self, change: Change) -> Self {
        Self(self.0 | 1 << change as u16)
    }

    pub const fn without(self, others: Self) -> Self {
        Self(self.0 & !others.0)
    }

    pub const fn among(self, others: Self) -> Self {
        Self(self.0 & others.0)
    }

    pub fn has(self, change: Change) -> bool {
        self.with(change) == self
    }

    pub fn is_empty(self) -> bool {
        self == Self::NONE
    }

    pub fn iter(self) -> impl Iterator<Item = Change> {
        WORDS.into_iter().map(|(change, _)| change).filter(move |&change| self.has(change))
    }

    pub fn words(self) -> Vec<&'static str> {
        self.iter().map(Change::word).collect()
    }
}

impl FromIterator<Change> for Changes {
    fn from_iter<I: IntoIterator<Item = Change>>(changes: I) -> Self {
        changes.into_iter().fold(Self::NONE, Self::with)
    }
}

impl From<Change> for Changes {
    fn from(change: Change) -> Self {
        Self::NONE.with(change)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) struct Augment {
    pub changes: Changes,
    /// Whether validation picks among the changes.
    pub is_auto: bool,
}

impl Augment {
    pub const AUTO: Self = Self { changes: Changes::ALL, is_auto: true };
}

impl HasForm for Augment {
    const FORM: Form = Form::Changes;

    fn is_unset(&self) -> bool {
        *self == Self::default()
    }
}

impl FromStr for Augment {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut augment = Self::default();
        for word in text.split(',').map(str::trim) {
            let named = match word {
                "auto" => {
                    augment.is_auto = true;
                    continue;
                }
                "none" | "off" => Changes::NONE,
                "jitter" => Changes::JITTER,
                "all" => Changes::ALL,
                "color" => Change::Colour.into(),
                _ => Changes::ALL.iter().find(|it| it.word() == word).map(Changes::from).ok_or(
                    format!(
                        "must be auto, none, jitter, all, or some of {}",
                        Changes::ALL.words().join(",")
                    ),
                )?,
            };
            augment.changes.0 |= named.0;
        }
        Ok(if augment.is_auto && augment.changes.is_empty() { Self::AUTO } else { augment })
    }
}

impl fmt::Display for Augment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.is_auto, self.changes) {
            (_, Changes::NONE) => f.write_str("none"),
            (true, Changes::ALL) => f.write_str("auto"),
            (true, some) => write!(f, "auto,{}", some.words().join(",")),
            (false, some) => f.write_str(&some.words().join(",")),
        }
    }
}

impl TryFrom<String> for Augment {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Augment> for String {
    fn from(augment: Augment) -> Self {
        augment.to_string()
    }
}
