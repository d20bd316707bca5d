//! The group of each sample: from a pattern on its path, or from a file.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use regex_lite::Regex;
use stmg_base::error::{Error, InFile, Result};

use super::keyed::Keyed;
use crate::read::file::File;
use crate::{Labels, OpenOptions};

/// The group of each of the files under `root`, if the user has named any.
pub fn of_files(files: &[PathBuf], root: &Path, options: &OpenOptions) -> Result<Option<Labels>> {
    let groups = options.group_by.as_ref().map(|asked| by_name(files, root, asked));
    groups.transpose().or_else(|error| options.unless_following(error))
}

fn by_name(files: &[PathBuf], root: &Path, asked: &str) -> Result<Labels> {
    let table = Path::new(asked);
    if !table.is_file() {
        let files = Vec::from_iter(files.iter().map(PathBuf::as_path));
        return by_pattern(&files, root, asked).map_err(|cause| Error::setting("group_by", cause));
    }
    let keyed = Keyed::open(&File::at(table)?)?;
    let keyed = keyed.ok_or("must be a table of file names and groups").in_file(table)?;
    let groups = keyed.of_files(files, None)?.into_iter().zip(files).map(|(entry, file)| {
        let missing = || Error::file(table, format!("gives no group for {}", file.display()));
        entry.map(|entry| entry.value).ok_or_else(missing)
    });
    groups.collect::<Result<Vec<_>>>().map(Labels::from_names)
}

/// The pattern meets as little of the path as it needs: `p\d+` must not find `/tmp2/`.
pub fn by_pattern(files: &[&Path], root: &Path, pattern: &str) -> Result<Labels, String> {
    let regex = Regex::new(pattern).map_err(|cause| {
        format!("{pattern:?} is not a file, a column or a regular expression: {cause}")
    })?;
    let group = |path: &Path| {
        let text = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        let found = regex.captures(&text)?;
        let group = found.iter().skip(1).flatten().next().or(found.get(0))?;
        Some(group.as_str().to_owned()).filter(|group| !group.is_empty())
    };
    let name = |file: &Path| PathBuf::from(file.file_name().unwrap_or_default());
    let within = |file: &Path| file.strip_prefix(root).unwrap_or(file).to_owned();
    let views: [&dyn Fn(&Path) -> PathBuf; 3] = [&name, &within, &Path::to_owned];
    let mut unmatched = None;
    for view in &views[usize::from(pattern.contains('/'))..] {
        let groups = files.iter().map(|&file| group(&view(file)).ok_or(file));
        match groups.process_results(|groups| Labels::from_names(groups)) {
            Ok(groups) if unmatched.is_none() || groups.classes().len() != 1 => return Ok(groups),
            Ok(_) => break,
            Err(file) => unmatched = Some(file),
        }
    }
    Err(format!("the pattern {pattern} finds no group in {}", unmatched.unwrap_or(root).display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn groups(pattern: &str, files: &[&str]) -> Result<Vec<String>, String> {
        let files: Vec<_> = files.iter().map(|file| Path::new("/tmp7/set").join(file)).collect();
        let files: Vec<_> = files.iter().map(PathBuf::as_path).collect();
        let groups = by_pattern(&files, Path::new("/tmp7/set"), pattern)?;
        Ok(groups.indices().iter().map(|&at| groups.classes()[at as usize].clone()).collect())
    }

    #[test]
    fn a_pattern_meets_the_name_before_the_folders() {
        let files = ["on/day1/p12_a.png", "off/day2/p3_b.png"];
        for pattern in [r"p\d+", "^(.*?)_", r"/(p\d+)"] {
            assert_eq!(groups(pattern, &files).unwrap(), ["p12", "p3"], "{pattern}");
        }
        assert_eq!(groups(r"day\d", &files).unwrap(), ["day1", "day2"]);
        assert_eq!(groups(r"^[^/]+/([^/]+)", &files).unwrap(), ["day1", "day2"]);
    }

    #[test]
    fn a_file_without_a_group_is_named() {
        assert!(groups(r"p\d+", &["p1_a.png", "odd.png"]).unwrap_err().contains("odd.png"));
        assert!(groups("(", &["a.png"]).unwrap_err().contains("regular expression"));
    }
}
