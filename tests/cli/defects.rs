//! Painted defects, and masks.

use rand::Rng;

use crate::support::{Folder, number, random};

const SIDE: usize = 48;

fn write(folder: &Folder, name: &str, pixels: impl Iterator<Item = u8>) {
    folder.write(name, Vec::from_iter(format!("P5 {SIDE} {SIDE} 255\n").bytes().chain(pixels)));
}

/// Parts with a grain in any direction. A bad one has a small dark hole, and a mask of it.
fn with_parts() -> Folder {
    let (folder, random) = (Folder::new(), &mut random(1));
    for (kind, count) in [("train/good", 60), ("test/good", 20), ("test/hole", 20)] {
        for at in 0..count {
            let [across, down, phase]: [f32; 3] = [(); 3].map(|()| random.random_range(-0.5..0.5));
            let hole = [(); 2].map(|()| random.random_range(6..SIDE - 6));
            let is_hole = |at: usize| {
                kind == "test/hole"
                    && (at % SIDE).abs_diff(hole[0]) + (at / SIDE).abs_diff(hole[1]) < 3
            };
            let pixel = |at: usize| {
                let grain =
                    (across * (at % SIDE) as f32 + down * (at / SIDE) as f32 + 12.0 * phase).sin();
                (140.0 + 30.0 * grain + random.random_range(-6.0..6.0)
                    - 50.0 * f32::from(is_hole(at))) as u8
            };
            write(&folder, &format!("d/{kind}/{at}.pgm"), (0..SIDE * SIDE).map(pixel));
            if kind == "test/hole" {
                let mask = (0..SIDE * SIDE).map(|at| 255 * u8::from(is_hole(at)));
                write(&folder, &format!("d/ground_truth/hole/{at}_mask.pgm"), mask);
            }
        }
    }
    folder
}

#[test]
fn painted_defects_teach_a_detector_what_its_gaussians_miss() {
    let (folder, train) = (with_parts(), "train d --filters 16 --patches 4000");
    let plain = folder.json(&format!("{train} --layers none --out plain.stmg"));
    let layers = "--layers 16 --layer-steps 200 --layer-batch 8";
    let painted = folder.json(&format!("{train} {layers} --out m.stmg"));
    assert!(number(&painted, "auroc") > number(&plain, "auroc").max(0.95), "{painted} {plain}");
    folder.json("export m.stmg --format int8 --out m.int8");
    for model in ["m.stmg", "m.int8"] {
        let reply = folder.json(&format!("eval {model} d"));
        for (key, least) in [("auroc", 0.95), ("pixel_auroc", 0.9), ("located", 0.5)] {
            assert!(number(&reply, key) > least, "{model}, {key}: {reply}");
        }
    }
    let novelty = |model| {
        number(
            &folder.json(&format!("predict {model} d/test/hole/0.pgm"))["predictions"][0],
            "novelty",
        )
    };
    assert!((novelty("m.int8") / novelty("m.stmg") - 1.0).abs() < 0.1);
    let again =
        folder.json(&format!("train d --from m.stmg {layers} --false-alarms 10% --out n.stmg"));
    assert!(number(&again, "auroc") > 0.95, "{again}");

    // The masks of other parts fit these heat maps no better than chance.
    let masks = Vec::from_iter(
        (0..20).map(|at| folder.read(&format!("d/ground_truth/hole/{at}_mask.pgm"))),
    );
    (0..20).for_each(|at| {
        folder.write(&format!("d/ground_truth/hole/{at}_mask.pgm"), &masks[(at + 1) % 20])
    });
    assert!(number(&folder.json("eval m.stmg d"), "located") < 0.3);
    write(&folder, "d/ground_truth/hole/0_mask.pgm", std::iter::repeat_n(255, SIDE * SIDE));
    let reply = folder.json("eval m.stmg d");
    assert!(
        reply.get("located").is_none() && reply["warnings"].to_string().contains("0_mask"),
        "{reply}"
    );
}
