//! The list of the ops that stand between a model's input and its stages, or between two stages.

use core::fmt;

use crate::{Error, Shape};

/// Dispatch is by enum, since sizes are `const fn`, which rules out a trait.
macro_rules! ops {
    ($($code:literal => $file:ident::$name:ident,)*) => {
        /// An op with no weights. Its values keep their units and their limit.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Op {$(
            #[doc = concat!("See `", stringify!($name), "`.")]
            $name(super::$file::$name),
        )*}

        impl Op {
            /// The op that a file holds as this code and these settings.
            pub(crate) const fn read(code: u8, settings: [u8; 2]) -> Option<Self> {
                match code {
                    $($code => Some(Self::$name(super::$file::$name::read(settings))),)*
                    _ => None,
                }
            }

            /// What [`Self::read`] takes.
            pub(crate) const fn stored(self) -> (u8, [u8; 2]) {
                match self { $(Self::$name(op) => ($code, op.stored()),)* }
            }

            /// Refuses an input that it does not fit.
            pub(crate) const fn check<const EXPLAINS: bool>(self, input: Shape) -> Result<(), Error> {
                match self { $(Self::$name(op) => op.check::<EXPLAINS>(input),)* }
            }

            /// The map that it gives.
            pub const fn output(self, input: Shape) -> Shape {
                match self { $(Self::$name(op) => op.output(input),)* }
            }

            /// Its work on one map.
            pub const fn multiply_adds(self, input: Shape) -> u64 {
                match self { $(Self::$name(op) => op.multiply_adds(input),)* }
            }

            /// The words that it keeps from row to row. They start as zeros.
            pub const fn int8_words(self, input: Shape) -> usize {
                match self { $(Self::$name(op) => op.int8_words(input),)* }
            }

            /// Writes row `y` of its output, from the whole of an interleaved `map`.
            pub fn float_row(self, input: Shape, map: &[f32], y: usize, out: &mut [f32]) {
                match self { $(Self::$name(op) => op.float_row(input, map, y, out),)* }
            }

            /// Takes the next row of its input, with its number. Returns whether it wrote a row.
            pub(crate) fn int8_row(
                self,
                input: Shape,
                row: (usize, &[i16]),
                kept: &mut [i32],
                out: &mut [i16],
            ) -> bool {
                match self { $(Self::$name(op) => op.int8_row(input, row, kept, out),)* }
            }
        }

        impl fmt::Display for Op {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match self { $(Self::$name(op) => op.fmt(f),)* }
            }
        }
    };
}

// The code in a file, and the op. A convolution's is 0.
ops! {
    1 => average_pool::AveragePool,
}
