//! A hidden head of any small shape.

use stmg_core::internal::hidden::HiddenLayout;
use stmg_core::internal::{Draft, File, Section, Tag};
use stmg_generate::Choices;

/// The same f32 model with a hidden head, if it has classes.
pub fn with_hidden_head(choices: &mut Choices, plain: &[u8]) -> Option<Vec<u8>> {
    let plain = File::parse(plain).ok().filter(|file| file.header.architecture.classes() > 0)?;
    let widths: Vec<_> = (0..choices.from(1, 3)).map(|_| choices.one_of(&[1, 5, 16, 65])).collect();
    let layout = HiddenLayout::new(&plain.header.architecture, &widths).ok()?;
    let mut bytes = vec![0; layout.bytes()];
    layout.write(&mut bytes, |_| [0.5, 2.0], |_, _, _| choices.float());
    let draft = Draft {
        header: plain.header,
        class_names: &plain.class_names().collect::<Vec<_>>(),
        sections: &[Section { tag: Tag::HIDDEN, bytes: &bytes }],
    };
    let mut file = vec![0; draft.bytes()];
    draft.write(&mut file, |out| out.copy_from(&plain)).ok()?;
    Some(file)
}
