//! A signal that comes through a pipe.

use std::io::Cursor;

use super::Folder;
use super::logs::plain;
use crate::{Live, OpenOptions, Piece};

fn values(bytes: impl Into<Vec<u8>>, options: &OpenOptions) -> stmg_base::error::Result<Vec<f32>> {
    let mut all = Vec::new();
    Live::open("pipe", Cursor::new(bytes.into()), options)?.each(|piece| {
        let Piece::Rows(rows) = piece else { panic!("there is no gap") };
        all.extend(rows);
        Ok(())
    })?;
    Ok(all)
}

#[test]
fn a_pipe_gives_the_values_of_a_file() {
    let timeless =
        String::from_iter(plain().lines().map(|it| format!("{}\n", it.split_once(',').unwrap().1)));
    let sound = include_bytes!("../../../../fixtures/sound/rf64-mulaw.wav");
    for (name, bytes) in [
        ("a.csv", plain().into_bytes()),
        ("b.csv", timeless.into_bytes()),
        ("a.wav", sound.to_vec()),
    ] {
        let folder = Folder::new();
        folder.write(name, &bytes);
        let train = folder
            .with(|it| it.kind = name.ends_with("csv").then_some(crate::Kind::Logs))
            .unwrap()
            .train;
        let options = OpenOptions::default().for_model(&train);
        assert!(values(bytes, &options).unwrap() == train.stretches().unwrap().concat(), "{name}");
        assert!(values("no readings\n", &options).is_err());
    }
}
