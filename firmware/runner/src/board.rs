//! The emulated boards.

/// A machine that QEMU emulates.
#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum Board {
    /// Cortex-M4 with an FPU (Arm MPS2 AN386): 4 MiB of flash, 4 MiB of RAM
    M4,
    /// Cortex-M0 (BBC micro:bit): 256 KiB of flash, 16 KiB of RAM
    M0,
    /// RV32IMAC (QEMU's virt): 4 MiB of flash, 4 MiB of RAM
    Rv32,
}

/// How to build for a board and run it. The sizes are those of `chip/memory`.
pub struct Description {
    pub name: &'static str,
    pub target: &'static str,
    pub emulator: &'static str,
    pub machine: &'static [&'static str],
    pub flash_bytes: usize,
    pub ram_bytes: usize,
}

impl Board {
    pub fn description(self) -> Description {
        match self {
            Self::M4 => Description {
                name: "m4",
                target: "thumbv7em-none-eabihf",
                emulator: "qemu-system-arm",
                machine: &["-M", "mps2-an386"],
                flash_bytes: 4 << 20,
                ram_bytes: 4 << 20,
            },
            Self::M0 => Description {
                name: "m0",
                target: "thumbv6m-none-eabi",
                emulator: "qemu-system-arm",
                machine: &["-M", "microbit"],
                flash_bytes: 256 << 10,
                ram_bytes: 16 << 10,
            },
            Self::Rv32 => Description {
                name: "rv32",
                target: "riscv32imac-unknown-none-elf",
                emulator: "qemu-system-riscv32",
                machine: &["-M", "virt", "-bios", "none"],
                flash_bytes: 4 << 20,
                ram_bytes: 4 << 20,
            },
        }
    }
}
