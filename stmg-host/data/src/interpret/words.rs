//! Every word that suggests a meaning, in the name of a folder, a file or a column.

use std::path::Path;

use crate::read::name::{name, stem};

/// Words in lower case, between spaces.
#[derive(Clone, Copy)]
pub struct Words(pub &'static str);

impl Words {
    pub fn has(self, word: &str) -> bool {
        self.0.split(' ').any(|listed| listed == word)
    }

    pub fn any_of(self, words: &[String]) -> bool {
        words.iter().any(|word| self.has(word))
    }
}

/// The part that a split plays, in the order in which one is preferred for testing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Split {
    Train,
    Test,
    Validation,
    Unlabelled,
}

const SPLITS: [(Split, Words); 4] = [
    (Split::Train, Words("train training trainval trn")),
    (Split::Test, Words("test testing tst holdout heldout")),
    (Split::Validation, Words("val valid validation validate validating dev eval evaluation")),
    (Split::Unlabelled, Words("unlabelled unlabeled")),
];

// Folders and files.

/// They say nothing of what a folder holds.
const FILLERS: Words = Words(
    "set sets data dataset datasets image images img imgs photos pictures pics split dir folder \
     files samples audio recordings jpg jpeg png",
);
/// Folders that mark up the samples beside them.
const ANNOTATIONS: Words = Words("groundtruth annotations segmentationclass segmentationobject");
pub const OF_SAMPLES: Words =
    Words("x xs data image images img imgs features samples inputs signals");
pub const OF_LABELS: Words = Words("y ys label labels lbl lbls target targets");
/// A table or a track with one of these in its name is meant to give labels.
pub const LABELLING: Words =
    Words("label labels annotation annotations classes truth track segments events metadata");
/// A picture that has one of these on top of another's name was made from that.
pub const DERIVED: Words = Words(
    "mask masks seg segmentation segmentations gt thumb thumbs thumbnail thumbnails preview \
     previews annotated overlay label labels annotations",
);
/// `mask` alone is a class of faces.
pub const FOLDERS_OF_DERIVED: Words = Words("masks thumbs thumbnails previews segmentations");
pub const PROSE: Words = Words("readme license licence notes changelog citation");
/// What phyphox and Sensor Logger write beside a recording's readings.
pub const SIDE_FILES: Words = Words("meta metadata studymetadata annotation tags");
/// They say nothing of what a log holds.
pub const PLAIN_LOGS: Words = Words(
    "data datalog day file log logger rec record recording run sample session take trial capture",
);
/// No class is called so, even as a folder.
pub const MOTION_SENSORS: Words = Words(
    "acc accel accelerometer acceleration totalacceleration gyr gyro gyroscope mag magnetometer",
);
pub const OTHER_SENSORS: Words = Words(
    "gravity orientation barometer compass location gps light pressure proximity pedometer \
     microphone battery brightness network attitude motion heart",
);
/// They go with a sensor's word, as in `Linear Acceleration` and `Raw Data`.
pub const OF_SENSORS: Words =
    Words("linear total uncalibrated raw data watch wrist phone rate temp");
/// The one class that a detector of novelty learns from.
const NORMAL: Words = Words("good normal ok");
/// The class of sound that stands for none.
const BACKGROUND: Words = Words("background backgroundnoise noise silence");
/// Beside brief events, these too stand for all that is none of them.
const NO_EVENT: Words = Words("unknown other others none nothing negative idle rest still");

// Columns.

pub const LABEL_COLUMNS: Words = Words("label labels class target category");
/// In a table of objects: their class; the edges of a box; and a point's x, y and z, which none has.
pub const OBJECT_CLASSES: Words = Words("class label category classname name type kind");
pub const OBJECT_EDGES: [Words; 4] =
    [Words("xmin x1 left"), Words("ymin y1 top"), Words("xmax x2 right"), Words("ymax y2 bottom")];
pub const OBJECT_SIZES: Words = Words("w width");
/// A table with one of these holds a model's answers.
pub const OBJECT_GUESSES: Words = Words("confidence conf score probability");
pub const OBJECT_PLACES: [Words; 3] = [
    Words("x cx xcenter xcentre centerx centrex"),
    Words("y cy ycenter ycentre centery centrey"),
    Words("z"),
];
/// More columns of labels, in a log.
pub const ACTIVITY_COLUMNS: Words = Words("activity gesture action annotation");
const KEYS: Words = Words("# id uid uuid idx index row file filename file_name path");
/// With `id` glued on, they name rows. `humid` and `lipid` do not.
const IDENTIFIED: Words = Words(
    "patient subject user person participant sample record case customer passenger device session \
     trial run item image",
);
/// Codes under one of these are as likely to be the labels as a column of text is.
pub const OUTCOMES: Words = Words("outcome result diagnosis fault failure survived");
pub const REMARKS: Words = Words("comment comments note notes remark remarks");
/// They say who was recorded, which validation must keep together.
pub const PEOPLE: Words = Words("subject user person participant subject_id user_id userid");
/// They mean a time wherever they stand in a name.
pub const STAMPS: Words =
    Words("timestamp timestamps datetime date unixtime zeitstempel datum fecha");
/// They do with nothing but a unit or the like beside them, if the column goes one way.
pub const TIMES: Words = Words("time millis micros uptime utc zeit uhrzeit tiempo tijd temps");
pub const OF_TIMES: Words = Words("in of day stamp unix epoch local gps since start boot elapsed");
/// They do if the column advances steadily. `t` may be a temperature.
pub const MAYBE_TIMES: Words =
    Words("t ts ms sec secs seconds elapsed epoch tick ticks clock at day");
/// They do where the values could be a time since 1970, in whatever order. A frequency could be too.
pub const OF_EVENTS: Words =
    Words("recorded logged created updated received taken captured measured when unix");
/// Two or more of these are a date or a time of day, in parts.
pub const CALENDAR: Words = Words("year month day hour minute second");
/// A part of a second goes with a column of whole ones, as in ROS's stamps.
pub const SECONDS: Words = Words("second seconds sec secs");
pub const SUBSECONDS: Words =
    Words("millisecond milliseconds msec microsecond usec nanosecond nanosec nsec nsecs");
pub const STARTS: Words = Words("start begin onset from starttime");
pub const ENDS: Words = Words("end stop offset to finish endtime");
pub const DURATIONS: Words = Words("duration length");
/// With these, a start and an end count rows.
pub const ROWS: Words = Words("sample samples index idx row rows frame frames");
/// Each unit of time: its usual name, its seconds, and its other names.
pub const TIME_UNITS: [(&str, f64, Words); 7] = [
    ("ns", 1e-9, Words("ns nanos nanoseconds nsec")),
    ("µs", 1e-6, Words("us µs μs micros microseconds usec")),
    ("ms", 1e-3, Words("ms millis milliseconds msec")),
    ("s", 1.0, Words("s sec secs seconds")),
    ("minutes", 60.0, Words("min minutes")),
    ("hours", 3600.0, Words("h hours")),
    ("days", 86_400.0, Words("days")),
];

/// The words of a name in lower case: `TrainSet_v2` has `train`, `set`, `v` and `2`.
pub fn words(name: &str) -> Vec<String> {
    let (mut words, mut previous) = (Vec::<String>::new(), ' ');
    for c in name.replace("t10k", "test").chars() {
        let continues = previous.is_alphanumeric()
            && previous.is_numeric() == c.is_numeric()
            && !(previous.is_lowercase() && c.is_uppercase());
        match words.last_mut() {
            _ if !c.is_alphanumeric() => {}
            Some(word) if continues => word.extend(c.to_lowercase()),
            _ => words.push(c.to_lowercase().collect()),
        }
        previous = c;
    }
    words
}

pub fn name_words(path: &Path) -> Vec<String> {
    words(&name(path))
}

pub fn stem_words(path: &Path) -> Vec<String> {
    words(&stem(path))
}

/// A name with a split's word in it.
#[derive(Clone, Debug, PartialEq)]
pub struct SplitName {
    pub split: Split,
    /// The other words that mean something: `seg` of `seg_train`, but `tube` of `test_tube` too.
    pub rest: Vec<String>,
}

impl SplitName {
    pub fn of(folder: &Path) -> Option<Self> {
        let is_archive = |end: &String| Words("zip npz tar gz tgz").has(end);
        let mut words = name_words(folder);
        while words.pop_if(|end| is_archive(end)).is_some() {}
        Self::among(words)
    }

    pub fn among(mut words: Vec<String>) -> Option<Self> {
        let split_of = |word: &str| {
            let starts =
                |name| word.strip_prefix(name).is_some_and(|it| it.is_empty() || FILLERS.has(it));
            SPLITS.iter().find(|(_, names)| names.0.split(' ').any(starts)).map(|&(split, _)| split)
        };
        let (at, split) =
            words.iter().enumerate().rev().find_map(|(at, word)| Some((at, split_of(word)?)))?;
        words.remove(at);
        words.retain(|word| !FILLERS.has(word) && !word.starts_with(char::is_numeric));
        Some(Self { split, rest: words })
    }

    /// Whether the name can mean little else.
    pub fn is_plain(&self) -> bool {
        self.rest.is_empty()
    }
}

/// The split that a file's name has a word of.
pub fn split_of(file: &Path) -> Option<Split> {
    SplitName::among(stem_words(file)).map(|name| name.split)
}

pub fn is_unlabelled(folder: &Path) -> bool {
    SplitName::of(folder).is_some_and(|name| name.split == Split::Unlabelled && name.is_plain())
}

pub fn is_annotation(folder: &Path) -> bool {
    ANNOTATIONS.has(&name_words(folder).concat())
}

/// Whether a folder that is alone in its parent is named for no class, like `images`.
pub fn is_container(folder: &Path) -> bool {
    let words = name_words(folder);
    let is_filler =
        |word: &String| FILLERS.has(word) || Words("all unknown jpegimages zip").has(word);
    !words.is_empty() && words.iter().all(is_filler)
        || SplitName::of(folder).is_some_and(|name| name.is_plain())
        || folder.parent().is_some_and(|parent| parent.file_name() == folder.file_name())
}

/// Whether a label is a usual one for samples with no defect.
pub fn is_normal_name(name: &str) -> bool {
    NORMAL.has(&words(name).concat())
}

/// Whether a label is a usual one for the sound between events.
pub fn is_background_name(name: &str) -> bool {
    BACKGROUND.has(&words(name).concat())
}

/// Whether a class is called as the time between events is.
pub fn is_no_event_name(name: &str) -> bool {
    is_background_name(name) || NO_EVENT.has(&words(name).concat())
}

/// Whether a column is called as those are that name a table's rows.
pub fn is_key_name(name: &str) -> bool {
    let is_glued = name.strip_suffix("id").is_some_and(|what| IDENTIFIED.has(what));
    let ends_in_id = name.ends_with("_id") || name.ends_with(" id");
    KEYS.has(name) || is_glued || ends_in_id || name == "unnamed: 0"
}

#[cfg(test)]
#[test]
fn the_usual_names_are_plain() {
    let plain = |name| SplitName::of(Path::new(name)).filter(SplitName::is_plain).map(|n| n.split);
    for name in ["TRAIN", "training_set", "TrainData", "trainset", "train2017", "Train Images"] {
        assert_eq!(plain(name), Some(Split::Train), "{name}");
    }
    assert_eq!(plain("images-val.tar.gz"), Some(Split::Validation));
    for name in ["test_tube", "bullet_train", "trainer", "contest", "valve", "device"] {
        assert_eq!(plain(name), None, "{name}");
    }
}
