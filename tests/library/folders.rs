//! The folder: what an export may replace, and the build systems that read it.

use std::collections::BTreeSet;
use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

use crate::cases::{cases, export};
use crate::models::Kind;
use crate::targets::{command, run, sources};

fn model(kind: Kind) -> Vec<u8> {
    let has_classes =
        |file: &Vec<u8>| stmg_core::Int8Model::parse(file).unwrap().architecture().classes() > 1;
    cases(kind).map(|case| case.file).find(has_classes).unwrap()
}

fn refusal(file: &[u8], name: &str, folder: &Path) -> String {
    export(file, name, folder).unwrap_err().to_string()
}

#[test]
fn an_export_replaces_only_its_own_files() {
    let (work, sound, image) =
        (tempfile::tempdir().unwrap(), model(Kind::Sound), model(Kind::Bytes));
    let folder = work.path().join("libraries/net");
    export(&sound, "net", &folder).unwrap();
    assert!(folder.join("src/net_stream.c").exists());
    fs::write(folder.join("notes.txt"), "mine").unwrap();
    export(&image, "net", &folder).unwrap();
    assert!(!folder.join("src/net_stream.c").exists());
    assert_eq!(fs::read(folder.join("notes.txt")).unwrap(), b"mine");
    assert!(refusal(&image, "other", &folder).contains("holds an export named \"net\""));

    let (sketch, header) =
        (folder.join("examples/net_example/net_example.ino"), folder.join("src/net.h"));
    let before = fs::read(&header).unwrap();
    fs::write(&sketch, "mine").unwrap();
    assert!(refusal(&sound, "net", &folder).contains("net_example.ino: was changed"));
    assert_eq!([fs::read(sketch).unwrap(), fs::read(header).unwrap()], [b"mine".to_vec(), before]);

    fs::write(work.path().join("README.md"), "mine").unwrap();
    assert!(refusal(&image, "net", work.path()).contains("README.md: is not from an export"));
    assert!(refusal(&image, "net", &work.path().join("README.md")).contains("is a file"));
    for name in ["math", "main", "9lives", &"n".repeat(64)] {
        assert!(refusal(&image, name, &work.path().join("new")).contains("name: must"), "{name}");
    }
    assert_eq!(work.path().read_dir().unwrap().count(), 2);
}

/// As `FRAME_WIDTH` in the sketch once did with the name `frame`.
#[test]
fn no_name_of_an_export_can_clash_with_one_within_it() {
    let (work, mut text) = (tempfile::tempdir().unwrap(), String::new());
    let has_novelty =
        |file: &Vec<u8>| stmg_core::Int8Model::parse(file).unwrap().novelty_grid().is_some();
    for kind in [Kind::Bytes, Kind::Floats, Kind::Motion, Kind::Sound] {
        let file = cases(kind).map(|case| case.file).find(has_novelty).unwrap();
        export(&file, "zq", work.path()).unwrap();
        let others = ["src/zq.h", "examples/zq_example/zq_example.ino", "examples/desktop/main.c"];
        let paths = sources(work.path()).into_iter().chain(others.map(|it| work.path().join(it)));
        text.extend(paths.map(|path| fs::read_to_string(path).unwrap()));
    }
    let words = BTreeSet::from_iter(text.split(|c: char| c != '_' && !c.is_alphanumeric()));
    let (public, own): (Vec<&str>, Vec<&str>) =
        words.into_iter().partition(|word| word.to_lowercase().starts_with("zq_"));
    for ending in public.iter().map(|word| &word[2..]) {
        assert_eq!(own.iter().find(|word| word.ends_with(ending)), None);
    }
}

#[test]
#[ignore = "needs CMake"]
fn cmake_links_several_exports_into_one_program() {
    let work = tempfile::tempdir().unwrap();
    for (name, kind) in [("ears", Kind::Sound), ("wrist", Kind::Motion), ("eyes", Kind::Bytes)] {
        export(&model(kind), name, &work.path().join(name)).unwrap();
    }
    fs::write(work.path().join("CMakeLists.txt"), include_str!("several/CMakeLists.txt")).unwrap();
    fs::write(work.path().join("main.cpp"), include_str!("several/main.cpp")).unwrap();
    for line in ["cmake -B build", "cmake --build build"] {
        run(&mut command(line, work.path()));
    }
    assert_eq!(run(&mut command("sh -c build/several", work.path())), "cat\n");
    for example in ["ears", "eyes"] {
        assert_eq!(
            run(&mut command(&format!("sh -c build/{example}_demo"), work.path())),
            "self-test passed\n"
        );
    }
}

#[test]
#[ignore = "needs Arduino's builder and simavr"]
fn the_sketch_of_a_motion_model_passes_its_self_test_on_an_uno() {
    let is_small = |file: &Vec<u8>| {
        let model = stmg_core::Int8Model::parse(file).unwrap();
        let (input, classes) = (model.architecture().input(), model.architecture().classes());
        classes > 1 && input.values() <= 200 && model.scratch_bytes() <= 2500
    };
    let file = cases(Kind::Motion).map(|case| case.file).find(is_small).unwrap();
    let work = tempfile::tempdir().unwrap();
    export(&file, "wrist", &work.path().join("libraries/wrist")).unwrap();
    let builder = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/library/arduino");
    run(Command::new(builder).args(["uno", "wrist"]).current_dir(&work));

    // A sketch never ends.
    let mut board = command(
        "timeout 60 simavr -m atmega328p -f 16000000 build/wrist_example.ino.elf",
        work.path(),
    );
    let mut board = board.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(board.stderr.take().unwrap()).lines().map(Result::unwrap);
    let verdict = lines.find(|line| line.contains("self-test"));
    run(Command::new("sh").args(["-c", &format!("kill {}", board.id())]));
    board.wait().unwrap();
    assert!(verdict.as_ref().is_some_and(|line| line.contains("self-test passed")), "{verdict:?}");
}
