//! The results by class: the confusion matrix and the tables beside it.

use std::cmp::Reverse;

use maud::{Markup, html};

use super::format::{Section, grouped, percent};
use super::tally::Tally;

/// With more classes than this, the matrix is a picture with no numbers in it.
const MOST_NUMBERED: usize = 20;
const PAIRS: usize = 10;

pub(super) fn sections(tally: &Tally, names: &[String]) -> Vec<Section> {
    if tally.accuracy().is_none() {
        return vec![Section::new("Answers", answers(tally, names))];
    }
    let confusion = html! {
        p.note {
            "Each row is a label and each column the model's answer. "
            "A stronger colour holds more of its row."
            @if names.len() > MOST_NUMBERED { " Point at a cell for its classes." }
        }
        .columns {
            .scroll {
                @if names.len() > MOST_NUMBERED { (heat_map(tally, names)) }
                @else { (matrix(tally, names)) }
            }
            (commonest_mistakes(tally, names))
        }
    };
    let classes = html! {
        p.note {
            "Weakest first. " b { "Found" } " is the share of a class that the model got right (recall). "
            b { "Trust" } " is how often it is right when it names that class (precision)."
        }
        (by_class(tally, names))
    };
    vec![Section::new("Confusion matrix", confusion), Section::new("Classes", classes)]
}

/// From 0 to 1. The root keeps rare mistakes visible.
fn shade(tally: &Tally, [label, chosen]: [usize; 2]) -> f64 {
    (tally.count(label, chosen) as f64 / tally.labelled[label].max(1) as f64).sqrt()
}

fn describe(tally: &Tally, names: &[String], [label, chosen]: [usize; 2]) -> String {
    let (count, total) = (tally.count(label, chosen), tally.labelled[label]);
    format!("{} taken for {}: {count} of {total}", names[label], names[chosen])
}

fn matrix(tally: &Tally, names: &[String]) -> Markup {
    html! {
        table.matrix.turned[names.iter().any(|name| name.chars().count() > 3)] {
            tr { td {} @for name in names { th scope="col" { span title=(name) { (name) } } } }
            @for (label, name) in names.iter().enumerate() {
                tr {
                    th scope="row" { span title=(name) { (name) } }
                    @for chosen in 0..names.len() {
                        @let (count, shade) = (tally.count(label, chosen), shade(tally, [label, chosen]));
                        td.right[label == chosen].dark[shade > 0.7].zero[count == 0]
                            style=(format!("--shade:{shade:.2}"))
                            title=(describe(tally, names, [label, chosen])) { (count) }
                    }
                }
            }
        }
    }
}

fn heat_map(tally: &Tally, names: &[String]) -> Markup {
    html! {
        svg.heat role="img" viewBox=(format!("0 0 {0} {0}", names.len())) {
            @for &pair @ [label, chosen] in tally.confusion.keys() {
                rect.right[label == chosen] x=(chosen) y=(label) width="1" height="1"
                    opacity=(format!("{:.2}", shade(tally, pair))) {
                    title { (describe(tally, names, pair)) }
                }
            }
        }
    }
}

fn commonest_mistakes(tally: &Tally, names: &[String]) -> Markup {
    let pairs = tally.confusions();
    html! {
        @if !pairs.is_empty() {
            .scroll.grows { table.list {
                tr { th { "Label" } th { "Taken for" } th.number { "Times" } }
                @for &([label, chosen], count) in pairs.iter().take(PAIRS) {
                    tr { td { (names[label]) } td { (names[chosen]) } td.number { (grouped(count)) } }
                }
            } }
        }
    }
}

fn by_class(tally: &Tally, names: &[String]) -> Markup {
    let right_of = |class: usize, totals: &[usize]| {
        (totals[class] > 0).then(|| tally.count(class, class) as f64 / totals[class] as f64)
    };
    let recall = |class| right_of(class, &tally.labelled).unwrap_or(f64::INFINITY);
    let mut order: Vec<_> = (0..names.len()).collect();
    order.sort_by(|&a, &b| recall(a).total_cmp(&recall(b)));
    html! {
        .scroll.tall { table.list {
            tr { th { "Class" } th.number { "Count" } th { "Found" } th { "Trust" } }
            @for class in order {
                tr {
                    td { (names[class]) }
                    td.number { (grouped(tally.labelled[class])) }
                    (bar(right_of(class, &tally.labelled)))
                    (bar(right_of(class, &tally.chosen)))
                }
            }
        } }
    }
}

/// How often each class was chosen: all that data without labels can show.
fn answers(tally: &Tally, names: &[String]) -> Markup {
    let total: usize = tally.chosen.iter().sum();
    let mut counts: Vec<_> = names.iter().zip(&tally.chosen).collect();
    counts.sort_by_key(|&(_, count)| Reverse(count));
    html! {
        p.note { "The data has no labels, so there is no accuracy or confusion matrix." }
        .scroll.tall { table.list {
            tr { th { "Class" } th.number { "Count" } th { "Share" } }
            @for (name, &count) in counts {
                tr {
                    td { (name) }
                    td.number { (grouped(count)) }
                    (bar(Some(count as f64 / total as f64)))
                }
            }
        } }
    }
}

pub(super) fn bar(share: Option<f64>) -> Markup {
    html! {
        td.bar {
            span { (share.map_or("–".into(), percent)) }
            @if let Some(share) = share { i style=(format!("--share:{}", percent(share))) {} }
        }
    }
}
