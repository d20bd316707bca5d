//! Names that would drive a terminal, under the pseudo-terminal that util-linux's `script` gives.

use std::process::{Command, Stdio};

use serde_json::Value;

use crate::support::{Folder, SMALL, random, stripes};

const NAME: &str = "\u{1b}]0;\u{7}\u{7f}\u{9b}\u{202e}\nforged";

/// All that a command shows, in which `$NAME` is [`NAME`].
fn shown(folder: &Folder, arguments: &str) -> String {
    let mut script = Command::new("script");
    script.args(["-qc", &format!("\"$STMG\" {arguments}"), "/dev/null"]).stdin(Stdio::null());
    // A dumb terminal gets no bars or colours, so any control code is a name's.
    script.envs([("STMG", env!("CARGO_BIN_EXE_stmg")), ("NAME", NAME)]);
    // Where `CI` is set, clap colours even a dumb terminal, unless told not to.
    script.envs([("TERM", "dumb"), ("NO_COLOR", "1"), ("SHELL", "/bin/sh")]);
    script.current_dir(folder.path(""));
    let text = String::from_utf8(script.output().unwrap().stdout).unwrap().replace("\r\n", "\n");
    let is_plain = |c: char| c == '\n' || !c.is_control() && c != '\u{202e}';
    assert!(text.chars().all(is_plain) && !text.contains("\nforged"), "{arguments}: {text:?}");
    text
}

#[test]
fn no_name_reaches_a_terminal_as_control_codes() {
    let (folder, mut random) = (Folder::new(), random(0));
    for at in 0..24 {
        let picture = [b"P5 32 32 255 ".into(), stripes(at % 2, 32, &mut random)].concat();
        folder.write(&format!("d/{NAME}{}/{NAME}{at}.pgm", at % 2), picture);
        folder.write(&format!("bad/{NAME}{at}.png"), "");
    }
    shown(&folder, &format!("train d --preset tiny {SMALL} --out m"));
    for arguments in [
        "eval m d",
        "eval m d --json",
        "inspect m",
        "inspect m --json",
        "predict m d",
        "predict m d --top 2 --format csv --out /dev/stdout",
        "predict m d --format csv --out /dev/tty",
        "predict m d --out \"$NAME\"",
        "suggest m d --json",
        "suggest m d --format csv --out /dev/tty",
        "predict m bad",
        "predict \"no$NAME\" d",
        "predict m d \"$NAME\"",
    ] {
        assert!(shown(&folder, arguments).contains("forged"), "{arguments}");
    }
    let refusal = shown(&folder, &format!("train d --preset tiny {SMALL} --out /dev/tty"));
    assert!(refusal.contains("it is a terminal"), "{refusal}");
    let json: Value = serde_json::from_str(&shown(&folder, "predict m d --json -q")).unwrap();
    assert!(json["predictions"][0]["class"].as_str().unwrap().starts_with(NAME));
}
