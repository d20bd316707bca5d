//! Counting instructions. Under QEMU's `-icount shift=0`, each takes one nanosecond.

pub(crate) use board::{instructions, start};

#[cfg(target_arch = "arm")]
#[allow(unsafe_code)]
mod board {
    use core::sync::atomic::{AtomicU32, Ordering::SeqCst};

    use cortex_m::peripheral::{Peripherals, SYST, syst::SystClkSource};

    /// A tick is a whole number of quarter nanoseconds.
    const CLOCK_HZ: u64 = crate::constant!("CLOCK_HZ") as u64;
    /// SysTick has 24 bits, and counts down.
    const PERIOD: u32 = 1 << 24;

    static WRAPS: AtomicU32 = AtomicU32::new(0);

    /// No device's interrupt is enabled, so the table ends after the one entry that it must have.
    // SAFETY: cortex-m-rt leaves this symbol and its section to the program.
    #[unsafe(link_section = ".vector_table.interrupts")]
    #[unsafe(no_mangle)]
    static __INTERRUPTS: [usize; 1] = [0];

    #[cortex_m_rt::exception]
    fn SysTick() {
        WRAPS.store(WRAPS.load(SeqCst) + 1, SeqCst);
    }

    pub fn start() {
        // SAFETY: nothing else in the program takes the core's peripherals.
        let mut timer = unsafe { Peripherals::steal() }.SYST;
        timer.set_clock_source(SystClkSource::Core);
        timer.set_reload(PERIOD - 1);
        timer.clear_current();
        timer.enable_interrupt();
        timer.enable_counter();
    }

    /// The count so far, to within one tick: 40 instructions on the M4, 63 on the M0.
    pub fn instructions() -> u64 {
        loop {
            let (wraps, left) = (WRAPS.load(SeqCst), SYST::get_current());
            // At 0 it is not known whether the interrupt has counted this wrap yet.
            if left != 0 && wraps == WRAPS.load(SeqCst) {
                let ticks = u64::from(wraps) * u64::from(PERIOD) + u64::from(PERIOD - left);
                return ticks * (4_000_000_000 / CLOCK_HZ) / 4;
            }
        }
    }
}

#[cfg(target_arch = "riscv32")]
mod board {
    use riscv_rt as _;

    pub fn start() {}

    pub fn instructions() -> u64 {
        riscv::register::minstret::read64()
    }
}
