//! Figures and pictures as the page writes them.

use base64::prelude::{BASE64_STANDARD, Engine};
use image::RgbImage;
use maud::{Markup, html};

use crate::model::picture::png;

pub(super) fn tile(title: &str, figure: &str, detail: &str) -> Markup {
    html! { div { small { (title) } b { (figure) } small { (detail) } } }
}

pub(super) fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

/// A whole number with commas between its thousands.
pub(super) fn grouped(number: impl ToString) -> String {
    let mut text = number.to_string();
    for at in (1..text.len()).rev().skip(2).step_by(3) {
        text.insert(at, ',');
    }
    text
}

pub(super) fn data_url(picture: &RgbImage) -> String {
    format!("data:image/png;base64,{}", BASE64_STANDARD.encode(png(picture)))
}

#[cfg(test)]
#[test]
fn thousands_are_grouped() {
    assert_eq!([0, 999, 1000, 123_456_789].map(grouped), ["0", "999", "1,000", "123,456,789"]);
}
