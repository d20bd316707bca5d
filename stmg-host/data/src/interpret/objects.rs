//! Which files give the objects in pictures, which picture each speaks of, and the splits that they list.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use itertools::Itertools;
use stmg_base::error::{Error, Result};

use super::columns;
use super::listing::Share;
use super::words::{self, OBJECT_CLASSES, OBJECT_EDGES, OBJECT_PLACES, Split, SplitName, split_of};
use crate::read::boxes::{self, Annotation, Points, Yolo};
use crate::read::file::{File, Format};
use crate::read::manifest;
use crate::read::name::{has_extension, lower_name, name, stem};
use crate::read::picture::is_image;
use crate::read::table::Table;
use crate::read::text;
use crate::read::tree::Folder;

/// One of these is the first key of a COCO file.
const COCO_KEYS: [&str; 5] =
    ["\"info\"", "\"licenses\"", "\"images\"", "\"annotations\"", "\"categories\""];
const YOLO_NAMES: [&str; 3] = ["classes.txt", "labels.txt", "_darknet.labels"];
/// The most tables that are looked into.
const MOST_TABLES: usize = 8;

/// The columns of a table of points or of boxes, if it is one.
pub fn columns_of(table: &Table) -> Option<Points> {
    let column = |names: words::Words| {
        (0..table.width).find(|&at| names.has(&words::words(table.name(at)).concat()))
    };
    let picture = (0..table.width).find(|&at| table.cells(at).all(|it| is_image(Path::new(it))))?;
    let edges = match (OBJECT_EDGES.map(column), OBJECT_PLACES.map(column)) {
        ([Some(left), Some(top), Some(right), Some(bottom)], _) => [left, top, right, bottom],
        (_, [Some(x), Some(y), None]) => [x, y, x, y],
        _ => return None,
    };
    Some(Points { picture, class: column(OBJECT_CLASSES).filter(|&at| at != picture), edges })
}

fn of_table(file: &File) -> Option<(Points, Table)> {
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
        columns.read(file, &table).map(Some)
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

    /// A set may come in several formats, and then the first is read.
    pub fn under(root: &Folder) -> Result<Option<Self>> {
        let mut files = root.all(|it| matches!(it.format, Format::Text | Format::Other));
        files.extend(root.all(|it| it.format == Format::Sheet).into_iter().take(MOST_TABLES));
        let stems = HashSet::<_>::from_iter(
            root.all(|it| !files.is_empty() && it.format == Format::Picture)
                .iter()
                .map(|it| stem(&it.path)),
        );
        let (paired, others): (Vec<&File>, Vec<_>) =
            files.iter().partition(|it| stems.contains(&stem(&it.path)));
        let is_xml = |file: &&&File| has_extension(&file.path, "xml");
        let listed: Vec<_> =
            others.iter().copied().map(of_list).flatten_ok().flatten_ok().try_collect()?;
        let voc = |files: &[&File]| {
            files
                .iter()
                .filter(is_xml)
                .copied()
                .map(boxes::voc)
                .flatten_ok()
                .collect::<Result<Vec<_>>>()
        };
        let is_yolo = |file: &&File| file.format == Format::Text && Yolo::starts(file);
        if !listed.is_empty() {
            Ok(Some(Self::of(listed)))
        } else if let all @ [_, ..] = &voc(&paired)?[..] {
            Ok(Some(Self::of([all, &voc(&others)?].concat())))
        } else if paired.iter().any(is_yolo) {
            let lists = others.iter().filter(|it| {
                has_extension(&it.path, "yaml yml names") || YOLO_NAMES.contains(&&*it.lower_name())
            });
            let lists: Vec<_> =
                lists.map(|&it| Yolo::of(it).map(|yolo| (it, yolo))).try_collect()?;
            let (list, yolo) = lists.into_iter().find(|it| !it.1.classes.is_empty()).unzip();
            let own = paired
                .into_iter()
                .filter(|it| has_extension(&it.path, "txt"))
                .chain(others.into_iter().filter(is_yolo));
            let yolo = yolo.unwrap_or_default();
            let annotations = own.map(|it| yolo.read(it)).try_collect()?;
            Ok(Some(Self {
                annotations,
                is_complete: true,
                files: Vec::from_iter(list.map(|it| it.path.clone())),
            }))
        } else {
            Ok(None)
        }
    }

    /// By the path of each one's picture. One that has none is an error, unless the user leaves files out.
    pub fn by_picture(self, root: &Folder, may_lack: bool) -> Result<HashMap<&Path, Annotation>> {
        let pictures =
            root.all(|it| it.format == Format::Picture).into_iter().map(|it| it.path.as_path());
        let pictures = pictures.filter(|it| {
            !it.ancestors().take_while(|it| *it != root.path).skip(1).any(words::is_annotation)
        });
        let (pictures, mut all) = (pictures.into_group_map_by(|it| stem(it)), HashMap::new());
        let split = |path: &Path| {
            let within = path.strip_prefix(&root.path).unwrap_or(path);
            within.ancestors().skip(1).find_map(SplitName::of).map(|it| it.split)
        };
        for annotation in self.annotations {
            let (origin, written) = (&annotation.origin, Path::new(&annotation.picture));
            let (meant, own_split) = (
                origin.with_file_name("").join(written),
                split_of(origin).filter(|_| name(origin) != annotation.picture),
            );
            let likeness = |picture: &&&Path| {
                let shared = picture.iter().filter(|part| meant.iter().contains(part)).count();
                (
                    **picture == meant,
                    picture.ends_with(written),
                    split(picture) == own_split.or(split(&meant)),
                    shared,
                )
            };
            match pictures.get(&stem(written)).into_iter().flatten().max_set_by_key(likeness)[..] {
                [] if may_lack => {}
                [] if name(origin) == annotation.picture => {
                    return Err(Error::file(origin, "gives objects, but no picture has its name"));
                }
                [] => {
                    return Err(Error::file(
                        origin,
                        format!(
                            "gives the objects of {:?}, but that picture is missing",
                            annotation.picture
                        ),
                    ));
                }
                [&only] => _ = all.entry(only).or_insert(annotation),
                [first, second, ..] => {
                    let cause = format!(
                        "could speak of {} or of {}; leave one out with `exclude`",
                        first.display(),
                        second.display()
                    );
                    return Err(Error::file(origin, cause));
                }
            }
        }
        Ok(all)
    }
}

/// How lists share one folder of pictures with objects between training and testing. Beside a test, a
/// list for validation is trained on.
pub fn shares(root: &Folder) -> Option<[Share; 2]> {
    let is_list = |file: &File| match file.format {
        Format::Text => {
            SplitName::among(words::stem_words(&file.path)).is_some_and(|it| it.is_plain())
        }
        _ => {
            file.format != Format::Picture
                && has_extension(&file.path, "json csv tsv")
                && split_of(&file.path).is_some()
        }
    };
    let mut lists = root.all(is_list);
    // Pascal VOC has lists for other tasks beside these.
    let is_main = |file: &&File| file.path.parent().is_some_and(|it| lower_name(it) == "main");
    if lists.iter().any(is_main) {
        lists.retain(is_main);
    }
    let found = (lists.len() > 1).then(|| Found::under(root).ok())???;
    let stems_in = |file: &File| -> Vec<String> {
        let names = match file.format {
            Format::Text => text::lines(file).unwrap_or_default(),
            _ => found
                .annotations
                .iter()
                .filter(|it| it.origin == file.path)
                .map(|it| it.picture.clone())
                .collect(),
        };
        let paths = names.iter().map(|it| PathBuf::from(it.replace('\\', "/")));
        paths.map(|it| if is_image(&it) { stem(&it) } else { name(&it) }).collect()
    };
    let lists = lists.into_iter().filter_map(|it| Some((split_of(&it.path)?, it, stems_in(it))));
    let lists = lists.filter(|it| !it.2.is_empty()).collect_vec();
    let tested = [Split::Test, Split::Validation]
        .into_iter()
        .find(|&split| lists.iter().any(|it| it.0 == split))?;
    let (test, train): (Vec<_>, Vec<_>) =
        lists.iter().filter(|it| it.0 != Split::Unlabelled).partition(|it| it.0 == tested);
    let [test_stems, train_stems] =
        [&test, &train].map(|all| HashSet::from_iter(all.iter().flat_map(|it| it.2.clone())));
    let list = train.iter().max_by_key(|it| (it.0 == Split::Train, it.2.len()))?.1.clone();
    Some([
        Share::Stems { list, stems: &train_stems - &test_stems },
        Share::Stems { list: test[0].1.clone(), stems: test_stems },
    ])
}
