//! Objects: bright discs and dark squares. `tests/library` holds the C export to the core.

use rand::Rng;

use crate::support::{Folder, number, random};

const WIDTH: usize = 48;
const HEIGHT: usize = 32;
const CLASSES: [&str; 2] = ["<b>disc*/", "square"];

/// Writes a picture with up to one object in each third. Gives their classes and centres.
fn scene(
    folder: &Folder,
    name: &str,
    scale: usize,
    random: &mut impl Rng,
) -> Vec<(usize, [f64; 2])> {
    let object = |third: usize| {
        let centre =
            [16.0 * third as f64 + random.random_range(6.0..10.0), random.random_range(6.0..26.0)];
        Some((random.random_range(0..3), centre)).filter(|it| it.0 < 2)
    };
    let objects = Vec::from_iter((0..3).filter_map(object));
    let pixel = |at: usize| {
        let place =
            [at % (scale * WIDTH), at / (scale * WIDTH)].map(|it| (it as f64 + 0.5) / scale as f64);
        let level = objects.iter().find_map(|(class, centre)| {
            let [x, y] = [0, 1].map(|axis| (place[axis] - centre[axis]).abs());
            ([x.hypot(y), x.max(y)][*class] < 4.0).then_some([200, 20][*class])
        });
        level.unwrap_or(110) + random.random_range(0..20)
    };
    let pixels = Vec::from_iter((0..scale * scale * WIDTH * HEIGHT).map(pixel));
    folder.write(
        name,
        [format!("P5 {} {} 255\n", scale * WIDTH, scale * HEIGHT).into_bytes(), pixels].concat(),
    );
    objects
}

fn with_scenes(count: usize) -> Folder {
    let (folder, random) = (Folder::new(), &mut random(1));
    for (split, count) in [("train", count), ("test", 20)] {
        let mut table = "file,class,x,y\n".to_owned();
        for at in 0..count {
            table += &format!("{at}.pgm,,,\n");
            for (class, [x, y]) in scene(&folder, &format!("d/{split}/{at}.pgm"), 1, random) {
                table += &format!("{at}.pgm,{},{x},{y}\n", CLASSES[class]);
            }
        }
        folder.write(&format!("d/{split}/points.csv"), table);
    }
    folder
}

#[test]
fn objects_are_found_and_counted_in_a_photos_own_pixels() {
    let folder = with_scenes(50);
    let reply = folder.json("train d --filters 16 --patches 4000 --layers 16,16 --layer-steps 300 --layer-batch 8 --flash 32K --ram 16K --out m.stmg");
    for key in ["validation_object_f1", "object_f1", "int8_object_f1"] {
        assert!(number(&reply, key) > 0.9, "{key}: {reply}");
    }
    folder.json("export m.stmg --format int8 --out m.int8");
    let scored = folder.json("report m.int8 d --out r.html");
    assert!(
        scored["object_f1"] == reply["int8_object_f1"] && number(&scored, "count_error") < 0.2,
        "{scored}"
    );
    let page = String::from_utf8(folder.read("r.html")).unwrap();
    assert!(
        page.contains("&lt;b&gt;disc") && !page.contains("<b>disc") && page.contains("<circle")
    );

    let mut scenes = (0..).map(|seed| scene(&folder, "large.pgm", 3, &mut random(seed)));
    let mut truth = scenes.find(|it| it.len() == 3).unwrap();
    truth.sort_by(|a, b| (a.0, a.1[1]).partial_cmp(&(b.0, b.1[1])).unwrap());
    for model in ["m.stmg", "m.int8"] {
        let row = &folder.json(&format!("predict {model} large.pgm"))["predictions"][0];
        assert!(row["count"] == truth.len(), "{row} {truth:?}");
        for (at, (class, [x, y])) in truth.iter().enumerate() {
            let found = &row["objects"][at];
            let off = (number(found, "x") - 3.0 * x).hypot(number(found, "y") - 3.0 * y);
            assert!(found["class"] == CLASSES[*class] && off < 6.0, "{found} {truth:?}");
        }
    }
    let table = folder.text("predict m.int8 large.pgm --format csv");
    assert!(
        table.contains("class,x,y,confidence") && table.lines().count() == 1 + truth.len(),
        "{table}"
    );

    // A label that no picture shows is a miss, and an object without one is false.
    folder.write("d/test/points.csv", "file,class,x,y\n0.pgm,square,0,0\n1.pgm,,,\n2.pgm,,,\n");
    let wrong = folder.json("eval m.stmg d");
    assert!(wrong["object_f1"] == 0.0 && number(&wrong, "count_error") > 0.0, "{wrong}");
}

#[test]
fn what_cannot_find_objects_is_refused() {
    with_scenes(3).fails("train d --out m.stmg", &["pictures with objects"]);
    let folder = with_scenes(12);
    for flag in ["--preset tiny", "--resize crop", "--novelty"] {
        let name = flag.split(' ').next().unwrap();
        folder.fails(&format!("train d {flag} --out m.stmg"), &[name, "--labels-from"]);
    }
    folder.fails("train d --ram 1K --out m.stmg", &["RAM"]);
}
