//! From data to a C header, with no command:
//!
//! ```sh
//! cargo run --release -p stmg-host --no-default-features --example train_and_export DATA model.h
//! ```

use std::error::Error;

use stmg_host::{Event, ExportOptions, Format, Monitor, RecipeSource, Trainer};

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let [data, header] = &arguments[..] else { return Err("give DATA and a header's name".into()) };

    let mut trainer = Trainer::default();
    trainer.recipe = RecipeSource::Auto;
    (trainer.budget.flash, trainer.budget.ram) = (Some(64 << 10), Some(32 << 10));
    trainer.options.monitor = Monitor::new(|event| {
        if let Event::Line(line) = event {
            eprintln!("{line}");
        }
    });
    let trained = trainer.train(trainer.open(data)?)?;
    if let Some(estimate) = trained.estimate {
        println!("Expect an accuracy of {:.1}%", 100.0 * estimate.accuracy);
    }

    let mut options = ExportOptions::default();
    options.format = Format::C;
    let exported = trained.model.export(header, &options)?;
    for warning in trained.warnings.iter().chain(&exported.warnings) {
        println!("warning: {warning}");
    }
    Ok(())
}
