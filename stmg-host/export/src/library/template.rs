//! Fitting fixed C to one model, with MiniJinja.
//!
//! A line that starts with `//%` is a statement, such as `//% if stream and not events`, so `#if`
//! stays the compiler's. Flags are in lower case, and constants in upper case: `{{WIDTH}}`.
//! Public names start with `{{name}}`, or with `{{NAME}}` if they are macros.

use std::collections::BTreeMap;

use minijinja::syntax::SyntaxConfig;
use minijinja::{Environment, UndefinedBehavior, Value};

/// What the templates may refer to.
#[derive(Clone, Default)]
pub(crate) struct Context(BTreeMap<&'static str, Value>);

impl Context {
    /// A value is never read as a template, so it may hold anything of the user's.
    pub fn set(&mut self, key: &'static str, value: impl Into<Value>) {
        self.0.insert(key, value.into());
    }

    pub fn extend(&mut self, pairs: impl IntoIterator<Item = (&'static str, impl Into<Value>)>) {
        pairs.into_iter().for_each(|(key, value)| self.set(key, value));
    }

    pub fn has(&self, flag: &str) -> bool {
        self.0[flag].is_true()
    }

    pub fn render(&self, template: &str) -> String {
        let syntax = SyntaxConfig::builder()
            .line_statement_prefix("//%")
            .keep_trailing_newline(true)
            .build();
        let mut environment = Environment::empty();
        environment.set_syntax(syntax.expect("the delimiters differ"));
        environment.set_undefined_behavior(UndefinedBehavior::Strict);
        let text = environment.render_str(template, Value::from_pairs(self.0.clone()));
        let mut text = text.expect("the template is valid, and all that it names is set");
        // Parts that were left out leave no run of empty lines.
        while text.contains("\n\n\n") {
            text = text.replace("\n\n\n", "\n\n");
        }
        text
    }
}
