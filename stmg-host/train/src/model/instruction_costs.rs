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
    InputValue = 17.0,
    Stage = 6400.0,
    Strip = 890.0,
    ProductCall = 1140.0,
    ProductQuad = 5.55,
    PatchRun = 43.4,
    PatchQuad = 18.6,
    ContrastPatch = 151.0,
    ContrastValue = 5.3,
    ReluOfFour = 26.3,
    Relu = 28.1,
    SquaredReluOfFour = 20.4,
    SquaredRelu = 14.3,
    GeneralResponse = 67.7,
    SoftAbs = 21.1,
    Sigmoid = 42.2,
    CellVisit = 46.2,
    GridShare = 7.0,
    GridRow = 53.9,
    SquareRoot = 19.8,
    LinearWeight = 5.3,
    Smoothing = 9.4,
    ProjectedValue = 25.2,
    HiddenValue = 14.0,
    HiddenSum = 8.0,
    NoveltyFeature = 24.0,
    NoveltyWeight = 18.0,
    LogValue = 50.0,
    SoundSample = 40.0,
    Transform = 15.5,
    MelBand = 530.0,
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
