//! The core's two kinds of model behind one face, in floats.

use std::sync::Arc;

use stmg_core::{Error, Image, Int8Model};

#[derive(Clone, Debug)]
pub(super) enum Engine<'a> {
    Float(stmg_core::Model<'a>),
    /// With the scale of each feature.
    Int8(Int8Model<'a>, Arc<[f32]>),
}

impl Engine<'_> {
    pub fn scratch_bytes(&self) -> usize {
        match self {
            Self::Float(model) => model.scratch_bytes(),
            Self::Int8(model, _) => model.scratch_bytes(),
        }
    }

    pub fn features(&self, image: Image, scratch: &mut [u8], out: &mut [f32]) -> Result<(), Error> {
        match self {
            Self::Float(model) => model.features(image, scratch, out),
            Self::Int8(model, scales) => {
                let mut features = vec![0; out.len()];
                model.features(image, scratch, &mut features)?;
                for ((out, feature), scale) in out.iter_mut().zip(features).zip(&**scales) {
                    *out = f32::from(feature) * scale;
                }
                Ok(())
            }
        }
    }

    pub fn scores(&self, image: Image, scratch: &mut [u8], out: &mut [f32]) -> Result<(), Error> {
        match self {
            Self::Float(model) => model.scores(image, scratch, out),
            Self::Int8(model, _) => {
                model.scores(image, scratch, bytemuck::cast_slice_mut(out))?;
                for score in out {
                    *score = score.to_bits().cast_signed() as f32 * model.score_scale();
                }
                Ok(())
            }
        }
    }
}
