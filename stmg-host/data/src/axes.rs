//! What each dimension of an array means.

/// The positions of an array's samples, rows, columns and channels among its dimensions.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Axes {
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

    /// A warning where channels that are taken to come last may well come first.
    pub fn doubt(dimensions: &[u64]) -> Option<String> {
        let &[_, first, middle, last] = dimensions else { return None };
        let is_thin = (2..=4).contains(&first) && middle > 4 && (2..=4).contains(&last);
        (is_thin || first > 4 && first < last && middle > 4).then(|| {
            format!(
                "has the shape {dimensions:?}, and is read as having {last} channels. If it has \
                 {first}, set `layout` to nchw; nhwc says that this is right"
            )
        })
    }

    /// The axes that `layout` names, or else the usual ones for these dimensions.
    pub fn of(dimensions: &[u64], layout: Option<&str>) -> Result<Self, String> {
        let axes = match (layout, dimensions) {
            (Some(letters), _) => Self::parse(letters)?,
            (_, []) => return Err("holds a single value, not an array".into()),
            (_, [_]) => Self { samples: 0, within: [None; 3], rank: 1 },
            (_, [_, _]) => Self::parse("nc")?,
            (_, [_, _, _]) => Self::parse("nhw")?,
            (_, [_, 1..=4, (5..), (5..)]) => Self::parse("nchw")?,
            (_, [_, _, _, _]) => Self::parse("nhwc")?,
            _ => {
                return Err(format!(
                    "has the shape {dimensions:?}, but at most 4 dimensions are read"
                ));
            }
        };
        if axes.rank != dimensions.len() {
            let letters = axes.rank;
            return Err(format!(
                "has the shape {dimensions:?}, but `layout` has {letters} letters"
            ));
        }
        Ok(axes)
    }
}

#[cfg(test)]
#[test]
fn only_a_shape_that_could_be_either_is_doubted() {
    let shapes = [[9, 8, 24, 24], [9, 4, 24, 4], [9, 24, 24, 8], [9, 3, 24, 24], [9, 8, 8, 8]];
    assert_eq!(shapes.map(|it| Axes::doubt(&it).is_some()), [true, true, false, false, false]);
}
