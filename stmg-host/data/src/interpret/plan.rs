//! What kind of samples a path holds, and which of its files are for training and for testing.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use stmg_base::error::{Error, Result};
use stmg_base::text::some_of;

use super::bundles::{Bundle, Bundles, Reader};
use super::file_list::FileList;
use super::labelling;
use super::listing::{Loose, Share};
use super::splits::{Finder, Folders};
use super::words::{Split, SplitName, is_unlabelled};
use crate::read::archive::Archives;
use crate::read::file::{File, Format};
use crate::read::tree::{Folder, Patterns, Walker};
use crate::{Kind, OpenOptions};

/// torchvision's `data/MNIST/raw` is two down, and an archive may add one.
const MOST_WRAPPERS: usize = 3;
const KNOWN: &str = "images, sound, CSV, text logs, NPY, NPZ, IDX, .ts, Edge Impulse's JSON or \
    CBOR, the binary version of CIFAR or STL-10, or a ZIP or tar.gz of these";
const DATA: [Format; 8] = {
    use Format::{Binary, Idx, Json, Npy, Picture, Series, Sheet, Sound};
    [Picture, Sound, Sheet, Json, Series, Npy, Idx, Binary]
};

/// The files at a path, with those of its archives.
pub struct Tree {
    pub root: Folder,
    /// Whether the path is one file, or an archive of one.
    is_file: bool,
    /// The path, if it is a table of files. The root is then its folder.
    list: Option<FileList>,
    pub archives: Arc<Archives>,
    pub packed: Vec<PathBuf>,
    pub excluded: Vec<PathBuf>,
    pub special: Vec<PathBuf>,
}

impl Tree {
    pub fn at(path: &Path, options: &OpenOptions) -> Result<Self> {
        let mut walker =
            Walker::new(Patterns::new(path, &options.exclude, "exclude")?, &options.monitor);
        let mut packed = Vec::new();
        let list = File::at(path).ok().and_then(|file| FileList::of(&file, options));
        let (mut root, is_file) = if path.is_dir() {
            (walker.folder(path)?, false)
        } else if list.is_some() {
            (
                walker.folder(
                    path.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(Path::new(".")),
                )?,
                false,
            )
        } else {
            let file = File::at(path)?;
            if file.size()? == 0 {
                return Err(file.error("is empty"));
            }
            let unpacked = walker.archive(&file)?.inspect(|_| packed.push(path.to_owned()));
            let folder = unpacked.unwrap_or_else(|| Folder::of(file));
            match folder.all(|_| true)[..] {
                [only] if packed.is_empty() || only.format != Format::Archive => {
                    (Folder::of(only.clone()), true)
                }
                _ => (folder, false),
            }
        };
        // Phones export an archive for each recording. One among many samples is their backup.
        if !is_file
            && list.is_none()
            && 4 * root.count(&[Format::Archive]) >= root.count(&DATA).max(1)
        {
            let archives = root.all(|file| file.format == Format::Archive);
            packed.extend(archives.iter().map(|file| file.path.clone()));
            root = walker.unpack_within(root)?;
        }
        let Walker { archives, excluded, special, .. } = walker;
        Ok(Self { root, is_file, list, archives: Arc::new(archives), packed, excluded, special })
    }
}

/// A split that has been found, and is opened only if it is needed.
pub enum Part<'t> {
    Bundle(Bundle),
    Loose(Loose<'t>),
}

impl Part<'_> {
    pub fn place(&self) -> &Path {
        match self {
            Self::Bundle(bundle) => bundle.place(),
            Self::Loose(Loose { share: Some(Share::Table { own, .. }), .. }) => &own.path,
            Self::Loose(Loose { share: Some(Share::List(list)), .. }) => &list.file.path,
            Self::Loose(Loose { share: Some(Share::Pictures { list, .. }), .. }) => &list.path,
            Self::Loose(loose) => &loose.folder.path,
        }
    }
}

/// Data without splits is all `train`.
#[derive(Default)]
pub struct Plan<'t> {
    pub train: Option<Part<'t>>,
    pub test: Option<Part<'t>>,
    pub unlabelled: Option<Part<'t>>,
    /// Files and folders that no split takes.
    pub unused: Vec<PathBuf>,
    /// Those that belong to a split without being its place, such as its labels.
    pub beside: Vec<PathBuf>,
}

impl From<Bundles> for Plan<'_> {
    fn from(Bundles { splits, unused }: Bundles) -> Self {
        let labels = splits.iter().flatten().filter_map(|bundle| bundle.labels.as_ref());
        let beside = labels.map(|file| file.path.clone()).collect();
        let [train, test, unlabelled] = splits.map(|bundle| bundle.map(Part::Bundle));
        Self { train, test, unlabelled, unused, beside }
    }
}

pub fn of<'t>(tree: &'t Tree, options: &OpenOptions) -> Result<Plan<'t>> {
    let root = &tree.root;
    if let Some(list) = &tree.list {
        let formats = if list.kind == Kind::Sound { &[Format::Sound] } else { &[Format::Picture] };
        let loose = Loose {
            share: Some(Share::List(list.clone().into())),
            ..Loose::new(root, list.kind, formats)
        };
        return Ok(Plan { train: Some(Part::Loose(loose)), ..Plan::default() });
    }
    let found = if tree.is_file { of_file(root, options)? } else { of_folder(root, options)? };
    found.ok_or_else(|| {
        let verb = if tree.is_file { "is" } else { "holds" };
        let cause = match options.kind {
            Some(_) => format!("{verb} nothing of the `kind` that was given"),
            None => format!("{verb} no data of a known kind: {KNOWN}"),
        };
        Error::file(&root.path, cause)
    })
}

fn of_file<'t>(root: &'t Folder, options: &OpenOptions) -> Result<Option<Plan<'t>>> {
    let file = &root.files[0];
    let is_table = matches!(options.kind, Some(Kind::Logs | Kind::Rows | Kind::Series));
    let part = match (Bundle::of_file(file)?, file.format) {
        (Some(bundle), _) => Part::Bundle(bundle),
        (_, Format::Picture) => Part::Loose(Loose::new(root, Kind::Pictures, &[Format::Picture])),
        (_, Format::Sound) => Part::Loose(Loose::new(root, Kind::Sound, &[Format::Sound])),
        (_, Format::Json) => Part::Loose(Loose::new(root, Kind::Logs, &[Format::Json])),
        _ if is_table => Part::Bundle(Bundle::new(Reader::Table, file)),
        _ => return Ok(None),
    };
    Ok(Some(Plan { train: Some(part), ..Plan::default() }))
}

fn of_folder<'t>(root: &'t Folder, options: &OpenOptions) -> Result<Option<Plan<'t>>> {
    let [pictures, sounds, sheets, json] =
        [Format::Picture, Format::Sound, Format::Sheet, Format::Json].map(|it| root.count(&[it]));
    // Beside many logs, a few pictures are their plots and a few sounds the phone's microphone.
    let outweighs_logs = |count: usize| count > 0 && sheets + json <= 2 * count + 1;
    let cut = options.expected.cut;
    let hears = cut.is_some_and(|cut| cut.signal.log_mel.is_some()) && sounds > 0;
    let sees = cut.is_none() && options.fit.is_some_and(|fit| fit.0.height > 1) && pictures > 0;
    let is_sound = hears || sounds > pictures && outweighs_logs(sounds);

    if matches!(options.kind, None | Some(Kind::Array))
        && let Some(bundles) = Bundles::evident(root)?
    {
        return Ok(Some(bundles.into()));
    }
    let loose = |kind, formats| of_loose(root, Loose::new(root, kind, formats), options);
    match options.kind {
        Some(Kind::Sound) => return Ok(loose(Kind::Sound, &[Format::Sound])),
        Some(Kind::Pictures) => return Ok(loose(Kind::Pictures, &[Format::Picture])),
        None if is_sound => return Ok(loose(Kind::Sound, &[Format::Sound])),
        None if sees || outweighs_logs(pictures) => {
            return Ok(loose(Kind::Pictures, &[Format::Picture]));
        }
        _ => {}
    }
    if let Some(bundles) = wrapped(root)? {
        return Ok(Some(bundles.into()));
    }
    // Where there is CSV or JSON, plain text is notes or label tracks.
    let formats: &[_] = match (sheets, json) {
        (0 | 1, 0) if root.count(&[Format::Text]) > 2 * sheets + 1 || sheets == 0 => {
            &[Format::Text]
        }
        _ => &[Format::Sheet, Format::Json],
    };
    Ok(loose(Kind::Logs, formats))
}

/// Arrays or tables in a folder or within its wrappers, if there is just one set of them.
fn wrapped(root: &Folder) -> Result<Option<Bundles>> {
    let is_table =
        |found: &Bundles| found.splits.iter().flatten().any(|it| it.reader == Reader::Table);
    let mut level = vec![root];
    for depth in 0..=MOST_WRAPPERS {
        let mut found = Vec::new();
        for &folder in &level {
            let evident = Bundles::evident(folder).transpose();
            match evident.or_else(|| Bundles::possible(folder).transpose()).transpose() {
                Err(error) if depth == 0 => return Err(error),
                bundles => found.extend(bundles.ok().flatten().map(|bundles| (folder, bundles))),
            }
        }
        // Among many other tables, one that is called `data` or `train` is a log or lists them.
        let own =
            |folder: &Folder| folder.files.iter().filter(|it| it.format == Format::Sheet).count();
        let is_among_logs = |(folder, bundles): &(&Folder, Bundles)| {
            let others = root.count(&[Format::Sheet, Format::Json]) - own(folder);
            is_table(bundles) && others > if depth == 0 { 4 } else { 0 }
        };
        let split = |folder: &Folder| {
            SplitName::of(&folder.path).filter(SplitName::is_plain).map(|it| it.split)
        };
        found.sort_by_key(|(folder, _)| split(folder));
        match &mut found[..] {
            [] => level = level.iter().flat_map(|folder| &folder.folders).collect(),
            found if found.iter().any(is_among_logs) => return Ok(None),
            [_] => return Ok(found.pop().map(|(_, bundles)| bundles)),
            [(first, train), (second, test)]
                if [split(first), split(second)] == [Split::Train, Split::Test].map(Some) =>
            {
                train.splits[1] = test.splits.iter_mut().find_map(Option::take);
                return Ok(Some(std::mem::take(train)));
            }
            found => {
                let sets = some_of(found.iter().map(|(folder, _)| folder.path.display()));
                let cause = format!("holds several data sets ({sets}); give one");
                return Err(Error::file(&root.path, cause));
            }
        }
    }
    Ok(None)
}

/// The splits of a folder with a file for each sample or recording.
fn of_loose<'t>(root: &'t Folder, whole: Loose<'t>, options: &OpenOptions) -> Option<Plan<'t>> {
    let finder = Finder { formats: whole.formats, classes: &options.expected.classes };
    let Folders { train, mut tests, mut unused } = finder.find(root);
    let test = (!tests.is_empty()).then(|| tests.remove(0));
    unused.extend(tests);
    let at = unused.iter().position(|folder| is_unlabelled(&folder.path));
    // Beside class folders, not as all that there is.
    let within = train.map(|train| finder.inner(train)).filter(|inner| inner.len() > 1);
    let within = within.into_iter().flatten().find(|folder| is_unlabelled(&folder.path));
    let unlabelled = at.map(|at| unused.remove(at)).or(within);

    let part = |folder: &'t Folder| {
        let training = train.filter(|train| train.path != folder.path);
        Loose { folder, training, ..whole.clone() }
    };
    let mut plan = Plan {
        unlabelled: unlabelled.map(|folder| Part::Loose(part(folder))),
        unused: unused.iter().map(|folder| folder.path.clone()).collect(),
        ..Plan::default()
    };
    let whole = train.filter(|_| test.is_none() && options.labels.is_none());
    let [train, test] = match whole.and_then(|it| Some((it, labelling::shares(root, &part(it))?))) {
        Some((folder, shares)) => {
            plan.beside.push(folder.path.clone());
            shares.map(|share| Some(Loose { share: Some(share), ..part(folder) }))
        }
        None => [train.map(part), test.map(part)],
    };
    (plan.train, plan.test) = (train.map(Part::Loose), test.map(Part::Loose));
    (plan.train.is_some() || plan.test.is_some()).then_some(plan)
}
