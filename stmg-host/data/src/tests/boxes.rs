//! The objects in pictures, in each format, and masks of defects.

use serde_json::json;

use super::{Folder, assert_fails};
use crate::{Dataset, LabelsFrom};

/// Class, left, top, width and height, in pictures 40 wide and 20 high. The second picture has none.
const BOXES: [&[(&str, [f64; 4])]; 3] = [
    &[("nut", [4.0, 2.0, 8.0, 6.0]), ("bolt", [20.0, 10.0, 16.0, 8.0])],
    &[],
    &[("nut", [0.0, 0.0, 40.0, 20.0])],
];

fn picture(level: u8) -> Vec<u8> {
    [&b"P5 40 20 255\n"[..], &[level; 800]].concat()
}

fn with_pictures(within: &str) -> Folder {
    let folder = Folder::new();
    (0..3).for_each(|at| drop(folder.write(&format!("{within}{at}.pgm"), picture(at))));
    folder
}

fn each() -> impl Iterator<Item = (usize, &'static str, [f64; 4])> {
    BOXES.iter().enumerate().flat_map(|(at, own)| own.iter().map(move |it| (at, it.0, it.1)))
}

fn voc(boxes: &[(&str, [f64; 4])], [width, height]: [f64; 2]) -> String {
    let object = |(class, place): &(&str, [f64; 4])| {
        let [x, y, w, h] = place.map(|it| it * width / 40.0);
        let (x, y) = (x + 0.5, y + 0.5);
        format!(
            "<object><name>{class}</name><part><name>head</name></part><bndbox><xmin>{x}</xmin>\
             <ymin>{y}</ymin><xmax>{}</xmax><ymax>{}</ymax></bndbox></object>",
            x + w,
            y + h
        )
    };
    format!(
        "<annotation><filename>renamed.jpg</filename><size><width>{width}</width>\
         <height>{height}</height></size>{}</annotation>",
        String::from_iter(boxes.iter().map(object))
    )
}

fn with_voc(size: [f64; 2]) -> Folder {
    let folder = with_pictures("JPEGImages/");
    for (at, own) in BOXES.iter().enumerate() {
        folder.write(&format!("Annotations/{at}.xml"), voc(own, size));
    }
    folder
}

fn with_yolo(line: fn([f64; 4]) -> String) -> Folder {
    let folder = with_pictures("images/");
    for (at, own) in BOXES.iter().enumerate().filter(|it| !it.1.is_empty()) {
        let lines = own.iter().map(|(class, [x, y, w, h])| {
            let shares = [x / 40.0, y / 20.0, w / 40.0, h / 20.0];
            format!("{} {}\r\n", u8::from(*class == "bolt"), line(shares))
        });
        folder.write(&format!("labels/{at}.txt"), String::from_iter(lines));
    }
    folder
}

fn centre_and_size([x, y, w, h]: [f64; 4]) -> String {
    format!("{:?} {:?} {w:?} {h:?}", x + w / 2.0, y + h / 2.0)
}

#[track_caller]
fn assert_has_boxes(data: &Dataset, has_sizes: bool) {
    let objects = data.objects().unwrap();
    assert_eq!((&objects.classes[..], data.labels()), (&["bolt".into(), "nut".into()][..], None));
    let mut found = Vec::new();
    for (at, marks) in objects.marks.iter().enumerate() {
        found.extend(marks.iter().map(|it| {
            let place =
                [it.centre[0] * 40.0, it.centre[1] * 20.0, it.size[0] * 40.0, it.size[1] * 20.0];
            (at, &*objects.classes[it.class], place.map(|it| f64::from(it * 100.0).round() / 100.0))
        }));
    }
    let kept = f64::from(has_sizes);
    let expected = each().map(|(at, class, [x, y, w, h])| {
        (at, class, [x + w / 2.0, y + h / 2.0, kept * w, kept * h])
    });
    assert_eq!((data.len(), found), (3, Vec::from_iter(expected)));
}

#[test]
fn pascal_voc_is_read_even_if_its_pictures_were_scaled_since() {
    for size in [[40.0, 20.0], [400.0, 200.0]] {
        assert_has_boxes(&with_voc(size).splits().unwrap().train, true);
    }
    let train =
        with_voc([40.0, 20.0]).with(|it| it.labels_from = Some(LabelsFrom::None)).unwrap().train;
    assert_eq!((train.len(), train.labels(), train.objects()), (3, None, None));
}

#[test]
fn yolo_is_read_with_boxes_or_outlines_and_any_list_of_names() {
    let outline =
        |[x, y, w, h]: [f64; 4]| format!("{x:?} {y:?} {:?} {y:?} {x:?} {:?}", x + w, y + h);
    for (line, name, text) in [
        (centre_and_size as fn(_) -> _, "data.yaml", "nc: 2\nnames: ['nut', 'bolt']\n"),
        (outline, "data.yaml", "names:\n  1: bolt\n  0: nut # six sides\n"),
        (centre_and_size, "labels/classes.txt", "nut\nbolt\n"),
    ] {
        let folder = with_yolo(line);
        folder.write(name, text);
        assert_has_boxes(&folder.splits().unwrap().train, true);
    }
    assert_eq!(
        with_yolo(centre_and_size).splits().unwrap().train.objects().unwrap().classes,
        ["0", "1"]
    );
}

#[test]
fn coco_and_both_files_of_edge_impulse_are_read() {
    let name = |at: usize| format!("{at}.pgm");
    let instance = |(at, class, place): (usize, &str, _)| json!({"image_id": at + 7, "category_id": class.len(), "bbox": place, "iscrowd": 0});
    let crowd = json!({"image_id": 8, "category_id": 3, "bbox": [0, 0, 9, 9], "iscrowd": 1});
    let coco = json!({
        "images": ([0, 1, 2].map(|at| json!({"id": at + 7, "file_name": name(at), "width": 40, "height": 20}))),
        "annotations": Vec::from_iter(each().map(instance).chain([crowd])),
        "categories": [{"id": 0, "name": "parts"}, {"id": 3, "name": "nut"}, {"id": 4, "name": "bolt"}],
    });
    let boxes = |at: usize| {
        let own = |(class, [x, y, w, h]): &(&str, [f64; 4])| json!({"label": class, "x": x, "y": y, "width": w, "height": h});
        Vec::from_iter(BOXES[at].iter().map(own))
    };
    let listed = |at| json!({"path": name(at), "category": "training", "boundingBoxes": boxes(at)});
    let by_name = serde_json::Value::from_iter((0..3).map(|at| (name(at), boxes(at))));
    for (file, text) in [
        ("_annotations.coco.json", &coco),
        ("result.json", &coco),
        ("bounding_boxes.labels", &json!({"version": 1, "boundingBoxes": by_name})),
        ("info.labels", &json!({"version": 1, "files": ([0, 1, 2].map(listed))})),
    ] {
        let folder = with_pictures("");
        folder.write(file, text.to_string());
        assert_has_boxes(&folder.splits().unwrap().train, true);
    }
}

#[test]
fn a_table_gives_points_or_boxes() {
    let folder = with_pictures("photos/");
    let rows = each().map(|(at, class, [x, y, w, h])| {
        format!("{at}.pgm,{},{},{class}\n", x + w / 2.0, y + h / 2.0)
    });
    let points = format!("file,x,y,class\n1.pgm,,,\n{}", String::from_iter(rows));
    assert_has_boxes(&folder.open("objects.csv", points).unwrap(), false);
    assert_has_boxes(&folder.splits().unwrap().train, false);
    let rows = each().map(|(at, class, [x, y, w, h])| {
        format!("{class};{x};{y};{};{};photos\\{at}.pgm\n", x + w, y + h)
    });
    let boxes =
        format!("label;xmin;ymin;xmax;ymax;image\n{};;;;;photos\\1.pgm\n", String::from_iter(rows));
    assert_has_boxes(&folder.open("objects.csv", boxes).unwrap(), true);
    assert_fails(
        folder.open("objects.csv", "file,x,y\n0.pgm,0.5,0.25\n"),
        &["objects.csv", "pixels"],
    );
}

#[test]
fn lists_share_one_folder_between_training_and_testing() {
    let folder = with_voc([40.0, 20.0]);
    for (list, text) in [("train", "0\n"), ("val", "1\n"), ("trainval", "0\n1\n"), ("test", "2\n")]
    {
        folder.write(&format!("ImageSets/Main/{list}.txt"), text);
    }
    let splits = folder.splits().unwrap();
    let counts =
        |data: &Dataset| Vec::from_iter(data.objects().unwrap().marks.iter().map(Vec::len));
    assert_eq!([counts(&splits.train), counts(&splits.test.unwrap())], [vec![2, 0], vec![1]]);
}

#[test]
fn a_wrong_box_names_its_file() {
    let one = |place| voc(&[("nut", place)], [40.0, 20.0]);
    for (name, text, cause) in [
        ("1.xml", one([30.0, 0.0, 15.0, 5.0]), "outside its picture"),
        ("1.xml", voc(BOXES[0], [20.0, 40.0]), "is 40 wide and 20 high"),
        ("1.xml", one([0.0; 4]).replace("<xmin>0.5", "<xmin>left"), "object 1"),
        ("1.xml", "<annotation><object>".into(), "Pascal VOC"),
        ("9.xml", one([0.0; 4]), "no picture has its name"),
    ] {
        let folder = with_voc([40.0, 20.0]);
        folder.write(&format!("Annotations/{name}"), text);
        assert_fails(folder.splits(), &[name, cause]);
    }
    for (line, cause) in
        [("0 0.9 0.5 0.5 0.1", "outside"), ("2 0.5 0.5 0.1 0.1", "only 2"), ("0 0.5 0.5", "line 1")]
    {
        let folder = with_yolo(centre_and_size);
        folder.write("classes.txt", "nut\nbolt\n");
        folder.write("labels/1.txt", line);
        assert_fails(folder.splits(), &["1.txt", cause]);
    }
    let lost = with_pictures("").open("points.csv", "file,x,y\n0.pgm,3,4\nlost.pgm,3,4\n");
    assert_fails(lost, &["points.csv", "line 3", "lost.pgm"]);
}

#[test]
fn answers_and_stray_tables_are_no_labels() {
    let folder = with_voc([40.0, 20.0]);
    folder.write("stage.csv", "file,x,y\n0.pgm,3,4\n");
    assert_has_boxes(&folder.splits().unwrap().train, true);
    let folder = with_pictures("");
    folder.write("found.csv", "file,class,x,y,confidence\n0.pgm,nut,3,4,0.9\n");
    assert_eq!(folder.splits().unwrap().train.objects(), None);
}

#[test]
fn files_for_one_picture_are_joined_unless_they_disagree() {
    let folder = with_pictures("");
    for (row, (at, class, [x, y, w, h])) in each().enumerate() {
        let line = format!("{at}.pgm,{class},{},{}", x + w / 2.0, y + h / 2.0);
        folder.write(&format!("t{row}.csv"), format!("file,part,x,y\n{line}\n1.pgm,,,\n"));
    }
    assert_has_boxes(&folder.splits().unwrap().train, false);
    folder.write("u.csv", "file,part,x,y\n0.pgm,nut,30,3\n");
    assert_fails(folder.splits(), &["u.csv", "t0.csv", "0.pgm"]);
    folder.write("u.csv", "file,x,y,w,h\n0.pgm,3,3,5,5\n");
    assert_fails(folder.splits(), &["u.csv", "corners or of centres"]);

    let folder = with_yolo(centre_and_size);
    folder.write("data.yaml", "names: [nut, bolt]");
    folder.write("labels/classes.txt", "bolt\nnut\n");
    assert_fails(folder.splits(), &["data.yaml", "classes.txt"]);
}

#[test]
fn pictures_of_one_name_keep_their_own_labels_and_splits() {
    let with_folders = |names: [&str; 2]| {
        let folder = Folder::new();
        for (class, within) in names.iter().enumerate() {
            for at in 0..2 {
                folder.write(&format!("images/{within}/{at}.pgm"), picture(at));
                folder.write(
                    &format!("labels/{within}/{at}.txt"),
                    format!("{class} 0.5 0.5 0.1 0.1"),
                );
            }
        }
        folder
    };
    let lists = [
        ("autosplit_train.txt", "./images/a/0.pgm\n./images/a/1.pgm"),
        ("val.txt", "/old/b/0.pgm\nb\\1.pgm"),
    ];
    for files in [&lists[..], &[("data.yaml", "train: images/a\nval: [../images/b]")]] {
        let folder = with_folders(["a", "b"]);
        files.iter().for_each(|(name, text)| drop(folder.write(name, text)));
        let splits = folder.splits().unwrap();
        for (data, class) in [(splits.train, "0"), (splits.test.unwrap(), "1")] {
            assert_eq!(
                (data.len(), &data.objects().unwrap().classes[..]),
                (2, &[class.into()][..])
            );
        }
    }
    let folder = with_folders(["train", "val"]);
    for lost in ["images/train/1.pgm", "labels/val/1.txt"] {
        std::fs::remove_file(folder.path().join(lost)).unwrap();
    }
    assert_fails(
        folder.with(|it| it.exclude = vec!["*.bak".into()]),
        &["train", "1.txt", "no picture"],
    );
}
