//! Figures and pictures as the page writes them.

use base64::prelude::{BASE64_STANDARD, Engine};
use image::RgbImage;
use maud::{Markup, html};

use crate::model::picture::png;

/// A part of the page, with a line in the table of contents.
pub(super) struct Section {
    pub title: &'static str,
    pub body: Markup,
}

impl Section {
    pub fn new(title: &'static str, body: Markup) -> Self {
        Self { title, body }
    }

    pub fn id(&self) -> String {
        self.title.to_lowercase().replace(' ', "-")
    }
}

/// A file's name, cut at its start where it is too long.
pub(super) fn file(name: &str) -> Markup {
    html! { small.file title=(name) { bdi { (name) } } }
}

/// A path that may wrap between its parts.
pub(super) fn path(text: &str) -> Markup {
    html! { bdi { @for part in text.split_inclusive(['/', '\\', '_']) { (part) wbr; } } }
}

/// Three digits of a value on any scale.
pub(super) fn brief(value: f64) -> String {
    match value.abs() {
        0.0 => "0".into(),
        ..1e-3 | 1e7.. => format!("{value:.1e}"),
        size => format!("{value:.*}", (2.0 - size.log10().floor()).max(0.0) as usize),
    }
}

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
