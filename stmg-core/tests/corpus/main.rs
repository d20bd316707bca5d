//! The models in `fixtures/corpus` give the answers of the release that wrote them.

mod answers;
mod inputs;
mod stored;

use answers::{Answer, Answers};
use stmg_core::Backend;

/// As a share of the answer's largest value. The release's back ends agree within a tenth of it.
const TOLERANCE: f32 = 1e-4;

fn agrees(ours: &Answer, stored: &str) -> bool {
    match ours {
        Answer::Exact(text) => text == stored,
        Answer::AtMost(bytes) => *bytes <= stored.parse().unwrap(),
        Answer::Near(values) => {
            let stored: Vec<f32> =
                stored.split_whitespace().map(|it| it.parse().unwrap()).collect();
            let slack = TOLERANCE * stored.iter().fold(0.0, |most, it| it.abs().max(most));
            values.len() == stored.len()
                && values.iter().zip(stored).all(|(ours, stored)| (ours - stored).abs() <= slack)
        }
    }
}

fn first_difference(model: &stored::Stored, backend: Backend) -> Option<String> {
    let ours = match Answers::of(&model.name, &model.file, backend) {
        Ok(answers) => answers.0,
        Err(error) => return Some(error.to_string()),
    };
    // Going by the stored questions lets a later release add its own.
    model.answers.iter().find_map(|line| {
        let (question, stored) = line.split_once('\t').unwrap();
        match ours.iter().find(|(own, _)| own == question) {
            Some((_, answer)) if agrees(answer, stored) => None,
            Some((_, answer)) => Some(format!("{question}: {answer}, but the release's {stored}")),
            None => Some(format!("{question}: no answer")),
        }
    })
}

#[test]
fn every_model_gives_its_releases_answers_on_every_back_end() {
    let mut faults = Vec::new();
    for model in stored::corpus() {
        for backend in Backend::available() {
            let found = first_difference(&model, backend);
            faults.extend(found.map(|it| format!("{} on {backend}: {it}", model.name)));
        }
    }
    assert!(faults.is_empty(), "{}\n{} runs differ", faults.join("\n"), faults.len());
}
