//! The hidden head: layers between the features and the scores, and their section of the file.

use core::ops::Range;

use crate::error::require;
use crate::kernels::PANEL;
use crate::model::file::{File, Tag};
use crate::model::tensor::{Tensor, write_matrix};
use crate::ops::convolution::geometry::MAX_VALUES;
use crate::simd::Word;
use crate::storage::{larger, smaller};
use crate::{Architecture, Error};

/// The most hidden layers.
const MOST_LAYERS: usize = 6;
/// The most channels in one.
const MOST_CHANNELS: usize = 4096;
/// The side of the patch that each layer but the first reads, where its map is that large.
const PATCH: usize = 3;
pub(crate) const HEAD_BYTES: usize = 2 * MOST_LAYERS;

pub(crate) const IMPOSSIBLE_HEAD: Error =
    Error::damaged("its hidden head does not match its features");

/// The sizes of one layer: a convolution with no padding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HiddenLayer {
    /// The rows and columns of the map that it reads.
    pub map: [usize; 2],
    /// The channels of that map.
    pub channels: usize,
    /// The rows and columns of a patch.
    pub patch: [usize; 2],
    /// The channels that it gives.
    pub width: usize,
}

impl HiddenLayer {
    /// The rows and columns of the map that it gives.
    pub const fn output(&self) -> [usize; 2] {
        [self.map[0] + 1 - self.patch[0], self.map[1] + 1 - self.patch[1]]
    }

    /// The places in that map.
    #[inline(never)]
    pub const fn places(&self) -> usize {
        self.output()[0] * self.output()[1]
    }

    /// The values in a patch.
    pub const fn depth(&self) -> usize {
        self.channels.saturating_mul(self.patch[0] * self.patch[1])
    }

    /// The places that one place of the output reads, in the order of the weights.
    pub fn sources(&self, place: usize) -> impl Iterator<Item = usize> + use<> {
        let (Self { map, patch, .. }, columns) = (*self, self.output()[1]);
        let first = place / columns * map[1] + place % columns;
        (0..patch[0] * patch[1]).map(move |at| first + at / patch[1] * map[1] + at % patch[1])
    }

    /// The sizes of its weights and of its bias.
    const fn sizes(&self) -> [[usize; 2]; 2] {
        [[self.depth(), self.width], [1, self.width]]
    }
}

/// The place among `own` that holds the centre of place `at` among `of`. No side passes 2¹⁴.
pub(crate) const fn nearest(at: usize, of: usize, own: usize) -> usize {
    (2 * at + 1) * own / (2 * of)
}

/// The shape of a hidden head. Its first layer reads each place of the finest grid alone.
#[derive(Clone, Copy, Debug)]
pub struct HiddenLayout<'a> {
    architecture: &'a Architecture,
    /// Each layer's channels, followed by zeros.
    widths: [u16; MOST_LAYERS],
}

impl<'a> HiddenLayout<'a> {
    /// Checks that layers of these widths can follow the architecture's features.
    pub fn new(architecture: &'a Architecture, widths: &[usize]) -> Result<Self, Error> {
        let is_possible = |width: &usize| (1..=MOST_CHANNELS).contains(width);
        require!(
            (1..=MOST_LAYERS).contains(&widths.len()) && widths.iter().all(is_possible),
            "hidden",
            "must be 1 to 6 widths, each from 1 to 4,096"
        );
        let widths = core::array::from_fn(|at| widths.get(at).map_or(0, |&width| width as u16));
        let layout = Self { architecture, widths };
        require!(
            layout.fits(),
            "hidden",
            "must have at most 2²⁵ weights, and as many values, in each layer"
        );
        Ok(layout)
    }

    /// The widths that a section starts with. They are not checked.
    #[inline(never)]
    pub const fn read(architecture: &'a Architecture, section: &[u8]) -> Self {
        let (mut widths, mut at) = ([0; MOST_LAYERS], 0);
        while at < MOST_LAYERS && section.len() >= HEAD_BYTES {
            widths[at] = u16::from_le_bytes([section[2 * at], section[2 * at + 1]]);
            at += 1;
        }
        Self { architecture, widths }
    }

    /// Whether a file may hold it.
    pub(crate) const fn is_sound(&self) -> bool {
        let (count, mut index) = (self.count(), 0);
        while index < MOST_LAYERS
            && self.widths[index] as usize <= if index < count { MOST_CHANNELS } else { 0 }
        {
            index += 1;
        }
        index == MOST_LAYERS && count > 0 && self.architecture.classes() > 0 && self.fits()
    }

    const fn fits(&self) -> bool {
        let (mut layer, mut index) = (self.first(), 0);
        loop {
            let longest = larger(larger(layer.places(), layer.width), PANEL);
            let fits = longest.saturating_mul(larger(layer.depth(), layer.width)) <= MAX_VALUES / 2;
            if !fits || index == self.count() {
                return fits;
            }
            index += 1;
            layer = self.following(&layer, index);
        }
    }

    /// The model that it is part of.
    pub const fn architecture(&self) -> &'a Architecture {
        self.architecture
    }

    /// The layers that end in a ReLU.
    pub fn layers(&self) -> impl Iterator<Item = HiddenLayer> {
        (0..self.count()).map(|index| self.layer(index))
    }

    /// The layer that reads the features.
    pub const fn first(&self) -> HiddenLayer {
        let (mut map, mut channels) = ([1, 1], self.architecture.level_features());
        let mut stages = self.architecture.stages();
        while let [stage, later @ ..] = stages {
            if stage.features() > 0 {
                map = [larger(map[0], stage.grid[0]), larger(map[1], stage.grid[1])];
                channels += stage.outputs();
            }
            stages = later;
        }
        HiddenLayer { map, channels, patch: [1, 1], width: self.widths[0] as usize }
    }

    /// Layer `index`, which reads `before`. The one past the last gives scores at each place.
    pub(crate) const fn following(&self, before: &HiddenLayer, index: usize) -> HiddenLayer {
        let (map, channels) = (before.output(), before.width);
        let (side, width) = match index < self.count() {
            true => (PATCH, self.widths[index] as usize),
            false => (1, self.architecture.classes()),
        };
        HiddenLayer { map, channels, patch: [smaller(side, map[0]), smaller(side, map[1])], width }
    }

    /// The layer that makes scores of the mean over the last map.
    pub const fn last(&self) -> HiddenLayer {
        let channels = self.widths[self.count() - 1] as usize;
        HiddenLayer { map: [1, 1], channels, patch: [1, 1], width: self.architecture.classes() }
    }

    /// The features that the first layer reads at one place: each stage's nearest, and any levels.
    pub fn features_at(&self, place: usize) -> impl Iterator<Item = Range<usize>> + use<'a> {
        let [rows, columns] = self.layer(0).map;
        let stages = self.architecture.stages().iter().filter(|stage| stage.features() > 0);
        let runs = stages.scan(0, move |first, stage| {
            let row = nearest(place / columns, rows, stage.grid[0]);
            let own = row * stage.grid[1] + nearest(place % columns, columns, stage.grid[1]);
            let start = *first + own * stage.outputs();
            *first += stage.features();
            Some(start..start + stage.outputs())
        });
        let features = self.architecture.features();
        runs.chain(core::iter::once(features - self.architecture.level_features()..features))
    }

    /// The multiply-adds for one sample.
    pub fn multiply_adds(&self) -> u64 {
        let each =
            |layer: HiddenLayer| layer.places() as u64 * (layer.depth() * layer.width) as u64;
        self.layers().chain([self.last()]).map(each).sum()
    }

    /// The floats of a layer's patches, of its output, and of one panel of that.
    pub(crate) const fn buffers(&self) -> [usize; 3] {
        let (mut index, mut patches, mut output) = (0, 0, self.last().width);
        while index < self.count() {
            let layer = self.layer(index);
            patches = larger(patches, layer.places() * larger(layer.depth(), layer.width));
            (index, output) = (index + 1, larger(output, layer.places() * layer.width));
        }
        [patches, output, self.layer(0).places() * PANEL]
    }

    /// The size of the section.
    pub fn bytes(&self) -> usize {
        let matrices = self.layers().chain([self.last()]).flat_map(|layer| layer.sizes());
        HEAD_BYTES + 4 * matrices.map(Tensor::words).sum::<usize>()
    }

    /// Lays out the section in [`Self::bytes`] zeroed bytes. `weight(layer, row, column)` gives a
    /// layer's weights, and its bias as one row more.
    pub fn write(&self, out: &mut [u8], mut weight: impl FnMut(usize, usize, usize) -> f32) {
        self.write_widths(out);
        let mut rest = &mut out[HEAD_BYTES..];
        for (index, layer) in self.layers().chain([self.last()]).enumerate() {
            for (size, first) in layer.sizes().into_iter().zip([0, layer.depth()]) {
                rest = write_matrix(size, rest, &mut |row, at| weight(index, first + row, at));
            }
        }
    }

    /// Starts a section of either precision.
    pub fn write_widths(&self, section: &mut [u8]) {
        section[..HEAD_BYTES].copy_from_slice(self.widths.map(u16::to_le_bytes).as_flattened());
    }

    /// The layers that end in a ReLU.
    pub(crate) const fn count(&self) -> usize {
        let mut count = 0;
        while count < MOST_LAYERS && self.widths[count] > 0 {
            count += 1;
        }
        count
    }

    const fn layer(&self, index: usize) -> HiddenLayer {
        if index == 0 { self.first() } else { self.following(&self.layer(index - 1), index) }
    }
}

/// A checked view of the section of an f32 model's hidden head.
#[derive(Clone, Copy, Debug)]
pub struct HiddenHead<'a>(&'a [u8]);

impl<'a> HiddenHead<'a> {
    /// The file's head, if it has one.
    pub(crate) fn of(file: &File<'a>) -> Result<Option<Self>, Error> {
        let Some(bytes) = file.section(Tag::HIDDEN) else { return Ok(None) };
        let layout = HiddenLayout::read(&file.header.architecture, bytes);
        let is_sound = layout.is_sound() && layout.bytes() == bytes.len();
        if is_sound { Ok(Some(Self(bytes))) } else { Err(IMPOSSIBLE_HEAD) }
    }

    /// Its shape, in the model that it is part of.
    pub const fn layout<'m>(&self, architecture: &'m Architecture) -> HiddenLayout<'m> {
        HiddenLayout::read(architecture, self.0)
    }

    /// All the layers.
    pub(crate) fn words(&self) -> &'a [Word] {
        self.0[HEAD_BYTES..].as_chunks().0
    }

    /// The weights and the bias of a layer. The last follows those that end in a ReLU.
    pub fn tensors(&self, layout: &HiddenLayout, index: usize) -> [Tensor<'a>; 2] {
        let mut words = self.words();
        let layers = layout.layers().chain([layout.last()]);
        let mut all = layers.map(|layer| layer.sizes().map(|size| Tensor::take(&mut words, size)));
        all.nth(index).unwrap_or_default()
    }
}
