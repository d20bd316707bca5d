//! Building a program of `firmware/c` around a model's C export, and running it under QEMU.

use std::process::Command;

use stmg_host::{ExportOptions, Format, Model};

use super::{CHIP, Job, Outcome, output_of};
use crate::Result;
use crate::board::Board;

const FLAGS: &str = "-std=c99 -Os -Wall -Wextra -pedantic -ffreestanding -nostdlib \
                     -ffunction-sections -fdata-sections -Wl,--gc-sections -I net/src -o program";

impl Job<'_> {
    /// Runs the C program of the same name, with `embedded` exported as a library. Also returns the
    /// bytes of the export's tables.
    pub fn run_export(&self, board: Board) -> Result<(Outcome, usize)> {
        let (board, folder) = (board.description(), tempfile::tempdir()?);
        let mut options = ExportOptions::default();
        options.format = Format::Library;
        let exported =
            Model::from_bytes(self.embedded)?.export(folder.path().join("net"), &options)?;
        let (compiler, flags) = match board.name {
            "m0" => ("arm-none-eabi-gcc", "-mcpu=cortex-m0 -DCLOCK_HZ=16000000"),
            "m4" => ("arm-none-eabi-gcc", "-mcpu=cortex-m4 -mfloat-abi=hard -DCLOCK_HZ=25000000"),
            "m33" => ("arm-none-eabi-gcc", "-mcpu=cortex-m33 -mfloat-abi=hard -DCLOCK_HZ=20000000"),
            "m55" => ("arm-none-eabi-gcc", "-mcpu=cortex-m55 -mfloat-abi=hard -DCLOCK_HZ=32000000"),
            "rv32" => ("riscv64-unknown-elf-gcc", "-march=rv32imac -mabi=ilp32"),
            other => return Err(format!("--c has no compiler for {other}").into()),
        };
        let source = |name: &str| format!("{CHIP}/../c/{name}");
        let built = output_of(
            Command::new(compiler)
                .current_dir(folder.path())
                .args(flags.split(' ').chain(FLAGS.split(' ')))
                .args(["-T", &format!("{CHIP}/memory/{}.x", board.name), "-T", &source("link.ld")])
                .args([source("start.c"), source(&format!("{}.c", self.program))])
                .args(["net/src/net.c", "-lgcc"]),
        )?;
        let log = String::from_utf8_lossy(&built.stderr);
        if log.contains("region `FLASH' overflowed") {
            return Err(self.out_of_flash(&board).into());
        }
        if log.contains("region `RAM' overflowed") {
            return Err(self.out_of_ram(&board).into());
        }
        if !built.status.success() {
            return Err(format!("the build for {} failed:\n{log}", board.name).into());
        }
        let table_bytes = exported.footprint.map_or(0, |footprint| footprint.flash_bytes);
        Ok((self.emulate(&board, folder.path())?, table_bytes))
    }
}
