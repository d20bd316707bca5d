//! One image file, as a viewer shows it.

use std::fs::{self, File};
use std::io::BufReader;
use std::path::Path;

use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, Limits};
use stmg_core::Shape;

use crate::data::formats::head;
use crate::data::limits::{PHOTO_BYTES, PHOTO_PIXELS};

const READABLE: &str = "bmp gif jfif jpe jpeg jpg pam pbm pgm png pnm ppm tif tiff webp";
const UNREADABLE: &str = "avif exr hdr heic heif j2k jp2 jxl qoi tga";
/// These start like TIFF, but what a TIFF decoder finds in them is a thumbnail.
const CAMERA_RAW: &str = "arw cr2 cr3 dng nef orf pef raf rw2 srw";
/// Lossy formats leave grey pixels this far from grey.
const GREY_TOLERANCE: u8 = 2;

fn has_extension(path: &Path, list: &str) -> bool {
    path.extension()
        .is_some_and(|own| list.split(' ').any(|listed| own.eq_ignore_ascii_case(listed)))
}

fn is_heif(head: &[u8]) -> bool {
    let brands: [&[u8]; 4] = [b"ftyphei", b"ftyphev", b"ftypmif1", b"ftypavi"];
    head.get(4..).is_some_and(|rest| brands.iter().any(|brand| rest.starts_with(brand)))
}

/// Whether a file's name or content says that it is an image, readable or not.
pub(in crate::data::formats) fn is_image(path: &Path) -> bool {
    use ImageFormat::{Bmp, Gif, Jpeg, Png, Pnm, Tiff, WebP};
    if [READABLE, UNREADABLE, CAMERA_RAW].iter().any(|list| has_extension(path, list)) {
        return true;
    }
    let Some(Ok(head)) = path.is_file().then(|| head(path)) else { return false };
    match image::guess_format(&head) {
        Ok(Gif | Jpeg | Png | Tiff | WebP) => true,
        // Their signatures are two letters, which a note can start with too.
        Ok(Bmp | Pnm) => decoder(path).is_ok(),
        _ => is_heif(&head),
    }
}

fn explain(error: ImageError) -> String {
    format!("cannot be decoded: {}", error.to_string().trim())
}

fn decoder(path: &Path) -> Result<impl ImageDecoder + use<>, String> {
    let metadata = fs::metadata(path).map_err(|cause| cause.to_string())?;
    if metadata.len() == 0 {
        return Err("is empty".into());
    }
    let too_large = format!("is past the limit of {} GiB for an image", PHOTO_BYTES >> 30);
    if metadata.len() > PHOTO_BYTES {
        return Err(too_large);
    }
    let file = File::open(path).map_err(|cause| cause.to_string())?;
    let reader = ImageReader::new(BufReader::new(file)).with_guessed_format();
    let mut reader = reader.map_err(|cause| cause.to_string())?;
    if has_extension(path, CAMERA_RAW)
        || !reader.format().is_some_and(|format| format.reading_enabled())
    {
        return Err(if head(path).is_ok_and(|head| is_heif(&head)) {
            "is HEIC or AVIF, which cannot be decoded; convert it to JPEG or PNG".into()
        } else {
            "cannot be decoded: it is not JPEG, PNG, GIF, BMP, TIFF, WebP or PNM".into()
        });
    }
    let mut limits = Limits::default();
    limits.max_alloc = Some(PHOTO_BYTES);
    reader.limits(limits);
    let decoder = reader.into_decoder().map_err(explain)?;
    let (width, height) = decoder.dimensions();
    match u64::from(width) * u64::from(height) {
        0 => Err("has no pixels".into()),
        1..=PHOTO_PIXELS if decoder.total_bytes() > PHOTO_BYTES => Err(too_large),
        1..=PHOTO_PIXELS => Ok(decoder),
        _ => Err(format!("is {width} × {height} pixels, past the limit of {PHOTO_PIXELS}")),
    }
}

/// The upright height and width, from the header alone.
pub(super) fn size(path: &Path) -> Result<(usize, usize), String> {
    use Orientation::{Rotate90, Rotate90FlipH, Rotate270, Rotate270FlipH};
    let mut decoder = decoder(path)?;
    let (width, height) = decoder.dimensions();
    Ok(match decoder.orientation() {
        Ok(Rotate90 | Rotate270 | Rotate90FlipH | Rotate270FlipH) => {
            (width as usize, height as usize)
        }
        _ => (height as usize, width as usize),
    })
}

/// The JPEG decoder paints the missing part of a cut-off file grey, without an error.
fn is_cut_jpeg(bytes: &[u8]) -> bool {
    const START_OF_SCAN: u8 = 0xda;
    const END_OF_IMAGE: [u8; 2] = [0xff, 0xd9];
    // Segments are skipped whole, because a thumbnail in one has an end marker of its own.
    let mut rest = &bytes[2.min(bytes.len())..];
    while let [0xff, marker, high, low, ..] = *rest
        && marker != START_OF_SCAN
    {
        let length =
            if marker == 0xff { 1 } else { 2 + usize::from(u16::from_be_bytes([high, low])) };
        rest = rest.get(length..).unwrap_or_default();
    }
    !rest.windows(2).rev().any(|pair| pair == END_OF_IMAGE)
}

/// An upright, opaque image of 8-bit grey or RGB.
pub(super) struct Photo {
    pub shape: Shape,
    pub values: Vec<u8>,
}

impl Photo {
    pub fn open(path: &Path) -> Result<Self, String> {
        let mut decoder = decoder(path)?;
        let is_jpeg = head(path).is_ok_and(|head| head.starts_with(&[0xff, 0xd8]));
        if is_jpeg && fs::read(path).is_ok_and(|bytes| is_cut_jpeg(&bytes)) {
            return Err("cannot be decoded: the JPEG data is truncated".into());
        }
        let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
        let mut image = DynamicImage::from_decoder(decoder).map_err(explain)?;
        image.apply_orientation(orientation);

        let colour = image.color();
        let channels = if colour.has_color() { 3 } else { 1 };
        let shape = Shape::new(image.height() as usize, image.width() as usize, channels);
        let values = match (colour.has_color(), colour.has_alpha()) {
            (false, false) => image.into_luma8().into_raw(),
            (true, false) => image.into_rgb8().into_raw(),
            (false, true) => on_white::<2>(&image.into_luma_alpha8()),
            (true, true) => on_white::<4>(&image.into_rgba8()),
        };
        Ok(Self { shape, values })
    }

    pub fn is_grey(&self) -> bool {
        let is_grey = |&[r, g, b]: &[u8; 3]| r.abs_diff(g).max(b.abs_diff(g)) <= GREY_TOLERANCE;
        self.shape.channels == 1 || self.values.as_chunks().0.iter().all(is_grey)
    }
}

fn on_white<const N: usize>(values: &[u8]) -> Vec<u8> {
    let mut opaque = Vec::with_capacity(values.len() / N * (N - 1));
    for pixel in values.as_chunks::<N>().0 {
        let alpha = u32::from(pixel[N - 1]);
        let blend = |&value: &u8| 255 - ((u32::from(255 - value) * alpha + 127) / 255) as u8;
        opaque.extend(pixel[..N - 1].iter().map(blend));
    }
    opaque
}
