//! Leaving no draft or unpacked archive behind when a signal ends the command.

use std::process;

use stmg_base::scratch::remove_all_and;

/// If this fails, the signals end the command as they would without it.
#[cfg(unix)]
pub(super) fn clean_up_on_signals() {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
    let heeded = [SIGHUP, SIGINT, SIGTERM].into_iter().filter(|&signal| !is_ignored(signal));
    let Ok(mut signals) = signal_hook::iterator::Signals::new([0; 0]) else { return };
    let handle = signals.handle();
    let listen = move || {
        let Some(signal) = signals.forever().next() else { return };
        remove_all_and(|| {
            // A shell stops its script only if the signal itself ends the command. The first
            // process of a container cannot be ended that way.
            if process::id() != 1 {
                let _ = signal_hook::low_level::emulate_default_handler(signal);
            }
            process::exit(128 + signal)
        });
    };
    if std::thread::Builder::new().spawn(listen).is_ok() {
        heeded.for_each(|signal| _ = handle.add_signal(signal));
    }
}

/// As under `nohup`. Only unsafe code could ask `sigaction`.
#[cfg(unix)]
fn is_ignored(signal: i32) -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    if let Some(mask) = mask.and_then(|mask| u128::from_str_radix(mask.trim(), 16).ok()) {
        return mask >> (signal - 1) & 1 == 1;
    }
    // Without Linux's /proc: a child inherits what is ignored, and so outlives that signal.
    let child =
        process::Command::new("/bin/sh").args(["-c", &format!("kill -{signal} $$")]).output();
    child.is_ok_and(|child| child.status.success())
}

/// If this fails, Ctrl-C ends the command as it would without it.
#[cfg(windows)]
pub(super) fn clean_up_on_signals() {
    const STATUS_CONTROL_C_EXIT: u32 = 0xC000_013A;
    let status = STATUS_CONTROL_C_EXIT.cast_signed();
    let _ = ctrlc::set_handler(move || remove_all_and(|| process::exit(status)));
}
