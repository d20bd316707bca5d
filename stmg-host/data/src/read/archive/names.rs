//! An entry's name, as steps that mean nothing to the system but a file within a folder.

use std::ffi::OsString;
use std::path::{Component, Path};

/// Windows opens a device for these in any folder, whatever their extension.
const DEVICES: [&str; 6] = ["CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$"];

/// Each step is `..` or a plain name. A root is dropped, as `tar` and `unzip` do.
pub fn steps(name: &Path) -> Vec<OsString> {
    if cfg!(windows) {
        return windows_steps(&name.to_string_lossy()).map(OsString::from).collect();
    }
    let is_step = |part: &Component| matches!(part, Component::Normal(_) | Component::ParentDir);
    name.components().filter(is_step).map(|part| part.as_os_str().into()).collect()
}

fn windows_steps(name: &str) -> impl Iterator<Item = String> {
    let steps = name.split(['/', '\\']).filter(|step| !matches!(*step, "" | "."));
    steps.map(|step| if step == ".." { step.into() } else { plain_on_windows(step) })
}

/// Escapes rather than refuses, since a log named for 12:30 is ordinary data elsewhere.
fn plain_on_windows(step: &str) -> String {
    let escape = |(at, c): (usize, char)| {
        // A colon makes a drive or a stream. Dots and spaces at the end would be dropped.
        let is_special = c < ' '
            || r#"<>:"|?*"#.contains(c)
            || at + 1 == step.len() && matches!(c, '.' | ' ')
            || at == 0 && is_device(step);
        if is_special { format!("%{:02X}", u32::from(c)) } else { c.into() }
    };
    step.char_indices().map(escape).collect()
}

fn is_device(step: &str) -> bool {
    let stem = step.split('.').next().unwrap_or(step).trim_end().to_ascii_uppercase();
    let port = stem.strip_prefix("COM").or(stem.strip_prefix("LPT"));
    let is_digit = |c: char| c.is_ascii_digit() || "¹²³".contains(c);
    DEVICES.contains(&&*stem) || port.is_some_and(|port| port.parse().is_ok_and(is_digit))
}

#[cfg(test)]
#[test]
fn no_step_is_a_drive_a_stream_or_a_device_on_windows() {
    for (name, expected) in [
        ("a/C:/x", "a/C%3A/x"),
        (r"C:\x", "C%3A/x"),
        (r"\\?\UNC\host\x", "%3F/UNC/host/x"),
        (r"a\..\x", "a/../x"),
        ("a/.. /.../x.", "a/..%20/..%2E/x%2E"),
        ("a.png:hidden:$DATA", "a.png%3Ahidden%3A$DATA"),
        ("nul/Con .tar.gz/com1.csv/LPT²", "%6Eul/%43on .tar.gz/%63om1.csv/%4CPT²"),
        ("/./console/com10/猫.png", "console/com10/猫.png"),
    ] {
        assert_eq!(Vec::from_iter(windows_steps(name)).join("/"), expected);
    }
}
