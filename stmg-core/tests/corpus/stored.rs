//! Reading the files in `fixtures/corpus`.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use flate2::read::GzDecoder;

pub struct Stored {
    pub name: String,
    pub file: Vec<u8>,
    /// Each is a question, a tab and the answer.
    pub answers: Vec<String>,
}

/// The models of all releases.
pub fn corpus() -> Vec<Stored> {
    let (folder, mut all) =
        (Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures/corpus"), vec![]);
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    for path in paths.filter(|path| path.extension().is_some_and(|it| it == "gz")) {
        let mut reader = BufReader::new(GzDecoder::new(File::open(path).unwrap()));
        while let Some(head) = reader.by_ref().lines().next() {
            let head = head.unwrap();
            let (name, bytes) = head.split_once(' ').unwrap();
            let mut file = vec![0; bytes.parse().unwrap()];
            reader.read_exact(&mut file).unwrap();
            let lines = reader.by_ref().lines().map(Result::unwrap);
            let answers = lines.take_while(|line| !line.is_empty()).collect();
            all.push(Stored { name: name.into(), file, answers });
        }
    }
    assert!(all.len() >= 300, "only {} models", all.len());
    all
}
