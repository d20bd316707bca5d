//! The desktop trainer of STMG: it learns image features without labels, and a classifier on them.
//!
//! A [`Trainer`] does all that `stmg train` does, and gives a [`Model`] whose file `stmg-core` runs
//! on a desktop or a microcontroller. The model's [`Runner`] evaluates, predicts, extracts and
//! reports, and [`Model::export`] writes it for a device. A [`Monitor`] follows or cancels a job.
//! Without the default feature `cli`, the crate has no command, progress bars or downloads.
//!
//! [`train()`] is the step within that job which follows one [`Recipe`]:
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

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;

pub use stmg_base::error::{Error, Result};
pub use stmg_base::monitor::{Event, Monitor};
pub use stmg_core::algorithms;
pub use stmg_core::{Architecture, Backend, Object, Resize, Shape, Signal, Smoothing};
#[doc(inline)]
pub use stmg_data as data;
#[doc(inline)]
pub use stmg_train::*;
