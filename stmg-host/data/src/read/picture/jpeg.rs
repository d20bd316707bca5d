//! The damage that the JPEG decoder paints over without an error. The layout is ITU-T T.81's.

pub const END_OF_IMAGE: [u8; 2] = [0xff, 0xd9];
const SEQUENTIAL: [u8; 2] = [0xc0, 0xc1];
const PROGRESSIVE: u8 = 0xc2;
const HUFFMAN_TABLES: u8 = 0xc4;
const START_OF_SCAN: u8 = 0xda;
/// Codes up to this long, which are nearly all that are met, are found in one step.
const QUICK_BITS: u32 = 9;

/// The marker and body of each segment up to the first scan's header, and all that follows that.
fn segments(bytes: &[u8]) -> (Vec<(u8, &[u8])>, &[u8]) {
    let (mut found, mut rest) = (Vec::new(), bytes.get(2..).unwrap_or_default());
    while let [0xff, marker, high, low, ..] = *rest {
        if marker == 0xff {
            rest = &rest[1..];
            continue;
        }
        let end = 2 + usize::from(u16::from_be_bytes([high, low]));
        found.push((marker, rest.get(4..end).unwrap_or_default()));
        rest = rest.get(end..).unwrap_or_default();
        if marker == START_OF_SCAN {
            break;
        }
    }
    (found, rest)
}

pub fn lacks_end_marker(bytes: &[u8]) -> bool {
    // A thumbnail in a segment has an end marker of its own.
    !segments(bytes).1.windows(2).rev().any(|pair| pair == END_OF_IMAGE)
}

/// Whether the first scan holds at least a row or a column of blocks more or less than the stated
/// size calls for. A scan that cannot be counted is left to the decoder.
pub fn belies_its_size(bytes: &[u8]) -> bool {
    let (segments, data) = segments(bytes);
    let Some(scan) = Scan::of(&segments) else { return false };
    let (mut held, mut is_exact) = (0, true);
    for interval in intervals(data) {
        let Some((units, ends_cleanly)) = scan.count(&interval) else { return false };
        held += units;
        // Some cameras fill their buffer after the last block, and zeros are valid codes too.
        is_exact &= ends_cleanly && !interval.ends_with(&[0; 4]);
    }
    let (due, line) = (scan.rows * scan.columns, scan.rows.min(scan.columns));
    held + line <= due || is_exact && held >= due + line
}

/// The bytes of a scan between its restart markers, without the zero that follows each 0xff.
fn intervals(data: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    let mut pieces = data.split(|&byte| byte == 0xff);
    let mut start = pieces.next();
    std::iter::from_fn(move || {
        let mut interval = start.take()?.to_vec();
        for piece in pieces.by_ref() {
            match piece {
                [] => {}
                [0, rest @ ..] => {
                    interval.push(0xff);
                    interval.extend_from_slice(rest);
                }
                [marker, rest @ ..] => {
                    start = (0xd0..=0xd7).contains(marker).then_some(rest);
                    break;
                }
            }
        }
        Some(interval)
    })
}

struct Scan {
    /// Of minimum coded units.
    rows: usize,
    columns: usize,
    components: Vec<Component>,
}

struct Component {
    /// In one unit.
    blocks: usize,
    dc: Table,
    /// A progressive file's first scan has none.
    ac: Option<Table>,
}

impl Scan {
    fn of(segments: &[(u8, &[u8])]) -> Option<Self> {
        let is_frame = |marker: &u8| SEQUENTIAL.contains(marker) || *marker == PROGRESSIVE;
        let &(kind, frame) = segments.iter().find(|(marker, _)| is_frame(marker))?;
        let (&[_, h1, h0, w1, w0, _], all) = frame.split_first_chunk()?;
        let &(START_OF_SCAN, [count, scanned @ .., 0, _, _]) = segments.last()? else {
            return None;
        };
        let factors = |it: &[u8; 3]| [it[1] >> 4, it[1] & 15].map(usize::from);
        let all = all.as_chunks().0;
        let most = all.iter().map(factors).fold([1, 1], |a, b| [a[0].max(b[0]), a[1].max(b[1])]);
        let (mut components, mut per_unit) = (Vec::new(), [1, 1]);
        for &[id, tables] in scanned.as_chunks().0 {
            let [across, down] = factors(all.iter().find(|it| it[0] == id)?);
            // A component alone in its scan is coded block by block.
            let blocks = if *count == 1 { 1 } else { across * down };
            per_unit = if *count == 1 { [across, down] } else { per_unit };
            let ac = Table::find(segments, 0x10 | tables & 15);
            let ac = if kind == PROGRESSIVE { None } else { Some(ac?) };
            components.push(Component { blocks, dc: Table::find(segments, tables >> 4)?, ac });
        }
        let units = |side: [u8; 2], axis: usize| {
            (usize::from(u16::from_be_bytes(side)) * per_unit[axis]).div_ceil(8 * most[axis])
        };
        let has_blocks = components.iter().any(|component| component.blocks > 0);
        has_blocks.then(|| Self {
            rows: units([h1, h0], 1),
            columns: units([w1, w0], 0),
            components,
        })
    }

    /// The whole units, and whether only padding follows them. `None` if a code is in no table.
    fn count(&self, bytes: &[u8]) -> Option<(usize, bool)> {
        let (mut at, end) = (0, 8 * bytes.len());
        for units in 0.. {
            let is_padding = end - at < 8 && sixteen_bits(bytes, at) == 0xffff;
            let is_valid = self.skip_unit(bytes, &mut at).is_some();
            if is_padding || at > end || !is_valid && at + 16 > end {
                return Some((units, is_padding));
            } else if !is_valid {
                break;
            }
        }
        None
    }

    fn skip_unit(&self, bytes: &[u8], at: &mut usize) -> Option<()> {
        // The low half of a symbol counts the bits after it, and the high half the zeros before.
        let mut skip = |table: &Table| {
            let (length, symbol) = table.decode(sixteen_bits(bytes, *at))?;
            *at += usize::from(length + (symbol & 15));
            Some(symbol)
        };
        for component in &self.components {
            for _ in 0..component.blocks {
                skip(&component.dc)?;
                let Some(ac) = &component.ac else { continue };
                let mut coefficient = 1;
                while coefficient < 64
                    && let symbol @ 1.. = skip(ac)?
                {
                    coefficient += (symbol >> 4) + 1;
                }
            }
        }
        Some(())
    }
}

/// From a place in bits. Past the end come ones, as in padding, which are no code.
fn sixteen_bits(bytes: &[u8], at: usize) -> u32 {
    if let Some(&word) = bytes.get(at / 8..).and_then(<[u8]>::first_chunk) {
        return u32::from_be_bytes(word) << (at % 8) >> 16;
    }
    let byte = |ahead: usize| bytes.get(at / 8 + ahead).map_or(0xff, |&byte| u32::from(byte));
    (byte(0) << 16 | byte(1) << 8 | byte(2)) >> (8 - at % 8) & 0xffff
}

struct Table {
    /// Each code's end among all values of 16 bits, its length and its symbol, in rising order.
    codes: Vec<(u32, u8, u8)>,
    /// The length and the symbol for each value of [`QUICK_BITS`] that holds a whole code.
    quick: Vec<(u8, u8)>,
}

impl Table {
    fn find(segments: &[(u8, &[u8])], name: u8) -> Option<Self> {
        let mut found = None;
        for &(_, mut rest) in segments.iter().filter(|(marker, _)| *marker == HUFFMAN_TABLES) {
            while let Some(([own, counts @ ..], later)) = rest.split_first_chunk::<17>() {
                let symbols;
                (symbols, rest) =
                    later.split_at_checked(counts.iter().map(|&n| usize::from(n)).sum())?;
                found = if *own == name { Some((counts, symbols)) } else { found };
            }
        }
        let (counts, symbols) = found?;
        let lengths =
            (1..=16).zip(counts).flat_map(|(length, &n)| std::iter::repeat_n(length, n.into()));
        let (mut codes, mut quick, mut end) = (Vec::new(), Vec::new(), 0_u32);
        for (length, &symbol) in lengths.zip(symbols) {
            end += 1 << (16 - length);
            if u32::from(length) <= QUICK_BITS {
                quick.resize((end >> (16 - QUICK_BITS)) as usize, (length, symbol));
            }
            codes.push((end, length, symbol));
        }
        Some(Self { codes, quick })
    }

    /// The length and the symbol of the code that these bits start with.
    fn decode(&self, bits: u32) -> Option<(u8, u8)> {
        self.quick.get((bits >> (16 - QUICK_BITS)) as usize).copied().or_else(|| {
            let code = self.codes.get(self.codes.partition_point(|code| code.0 <= bits))?;
            Some((code.1, code.2))
        })
    }
}
