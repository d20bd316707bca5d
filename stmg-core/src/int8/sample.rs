//! An image's rows as centred bytes.

use crate::model::input::{SampleScales, Scales};
use crate::ops::convolution::int8::limits::PIXEL_CENTRE;
use crate::{Error, Image, Pixels};

/// An image, with the code that its kind of pixels needs. The public methods make it inline, so
/// firmware that gives only bytes links none of the code for floats.
#[derive(Clone, Copy)]
pub(super) struct Sample<'i> {
    pub image: Image<'i>,
    floats: Option<&'static Floats>,
}

struct Floats {
    is_finite: fn(&Image) -> bool,
    scales: for<'a> fn(&Scales<'a>, &Image) -> SampleScales<'a>,
    read_row: fn(&Image, &SampleScales, usize, &mut [i16]),
}

static FLOATS: Floats = Floats {
    is_finite: |image| image.is_finite(),
    scales: |scales, image| scales.of(image),
    read_row: |image, scales, y, out| {
        let Pixels::F32(values) = image.pixels else { return };
        let mut channels = (0..image.shape().channels).cycle();
        image.read_row(values, y, out, |value| {
            centred(channels.next().map_or(0, |at| scales.get(at).to_byte(value)))
        });
    },
};

fn centred(byte: u8) -> i16 {
    i16::from(byte) - PIXEL_CENTRE as i16
}

impl<'i> Sample<'i> {
    #[inline(always)]
    pub fn of(image: Image<'i>) -> Self {
        Self { image, floats: matches!(image.pixels, Pixels::F32(_)).then_some(&FLOATS) }
    }

    /// Refuses a value that is not finite.
    pub fn check(&self) -> Result<(), Error> {
        let is_finite = self.floats.is_none_or(|floats| (floats.is_finite)(&self.image));
        if is_finite { Ok(()) } else { Err(Error::NotFinite) }
    }

    /// What rounds this sample's floats to bytes, if it has floats.
    pub fn scales<'a>(&self, scales: &Scales<'a>) -> Option<SampleScales<'a>> {
        self.floats.map(|floats| (floats.scales)(scales, &self.image))
    }

    /// `scales` are [`Self::scales`].
    pub fn read_row(&self, scales: Option<&SampleScales>, y: usize, out: &mut [i16]) {
        if let Pixels::U8(values) = self.image.pixels {
            self.image.read_row(values, y, out, centred);
        } else if let Some((floats, scales)) = self.floats.zip(scales) {
            (floats.read_row)(&self.image, scales, y, out);
        }
    }
}
