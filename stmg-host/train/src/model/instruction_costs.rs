//! The instructions that one turn of each step of int8 inference takes on a Cortex-M4.
//!
//! `benches/instructions.py` writes the numbers. Give a new step any number, and run it.

use std::iter::Sum;
use std::ops::Add;

macro_rules! steps {
    ($($step:ident = $instructions:literal,)*) => {
        #[derive(Clone, Copy)]
        pub(crate) enum Step { $($step),* }

        const STEPS: &[(&str, f64)] = &[$((stringify!($step), $instructions)),*];
    };
}

steps! {
    InputValue = 14.2,
    Stage = 13100.0,
    Strip = 1090.0,
    ProductCall = 1010.0,
    ProductQuad = 5.7,
    PatchRun = 54.0,
    PatchQuad = 12.1,
    ContrastPatch = 193.0,
    ContrastValue = 4.22,
    ReluOfFour = 24.0,
    Relu = 25.8,
    SquaredReluOfFour = 16.3,
    SquaredRelu = 15.5,
    GeneralResponse = 62.4,
    SoftAbs = 28.1,
    Sigmoid = 43.5,
    CellVisit = 47.6,
    GridShare = 5.29,
    GridRow = 52.6,
    SquareRoot = 16.2,
    LinearWeight = 6.66,
    Smoothing = 11.4,
    ProjectedValue = 35.4,
    HiddenValue = 19.6,
    HiddenSum = 21.1,
    NoveltyFeature = 21.4,
    NoveltyWeight = 20.2,
    LogValue = 108.0,
    SoundSample = 112.0,
    Transform = 12.4,
    MelBand = 294.0,
}

/// The turns that each step takes.
#[derive(Clone, Copy)]
pub(crate) struct Work([f64; STEPS.len()]);

impl Work {
    pub const NONE: Self = Self([0.0; STEPS.len()]);

    pub fn instructions(self) -> f64 {
        STEPS.iter().zip(self.0).map(|(step, turns)| step.1 * turns).sum()
    }

    /// Each step's name and turns.
    pub fn turns(self) -> Vec<(&'static str, f64)> {
        STEPS.iter().map(|step| step.0).zip(self.0).collect()
    }
}

/// A step, or some work, within loops of these lengths.
pub(crate) fn cost(each: impl Into<Work>, loops: &[usize]) -> Work {
    Work(each.into().0.map(|turns| loops.iter().fold(turns, |all, &count| all * count as f64)))
}

impl From<Step> for Work {
    fn from(step: Step) -> Self {
        Self(std::array::from_fn(|at| f64::from(at == step as usize)))
    }
}

impl<W: Into<Work>> Add<W> for Work {
    type Output = Self;

    fn add(self, other: W) -> Self {
        let other = other.into();
        Self(std::array::from_fn(|at| self.0[at] + other.0[at]))
    }
}

impl Sum for Work {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::NONE, Add::add)
    }
}
