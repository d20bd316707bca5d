//! Which files give the objects in pictures.

mod lists;
mod pictures;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use itertools::Itertools;
use stmg_base::error::Result;

use super::columns;
use super::words::{
    self, OBJECT_CLASSES, OBJECT_EDGES, OBJECT_GUESSES, OBJECT_PLACES, OBJECT_SIZES,
};
use crate::read::boxes::{self, Annotation, Points, Yolo};
use crate::read::file::{File, Format};
use crate::read::manifest;
use crate::read::name::{has_extension, stem};
use crate::read::number::is_number;
use crate::read::picture::is_image;
use crate::read::table::Table;
use crate::read::tree::Folder;
pub use lists::shares;
pub use pictures::Pictures;

/// One of these is the first key of a COCO file.
const COCO_KEYS: [&str; 5] =
    ["\"info\"", "\"licenses\"", "\"images\"", "\"annotations\"", "\"categories\""];
const YOLO_NAMES: [&str; 3] = ["classes.txt", "labels.txt", "_darknet.labels"];
/// If none of this many tables has objects, no other is looked into.
const MOST_TABLES: usize = 8;

fn column(table: &Table, names: words::Words) -> Option<usize> {
    (0..table.width).find(|&at| names.has(&words::words(table.name(at)).concat()))
}

/// The columns of a table of points or of boxes, if it is one; or else what is in doubt.
pub fn columns_of(table: &Table) -> Option<Result<Points, &'static str>> {
    let column = |names| column(table, names);
    let picture = (0..table.width).find(|&at| table.cells(at).all(|it| is_image(Path::new(it))))?;
    let edges = match (OBJECT_EDGES.map(column), OBJECT_PLACES.map(column)) {
        ([Some(left), Some(top), Some(right), Some(bottom)], _) => [left, top, right, bottom],
        ([Some(_), Some(_), ..], _) | (_, [Some(_), Some(_), None])
            if column(OBJECT_SIZES).is_some() =>
        {
            return Some(Err(
                "has places and sizes, which may be of corners or of centres; give xmin, ymin, xmax and ymax, or the centres' x and y alone",
            ));
        }
        (_, [Some(x), Some(y), None]) => [x, y, x, y],
        _ => return None,
    };
    let is_text =
        |&at: &usize| at != picture && table.cells(at).any(|it| !it.is_empty() && !is_number(it));
    let class = match column(OBJECT_CLASSES).filter(|&at| at != picture) {
        None => (0..table.width).filter(is_text).at_most_one().ok(),
        named => Some(named),
    };
    Some(
        class
            .map(|class| Points { picture, class, edges })
            .ok_or("has several columns of text; call that of the objects' classes \"class\""),
    )
}

fn of_table(file: &File) -> Option<(Result<Points, &'static str>, Table)> {
    let table = (file.format == Format::Sheet).then(|| columns::open(file, None).ok())??;
    columns_of(&table).map(|columns| (columns, table))
}

pub fn is_table(file: &File) -> bool {
    of_table(file).is_some()
}

/// What a file says, if it is one that lists many pictures.
pub fn of_list(file: &File) -> Result<Option<Vec<Annotation>>> {
    let name = file.lower_name();
    if let Some((columns, table)) = of_table(file) {
        columns.map_err(|cause| file.error(cause))?.read(file, &table).map(Some)
    } else if name == "bounding_boxes.labels" {
        boxes::edge_impulse(file).map(Some)
    } else if name == manifest::NAMES[0] {
        let listed = manifest::read(file)?;
        let folder = file.path.parent().unwrap_or(&file.path);
        let own = |it: manifest::Listed| {
            Some(Annotation::of(
                file,
                &it.path.strip_prefix(folder).ok()?.to_string_lossy(),
                it.boxes?,
            ))
        };
        Ok(listed
            .iter()
            .any(|it| it.has_boxes())
            .then(|| listed.into_iter().filter_map(own).collect()))
    } else if name.ends_with(".json") && (name.contains("coco") || name.starts_with("instances")) {
        boxes::coco(file).map(Some)
    } else if name.ends_with(".json") && !name.starts_with("person_keypoints") {
        let head = String::from_utf8_lossy(&file.head()?).into_owned();
        let all = COCO_KEYS
            .iter()
            .any(|key| head.contains(key))
            .then(|| boxes::coco(file).ok())
            .flatten();
        Ok(all.filter(|all| all.iter().any(|it| !it.boxes.is_empty())))
    } else {
        Ok(None)
    }
}

/// The objects in the pictures under a folder.
pub struct Found {
    pub annotations: Vec<Annotation>,
    /// Whether a picture that no file speaks of has no object, as in YOLO. Otherwise it has no label.
    pub is_complete: bool,
    /// Other files that were read.
    pub files: Vec<PathBuf>,
}

impl Found {
    pub fn of(annotations: Vec<Annotation>) -> Self {
        Self { annotations, is_complete: false, files: Vec::new() }
    }

    /// A set may come in several formats, and then the first is read. A table may be anyone's, so it is last.
    pub fn under(root: &Folder) -> Result<Option<Self>> {
        let files = root.all(|it| matches!(it.format, Format::Text | Format::Other));
        let pictures = root.all(|it| !files.is_empty() && it.format == Format::Picture);
        let stems = HashSet::<_>::from_iter(pictures.iter().map(|it| stem(&it.path)));
        let (paired, others): (Vec<&File>, Vec<_>) =
            files.iter().partition(|it| stems.contains(&stem(&it.path)));
        let listed = |files: &[&File]| {
            files.iter().copied().map(of_list).flatten_ok().flatten_ok().collect::<Result<Vec<_>>>()
        };
        let voc = |files: &[&File]| {
            let own = files.iter().filter(|it| has_extension(&it.path, "xml"));
            own.copied().map(boxes::voc).flatten_ok().collect::<Result<Vec<_>>>()
        };
        let all = listed(&others)?;
        if !all.is_empty() {
            return Ok(Some(Self::of(all)));
        } else if let all @ [_, ..] = &voc(&paired)?[..] {
            return Ok(Some(Self::of([all, &voc(&others)?].concat())));
        } else if paired.iter().any(|it| Yolo::starts(it)) {
            return Self::of_yolo(root, &paired, &others).map(Some);
        }
        let mut tables = root.all(|it| it.format == Format::Sheet);
        if !tables.iter().take(MOST_TABLES).any(|it| is_table(it)) {
            return Ok(None);
        }
        tables.retain(|it| of_table(it).is_some_and(|it| column(&it.1, OBJECT_GUESSES).is_none()));
        Ok(Some(listed(&tables)?).filter(|all| !all.is_empty()).map(Self::of))
    }

    /// A file's classes are named by the lists in the folders above it, or else by any, and those must agree.
    fn of_yolo(root: &Folder, paired: &[&File], others: &[&File]) -> Result<Self> {
        let is_list = |it: &&File| {
            has_extension(&it.path, "yaml yml names") || YOLO_NAMES.contains(&&*it.lower_name())
        };
        // One split of a set has them beside its folder.
        let outer =
            File::at(&root.path.join("../data.yaml")).ok().filter(|_| !others.iter().any(is_list));
        let lists = others.iter().copied().filter(is_list).chain(&outer);
        let mut lists: Vec<_> =
            lists.map(|it| Yolo::of(it).map(|yolo| (it, yolo))).try_collect()?;
        lists.retain(|it| !it.1.classes.is_empty());
        let of_folder = |folder: Option<&Path>| {
            let is_above = |list: &File| {
                folder.zip(list.path.parent()).is_some_and(|(own, its)| own.starts_with(its))
            };
            let has_own = lists.iter().any(|it| is_above(it.0));
            let own = lists.iter().filter(|it| !has_own || is_above(it.0)).collect_vec();
            let Some((file, longest)) =
                own.iter().max_by_key(|it| (it.1.classes.len(), it.1.has_key_points))
            else {
                return Ok(Yolo::default());
            };
            match own.iter().find(|it| {
                it.1.classes.iter().any(|(at, name)| longest.classes.get(at) != Some(name))
            }) {
                Some((other, _)) => Err(other.error(format!(
                    "and {} number the classes differently; leave one out with `exclude`",
                    file.path.display()
                ))),
                None => Ok(longest.clone()),
            }
        };
        let own = paired
            .iter()
            .filter(|it| has_extension(&it.path, "txt"))
            .chain(others.iter().filter(|it| Yolo::starts(it)));
        let folders = own.clone().map(|it| it.path.parent()).unique();
        let names: HashMap<_, _> =
            folders.map(|it| of_folder(it).map(|yolo| (it, yolo))).try_collect()?;
        Ok(Self {
            annotations: own.map(|it| names[&it.path.parent()].read(it)).try_collect()?,
            is_complete: true,
            files: lists.iter().map(|it| it.0.path.clone()).collect(),
        })
    }
}
