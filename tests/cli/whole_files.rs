//! An earlier file stays whole: when a write is cut short, and when it is an input.

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Output};

use crate::support::{Folder, SMALL};

fn writers() -> [String; 4] {
    let train = format!("train cifar --preset tiny {SMALL}");
    [&train, "extract m.stmg cifar", "predict m.stmg cifar", "report m.stmg cifar"].map(Into::into)
}

/// Runs `stmg` with files limited to one block. Past it, the system sends a signal that kills;
/// where `prelude` ignores that signal, the write fails as on a full disk.
fn cut_short(folder: &Folder, prelude: &str, arguments: &str) -> Output {
    folder.write("earlier", "whole");
    let script =
        format!("{prelude} ulimit -c 0; ulimit -f 1; exec \"$0\" {arguments} --out earlier");
    let mut shell = Command::new("sh");
    shell.args(["-c", &script, env!("CARGO_BIN_EXE_stmg")]).current_dir(folder.path(""));
    let output = shell.output().unwrap();
    assert_eq!(folder.read("earlier"), b"whole", "{arguments}");
    output
}

#[test]
fn a_kill_during_a_write() {
    let folder = Folder::with_model();
    for arguments in writers() {
        assert!(cut_short(&folder, "", &arguments).status.signal().is_some(), "{arguments}");
    }
}

#[test]
fn a_full_disk_is_an_error_and_leaves_no_draft() {
    let folder = Folder::with_model();
    for arguments in writers() {
        let Output { status, stderr, .. } = cut_short(&folder, "trap '' XFSZ;", &arguments);
        let message = String::from_utf8_lossy(&stderr);
        assert_eq!(status.code(), Some(1), "{message}");
        assert!(message.contains("earlier: cannot be written"), "{message}");
        assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 3, "{arguments}");
    }
}

#[test]
fn no_command_writes_over_its_own_input() {
    let (folder, data) = (Folder::with_model(), "cifar/test_batch.bin");
    let before = [folder.read("m.stmg"), folder.read(data)];
    for arguments in [
        format!("train {data} --out ./{data}"),
        format!("extract m.stmg {data} --out {data}"),
        format!("predict m.stmg {data} --out m.stmg"),
        format!("report m.stmg {data} --out m.stmg"),
        "export m.stmg --format int8 --out m.stmg".into(),
    ] {
        folder.fails(&arguments, &["is an input", "--out"]);
    }
    assert_eq!([folder.read("m.stmg"), folder.read(data)], before);
}
