//! A camera's frame becomes the input that the same picture in a file does.

use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use stmg_core::{Frame, PixelFormat, Resize, Resizer, Shape};
use stmg_host::data::{self, OpenOptions, Pixels};

use crate::support::Folder;

#[test]
fn frames_are_cropped_and_resized_as_photos_are() {
    let (folder, mut random) = (Folder::new(), Xoshiro256PlusPlus::seed_from_u64(1));
    let sizes = [(160, 120), (33, 71), (32, 32), (9, 20), (1, 1), (700, 30)];
    let inputs = [Shape::new(32, 32, 3), Shape::new(12, 25, 3), Shape::new(20, 7, 1)];
    for (width, height) in sizes {
        let pixels: Vec<u8> = (0..3 * width * height).map(|_| random.random()).collect();
        let header = format!("P6 {width} {height} 255\n");
        folder.write("photo.ppm", [header.as_bytes(), &pixels].concat());
        for input in inputs {
            for resize in [Resize::Crop, Resize::Stretch] {
                let mut options = OpenOptions::default();
                options.fit = Some((input, resize));
                let photo = data::open_test(&folder.path("photo.ppm"), &options).unwrap();
                let photo = photo.read(0..1).unwrap();
                let Pixels::U8(expected) = photo.pixels() else { panic!("a photo is bytes") };

                let mut storage = vec![0xff; Resizer::storage_bytes(input)];
                let frame = Frame::new(PixelFormat::Rgb888, width, height);
                let mut resizer = Resizer::new(frame, input, resize, &mut storage).unwrap();
                resizer.take_frame(&pixels).unwrap();
                assert_eq!(resizer.bytes().len(), expected.len());
                let errors = resizer.bytes().iter().zip(expected).map(|(a, &b)| a.abs_diff(b));
                let worst = errors.max().unwrap();
                assert!(worst <= 1, "{width} × {height} to {input} by {resize:?}: off by {worst}");
            }
        }
    }
}
