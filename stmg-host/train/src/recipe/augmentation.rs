//! The augmentations that training may use: the value of `augment`.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// One way to alter a sample and keep its label.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Augmentation {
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

const WORDS: [(Augmentation, &str); 10] = [
    (Augmentation::Colour, "colour"),
    (Augmentation::Exposure, "exposure"),
    (Augmentation::Gain, "gain"),
    (Augmentation::Shift, "shift"),
    (Augmentation::Tilt, "tilt"),
    (Augmentation::Noise, "noise"),
    (Augmentation::Blur, "blur"),
    (Augmentation::Mirror, "mirror"),
    (Augmentation::Flip, "flip"),
    (Augmentation::Turn, "turn"),
];

impl Augmentation {
    pub fn word(self) -> &'static str {
        WORDS[self as usize].1
    }
}

/// A set of augmentations.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Augmentations(u16);

impl Augmentations {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self((1 << WORDS.len()) - 1);
    /// The augmentations that move whole pixels. The rest are slight, and are called jitter.
    pub const POSES: Self =
        Self::NONE.with(Augmentation::Mirror).with(Augmentation::Flip).with(Augmentation::Turn);
    pub const JITTER: Self = Self::ALL.without(Self::POSES);

    pub const OF_SIGNALS: Self =
        Self::NONE.with(Augmentation::Gain).with(Augmentation::Shift).with(Augmentation::Noise);

    pub const fn with(self, augmentation: Augmentation) -> Self {
        Self(self.0 | 1 << augmentation as u16)
    }

    pub const fn without(self, others: Self) -> Self {
        Self(self.0 & !others.0)
    }

    pub const fn among(self, others: Self) -> Self {
        Self(self.0 & others.0)
    }

    pub fn has(self, augmentation: Augmentation) -> bool {
        self.with(augmentation) == self
    }

    pub fn is_empty(self) -> bool {
        self == Self::NONE
    }

    pub fn iter(self) -> impl Iterator<Item = Augmentation> {
        WORDS
            .into_iter()
            .map(|(augmentation, _)| augmentation)
            .filter(move |&augmentation| self.has(augmentation))
    }

    pub fn words(self) -> Vec<&'static str> {
        self.iter().map(Augmentation::word).collect()
    }
}

impl FromIterator<Augmentation> for Augmentations {
    fn from_iter<I: IntoIterator<Item = Augmentation>>(augmentations: I) -> Self {
        augmentations.into_iter().fold(Self::NONE, Self::with)
    }
}

impl From<Augmentation> for Augmentations {
    fn from(augmentation: Augmentation) -> Self {
        Self::NONE.with(augmentation)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) struct Augment {
    pub augmentations: Augmentations,
    /// Whether validation picks among the augmentations.
    pub is_auto: bool,
}

impl Augment {
    pub const AUTO: Self = Self { augmentations: Augmentations::ALL, is_auto: true };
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
                "none" | "off" => Augmentations::NONE,
                "jitter" => Augmentations::JITTER,
                "all" => Augmentations::ALL,
                "color" => Augmentation::Colour.into(),
                _ => Augmentations::ALL
                    .iter()
                    .find(|it| it.word() == word)
                    .map(Augmentations::from)
                    .ok_or(format!(
                        "must be auto, none, jitter, all, or some of {}",
                        Augmentations::ALL.words().join(",")
                    ))?,
            };
            augment.augmentations.0 |= named.0;
        }
        Ok(if augment.is_auto && augment.augmentations.is_empty() { Self::AUTO } else { augment })
    }
}

impl fmt::Display for Augment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.is_auto, self.augmentations) {
            (_, Augmentations::NONE) => f.write_str("none"),
            (true, Augmentations::ALL) => f.write_str("auto"),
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
