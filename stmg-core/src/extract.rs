//! Features in one call, as `stmg extract` gives them.

use bytemuck::{cast, cast_slice_mut};

use crate::error::{check_length, require};
use crate::model::file::File;
use crate::storage::split_scratch;
use crate::{ChannelScale, Error, Frame, Image, Int8Model, Model, Resizer};

impl Int8Model<'_> {
    /// Writes the image's features as floats: the very ones of `stmg extract` for this file.
    #[inline]
    pub fn extract(&self, image: Image, scratch: &mut [u8], out: &mut [f32]) -> Result<(), Error> {
        let count = self.architecture().features();
        check_length("feature", count, out.len())?;
        // The integers wait in the second half, and each is read before a float takes its place.
        self.features(image, scratch, &mut cast_slice_mut(out)[count..])?;
        for (at, scale) in self.feature_scales().enumerate() {
            out[at] =
                f32::from(cast::<_, [i16; 2]>(out[(count + at) / 2])[(count + at) % 2]) * scale;
        }
        Ok(())
    }

    /// The exact scratch of [`Self::extract_frame`].
    pub const fn frame_scratch_bytes(&self) -> usize {
        self.scratch_bytes() + Resizer::storage_bytes(self.architecture().input())
    }

    /// [`Self::extract`] of a camera's frame, which is resized as the training pictures were.
    pub fn extract_frame(
        &self,
        (frame, pixels): (Frame, &[u8]),
        scratch: &mut [u8],
        out: &mut [f32],
    ) -> Result<(), Error> {
        let (scratch, own) =
            split_scratch(scratch, self.scratch_bytes(), self.frame_scratch_bytes())?;
        self.extract(resizer(self.file(), frame, own)?.take_frame(pixels)?, scratch, out)
    }
}

impl Model<'_> {
    /// The exact scratch of [`Self::extract_frame`].
    pub const fn frame_scratch_bytes(&self) -> usize {
        self.scratch_bytes() + Resizer::storage_bytes(self.architecture().input())
    }

    /// [`Self::features`] of a camera's frame, which is resized as the training pictures were.
    pub fn extract_frame(
        &self,
        (frame, pixels): (Frame, &[u8]),
        scratch: &mut [u8],
        out: &mut [f32],
    ) -> Result<(), Error> {
        let (scratch, own) =
            split_scratch(scratch, self.scratch_bytes(), self.frame_scratch_bytes())?;
        self.features(resizer(self.file(), frame, own)?.take_frame(pixels)?, scratch, out)
    }
}

fn resizer<'s>(file: &File, frame: Frame, storage: &'s mut [u8]) -> Result<Resizer<'s>, Error> {
    let is_of_bytes = file.scales.shared() == Some(ChannelScale::NONE);
    require!(is_of_bytes, "frame", "needs a model that was trained on 8-bit pictures");
    Resizer::new(frame, file.header.architecture.input(), file.header.resize, storage)
}
