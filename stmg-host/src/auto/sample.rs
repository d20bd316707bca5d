//! The labelled images that the search works on.

use std::collections::HashSet;

use crate::data::{Dataset, Images, Pixels};
use crate::error::Result;
use crate::random::{shuffled, stream};

/// Leave-one-out takes time in the cube of this.
const MOST_IMAGES: usize = 1200;
const MOST_VALUES: usize = 1 << 27;

pub(super) struct Sample {
    pub images: Images,
    pub labels: Vec<u32>,
    pub classes: usize,
    /// Each image's place in the data.
    places: Vec<usize>,
}

impl Sample {
    /// As even a share of each class as the data allows, with no image twice: a copy would give
    /// its twin away. `None` where no class has two images to learn from each other.
    pub fn take(data: &Dataset, seed: u64) -> Result<Option<Self>> {
        let Some(labels) = data.labels() else { return Ok(None) };
        let (classes, labels) = (labels.classes().len(), labels.indices());
        let most = MOST_IMAGES.min(MOST_VALUES / data.shape().values());
        // Whole classes are left out before any is left with too few images to tell anything.
        let most_classes = most / 4;
        let mut seen = vec![0; classes];
        let mut ranked = Vec::new();
        for image in shuffled(labels.len(), &mut stream(seed, "search")) {
            let class = labels[image] as usize;
            ranked.push((class / most_classes, seen[class], image));
            seen[class] += 1;
        }
        ranked.sort_unstable();
        let picked: Vec<_> = ranked.into_iter().take(most).map(|(.., image)| image).collect();
        let images = data.gather(&picked)?;

        let bytes: &[u8] = match images.pixels() {
            Pixels::U8(values) => values,
            Pixels::F32(values) => bytemuck::cast_slice(values),
        };
        let mut known = HashSet::new();
        let each = bytes.chunks_exact(bytes.len() / picked.len()).enumerate();
        let kept: Vec<_> =
            each.filter(|&(_, image)| known.insert(image)).map(|(at, _)| at).collect();
        let places: Vec<_> = kept.iter().map(|&at| picked[at]).collect();
        let labels: Vec<_> = places.iter().map(|&image| labels[image]).collect();
        let present = labels.iter().collect::<HashSet<_>>().len();
        let is_telling = present > 1 && labels.len() > present;
        Ok(is_telling.then(|| Self { images: images.select(&kept), labels, classes, places }))
    }

    /// The sample's share of flags that the data has one of for each image.
    pub fn of_each(&self, flags: &[bool]) -> Vec<bool> {
        self.places.iter().map(|&image| flags[image]).collect()
    }
}
