//! A table that is given as the data, and that names pictures or sounds in its folder.

use std::collections::HashSet;
use std::path::Path;

use stmg_base::error::Result;

use super::{columns, objects};
use crate::read::file::{File, Format};
use crate::read::name::{composed, name};
use crate::read::number::is_number;
use crate::read::picture::is_image;
use crate::read::sound::is_sound;
use crate::read::table::Table;
use crate::{Kind, OpenOptions};

#[derive(Clone)]
pub struct FileList {
    pub file: File,
    pub kind: Kind,
    table: Table,
    column: usize,
}

/// A cell's last part, whichever system wrote it.
fn name_in(cell: &str) -> String {
    composed(cell.rsplit(['/', '\\']).next().unwrap_or_default())
}

impl FileList {
    /// A table with more numbers than its targets has features of its own, and is no list.
    pub fn of(file: &File, options: &OpenOptions) -> Option<Self> {
        let is_open = file.format == Format::Sheet
            && matches!(options.kind, None | Some(Kind::Pictures | Kind::Sound));
        let table = is_open.then(|| columns::open(file, None).ok())??;
        let all_are =
            |at: usize, is_one: fn(&Path) -> bool| table.cells(at).all(|it| is_one(Path::new(it)));
        let kinds = [(is_image as fn(&Path) -> bool, Kind::Pictures), (is_sound, Kind::Sound)];
        let (column, kind) = kinds.into_iter().find_map(|(is_one, kind)| {
            Some(((0..table.width).find(|&at| all_are(at, is_one))?, kind))
        })?;
        let numbers = (0..table.width).filter(|&at| table.cells(at).all(is_number)).count();
        let are_objects = options.values.is_empty()
            && options.label_column.is_none()
            && objects::columns_of(&table).is_some();
        let is_wanted = match options.fit {
            Some((shape, _)) => shape.height > 1,
            None => options.kind.is_some() || numbers <= options.values.len().max(1) || are_objects,
        };
        is_wanted.then(|| Self { file: file.clone(), kind, table, column })
    }

    /// The names in it, each of which must be among `files`.
    pub fn names<'a>(&self, files: impl Iterator<Item = &'a Path>) -> Result<HashSet<String>> {
        let (there, mut rows, mut names) =
            (HashSet::<_>::from_iter(files.map(name)), self.table.rows()?, HashSet::new());
        while let Some(row) = rows.next()? {
            let own = name_in(&row.text(self.column));
            if !there.contains(&own) {
                return Err(self.table.error(
                    row,
                    format!("{own:?} is not in the table's folder, or in any below it"),
                ));
            }
            names.insert(own);
        }
        Ok(names)
    }
}
