//! Data sets as they are shipped: archives, wrappers, and labels in tables.

use std::io::{Cursor, Write};
use std::path::Path;

use image::{GrayImage, ImageBuffer, ImageFormat, Luma};

use stmg_base::error::Result;
use stmg_core::{Resize, Shape};

use super::{Folder, assert_fails, names, pixels};
use crate::*;

pub fn png(level: u8) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    GrayImage::from_pixel(1, 1, Luma([level])).write_to(&mut bytes, ImageFormat::Png).unwrap();
    bytes.into_inner()
}

pub fn with_files(files: &[&str]) -> Folder {
    let folder = Folder::new();
    files.iter().zip(0..).for_each(|(file, at)| drop(folder.write(file, png(at))));
    folder
}

fn npy(shape: &str, data: &[u8]) -> Vec<u8> {
    let text = format!("{{'descr': '|u1', 'fortran_order': False, 'shape': ({shape}), }}\n");
    [b"\x93NUMPY\x01\0", &[text.len() as u8, 0][..], text.as_bytes(), data].concat()
}

pub fn zipped(files: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        zip.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn labelled(data: &Path, labels: &Path) -> Result<Dataset> {
    open_test(data, &OpenOptions { labels: Some(labels.into()), ..Default::default() })
}

#[test]
fn a_flat_folder_takes_its_labels_by_name() {
    let folder = with_files(&["d/1.png", "d/10.png", "d/2.png"]);
    for table in [
        "filename,label\n2.png,c\n1.png,a\n10.png,b\n",
        "2.png,c\n1.png,a\n10.png,b\n",
        "species;image\nc;C:\\d\\2.png\na;C:\\d\\1.png\nb;C:\\d\\10.png\n",
        "id,image,label\n1,2.png,c\n2,1.png,a\n10,10.png,b\n",
        "2.jpg c\n1.jpg a\n10.jpg b\n",
        "filename, a, b, c\n2.png, 0, 0, 1\n1.png, 1, 0, 0\n10.png, 0, 1, 0\n",
        ",id,breed\n0,2,c\n1,1,a\n2,10,b\n",
    ] {
        let dataset = labelled(&folder.path().join("d"), &folder.write("t.csv", table)).unwrap();
        assert_eq!(names(&dataset), ["a", "b", "c"], "{table}");
    }
    let open = |table| labelled(&folder.path().join("d"), &folder.write("t.csv", table));
    let partly = open("id,label\n1,a\n2,c\n").unwrap();
    assert_eq!(names(&partly), ["a", "c"]);
    assert!(partly.unlabelled_part().unwrap().sample_name(0).ends_with("10.png"));
    assert_fails(open("a\nb\nc\n"), &["t.csv", "file names"]);
    assert_fails(open("id,label\n1,a\n1,c\n"), &["1.png", "both"]);
}

#[test]
fn a_table_beside_the_splits_labels_only_its_own() {
    let folder = with_files(&["train/1.png", "train/2.png", "test/1.png", "test/2.png"]);
    folder.write("labels.csv", "id,label\n2,b\n1,a\n");
    folder.write("sample_submission.csv", "id,label\n1,a\n2,a\n");
    let splits = folder.splits().unwrap();
    assert_eq!(names(&splits.train), ["a", "b"]);
    assert!(splits.test.unwrap().labels().is_none());
    folder.write("test_labels.csv", "id,label\n1,b\n2,a\n");
    assert_eq!(names(&folder.splits().unwrap().test.unwrap()), ["b", "a"]);
}

#[test]
fn tables_are_joined_by_id_and_pandas_labels_are_read() {
    let folder = Folder::new();
    for (data, labels) in [
        ("id,v\n7,1\n8,2\n9,3\n", "id,label\n9,1\n7,0\n8,5\n"),
        ("sample,v\ns7,1\ns8,2\ns9,3\n", "sample,kind\ns9,1\ns7,0\ns8,5\n"),
        (",v\n7,1\n8,2\n9,3\n", ",0\n9,1\n7,0\n8,5\n"),
        ("id,v\n2,1\n0,2\n1,3\n", ",label\n0,0\n1,5\n2,1\n"),
        ("v\n1\n2\n3\n", "0\n0\n5\n1\n"),
        ("v\n1\n2\n3\n", "0,0\n1,5\n2,1\n"),
    ] {
        let dataset =
            labelled(&folder.write("d.csv", data), &folder.write("l.csv", labels)).unwrap();
        assert_eq!(
            (names(&dataset), dataset.columns()),
            (vec!["0", "5", "1"], &["v".into()][..]),
            "{labels}"
        );
    }
    let missing = labelled(
        &folder.write("d.csv", "id,v\n7,1\n8,2\n"),
        &folder.write("l.csv", "id,label\n7,a\n9,b\n"),
    );
    assert_fails(missing, &["l.csv", "\"8\""]);
}

#[test]
fn a_tables_times_quotes_zeros_and_typos_are_seen() {
    let folder = Folder::new();
    let dated = folder
        .open(
            "a.csv",
            "when,timestamp,v,kind\n2024-01-01T10:00,5,1,Nut\n2024-01-02T10:00,9,2,nut.\n",
        )
        .unwrap();
    assert_eq!(dated.columns(), ["v"]);
    assert_eq!(names(&dated), ["Nut", "Nut"]);
    assert_fails(folder.open("a.csv", "v,notes\n1,\n2,\"loose\n3,\n4,\n"), &["line 3", "quote"]);
    assert_eq!(folder.open("a.csv", "v,notes\n1,\"two\nlines, closed\"\n2,\n").unwrap().len(), 2);
    let cut =
        folder.open("a.csv", [&b"a,b\n1,2\n3,4\n5,6"[..], &vec![0; 3 << 20]].concat()).unwrap();
    assert!(cut.len() == 2 && cut.warnings()[0].contains("zero bytes"));
    assert_fails(folder.open("a.csv", "a,b\n1,2\n\0\0\0\0\0\n3,4\n"), &["zero bytes"]);
}

#[test]
fn a_column_gives_the_groups() {
    let file = Folder::new();
    let file = (file.write("a.csv", "day,v,label\n4,1,a\n4,2,b\n6,3,a\n"), file);
    let dataset =
        open_test(&file.0, &OpenOptions { group_by: Some("Day".into()), ..Default::default() })
            .unwrap();
    assert_eq!(
        (dataset.groups().unwrap().indices(), dataset.shape().channels),
        (&[0, 0, 1][..], 1)
    );
}

#[test]
fn kaggles_pixel_columns_are_pictures() {
    let folder = Folder::new();
    folder.write("train.csv", "label,pixel0,pixel1,pixel2,pixel3\n7,0,1,2,3\n");
    folder.write("test.csv", "pixel0,pixel1,pixel2,pixel3\n0,1,2,3\n");
    let splits = folder.splits().unwrap();
    assert_eq!([splits.train.shape(), splits.test.unwrap().shape()], [Shape::new(2, 2, 1); 2]);
}

#[test]
fn archives_are_read_under_their_own_names() {
    let folder = Folder::new();
    let files = [("set/a/1.png", png(1)), ("set/b/2.png", png(2))];
    let mut tar = tar::Builder::new(flate2::write::GzEncoder::new(Vec::new(), Default::default()));
    for (name, bytes) in &files {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        tar.append_data(&mut header, name, &bytes[..]).unwrap();
    }
    for (name, bytes) in
        [("d.zip", zipped(&files)), ("d.tgz", tar.into_inner().unwrap().finish().unwrap())]
    {
        let dataset = folder.open(name, &bytes).unwrap();
        assert_eq!((names(&dataset), pixels(&dataset)), (vec!["a", "b"], Pixels::U8(vec![1, 2])));
        assert_eq!(
            Path::new(&dataset.sample_name(1)),
            folder.path().join(name).join("set/b/2.png")
        );
        assert!(dataset.spare(&folder.path().join(name)).is_err());
    }
    assert_fails(folder.open("d.zip", zipped(&[("../a.png", png(1))])), &["d.zip", "leads out"]);
    assert_fails(folder.open("d.zip", &zipped(&files)[..150]), &["d.zip", "cannot be unpacked"]);
}

#[test]
fn arrays_are_paired_under_their_usual_names() {
    let (x, y) = (npy("2, 1", &[4, 5]), npy("2,", &[1, 0]));
    for pair in [
        ["x_test", "y_test"],
        ["test_images", "test_labels"],
        ["X", "y"],
        ["testX", "testY"],
        ["spectra", "labels"],
        ["arr_0", "arr_1"],
    ] {
        let [samples, labels] = pair.map(|name| format!("{name}.npy"));
        let npz = zipped(&[(&samples, x.clone()), (&labels, y.clone())]);
        assert_eq!(names(&Folder::new().open("d.npz", npz).unwrap()), ["1", "0"], "{pair:?}");
    }
}

#[test]
fn torchvisions_mnist_is_found() {
    let folder = Folder::new();
    folder.write("MNIST/raw/train-images-idx3-ubyte", [0, 0, 8, 2, 0, 0, 0, 1, 0, 0, 0, 1, 9]);
    folder.write("MNIST/raw/train-labels-idx1-ubyte", [0, 0, 8, 1, 0, 0, 0, 1, 7]);
    assert_eq!(names(&folder.splits().unwrap().train), ["7"]);
}

#[test]
fn masks_stop_the_job_until_they_are_excluded_or_included() {
    let folder = with_files(&["a/1.png", "a/1_mask.png", "b/1.png", "b/thumbs/1.png"]);
    assert_fails(folder.splits(), &["1_mask.png", "2 files", "`exclude` '*mask*.*'"]);
    let patterns = vec!["*mask*.*".to_owned(), "thumbs".into()];
    assert_eq!(folder.with(|it| it.exclude = patterns.clone()).unwrap().train.len(), 2);
    assert_eq!(folder.with(|it| it.include = patterns).unwrap().train.len(), 4);
}

#[test]
fn pictures_under_other_names_are_masks_only_if_they_look_it() {
    let picture = |side: u32, levels: u32| {
        let mut bytes = Cursor::new(Vec::new());
        let image = GrayImage::from_fn(side, side, |x, y| Luma([((x * side + y) % levels) as u8]));
        image.write_to(&mut bytes, ImageFormat::Png).map(|()| bytes.into_inner()).unwrap()
    };
    for (name, bytes, pattern) in [
        ("a/p#-150x150.png", picture(6, 256), Some("'*-150x150.*'")),
        ("a/m_p#.png", picture(12, 2), Some("'m_*'")),
        ("a/p#.bmp", picture(12, 2), Some("'*.bmp'")),
        ("masks/p#.png", picture(12, 2), Some("'*masks'")),
        ("a/p#_flipped.png", picture(12, 256), None),
        ("mask/p#.png", picture(12, 256), None),
    ] {
        let folder = Folder::new();
        for at in ["1", "2", "3"] {
            folder.write(&format!("a/p{at}.png"), picture(12, 256));
            folder.write(&name.replace('#', at), &bytes);
        }
        match pattern {
            Some(pattern) => assert_fails(folder.splits(), &[pattern]),
            None => assert_eq!(folder.splits().unwrap().train.len(), 6),
        }
    }
}

#[test]
fn folders_that_may_not_be_the_classes_are_seen() {
    let days = with_files(&["mon/a/1.png", "mon/b/2.png", "tue/a/3.png", "tue/b/4.png"]);
    assert_fails(days.splits(), &["same folders: a, b", "`labels_from`"]);
    let inner = days.with(|it| it.labels_from = Some(LabelsFrom::Subfolders)).unwrap().train;
    assert_eq!(names(&inner), ["a", "b", "a", "b"]);
    assert_eq!(names(&days.with(|it| *it = it.clone().like(&inner)).unwrap().train), names(&inner));

    let parts = with_files(&["part_1/1.png", "part_1/2.png", "part_2/3.png", "part_2/4.png"]);
    assert_eq!(names(&parts.splits().unwrap().train)[0], "part_1");
    parts.write("list.csv", "image,dx\n1,a\n2,b\n3,a\n4,b\n");
    assert_eq!(names(&parts.splits().unwrap().train), ["a", "b", "a", "b"]);
}

#[test]
fn two_tables_split_one_folder() {
    let folder = with_files(&["images/1.png", "images/2.png", "images/3.png", "images/4.png"]);
    folder.write("train.csv", "image,label\n4.png,a\n1.png,b\n");
    let test = folder.write("test.csv", "image,label\n2.png,a\n3.png,b\n");
    let Splits { train, test: Some(tested), .. } = folder.splits().unwrap() else { panic!() };
    assert_eq!([names(&train), names(&tested)], [["b", "a"], ["a", "b"]]);
    assert!(train.warnings().is_empty() && tested.spare(&test).is_err());
}

#[test]
fn deep_images_keep_their_precision() {
    let (folder, mut bytes) = (Folder::new(), Cursor::new(Vec::new()));
    let thermal = ImageBuffer::<Luma<u16>, _>::from_raw(2, 1, vec![29_480, 29_483]).unwrap();
    thermal.write_to(&mut bytes, ImageFormat::Png).unwrap();
    let file = folder.write("a.png", bytes.get_ref());
    assert_eq!(
        pixels(&open_test(&file, &OpenOptions::default()).unwrap()),
        Pixels::F32(vec![29_480.0, 29_483.0])
    );
    let as_bytes =
        OpenOptions { fit: Some((Shape::new(1, 2, 1), Resize::None)), ..Default::default() };
    assert_fails(open_test(&file, &as_bytes), &["a.png", "16 bits"]);

    let mut bytes = Cursor::new(Vec::new());
    let mut tiff = tiff::encoder::TiffEncoder::new(&mut bytes).unwrap();
    tiff.write_image::<tiff::encoder::colortype::Gray32Float>(2, 1, &[-3.25, 36.6]).unwrap();
    assert_eq!(
        pixels(&folder.open("a.tif", bytes.get_ref()).unwrap()),
        Pixels::F32(vec![-3.25, 36.6])
    );
}

#[test]
fn a_jpeg_may_lack_its_end_marker() {
    let (folder, mut bytes) = (Folder::new(), Cursor::new(Vec::new()));
    let image = GrayImage::from_fn(40, 24, |x, y| Luma([(x * y * 7) as u8]));
    image.write_to(&mut bytes, ImageFormat::Jpeg).unwrap();
    let whole = bytes.into_inner();
    let read = |end: usize| folder.open("a.jpg", &whole[..end]).and_then(|it| it.read(0..1));
    assert_eq!(read(whole.len() - 2).unwrap(), read(whole.len()).unwrap());
    assert_fails(read(whole.len() - 40), &["truncated"]);
}
