//! The desktop trainer of STMG: it learns image features without labels, and a classifier on them.
//!
//! [`data::open`] reads a data set, a [`Recipe`] holds the settings, and [`train()`] gives a
//! [`Model`] whose file `stmg-core` runs on a desktop or a microcontroller.
//!
//! ```
//! use stmg_host::data::{Dataset, Images, Labels, Pixels};
//! use stmg_host::{Recipe, RunOptions, Shape, TrainOptions, train};
//!
//! // Forty grey pictures of 8 × 8: stripes across, and stripes down.
//! let pixel = |at: usize| if (at / 64) % 2 == 0 { at / 8 % 2 * 200 } else { at % 2 * 200 };
//! let pixels = Pixels::U8((0..40 * 64).map(|at| pixel(at) as u8).collect());
//! let labels = Labels::new(vec!["across".into(), "down".into()], [0, 1].repeat(20))?;
//! let images = Images::new(Shape::new(8, 8, 1), pixels)?;
//! let data = Dataset::in_memory("stripes", images, Some(labels))?;
//!
//! let recipe: Recipe = "[[stage]]\npatch = 3\nfilters = 16\npatches = 2000".parse()?;
//! let model = train(&data, &recipe, &TrainOptions::default())?;
//! let evaluation = model.runner(&RunOptions::default())?.evaluate(&data)?;
//! assert_eq!(evaluation.accuracy, 1.0);
//! # Ok::<(), stmg_host::Error>(())
//! ```

mod aligned;
mod auto;
mod classify;
#[doc(hidden)]
pub mod cli;
pub mod data;
mod error;
mod export;
mod learners;
mod matrix;
mod model;
mod options;
mod output;
mod picture;
mod plot;
mod progress;
mod random;
mod recipe;
mod report;
mod reproduce;
mod train;
mod verify;

pub use error::{Error, Result};
pub use model::{ClassResult, Evaluation, Model, Runner};
pub use options::RunOptions;
pub use recipe::Recipe;
pub use stmg_core::{Architecture, Backend, Resize, Shape};
pub use train::{TrainOptions, train};
