//! Which logs are the sensors of one recording, and which are only notes on it.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::clock::unit_since_1970;
use super::evidence::is_distinct;
use super::item::Item;
use super::words::{MOTION_SENSORS, OF_SENSORS, OTHER_SENSORS, SIDE_FILES, name_words, stem_words};
use crate::interpretation::Interpretation;
use crate::read::file::{File, Format};
use crate::read::name::{name, stem};
use crate::read::number::is_number;
use crate::read::table::Table;
use crate::read::tree::Patterns;

/// The logs of one recording start within this many seconds of each other.
const SAME_MOMENT: f64 = 2.0;

pub fn recordings(
    mut files: Vec<&File>,
    root: &Path,
    included: &Patterns,
    meaning: &mut Interpretation,
) -> Vec<Item> {
    let is_side = |file: &&File| is_side_file(file, root) && !included.cover(&file.path);
    if !files.iter().all(is_side) {
        let side = files.extract_if(.., |file| is_side(&&**file));
        meaning.leave_out("notes on a recording (`include`)", side.map(|file| file.path.display()));
    }
    let apart = unnamed_sensors(&files, root);
    let mut by_name = BTreeMap::<_, Vec<_>>::new();
    for file in files {
        let folder = file.path.parent().filter(|folder| apart.contains(folder));
        let own = folder.map(|folder| (folder.into(), stem(&file.path).to_lowercase()));
        let (name, sensor) = own.unwrap_or_else(|| by_sensor_word(file, root));
        by_name.entry(name).or_default().push((sensor, file.clone()));
    }
    let mut items = Vec::new();
    for (name, mut files) in by_name {
        let are_sensors = is_distinct(files.iter().map(|(sensor, _)| sensor.as_str()));
        let is_folder = files.iter().all(|(_, file)| file.path.parent() == Some(&name));
        if are_sensors && (files.len() > 1 || is_folder && name != root) {
            // Sensor Logger writes an empty file for a sensor that gave nothing.
            let is_empty = |(_, file): &mut (_, File)| file.size().is_ok_and(|size| size == 0);
            if !files.iter_mut().all(is_empty) {
                let empty = files.extract_if(.., is_empty);
                meaning.leave_out("empty", empty.map(|(_, file)| file.path.display().to_string()));
            }
            items.push(Item::named(name, files));
        } else {
            items.extend(files.iter().map(|(_, file)| Item::of(file)));
        }
    }
    items.sort_by(|a, b| a.name.cmp(&b.name));
    items
}

fn is_side_file(file: &File, root: &Path) -> bool {
    let folder = file.path.parent().filter(|&folder| folder != root && folder.starts_with(root));
    SIDE_FILES.has(&stem_words(&file.path).concat()) || folder.is_some_and(|it| name(it) == "meta")
}

/// A file's path without the words for its sensor, and those words.
fn by_sensor_word(file: &File, root: &Path) -> (PathBuf, String) {
    let folder = file.path.parent().filter(|_| file.path != root);
    let Some(within) = folder.and_then(|folder| folder.strip_prefix(root).ok()) else {
        return (file.path.clone(), String::new());
    };
    let is_sensor = |word: &String| MOTION_SENSORS.has(word) || OTHER_SENSORS.has(word);
    let words = stem_words(&file.path);
    let is_named = words.iter().any(is_sensor) || words.concat() == "rawdata";
    let (mut sensor, rest): (Vec<_>, Vec<_>) =
        words.into_iter().partition(|word| is_named && (is_sensor(word) || OF_SENSORS.has(word)));
    let mut path = root.to_owned();
    for folder in within.iter() {
        let words = name_words(Path::new(folder));
        if words.len() == 1 && MOTION_SENSORS.any_of(&words) {
            sensor.extend(words.into_iter().filter(|_| !is_named));
        } else {
            path.push(folder);
        }
    }
    match (is_named, &rest[..]) {
        (true, []) => {}
        (true, _) => path.push(rest.join("_")),
        (false, _) => path.push(file.path.file_name().unwrap_or_default()),
    }
    (path, sensor.join(" "))
}

/// The folders whose logs are one recording under any names: other folders have the same names, and
/// the logs have other channels than each other, or their clocks show the same moment.
fn unnamed_sensors<'a>(files: &[&'a File], root: &'a Path) -> HashSet<&'a Path> {
    const MOST_SENSORS: usize = 24;
    let tables = files.iter().copied().filter(|file| file.format != Format::Json);
    let folders = tables.into_group_map_by(|file| file.path.parent().unwrap_or(root));
    let names = |folder: &&Path| folders[folder].iter().map(|file| name(&file.path)).collect_vec();
    let may_be_one = |folder: &&Path| (2..=MOST_SENSORS).contains(&folders[folder].len());
    let mut alike = folders.keys().copied().filter(may_be_one).sorted().into_group_map_by(names);
    let are_sensors = |folder: &Path| {
        let tables = folders[folder].iter().filter_map(|file| Table::open(file, &|_| false).ok());
        let tables: Vec<_> = tables.collect();
        let have_own_headers = tables.iter().map(|table| &table.names).all_unique();
        let starts: Option<Vec<_>> = tables.iter().map(start).collect();
        let are_together =
            |starts: Vec<f64>| starts.iter().all(|it| (it - starts[0]).abs() < SAME_MOMENT);
        let are_takes =
            names(&folder).iter().map(|it| it.replace(char::is_numeric, "")).all_equal();
        tables.len() > 1 && (have_own_headers || !are_takes && starts.is_some_and(are_together))
    };
    let is_unnamed =
        |folder| folders[folder].iter().any(|it| by_sensor_word(it, root).1.is_empty());
    alike.retain(|_, same| same.len() > 1 && is_unnamed(same[0]) && are_sensors(same[0]));
    // The sensors that a phone has may change from one recording to the next.
    let is_export = |files: &Vec<&File>| {
        let is_sensor = |file: &&&File| {
            by_sensor_word(file, root).0.as_path() == file.path.parent().unwrap_or(root)
        };
        let named = files.iter().filter(is_sensor).count();
        named > 1 && 2 * named >= files.len()
    };
    let exports = folders.iter().filter(|(_, files)| is_export(files)).map(|(&folder, _)| folder);
    alike.into_values().flatten().chain(exports).collect()
}

/// The seconds since 1970 at which a log starts, if it says.
fn start(table: &Table) -> Option<f64> {
    let seconds = |cell: &str| match is_number(cell) {
        true => cell.parse::<f64>().ok().and_then(|it| Some(it * unit_since_1970(it)?.1)),
        false => crate::read::time::seconds(cell).filter(|&seconds| seconds > 1e9),
    };
    table.head[0].cells().find_map(seconds)
}
