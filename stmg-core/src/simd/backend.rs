//! Choosing a back end at run time.

use core::fmt;

#[cfg(neon)]
use super::neon::Neon;
use super::portable::Portable;
#[cfg(target_arch = "x86_64")]
use super::{avx2::Avx2, avx512::Avx512};

/// A set of vector instructions that this CPU is known to have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Backend(pub(crate) Token);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Token {
    #[cfg(target_arch = "x86_64")]
    Avx512Vnni(Avx512<true>),
    #[cfg(target_arch = "x86_64")]
    Avx512(Avx512<false>),
    #[cfg(target_arch = "x86_64")]
    Avx2(Avx2),
    #[cfg(neon)]
    Neon(Neon),
    Portable(Portable),
}

impl Backend {
    pub(crate) const PORTABLE: Self = Self(Token::Portable(Portable));

    /// Every back end that this CPU can run, the fastest first.
    pub fn available() -> impl Iterator<Item = Self> {
        [
            #[cfg(target_arch = "x86_64")]
            Avx512::detect().map(Token::Avx512Vnni),
            #[cfg(target_arch = "x86_64")]
            Avx512::detect().map(Token::Avx512),
            #[cfg(target_arch = "x86_64")]
            Avx2::detect().map(Token::Avx2),
            #[cfg(neon)]
            Some(Token::Neon(Neon)),
            Some(Token::Portable(Portable)),
        ]
        .into_iter()
        .flatten()
        .map(Self)
    }

    /// `avx512`, `avx2`, `neon` or `portable`.
    pub const fn name(self) -> &'static str {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            Token::Avx512Vnni(_) | Token::Avx512(_) => "avx512",
            #[cfg(target_arch = "x86_64")]
            Token::Avx2(_) => "avx2",
            #[cfg(neon)]
            Token::Neon(_) => "neon",
            Token::Portable(_) => "portable",
        }
    }
}

impl Default for Backend {
    /// The fastest back end that this CPU can run.
    fn default() -> Self {
        Self::available().next().unwrap_or(Self::PORTABLE)
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// `with_token!(backend, |s| body)` gives the body the chosen back end's token. It is the one list
/// of back ends that floats and integers both go through.
macro_rules! with_token {
    ($backend:expr, |$token:ident| $body:expr) => {
        match $backend.0 {
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Token::Avx512Vnni($token) => $body,
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Token::Avx512($token) => $body,
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Token::Avx2($token) => $body,
            #[cfg(neon)]
            $crate::simd::Token::Neon($token) => $body,
            $crate::simd::Token::Portable($token) => $body,
        }
    };
}
pub(crate) use with_token;

/// `dispatch!(backend, |s| kernel(s, …))` runs a generic kernel on the chosen back end.
macro_rules! dispatch {
    ($backend:expr, |$simd:ident| $kernel:expr) => {
        $crate::simd::with_token!($backend, |$simd| $crate::simd::outline!($simd, $kernel))
    };
}
pub(crate) use dispatch;

/// `outline!(s, body)` is the whole of an `#[inline(never)]` kernel: the body is compiled once for
/// each back end, with its instructions and with all the registers to itself.
macro_rules! outline {
    ($simd:ident, $body:expr) => {
        $crate::simd::Vectors::enter(
            $simd,
            #[inline(always)]
            || $body,
        )
    };
}
pub(crate) use outline;
