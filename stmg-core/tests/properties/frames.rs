//! Camera frames in every format. `tests/cli/frames.rs` holds the resizing to training's.

use stmg_core::{Error, Frame, PixelFormat, Resize, Resizer, Shape};

use crate::support::{Poisoned, Random};

const INPUT: Shape = Shape::new(5, 4, 3);
const WIDTH: usize = 22;
const HEIGHT: usize = 13;

/// The colour of pixel `x`, from the format's definition.
fn colour(format: PixelFormat, row: &[u8], x: usize) -> [f64; 3] {
    let byte = |at: usize| f64::from(row[at]);
    let packed = |high: usize, low: usize| {
        let bits = u32::from(row[high]) << 8 | u32::from(row[low]);
        [(11, 31), (5, 63), (0, 31)]
            .map(|(shift, top)| f64::from(bits >> shift & top) * 255.0 / f64::from(top))
    };
    let yuv = |y: usize, u: usize| {
        let (mut y, mut u, mut v) = (byte(y), byte(u) - 128.0, byte(u + 2) - 128.0);
        if matches!(format, PixelFormat::YuyvLimited | PixelFormat::UyvyLimited) {
            (y, u, v) = ((y - 16.0) * 255.0 / 219.0, u * 255.0 / 224.0, v * 255.0 / 224.0);
        }
        [y + 1.402 * v, y - 0.344_136 * u - 0.714_136 * v, y + 1.772 * u]
    };
    match format {
        PixelFormat::Grey => [byte(x); 3],
        PixelFormat::Rgb888 => [0, 1, 2].map(|channel| byte(3 * x + channel)),
        PixelFormat::Bgr888 => [2, 1, 0].map(|channel| byte(3 * x + channel)),
        PixelFormat::Rgb565Le => packed(2 * x + 1, 2 * x),
        PixelFormat::Rgb565Be => packed(2 * x, 2 * x + 1),
        PixelFormat::Yuyv | PixelFormat::YuyvLimited => yuv(2 * x, x / 2 * 4 + 1),
        PixelFormat::Uyvy | PixelFormat::UyvyLimited => yuv(2 * x + 1, x / 2 * 4),
        _ => unimplemented!("{format:?}"),
    }
}

fn resized(frame: Frame, input: Shape, pixels: &[u8]) -> Vec<u8> {
    let mut storage = Poisoned::new(Resizer::storage_bytes(input), 1);
    let mut resizer = Resizer::new(frame, input, Resize::Crop, &mut storage).unwrap();
    resizer.take_frame(pixels).unwrap();
    resizer.bytes().to_vec()
}

#[test]
fn every_format_gives_its_colours_with_any_stride() {
    use PixelFormat::*;
    let mut random = Random(3);
    for format in [Grey, Rgb888, Bgr888, Rgb565Le, Rgb565Be, Yuyv, Uyvy, YuyvLimited, UyvyLimited] {
        let frame = Frame::new(format, WIDTH, HEIGHT);
        let stride = frame.row_bytes() + 3;
        let pixels: Vec<_> =
            (0..stride * HEIGHT).map(|_| random.between(0.0, 256.0) as u8).collect();
        let colours = pixels.chunks(stride).flat_map(|row| {
            (0..WIDTH).flat_map(|x| colour(format, row, x).map(|value| value.round() as u8))
        });
        let colours: Vec<_> = colours.collect();
        for input in [INPUT, Shape::new(HEIGHT, WIDTH, 3)] {
            let expected = resized(Frame::new(Rgb888, WIDTH, HEIGHT), input, &colours);
            let actual = resized(frame.with_row_stride(stride), input, &pixels);
            assert!(actual.iter().zip(expected).all(|(a, b)| a.abs_diff(b) <= 1), "{format:?}");
        }
    }
}

#[test]
fn the_largest_white_frames_stay_white() {
    for (width, height, input) in [(16_384, 1, (1, 1)), (1, 16_384, (1, 1)), (3, 1, (2, 16_384))] {
        let input = Shape::new(input.0, input.1, 1);
        let mut storage = vec![0; Resizer::storage_bytes(input)];
        let frame = Frame::new(PixelFormat::Grey, width, height);
        let mut resizer = Resizer::new(frame, input, Resize::Stretch, &mut storage).unwrap();
        resizer.take_frame(&vec![255; width * height]).unwrap();
        assert!(resizer.bytes().iter().all(|&byte| byte == 255), "{width} × {height}");
    }
}

#[test]
fn a_lost_row_is_an_error_and_the_next_frame_is_whole() {
    let frame = Frame::new(PixelFormat::Grey, WIDTH, HEIGHT);
    let pixels: Vec<_> = (0..WIDTH * HEIGHT).map(|at| (at * at) as u8).collect();
    let mut storage = [0; Resizer::storage_bytes(INPUT)];
    let mut resizer = Resizer::new(frame, INPUT, Resize::Crop, &mut storage).unwrap();
    for y in 0..4 {
        resizer.take_row(y, &[200; WIDTH]).unwrap();
    }
    assert!(matches!(resizer.take_row(5, &[0; WIDTH]), Err(Error::OutOfOrder(_))));
    assert!(matches!(resizer.take_row(4, &[0; WIDTH - 1]), Err(Error::Length { .. })));
    assert!(matches!(resizer.take_frame(&pixels[1..]), Err(Error::Length { .. })));
    for (y, row) in pixels.chunks(WIDTH).enumerate() {
        assert_eq!(resizer.take_row(y, row).unwrap().is_some(), y + 1 == HEIGHT);
    }
    assert_eq!(resizer.bytes(), resized(frame, INPUT, &pixels));
}

#[test]
fn a_rectangle_is_read_as_a_frame_of_its_own() {
    let mut random = Random(4);
    let whole = Frame::new(PixelFormat::Yuyv, WIDTH, HEIGHT);
    let pixels: Vec<_> =
        (0..2 * WIDTH * HEIGHT).map(|_| random.between(0.0, 256.0) as u8).collect();
    let colours = resized(whole, Shape::new(HEIGHT, WIDTH, 3), &pixels);
    // An odd left edge parts two pixels that share their colour.
    for [left, top, width, height] in [[3, 2, 11, 9], [0, 0, 2, 1], [17, 1, 5, 12]] {
        let rows = colours.chunks(3 * WIDTH).skip(top).take(height);
        let own = Vec::from_iter(rows.flat_map(|row| &row[3 * left..][..3 * width]).copied());
        assert_eq!(
            resized(whole.with_rectangle(left, top, width, height), INPUT, &pixels),
            resized(Frame::new(PixelFormat::Rgb888, width, height), INPUT, &own)
        );
    }
    for [left, top, width, height] in
        [[1, 0, WIDTH, 1], [0, HEIGHT, 1, 1], [0, 0, 0, 1], [1 << 16, 0, 1, 1]]
    {
        let frame = whole.with_rectangle(left, top, width, height);
        assert!(Resizer::new(frame, INPUT, Resize::Crop, &mut [0; 999]).is_err());
    }
}
