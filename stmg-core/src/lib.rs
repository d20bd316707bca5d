//! The core of STMG: it runs and learns sparse image features with no heap and no `std`.
//!
//! A [`Model`] is a view of a model file's bytes. The caller lends it scratch memory, whose exact
//! size is known beforehand, and an [`Image`] whose layout is stated. An [`Int8Model`] does the
//! same in integers. Models come from the `stmg` command, or from a [`Learner`] on the device:
//!
//! ```
//! use stmg_core::{Image, Layout, Learner, LearnerOptions, Model, Shape, Storage};
//!
//! const SHAPE: Shape = Shape::new(12, 12, 1);
//! const OPTIONS: LearnerOptions = LearnerOptions::new(SHAPE, 2);
//! const BYTES: usize = match OPTIONS.storage_bytes() {
//!     Ok(bytes) => bytes,
//!     Err(_) => panic!("impossible options"),
//! };
//!
//! let across: [u8; 144] = core::array::from_fn(|at| [0, 200][at / 12 % 2]);
//! let down: [u8; 144] = core::array::from_fn(|at| [0, 200][at % 2]);
//! let image = |class: usize| Image::new(&[&across, &down][class][..], SHAPE, Layout::Interleaved);
//!
//! let mut storage = Storage::<BYTES>::new();
//! let mut learner = Learner::new(&OPTIONS, &mut storage)?;
//! for sample in 0..100 {
//!     learner.learn_filters(image(sample % 2)?)?;
//! }
//! for class in [0, 1, 0, 1] {
//!     learner.learn_class(image(class)?, class)?;
//! }
//!
//! let mut file = [0; 8192];
//! let model = Model::parse(learner.write_model(["across", "down"], &mut file)?)?;
//! assert_eq!(model.classify(image(0)?, &mut storage)?.class, 0);
//! assert_eq!(model.classify(image(1)?, &mut storage)?.class, 1);
//! # Ok::<(), stmg_core::Error>(())
//! ```
#![no_std]

#[cfg(target_endian = "big")]
compile_error!("model files are read in place, which needs a little-endian target");

mod checksum;
mod error;
mod extract;
mod image;
mod infer;
mod input;
mod int8;
mod kernels;
mod learn;
mod model;
mod ops;
mod parallel;
mod shape;
mod simd;
mod storage;
mod stream;
mod whole;

pub use error::Error;
pub use image::{Image, Layout, Pixels};
pub use infer::model::Model;
pub use input::form::Value;
pub use input::frame::{Frame, PixelFormat, Resizer};
pub use input::reading::Reading;
pub use input::signal::{LogMel, Signal};
pub use input::smoothing::Smoothing;
pub use input::windows::Windows;
pub use int8::model::Int8Model;
pub use kernels::activation::Activation;
pub use learn::adapt::Adapter;
pub use learn::stream::{Learner, LearnerOptions, Watcher, WatcherOptions};
pub use model::architecture::Architecture;
pub use model::input::ChannelScale;
pub use ops::convolution::stage::{Axis, Pool, Stage};
pub use ops::distance::layout::Assessment;
pub use ops::linear::Prediction;
pub use ops::objects::Object;
pub use shape::{Resize, Shape};
pub use simd::Backend;
pub use storage::Storage;
pub use stream::{Event, Hop, Scorer, Stream};

/// The papers' algorithms on plain matrices: [`Stmg`](algorithms::Stmg) has Algorithms 1 and 2, and
/// [`SparseFiltering`](algorithms::SparseFiltering) that method's objective.
pub mod algorithms {
    pub use crate::learn::rule::{Competition, Rule};
    pub use crate::learn::sparse_filtering::{
        Evaluation, Group, Objective, Samples, SparseFiltering,
    };
    pub use crate::learn::stmg::{Dimensions, Stmg};
}

/// What `stmg-host`, the tests and the benchmarks need. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::infer::stages::Stages;
    pub use crate::kernels::PANEL;
    pub use crate::kernels::codes::{add_codes, dot_codes};
    pub use crate::kernels::contrast::normalise_contrast;
    pub use crate::kernels::product::{Lhs, Output, product};
    pub use crate::learn::adapt::{anchors::Anchors, lessons::Lessons};
    pub use crate::learn::inhibitor::Inhibitor;
    pub use crate::learn::sparsity::Sparsity;
    pub use crate::model::file::{
        Draft, File, Header, Names, Precision, Section, Sections, Tag, WeightsOut, write_names,
    };
    pub use crate::model::input::Scales;
    pub use crate::model::plan::{Plan, held_feature_bytes};
    pub use crate::model::tensor::{
        Part, Slot, Tensor, slots, stage_bytes, write_stage_weights, write_weights,
    };
    pub use crate::model::tree::{MAX_STAGES, Node, Tree};
    pub use crate::ops::average_pool::AveragePool;
    pub use crate::ops::convolution::float::narrow::narrow_error_bound;
    pub use crate::ops::convolution::float::tap::{Point, Row, Tap};
    pub use crate::ops::convolution::geometry::Geometry;
    pub use crate::ops::list::Op;
    pub use crate::ops::objects::ObjectHead;
    pub use crate::parallel::Join;
    #[cfg(not(target_os = "none"))]
    pub use crate::simd::dots::peak_floats;
    pub use crate::simd::{MAX_LANES, padded};
    pub use crate::stream::checked::{Checked, View};

    /// What it takes to write the integer front end in another language.
    pub mod signal {
        pub use crate::input::level::{Loudness, levels_in};
        pub use crate::input::reading::{CONVERSION_BITS, Conversion};
        pub use crate::input::section::read_signal;
        pub use crate::input::spectrogram::bin_place;
        pub use crate::input::windows::LOSS_WEIGHT;
        pub use crate::kernels::fft::{SINES, TURN};
        pub use crate::stream::events::{Detector, Observation};
        pub use crate::stream::scorer::{FLOAT_UNIT, to_whole};
    }

    /// What it takes to train a network, beside the product.
    pub mod backpropagation {
        pub use crate::kernels::backpropagation::*;
        pub use crate::kernels::large_tiles::*;
    }

    /// What it takes to train and write a hidden head.
    pub mod hidden {
        pub use crate::ops::hidden::int8::{HiddenPart, HiddenParts, HiddenTable, Int8Hidden};
        pub use crate::ops::hidden::layout::{HiddenHead, HiddenLayer, HiddenLayout};
    }

    /// What it takes to fit and write a head of values.
    pub mod values {
        pub use crate::ops::values::{MOST_HARMONICS, Target, ValueHead};
    }

    /// What it takes to fit and write a novelty head.
    pub mod novelty {
        pub use crate::ops::distance::float::normal_distance;
        pub use crate::ops::distance::int8::{PAINT_BITS, PULL_BITS, STEP_BITS};
        pub use crate::ops::distance::layout::{
            HEAD_BYTES, MOST_PLACES, MOST_WIDTH, MOST_WORST, NoveltyHead, NoveltyLayout,
            sum_of_worst,
        };
    }

    /// What it takes to write an int8 model.
    pub mod int8 {
        pub use crate::ops::convolution::int8::contrast::{Contrast, NORMALISED_BITS};
        pub use crate::ops::convolution::int8::limits::*;
        pub use crate::ops::convolution::int8::outputs::LENGTH_SHIFT;
        pub use crate::ops::convolution::int8::requantisation::*;
        pub use crate::ops::convolution::int8::table::Table;
        pub use crate::ops::convolution::int8::tanh::ARGUMENT_BITS;
        pub use crate::ops::convolution::int8::weights::{Linear, Tables, Weights, write_weights};
        pub use crate::ops::levels::{LEVEL_UNIT, SPREAD_UNIT};
        #[cfg(not(target_os = "none"))]
        pub use crate::simd::dots::{Product, Products, multiply, spin};
        pub use crate::simd::{Vectors, kernel::Kernel};
    }
}
