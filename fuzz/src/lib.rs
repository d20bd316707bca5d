//! What the fuzz targets share: damage that gets past a checksum, and images in every layout.

mod version_1;

use stmg_core::{Image, Layout, Shape};
use stmg_generate::Choices;
pub use version_1::as_version_1;

const AWKWARD_FLOATS: [f32; 8] =
    [0.0, -0.0, 1e-42, 1e19, f32::MAX, f32::MIN, f32::INFINITY, f32::NAN];

/// Spends the remaining choices on edits, half of them in the first 256 bytes, where the sizes are.
pub fn damage(choices: &mut Choices, bytes: &mut [u8]) {
    while !choices.is_spent() {
        let near = usize::from(choices.byte());
        let at = if choices.flag() { near } else { near + 256 * usize::from(choices.byte()) };
        let at = at % bytes.len();
        match bytes[at & !3..].first_chunk_mut() {
            Some(word) if choices.flag() => *word = choices.one_of(&AWKWARD_FLOATS).to_le_bytes(),
            _ => bytes[at] = choices.byte(),
        }
    }
    repair_checksum(bytes);
}

/// Model files and saved states both end in the CRC-32 of what comes before.
pub fn repair_checksum(bytes: &mut [u8]) {
    if let Some((content, checksum)) = bytes.split_last_chunk_mut() {
        *checksum = crc32fast::hash(content).to_le_bytes();
    }
}

/// How to draw an image. It is chosen before the shape is known.
#[derive(Clone, Copy)]
pub struct Style {
    layout: Layout,
    row_padding: usize,
    /// `None` for bytes.
    scale: Option<f32>,
    /// The distance between the values that occur: 255 gives black and white, and 256 only black.
    step: i64,
}

impl Style {
    pub fn new(choices: &mut Choices) -> Self {
        Self {
            layout: choices.one_of(&[Layout::Interleaved, Layout::Planar]),
            row_padding: choices.from(0, 3),
            scale: choices.one_of(&[None, None, Some(1.0), Some(-1e-30), Some(1e17), Some(1e36)]),
            step: choices.one_of(&[1, 1, 255, 256]),
        }
    }

    pub fn with_image<R>(self, shape: Shape, seed: u64, take: impl FnOnce(Image) -> R) -> R {
        let (rows, row) = match self.layout {
            Layout::Planar => (shape.height * shape.channels, shape.width),
            _ => (shape.height, shape.width * shape.channels),
        };
        let (stride, choices) = (row + self.row_padding, &mut Choices::new(&[], seed));
        let value = |_| (choices.random(0, 255 / self.step) * self.step) as u8;
        let bytes: Vec<_> = (0..rows * stride).map(value).collect();
        let scale = self.scale.unwrap_or(1.0);
        let floats: Vec<_> = bytes.iter().map(|&byte| f32::from(byte) * scale).collect();
        let image = match self.scale {
            None => Image::with_row_stride(&bytes[..], shape, self.layout, stride),
            Some(_) => Image::with_row_stride(&floats[..], shape, self.layout, stride),
        };
        take(image.expect("the buffer has the image's size"))
    }
}
