//! An f32 model as matrices: what training builds up, and then writes as a file.

use std::collections::HashMap;
use std::path::Path;

use stmg_core::internal::{Draft, Header, Part, Precision, Slot, weight_bytes, write_weights};
use stmg_core::{Architecture, Resize, Shape, Stage};

use super::{Model, Notes};
use crate::aligned::Aligned;
use crate::error::Result;
use crate::matrix::Matrix;

#[derive(Clone, Debug)]
pub(crate) struct StageWeights {
    pub stage: Stage,
    /// The parts that the stage has a use for.
    pub parts: HashMap<Part, Matrix>,
}

/// The classifier.
#[derive(Clone, Debug, Default)]
pub(crate) struct Head {
    pub class_names: Vec<String>,
    /// Features × classes.
    pub weights: Matrix,
    pub bias: Vec<f32>,
    pub mirror_vote: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Weights {
    pub input: Shape,
    pub resize: Resize,
    pub stages: Vec<StageWeights>,
    pub head: Head,
}

impl Weights {
    /// A model's stages, without its classifier.
    pub fn stages_of(model: &Model) -> Result<Self> {
        let float = model.float()?;
        let matrix = |slot| {
            let tensor = float.tensor(slot);
            let [rows, columns] = tensor.size();
            Matrix::from_fn(rows, columns, |row, column| tensor.get(row, column))
        };
        let stages = model.architecture().stages().iter().enumerate().map(|(index, &stage)| {
            let parts = Part::ALL.map(|part| (part, matrix(Slot::Stage(index, part))));
            StageWeights { stage, parts: parts.into() }
        });
        let (input, resize) = (model.architecture().input(), model.resize());
        Ok(Self { input, resize, stages: stages.collect(), head: Head::default() })
    }

    pub fn to_model(&self, notes: &Notes) -> Result<Model> {
        let Self { input, resize, stages, head } = self;
        let shapes: Vec<_> = stages.iter().map(|weights| weights.stage).collect();
        let architecture = Architecture::new(*input, &shapes, head.class_names.len())?;
        let (mirror_vote, precision) = (head.mirror_vote, Precision::F32);
        let draft = Draft {
            header: Header { architecture, precision, mirror_vote, resize: *resize },
            weight_bytes: weight_bytes(&architecture),
            class_names: &head.class_names.iter().map(String::as_str).collect::<Vec<_>>(),
            notes: &serde_json::to_vec(notes).expect("the notes are plain data"),
        };
        let mut bytes = Aligned::zeroed(draft.bytes());
        let mut is_finite = true;
        draft.write(&mut bytes, |out| {
            write_weights(&architecture, out, |slot, row, column| {
                let value = match slot {
                    Slot::Stage(index, part) => stages[index].parts[&part][row][column],
                    Slot::Classifier => head.weights[column][row],
                    Slot::ClassifierBias => head.bias[column],
                };
                is_finite &= value.is_finite();
                value
            });
        })?;
        if !is_finite {
            return Err(stmg_core::Error::NotFinite.into());
        }
        Model::parse(Path::new("model"), bytes)
    }
}
