//! Building a case for one target, and running it there.

use std::path::{Path, PathBuf};
use std::process::Command;

const WARNINGS: &str = "-Wall -Wextra -pedantic -Wshadow -Werror";
const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

#[derive(Clone, Copy, Debug)]
pub enum Target {
    /// This machine, with a compiler and its flags.
    Desktop(&'static str),
    /// A compiler and its flags, and an emulator.
    Board(&'static str, &'static str),
    Avr,
}

pub const SANITISED: Target =
    Target::Desktop("cc -std=c99 -fsanitize=address,undefined -fno-sanitize-recover=all");
pub const CPP: Target = Target::Desktop("c++ -x c++ -std=c++11 -O2 -DSTMG_FEW_REGISTERS");
pub const M4: Target = Target::Board(
    "arm-none-eabi-gcc -mcpu=cortex-m4 -mfloat-abi=hard -std=gnu99 -Os",
    "qemu-system-arm -M mps2-an386",
);
pub const GUARDED_M4: Target = Target::Board(
    "arm-none-eabi-gcc -mcpu=cortex-m4 -std=gnu99 -O2 -fstack-protector-all",
    "qemu-system-arm -M mps2-an386",
);
pub const M0: Target = Target::Board(
    "arm-none-eabi-gcc -mcpu=cortex-m0 -std=c99 -Os",
    "qemu-system-arm -M mps2-an385",
);
pub const M55: Target = Target::Board(
    "arm-none-eabi-gcc -mcpu=cortex-m55 -mfloat-abi=hard -std=c99 -Os",
    "qemu-system-arm -M mps3-an547",
);
pub const RV32: Target = Target::Board(
    "riscv64-unknown-elf-gcc -march=rv32imac -mabi=ilp32 -std=c99 -Os",
    "qemu-system-riscv32 -M virt -bios none",
);

impl Target {
    /// `folder` is from `Case::write`.
    pub fn check(self, folder: &Path) {
        let build = |compiler: &str| {
            let mut build = command(&format!("{compiler} -I src -o program case.c"), folder);
            build.args(sources(folder));
            build
        };
        match self {
            Self::Desktop(compiler) => {
                run(&mut build(&format!("{compiler} {WARNINGS}")));
                run(&mut Command::new(folder.join("program")));
            }
            Self::Board(compiler, emulator) => {
                let flags = "-ffreestanding -nostdlib -DCLOCK_HZ=1000000";
                let file = |path: &str| format!("{ROOT}/{path}");
                let memory = match compiler.starts_with("riscv") {
                    true => "firmware/chip/memory/rv32.x",
                    false => "tests/library/memory.ld",
                };
                run(build(&format!("{compiler} {WARNINGS} {flags}"))
                    .args(["-T", &file(memory)])
                    .args([
                        "-T",
                        &file("firmware/c/link.ld"),
                        &file("firmware/c/start.c"),
                        "-lgcc",
                    ]));
                let flags = "-nographic -monitor none -serial none -semihosting -kernel program";
                run(&mut command(&format!("timeout 60 {emulator} {flags}"), folder));
            }
            Self::Avr => {
                // The case reads its inputs from `__flash`, which is not standard C.
                run(&mut build("avr-gcc -mmcu=atmega1284p -std=gnu99 -Os -Wall -Wextra -Werror"));
                let output = run(&mut command(
                    "timeout 60 simavr -m atmega1284p -f 16000000 program",
                    folder,
                ));
                assert!(output.contains("matches"), "{}: {output}", folder.display());
            }
        }
    }
}

pub fn sources(folder: &Path) -> Vec<PathBuf> {
    let files = folder.join("src").read_dir().unwrap().map(|entry| entry.unwrap().path());
    files.filter(|path| path.extension().is_some_and(|it| it == "c")).collect()
}

pub fn command(line: &str, folder: &Path) -> Command {
    let mut words = line.split(' ');
    let mut command = Command::new(words.next().unwrap());
    command.args(words).current_dir(folder);
    command
}

/// It must succeed. Returns all that it printed.
pub fn run(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|cause| panic!("{command:?}: {cause}"));
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{command:?}: {}\n{text}", output.status);
    text
}
