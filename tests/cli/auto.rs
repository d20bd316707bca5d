//! `train` with no flag to choose a recipe.

use rand::Rng;

use crate::data::npy;
use crate::support::{Folder, number, random, stripes};

/// Writes `NAME/{train,test}_{x,y}.npy` with float pictures, the classes in the given cycle.
fn write_arrays(
    folder: &Folder,
    (name, side): (&str, usize),
    cycle: &[usize],
    mut draw: impl FnMut(usize) -> Vec<f32>,
) {
    let classes = cycle.iter().max().unwrap() + 1;
    let test = (0..classes).cycle().take(30 * classes).collect();
    for (split, labels) in [("train", cycle.repeat(12)), ("test", test)] {
        let pixels: Vec<f32> = labels.iter().flat_map(|&class| draw(class)).collect();
        let (count, bytes) = (labels.len(), pixels.iter().flat_map(|value| value.to_le_bytes()));
        let images = npy("<f4", &format!("{count}, {side}, {side}"), &bytes.collect::<Vec<_>>());
        folder.write(&format!("{name}/{split}_x.npy"), images);
        let labels: Vec<_> = labels.iter().map(|&label| label as u8).collect();
        folder.write(&format!("{name}/{split}_y.npy"), npy("|u1", &format!("{count},"), &labels));
    }
}

const QUICK: &str = "--patches 3000 --epochs 1 --out m.stmg";

#[test]
fn uneven_textures_on_any_scale_are_learned_and_mirrored() {
    let (folder, mut random) = (Folder::new(), random(1));
    let draw = |class| {
        stripes(class, 16, &mut random).iter().map(|&v| 1e-4 * f32::from(v) - 7.0).collect()
    };
    write_arrays(&folder, ("textures", 16), &[0, 0, 0, 0, 0, 0, 1, 2], draw);
    let reply = folder.json(&format!("train textures --filters 16 {QUICK}"));
    assert!(number(&reply, "test_accuracy") > 0.95, "{reply}");
    assert_eq!(reply["chosen"]["mirror"], true);
}

#[test]
fn what_mirroring_would_change_is_not_mirrored() {
    let (folder, mut random) = (Folder::new(), random(2));
    let slant = |class: usize| {
        let phase = random.random_range(0.0..6.0);
        let wave =
            |at: usize| ((at / 16) as f32 + [1.0, -1.0][class] * (at % 16) as f32 + phase).sin();
        (0..256).map(|at| wave(at) + random.random_range(-0.5..0.5)).collect()
    };
    write_arrays(&folder, ("slants", 16), &[0, 1], slant);
    let reply = folder.json(&format!("train slants --filters 16 {QUICK}"));
    assert_eq!(reply["chosen"]["mirror"], false);
    assert_eq!(reply["test_accuracy"], 1.0);
}

#[test]
fn the_estimate_on_noise_is_chance() {
    let (folder, mut random) = (Folder::new(), random(3));
    let noise = |_| (0..144).map(|_| random.random()).collect();
    write_arrays(&folder, ("noise", 12), &[0, 1, 2, 3, 0, 1, 2, 3], noise);
    let reply = folder.json(&format!("train noise --filters 16 {QUICK}"));
    assert_eq!(reply["train_accuracy"].as_f64().map(|accuracy| accuracy > 0.5), Some(true));
    assert!(reply["validation_interval"][0].as_f64().unwrap() < 0.25, "{reply}");
}

#[test]
fn a_budget_is_kept_or_the_smallest_need_is_named() {
    let folder = Folder::with_cifar();
    let reply = folder.json(&format!("train cifar --flash 14K --ram 16K {QUICK}"));
    assert!(number(&reply, "test_accuracy") > 0.9, "{reply}");
    folder.json("export m.stmg --format int8 --out q.stmg");
    let flash = folder.read("q.stmg").len() + number(&reply["chip"], "code_bytes") as usize;
    assert!((10 << 10..=14 << 10).contains(&flash), "{reply}");
    let wider = "train cifar --from m.stmg --hidden 256,256 --out n.stmg";
    folder.fails(wider, &["--flash", "too small"]);
    assert!(number(&folder.json("inspect q.stmg"), "ram_bytes") <= f64::from(12 << 10));
    folder.fails("train cifar --flash 300 --out m.stmg", &["--flash", "smallest", "needs"]);
    folder.fails("train cifar --preset fast --ram 1K --out m.stmg", &["--ram", "needs"]);
    folder.fails("train cifar --ram lots --out m.stmg", &["--ram", "64K"]);
}

#[test]
fn instructions_bound_the_work() {
    let folder = Folder::with_cifar();
    let reply = folder.json(&format!("train cifar --instructions 2.5M {QUICK}"));
    assert!((1e6..=2.5e6).contains(&number(&reply["chip"], "instructions")), "{reply}");
    assert_eq!(folder.json("inspect m.stmg")["chip"], reply["chip"]);
    folder.fails("train cifar --instructions 900 --out m.stmg", &["--instructions", "needs"]);
    folder.fails("train cifar --preset tiny --instructions 5M --out m.stmg", &["--instructions"]);
    folder.fails("train cifar --instructions few --out m.stmg", &["--instructions", "500K"]);
}

#[test]
fn many_labels_get_a_hidden_head_only_where_it_is_better() {
    let (folder, mut random) = (Folder::new(), random(4));
    let rows: Vec<[f32; 3]> =
        (0..5100).map(|_| [(); 3].map(|()| random.random_range(-1.0..1.0))).collect();
    let hidden_for = |rule: fn(&[f32; 3]) -> bool, flags: &str| {
        let line = |row @ [a, b, c]: &[f32; 3]| format!("{a},{b},{c},{}\n", rule(row));
        folder.write(
            "t.csv",
            "a,b,c,label\n".to_owned() + &rows.iter().map(line).collect::<String>(),
        );
        let trained =
            folder.json(&format!("train t.csv --filters 8 --hidden-epochs 6 {flags} {QUICK}"));
        let inspected = folder.json("inspect m.stmg");
        assert_eq!(trained["multiply_adds"], inspected["multiply_adds"]);
        inspected["hidden"].as_array().map_or(0, Vec::len)
    };
    assert_eq!(hidden_for(|[a, b, c]| a * b * c > 0.0, ""), 2);
    assert_eq!(hidden_for(|[a, b, c]| a * b * c > 0.0, "--flash 64K"), 0);
    assert_eq!(hidden_for(|[a, ..]| a.to_bits() % 2 == 0, ""), 0);
}

#[test]
fn a_budget_counts_a_hidden_head() {
    let folder = Folder::with_cifar();
    let flags =
        "cifar --flash 24K --ram 20K --augment none --hidden-epochs 1 --out m.stmg --hidden";
    let chip = &folder.json(&format!("train {flags} 16,16"))["chip"];
    assert!(
        number(chip, "model_bytes") + number(chip, "code_bytes") <= 24_576.0
            && number(chip, "ram_bytes") <= 20_480.0
    );
    folder.fails(&format!("train {flags} 256,256"), &["--flash", "too small"]);
}

/// Large pictures are tried at several sizes, which CIFAR's records cannot hold.
#[test]
fn the_same_pictures_give_the_same_model_in_any_format() {
    for (side, formats) in
        [(32, &["png", "npy", "cifar --labels labels.txt"][..]), (56, &["png", "npy"])]
    {
        let (folder, mut random) = (Folder::new(), random(9));
        let labels = Vec::from_iter((0..36).map(|at| at / 12));
        let (mut array, mut records) = (Vec::new(), Vec::new());
        for (at, &label) in labels.iter().enumerate() {
            let planes = [(); 3].map(|()| stripes(label.into(), side, &mut random));
            let pixels = Vec::from_iter((0..3 * side * side).map(|at| planes[at % 3][at / 3]));
            records.extend([vec![label], planes.concat()].concat());
            array.extend(&pixels);
            let picture = image::RgbImage::from_raw(side as u32, side as u32, pixels).unwrap();
            let name = format!("png/{label}/{at:02}.png");
            folder.write(&name, []);
            picture.save(folder.path(&name)).unwrap();
        }
        folder.write("cifar/data_batch_1.bin", records);
        folder.write("npy/train_x.npy", npy("|u1", &format!("36, {side}, {side}, 3"), &array));
        folder.write("npy/train_y.npy", npy("|u1", "36,", &labels));
        // Records would otherwise have ten classes.
        folder.write("labels.txt", String::from_iter(labels.iter().map(|it| format!("{it}\n"))));
        let model = |format: &&str| {
            folder.json(&format!("train {format} --filters 16 {QUICK}"));
            folder.read("m.stmg")
        };
        let models = Vec::from_iter(formats.iter().map(model));
        assert!(models.iter().all(|model| *model == models[0]), "at {side} pixels");
    }
}
