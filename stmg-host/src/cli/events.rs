//! How a model's events did, as the commands print it.

use serde_json::{Value, json};

use super::Reply;
use crate::EventScore;

pub(super) fn keys(score: &EventScore) -> Value {
    json!({
        "events_expected": score.expected,
        "events_caught": score.caught,
        "false_events": score.false_events,
        "false_events_per_hour": score.false_per_hour(),
        "event_delay": score.delay(),
    })
}

/// `object` takes the keys.
pub(super) fn add_keys(object: &mut Value, score: &EventScore) {
    keys(score)
        .as_object()
        .into_iter()
        .flatten()
        .for_each(|(key, value)| object[key] = value.clone());
}

pub(super) fn add_events(reply: &mut Reply, title: &str, score: &EventScore) {
    let &EventScore { expected, caught, false_events, seconds, .. } = score;
    reply.text +=
        &format!("{title}: caught {caught} of {expected} events, with {false_events} false");
    if let Some(rate) = score.false_per_hour() {
        reply.text += &format!(" in {:.1} minutes ({rate:.1} an hour)", seconds / 60.0);
    }
    if let Some(delay) = score.delay() {
        let side = if delay < 0.0 { "before" } else { "after" };
        reply.text += &format!(". They come {:.2} s {side} their labels end", delay.abs());
    }
    reply.text += "\n";
    add_keys(&mut reply.json, score);
}
