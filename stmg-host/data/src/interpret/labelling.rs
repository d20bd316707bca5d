//! Where the labels of pictures and recordings come from. The first of these that gives any holds:
//! what the user names, an export's own list, label tracks, class folders, a table, the files' names.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use itertools::Itertools;
use stmg_base::error::{Error, Result};
use stmg_base::text::some_of;

use super::keyed::{Entry, Keyed};
use super::listing::{Item, Listing, Loose, Share};
use super::objects::{self, Found, Pictures};
use super::words::{self, LABELLING, Split, SplitName, is_normal_name, split_of, stem_words};
use super::{extras, groups, stems, tracks};
use crate::read::boxes::Annotation;
use crate::read::file::{File, Format};
use crate::read::manifest::{self, Listed};
use crate::read::name::{name, stem};
use crate::read::text;
use crate::read::tree::{Folder, Patterns};
use crate::{Interpretation, Kind, LabelsFrom, OpenOptions};

/// The most tables that are tried, of those that lie with the data.
const MOST_TRIED: usize = 8;
const FOLDERS: &str = "the folders' names (`labels_from`)";
pub const NAMES: &str = "the files' names (`labels_from`)";

/// The samples of a split, each with its label. `root` is the whole of the data.
pub fn listing(
    root: &Folder,
    part: &Loose,
    meaning: &mut Interpretation,
    options: &OpenOptions,
) -> Result<Listing> {
    let listing = Listing::of(part, meaning, options)?;
    let mut labeller = Labeller { root, part, listing, meaning, options };
    labeller.label()?;
    let Labeller { listing, meaning, .. } = labeller;
    listing.check_any()?;
    if part.kind == Kind::Pictures {
        extras::check_pictures(&listing, &Patterns::new(&root.path, &options.include, "include")?)?;
    }
    meaning.add_files(listing.items.iter().flat_map(|item| &item.files).map(|it| &it.1.path));
    Ok(listing)
}

/// How tables or an export's list share the files of one folder between training and testing.
pub fn shares(root: &Folder, part: &Loose) -> Option<[Share; 2]> {
    if let Ok(Some((_, listed))) = export_list(root, part.folder) {
        let tested = listed.iter().filter(|it| it.is_for_testing).count();
        let shares = [false, true].map(|is_for_testing| Share::Manifest { is_for_testing });
        return (0 < tested && tested < listed.len()).then_some(shares);
    }
    if let Some(shares) = (part.kind == Kind::Pictures).then(|| objects::shares(root)).flatten() {
        return Some(shares);
    }
    let tables = root.files.iter().filter(|file| file.format == Format::Sheet);
    let tables = tables.filter_map(|it| Some((split_of(&it.path)?, it)));
    let tables = tables.sorted_by_key(|&(split, _)| split).collect_vec();
    let files =
        Vec::from_iter(part.files().iter().filter(|_| tables.len() > 1).map(|it| it.path.clone()));
    let labels_some = |table: &File| {
        let keyed = Keyed::open(table).ok().flatten().filter(|it| !it.holds_predictions());
        let entries = keyed.and_then(|keyed| keyed.of_files(&files, None).ok());
        entries.is_some_and(|entries| !entries.iter().flatten().map(|it| &it.value).all_equal())
    };
    let first = |splits: &[Split]| {
        tables.iter().find(|(split, it)| splits.contains(split) && labels_some(it))
    };
    let has_classes =
        part.folder.folders.iter().filter(|it| it.count(part.formats) > 0).count() > 1;
    let train = first(&[Split::Train]).filter(|_| !has_classes)?.1;
    let test = first(&[Split::Test, Split::Validation])?.1;
    let share = |own: &File, other: &File| Share::Table { own: own.clone(), other: other.clone() };
    Some([share(train, test), share(test, train)])
}

/// The folders from the root down to this one.
fn path_to<'t>(root: &'t Folder, folder: &Folder) -> Vec<&'t Folder> {
    let next =
        |outer: &&'t Folder| outer.folders.iter().find(|it| folder.path.starts_with(&it.path));
    std::iter::successors(Some(root), next).collect()
}

/// What Edge Impulse's lists in, above and just below a folder say, and one of those lists.
fn export_list<'t>(
    root: &'t Folder,
    folder: &'t Folder,
) -> Result<Option<(&'t File, Vec<Listed>)>> {
    let files = path_to(root, folder).into_iter().chain(&folder.folders).flat_map(|it| &it.files);
    let is_list = |file: &&File| {
        file.format == Format::Other && manifest::NAMES.contains(&&*file.lower_name())
    };
    let lists = files.filter(is_list).collect_vec();
    let listed = lists.iter().copied().map(manifest::read).flatten_ok().try_collect()?;
    Ok(lists.last().map(|&list| (list, listed)))
}

struct Labeller<'a> {
    root: &'a Folder,
    part: &'a Loose<'a>,
    listing: Listing,
    meaning: &'a mut Interpretation,
    options: &'a OpenOptions,
}

impl<'a> Labeller<'a> {
    fn label(&mut self) -> Result<()> {
        let tracks = match self.part.kind {
            Kind::Pictures => Vec::new(),
            _ => {
                tracks::beside(&mut self.listing, self.part.folder, self.options.expects_events())?
            }
        };
        let mut tables = self.nearby_tables();
        let may_be_objects =
            self.part.kind == Kind::Pictures && self.options.label_column.is_none();
        tables.retain(|it| !may_be_objects || !objects::is_table(it));
        self.meaning.add_files(tracks.iter().flatten().map(|(file, _)| &file.path));
        let is_listed = self.by_share()? || self.by_export_list()?;
        if self.listing.has_objects() || self.by_wanted_objects()? {
            return Ok(());
        }
        let is_given = self.by_given_file()?;
        let Self { options, .. } = *self;
        if let Some(pattern) =
            options.told_or_kept(&options.label_pattern, &options.expected.reading.label_pattern)
            && !options.ignores_labels()
        {
            let names = self.listing.names();
            match groups::by_pattern(
                &Vec::from_iter(names.iter().map(|it| it.as_path())),
                &self.listing.root,
                pattern,
            ) {
                Ok(labels) if !is_given => {
                    let each = labels
                        .indices()
                        .iter()
                        .map(|&at| Some(labels.classes()[at as usize].clone()));
                    self.by_each(Some("the files' names (`label_pattern`)"), each.collect());
                    return Ok(());
                }
                Err(cause) if options.label_pattern.is_some() => {
                    return Err(Error::setting("label_pattern", cause));
                }
                _ => {}
            }
        }
        match self.options.labels_from {
            Some(LabelsFrom::None) => self.by_each(None, Vec::new()),
            Some(LabelsFrom::Folders) => self.by_folders(0)?,
            Some(LabelsFrom::Subfolders) => self.by_folders(1)?,
            Some(LabelsFrom::Names) => {
                let names = self.listing.items.iter().map(|it| Some(stems::class(&it.name)));
                self.by_each(Some(NAMES), names.collect());
            }
            Some(LabelsFrom::Tracks) => self.by_tracks(tracks),
            Some(LabelsFrom::Objects) => {
                let cause = "has no boxes or points for its pictures, as Pascal VOC, YOLO, COCO, Edge Impulse or a table gives them. If they lie outside it, give the folder that holds both";
                return self
                    .options
                    .unless_following::<()>(Error::file(&self.listing.root, cause))
                    .map(drop);
            }
            None if is_given || is_listed => {}
            None => self.by_what_is_there(tracks, &tables)?,
        }
        Ok(())
    }

    fn by_what_is_there(&mut self, tracks: tracks::Tracks, tables: &[&File]) -> Result<()> {
        let folders = self.folder_names(0);
        let mut classes: Vec<_> = folders.iter().flatten().filter(|it| !it.is_empty()).collect();
        let (in_folders, count) = (classes.len(), folders.len());
        classes.dedup();
        if tracks.iter().any(Option::is_some) {
            let mut spans = tracks.iter().flatten().flat_map(|(_, spans)| spans);
            let is_known = |it| classes.contains(&it) || self.options.expected.classes.contains(it);
            let stray = spans.find(|it| !it.label.is_empty() && !is_known(&it.label));
            if let Some(span) = stray.filter(|_| classes.len() > 1) {
                return Err(span.error(format!(
                    "has the label {:?}, but the folders are {}; give `labels_from` tracks or folders",
                    span.label,
                    some_of(classes)
                )));
            }
            self.by_tracks(tracks);
            return Ok(());
        }
        let has_classes = classes.len() > 1 || classes.iter().any(|it| is_normal_name(it));
        let is_new = self.part.kind == Kind::Pictures && self.options.fit.is_none();
        if has_classes && is_new && !matches!(Found::under(self.root), Ok(None)) {
            self.meaning.warn(
                "the pictures have boxes too; to find those objects, give `labels_from` objects",
            );
        }
        if in_folders == count && has_classes && !are_numbered(&classes) {
            return self.by_folders(self.level_of_classes()?);
        }
        if !self.by_nearby_table(tables, in_folders == count && has_classes)? {
            let may_have_objects =
                !has_classes && self.part.kind == Kind::Pictures && self.options.is_for_training();
            if may_have_objects && self.by_objects(Found::under(self.root)?)? {
                return Ok(());
            }
            if in_folders == count {
                return self.by_folders(self.level_of_classes()?);
            } else if classes.len() > 1 && 2 * in_folders > count {
                return self.by_folders(0);
            }
            self.by_names();
        }
        Ok(())
    }

    /// Where the user or the model says that there are objects.
    fn by_wanted_objects(&mut self) -> Result<bool> {
        let options = self.options;
        let is_told = options.label_column.is_some()
            || options.label_pattern.is_some()
            || options.labels_from.is_some_and(|it| it != LabelsFrom::Objects);
        let found = match &options.labels {
            _ if is_told || self.part.kind != Kind::Pictures => None,
            Some(file) => objects::of_list(&File::at(file)?)?.map(Found::of),
            None if options.labels_from.is_some() || options.expected.has_objects => {
                Found::under(self.root)?
            }
            None => None,
        };
        self.by_objects(found)
    }

    /// Whether that gave any item its objects.
    fn by_objects(&mut self, found: Option<Found>) -> Result<bool> {
        let Some(found) = found else { return Ok(false) };
        let is_complete = found.is_complete;
        self.meaning.add_files(
            found.files.iter().chain(found.annotations.iter().map(|it| &it.origin).dedup()),
        );
        let may_lack =
            self.root.lacks_pictures || self.options.labels.is_some() && self.options.fit.is_some();
        let mut all = Pictures::under(self.root).with(found.annotations, may_lack)?;
        for item in &mut self.listing.items {
            item.objects = all.remove(item.name.as_path());
        }
        let origins =
            self.listing.items.iter().filter_map(|it| Some(it.objects.as_ref()?.origin.display()));
        let origins = origins.map(|it| it.to_string()).dedup().collect_vec();
        let origin = match &origins[..] {
            [] => return Ok(false),
            [only] => only.clone(),
            [first, ..] => format!("{first} and the like"),
        };
        self.by_each(
            Some(&format!("the objects in {origin} (`labels`, `labels_from`)")),
            Vec::new(),
        );
        let bare =
            self.listing.items.iter().filter(|it| is_complete && it.objects.is_none()).count();
        if 4 * bare > self.listing.items.len() {
            self.meaning.warn(format!("{bare} pictures have no file of labels, which in YOLO means that they hold no object"));
        }
        for item in self.listing.items.iter_mut().filter(|_| is_complete) {
            item.objects.get_or_insert_with(Annotation::default);
        }
        Ok(true)
    }

    /// Gives the items these labels in order, and none to any after the last.
    fn by_each(&mut self, origin: Option<&str>, labels: Vec<Option<String>>) {
        let mut labels = labels.into_iter();
        for item in &mut self.listing.items {
            (item.label, item.spans) = (labels.next().flatten().unwrap_or_default(), None);
        }
        self.listing.labelled_by = origin.map(String::from);
    }

    /// For each item, the name of its folder at a level. `unlabelled` is never a class.
    fn folder_names(&self, level: usize) -> Vec<Option<String>> {
        let folders = self.listing.items.iter().map(|item| self.listing.folder_of(item, level));
        let class = |folder| {
            if words::is_unlabelled(folder) { String::new() } else { unpacked_name(folder) }
        };
        let runs = folders.dedup_with_count();
        runs.flat_map(|(count, folder)| vec![folder.map(class); count]).collect()
    }

    fn by_folders(&mut self, level: usize) -> Result<()> {
        let names = self.folder_names(level);
        if let Some(at) = names.iter().position(Option::is_none) {
            let cause = "lies beside the class folders, so it has no class; move it into one, or \
                         leave it out with `exclude`";
            return Err(Error::file(&self.listing.items[at].name, cause));
        }
        self.by_each(Some(FOLDERS), names);
        Ok(())
    }

    /// Where every folder holds the same folders, those may be the classes, or people or days.
    fn level_of_classes(&self) -> Result<usize> {
        let mut inner = BTreeMap::<_, BTreeSet<_>>::new();
        for (outer, own) in self.folder_names(0).into_iter().zip(self.folder_names(1)) {
            let Some((outer, own)) = outer.zip(own) else { return Ok(0) };
            inner.entry(outer).or_default().insert(own);
        }
        let (outer, first) = (Vec::from_iter(inner.keys()), inner.values().next());
        let first = Vec::from_iter(first.into_iter().flatten());
        let known =
            |names: &[&String]| names.iter().any(|it| self.options.expected.classes.contains(it));
        if self.options.fit.is_some() {
            return Ok(usize::from(known(&first) && !known(&outer)));
        }
        let are_same = inner.values().all(|own| own.iter().eq(first.iter().copied()));
        if !are_same
            || outer.len() < 2
            || first.len() < 2
            || self.options.group_by.is_some()
            || are_numbered(&first) && !are_numbered(&outer)
        {
            return Ok(0);
        }
        Err(Error::file(
            &self.listing.root,
            format!(
                "{} each hold the same folders: {}. Give `labels_from` folders if the first are \
                 the classes, or subfolders if the second are",
                some_of(outer),
                some_of(first),
            ),
        ))
    }

    fn by_names(&mut self) {
        let (root, names) = (name(&self.listing.root), self.listing.names());
        let known = self.options.fit.map(|_| &self.options.expected.classes[..]);
        let classes = match self.part.kind {
            Kind::Logs if is_normal_name(&root) => Some(vec![root; names.len()]),
            Kind::Logs => stems::classes(&names, known),
            // Edge Impulse's older exports have no list, but these two folders.
            _ if root == "training" || root == "testing" => stems::before_a_dot(&names, known),
            _ => None,
        };
        if let Some(classes) = classes {
            self.by_each(Some(NAMES), classes.into_iter().map(Some).collect());
        }
    }

    fn by_tracks(&mut self, tracks: tracks::Tracks) {
        self.by_each(Some("each recording's track (`labels_from`)"), self.folder_names(0));
        let is_flat = self.listing.items.iter().map(|item| &item.label).all_equal();
        for (item, track) in self.listing.items.iter_mut().zip(tracks) {
            if is_flat && track.is_none() {
                item.label.clear();
            }
            item.spans = track.map(|(_, spans)| spans);
            let unnamed = item.spans.iter_mut().flatten().filter(|span| span.label.is_empty());
            unnamed.for_each(|span| span.label.clone_from(&item.label));
        }
    }

    fn by_export_list(&mut self) -> Result<bool> {
        let Some((list, listed)) = export_list(self.root, self.part.folder)? else {
            return Ok(false);
        };
        self.meaning.add_files([&list.path]);
        let by_path = listed.iter().into_group_map_by(|entry| &entry.path);
        let of = |item: &Item| by_path.get(&item.file().path).map_or(&[][..], Vec::as_slice);
        if let Some(Share::Manifest { is_for_testing }) = self.part.share {
            let is_tested = |item: &Item| of(item).iter().any(|it| it.is_for_testing);
            self.listing.items.retain(|item| is_tested(item) == is_for_testing);
        }
        let mut entries = self.listing.items.iter().flat_map(of);
        if entries.clone().next().is_none() {
            return Ok(false);
        }
        if entries.any(|it| it.has_boxes()) {
            let is_told = self.options.labels_from.is_some() || self.options.labels.is_some();
            return Ok(!is_told
                && self.options.is_for_training()
                && self.by_objects(Found::under(self.root)?)?);
        }
        let origin = format!("{} (`labels`, `labels_from`)", list.path.display());
        let label = |item| of(item).iter().find_map(|it| it.label.clone());
        self.by_each(Some(&origin), self.listing.items.iter().map(label).collect());
        for item in self.listing.items.iter_mut().filter(|_| self.part.kind != Kind::Pictures) {
            item.spans = of(item).iter().map(|it| &it.spans).find(|it| !it.is_empty()).cloned();
        }
        Ok(true)
    }

    /// Files that only the other split's table lists are of that split.
    fn by_share(&mut self) -> Result<bool> {
        if let Some(Share::List(list)) = &self.part.share {
            let names = list.names(self.listing.items.iter().map(|it| it.name.as_path()))?;
            self.listing.items.retain(|item| names.contains(&name(&item.name)));
            let is_open = !self.options.ignores_labels() && self.options.label_column.is_none();
            if is_open && self.by_objects(objects::of_list(&list.file)?.map(Found::of))? {
                self.listing.items.retain(|item| item.objects.is_some());
                return Ok(true);
            }
            let entries =
                if self.options.ignores_labels() { Vec::new() } else { self.entries(&list.file)? };
            self.by_entries(&list.file, entries);
            return Ok(true);
        }
        if let Some(Share::Pictures { list, paths }) = &self.part.share {
            self.meaning.add_files([&list.path]);
            let there = HashSet::<_>::from_iter(self.listing.items.iter().map(|it| &it.name));
            if let Some(lost) =
                paths.iter().filter(|it| !there.contains(it) && !self.root.lacks_pictures).min()
            {
                return Err(list.error(format!(
                    "lists {lost:?}, but that picture is missing, or several have its name"
                )));
            }
            self.listing.items.retain(|item| paths.contains(&item.name));
        }
        let Some(Share::Table { own, other }) = &self.part.share else { return Ok(false) };
        let listed = self.entries(own)?.into_iter().zip(self.entries(other)?);
        let each = std::mem::take(&mut self.listing.items).into_iter().zip(listed);
        let is_training = split_of(&own.path) == Some(Split::Train);
        let kept = each.filter(|(_, (own, other))| own.is_some() || other.is_none() && is_training);
        let entries;
        (self.listing.items, entries) = kept.map(|(item, (own, _))| (item, own)).unzip();
        self.by_entries(own, entries);
        Ok(true)
    }

    fn by_given_file(&mut self) -> Result<bool> {
        let Some(path) = &self.options.labels else { return Ok(false) };
        let file = File::at(path)?;
        let mut entries = self.entries(&file)?;
        if let [entry @ None] = &mut entries[..]
            && self.part.kind != Kind::Pictures
        {
            let spans = tracks::read(&file, self.options.label_column.as_deref())?;
            *entry = spans.map(|spans| Entry { spans, ..Entry::default() });
        }
        if entries.iter().any(Option::is_some) {
            self.by_entries(&file, entries);
            return Ok(true);
        } else if self.part.training.is_none() {
            return Err(file.error(format!(
                "names none of the files in {}; it must be a table of file names and labels, or a track of a start, an end and a label between tabs",
                self.listing.root.display()
            )));
        }
        Ok(false)
    }

    /// The tables between these files and the root that may label them. None of them is a log.
    fn nearby_tables(&mut self) -> Vec<&'a File> {
        let folders = path_to(self.root, self.part.folder);
        let own = folders.iter().rev().find_map(|it| SplitName::of(&it.path)).map(|it| it.split);
        let suits = |file: &&File| {
            let is_guesses = stem_words(&file.path).iter().any(|word| word.starts_with("submi"));
            let is_of_other = own.zip(split_of(&file.path)).is_some_and(|(own, its)| own != its);
            let is_among_logs =
                self.part.kind == Kind::Logs && file.path.starts_with(&self.listing.root);
            let is_table =
                file.format == Format::Sheet && !is_among_logs || is_meant_as_labels(file);
            is_table && !is_guesses && !is_of_other && file.path != self.listing.root
        };
        let tables = folders.iter().flat_map(|it| &it.files).filter(suits);
        let tables =
            tables.sorted_by_key(|it| !is_meant_as_labels(it)).take(MOST_TRIED).collect_vec();
        let names = self.listing.names();
        for table in tables.iter().filter(|table| table.is_text() && names.contains(&table.path)) {
            if mentions(table, &self.listing) {
                self.listing.items.retain(|item| item.name != table.path);
            }
        }
        tables
    }

    /// Takes the table that lists the most files, if that is over half. With class folders such as
    /// `part_1` and `part_2`, it must give several labels within one.
    fn by_nearby_table(&mut self, tables: &[&File], has_folders: bool) -> Result<bool> {
        let needs_labels = self.options.is_for_training() || self.options.follows_training();
        let listed = |entries: &[Option<Entry>]| entries.iter().flatten().count();
        let mut found = None::<(&File, Vec<_>)>;
        for &table in tables {
            let least = if is_meant_as_labels(table) { 0 } else { self.listing.items.len() / 2 };
            let most = found.as_ref().map_or(least, |(_, it)| listed(it));
            let is_meant = || is_meant_as_labels(table) || mentions(table, &self.listing);
            let entries = match table.is_text() {
                true => self.entries(table),
                false => Err(table.error("cannot be read as a table of labels; save it as CSV")),
            };
            match entries {
                Ok(entries) if listed(&entries) > most => found = Some((table, entries)),
                Err(error) if needs_labels && !has_folders && found.is_none() && is_meant() => {
                    let advice = "To go on without labels, give `labels_from` none";
                    let Error::File { path, cause, .. } = error else { return Err(error) };
                    return Err(Error::file(path, format!("{cause}. {advice}")));
                }
                _ => {}
            }
        }
        let Some((table, entries)) = found else { return Ok(false) };
        let folders = self.folder_names(0);
        let pairs =
            folders.iter().zip(&entries).filter_map(|(of, it)| Some((of, &it.as_ref()?.value)));
        if has_folders && pairs.unique().count() <= folders.iter().unique().count() {
            return Ok(false);
        }
        self.by_entries(table, entries);
        Ok(true)
    }

    /// What a table says of each item. A bare name that the training split has too is that split's.
    fn entries(&self, table: &File) -> Result<Vec<Option<Entry>>> {
        let keyed = Keyed::open(table)?
            .filter(|it| !it.holds_predictions() || self.options.labels.is_some());
        let Some(keyed) = keyed else { return Ok(vec![None; self.listing.items.len()]) };
        let is_own_table = split_of(&table.path).is_some_and(|split| split != Split::Train);
        let training = self.part.training.filter(|_| !is_own_table).into_iter();
        let twins = training.flat_map(|of| {
            of.all(|_| true).into_iter().filter_map(|it| it.path.strip_prefix(&of.path).ok())
        });
        let twins: HashSet<_> = twins.collect();
        let has_twin = |item: &Item| {
            item.name.strip_prefix(&self.listing.root).is_ok_and(|it| twins.contains(it))
        };
        let entries =
            keyed.of_files(&self.listing.names(), self.options.label_column.as_deref())?;
        let each = entries.into_iter().zip(&self.listing.items);
        Ok(each.map(|(entry, item)| entry.filter(|it| it.folders > 0 || !has_twin(item))).collect())
    }

    fn by_entries(&mut self, table: &File, entries: Vec<Option<Entry>>) {
        for (item, entry) in self.listing.items.iter_mut().zip(entries) {
            let Entry { value, spans, .. } = entry.unwrap_or_default();
            item.spans =
                Some(spans).filter(|it| !it.is_empty() && self.part.kind != Kind::Pictures);
            item.label = value;
        }
        self.listing.labelled_by =
            Some(format!("{} (`labels`, `label_column`)", table.path.display()));
        self.meaning.add_files([&table.path]);
    }
}

/// A folder's name, without the extension of the archive that it stands for.
fn unpacked_name(folder: &std::path::Path) -> String {
    let name = name(folder);
    let bare = [".zip", ".tar.gz", ".tgz", ".tar"].iter().find_map(|it| name.strip_suffix(it));
    bare.unwrap_or(&name).into()
}

/// Whether names are one word with a number, as `part_1` and `part_2` are.
fn are_numbered(names: &[&String]) -> bool {
    let word = |name: &String| name.replace(char::is_numeric, "");
    names.len() > 1 && !word(names[0]).is_empty() && names.iter().copied().map(word).all_equal()
}

fn is_meant_as_labels(file: &File) -> bool {
    let is_sheet = [".xlsx", ".xls", ".ods"].iter().any(|it| file.lower_name().ends_with(it));
    (file.is_text() || is_sheet) && LABELLING.any_of(&stem_words(&file.path))
}

/// Whether a table has the name of one of the files in it, however it is laid out.
fn mentions(table: &File, listing: &Listing) -> bool {
    let others = listing.items.iter().filter(|item| item.name != table.path);
    let names: HashSet<_> = others.flat_map(|item| [name(&item.name), stem(&item.name)]).collect();
    let is_name = |cell: &str| cell.parse::<f64>().is_err() && names.contains(cell.trim());
    let has_name = |line: &String| line.split([',', ';', '\t', '|', '"', '/', '\\']).any(is_name);
    table.is_text() && text::lines(table).is_ok_and(|lines| lines.iter().any(has_name))
}
