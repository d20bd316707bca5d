//! `export --format onnx`. `tests/onnx/run` checks what the graph computes.

use crate::support::Folder;

#[test]
fn it_takes_the_f32_model_and_refuses_the_int8_one() {
    let folder = Folder::with_model();
    let reply = folder.json("export m.stmg --format onnx --out m.onnx");
    let bytes = folder.read("m.onnx");
    assert_eq!(reply["file_bytes"], bytes.len());
    assert!(String::from_utf8_lossy(&bytes).contains(r#"["airplane","automobile","#));
    folder.json("export m.stmg --format int8 --out q.stmg");
    folder.fails("export q.stmg --format onnx --out m.onnx", &["q.stmg", "f32"]);
}
