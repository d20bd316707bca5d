//! Where windows lie. Evenly spaced ones take no memory each.

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Place {
    pub stretch: usize,
    pub run: usize,
    /// The window's first row. It may start before a short run, and end after it.
    pub first: isize,
}

/// Windows of one run, one `step` apart.
#[derive(Clone, Copy, Debug)]
struct Series {
    /// The windows before these.
    before: usize,
    start: Place,
    step: isize,
}

#[derive(Clone, Debug, Default)]
pub struct Places {
    series: Vec<Series>,
    len: usize,
}

impl Series {
    fn at(self, index: usize) -> Place {
        Place { first: self.start.first + (index - self.before) as isize * self.step, ..self.start }
    }
}

impl Places {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn get(&self, index: usize) -> Place {
        self.series[self.series.partition_point(|series| series.before <= index) - 1].at(index)
    }

    pub fn iter(&self) -> impl Iterator<Item = Place> + Clone + '_ {
        let ends = self.series.iter().skip(1).map(|series| series.before).chain([self.len]);
        let each = self.series.iter().zip(ends);
        each.flat_map(|(&series, end)| (series.before..end).map(move |at| series.at(at)))
    }
}

impl FromIterator<Place> for Places {
    fn from_iter<I: IntoIterator<Item = Place>>(places: I) -> Self {
        let Self { mut series, mut len } = Self::default();
        for place in places {
            if let Some(last) = series.last_mut().filter(|last| last.before + 1 == len) {
                last.step = place.first - last.start.first;
            }
            if series.last().is_none_or(|last| last.at(len) != place) {
                series.push(Series { before: len, start: place, step: 0 });
            }
            len += 1;
        }
        Self { series, len }
    }
}

#[cfg(test)]
#[test]
fn places_come_back_as_they_went_in_and_even_ones_share_their_memory() {
    let even = (0..1000).map(|at| Place { stretch: 0, run: 1, first: 3 * at - 5 });
    let others =
        [(0, 9), (2, 9), (2, 4), (2, 4)].map(|(stretch, first)| Place { stretch, run: 0, first });
    let given: Vec<_> = even.chain(others).collect();
    let places = Places::from_iter(given.iter().copied());
    assert_eq!(Vec::from_iter(places.iter()), given);
    assert_eq!(
        (places.get(999), places.get(1002), places.series.len()),
        (given[999], given[1002], 4)
    );
}
