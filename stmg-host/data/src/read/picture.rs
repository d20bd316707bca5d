//! One image file, as a viewer shows it.

mod jpeg;
mod memory;
#[cfg(test)]
mod tests;

use std::fs::{self, File};
use std::io::{BufReader, Cursor};
use std::path::Path;

use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, Limits};
use stmg_core::Shape;
use tiff::decoder::{Decoder as TiffDecoder, DecodingResult};

use super::name::{has_extension, head};
use crate::limits::{PHOTO_BYTES, PHOTO_PIXELS};
use crate::{Depth, Pixels};
use memory::Reservation;

const READABLE: &str = "bmp gif jfif jpe jpeg jpg pam pbm pgm png pnm ppm tif tiff webp";
const UNREADABLE: &str = "avif exr hdr heic heif j2k jp2 jxl qoi tga";
/// These start like TIFF, but what a TIFF decoder finds in them is a thumbnail.
const CAMERA_RAW: &str = "arw cr2 cr3 dng nef orf pef raf rw2 srw";
/// Lossy formats leave grey pixels this far from grey.
const GREY_TOLERANCE: u8 = 2;
/// A file of any length may have this many pixels: a GIF's first frame need not fill its screen.
const FEW_PIXELS: u64 = 1 << 22;
/// WebP and TIFF can hold a blank picture of any size in a few bytes. This is how large it may be.
const BLANK_PIXELS: u64 = 1 << 26;

fn is_heif(head: &[u8]) -> bool {
    let brands: [&[u8]; 4] = [b"ftyphei", b"ftyphev", b"ftypmif1", b"ftypavi"];
    head.get(4..).is_some_and(|rest| brands.iter().any(|brand| rest.starts_with(brand)))
}

/// Whether a file's name or content says that it is an image, readable or not.
pub fn is_image(path: &Path) -> bool {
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
    let (format, mut limits) = (reader.format(), Limits::default());
    limits.max_alloc = Some(PHOTO_BYTES);
    reader.limits(limits.clone());
    let mut decoder = reader.into_decoder().map_err(explain)?;
    let (width, height) = decoder.dimensions();
    check_size(width, height)?;
    check_claim(width, height, format, metadata.len())?;
    if format == Some(ImageFormat::Gif) {
        // A frame states a size of its own, which may be past the screen's.
        limits.max_alloc = Some(decoder.total_bytes().max(4 * FEW_PIXELS));
        decoder.set_limits(limits).map_err(explain)?;
    }
    if decoder.total_bytes() > PHOTO_BYTES { Err(too_large) } else { Ok(decoder) }
}

fn check_size(width: u32, height: u32) -> Result<(), String> {
    match u64::from(width) * u64::from(height) {
        0 => Err("has no pixels".into()),
        1..=PHOTO_PIXELS => Ok(()),
        _ => Err(format!(
            "is {width} pixels wide and {height} high, past the limit of {PHOTO_PIXELS}"
        )),
    }
}

/// Refuses a file that could not hold its pixels even at its format's best compression.
fn check_claim(
    width: u32,
    height: u32,
    format: Option<ImageFormat>,
    bytes: u64,
) -> Result<(), String> {
    // Deflate shrinks by 1032 at most, and a byte has up to 8 pixels.
    let deflated = 8 * 1032 * bytes;
    let most = match format {
        Some(ImageFormat::Pnm) => 8 * bytes,
        // A run of 255 pixels takes two bytes.
        Some(ImageFormat::Bmp) => 128 * bytes,
        // A block of 8 × 8 takes a bit at least.
        Some(ImageFormat::Jpeg) => 512 * bytes,
        // A code of 12 bits stands for up to 4096 pixels.
        Some(ImageFormat::Gif) => 2731 * bytes,
        Some(ImageFormat::Png) => deflated,
        _ => deflated.max(BLANK_PIXELS),
    };
    if u64::from(width) * u64::from(height) > most.max(FEW_PIXELS) {
        return Err(format!(
            "is damaged or truncated: {bytes} bytes are too few for a width of {width} and a height of {height}"
        ));
    }
    Ok(())
}

/// A grey TIFF of floats or wide integers, as thermal cameras write. `image` has no such pixels.
fn measurements(path: &Path) -> Option<(TiffDecoder<BufReader<File>>, Shape)> {
    let file = File::open(path).ok()?;
    let bytes = file.metadata().ok()?.len().min(PHOTO_BYTES);
    let mut decoder = TiffDecoder::new(BufReader::new(file)).ok()?;
    let is_signed = decoder.find_tag_unsigned(tiff::tags::Tag::SampleFormat).ok()? > Some(1_u16);
    let tiff::ColorType::Gray(bits) = decoder.colortype().ok()? else { return None };
    let (width, height) = decoder.dimensions().ok()?;
    let suits = (bits > 16 || is_signed) && !has_extension(path, CAMERA_RAW);
    let size =
        check_size(width, height).and(check_claim(width, height, Some(ImageFormat::Tiff), bytes));
    (suits && size.is_ok()).then(|| (decoder, Shape::new(height as usize, width as usize, 1)))
}

/// What a file's header says.
#[derive(Clone, Copy)]
pub struct Heading {
    /// The upright height and width.
    pub size: (usize, usize),
    pub is_deep: bool,
    /// Whether its pixels can hold colour.
    pub has_colour: bool,
}

pub fn heading(path: &Path) -> Result<Heading, String> {
    use Orientation::{Rotate90, Rotate90FlipH, Rotate270, Rotate270FlipH};
    if let Some((_, shape)) = measurements(path) {
        return Ok(Heading { size: (shape.height, shape.width), is_deep: true, has_colour: false });
    }
    let mut decoder = decoder(path)?;
    let ((width, height), colour) = (decoder.dimensions(), decoder.color_type());
    let size = match decoder.orientation() {
        Ok(Rotate90 | Rotate270 | Rotate90FlipH | Rotate270FlipH) => {
            (width as usize, height as usize)
        }
        _ => (height as usize, width as usize),
    };
    let is_deep = colour.bytes_per_pixel() > colour.channel_count();
    Ok(Heading { size, is_deep, has_colour: colour.has_color() })
}

/// A JPEG that lacks nothing but its end marker looks the same whatever follows it.
fn without_end_marker(bytes: &[u8]) -> Option<DynamicImage> {
    let [plain, padded] = [&[][..], &[0x55; 256]].map(|padding| {
        let whole = Cursor::new([bytes, padding, &jpeg::END_OF_IMAGE].concat());
        ImageReader::with_format(whole, ImageFormat::Jpeg).decode().ok()
    });
    plain.filter(|plain| Some(plain) == padded.as_ref())
}

/// The most that opening a picture holds at once.
fn working_bytes(decoder: &impl ImageDecoder) -> u64 {
    let colour = decoder.color_type();
    // Beside the pixels: a progressive JPEG's coefficients, at twice their size, or else a turned or
    // blended copy. Deep pixels become floats before they are blended.
    let copies = if colour.bytes_per_pixel() > colour.channel_count() { 6 } else { 3 };
    copies * decoder.total_bytes()
}

/// An upright, opaque image of grey or RGB.
pub struct Photo {
    pub shape: Shape,
    pub depth: Depth,
    /// Bytes just where the depth is a byte.
    pub values: Pixels,
}

impl Photo {
    pub fn open(path: &Path) -> Result<Self, String> {
        if let Some((decoder, shape)) = measurements(path) {
            // Up to 8 bytes for a pixel as it is stored, and 4 as a float.
            let _memory = Reservation::of(12 * shape.values() as u64)?;
            return Self::of_measurements(decoder, shape);
        }
        let mut decoder = decoder(path)?;
        let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
        let is_jpeg = head(path).is_ok_and(|head| head.starts_with(&[0xff, 0xd8]));
        let length = fs::metadata(path).map_or(0, |it| it.len());
        let _memory = Reservation::of(working_bytes(&decoder) + 2 * length)?;
        let jpeg =
            is_jpeg.then(|| fs::read(path)).transpose().map_err(|cause| cause.to_string())?;
        let is_cut = jpeg.as_deref().is_some_and(jpeg::lacks_end_marker);
        let mut image = match jpeg {
            Some(bytes) if is_cut => without_end_marker(&bytes)
                .filter(|_| !jpeg::belies_its_size(&bytes))
                .ok_or("cannot be decoded: the JPEG data is truncated")?,
            Some(bytes) if jpeg::belies_its_size(&bytes) => {
                let (width, height) = decoder.dimensions();
                return Err(format!(
                    "is damaged: its data is not that of the width of {width} and the height of {height} that it states"
                ));
            }
            _ => DynamicImage::from_decoder(decoder).map_err(explain)?,
        };
        image.apply_orientation(orientation);
        Ok(Self::of(image))
    }

    fn of(image: DynamicImage) -> Self {
        let colour = image.color();
        let channels = if colour.has_color() { 3 } else { 1 };
        let shape = Shape::new(image.height() as usize, image.width() as usize, channels);
        let deep = |depth: Depth, values: Vec<f32>| {
            let values = if colour.has_alpha() {
                let blend = |pixel: &[f32]| {
                    let (white, opacity) = (depth.white(), pixel[channels] / depth.white());
                    Vec::from_iter(pixel[..channels].iter().map(|x| white + (x - white) * opacity))
                };
                values.chunks_exact(channels + 1).flat_map(blend).collect()
            } else {
                values
            };
            Self { shape, depth, values: Pixels::F32(values) }
        };
        let bytes = image.as_bytes();
        match colour.bytes_per_pixel() / colour.channel_count() {
            // Bytes that were saved in 16 bits have each half the same.
            2 if bytes.as_chunks().0.iter().any(|[low, high]| low != high) => {
                let counts = bytes.as_chunks().0.iter().copied().map(u16::from_ne_bytes);
                return deep(Depth::Sixteen, counts.map(f32::from).collect());
            }
            4 => {
                let floats = bytes.as_chunks().0.iter().copied().map(f32::from_ne_bytes);
                return deep(Depth::Float, floats.collect());
            }
            _ => {}
        }
        let values = match (colour.has_color(), colour.has_alpha()) {
            (false, false) => image.into_luma8().into_raw(),
            (true, false) => image.into_rgb8().into_raw(),
            (false, true) => on_white::<2>(&image.into_luma_alpha8()),
            (true, true) => on_white::<4>(&image.into_rgba8()),
        };
        Self { shape, depth: Depth::Byte, values: Pixels::U8(values) }
    }

    fn of_measurements(
        mut decoder: TiffDecoder<BufReader<File>>,
        shape: Shape,
    ) -> Result<Self, String> {
        let read = decoder.read_image().map_err(|cause| format!("cannot be decoded: {cause}"))?;
        let values: Vec<f32> = match read {
            DecodingResult::F32(values) => values,
            DecodingResult::F64(values) => values.into_iter().map(|x| x as f32).collect(),
            DecodingResult::F16(values) => values.into_iter().map(f32::from).collect(),
            DecodingResult::U32(values) => values.into_iter().map(|x| x as f32).collect(),
            DecodingResult::I32(values) => values.into_iter().map(|x| x as f32).collect(),
            DecodingResult::I16(values) => values.into_iter().map(f32::from).collect(),
            DecodingResult::I8(values) => values.into_iter().map(f32::from).collect(),
            _ => return Err("cannot be decoded: its pixels are 64-bit integers".into()),
        };
        Ok(Self { shape, depth: Depth::Float, values: Pixels::F32(values) })
    }

    pub fn is_grey(&self) -> bool {
        let is_grey = |&[r, g, b]: &[u8; 3]| r.abs_diff(g).max(b.abs_diff(g)) <= GREY_TOLERANCE;
        match &self.values {
            _ if self.shape.channels == 1 => true,
            Pixels::U8(values) => values.as_chunks().0.iter().all(is_grey),
            Pixels::F32(values) => values.as_chunks().0.iter().all(|[r, g, b]| r == g && g == b),
        }
    }

    /// Its values on the scale of another depth.
    pub fn floats(self, depth: Depth) -> Vec<f32> {
        let factor = depth.white() / self.depth.white();
        self.values.into_floats().into_iter().map(|x| x * factor).collect()
    }

    pub fn bytes(self) -> Vec<u8> {
        match self.values {
            Pixels::U8(values) => values,
            _ => self.floats(Depth::Byte).into_iter().map(|x| (x + 0.5) as u8).collect(),
        }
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
