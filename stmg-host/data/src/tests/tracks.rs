//! Labels for the parts of a recording.

use super::logs::{plain, readings};
use super::{Folder, assert_fails, names};
use crate::{LabelsFrom, OpenOptions, open_test};

fn with_track(name: &str, track: &str) -> Folder {
    let folder = Folder::new();
    folder.write("take1.csv", plain());
    folder.write(name, track);
    folder
}

#[test]
fn every_form_of_track_gives_the_same_clips() {
    for (name, track) in [
        ("take1.txt", "1.000000\t3.000000\tup hill\n\\\t100.0\t200.0\n3,000000\t5,000000\tdown\n"),
        ("take1_labels.txt", "3.0\t5.0\tdown\r\n1.0\t3.0\tup hill\r\n"),
        ("take1.labels.csv", "start,end,label\n1,3,up hill\n3,5,down\n"),
        ("labels.csv", "file,start,end,label\ntake1.csv,1,3,up hill\ntake1.csv,3,5,down\n"),
        (
            "labels.csv",
            "class,onset_ms,duration_ms,name\nup hill,1000,2000,take1\ndown,3000,2000,take1\n",
        ),
        (
            "segments.csv",
            "file,start_sample,end_sample,kind\ntake1,50,150,up hill\ntake1,150,250,down\n",
        ),
        ("labels.csv", "file,from,to,label\ntake1,0:01,0:03,up hill\ntake1,0:03,0:05,down\n"),
    ] {
        let folder = with_track(name, track);
        let train = folder.splits().unwrap().train;
        assert_eq!(names(&train), ["up hill", "down"], "{track}");
        assert!(train.stretches().unwrap() == [readings(50..150), readings(150..250)], "{track}");
        assert!(train.sample_name(1).ends_with("take1.csv#t=3.00"), "{}", train.sample_name(1));

        let whole = folder.with(|it| it.labels_from = Some(LabelsFrom::None)).unwrap().train;
        assert!(whole.labels().is_none() && whole.stretches().unwrap() == [readings(0..300)]);
        let options = OpenOptions { labels: Some(folder.path().join(name)), ..<_>::default() };
        assert_eq!(
            names(&open_test(&folder.path().join("take1.csv"), &options).unwrap()),
            names(&train)
        );
    }
}

#[test]
fn the_time_around_one_kind_of_event_is_background() {
    let train = with_track("take1.txt", "2.0\t4.0\tknock\n").splits().unwrap().train;
    assert_eq!(names(&train), ["background", "knock", "background"]);
}

#[test]
fn a_wrong_track_is_named_with_its_line() {
    for (track, words) in [
        ("0.0\t1.0\ta\n1.0\t9.0\tb\n", ["line 2", "6.00 s"]),
        ("0.0\t1.0\ta\n2.0\t2.0\tb\n", ["line 2", "point"]),
        ("junk\n0.0\t1.0\ta\n1.0\t2.0\tb\n", ["line 1", "a start, an end and a label"]),
        ("0.0\t1.0\ta\n2.0\tabc\tb\n", ["line 2", "a start, an end and a label"]),
        ("100.0\t106.0\ta\n", ["line 1", "6.00 s"]),
        ("0.0\t1.0\ta\n3.0\t4.0\t\n", ["line 2", "no label"]),
        ("3.0\t1.0\ta\n", ["line 1", "from 3 to 1"]),
        ("0.0\t1.0\ta\noops\n", ["line 2", "a start, an end and a label"]),
    ] {
        assert_fails(
            with_track("take1.txt", track).splits(),
            &[&["take1.txt"][..], &words].concat(),
        );
    }
}

#[test]
fn folders_and_tracks_that_disagree_need_a_flag() {
    let folder = Folder::new();
    for person in ["ann", "bob"] {
        folder.write(&format!("{person}/1.csv"), plain());
        folder.write(&format!("{person}/1.txt"), "0.0\t3.0\tup\n3.0\t6.0\tdown\n");
    }
    assert_fails(folder.splits(), &["`labels_from` tracks or folders"]);
    let classes = |from| {
        folder
            .with(|it| it.labels_from = Some(from))
            .unwrap()
            .train
            .labels()
            .unwrap()
            .classes()
            .join(" ")
    };
    assert_eq!([LabelsFrom::Tracks, LabelsFrom::Folders].map(classes), ["down up", "ann bob"]);
}
