//! The walk: links, pipes, depth and names.

use super::shipped::{png, with_files};
use super::{assert_fails, names};

#[cfg(unix)]
#[test]
fn a_file_is_met_once_whatever_links_lead_to_it() {
    use std::os::unix::fs::symlink;
    let folder = with_files(&["pool/a/1.png", "pool/b/2.png"]);
    let link = |target: &str, name: &str| symlink(target, folder.path().join(name)).unwrap();
    link("a", "pool/latest");
    link("1.png", "pool/a/0.png");
    link("..", "pool/a/up");
    let train = folder.splits().unwrap().train;
    assert_eq!(names(&train), ["a", "b"]);
    assert!(train.sample_name(0).ends_with("a/1.png"));

    // A split may be made of links to a pool beside it.
    link("pool", "train");
    folder.write("test/a/3.png", png(3));
    assert_eq!(names(&folder.splits().unwrap().train), ["a", "b"]);

    // Two links at each of 40 levels give 2⁴⁰ paths.
    let maze = with_files(&["40/1.png"]);
    for level in 0..40 {
        std::fs::create_dir(maze.path().join(level.to_string())).unwrap();
        for name in ["x", "y"] {
            symlink(format!("../{}", level + 1), maze.path().join(format!("{level}/{name}")))
                .unwrap();
        }
    }
    assert_eq!(maze.splits().unwrap().train.len(), 1);
}

#[cfg(unix)]
#[test]
fn a_pipe_is_never_opened() {
    let folder = with_files(&["a/1.png", "b/2.png"]);
    let pipes = ["a/3.png", "a/nameless", "labels.csv"].map(|name| folder.path().join(name));
    assert!(std::process::Command::new("mkfifo").args(&pipes).status().unwrap().success());
    let train = folder.splits().unwrap().train;
    assert!(train.len() == 2 && train.remarks().concat().contains("3.png"));
    assert_fails(folder.with(|it| it.labels = Some(pipes[2].clone())), &["labels.csv", "pipe"]);
}

#[test]
fn a_photo_may_lie_deep() {
    let deep = with_files(&[&format!("{}1.png", "d/".repeat(100))]);
    assert_eq!(deep.splits().unwrap().train.len(), 1);
}

#[cfg(target_os = "linux")]
#[test]
fn class_folders_may_be_named_in_another_encoding() {
    use std::os::unix::ffi::OsStrExt;
    let (folder, classes) = (super::Folder::new(), ["ёж", "як"]);
    for class in classes {
        let name = encoding_rs::WINDOWS_1251.encode(class).0;
        let path = folder.path().join(std::ffi::OsStr::from_bytes(&name));
        std::fs::create_dir(&path)
            .and_then(|()| std::fs::write(path.join("1.png"), png(0)))
            .unwrap();
    }
    assert_eq!(names(&folder.splits().unwrap().train), ["%B8%E6", "%FF%EA"]);
}

#[test]
fn a_table_of_labels_that_cannot_be_read_stops_the_job() {
    for (name, text, cause) in [
        ("list.csv", "image,label\n1.png,\"a\n2.png,b\n3.png,a\n4.png,b\n", "quote"),
        ("list.csv", "image,dx,site\n1.png,a,x\n2.png,b,y\n", "`label_column`"),
        ("list.csv", "image,label\n1.png,a\n1.png,b\n", "both"),
        ("labels.xlsx", "PK", "CSV"),
    ] {
        let folder = with_files(&["1.png", "2.png"]);
        folder.write(name, text);
        assert_fails(folder.splits(), &[name, cause, "`labels_from` none"]);
    }
    let unrelated = with_files(&["1.png", "2.png"]);
    unrelated.write("weather.csv", "sky,\"wind\nclear,3\ngrey,4\nclear,5\n");
    assert!(unrelated.splits().unwrap().train.labels().is_none());
}
