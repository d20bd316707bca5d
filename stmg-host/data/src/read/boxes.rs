//! Files that say where the objects in pictures are: Pascal VOC, YOLO, COCO, Edge Impulse, and tables.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use indexmap::IndexMap;
use itertools::Itertools;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use stmg_base::error::Result;
use yaml_rust2::{Yaml, YamlLoader};

use super::file::{File, Format};
use super::name::{composed, name};
use super::number::with_either_mark;
use super::table::Table;
use super::text::{self, Text};
use crate::limits::ANNOTATION_BYTES;

/// One object, by its left, top, right and bottom. A point has no size.
#[derive(Clone, Debug, PartialEq)]
pub struct Boxed {
    pub class: String,
    pub edges: [f64; 4],
}

/// All that a file says of one picture.
#[derive(Clone, Debug, Default)]
pub struct Annotation {
    pub origin: PathBuf,
    /// Its name or path as the file gives it, or else the file's own name.
    pub picture: String,
    /// The width and height that the edges are measured in, if it says.
    pub size: Option<[f64; 2]>,
    /// Whether they are shares of the picture's sides.
    pub is_in_shares: bool,
    pub boxes: Vec<Boxed>,
}

impl Annotation {
    pub fn of(file: &File, picture: &str, boxes: Vec<Boxed>) -> Self {
        Self {
            origin: file.path.clone(),
            picture: composed(picture).replace('\\', "/"),
            boxes,
            ..Self::default()
        }
    }
}

impl Boxed {
    pub fn at(class: &str, [left, top, width, height]: [f64; 4]) -> Self {
        Self { class: composed(class.trim()), edges: [left, top, left + width, top + height] }
    }
}

fn within_limit(file: &File) -> Result<&File> {
    match file.size()? {
        ..=ANNOTATION_BYTES => Ok(file),
        _ => Err(file.error("is past the limit of 1 GiB for a file of boxes")),
    }
}

fn json<T: DeserializeOwned>(file: &File, format: &str) -> Result<T> {
    serde_json::from_str(&text::read_text(within_limit(file)?.place(), ANNOTATION_BYTES)?)
        .map_err(|cause| file.error(format!("cannot be read as {format}: {cause}")))
}

/// `None` for XML of another kind. Some tools count pixels from 1 and some from 0, so an edge is taken
/// half-way between.
pub fn voc(file: &File) -> Result<Option<Annotation>> {
    let text = text::lines(within_limit(file)?)?.join("\n");
    if !text.contains("<annotation") || text.contains("<annotations") {
        return Ok(None);
    }
    let broken = |cause: &dyn std::fmt::Display| {
        file.error(format!("cannot be read as Pascal VOC: {cause}"))
    };
    let document = roxmltree::Document::parse(&text).map_err(|cause| broken(&cause))?;
    let root = document.root_element();
    let child = |node: roxmltree::Node<'_, '_>, tag: &str| {
        node.children()
            .find(|it| it.has_tag_name(tag))
            .and_then(|it| it.text())
            .map(|it| it.trim().to_owned())
    };
    let numbers = |node: roxmltree::Node<'_, '_>, within: &str, tags: &[&str]| {
        let node = node.children().find(|it| it.has_tag_name(within))?;
        tags.iter().map(|tag| with_either_mark(&child(node, tag)?)).collect::<Option<Vec<_>>>()
    };
    let boxed = |(at, node): (usize, roxmltree::Node<'_, '_>)| match (
        child(node, "name"),
        numbers(node, "bndbox", &["xmin", "ymin", "xmax", "ymax"]).as_deref(),
    ) {
        (Some(class), Some(&[left, top, right, bottom])) => {
            Ok(Boxed::at(&class, [left - 0.5, top - 0.5, right - left, bottom - top]))
        }
        _ => Err(broken(&format_args!(
            "object {} lacks its name, or a number of its bndbox",
            at + 1
        ))),
    };
    let boxes = root
        .children()
        .filter(|it| it.has_tag_name("object"))
        .enumerate()
        .map(boxed)
        .try_collect()?;
    let size = numbers(root, "size", &["width", "height"]).map(|it| [it[0], it[1]]);
    Ok(Some(Annotation { size, ..Annotation::of(file, &name(&file.path), boxes) }))
}

/// What a YOLO set says of all its files.
#[derive(Clone, Default)]
pub struct Yolo {
    pub classes: BTreeMap<usize, String>,
    /// Whether more numbers after a box are its key points, and not an outline.
    pub has_key_points: bool,
    /// Each split's name, and the end of the path of a folder of its pictures.
    pub folders: Vec<(&'static str, PathBuf)>,
}

impl Yolo {
    /// From a list of names, or the `names` of a YAML file.
    pub fn of(file: &File) -> Result<Self> {
        if !file.lower_name().ends_with("ml") {
            return Ok(Self {
                classes: text::lines(file)?.into_iter().enumerate().collect(),
                ..Self::default()
            });
        }
        let all = YamlLoader::load_from_str(&text::read_text(file.place(), 1 << 20)?)
            .map_err(|cause| file.error(format!("cannot be read as YAML: {cause}")))?;
        let word = |it: &Yaml| match it {
            Yaml::Integer(number) => Some(number.to_string()),
            Yaml::Boolean(flag) => Some(flag.to_string()),
            Yaml::String(text) | Yaml::Real(text) => Some(text.clone()),
            _ => None,
        };
        let root = all.first().unwrap_or(&Yaml::Null);
        let classes = match &root["names"] {
            Yaml::Array(names) => {
                names.iter().enumerate().filter_map(|(at, it)| Some((at, word(it)?))).collect()
            }
            Yaml::Hash(names) => names
                .iter()
                .filter_map(|(at, it)| Some((word(at)?.parse().ok()?, word(it)?)))
                .collect(),
            _ => BTreeMap::new(),
        };
        let folders = ["train", "val", "test"].into_iter().flat_map(|split| {
            let all =
                root[split].as_vec().map_or(std::slice::from_ref(&root[split]), Vec::as_slice);
            let ends =
                all.iter().filter_map(|it| Some(it.as_str()?.trim_start_matches(['.', '/'])));
            ends.filter(|it| !it.is_empty()).map(move |it| (split, it.into()))
        });
        Ok(Self {
            classes,
            has_key_points: !root["kpt_shape"].is_badvalue(),
            folders: folders.collect(),
        })
    }

    /// Whether a file starts as one of boxes does.
    pub fn starts(file: &File) -> bool {
        let head = (file.format == Format::Text).then(|| file.head().ok()).flatten();
        let head = String::from_utf8_lossy(&head.unwrap_or_default()).into_owned();
        let words = head.trim_start_matches('\u{feff}').split_whitespace().take(3).collect_vec();
        let is_share = |it: &&str| it.parse::<f64>().is_ok() && it.contains('.');
        words.len() == 3 && words[0].parse::<f64>().is_ok() && words[1..].iter().any(is_share)
    }

    /// Each line has a class, and then a centre and a size, or the corners of an outline.
    pub fn read(&self, file: &File) -> Result<Annotation> {
        let mut boxes = Vec::new();
        Text::open(file)?.each_line(|line| {
            let numbers: Option<Vec<_>> = line.split_whitespace().map(with_either_mark).collect();
            let (class, place) = match numbers.as_deref() {
                Some([class, outline @ ..])
                    if outline.len() >= 6 && outline.len() % 2 == 0 && !self.has_key_points =>
                {
                    let [(left, right), (top, bottom)] = [0, 1].map(|axis| {
                        outline[axis..]
                            .iter()
                            .copied()
                            .step_by(2)
                            .minmax()
                            .into_option()
                            .unwrap_or_default()
                    });
                    (*class, [left, top, right - left, bottom - top])
                }
                Some(&[class, x, y, width, height, ..]) => {
                    (class, [x - width / 2.0, y - height / 2.0, width, height])
                }
                _ => return Err("must be a class's number, and a box's centre and size".into()),
            };
            let class = match self.classes.get(&(class as usize)) {
                _ if class < 0.0 || class.fract() != 0.0 => {
                    return Err(format!("{class} is no class's number"));
                }
                None if self.classes.is_empty() => &class.to_string(),
                None => {
                    return Err(format!(
                        "has class {class}, but only {} have names",
                        self.classes.len()
                    ));
                }
                Some(name) => name,
            };
            boxes.push(Boxed::at(class, place));
            Ok(())
        })?;
        Ok(Annotation { is_in_shares: true, ..Annotation::of(file, &name(&file.path), boxes) })
    }
}

pub fn coco(file: &File) -> Result<Vec<Annotation>> {
    #[derive(Deserialize)]
    struct All {
        images: Vec<Picture>,
        #[serde(default)]
        annotations: Vec<Instance>,
        #[serde(default)]
        categories: Vec<Category>,
    }
    #[derive(Deserialize)]
    struct Picture {
        id: Value,
        file_name: String,
        width: Option<f64>,
        height: Option<f64>,
    }
    #[derive(Deserialize)]
    struct Instance {
        image_id: Value,
        category_id: Value,
        bbox: [f64; 4],
        #[serde(default)]
        iscrowd: Value,
    }
    #[derive(Deserialize)]
    struct Category {
        id: Value,
        name: String,
    }
    let All { images, annotations, categories } = json(file, "COCO")?;
    let classes = HashMap::<_, _>::from_iter(categories.into_iter().map(|it| (it.id, it.name)));
    let of_picture = |it: Picture| {
        let size = it.width.zip(it.height).map(Into::into);
        (it.id, Annotation { size, ..Annotation::of(file, &it.file_name, Vec::new()) })
    };
    let mut all = IndexMap::<_, _>::from_iter(images.into_iter().map(of_picture));
    // A crowd's box is around many objects, and has the centre of none.
    for it in annotations.into_iter().filter(|it| it.iscrowd != 1 && it.iscrowd != true) {
        let Some((own, class)) = all.get_mut(&it.image_id).zip(classes.get(&it.category_id)) else {
            let cause = format!(
                "has a box of image {} and category {}, but does not list both",
                it.image_id, it.category_id
            );
            return Err(file.error(cause));
        };
        own.boxes.push(Boxed::at(class, it.bbox));
    }
    Ok(all.into_values().collect())
}

/// A box as Edge Impulse writes it.
#[derive(Deserialize)]
pub struct ImpulseBox {
    label: String,
    x: f64,
    y: f64,
    width: f64,
    height: f64,
}

impl ImpulseBox {
    pub fn boxed(self) -> Boxed {
        Boxed::at(&self.label, [self.x, self.y, self.width, self.height])
    }
}

/// Its `bounding_boxes.labels`.
pub fn edge_impulse(file: &File) -> Result<Vec<Annotation>> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct All {
        bounding_boxes: BTreeMap<String, Vec<ImpulseBox>>,
    }
    let each = json::<All>(file, "Edge Impulse's boxes")?.bounding_boxes.into_iter();
    Ok(each
        .map(|(name, all)| {
            Annotation::of(file, &name, all.into_iter().map(ImpulseBox::boxed).collect())
        })
        .collect())
}

/// The columns of a table with a row for each object.
#[derive(Clone)]
pub struct Points {
    pub picture: usize,
    pub class: Option<usize>,
    /// For a point, its two over again.
    pub edges: [usize; 4],
}

impl Points {
    /// A row with no numbers lists a picture that has no object.
    pub fn read(&self, file: &File, table: &Table) -> Result<Vec<Annotation>> {
        let (mut all, mut rows) = (IndexMap::<String, Vec<Boxed>>::new(), table.rows()?);
        let mut numbers = table.numbers(&self.edges);
        while let Some(row) = rows.next()? {
            let own = all.entry(row.text(self.picture).into()).or_default();
            let class = self.class.map_or("object".into(), |at| row.text(at));
            let edges: Vec<_> = self.edges.iter().map(|&at| numbers.get(row, at)).try_collect()?;
            match edges[..] {
                [None, None, None, None] => {}
                [Some(left), Some(top), Some(right), Some(bottom)] if !class.is_empty() => {
                    own.push(Boxed::at(&class, [left, top, right - left, bottom - top]));
                }
                _ => return Err(table.error(row, "lacks a part of its place, or its class")),
            }
        }
        Ok(all.into_iter().map(|(name, boxes)| Annotation::of(file, &name, boxes)).collect())
    }
}
