//! What can go wrong in the core.

use core::fmt;

use crate::Shape;

/// Why a call was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
// With a whole word for its kind, a chip passes it on in less code.
#[repr(u32)]
pub enum Error {
    /// The caller's storage is too small.
    Storage {
        /// Bytes needed.
        needed: usize,
        /// Bytes given.
        given: usize,
    },
    /// A buffer does not have the length that its shape calls for.
    Length {
        /// Which buffer.
        buffer: &'static str,
        /// Values expected.
        expected: usize,
        /// Values given.
        given: usize,
    },
    /// The image is not of the model's size.
    Shape {
        /// The model's input.
        expected: Shape,
        /// The image.
        given: Shape,
    },
    /// A setting has an impossible value.
    Setting {
        /// The setting.
        name: &'static str,
        /// What it must be.
        rule: &'static str,
    },
    /// The bytes are not a whole, intact model file.
    Damaged(&'static str),
    /// The file has a format version that this release does not know.
    NewerFormat(u16),
    /// The file holds an int8 model where an f32 one is needed, or the reverse.
    WrongPrecision,
    /// The model was trained without labels, so it gives features but no class.
    NoClassifier,
    /// An input, a score or the loss is NaN or infinite.
    NotFinite,
    /// The bytes are not a whole, intact state of a learner with these options.
    DamagedState(&'static str),
    /// A learner's calls came in the wrong order.
    OutOfOrder(&'static str),
    /// The model needs the section with this tag, which this release does not know.
    UnknownSection([u8; 4]),
    /// The model was not trained on a signal, so it takes no stream.
    NoSignal,
    /// The model has no novelty head, so it cannot tell how normal a sample is.
    NoNovelty,
    /// The sample is unlike those of training, so it has no class.
    Unknown,
    /// The model was not exported to be taught.
    NotTeachable,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Storage { needed, given } => {
                write!(f, "the storage has {given} bytes, but {needed} are needed")
            }
            Self::Length { buffer, expected, given } => {
                write!(f, "the {buffer} buffer has {given} values, but must have {expected}")
            }
            Self::Shape { expected, given } => {
                write!(f, "the model takes images of {expected}, not {given}")
            }
            Self::Setting { name, rule } => write!(f, "{name} {rule}"),
            Self::Damaged(cause) => write!(f, "not a usable model file: {cause}"),
            Self::NewerFormat(version) => {
                write!(f, "the model has format version {version}, which needs a newer STMG")
            }
            Self::WrongPrecision => f.write_str("the model is not of the precision needed here"),
            Self::NoClassifier => {
                f.write_str("the model was trained without labels, so it has no classifier")
            }
            Self::NoSignal => f.write_str("the model was not trained on sound or a sensor's log"),
            Self::NoNovelty => f.write_str("the model has no novelty head"),
            Self::Unknown => f.write_str("unknown"),
            Self::NotTeachable => f.write_str("the model was not exported as teachable"),
            Self::NotFinite => f.write_str("a value is NaN or infinite"),
            Self::DamagedState(cause) => write!(f, "not a usable saved state: {cause}"),
            Self::OutOfOrder(rule) => f.write_str(rule),
            Self::UnknownSection(tag) => {
                write!(
                    f,
                    "the model has a part, \"{}\", that needs a newer STMG",
                    tag.escape_ascii()
                )
            }
        }
    }
}

impl core::error::Error for Error {}

impl Error {
    /// A chip saves the flash of the causes, which `stmg inspect` gives for the same file.
    pub(crate) const fn damaged(cause: &'static str) -> Self {
        Self::Damaged(if cfg!(target_os = "none") { "it is damaged" } else { cause })
    }
}

pub(crate) const fn check_length(
    buffer: &'static str,
    expected: usize,
    given: usize,
) -> Result<(), Error> {
    if expected == given { Ok(()) } else { Err(Error::Length { buffer, expected, given }) }
}

/// Returns [`Error::Setting`] unless the condition holds. A macro, so that it works in `const fn`.
///
/// After `EXPLAINS =>`, the words are kept only if that constant is true. Reading a file has no use
/// for them, and they would cost a chip 1.5 KB.
macro_rules! require {
    ($explains:ident => $condition:expr, $name:expr, $rule:expr) => {
        require!($condition, if $explains { $name } else { "" }, if $explains { $rule } else { "" })
    };
    ($condition:expr, $name:expr, $rule:expr) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Error::Setting { name: $name, rule: $rule });
        }
    };
}
pub(crate) use require;

/// The `?` that a `const fn` lacks.
macro_rules! const_try {
    ($result:expr) => {
        match $result {
            Ok(value) => value,
            Err(error) => return Err(error),
        }
    };
}
pub(crate) use const_try;

/// The same for an `Option`: it returns `None`, or else this error.
macro_rules! const_some {
    ($option:expr) => {
        match $option {
            Some(value) => value,
            None => return None,
        }
    };
    ($option:expr, $error:expr) => {
        match $option {
            Some(value) => value,
            None => return Err($error),
        }
    };
}
pub(crate) use const_some;
