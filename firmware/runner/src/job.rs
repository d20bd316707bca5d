//! Building one of the chip's programs and running it under QEMU.

mod export;

use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Output, Stdio};

use stmg_core::internal::File as ModelFile;

use crate::Result;
use crate::board::{Board, Description};

const CHIP: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../chip");
/// One instruction a nanosecond, no devices, and files through semihosting.
const EMULATOR_FLAGS: &str = "-icount shift=0,sleep=off -nographic -monitor none -serial none \
                              -semihosting-config enable=on,target=native -kernel program";

/// A program and all that it is given.
#[derive(Default)]
pub struct Job<'a> {
    /// The name of a file in `chip/src/bin`.
    pub program: &'a str,
    /// What the program's `constant!` gives.
    pub constants: &'a [(&'a str, usize)],
    /// What its `embedded!` gives.
    pub embedded: &'a [u8],
    /// What its `Host::read` gives.
    pub input: &'a [u8],
    /// The size of its buffers, so that a job that cannot fit is refused with a figure.
    pub buffer_bytes: usize,
}

/// What the program wrote, and what it took.
pub struct Outcome {
    /// All that it gave to `Host::write`.
    pub output: Vec<u8>,
    /// The instructions within all calls of `Host::count`.
    pub instructions: u64,
    /// Static data plus the stack's high-water mark.
    pub ram_bytes: u64,
    /// The whole program, with the embedded file.
    pub flash_bytes: u64,
}

impl Job<'_> {
    pub fn run(&self, board: Board) -> Result<Outcome> {
        let board = board.description();
        if self.buffer_bytes > board.ram_bytes {
            return Err(self.out_of_ram(&board).into());
        }
        if self.embedded.len() > board.flash_bytes {
            return Err(self.out_of_flash(&board).into());
        }
        let folder = tempfile::tempdir()?;
        self.build(&board, folder.path())?;
        self.emulate(&board, folder.path())
    }

    /// Leaves the ELF file in `folder`, as `program`.
    fn build(&self, board: &Description, folder: &Path) -> Result<()> {
        let target = Path::new(CHIP).join("target");
        fs::create_dir_all(&target)?;
        // Runs share this folder, so they take turns until each has its own copy of the program.
        let turn = File::create(target.join("runner.lock"))?;
        turn.lock()?;
        fs::write(target.join("embedded"), self.embedded)?;
        let constants = self.constants.iter();
        // In a build for size, the float kernels and Helium's vectors take twice the instructions.
        let is_for_speed = matches!(self.program, "learn" | "watch") || board.name == "m55";
        let variable = board.target.to_uppercase().replace(['.', '-'], "_");
        let variable = format!("CARGO_TARGET_{variable}_RUSTFLAGS");
        let cpu = board.cpu.map_or(String::new(), |cpu| format!(" -Ctarget-cpu={cpu}"));
        let flags = std::env::var(&variable).unwrap_or_default() + &cpu;
        let is_tree = |file: ModelFile| !file.header.architecture.tree().is_plain();
        let has_trees = matches!(self.program, "generated" | "count")
            || ModelFile::parse(self.embedded).is_ok_and(is_tree);
        let built = output_of(
            Command::new("cargo")
                .current_dir(CHIP)
                .args(["build", "--release", "--quiet", "--target-dir", "target"])
                .args(["--target", board.target, "--bin", self.program])
                .args(has_trees.then_some("--features=stmg-core/trees"))
                .env(variable, flags)
                .env("CARGO_PROFILE_RELEASE_OPT_LEVEL", if is_for_speed { "3" } else { "s" })
                .env("STMG_BOARD", board.name)
                .env("STMG_EMBEDDED", target.join("embedded"))
                .envs(constants.map(|(name, value)| (format!("STMG_{name}"), value.to_string())))
                // Flags meant for the desktop would replace those that the target needs.
                .env_remove("RUSTFLAGS"),
        )?;
        let log = String::from_utf8_lossy(&built.stderr);
        if log.contains("will not fit in region 'FLASH'") {
            return Err(self.out_of_flash(board).into());
        }
        if !built.status.success() {
            return Err(format!("the build for {} failed:\n{log}", board.name).into());
        }
        let program = target.join(board.target).join("release").join(self.program);
        fs::copy(program, folder.join("program"))?;
        Ok(())
    }

    fn emulate(&self, board: &Description, folder: &Path) -> Result<Outcome> {
        fs::write(folder.join("input"), self.input)?;
        let ran = output_of(
            Command::new(board.emulator)
                .current_dir(folder)
                .args(board.machine)
                .args(EMULATOR_FLAGS.split(' ')),
        )?;
        let log = String::from_utf8_lossy(&ran.stderr);
        // A Cortex-M locks up when its stack runs off the start of RAM.
        if log.contains("Lockup") || log.contains("the stack overflowed") {
            return Err(self.out_of_ram(board).into());
        }
        if !ran.status.success() {
            return Err(format!("on {}: {}", board.name, log.trim()).into());
        }
        let measures = fs::read(folder.join("measures"))?;
        let [instructions, ram_bytes, flash_bytes] = bytemuck::pod_read_unaligned(&measures);
        let output = fs::read(folder.join("output"))?;
        Ok(Outcome { output, instructions, ram_bytes, flash_bytes })
    }

    fn out_of_ram(&self, Description { name, ram_bytes, .. }: &Description) -> String {
        format!(
            "this does not fit {name}, which has {ram_bytes} bytes of RAM: \
             the buffers take {}, and the stack comes on top",
            self.buffer_bytes
        )
    }

    fn out_of_flash(&self, Description { name, flash_bytes, .. }: &Description) -> String {
        format!(
            "this does not fit {name}, which has {flash_bytes} bytes of flash: \
             the model takes {}, and the code comes on top",
            self.embedded.len()
        )
    }
}

fn output_of(command: &mut Command) -> Result<Output> {
    let output = command.stdin(Stdio::null()).output();
    Ok(output.map_err(|cause| format!("{}: {cause}", command.get_program().display()))?)
}
