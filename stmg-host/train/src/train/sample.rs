//! Some of the data: labelled samples to make a choice on, and unlabelled ones to learn from.

use std::collections::HashMap;

use super::{Pictures, Scenes};
use crate::base::random::{sampled, shuffled, stream};
use stmg_base::error::Result;
use stmg_data::{Dataset, Images, Labels};

const MOST_VALUES: usize = 1 << 27;
/// The most samples of a [`Subset`], and their most values.
const MOST_READ: [usize; 2] = [100_000, 1 << 28];

/// All of the data, or where it is large a random part.
pub(crate) struct Subset<'a> {
    pub data: &'a Dataset,
    pub images: Images,
    /// Each image's place in the data.
    pub places: Vec<usize>,
}

impl<'a> Subset<'a> {
    pub fn read(data: &'a Dataset) -> Result<Self> {
        let most = (MOST_READ[1] / data.shape().values()).clamp(1, MOST_READ[0]);
        let mut places = sampled(data.len(), most, &mut stream(0, "subset"));
        places.sort_unstable();
        let images =
            if data.len() <= most { data.read(0..data.len()) } else { data.gather(&places) }?;
        Ok(Self { data, images, places })
    }
}

pub(crate) struct Sample {
    pub images: Images,
    /// Numbered among the classes that the sample has.
    pub labels: Vec<u32>,
    pub classes: usize,
    pub scenes: Scenes,
    /// Each image's place in the data.
    pub places: Vec<usize>,
}

impl Sample {
    /// At most `most` samples, as evenly from the classes as the data allows. `read` gives those
    /// at some places. `None` where no class has two samples to learn from each other.
    pub fn take(
        data: &Dataset,
        most: usize,
        seed: u64,
        read: impl FnOnce(&[usize]) -> Result<Images>,
    ) -> Result<Option<Self>> {
        let Some(labels) = data.labels() else { return Ok(None) };
        let places = places(labels, most.min(MOST_VALUES / data.shape().values()), seed);
        let mut numbers = HashMap::new();
        let number = |&place: &usize| {
            let next = numbers.len() as u32;
            *numbers.entry(labels.indices()[place]).or_insert(next)
        };
        let labels: Vec<_> = places.iter().map(number).collect();
        let classes = numbers.len();
        if classes < 2 || labels.len() == classes {
            return Ok(None);
        }
        let images = read(&places)?;
        let groups = data.groups().map(|all| at(&places, all.indices()));
        let scenes = Scenes::find(&Pictures::new([&images]), Some(&labels), groups.as_deref());
        Ok((scenes.count() > 1).then_some(Self { images, labels, classes, scenes, places }))
    }

    /// The sample's share of something that the data has one of for each image.
    pub fn of_each<T: Copy>(&self, all: &[T]) -> Vec<T> {
        at(&self.places, all)
    }
}

fn at<T: Copy>(places: &[usize], all: &[T]) -> Vec<T> {
    places.iter().map(|&place| all[place]).collect()
}

/// In the data's order, so that a recording which has to be cut is cut into runs.
fn places(labels: &Labels, most: usize, seed: u64) -> Vec<usize> {
    // Whole classes are left out before any is left with too few samples to tell anything.
    let most_classes = (most / 4).max(1);
    let mut seen = vec![0; labels.classes().len()];
    let mut ranked = Vec::new();
    for place in shuffled(labels.indices().len(), &mut stream(seed, "search")) {
        let class = labels.indices()[place] as usize;
        ranked.push((class / most_classes, seen[class], place));
        seen[class] += 1;
    }
    ranked.sort_unstable();
    let mut places: Vec<_> = ranked.into_iter().take(most).map(|(.., place)| place).collect();
    places.sort_unstable();
    places
}
