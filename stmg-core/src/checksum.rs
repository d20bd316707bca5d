//! The CRC-32 that ends model files and saved states.

/// A desktop takes the fastest code, whose tables would cost a chip 16 KB of flash.
pub(crate) fn crc32(bytes: &[u8]) -> u32 {
    if cfg!(target_os = "none") { by_halves(bytes) } else { crc32fast::hash(bytes) }
}

/// Half a byte at a time, from a table of 64 bytes.
fn by_halves(bytes: &[u8]) -> u32 {
    static REMAINDERS: [u32; 16] = {
        let (mut table, mut step) = ([0; 16], 0);
        while step < 4 * 16 {
            let crc = if step % 4 == 0 { step as u32 / 4 } else { table[step / 4] };
            table[step / 4] = (crc >> 1) ^ ((crc & 1) * 0xEDB8_8320);
            step += 1;
        }
        table
    };
    let half = |crc: u32| crc >> 4 ^ REMAINDERS[crc as usize % 16];
    !bytes.iter().fold(!0, |crc, &byte| half(half(crc ^ u32::from(byte))))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_chip_gets_the_desktops_checksum() {
        let bytes: [u8; 999] = core::array::from_fn(|at| (at * at / 7) as u8);
        for length in [0, 1, 9, 999] {
            assert_eq!(super::by_halves(&bytes[..length]), crc32fast::hash(&bytes[..length]));
        }
    }
}
