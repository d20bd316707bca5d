//! A flag for every key of a recipe, and the flags' spelling in the library's messages.

use clap::builder::{PossibleValue, PossibleValuesParser, ValueParser};
use std::sync::OnceLock;

use clap::error::ErrorKind;
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};

use crate::settings::{Form, Section, Setting};
use crate::{Error, Overrides};
use stmg_base::text::printable_path;

pub(super) struct SettingFlags(pub Overrides);

impl Args for SettingFlags {
    fn augment_args(command: Command) -> Command {
        command.args(Section::all_settings().map(|(section, setting)| flag(section, setting)))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for SettingFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut flags = Self(Overrides::default());
        flags.update_from_arg_matches(matches).map(|()| flags)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        for (_, setting) in Section::all_settings() {
            let Some(values) = matches.get_many::<String>(setting.name) else { continue };
            let values: Vec<_> = values.map(String::as_str).collect();
            let refused = |error| clap::Error::raw(ErrorKind::ValueValidation, message(&error));
            self.0.set(setting.name, values.join(",")).map_err(refused)?;
        }
        Ok(())
    }
}

fn flag(section: Section, setting: &Setting) -> Arg {
    let lone = if setting.is_about_pixels { "; one value sets the first stage's" } else { "" };
    let (heading, action) = match section {
        _ if setting.is_for_sparse_filtering => ("Stages of sparse filtering", ArgAction::Append),
        Section::Stage => ("Stages (one value, or one for each stage as A,B)", ArgAction::Append),
        Section::Top | Section::Classifier => ("Classifier", ArgAction::Set),
    };
    let flag = Arg::new(setting.name)
        .long(setting.name.replace('_', "-"))
        .aliases(setting.alias)
        .help(format!("{}{lone}", setting.help))
        .help_heading(heading)
        .action(action)
        .value_delimiter((section == Section::Stage).then_some(','))
        .value_parser(ValueParser::string());
    match setting.form {
        Form::Switch => {
            let flag = flag.value_name("BOOL").num_args(0..=1);
            flag.require_equals(true).default_missing_value("true")
        }
        Form::Augmentations => {
            flag.value_name("AUGMENTATIONS").num_args(0..=1).default_missing_value("auto")
        }
        Form::Count => flag.value_name("N"),
        Form::Widths => flag.value_name("N,N…|none"),
        Form::Number => flag.value_name("X"),
        Form::Sides => flag.value_name("N|ROWSxCOLUMNS"),
        Form::Word(choices) => {
            let choice =
                |&[word, help]: &[&'static str; 2]| PossibleValue::new(word).help(help.trim());
            let choices = PossibleValuesParser::new(choices.iter().map(choice));
            flag.value_name("WORD").value_parser(choices)
        }
    }
}

/// The library's error, with flags in place of settings.
pub(super) fn message(error: &Error) -> String {
    match error {
        Error::Setting { name, cause, .. } => {
            format!("{}: {}", spelling(name).as_ref().unwrap_or(name), with_flags(cause))
        }
        Error::File { path, cause, .. } => {
            format!("{}: {}", printable_path(path), with_flags(cause))
        }
        other => other.to_string(),
    }
}

/// Puts its flag in place of each setting that stands in backticks.
pub(super) fn with_flags(text: &str) -> String {
    let mut pieces = text.split('`').peekable();
    let mut spelled = String::from(pieces.next().unwrap_or_default());
    while let Some(piece) = pieces.next() {
        match pieces.peek().and_then(|_| spelling(piece)) {
            Some(flag) => spelled.extend([&flag, pieces.next().unwrap_or_default()]),
            None => spelled.extend(["`", piece]),
        }
    }
    spelled
}

/// What builds the whole command, whose flags messages name.
static COMMAND: OnceLock<fn() -> Command> = OnceLock::new();

pub(super) fn spell_with(command: fn() -> Command) {
    COMMAND.get_or_init(|| command);
}

fn spelling(setting: &str) -> Option<String> {
    let command = COMMAND.get()?();
    let flags = command.get_subcommands().chain([&command]).flat_map(Command::get_arguments);
    let long = flags.filter(|flag| flag.get_id() == setting).find_map(Arg::get_long)?;
    Some(format!("--{long}"))
}
