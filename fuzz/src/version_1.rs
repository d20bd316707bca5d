//! Writing the first file format, which the core only reads.

use stmg_core::internal::int8::Table;
use stmg_core::internal::{File, Tag};
use stmg_core::{Int8Model, Stage};

const STAGE_BYTES: usize = 40;
/// The part of a stage's record that the first format has.
const SQUARE_STAGE_BYTES: usize = 28;

/// The same model in the first format, if that can hold it.
pub fn as_version_1(bytes: &[u8]) -> Option<Vec<u8>> {
    let file = File::parse(bytes).ok()?;
    let architecture = &file.header.architecture;
    let is_square = |stage: &Stage| stage.axes[0] == stage.axes[1] && stage.axes[0].dilation == 1;
    let has_hidden_head = file.section(Tag::HIDDEN).or(file.section(Tag::INT8_HIDDEN)).is_some();
    if has_hidden_head || architecture.has_levels() || !architecture.stages().iter().all(is_square)
    {
        return None;
    }
    let section = |tag| file.section(tag).unwrap_or_default();
    let weights = match Int8Model::parse(bytes) {
        Ok(model) => int8_weights(&model)?,
        Err(_) if file.scales.stored().next().is_some() => return None,
        Err(_) => [section(Tag::WEIGHTS), section(Tag::LINEAR)].concat(),
    };
    let names = section(Tag::CLASSES);

    let mut out = b"STMG\x01\x00".to_vec();
    out.extend([bytes[6], architecture.stages().len() as u8]);
    out.extend(section(Tag::INPUT));
    for number in [architecture.classes(), weights.len(), names.len(), 0] {
        out.extend((number as u32).to_le_bytes());
    }
    for record in section(Tag::STAGES).chunks(STAGE_BYTES) {
        out.extend(&record[..SQUARE_STAGE_BYTES]);
    }
    out.resize(out.len().next_multiple_of(64), 0);
    out.extend([&weights, names, &[0; 4]].concat());
    crate::repair_checksum(&mut out);
    Some(out)
}

fn int8_weights(model: &Int8Model) -> Option<Vec<u8>> {
    let mut weights = model.weights();
    let mut out = model.file().scales.shared()?.to_le_bytes().to_vec();
    out.extend(weights.linear.score_scale.to_le_bytes());
    out.extend(weights.linear.score_shift.to_le_bytes());
    out.extend(weights.linear.bias.as_flattened());
    for geometry in model.architecture().geometries() {
        let tables = weights.take(&geometry);
        out.extend(Table::ALL.into_iter().flat_map(|table| tables.get::<u8>(table)));
    }
    Some(out)
}
