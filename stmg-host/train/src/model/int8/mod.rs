//! Turning an f32 model into an int8 one, from the ranges that training stored.
//!
//! Every integer has a *unit*: what 1 stands for. The units are followed here from table to table,
//! and each is folded into the next weights that read it.

mod check;
mod classifier;
mod conversion;
mod encoder;
mod hidden;
mod link;
mod pooling;
mod rounding;

use stmg_core::ChannelScale;

use conversion::{Conversion, Input};
pub(crate) use rounding::round_to_bytes;

use crate::model::{Model, Outline, Ranges, novelty};
use stmg_base::error::{Error, InFile, Result};
use stmg_core::internal::hidden::HiddenLayout;
use stmg_core::internal::int8::{self, Linear, PIXEL_CENTRE, Requantisations, Table};
use stmg_core::internal::novelty::HEAD_BYTES;
use stmg_core::internal::{Precision, Tag};

impl Outline {
    /// Gives it the sections of an int8 model as zeros, so that the sizes are right.
    pub(crate) fn blank_int8(&mut self, hidden: Option<HiddenLayout>) {
        self.sections.retain(|section| section.tag != Tag::HIDDEN);
        if let Some(layout) = hidden {
            let mut bytes = vec![0; layout.int8_bytes()];
            layout.write_widths(&mut bytes);
            self.set_section(Tag::INT8_HIDDEN, bytes);
        }
        if let Some(layout) = self.novelty_layout() {
            let zeros = vec![0; layout.bytes(Precision::Int8) - HEAD_BYTES];
            self.set_section(Tag::NOVELTY, novelty::int8::section(&layout, 1, &zeros));
        }
        if let bytes @ 1.. = Requantisations::bytes(self.header.architecture.tree()) {
            self.set_section(Tag::REQUANTISATION, vec![0; bytes]);
        }
    }
}

impl Model {
    /// The int8 file, but for its weights.
    pub(super) fn int8_outline(&self) -> Outline {
        let mut step = self.input().clone();
        if let Some(&Ranges { input_scale, input_offset, .. }) = self.notes().ranges.as_ref() {
            if step.scales.is_empty() && (input_scale, input_offset) != (1.0, 0.0) {
                step.scales.push(ChannelScale::NONE);
            }
            // The f32 model's scales come first, and then those that make bytes of what they give.
            for ChannelScale { scale, offset, .. } in &mut step.scales {
                (*scale, *offset) = (*scale * input_scale, *offset + *scale * input_offset);
            }
        }
        // A byte has bounds of its own.
        step.bounds = None;
        let mut outline = self.outline_with(&step);
        outline.header.precision = Precision::Int8;
        if !self.is_int8() {
            outline.blank_int8(self.hidden_layout());
            self.blank_values(&mut outline);
        }
        outline
    }

    /// The same model in integers, for a device. It needs no data, because training stores the
    /// ranges of the model's values. A hidden head takes the place of the linear one.
    pub fn to_int8(&self) -> Result<Self> {
        if self.is_int8() {
            return self.int8().map(|_| self.clone());
        }
        let (float, architecture) = (self.float()?, self.architecture());
        int8::check(architecture).in_file(self.path())?;
        let ranges = self.notes().ranges.as_ref().filter(|ranges| ranges.fit(architecture));
        let ranges = ranges.ok_or_else(|| {
            let cause = "has no record of its values' ranges, which int8 needs; training with \
                         `from` this model makes one";
            Error::file(self.path(), cause)
        })?;

        let (input_scale, input_offset) = (ranges.input_scale, ranges.input_offset);
        let pixels = Input {
            limit: PIXEL_CENTRE,
            units: vec![input_scale.into(); architecture.input().channels],
            centre: f64::from(input_offset) + f64::from(PIXEL_CENTRE) * f64::from(input_scale),
        };
        let (mut stages, mut feature_units, mut map) = (Vec::new(), Vec::new(), None);
        for (index, geometry) in architecture.geometries().enumerate() {
            let ranges = ranges.stages[index].with_headroom();
            let (float, (tables, requantisation)) = (&float, Default::default());
            let mut stage = Conversion { float, index, geometry, ranges, tables, requantisation };
            // The ops between two stages leave the units as they are.
            let output_units = stage.convert_encoder(&map.take().unwrap_or_else(|| pixels.clone()));
            let cell_units = stage.convert_cells(&output_units);
            feature_units.push(stage.convert_grid(&cell_units));
            if geometry.stage.projection > 0 {
                map = Some(stage.convert_link(&cell_units, &architecture.geometry(index + 1)));
            }
            stages.push(stage);
        }
        let mut outline = self.int8_outline();
        if let Some(section) = outline.sections.iter_mut().find(|it| it.tag == Tag::REQUANTISATION)
        {
            let limit = |stage: usize| stages[stage].requantisation.0;
            let multiplier = |stage: usize, channel: usize| stages[stage].requantisation.1[channel];
            Requantisations::write(architecture.tree(), &mut section.bytes, limit, multiplier);
        }
        let head = match float.hidden_head() {
            Some((head, layout)) => {
                let (bytes, scores) = hidden::convert(&head, &layout, &feature_units);
                outline.set_section(Tag::INT8_HIDDEN, bytes);
                scores
            }
            None => classifier::convert(&float, &mut stages, &feature_units),
        };

        let linear = Linear {
            score_scale: head.unit,
            score_shift: head.shift,
            bias: &head.bias,
            level_weights: &head.level_weights,
        };
        let value = |stage: usize, table: Table, row: usize, column: usize| {
            let Conversion { geometry, tables, .. } = &stages[stage];
            tables[&table][row * table.size(geometry, architecture.classes())[1] + column]
        };
        let model = outline
            .to_model(self.path(), |out| int8::write_weights(architecture, out, &linear, value));
        let model = model.and_then(|model| self.fill_in_values(self.fill_in_novelty(model)?));
        model.map_err(|_| Error::file(self.path(), "its weights are too extreme for int8"))
    }
}
