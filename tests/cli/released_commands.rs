//! The commands, flags, recipe keys and JSON keys that the docs of a release showed.
//!
//! Add to this file at each release, and change nothing.

use serde_json::Value;
use stmg_host::Recipe;

use crate::released_trained::trained;
use crate::support::{Folder, SMALL};

const DATA_FLAGS: &str = "--labels l --label-column 2 --group-by p --exclude x --layout ntc --grey \
    --span 0.8s --hop 100ms --rate-hz 50";

/// The defaults that the docs give, in the recipe's top, its stage and its classifier.
const DEFAULTS: [&str; 3] = [
    "mirror=false mirror_vote=false augment='none' levels=false",
    "patch=6 stride=1 padding=0 dilation=1 contrast_epsilon=10 keep_contrast=false \
     centre_channels=false patches=400000 components=0 whiten=true whitening_epsilon=0.1 \
     unit_patches=false learner='stmg' filters=1600 activation='relu' sparseness=0.8 winners=0 \
     either_sign=false inhibition=1 rate=0.01 weight_decay=0 initial_size=0.01 batch=1000 \
     epochs=8 encoder='native' threshold=1 sign_split=false pool='sum' window=0 grid=2 blur=0 \
     square_root=false smoothing=0 projection=0 nonlinearity='soft-abs' roundness_stop=false \
     restarts=1 tied=0 lambda_d=1 lambda_a=1",
    "penalty=0.01 dropout=0 epochs=20 balance=false folds=0 holdout=0 tune=true hidden=[] \
     hidden_epochs=12 hidden_shifts=false hidden_if_better=false",
];

/// The other words and keys, in the same three places.
const CHOICES: [&str; 3] = [
    "augment='auto' augment='jitter' augment='all' copies=4 \
     augment='colour,exposure,gain,shift,tilt,noise,blur,mirror,flip,turn'",
    "learner='sparse-filtering' learner='random' learner='patches' learner='omp1' learner='epls' \
     activation='sigmoid' activation='tanh' encoder='threshold' encoder='squared-threshold' \
     pool='max' patch=[1,16] stride=[1,2] padding=[0,1] dilation=[1,2] window=[2,3] grid=[1,4] \
     iterations=5 nonlinearity='relu' nonlinearity='squared-relu' nonlinearity='sigmoid'",
    "hidden=[32,48]",
];

fn recipe([top, stage, classifier]: [&str; 3]) -> Recipe {
    let text = format!("{top} [[stage]] {stage} [classifier] {classifier}").replace(' ', "\n");
    text.parse().unwrap_or_else(|error| panic!("{error} in {text}"))
}

#[test]
fn recipes_keep_their_keys_and_defaults() {
    let plain = recipe([""; 3]);
    assert_eq!(recipe(DEFAULTS), plain);
    for (place, choices) in CHOICES.into_iter().enumerate() {
        for choice in choices.split(' ') {
            let mut parts = [""; 3];
            parts[place] = choice;
            assert_ne!(recipe(parts), plain, "{choice}");
        }
    }
    assert_ne!(recipe(["", "", "[many_labels] at_least=20000 filters='48' hidden='32,64'"]), plain);
    for preset in ["fast", "accurate", "tiny", "paper"] {
        let text = Folder::new().text(&format!("recipe {preset} --all"));
        assert_eq!(text.parse::<Recipe>().unwrap(), Recipe::preset(preset).unwrap());
    }
}

#[test]
fn commands_keep_their_flags() {
    let as_flags = |keys: &str| {
        let keys = keys.replace("[]", "none").replace(['\'', '[', ']'], "").replace('_', "-");
        Vec::from_iter(keys.split(' ').map(|key| format!("train d --{key}")))
    };
    let mut lines: Vec<_> = DEFAULTS.into_iter().chain(CHOICES).flat_map(as_flags).collect();
    for command in ["train d", "eval m d", "predict m d", "report m d", "extract m d"] {
        lines.push(format!("{command} {DATA_FLAGS}"));
    }
    let others = [
        "demo --json --quiet --threads 1 --backend portable --exact",
        "train d --out m --test t --unlabelled u --size 32 --resize stretch --preset auto --seed 1",
        "train d --recipe r --from m --flash 64K --ram 32K --instructions 5M --novelty",
        "train d --false-alarms 5% --groups g --flagged 0,1,2 --classifier-epochs 3",
        "train d --filters 64,512 --patch 1x16 --learner stmg,sparse-filtering --sign-split",
        "eval m d --train-split --linear-head --no-mirror-vote",
        "predict m d --train-split --out o --top 3 --format table --per file",
        "predict m d --format csv --per event",
        "predict m d --format json --per window",
        "report m d --train-split --out o --train t --heat-maps h",
        "extract m d --train-split --out o",
        "export m --format library --out o --name n",
        "suggest m d --count 50 --out o",
        "compare d m n --group-by p",
        "reproduce table1 d --filters 16",
        "reproduce table2 d",
        "reproduce table3 d",
        "reproduce sparse-filtering d --groups g --flagged 0,1,2",
        "verify d",
    ];
    // All that comes before `--help` is parsed, and no work is done.
    let folder = Folder::new();
    for line in lines.iter().map(String::as_str).chain(others) {
        assert!(folder.text(&format!("{line} --help")).contains("Usage"), "{line}");
    }
    folder.fails("train d --absent --help", &["--absent"]);
    folder.fails("predict m d --per absent --help", &["absent"]);
}

/// Each of `keys` is a JSON pointer without its first slash.
fn has(told: &Value, keys: &str) {
    for key in keys.split(' ').chain(["warnings"]) {
        assert!(told.pointer(&format!("/{key}")).is_some(), "no {key} in {told}");
    }
}

const CHIP: &str = "chip/model_bytes chip/code_bytes chip/ram_bytes chip/instructions";
const INT8: &str = "f32_accuracy int8_accuracy int8_check/data int8_check/samples \
    int8_check/feature_error";
const DETECTION: &str = "auroc detected false_alarms per_defect";

#[test]
fn jobs_on_pictures_keep_their_json_keys() {
    let folder = Folder::with_cifar();
    let told = folder.json(&format!("train cifar --preset tiny {SMALL} --folds 3 --out m.stmg"));
    has(&told, CHIP);
    has(
        &told,
        "backend features classes multiply_adds dead_filters seconds augment copies \
         class_counts/0/name class_counts/0/images penalty train_accuracy validation_accuracy \
         validation_interval validation_images scenes test_accuracy",
    );
    has(&folder.json("export m.stmg --format int8 --out q.stmg"), INT8);
    for (line, keys) in [
        (
            "eval m.stmg cifar",
            "test_accuracy test_images backend per_class/0/name per_class/0/images \
             per_class/0/accuracy",
        ),
        (
            "report m.stmg cifar --out r.html",
            "images backend test_accuracy disturbances/0/name disturbances/0/accuracy",
        ),
        (
            "export m.stmg --format c --out m.h",
            "file_bytes flash_bytes ram_bytes scratch_bytes coarse_input",
        ),
        ("extract m.stmg cifar --out f.npy", "images features backend"),
        (
            "inspect m.stmg",
            "precision input stages classes features levels hidden recipe mirror_vote \
             multiply_adds file_bytes flash_bytes ram_bytes f32/flash_bytes f32/ram_bytes \
             int8/flash_bytes int8/ram_bytes",
        ),
        ("predict m.stmg cifar --top 2", "predictions/0/class_2 predictions/0/confidence_2"),
        (
            "suggest m.stmg cifar --count 2",
            "suggestions/0/file suggestions/0/class suggestions/0/confidence",
        ),
        (
            "compare cifar m.stmg q.stmg",
            "scenes models/0/model models/0/test_accuracy models/0/test_images \
             models/0/flash_bytes models/0/ram_bytes models/0/multiply_adds models/0/p_value \
             models/0/worse",
        ),
    ] {
        has(&folder.json(line), keys);
    }
    let listing = folder.text("predict m.stmg cifar --format csv");
    assert_eq!(listing.lines().next(), Some("file,class,confidence"));
}

#[test]
fn auto_keeps_its_json_keys_on_uneven_classes() {
    let folder = Folder::new();
    let row = |at: usize| {
        let class = usize::from(at.is_multiple_of(6));
        format!("{}.5,{}.25,{class}\n", at * at % 31 + 40 * class, at * at * at % 47)
    };
    for (name, rows) in [("t/train.csv", 0..90), ("t/test.csv", 90..120)] {
        folder.write(name, format!("a,b,label\n{}", String::from_iter(rows.map(row))));
    }
    let told = folder.json("train t --flash 8K --out m.stmg");
    has(&told, INT8);
    has(
        &told,
        "validation_balanced_accuracy test_balanced_accuracy chosen/height chosen/width \
         chosen/stages chosen/filters chosen/grids chosen/mirror chosen/levels chosen/augment",
    );
}

#[test]
fn signals_and_novelty_keep_their_json_keys() {
    let folder = trained();
    let signal = "signal/rate signal/channels signal/span_samples signal/hop_samples \
        signal/mel_bands signal/events chip/instructions_per_second";
    for line in ["inspect log/f32.stmg", "train log/data.csv --from log/f32.stmg --novelty --out m"]
    {
        has(&folder.json(line), &format!("{signal} {CHIP}"));
    }
    has(&folder.json("eval novelty/f32.stmg novelty/data"), DETECTION);
    has(&folder.json("report novelty/f32.stmg novelty/data --out r --heat-maps maps"), DETECTION);
    assert!(folder.path("maps/heat_maps.npy").is_file());

    let folder = Folder::with_cifar();
    let records = folder.read("cifar/data_batch_1.bin");
    folder.write("good.bin", Vec::from_iter(records.chunks(3073).step_by(3)).concat());
    let data = "good.bin --test cifar/test_batch.bin --flash 64K";
    let told = folder.json(&format!("train {data} --preset tiny {SMALL} --out m.stmg"));
    has(&told, &format!("{DETECTION} novelty least_normal f32_auroc int8_auroc"));
}
