//! An f32 model as matrices: what training builds up, and then writes as a file.

use std::collections::HashMap;
use std::path::Path;

use stmg_core::{Architecture, Shape, Stage};

use super::{Hidden, InputStep, Model, Notes, Outline};
use crate::base::matrix::Matrix;
use stmg_base::error::Result;
use stmg_core::internal::{Header, Op, Part, Precision, Slot, Tree, write_weights};

#[derive(Clone, Debug)]
pub(crate) struct StageWeights {
    pub stage: Stage,
    /// The parts that the stage has a use for.
    pub parts: HashMap<Part, Matrix>,
}

/// The linear head.
#[derive(Clone, Debug, Default)]
pub(crate) struct Classifier {
    pub class_names: Vec<String>,
    /// Features × classes.
    pub weights: Matrix,
    pub bias: Vec<f32>,
    pub mirror_vote: bool,
}

impl Classifier {
    /// That of an f32 model.
    pub fn of(model: &Model) -> Result<Self> {
        let (float, class_names) = (model.float()?, model.class_names().to_vec());
        let (weights, bias) = (float.tensor(Slot::Classifier), float.tensor(Slot::ClassifierBias));
        let [classes, features] = weights.size();
        Ok(Self {
            class_names,
            weights: Matrix::from_fn(features, classes, |feature, class| {
                weights.get(class, feature)
            }),
            bias: (0..classes).map(|class| bias.get(0, class)).collect(),
            mirror_vote: model.header().mirror_vote,
        })
    }

    /// A row for each row of features.
    pub fn scores(&self, features: &Matrix) -> Matrix {
        let mut scores = features.times(&self.weights);
        for row in scores.each_row_mut() {
            row.iter_mut().zip(&self.bias).for_each(|(score, bias)| *score += bias);
        }
        scores
    }
}

/// What makes an answer of the features. A model has at most one of each kind.
#[derive(Clone, Debug)]
pub(crate) enum Head {
    Linear(Classifier),
    /// It follows the linear head, whose classes it has.
    Hidden(Hidden),
}

impl Head {
    fn add_to(&self, outline: &mut Outline) -> Result<()> {
        match self {
            Self::Linear(Classifier { class_names, mirror_vote, .. }) => {
                let header = &mut outline.header;
                header.architecture = header.architecture.with_classes(class_names.len())?;
                (header.mirror_vote, outline.class_names) = (*mirror_vote, class_names.clone());
            }
            Self::Hidden(head) => {
                outline.sections.push(head.section(&outline.header.architecture)?)
            }
        }
        Ok(())
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Weights {
    pub input: InputStep,
    pub stages: Vec<StageWeights>,
    /// The other ops, each with the index of the stage that it leads to.
    pub ops: Vec<(usize, Op)>,
    /// Whether each channel's level and spread follow the stages' features.
    pub levels: bool,
    pub heads: Vec<Head>,
}

impl Model {
    /// The filters of the first stage as they act on a patch, with any whitening folded in: a row of
    /// patch height × width × channels for each. Refuses an int8 model.
    pub fn filters(&self) -> Result<Vec<f32>> {
        let float = self.float()?;
        let tensor = float.tensor(Slot::Stage(0, Part::Filters));
        let [depth, filters] = tensor.size();
        Ok((0..filters * depth).map(|at| tensor.get(at % depth, at / depth)).collect())
    }

    /// Its first stages, which learned from patches. The rest are layers that learned together: from
    /// the labels, or with no classifier from whole samples.
    pub fn frozen_stages(&self) -> usize {
        self.architecture().stages().len().saturating_sub(self.notes().layers).max(1)
    }
}

impl Weights {
    /// Stages that read samples of this shape as they are, with no head.
    pub fn new(input: Shape, stages: Vec<StageWeights>) -> Self {
        Self {
            input: InputStep::plain(input),
            stages,
            ops: Vec::new(),
            levels: false,
            heads: Vec::new(),
        }
    }

    /// A model's first `kept` stages, without its heads.
    pub fn stages_of(model: &Model, kept: usize) -> Result<Self> {
        let float = model.float()?;
        let matrix = |slot| {
            let tensor = float.tensor(slot);
            let [rows, columns] = tensor.size();
            Matrix::from_fn(rows, columns, |row, column| tensor.get(row, column))
        };
        let stages = model.architecture().stages()[..kept].iter().enumerate().map(
            |(index, &(mut stage))| {
                if index + 1 == kept {
                    (stage.projection, stage.smoothing) = (0, 0);
                }
                let parts = Part::ALL.map(|part| (part, matrix(Slot::Stage(index, part))));
                StageWeights { stage, parts: parts.into() }
            },
        );
        let (input, levels) = (model.input().clone(), model.architecture().has_levels());
        let ops = model.architecture().tree().others().map(|(_, stage, op)| (stage, op)).collect();
        Ok(Self { input, stages: stages.collect(), ops, levels, heads: Vec::new() })
    }

    pub fn classifier(&self) -> Option<&Classifier> {
        self.heads.iter().find_map(|head| match head {
            Head::Linear(classifier) => Some(classifier),
            Head::Hidden(_) => None,
        })
    }

    /// Its ops, up to its last stage.
    pub fn tree(&self) -> Result<Tree> {
        let mut tree = Tree::new(self.input.shape);
        for (index, weights) in self.stages.iter().enumerate() {
            for &(_, op) in self.ops.iter().filter(|(stage, _)| *stage == index) {
                tree.push::<true>(op)?;
            }
            tree.push_stage::<true>(weights.stage)?;
        }
        Ok(tree)
    }

    /// The shape of the model, without its heads.
    pub fn architecture(&self) -> Result<Architecture> {
        let architecture = Architecture::of_tree::<true>(&self.tree()?, 0)?;
        Ok(if self.levels { architecture.with_levels()? } else { architecture })
    }

    pub fn to_model(&self, notes: &Notes) -> Result<Model> {
        let (architecture, resize) = (self.architecture()?, self.input.resize);
        let header = Header { architecture, precision: Precision::F32, mirror_vote: false, resize };
        let mut outline =
            Outline { header, class_names: Vec::new(), sections: self.input.sections() };
        self.heads.iter().try_for_each(|head| head.add_to(&mut outline))?;
        outline.sections.push(notes.section());

        let none = Classifier::default();
        let classifier = self.classifier().unwrap_or(&none);
        outline.to_model(Path::new("model"), |out| {
            write_weights(&outline.header.architecture, out, |slot, row, column| match slot {
                Slot::Stage(index, part) => self.stages[index].parts[&part][row][column],
                Slot::Classifier => classifier.weights[column][row],
                Slot::ClassifierBias => classifier.bias[column],
            });
        })
    }
}
