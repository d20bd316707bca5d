//! A model's signal, as `train` and `inspect` print it.

use serde_json::json;

use super::Reply;
use crate::Model;
use stmg_data::signal::{Cut, Placing};

pub(super) fn add_signal(reply: &mut Reply, model: &Model) {
    let Some((signal, smoothing)) = model.signal().zip(model.smoothing()) else { return };
    let cut = Cut::of_model(signal, model.architecture().input(), &smoothing);
    reply.text += &format!("It takes {cut}\n");
    reply.json["signal"] = json!({
        "rate": signal.rate,
        "channels": signal.channels,
        "span_samples": signal.span_samples(),
        "hop_samples": signal.hop_samples(),
        "mel_bands": signal.log_mel.map(|log_mel| log_mel.bands),
        "events": match cut.placing {
            Placing::Bursts => "bursts",
            Placing::Events => "peaks",
            Placing::Even | Placing::Rows => "changes",
        },
        "threshold": smoothing.lead,
        "hold": smoothing.hold,
        "pause_samples": smoothing.pause,
    });
    if cut.placing == Placing::Events {
        reply.text += &format!(
            "An event is a peak over a threshold of {:.2}, in a mean over {} windows. A pause of {} samples follows\n",
            smoothing.lead, smoothing.hold, smoothing.pause
        );
    }
}
