//! What each dimension of an array is.

use crate::options::OpenOptions;
use crate::read::axes::Axes;

/// A picture is never this thin: up to so many channels, and so many times as long.
const MOST_SENSORS: u64 = 12;
const LONGER: u64 = 8;

/// The letters that the user gave, those that fit the model, or the only ones that make sense.
pub fn letters<'a>(dimensions: &[u64], options: &'a OpenOptions) -> Result<&'a str, String> {
    if let [count] = dimensions {
        return Err(format!(
            "has one dimension, like labels; if it is one sample, reshape it to (1, {count})"
        ));
    } else if let Some(letters) = &options.layout {
        return Ok(letters);
    }
    let usual = Axes::usual(dimensions).and(Axes::usual_letters(dimensions))?;
    let wanted = options.expected.cut.map(|cut| cut.signal.channels as u64);
    let is_series = |time: u64, channels: u64| {
        channels <= MOST_SENSORS && time >= LONGER * channels && options.size.is_none()
    };
    match (dimensions, options.fit) {
        (&[_, time, channels], None) if is_series(time, channels) => Ok("ntc"),
        (&[_, channels, time], None) if is_series(time, channels) => Ok("nct"),
        (&[_, first, last], _) if wanted == Some(first) && wanted != Some(last) => Ok("nct"),
        (&[_, first, _, last], Some((shape, _))) => {
            match [first, last].map(|size| size == shape.channels as u64) {
                [true, false] => Ok("nchw"),
                [false, true] => Ok("nhwc"),
                _ => Ok(usual),
            }
        }
        (&[_, first, middle, last], None)
            if usual == "nhwc" && !are_channels_last([first, middle, last]) =>
        {
            Err(format!(
                "has the shape {dimensions:?}, whose channels may come first or last; give `layout` \
             nchw if there are {first}, or nhwc if there are {last}"
            ))
        }
        _ => Ok(usual),
    }
}

fn are_channels_last([first, middle, last]: [u64; 3]) -> bool {
    let is_thin = (2..=4).contains(&first) && middle > 4 && (2..=4).contains(&last);
    !is_thin && (last <= first || first == 1 || first == middle || last <= 4)
}

#[cfg(test)]
#[test]
fn only_a_shape_that_could_be_either_is_refused() {
    let options = OpenOptions::default();
    let shapes = [
        [9, 8, 24, 24],
        [9, 4, 24, 4],
        [32, 32, 3, 900],
        [9, 24, 24, 8],
        [9, 3, 24, 24],
        [9, 8, 8, 8],
    ];
    let found = shapes.map(|shape| letters(&shape, &options).ok());
    assert_eq!(found, [None, None, None, Some("nhwc"), Some("nchw"), Some("nhwc")]);
}

#[cfg(test)]
#[test]
fn a_long_thin_array_runs_in_time() {
    let options = OpenOptions::default();
    let found = [[9, 128, 3], [9, 6, 128], [9, 32, 8]].map(|shape| letters(&shape, &options).ok());
    assert_eq!(found, [Some("ntc"), Some("nct"), Some("nhw")]);
}
