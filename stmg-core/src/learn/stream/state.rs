//! The saved state: a header, what has been learned and a checksum, in 32-bit words.

use crate::Error;

const MAGIC: u32 = u32::from_le_bytes(*b"STML");
const OPTION_WORDS: usize = 15;
const PROGRESS_WORDS: usize = 5;
pub(in crate::learn) const HEADER_WORDS: usize = 2 + OPTION_WORDS + PROGRESS_WORDS;

pub(in crate::learn) type OptionWords = [u32; OPTION_WORDS];

/// Whose state it is: the format's version.
#[derive(Clone, Copy)]
pub(in crate::learn) enum Kind {
    Learner = 1,
    Watcher = 0x1_0001,
    Adapter = 0x2_0001,
}

/// How far learning has come, and what it has found out about the data.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::learn) struct Progress {
    pub unlabelled: u32,
    pub labelled: u32,
    pub random: u32,
    /// The mean variance of a raw patch.
    pub patch_variance: f32,
    /// The mean squared response of a filter of length 1.
    pub response_power: f32,
}

impl Progress {
    /// A Weyl sequence through an integer hash: its whole state is one word, and any seed is good.
    pub fn random_below(&mut self, limit: usize) -> usize {
        self.random = self.random.wrapping_add(0x9E37_79B9);
        let mut bits = self.random;
        bits = (bits ^ bits >> 16).wrapping_mul(0x85EB_CA6B);
        bits = (bits ^ bits >> 13).wrapping_mul(0xC2B2_AE35);
        ((u64::from(bits ^ bits >> 16) * limit as u64) >> 32) as usize
    }

    /// It follows the data's scale. With no whitening, one this large keeps faint noise faint.
    pub fn contrast_epsilon(&self) -> f32 {
        self.patch_variance.max(f32::MIN_POSITIVE)
    }

    pub fn response_deviation(&self) -> f32 {
        libm::sqrtf(self.response_power)
    }

    pub fn is_sound(&self) -> bool {
        [self.patch_variance, self.response_power].iter().all(|x| (0.0..=f32::MAX).contains(x))
    }
}

/// Brings the header and the checksum of `state` up to date.
pub(in crate::learn) fn seal(
    state: &mut [u32],
    kind: Kind,
    options: OptionWords,
    progress: &Progress,
) {
    let Progress { unlabelled, labelled, random, patch_variance, response_power } = *progress;
    let progress =
        [unlabelled, labelled, random, patch_variance.to_bits(), response_power.to_bits()];
    let header = [MAGIC, kind as u32].into_iter().chain(options).chain(progress);
    state.iter_mut().zip(header).for_each(|(word, value)| *word = value);
    let last = state.len() - 1;
    state[last] = crate::checksum::crc32(bytemuck::cast_slice(&state[..last]));
}

/// Checks that `saved` is a whole state of `length` bytes, from a learner with these options.
pub(in crate::learn) fn check(
    saved: &[u8],
    length: usize,
    (kind, options): (Kind, OptionWords),
    is_possible: impl Fn(&Progress) -> bool,
) -> Result<Progress, Error> {
    let refuse = |cause| Err(Error::DamagedState(cause));
    let Some(header) = saved.first_chunk::<{ 4 * HEADER_WORDS }>() else {
        return refuse("it is truncated");
    };
    let header: [u32; HEADER_WORDS] = bytemuck::pod_read_unaligned(header);
    let [magic, version, own_options @ .., unlabelled, labelled, random, variance, power] = header;
    if magic != MAGIC {
        return refuse("it does not start with \"STML\"");
    }
    if version != kind as u32 {
        return refuse("its format version is unknown");
    }
    if own_options != options {
        return refuse("it was saved with other options");
    }
    let Some((content, checksum)) = saved.get(..length).and_then(<[u8]>::split_last_chunk) else {
        return refuse("it is truncated");
    };
    if u32::from_le_bytes(*checksum) != crate::checksum::crc32(content) {
        return refuse("its checksum does not match");
    }
    let [patch_variance, response_power] = [variance, power].map(f32::from_bits);
    let progress = Progress { unlabelled, labelled, random, patch_variance, response_power };
    if !progress.is_sound() || !is_possible(&progress) {
        return refuse("its header is impossible");
    }
    Ok(progress)
}

/// Of the slots that pass `check`, the one that has seen most samples.
pub(in crate::learn) fn newest<'s>(
    slots: &[&'s [u8]],
    check: impl Fn(&[u8]) -> Result<Progress, Error>,
) -> Option<&'s [u8]> {
    let whole = slots.iter().filter_map(|&saved| Some((saved, check(saved).ok()?)));
    whole.max_by_key(|(_, it)| u64::from(it.unlabelled) + u64::from(it.labelled)).map(|it| it.0)
}
