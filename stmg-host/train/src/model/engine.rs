//! The core's two kinds of model behind one face, in floats.

use std::sync::Arc;

use stmg_core::internal::ObjectHead;
use stmg_core::internal::values::ValueHead;
use stmg_core::{Error, Image, Int8Model, Object};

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
                to_floats(model, out);
                Ok(())
            }
        }
    }

    /// The numbers, and any novelty.
    pub fn values(
        &self,
        head: &ValueHead,
        image: Image,
        scratch: &mut [u8],
    ) -> Result<(Vec<f32>, Option<f32>), Error> {
        let mut values = vec![0.0; head.targets().len()];
        let found = match self {
            Self::Float(model) => {
                head.of_floats(&all_features(model, image, scratch)?, &mut values);
                model.novelty_grid().map(|_| model.assess(image, scratch)).transpose()?
            }
            Self::Int8(model, _) => model.assess_values(image, scratch, &mut values)?,
        };
        Ok((values, found.map(|it| it.novelty)))
    }

    pub fn objects(
        &self,
        head: &ObjectHead,
        image: Image,
        scratch: &mut [u8],
    ) -> Result<Vec<Object>, Error> {
        let mut all = Vec::new();
        match self {
            Self::Float(model) => {
                head.peaks(&all_features(model, image, scratch)?, std::iter::repeat(1.0), |it| {
                    all.push(it)
                })
            }
            Self::Int8(model, _) => model.objects(image, scratch, |it| all.push(it))?,
        }
        Ok(all)
    }

    /// Gives the novelty, and as many of the scores and of the heat map as there is room for.
    pub fn assess(
        &self,
        image: Image,
        scratch: &mut [u8],
        scores: &mut [f32],
        heat_map: &mut [f32],
    ) -> Result<f32, Error> {
        let found = match self {
            Self::Float(model) => model.assess_into(image, scratch, scores, heat_map)?,
            Self::Int8(model, _) => {
                let whole = bytemuck::cast_slice_mut(scores);
                let found = model.assess_into(image, scratch, whole, heat_map)?;
                to_floats(model, scores);
                found
            }
        };
        Ok(found.novelty)
    }
}

fn all_features(
    model: &stmg_core::Model,
    image: Image,
    scratch: &mut [u8],
) -> Result<Vec<f32>, Error> {
    let mut features = vec![0.0; model.architecture().features()];
    model.features(image, scratch, &mut features).map(|()| features)
}

/// The scores hold the bits of integers.
fn to_floats(model: &Int8Model, scores: &mut [f32]) {
    for score in scores {
        *score = score.to_bits().cast_signed() as f32 * model.score_scale();
    }
}
