//! The trainer's folders import in one direction.

use std::fs;
use std::path::Path;

use regex_lite::Regex;

/// Each may use those before it.
const LAYERS: [&str; 9] =
    ["base", "model", "recipe", "train", "choose", "improve", "report", "reproduce", "verify"];

/// Each source file's path below `src`, and its code without comments.
fn sources() -> Vec<(String, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("train/src");
    let entries = walkdir::WalkDir::new(&root).min_depth(2).into_iter().map(Result::unwrap);
    let files = entries.filter(|file| file.path().extension().is_some_and(|it| it == "rs"));
    let read = |file: walkdir::DirEntry| {
        let text = fs::read_to_string(file.path()).unwrap();
        let code = text.lines().filter(|line| !line.trim_start().starts_with("//"));
        let name = file.path().strip_prefix(&root).unwrap().to_string_lossy().replace('\\', "/");
        (name, code.collect::<Vec<_>>().join("\n"))
    };
    files.map(read).collect()
}

fn layer(name: &str) -> Option<usize> {
    LAYERS.iter().position(|&layer| layer == name)
}

#[test]
fn no_folder_uses_a_later_one() {
    let import = Regex::new(r"\bcrate::(\w+|\{)").unwrap();
    let mut upward = Vec::new();
    for (file, code) in sources() {
        let own = layer(file.split('/').next().unwrap()).expect(&file);
        // A name at the crate's root could be any layer's, so only the last may use those.
        let used = import.captures_iter(&code).map(|found| found[1].to_owned());
        let used = used.filter(|used| layer(used).unwrap_or(LAYERS.len() - 1) > own);
        upward.extend(used.map(|used| format!("{file} uses crate::{used}")));
    }
    assert_eq!(upward, [""; 0]);
}
