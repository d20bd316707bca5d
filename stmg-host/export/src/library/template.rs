//! Fitting fixed C to one model. A template is ordinary C, apart from these:
//!
//! - `#if` and `#elif` on `WITH_` flags are decided here, so unused code never reaches the user.
//! - `NAME` starts each public name. `_S` ends each name of a stage, and `_NEXT` of the one after.
//! - A line `/* insert: key */`, or a word `$KEY`, gives way to that key's text.

use std::collections::BTreeMap;

/// What the templates may refer to.
#[derive(Clone)]
pub(super) struct Facts {
    name: String,
    /// Counted from 1.
    stage: usize,
    flags: BTreeMap<&'static str, bool>,
    texts: BTreeMap<&'static str, String>,
}

/// One open `#if`.
enum Branch {
    /// The compiler decides it.
    Passed,
    /// No branch so far was taken.
    Waiting,
    Taken,
    Done,
}

fn is_live(open: &[Branch]) -> bool {
    open.iter().all(|branch| matches!(branch, Branch::Passed | Branch::Taken))
}

impl Facts {
    pub fn new(name: &str) -> Self {
        Self { name: name.into(), stage: 0, flags: BTreeMap::new(), texts: BTreeMap::new() }
    }

    /// The same, within stage `index`.
    pub fn of_stage(&self, index: usize) -> Self {
        Self { stage: index + 1, ..self.clone() }
    }

    /// Each is named without its `WITH_`.
    pub fn set_flags(&mut self, flags: impl IntoIterator<Item = (&'static str, bool)>) {
        self.flags.extend(flags);
    }

    /// The text goes into the result as it is, so it may hold anything of the user's.
    pub fn set_text(&mut self, key: &'static str, text: impl ToString) {
        self.texts.insert(key, text.to_string());
    }

    pub fn set_numbers(&mut self, numbers: impl IntoIterator<Item = (&'static str, usize)>) {
        numbers.into_iter().for_each(|(key, number)| self.set_text(key, number));
    }

    pub fn has(&self, flag: &str) -> bool {
        self.flags[flag]
    }

    pub fn render(&self, template: &str) -> String {
        let (mut out, mut open) = (String::new(), Vec::new());
        for line in template.lines() {
            let is_ours = self.follow(line, &mut open);
            if is_ours || !is_live(&open) {
                continue;
            }
            let content = line.trim_start();
            match content.strip_prefix("/* insert: ").and_then(|rest| rest.strip_suffix(" */")) {
                Some(key) => {
                    let indent = &line[..line.len() - content.len()];
                    out.extend(self.texts[key].lines().flat_map(|line| [indent, line, "\n"]));
                }
                // Parts that were left out leave no run of empty lines.
                None if line.is_empty() && out.ends_with("\n\n") => {}
                None => {
                    self.write_words(line, &mut out);
                    out.push('\n');
                }
            }
        }
        out
    }

    /// Keeps track of conditions. Returns whether the line is a directive that is decided here.
    fn follow(&self, line: &str, open: &mut Vec<Branch>) -> bool {
        let (directive, condition) = line.split_once(' ').unwrap_or((line, ""));
        let is_live = is_live(open);
        match (directive, open.last_mut()) {
            // Flags within a part that is left out may be unset.
            ("#if", _) if !is_live => open.push(Branch::Done),
            ("#if", _) if condition.contains("WITH_") => {
                open.push(if self.holds(condition) { Branch::Taken } else { Branch::Waiting });
            }
            ("#if" | "#ifdef" | "#ifndef", _) => {
                open.push(Branch::Passed);
                return false;
            }
            ("#endif", _) => return !matches!(open.pop(), Some(Branch::Passed)),
            ("#elif" | "#else", Some(branch @ Branch::Waiting)) => {
                if directive == "#else" || self.holds(condition) {
                    *branch = Branch::Taken;
                }
            }
            ("#elif" | "#else", Some(branch @ (Branch::Taken | Branch::Done))) => {
                *branch = Branch::Done;
            }
            _ => return false,
        }
        true
    }

    /// Flags, joined by `!`, `&&` and `||`.
    fn holds(&self, condition: &str) -> bool {
        let is_met = |term: &str| {
            self.has(term.trim_start_matches('!').trim_start_matches("WITH_"))
                != term.starts_with('!')
        };
        condition.split(" || ").any(|terms| terms.split(" && ").all(is_met))
    }

    fn write_words(&self, line: &str, out: &mut String) {
        let ends_word = |c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '$';
        for piece in line.split_inclusive(ends_word) {
            let word = piece.trim_end_matches(ends_word);
            if word.starts_with('$') && word.len() > 1 {
                *out += &self.texts[word];
            } else if let Some(rest) = word.strip_prefix("NAME") {
                let is_macro = !rest.is_empty() && !rest.contains(char::is_lowercase);
                *out += &if is_macro { self.name.to_ascii_uppercase() } else { self.name.clone() };
                *out += rest;
            } else if let Some(stem) = word.strip_suffix("_S") {
                *out += &format!("{stem}_{}", self.stage);
            } else if let Some(stem) = word.strip_suffix("_NEXT") {
                *out += &format!("{stem}_{}", self.stage + 1);
            } else {
                *out += word;
            }
            *out += &piece[word.len()..];
        }
    }
}
