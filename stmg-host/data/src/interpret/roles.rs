//! What each column of a table is. A name only raises a question, which the values then answer.

use glob::Pattern;
use stmg_base::error::Result;

use super::clock::unit_named;
use super::evidence::{self, Evidence, FEWEST_ROWS, Holds};
use super::words::{self, MAYBE_TIMES, TIMES, is_key_name, words};
use crate::options::OpenOptions;
use crate::read::table::Table;

/// So many rows of a log, or of a table that a model knows the columns of, stand for all.
const SURVEYED_ROWS: usize = 1 << 14;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Channel,
    /// Whole numbers that may be labels: those of `y`, or at an edge of a table with no header.
    Codes,
    /// Its name and its values both suit labels.
    Label,
    Group,
    Time,
    /// Its values show that it numbers the rows.
    Counter,
    /// It names the rows.
    Key,
    Text,
    Remark,
    Excluded,
    /// A model was trained without it.
    Unknown,
    Empty,
    /// A margin, or what a trailing delimiter leaves.
    Blank,
}

impl Role {
    /// What the Interpretation says of a column that is left out for this role.
    pub fn reason(self) -> Option<&'static str> {
        match self {
            Self::Time | Self::Counter | Self::Key => {
                Some("a time, a counter or an id (`channels`)")
            }
            Self::Text | Self::Remark => Some("text (`label_column`)"),
            Self::Label => Some("labels that are not used"),
            Self::Excluded => Some("`exclude` or `channels` says"),
            Self::Unknown => Some("not in the training data"),
            Self::Empty => Some("empty"),
            Self::Channel | Self::Codes | Self::Group | Self::Blank => None,
        }
    }
}

/// What a table is read as.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub options: &'a OpenOptions,
    pub is_log: bool,
    /// Whether its labels are given some other way.
    pub has_other_labels: bool,
}

/// Whether `asked` names a column: by its name, by a pattern, or by its number from 1.
pub fn is_named(table: &Table, column: usize, asked: &str) -> bool {
    let (name, asked) = (table.name(column), asked.trim().to_lowercase());
    let matches =
        || asked.contains(['*', '?']) && Pattern::new(&asked).is_ok_and(|it| it.matches(name));
    !name.is_empty() && (name.to_lowercase() == asked || matches())
        || asked.parse() == Ok(column + 1) && !table.names.contains(&asked)
}

/// How strongly a name says that its column is a time.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Timely {
    No,
    Maybe,
    Likely,
    Sure,
}

fn timely(name: &str, unit: &str) -> Timely {
    let words = words(name);
    let is_unit = |word: &String| unit_named(word).is_some();
    let is_only = |list: words::Words| {
        list.any_of(&words)
            && words.iter().all(|it| list.has(it) || words::OF_TIMES.has(it) || is_unit(it))
    };
    let is_glued =
        |word: &String| word.strip_prefix("time").is_some_and(|it| unit_named(it).is_some());
    // `t_min` is more likely a temperature.
    let has_unit =
        [name, unit].iter().any(|it| unit_named(it).is_some_and(|(_, seconds)| seconds <= 1.0));
    if words::STAMPS.any_of(&words) {
        Timely::Sure
    } else if is_only(TIMES) || words.iter().any(is_glued) || is_only(MAYBE_TIMES) && has_unit {
        Timely::Likely
    } else if name.contains("time") || [TIMES, MAYBE_TIMES].iter().any(|it| it.any_of(&words)) {
        Timely::Maybe
    } else {
        Timely::No
    }
}

/// Every column's role, as this table alone shows it.
pub fn of(table: &Table, setting: Setting) -> Result<Vec<Role>> {
    let Setting { options, is_log, .. } = setting;
    let first = (0..table.width)
        .find(|&at| !table.name(at).is_empty() || table.cells(at).any(|it| !it.is_empty()));
    let is_doubted = |at: usize| {
        let name = table.name(at);
        let is_loaded = is_key_name(name) || words::PEOPLE.has(name) || is_label_name(name, is_log);
        let is_edge = Some(at) == first || at + 1 == table.width;
        is_loaded
            || name == "y"
            || timely(name, table.unit(at)) > Timely::No
            || is_edge && name.is_empty() && !is_log
    };
    let is_bounded = is_log || options.fit.is_some();
    let evidence =
        evidence::survey(table, is_doubted, if is_bounded { SURVEYED_ROWS } else { usize::MAX })?;
    let column =
        |at| Column { table, at, evidence: &evidence[at], is_first: Some(at) == first, setting };
    let mut roles: Vec<_> = (0..table.width).map(|at| column(at).role()).collect();

    let is_calendar = |&at: &usize| words::CALENDAR.has(table.name(at)) && evidence[at].is_whole();
    let calendar: Vec<_> = (0..table.width).filter(is_calendar).collect();
    let is_fixed = |at: usize| options.expected.columns.iter().any(|it| it == table.name(at));
    let mut parts_of_times = if calendar.len() > 1 { calendar } else { Vec::new() };
    let ends_in =
        |at, list: words::Words| words(table.name(at)).last().is_some_and(|it| list.has(it));
    if (0..table.width).any(|at| ends_in(at, words::SECONDS)) {
        let is_part = |&at: &usize| ends_in(at, words::SUBSECONDS) && evidence[at].wraps_around();
        parts_of_times.extend((0..table.width).filter(is_part));
    }
    parts_of_times.into_iter().filter(|&at| !is_fixed(at)).for_each(|at| roles[at] = Role::Counter);
    // A sweep of one setting may be all that a table has.
    if !roles.contains(&Role::Channel) {
        make_channels(&mut roles, &[Role::Counter, Role::Codes]);
    }
    let readings =
        evidence.iter().filter(|it| it.holds() == Holds::Numbers && !it.is_whole()).count();
    if !table.has_header() && readings < 3.max(table.width / 2) {
        make_channels(&mut roles, &[Role::Codes]);
    }
    Ok(roles)
}

pub fn make_channels(roles: &mut [Role], from: &[Role]) {
    roles.iter_mut().filter(|role| from.contains(role)).for_each(|role| *role = Role::Channel);
}

pub fn is_label_name(name: &str, is_log: bool) -> bool {
    words::LABEL_COLUMNS.has(&name.to_lowercase()) || is_log && words::ACTIVITY_COLUMNS.has(name)
}

struct Column<'a> {
    table: &'a Table,
    at: usize,
    evidence: &'a Evidence,
    is_first: bool,
    setting: Setting<'a>,
}

impl Column<'_> {
    fn role(&self) -> Role {
        let Setting { options, is_log, .. } = self.setting;
        let (name, holds) = (self.table.name(self.at), self.evidence.holds());
        let is_excluded =
            |glob: &String| glob.parse::<usize>().is_err() && is_named(self.table, self.at, glob);
        let is_index = name.is_empty() && self.is_first && self.table.has_header();
        let is_person = is_log && words::PEOPLE.has(name);
        let may_be_id = is_index || is_key_name(name) || is_person;
        let is_group = options.group_by.as_ref().is_some_and(|it| it.to_lowercase() == name);
        let is_long = self.table.head.len() >= FEWEST_ROWS;
        match holds {
            Holds::Nothing if name.is_empty() => Role::Blank,
            _ if options.expected.columns.iter().any(|known| known == name) => Role::Channel,
            _ if is_group => Role::Group,
            _ if options.exclude.iter().any(is_excluded) => Role::Excluded,
            _ if is_label_name(name, is_log) && self.suits_labels() => Role::Label,
            Holds::Nothing => Role::Empty,
            Holds::Times => Role::Time,
            Holds::Numbers if self.is_time() => Role::Time,
            Holds::Numbers if may_be_id && self.evidence.is_signal(is_log || name == "index") => {
                Role::Channel
            }
            _ if is_person && options.group_by.is_none() => Role::Group,
            _ if may_be_id => Role::Key,
            Holds::Numbers => self.of_numbers(),
            _ if words::REMARKS.has(name) => Role::Remark,
            _ if is_long && evidence::is_distinct(self.table.cells(self.at)) => Role::Key,
            _ => Role::Text,
        }
    }

    /// A controller's `target` is a reading, where there are other labels or it moves in time.
    fn suits_labels(&self) -> bool {
        let Setting { options, is_log, has_other_labels } = self.setting;
        let is_told =
            has_other_labels || options.label_column.is_some() || options.labels_from.is_some();
        let is_open = is_log || is_told && !self.evidence.is_whole();
        self.evidence.holds() != Holds::Numbers || !is_open || !self.evidence.is_signal(true)
    }

    fn is_time(&self) -> bool {
        let (name, evidence) = (self.table.name(self.at), self.evidence);
        let timely = timely(name, self.table.unit(self.at));
        let is_of_events = timely > Timely::No || words::OF_EVENTS.any_of(&words(name));
        // A log's first column, and the index that pandas writes, may be a clock under any name.
        let may_lead = self.is_first
            && self.table.width > 1
            && (self.setting.is_log
                || name.is_empty() && self.table.has_header() && !evidence.is_whole());
        match timely {
            Timely::Sure => evidence.is_one_way() || !evidence.crosses_zero(),
            Timely::Likely if evidence.is_one_way() || evidence.counts_rows() => true,
            Timely::Maybe if evidence.is_steady() => true,
            _ if may_lead && evidence.is_restless() && evidence.is_steady() => !is_key_name(name),
            _ => {
                evidence.is_since_1970()
                    && (is_of_events || evidence.is_one_way() && evidence.changes() > 0)
            }
        }
    }

    fn of_numbers(&self) -> Role {
        let (table, evidence, is_log) = (self.table, self.evidence, self.setting.is_log);
        // Beside `x` or `z`, `y` is an axis.
        let is_axis = table.names.iter().any(|name| name == "x" || name == "z");
        let is_y = table.name(self.at) == "y"
            && !is_axis
            && evidence.is_whole()
            && !self.setting.has_other_labels;
        let is_edge = self.is_first || self.at + 1 == table.width;
        if evidence.counts_rows() && (table.has_header() || is_log || self.is_first)
            || is_log && (evidence.counts_packets() || evidence.is_running_total())
            || self.is_first && !table.has_header() && table.width > 1 && evidence.is_index()
        {
            Role::Counter
        } else if is_y && (!is_log || evidence.is_in_runs())
            || !table.has_header() && is_edge && !is_log && evidence.is_codes()
        {
            Role::Codes
        } else {
            Role::Channel
        }
    }
}
