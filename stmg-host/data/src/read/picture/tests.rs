use image::{GrayImage, RgbImage};

use super::*;
use crate::tests::Folder;

fn encoded(image: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    image.into().write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

fn open(bytes: &[u8]) -> Result<Shape, String> {
    Photo::open(&Folder::new().write("picture", bytes)).map(|photo| photo.shape)
}

#[test]
fn a_jpeg_opens_only_at_its_true_size() {
    let noise = RgbImage::from_fn(90, 70, |x, y| [x * y, x * x, 7 * y].map(|it| it as u8).into());
    for jpeg in [
        &encoded(noise, ImageFormat::Jpeg)[..],
        &encoded(GrayImage::new(90, 70), ImageFormat::Jpeg),
        include_bytes!("../../../../../fixtures/pictures/progressive.jpg"),
        include_bytes!("../../../../../fixtures/pictures/restarts.jpg"),
    ] {
        assert_eq!(open(jpeg).map(|shape| (shape.width, shape.height)), Ok((90, 70)));
        let at = jpeg.windows(2).position(|it| matches!(it, [0xff, 0xc0 | 0xc2])).unwrap() + 5;
        for size in [[9000, 9000], [700, 900], [86, 90], [70, 106], [54, 90], [70, 74]] {
            let mut damaged = jpeg.to_vec();
            damaged[at..][..4].copy_from_slice(&size.map(u16::to_be_bytes).concat());
            assert!(open(&damaged).unwrap_err().contains("is damaged"), "{size:?}");
        }
        let (body, end) = jpeg.split_at(jpeg.len() - 2);
        assert!(open(&[body, &[0; 3000], end].concat()).is_ok());
        assert!(open(&[jpeg, jpeg].concat()).is_ok());
        for at in 0..jpeg.len().min(700) {
            let mut changed = jpeg.to_vec();
            changed[at] ^= 0xff;
            let _ = [&changed, &jpeg[..at]].map(jpeg::belies_its_size);
        }
    }
}

#[test]
fn a_small_file_cannot_claim_a_vast_picture() {
    let with = |format, places: &[usize], side: &[u8]| {
        let mut bytes = encoded(RgbImage::new(1, 1), format);
        places.iter().for_each(|&at| bytes[at..][..side.len()].copy_from_slice(side));
        bytes
    };
    let side = 16_000_u16.to_le_bytes();
    for bytes in [
        with(ImageFormat::Gif, &[6, 8], &side),
        with(ImageFormat::Bmp, &[18, 22], &side),
        // Two sides of 14 bits.
        with(ImageFormat::WebP, &[21], &(15_999_u32 << 14 | 15_999).to_le_bytes()),
        b"P5 16000 16000 255 x".into(),
    ] {
        let error = heading(&Folder::new().write("a.png", bytes)).err().unwrap();
        assert!(error.contains("too few for a width of 16000"), "{error}");
    }
    let gif = with(ImageFormat::Gif, &[], &[]);
    let frame = gif.iter().position(|&byte| byte == b',').unwrap();
    let error = open(&with(ImageFormat::Gif, &[frame + 5, frame + 7], &side)).unwrap_err();
    assert!(error.contains("limit"), "{error}");
}

#[test]
fn the_most_compressible_pictures_are_within_the_bounds() {
    // The lengths of blank pictures of 8000 × 8000, as Pillow saves them at its best.
    use ImageFormat::{Gif, Jpeg, Png, Tiff, WebP};
    for (format, bytes) in [(Gif, 47_903), (Jpeg, 250_616), (Png, 7_840), (Tiff, 1_126), (WebP, 34)]
    {
        assert_eq!(check_claim(8000, 8000, Some(format), bytes), Ok(()));
    }
}
