use stmg_base::error::Result;

use crate::tests::{Folder, assert_fails, names, pixels};
use crate::{Annotations, Cells, Dataset, Frame, OpenOptions, open_frame};
use crate::{Pixels, open_test};

fn table(text: impl AsRef<[u8]>) -> Result<Dataset> {
    Folder::new().open("table.csv", text)
}

fn values() -> Pixels {
    Pixels::F32(vec![1.5, -2.0, 1234.25, 4.0])
}

#[test]
fn every_dialect_gives_the_same_labelled_vectors() {
    let tabs = "\u{feff}a\tb\tlabel\r\n1.5\t-2\tcat\r\n1234.25\t4\té\r\n";
    let utf16: Vec<_> = tabs.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        tabs,
        "a,b,species\n1.5,-2,cat\n1234.25,4,é",
        "1.5, -2, \"cat\"\r1234.25, 4, é\r",
        "sep=;\nClass;a;b;\ncat;1,5;-2;\n;;;\n\né;1.234,25;4;\n",
        "Survey,,,\n,,,\n,a,b,label\n0,1.5,-2,cat\n1,\"1,234.25\",4,é\n",
        "400,410,label\n1.5,-2,cat\n1234.25,4,é\n",
        "\"a\" \"b\" \"y\"\n\"1\" 1.5 -2 \"cat\"\n\"2\" 1234.25 4 \"é\"\n",
    ];
    for bytes in texts.map(str::as_bytes).into_iter().chain([&utf16[..]]) {
        let dataset = table(bytes).unwrap();
        let text = String::from_utf8_lossy(bytes);
        assert_eq!((pixels(&dataset), names(&dataset)), (values(), vec!["cat", "é"]), "{text}");
    }
}

#[test]
fn a_table_needs_no_labels() {
    for text in [
        "1.5,-2\n1234.25,4\n",
        "x,y\n1.5,-2\n1234.25,4\n",
        ",0,1\n0,1.5,-2\n1,1234.25,4\n",
        "# a b\n 1.5e+00  -2e+00\n 1.23425e+03  4e+00\n",
    ] {
        let dataset = table(text).unwrap();
        assert_eq!((pixels(&dataset), dataset.labels()), (values(), None), "{text}");
    }
}

#[test]
fn the_label_column_is_chosen_by_name_or_number() {
    let folder = Folder::new();
    let file = folder.write("a.csv", "Digit,a,b\n7.0,1.5,-2\n10.0,1234.25,4\n");
    let with = |column: &str| {
        open_test(&file, &OpenOptions { label_column: Some(column.into()), ..Default::default() })
    };
    for dataset in ["digit", "1"].map(|column| with(column).unwrap()) {
        assert_eq!((pixels(&dataset), names(&dataset)), (values(), vec!["7", "10"]));
    }
    assert_fails(with("4"), &["no column \"4\""]);
}

#[test]
fn a_models_columns_are_found_by_name() {
    let columns = table("A,b,notes\n1,2,\n3,4,checked\n").unwrap().columns().to_vec();
    assert_eq!(columns, ["a", "b"]);
    let options =
        OpenOptions { expected: crate::Expected { columns, ..<_>::default() }, ..<_>::default() };
    let open = |text| open_test(&Folder::new().write("a.csv", text), &options);
    for text in ["b,more,a\n-2,,1.5\n4,9,1234.25", "1.5,-2\n1234.25,4"] {
        assert_eq!(pixels(&open(text).unwrap()), values(), "{text}");
    }
    assert_fails(open("p,q\n1,2\n"), &["no column \"a\"", "`channels`"]);
    assert_fails(open("b,c\n1,2\n"), &["no column \"a\""]);
}

#[test]
fn what_is_wrong_or_ambiguous_is_named_with_its_line() {
    for (text, words) in [
        ("a,b\r\n\r\n1,2\r\n3,n/a\r\n", &["line 4", "column 2 (b)", "\"n/a\""][..]),
        ("1,oops\n3,4\n", &["line 1", "\"oops\""]),
        ("a,b\n1,2\n3,NaN\n", &["line 3", "NaN"]),
        ("a,b\n1,2\n3\n", &["line 3", "empty"]),
        ("a,b\n1,2\n3,4,5\n", &["line 3", "stray"]),
        ("a;b\n1;2\n1,234;5\n", &["line 3", "\"1,234\"", "thousands"]),
        ("a;b\n1,5;2.5\n", &["line 2", "decimal mark"]),
        ("0,1,2\n5,5,5\n", &["line 1", "header"]),
        ("id,a\n1,2\nTotal,2\n", &["line 3", "totals"]),
        ("class,label,a\n1,2,3\n", &["`label_column`"]),
        ("a,b\n", &["no rows"]),
    ] {
        assert_fails(table(text), words);
    }
    let codes = String::from_iter(
        (0..12).map(|at| format!("{},0.5,{}.5,7.{}\n", at % 3, at % 5, at % 4 + 1)),
    );
    assert_fails(table(codes), &["`label_column` 1", "`labels_from` none"]);
}

#[test]
fn labels_are_read_however_they_were_typed() {
    assert_eq!(
        names(&table(b"a,label\n1,caf\xe9\n2,th\xe9 vert\n").unwrap()),
        ["café", "thé vert"]
    );
    let (folder, text) = (Folder::new(), "v,label\n1,BOLT\n5,bolt\n2,bolt\n7,bolt.\n3,\n4,NA\n");
    let file = folder.write("a.csv", text);
    let open = |options| open_test(&file, &options).unwrap();
    let usual = open(OpenOptions::default());
    assert_eq!(names(&usual), ["bolt", "bolt", "bolt", "bolt", "NA"]);
    assert!(usual.sample_name(4).ends_with("#5"));
    assert_eq!(pixels(&usual.unlabelled_part().unwrap()), Pixels::F32(vec![3.0]));
    assert_eq!(names(&open(OpenOptions { exact_labels: true, ..<_>::default() }))[0], "BOLT");
    assert_eq!(open(OpenOptions::default().like(&usual).without_labels()).len(), 6);
}

#[test]
fn a_frame_is_read_as_its_file_is() {
    let mut frame = Frame::default();
    frame.push("ID", Cells::Numbers((0..24).map(f64::from).collect()));
    frame.push("V", Cells::Numbers((0..24).map(|at| f64::from(at * at % 7) + 0.5).collect()));
    frame.push("kind", Cells::Text((0..24).map(|at| ["a", "b"][at % 2].into()).collect()));
    let own = open_frame("X", frame, Annotations::default(), &OpenOptions::default()).unwrap();
    let file = table(rows("id", |at| at.to_string())).unwrap();
    assert_eq!(
        (own.columns(), pixels(&own), names(&own)),
        (&["v".into()][..], pixels(&file), names(&file))
    );
}

/// A table of 24 rows with a reading `v` and labels that take turns, after the cells given.
fn rows(header: &str, first: impl Fn(usize) -> String) -> String {
    let row = |at: usize| format!("{},{}.5,{}\n", first(at), at * at % 7, ["a", "b"][at % 2]);
    format!("{header},v,kind\n{}", String::from_iter((0..24).map(row)))
}

#[test]
fn what_counts_or_names_the_rows_is_no_feature_under_any_heading() {
    for text in [
        rows("frame", |at| (900 + 3 * at).to_string()),
        rows("minutes", |at| format!("{:.2}", 9.0 - at as f32 / 3.0)),
        rows("PassengerId", |at| (at * 7 % 24).to_string()),
        rows("serial", |at| format!("SN{at}")),
        rows("year,month", |at| format!("2024,{}", 1 + at / 12)),
    ] {
        let dataset = table(&text).unwrap();
        assert_eq!((dataset.columns(), names(&dataset)[1]), (&["v".into()][..], "b"), "{text}");
    }
    assert_eq!(
        table(rows("count", |at| (at * at * 37 % 1009).to_string())).unwrap().shape().channels,
        2
    );
}

#[test]
fn labels_are_joined_by_any_column_that_names_the_rows() {
    let folder = Folder::new();
    let id = |at: usize| at * at + 100;
    let open = |own: &str, header: &str, row: &dyn Fn(usize) -> String| {
        let data = String::from_iter((0..24).map(|at| format!("{},{}.5\n", id(at), at % 5)));
        let labels = String::from_iter((0..24).rev().map(|at| row(at) + "\n"));
        let labels = Some(folder.write("l.csv", format!("{header}\n{labels}")));
        let data = folder.write("d.csv", format!("{own},v\n{data}"));
        open_test(&data, &OpenOptions { labels, ..Default::default() })
    };
    let row = |at: usize| format!("{},{},ann", at % 2, id(at));
    for (own, theirs) in [("Part No", "part no"), ("id", "sample"), ("timestamp", "timestamp")] {
        let dataset = open(own, &format!("label,{theirs},by"), &row).unwrap();
        assert_eq!((&names(&dataset)[..2], dataset.shape().channels), (&["0", "1"][..], 1));
    }
    assert_fails(open("id", "label,sample,by", &|at| row(at + 1)), &["nothing for the id \"100\""]);
}

#[test]
fn codes_of_an_outcome_beside_a_column_of_words_leave_the_labels_open() {
    let rows = (0..30)
        .map(|row| format!("{},{},0.{row},{}\n", row * 7919 % 1000, ["M", "F"][row % 2], row % 3));
    let text = format!("PatientID,sex,a,outcome\n{}", String::from_iter(rows));
    assert_fails(table(&text), &["sex", "outcome", "`label_column`"]);
    assert_eq!(table(text.replace("outcome", "b")).unwrap().columns(), ["a", "b"]);
}

#[test]
fn wavelengths_are_a_header() {
    let cells =
        |cell: fn(usize) -> usize| String::from_iter((0..16).map(|at| format!("{},", cell(at))));
    let [axis, row] = [cells(|at| 400 + 5 * at), cells(|at| at * at % 7)];
    let dataset = table(format!("{axis}variety\n{row}a\n{row}b\n")).unwrap();
    assert_eq!(names(&dataset), ["a", "b"]);
}

#[test]
fn a_sweep_that_starts_again_is_a_feature() {
    let row = |at: usize| format!("{},{}.5,{}\n", 10 * (at % 200), at * at % 7, at / 200);
    let text = format!("frequency,impedance,label\n{}", String::from_iter((0..400).map(row)));
    assert_eq!(table(text).unwrap().columns(), ["frequency", "impedance"]);
}

#[test]
fn flags_beside_a_column_of_words_are_not_the_labels() {
    let folder = Folder::new();
    let labels = "species,is_train,is_test\ncat,1,0\ncat,0,1\ndog,1,0\n";
    let options = OpenOptions { labels: Some(folder.write("l.csv", labels)), ..Default::default() };
    let dataset = open_test(&folder.write("d.csv", "a,b\n1,5\n4,2\n2,3\n"), &options).unwrap();
    assert_eq!(names(&dataset), ["cat", "cat", "dog"]);
}
