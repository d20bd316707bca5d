use std::io::{Cursor, Write};

use tar::EntryType::{self, Link, Regular, Symlink};

use super::*;
use crate::tests::{Folder, assert_fails};

/// Each entry has a name, and its content or its target.
fn tar_of(entries: &[(EntryType, &str, &str)]) -> Vec<u8> {
    let mut tar = tar::Builder::new(Vec::new());
    for &(kind, name, text) in entries {
        let mut header = tar::Header::new_gnu();
        header.set_entry_type(kind);
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        let (content, target) = if kind == Regular { (text, "") } else { ("", text) };
        header.set_link_name_literal(target).unwrap();
        header.set_size(content.len() as u64);
        header.set_cksum();
        tar.append(&header, content.as_bytes()).unwrap();
    }
    tar.into_inner().unwrap()
}

/// Each file as `name=content`.
fn unpacked(archives: &mut Archives, bytes: &[u8]) -> Result<String> {
    let source = Folder::new();
    let folder = archives.unpack(&source.write("a", bytes), "shown".as_ref(), &Monitor::default());
    let folder = folder?.unwrap();
    let paths = glob::glob(&format!("{}/**/*", folder.display())).unwrap().flatten();
    let files = paths.filter(|path| !path.is_dir()).map(|file| {
        assert!(file.symlink_metadata().unwrap().is_file());
        let name = file.strip_prefix(&folder).unwrap().to_string_lossy().replace('\\', "/");
        format!("{name}={}", fs::read_to_string(file).unwrap())
    });
    Ok(Vec::from_iter(files).join(" "))
}

#[test]
fn links_within_a_tar_become_files_and_others_are_left_out() {
    let tar = tar_of(&[
        (Symlink, "set/early", "../pool/deep/../a"),
        (Regular, "./pool/a", "1"),
        (Link, "pool/a", "pool/a"),
        (Link, "pool/deep/hard", "./pool/a"),
        (Symlink, "set/folder", "../pool/deep"),
        (Symlink, "set/through", "folder/../a"),
        (Symlink, "pool/deep/up", ".."),
        (Symlink, "round", "round"),
        (Symlink, "out", "../a"),
        (Symlink, "absolute", "/pool/a"),
        (Link, "hard", "../0000001/pool/a"),
    ]);
    let files = "pool/a=1 pool/deep/hard=1 set/early=1 set/folder/hard=1 set/through=1";
    assert_eq!(unpacked(&mut Archives::default(), &tar).unwrap(), files);
}

#[test]
fn a_zip_has_links_and_backslashes() {
    let zip_with = |name: &str| {
        let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
        let options = zip::write::SimpleFileOptions::default();
        zip.add_symlink("b/link", "../a/x", options).unwrap();
        zip.start_file(name, options).unwrap();
        zip.write_all(b"1").unwrap();
        unpacked(&mut Archives::default(), zip.finish().unwrap().get_ref())
    };
    assert_eq!(zip_with(r"a\x").unwrap(), "a/x=1 b/link=1");
    assert_fails(zip_with(r"a\..\..\x"), &["shown: ", "leads out"]);
}

#[test]
fn archives_and_their_links_share_one_limit_and_one_folder() {
    let tar = tar_of(&[(Regular, "a", "12"), (Link, "b", "a")]);
    let used = Used { files: 0, bytes: ARCHIVE_BYTES - 7 };
    let mut archives = Archives { used, ..Default::default() };
    assert_eq!(unpacked(&mut archives, &tar).unwrap(), "a=12 b=12");
    assert_fails(unpacked(&mut archives, &tar), &["shown: ", "past the limit"]);
    let folder = archives.folder.as_ref().unwrap().path().to_owned();
    drop(archives);
    assert!(!folder.exists());
}
