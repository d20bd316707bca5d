//! How many bits the values of image files have.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[doc(hidden)]
pub enum Depth {
    #[default]
    Byte,
    /// Counts from 0 to 65,535, as the file has them.
    Sixteen,
    /// Floats, or integers too wide for the others.
    Float,
    /// For a model that never saw an image file: whatever most of the files have.
    Own,
}

#[doc(hidden)]
impl Depth {
    pub fn bits(self) -> u8 {
        match self {
            Self::Byte => 8,
            Self::Sixteen => 16,
            Self::Float | Self::Own => 32,
        }
    }

    pub fn of_bits(bits: u8) -> Option<Self> {
        [Self::Byte, Self::Sixteen, Self::Float].into_iter().find(|depth| depth.bits() == bits)
    }

    pub(super) fn white(self) -> f32 {
        match self {
            Self::Byte => 255.0,
            Self::Sixteen => 65_535.0,
            Self::Float | Self::Own => 1.0,
        }
    }
}
