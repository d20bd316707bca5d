use std::io::Cursor;

use image::{DynamicImage, ImageEncoder, ImageFormat, Rgb, RgbImage, Rgba, RgbaImage};

use stmg_core::{Resize, Shape};

use crate::open_test;
use crate::tests::{Folder, assert_fails, names, pixels};
use crate::{OpenOptions, Pixels};

fn encoded(image: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    image.into().write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

fn flat(height: u32, width: u32, colour: [u8; 3]) -> Vec<u8> {
    encoded(RgbImage::from_pixel(width, height, Rgb(colour)), ImageFormat::Png)
}

fn ramp() -> RgbImage {
    RgbImage::from_fn(24, 16, |x, y| Rgb([x as u8 * 10, y as u8 * 15, 99]))
}

fn folder_of(files: &[&str]) -> Folder {
    let folder = Folder::new();
    for file in files {
        folder.write(file, flat(2, 2, [200, 0, 0]));
    }
    folder
}

#[test]
fn every_format_and_depth_gives_the_same_pixels_under_any_name() {
    use ImageFormat::{Bmp, Png, Pnm, Tiff, WebP};
    let folder = Folder::new();
    let deep = DynamicImage::from(ramp()).into_rgba16();
    let files = [Bmp, Png, Pnm, Tiff, WebP].map(|format| encoded(ramp(), format));
    for bytes in files.iter().chain([&encoded(deep, Png)]) {
        for name in ["wrong.jpg", "nameless", "frame.bin"] {
            let dataset = folder.open(name, bytes).unwrap();
            assert_eq!(
                (dataset.shape(), dataset.resize()),
                (Shape::new(16, 24, 3), Resize::Stretch)
            );
            assert_eq!(pixels(&dataset), Pixels::U8(ramp().into_raw()));
        }
    }
}

#[test]
fn a_photo_is_turned_upright() {
    let turn_right = b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0\x06\0\0\0\0\0\0\0";
    let mut bytes = Vec::new();
    let mut encoder = image::codecs::jpeg::JpegEncoder::new_with_quality(&mut bytes, 100);
    encoder.set_exif_metadata(turn_right.to_vec()).unwrap();
    image::imageops::rotate270(&ramp()).write_with_encoder(encoder).unwrap();
    let folder = Folder::new();
    let dataset = folder.open("a.jpg", bytes).unwrap();
    let Pixels::U8(values) = pixels(&dataset) else { panic!() };
    assert_eq!(dataset.shape(), Shape::new(16, 24, 3));
    assert!(values.iter().zip(ramp().iter()).all(|(a, b)| a.abs_diff(*b) < 6));
}

#[test]
fn what_is_transparent_is_white() {
    let image = RgbaImage::from_fn(2, 1, |x, _| Rgba([10, 200, 30, 255 * x as u8]));
    let folder = Folder::new();
    let dataset = folder.open("a.png", encoded(image, ImageFormat::Png)).unwrap();
    assert_eq!(pixels(&dataset), Pixels::U8(vec![255, 255, 255, 10, 200, 30]));
}

#[test]
fn there_is_one_channel_only_if_all_are_grey() {
    let folder = Folder::new();
    folder.write("a.png", flat(1, 1, [77; 3]));
    folder.write("b.pgm", b"P5 1 1 255 \x09");
    assert_eq!(pixels(&folder.splits().unwrap().train), Pixels::U8(vec![77, 9]));
    folder.write("c.png", flat(1, 1, [1, 2, 30]));
    assert_eq!(
        pixels(&folder.splits().unwrap().train),
        Pixels::U8(vec![77, 77, 77, 9, 9, 9, 1, 2, 30])
    );
}

#[test]
fn photos_always_fit_a_model() {
    let folder = Folder::new();
    let file = folder.write("a.png", flat(9, 30, [255, 0, 0]));
    let fit = |shape| {
        open_test(&file, &OpenOptions { fit: Some((shape, Resize::None)), ..Default::default() })
    };
    assert_fails(fit(Shape::new(2, 2, 1)), &["a.png", "crop"]);
    let grey = fit(Shape::new(3, 10, 1)).unwrap();
    assert_eq!(pixels(&grey), Pixels::U8(vec![76; 30]));
    assert_fails(fit(Shape::new(1, 1, 20)), &["does not fit"]);
}

#[test]
fn litter_and_empty_classes_change_nothing() {
    let folder = folder_of(&[
        "Train/猫/b.PNG",
        "Train/猫/deeper/a.png",
        "Train/dog/a.png",
        "Train/dog/@eaDir/a.png/thumb.jpg",
        "Train/.ipynb_checkpoints/a.png",
        "Train/__MACOSX/dog/a.png",
        "test/猫/a.png",
        "preview.png",
    ]);
    for litter in ["dog/._a.png", "dog/.DS_Store", "dog/Thumbs.db", "ant/notes.txt", "P1"] {
        folder.write(&format!("Train/{litter}"), "BMW owners sent these");
    }
    let splits = folder.splits().unwrap();
    assert_eq!(splits.train.labels().unwrap().classes(), ["dog", "猫"]);
    assert_eq!(names(&splits.train), ["dog", "猫", "猫"]);
    assert!(splits.train.sample_name(1).ends_with("b.PNG"));
    assert_eq!(names(&splits.test.unwrap()), ["猫"]);
}

#[test]
fn layouts_are_told_apart() {
    let vehicles = folder_of(&["bus/a.png", "train/a.png"]).splits().unwrap();
    assert_eq!(names(&vehicles.train), ["bus", "train"]);
    let wrapped = folder_of(&["set/train/a/a.png", "set/val/b/a.png"]).splits().unwrap();
    assert_eq!(names(&wrapped.test.unwrap()), ["b"]);
    let partly = folder_of(&["a/a.png", "b/a.png", "Unlabeled/a.png"]).splits().unwrap();
    assert_eq!(names(&partly.train), ["a", "b"]);
    let flat = folder_of(&["a.png", "b.png", "more/c.png"]).splits().unwrap().train;
    assert_eq!((flat.len(), flat.labels()), (3, None));
    assert_fails(folder_of(&["a/a.png", "b/b.png", "odd.png"]).splits(), &["odd.png", "no class"]);
    assert_fails(folder_of(&[".hidden.png"]).splits(), &["holds no data"]);
}

#[test]
fn every_undecodable_image_is_named() {
    let folder = folder_of(&["good.png"]);
    folder.write("phone.jpg", b"\0\0\0\x18ftypheic\0\0\0\0");
    folder.write("page.png", "<html>");
    folder.write("nothing.gif", "");
    folder.write("vast.pgm", "P5 60000 60000 255 ");
    assert_fails(
        folder.splits(),
        &["phone.jpg: is HEIC", "page.png", "nothing.gif", "vast.pgm", "limit"],
    );

    for format in [ImageFormat::Jpeg, ImageFormat::Png] {
        let whole = encoded(ramp(), format);
        let cut = folder.open("cut", &whole[..whole.len() - 30]);
        assert_fails(cut.and_then(|dataset| dataset.read(0..1)), &["cut: cannot be decoded"]);
    }
}
