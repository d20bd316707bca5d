//! Packs model files with their answers, for `fixtures/corpus`: `record_corpus OUT.gz MODEL…`.

mod answers;
mod inputs;

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;

use flate2::Compression;
use flate2::write::GzEncoder;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut paths = std::env::args_os().skip(1).map(PathBuf::from);
    let out = File::create_new(paths.next().ok_or("usage: record_corpus OUT.gz MODEL…")?)?;
    let mut out = GzEncoder::new(out, Compression::best());
    for path in paths {
        let (file, name) =
            (fs::read(&path)?, path.file_stem().unwrap_or_default().to_string_lossy());
        writeln!(out, "{name} {}", file.len())?;
        out.write_all(&file)?;
        for (question, answer) in answers::Answers::of(&name, &file, Default::default())?.0 {
            writeln!(out, "{question}\t{answer}")?;
        }
        writeln!(out)?;
    }
    out.finish()?;
    Ok(())
}
