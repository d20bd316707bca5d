//! What each dimension of an array means.

/// The positions of an array's samples, rows, columns and channels among its dimensions.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Axes {
    /// The first dimension or the last.
    pub samples: usize,
    /// Rows, columns and channels. An absent one has the size 1.
    pub within: [Option<usize>; 3],
    rank: usize,
}

impl Axes {
    /// From letters such as `nhwc`. Time runs along a row, and a vector is one of channels.
    pub fn parse(letters: &str) -> Result<Self, String> {
        let wrong = || {
            format!(
                "{letters:?} must have a letter for each dimension, as in nhwc, nchw, nhw, ntc or \
                 nct: n for the samples, first or last; h, w and c for height, width and channels; \
                 t for time"
            )
        };
        let (mut places, rank) = ([None; 4], letters.len());
        for (at, letter) in letters.to_ascii_lowercase().chars().enumerate() {
            let axis = ["n", "h", "wt", "cd"].iter().position(|names| names.contains(letter));
            if places[axis.ok_or_else(wrong)?].replace(at).is_some() {
                return Err(wrong());
            }
        }
        let [samples, within @ ..] = places;
        let samples = samples.filter(|&at| rank > 1 && (at == 0 || at + 1 == rank));
        Ok(Self { samples: samples.ok_or_else(wrong)?, within, rank })
    }

    /// Samples first, then rows and columns, and channels last unless only the first can be them.
    pub fn usual(dimensions: &[u64]) -> Result<Self, String> {
        match dimensions {
            [] => Err("holds a single value, not an array".into()),
            [_] => Ok(Self { samples: 0, within: [None; 3], rank: 1 }),
            _ => Self::parse(Self::usual_letters(dimensions)?),
        }
    }

    pub fn usual_letters(dimensions: &[u64]) -> Result<&'static str, String> {
        match dimensions {
            [_, _] => Ok("nc"),
            [_, _, _] => Ok("nhw"),
            [_, 1..=4, (5..), (5..)] => Ok("nchw"),
            [_, _, _, _] => Ok("nhwc"),
            _ => Err(format!("has the shape {dimensions:?}, but at most 4 dimensions are read")),
        }
    }

    /// The axes that `letters` name, if there is a letter for each dimension.
    pub fn of(dimensions: &[u64], letters: &str) -> Result<Self, String> {
        let axes = Self::parse(letters)?;
        if axes.rank != dimensions.len() {
            let letters = axes.rank;
            return Err(format!(
                "has the shape {dimensions:?}, but `layout` has {letters} letters"
            ));
        }
        Ok(axes)
    }
}
