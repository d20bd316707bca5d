//! What a signal leaves behind.

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use crate::support::{Folder, cifar_records};

fn drafts(folder: &Folder, within: &str) -> usize {
    let names = fs::read_dir(folder.path(within)).unwrap().map(|it| it.unwrap().file_name());
    names.filter(|name| name.to_string_lossy().starts_with(".stmg-")).count()
}

/// Starts a long job on an archive, after the shell has run `before`, and waits for its draft.
fn started(folder: &Folder, before: &str) -> Child {
    let script = format!("{before} exec \"$0\" predict slow.stmg d.tar --out out.csv --threads 1");
    let mut command = Command::new("sh");
    command.args(["-c", &script, env!("CARGO_BIN_EXE_stmg")]).current_dir(folder.path(""));
    let command = command.env("TMPDIR", folder.path("tmp")).stdout(Stdio::null());
    let mut child = command.stderr(Stdio::null()).spawn().unwrap();
    let start = Instant::now();
    while drafts(folder, "") == 0 {
        assert!(child.try_wait().unwrap().is_none() && start.elapsed() < Duration::from_secs(60));
        std::thread::sleep(Duration::from_millis(2));
    }
    assert_eq!(drafts(folder, "tmp"), 1);
    child
}

/// Sends each signal, and gives the one that ended the command.
fn ended_by(mut child: Child, signals: &[i32]) -> Option<i32> {
    for signal in signals {
        let kill = format!("kill -{signal} {}", child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }
    child.wait().unwrap().signal()
}

#[test]
fn a_signal_removes_drafts_and_archives_unless_it_is_ignored() {
    let folder = Folder::with_cifar();
    folder
        .json("train cifar --preset tiny --filters 128 --patches 2000 --epochs 1 --out slow.stmg");
    folder.write("d/test_batch.bin", cifar_records(30, 0).repeat(600));
    let mut tar = Command::new("tar");
    assert!(
        tar.args(["cf", "d.tar", "d"]).current_dir(folder.path("")).status().unwrap().success()
    );
    fs::create_dir(folder.path("tmp")).unwrap();
    let check = |before: &str, signals: &[i32]| {
        assert_eq!(ended_by(started(&folder, before), signals).as_ref(), signals.last());
        assert_eq!((drafts(&folder, ""), drafts(&folder, "tmp")), (0, 0));
        assert!(!folder.path("out.csv").exists());
    };
    let [hangup, interrupt, terminate] = [1, 2, 15];
    for signal in [hangup, interrupt, terminate] {
        // The tests themselves may run under `nohup`, or in the background.
        let probe = Command::new("sh").args(["-c", &format!("kill -{signal} $$")]).status();
        if !probe.unwrap().success() {
            check("", &[signal]);
        }
    }
    check("trap '' HUP INT;", &[hangup, interrupt, terminate]);
}
