//! Firmware that was written for a release's exports builds against today's, and runs.

use std::fs;
use std::process::Command;

use crate::released_trained::trained;

#[test]
fn exported_c_keeps_its_names() {
    let folder = trained();
    folder.write("main.c", include_str!("released_exports.c"));
    folder.write("bare/int8.stmg", include_bytes!("../../fixtures/models/v1/no-classes.int8.stmg"));
    folder.json("export sound/int8.stmg --format c --out net.h");
    folder.json("export table/int8.stmg --format c --out sheet.h");
    let mut cc = Command::new("cc");
    cc.args("-std=c99 -pedantic -Wall -Wextra -Werror main.c -o program".split(' '));
    let libraries = [
        ("sound", "words"),
        ("log", "motion"),
        ("table", "rows"),
        ("novelty", "parts"),
        ("bare", "bare"),
    ];
    for (kind, name) in libraries {
        folder.json(&format!("export {kind}/int8.stmg --format library --out c/{name}"));
        let sources = folder.path(&format!("c/{name}/src"));
        let paths = fs::read_dir(&sources).unwrap().map(|entry| entry.unwrap().path());
        cc.args(paths.filter(|path| path.extension().is_some_and(|it| it == "c")));
        cc.arg("-I").arg(sources);
    }
    for command in [&mut cc, &mut Command::new(folder.path("program"))] {
        let output = command.current_dir(folder.path("")).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }
}
