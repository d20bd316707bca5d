//! Classifies pictures one at a time, as a camera gives them, and prints the seconds that each took.
//!
//! ```sh
//! cargo run --release --example camera -- MODEL DATA
//! ```

use std::time::Instant;

use stmg_host::data::{self, OpenOptions};
use stmg_host::{Backend, Model, Result, RunOptions};

const MOST_FRAMES: usize = 1000;

fn main() -> Result<()> {
    let [_, model, pictures] = &Vec::from_iter(std::env::args())[..] else {
        eprintln!("usage: camera MODEL DATA");
        std::process::exit(2);
    };
    let model = Model::open(model)?;
    let data = data::open_test(pictures.as_ref(), &OpenOptions::default().for_model(&model))?;
    let frames = (0..data.len().min(MOST_FRAMES)).map(|at| data.read(at..at + 1));
    let frames = frames.collect::<Result<Vec<_>>>()?;

    let (mut options, name) = (RunOptions::default(), std::env::var("STMG_BACKEND").ok());
    options.backend =
        Backend::available().find(|it| Some(it.name()) == name.as_deref()).unwrap_or_default();
    let runner = model.runner(&options)?;
    let start = Instant::now();
    for frame in &frames {
        std::hint::black_box(runner.scores(frame)?);
    }
    println!("{}", start.elapsed().as_secs_f64() / frames.len() as f64);
    Ok(())
}
