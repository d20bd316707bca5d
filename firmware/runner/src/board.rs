//! The emulated boards.

/// A machine that QEMU emulates.
#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum Board {
    /// Cortex-M4 with an FPU (Arm MPS2 AN386): 4 MiB of flash, 4 MiB of RAM
    M4,
    /// Cortex-M0 (BBC micro:bit): 256 KiB of flash, 16 KiB of RAM
    M0,
    /// Cortex-M33 with the DSP extension (Arm MPS2 AN505): 4 MiB of flash, 2 MiB of RAM
    M33,
    /// Cortex-M55 with Helium (Arm MPS3 AN547): 512 KiB of flash, 2 MiB of RAM
    M55,
    /// RV32IMAC (QEMU's virt): 4 MiB of flash, 4 MiB of RAM
    Rv32,
}

/// How to build for a board and run it. The sizes are those of `chip/memory`.
pub struct Description {
    pub name: &'static str,
    pub target: &'static str,
    /// The core to build for, where the target does not say what it can do.
    pub cpu: Option<&'static str>,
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
                cpu: None,
                emulator: "qemu-system-arm",
                machine: &["-M", "mps2-an386"],
                flash_bytes: 4 << 20,
                ram_bytes: 4 << 20,
            },
            Self::M0 => Description {
                name: "m0",
                target: "thumbv6m-none-eabi",
                cpu: None,
                emulator: "qemu-system-arm",
                machine: &["-M", "microbit"],
                flash_bytes: 256 << 10,
                ram_bytes: 16 << 10,
            },
            Self::M33 => Description {
                name: "m33",
                target: "thumbv8m.main-none-eabihf",
                cpu: Some("cortex-m33"),
                emulator: "qemu-system-arm",
                machine: &["-M", "mps2-an505"],
                flash_bytes: 4 << 20,
                ram_bytes: 2 << 20,
            },
            Self::M55 => Description {
                name: "m55",
                target: "thumbv8m.main-none-eabihf",
                cpu: Some("cortex-m55"),
                emulator: "qemu-system-arm",
                machine: &["-M", "mps3-an547"],
                flash_bytes: 512 << 10,
                ram_bytes: 2 << 20,
            },
            Self::Rv32 => Description {
                name: "rv32",
                target: "riscv32imac-unknown-none-elf",
                cpu: None,
                emulator: "qemu-system-riscv32",
                machine: &["-M", "virt", "-bios", "none"],
                flash_bytes: 4 << 20,
                ram_bytes: 4 << 20,
            },
        }
    }
}
