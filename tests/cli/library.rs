//! The command's jobs, through the library.

use std::sync::{Arc, Mutex, OnceLock};

use image::GrayImage;
use stmg_host::data::Labels;
use stmg_host::{Error, Event, Model, Monitor, Recipe, RecipeSource, Trainer};

use crate::support::{Folder, SMALL, random, stripes};

fn small_trainer() -> Trainer {
    let mut trainer = Trainer::default();
    trainer.recipe = RecipeSource::Given(Recipe::preset("tiny").unwrap());
    for (key, value) in [("filters", 16), ("patches", 2000), ("epochs", 1)] {
        trainer.overrides.set(key, value).unwrap();
    }
    trainer
}

#[test]
fn it_makes_the_commands_model_and_tells_of_each_step() {
    let (folder, mut trainer) = (Folder::with_model(), small_trainer());
    let steps = Arc::new(Mutex::new(Vec::new()));
    let heard = steps.clone();
    trainer.options.monitor = Monitor::new(move |event| {
        if let Event::Progress { step, done, total, .. } = event {
            assert!(done <= total);
            heard.lock().unwrap().push(step.to_owned());
        }
    });
    let trained = trainer.train(trainer.open(folder.path("cifar")).unwrap()).unwrap();
    assert!(trained.model.bytes() == folder.read("m.stmg"));
    assert!(trained.test.unwrap().accuracy > 0.9);
    let steps = steps.lock().unwrap();
    assert!(
        ["Stage 1", "Stage 2"].iter().all(|step| steps.contains(&step.to_string())),
        "{steps:?}"
    );
}

#[test]
fn a_callback_can_cancel_auto() {
    static MONITOR: OnceLock<Monitor> = OnceLock::new();
    let (folder, mut trainer) = (Folder::with_cifar(), Trainer::default());
    trainer.recipe = RecipeSource::Auto;
    let data = trainer.open(folder.path("cifar")).unwrap();
    let cancelling = || Monitor::new(|_| MONITOR.get().unwrap().cancel());
    trainer.options.monitor = MONITOR.get_or_init(cancelling).clone();
    assert!(matches!(trainer.train(data), Err(Error::Cancelled)));
}

#[test]
fn its_errors_name_settings_and_the_commands_name_flags() {
    let (folder, mut trainer) = (Folder::with_cifar(), small_trainer());
    trainer.overrides.set("whitening_epsilon", 0).unwrap();
    let error = trainer.train(trainer.open(folder.path("cifar")).unwrap()).unwrap_err();
    assert_eq!(error.to_string(), "whitening_epsilon: must be above 0");
    folder.fails("train cifar --whitening-epsilon 0 --out m.stmg", &["--whitening-epsilon: must"]);
}

#[test]
fn from_records_the_stages_that_it_kept_and_its_own_classifier_and_seed() {
    let folder = Folder::with_cifar();
    folder.json(&format!("train cifar --preset tiny {SMALL} --seed 71 --out m.stmg"));
    folder.json("train cifar --from m.stmg --penalty 0.375 --seed 72 --out n.stmg");
    let file = String::from_utf8_lossy(&folder.read("n.stmg")).into_owned();
    for record in ["patches = 2000", "penalty = 0.375", "\"seed\":72", "\"stage_seed\":71"] {
        assert!(file.contains(record), "{record}");
    }
}

#[test]
fn flags_give_a_stage_two_axes_and_a_model_levels() {
    let folder = Folder::with_cifar();
    let flags = "--patch 1x8 --dilation 1x2 --stride 4x1 --window 2x3 --blur 0.5 --levels";
    folder.json(&format!("train cifar --preset paper {SMALL} {flags} --out m.stmg"));
    let model = Model::open(folder.path("m.stmg")).unwrap();
    let axes = model.architecture().stages()[0].axes;
    assert_eq!(axes.map(|it| [it.extent(), it.stride, it.window]), [[1, 4, 2], [15, 1, 3]]);
    assert_eq!(model.architecture().features(), 16 * 2 * 2 + 2 * 3);
}

#[test]
fn a_search_that_resizes_the_photos_keeps_the_callers_groups_and_choice_of_no_test() {
    let (folder, random) = (Folder::new(), &mut random(3));
    for (at, split) in (0..48).zip(["train", "train", "test"].into_iter().cycle()) {
        let photo = GrayImage::from_raw(160, 160, stripes(at % 2, 160, random)).unwrap();
        let name = format!("d/{split}/{}/{at}.png", at % 2);
        folder.write(&name, []);
        photo.save(folder.path(&name)).unwrap();
    }
    let mut trainer = Trainer::default();
    (trainer.budget.flash, trainer.budget.ram) = (Some(16 << 10), Some(14 << 10));
    let mut data = trainer.open(folder.path("d")).unwrap();
    let names = Vec::from_iter((0..8).map(|it| it.to_string()));
    let groups = Labels::new(names, (0..32).map(|at| at % 8).collect()).unwrap();
    (data.train, data.test) = (data.train.with_groups(groups).unwrap(), None);
    let trained = trainer.train(data).unwrap();
    assert!(trained.model.architecture().input().height < 128 && trained.test.is_none());
    assert!(trained.estimate.unwrap().scenes <= 8);
}
