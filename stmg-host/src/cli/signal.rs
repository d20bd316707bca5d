//! A model's signal, as `train` and `inspect` print it.

use serde_json::json;

use super::Reply;
use crate::Model;
use stmg_data::signal::Cut;

pub(super) fn add_signal(reply: &mut Reply, model: &Model) {
    let Some((signal, smoothing)) = model.signal().zip(model.smoothing()) else { return };
    let cut = Cut::of_model(signal, model.architecture().input(), smoothing.rise_db > 0);
    reply.text += &format!("It takes {cut}\n");
    reply.json["signal"] = json!({
        "rate": signal.rate,
        "channels": signal.channels,
        "span_samples": signal.span_samples(),
        "hop_samples": signal.hop_samples(),
        "mel_bands": signal.log_mel.map(|log_mel| log_mel.bands),
        "events": if smoothing.rise_db > 0 { "bursts" } else { "changes" },
    });
}
