//! Spends a known number of instructions and bytes of stack, to check the frame's measurements.
#![no_std]
#![no_main]

use stmg_firmware::{Error, Host, constant, task};

const BUFFER_BYTES: usize = constant!("BUFFER_BYTES");

task!(calibrate);

fn calibrate(host: &mut Host) -> Result<(), Error> {
    core::hint::black_box(&mut [0_u8; BUFFER_BYTES]);
    let mut turns = [0];
    while host.read(&mut turns) {
        host.count(|| spin(turns[0]));
    }
    Ok(())
}

/// Two instructions a turn.
#[allow(unsafe_code)]
fn spin(turns: u32) {
    // SAFETY: the loop changes only its own register and the flags.
    unsafe {
        #[cfg(target_arch = "arm")]
        core::arch::asm!("2: subs {0}, #1", "bne 2b", inout(reg) turns => _);
        #[cfg(target_arch = "riscv32")]
        core::arch::asm!("2: addi {0}, {0}, -1", "bnez {0}, 2b", inout(reg) turns => _);
    }
}
