//! The binary formats.

use std::io::Write;

use stmg_core::Shape;

use super::{Folder, assert_fails, names, pixels};
use crate::read::npy::MAGIC;
use crate::{OpenOptions, Pixels, open_test};

mod npy {
    use super::*;

    fn ordered(item: &str, fortran: &str, shape: &str, data: &[u8]) -> Vec<u8> {
        let text =
            format!("{{'descr': '{item}', 'fortran_order': {fortran}, 'shape': ({shape}), }}\n");
        [MAGIC, &[1, 0, text.len() as u8, 0], text.as_bytes(), data].concat()
    }

    fn npy(item: &str, shape: &str, data: &[u8]) -> Vec<u8> {
        ordered(item, "False", shape, data)
    }

    fn floats(values: &[f32]) -> Vec<u8> {
        values.iter().flat_map(|value| value.to_le_bytes()).collect()
    }

    #[test]
    fn every_type_and_byte_order_gives_the_same_values() {
        let folder = Folder::new();
        for (item, data) in [
            ("|i1", vec![254, 3]),
            (">i2", vec![255, 254, 0, 3]),
            ("<i8", [(-2i64).to_le_bytes(), 3i64.to_le_bytes()].concat()),
            ("<f2", vec![0, 0xc0, 0, 0x42]),
            ("<f4", floats(&[-2.0, 3.0])),
            (">f8", [(-2f64).to_be_bytes(), 3f64.to_be_bytes()].concat()),
        ] {
            let dataset = folder.open("a.npy", npy(item, "1, 2", &data)).unwrap();
            assert_eq!(dataset.shape(), Shape::new(1, 1, 2));
            assert_eq!(pixels(&dataset), Pixels::F32(vec![-2.0, 3.0]), "{item}");
        }
    }

    #[test]
    fn every_memory_order_gives_the_same_images() {
        // Enough samples for several blocks.
        let sizes = [25_000, 5, 6, 3];
        let value = |[n, y, x, c]: [usize; 4]| ((n * 90 + y * 18 + x * 3 + c) % 251) as u8;
        let stored = |fastest_first: [usize; 4]| -> Vec<u8> {
            let item = |mut at: usize| {
                let mut index = [0; 4];
                for axis in fastest_first {
                    (index[axis], at) = (at % sizes[axis], at / sizes[axis]);
                }
                value(index)
            };
            (0..sizes.iter().product()).map(item).collect()
        };
        let expected = Pixels::U8(stored([3, 2, 1, 0])[90 * 7..].to_vec());
        for (fortran, shape, axes) in [
            ("False", "25000, 5, 6, 3", [3, 2, 1, 0]),
            ("True", "25000, 5, 6, 3", [0, 1, 2, 3]),
            ("False", "25000, 3, 5, 6", [2, 1, 3, 0]),
            ("True", "25000, 3, 5, 6", [0, 3, 1, 2]),
        ] {
            let dataset =
                Folder::new().open("a", ordered("|u1", fortran, shape, &stored(axes))).unwrap();
            assert_eq!(dataset.shape(), Shape::new(5, 6, 3));
            assert!(dataset.read(7..25_000).unwrap().pixels == expected, "{fortran} {shape}");
        }
    }

    #[test]
    fn labels_come_in_many_forms() {
        let folder = Folder::new();
        let data = folder.write("data.npy", npy("|u1", "3, 1, 1", &[0; 3]));
        let with = |name: &str, labels: &[u8]| {
            let labels = Some(folder.write(name, labels));
            open_test(&data, &OpenOptions { labels, ..Default::default() })
        };
        for (name, labels) in [
            ("y", &npy("|u1", "3,", &[2, 0, 1])[..]),
            ("y", &npy("|u1", "1, 3", &[2, 0, 1])),
            ("y", &npy("<f4", "3, 1", &floats(&[2.0, 0.0, 1.0]))),
            ("y", &npy("|b1", "3, 3", &[0, 0, 1, 1, 0, 0, 0, 1, 0])),
            ("y", &npy("<U1", "3,", b"2\0\0\x000\0\0\x001\0\0\0")),
            ("y", &npy("|S2", "3,", b"2\x000\x001\0")),
            ("y", &[0, 0, 8, 1, 0, 0, 0, 3, 2, 0, 1]),
            ("y.txt", b"2.0e+00\r\n0.0e+00\r\n1.0e+00\r\n\r\n"),
            ("y.txt", b"label\n2\n0\n1"),
            ("y.csv", b"2\n0\n1\n"),
            ("y.csv", b"id,digit\n7,2\n8,0\n9,1\n"),
        ] {
            assert_eq!(names(&with(name, labels).unwrap()), ["2", "0", "1"], "{labels:?}");
        }
        assert_fails(with("y", b"a\nb\n"), &["2 labels", "3 samples"]);
        assert_fails(with("y", &npy("<f4", "3,", &floats(&[0.0, 0.5, 1.0]))), &["0.5", "sample 1"]);
        assert_fails(with("y", &npy("|u1", "3, 2", &[1; 6])), &["one-hot"]);
        assert_fails(with("y.csv", b"a,b\n1,2\n3,4\n5,6\n"), &["`label_column`"]);
    }

    #[test]
    fn a_folder_needs_no_flag_and_its_splits_must_agree() {
        let folder = Folder::new();
        folder.write("train_x.npy", npy("|u1", "2, 2, 1", &[0; 4]));
        folder.write("train_y.npy", npy("|u1", "2,", &[10, 9]));
        folder.write("X_test.npy", npy("|u1", "1, 2, 1", &[0; 2]));
        folder.write("y_test.npy", npy("|u1", "1,", &[10]));
        let splits = folder.splits().unwrap();
        assert_eq!(splits.train.labels().unwrap().classes(), ["9", "10"]);
        assert_eq!(names(&splits.test.unwrap()), ["10"]);
        folder.write("X_test.npy", npy("|u1", "1, 1, 2", &[0; 2]));
        assert_fails(folder.splits(), &["X_test.npy", "does not fit"]);
    }

    #[test]
    fn damage_is_named() {
        let folder = Folder::new();
        let open = |bytes: &[u8]| folder.open("a.npy", bytes);
        let nan = open(&npy("<f4", "3, 1", &floats(&[0.0, 1.0, f32::NAN]))).unwrap();
        assert_fails(nan.read(1..3), &["a.npy", "sample 2", "NaN"]);
        assert_fails(open(&npy("<f4", "1000, 1000", &[0; 8])), &["truncated"]);
        assert_fails(open(&npy("<f4", "4294967296, 4294967296, 9", &[])), &["limit"]);
        assert_fails(open(&npy("<f4", "0, 3", &[])), &["empty"]);
        assert_fails(open(&npy("|O", "1, 1", &[])), &["objects"]);
        assert_fails(open(&npy("<c8", "1, 1", &[0; 8])), &["<c8"]);
        assert_fails(open(b"\x93NUMPY\x02\0\xff\xff\xff\xff{"), &["truncated"]);
    }
}

mod idx {
    use super::*;

    fn idx(code: u8, dimensions: &[u32], data: &[u8]) -> Vec<u8> {
        let sizes = dimensions.iter().flat_map(|size| size.to_be_bytes());
        [0, 0, code, dimensions.len() as u8].into_iter().chain(sizes).chain(data.to_vec()).collect()
    }

    fn gzip(bytes: &[u8]) -> Vec<u8> {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), Default::default());
        encoder.write_all(bytes).unwrap();
        encoder.finish().unwrap()
    }

    #[test]
    fn a_folder_may_mix_packed_and_unpacked_files() {
        let folder = Folder::new();
        let images = idx(8, &[2, 1, 2], &[1, 2, 3, 4]);
        folder.write("train-images-idx3-ubyte", &images);
        folder.write("train-images-idx3-ubyte.gz", gzip(&images));
        folder.write("train-labels.idx1-ubyte", idx(8, &[2], &[7, 3]));
        folder.write("t10k-images-idx3-ubyte.gz", gzip(&idx(8, &[1, 1, 2], &[5, 6])));
        folder.write("t10k-labels-idx1-ubyte.gz", gzip(&idx(8, &[1], &[7])));
        let splits = folder.splits().unwrap();
        assert_eq!(splits.train.shape(), Shape::new(1, 2, 1));
        assert_eq!(names(&splits.train), ["7", "3"]);
        let test = splits.test.unwrap();
        assert_eq!((pixels(&test), names(&test)), (Pixels::U8(vec![5, 6]), vec!["7"]));
    }

    #[test]
    fn wider_numbers_are_big_endian() {
        let dataset = Folder::new().open("any.bin", idx(0x0b, &[1, 2], &[1, 0, 255, 254])).unwrap();
        assert_eq!(pixels(&dataset), Pixels::F32(vec![256.0, -2.0]));
    }

    #[test]
    fn false_headers_and_bombs_are_refused() {
        let folder = Folder::new();
        let boast = idx(8, &[1_000_000, 28, 28], &[0; 9]);
        assert_fails(folder.open("a", &boast), &["truncated"]);
        assert_fails(folder.open("a", gzip(&boast)), &["truncated"]);
        assert_fails(folder.open("a", idx(8, &[u32::MAX; 4], &[])), &["limit"]);
        assert_fails(folder.open("a", gzip(&idx(8, &[1, 2, 2], &[0; 100_000]))), &["more than"]);
        let whole = gzip(&idx(8, &[1, 2, 2], &[1; 4]));
        assert_fails(folder.open("a", &whole[..whole.len() - 3]), &["truncated"]);
    }
}

mod cifar {
    use super::*;

    /// Red is 200 plus the column, green 100 plus the row, and blue 30 plus the class.
    fn record(labels: &[u8]) -> Vec<u8> {
        let red = (0..1024).map(|at| 200 + (at % 32) as u8);
        let green = (0..1024).map(|at| 100 + (at / 32) as u8);
        let blue = [30 + labels[labels.len() - 1]; 1024];
        labels.iter().copied().chain(red).chain(green).chain(blue).collect()
    }

    #[test]
    fn a_folder_joins_its_batches_and_interleaves_the_planes() {
        let folder = Folder::new();
        folder.write("data_batch_1.bin", [record(&[0]), record(&[3])].concat());
        folder.write("data_batch_2.bin", [record(&[9]), record(&[1])].concat());
        let splits = folder.splits().unwrap();
        assert!(splits.test.is_none());
        assert_eq!(names(&splits.train), ["airplane", "cat", "truck", "automobile"]);
        assert!(splits.train.sample_name(3).ends_with("data_batch_2.bin#1"));
        let Pixels::U8(pixels) = splits.train.read(1..3).unwrap().pixels else { panic!() };
        assert_eq!(pixels.len(), 2 * 3072);
        assert_eq!(pixels[(2 * 32 + 5) * 3..][..3], [205, 102, 33]);
        assert_eq!(pixels[3072..][..3], [200, 100, 39]);
        assert_fails(splits.train.read(3..5), &["out of range"]);
    }

    #[test]
    fn names_come_from_the_file_beside_the_records() {
        let folder = Folder::new();
        folder.write("batches.meta.txt", "\u{feff}on\r\noff\r\n\r\n");
        assert_eq!(names(&folder.open("test_batch.bin", record(&[1])).unwrap()), ["off"]);
        assert_eq!(names(&open_test(folder.path(), &OpenOptions::default()).unwrap()), ["off"]);
        assert_fails(folder.splits(), &["test split only"]);
    }

    #[test]
    fn cifar_100_has_its_fine_classes() {
        let folder = Folder::new();
        folder.write("train.bin", [record(&[4, 0]), record(&[13, 99])].concat());
        folder.write("test.bin", record(&[1, 30]));
        let splits = folder.splits().unwrap();
        assert_eq!(names(&splits.train), ["apple", "worm"]);
        assert_eq!(names(&splits.test.unwrap()), ["dolphin"]);
    }

    #[test]
    fn a_size_that_suits_both_is_settled_by_the_labels() {
        let folder = Folder::new();
        assert_eq!(folder.open("a.bin", record(&[3]).repeat(3074)).unwrap().len(), 3074);
        assert_eq!(folder.open("a.bin", record(&[3, 3]).repeat(3073)).unwrap().len(), 3073);
        assert_fails(folder.open("a.bin", vec![0; 3073 * 3074]), &["CIFAR-10 or CIFAR-100"]);
    }

    #[test]
    fn damage_is_named() {
        let folder = Folder::new();
        assert_fails(folder.open("a.bin", []), &["a.bin", "empty"]);
        assert_fails(folder.open("a.bin", &record(&[1])[..3000]), &["a.bin", "truncated"]);
        assert_fails(
            folder.open("a.bin", [record(&[1]), record(&[10])].concat()),
            &["label 10", "record 1"],
        );
        assert_fails(folder.open("data_batch_1.bin", record(&[1, 1])), &["not CIFAR-10"]);
        folder.write("data_batch_1.bin", []);
        assert_fails(folder.splits(), &["data_batch_1.bin", "empty"]);
    }
}

mod stl {
    use super::*;

    const SIDE: usize = 96;

    /// Red is the row, green the column, and blue 7.
    fn image() -> Vec<u8> {
        let plane = |value: fn(usize) -> usize| (0..SIDE * SIDE).map(move |at| value(at) as u8);
        plane(|at| at % SIDE).chain(plane(|at| at / SIDE)).chain(plane(|_| 7)).collect()
    }

    #[test]
    fn columns_become_rows_and_labels_count_from_one() {
        let folder = Folder::new();
        folder.write("train_X.bin", image().repeat(2));
        folder.write("train_y.bin", [1, 10]);
        folder.write("test_X.bin", image());
        folder.write("test_y.bin", [8]);
        let splits = folder.splits().unwrap();
        assert_eq!(names(&splits.train), ["airplane", "truck"]);
        assert_eq!(names(&splits.test.unwrap()), ["monkey"]);
        let Pixels::U8(pixels) = pixels(&splits.train) else { panic!() };
        assert_eq!(pixels[(2 * SIDE + 5) * 3..][..3], [2, 5, 7]);
        assert!(folder.open("unlabeled_X.bin", image()).unwrap().labels().is_none());
        assert_eq!(folder.splits().unwrap().unlabelled.unwrap().len(), 1);
    }

    #[test]
    fn is_never_confused_with_cifar() {
        let folder = Folder::new();
        assert_fails(folder.open("train_X.bin", [0; 3073]), &["not STL-10"]);
        assert_fails(folder.open("cut.bin", image()), &["truncated", "train_X.bin"]);
        folder.write("train_y.bin", [0]);
        assert_fails(folder.open("train_X.bin", image()), &["train_y.bin", "label 0"]);
    }
}
