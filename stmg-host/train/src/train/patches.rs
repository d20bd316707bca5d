//! Sampling a stage's training patches.

use rand::Rng;
use stmg_core::Axis;

use super::maps::Maps;
use crate::base::matrix::Matrix;
use crate::base::options::Context;
use crate::base::random::{Random, shuffled};
use stmg_base::error::Result;
use stmg_core::internal::{Geometry, normalise_contrast};

/// The values of the maps that are in memory at a time.
const CHUNK_VALUES: usize = 1 << 20;
/// A later stage's maps cost a pass of the earlier stages, so it reads few, but at least this many.
const FEWEST_MAPS: usize = 2000;

pub(crate) struct Patches {
    /// One patch in each row, after any contrast normalisation.
    pub values: Matrix,
    /// The picture that each patch is from.
    pub pictures: Vec<usize>,
}

impl Patches {
    /// Takes `count` patches at random places, spread evenly over the maps that it reads.
    pub(super) fn sample(
        maps: &Maps,
        geometry: &Geometry,
        count: usize,
        random: &mut Random,
        options: &Context,
    ) -> Result<Self> {
        let [rows, columns] = geometry.positions;
        let mut order = shuffled(maps.len(), random);
        if let Maps::Projected { .. } = maps {
            order.truncate((4 * count / (rows * columns)).max(FEWEST_MAPS));
        }
        order.truncate(count);

        let mut values = Matrix::zeros(count, geometry.depth);
        let chunk = (CHUNK_VALUES / geometry.input.values()).max(2);
        let (mut read, mut pictures) = (0, Vec::with_capacity(count));
        for indices in order.chunks(chunk) {
            for map in maps.read(indices)? {
                for row in read * count / order.len()..(read + 1) * count / order.len() {
                    let place = [random.random_range(0..rows), random.random_range(0..columns)];
                    copy_patch(&map, geometry, place, &mut values[row]);
                    pictures.push(order[read]);
                }
                read += 1;
            }
        }
        if let Some(epsilon) = geometry.stage.contrast_epsilon {
            let (backend, stride) = (options.backend, values.stride());
            normalise_contrast(backend, values.values_mut(), geometry.depth, stride, epsilon);
        }
        Ok(Self { values, pictures })
    }
}

fn copy_patch(map: &[f32], geometry: &Geometry, [row, column]: [usize; 2], out: &mut [f32]) {
    let ([down, across], input) = (&geometry.axes, geometry.input);
    let inside = |axis: &Axis, position: usize, pixel: usize, size: usize| {
        (position * axis.stride + pixel * axis.dilation).saturating_sub(axis.padding).min(size - 1)
    };
    for (at, pixel) in out.chunks_exact_mut(input.channels).enumerate() {
        let y = inside(down, row, at / across.patch, input.height);
        let x = inside(across, column, at % across.patch, input.width);
        pixel.copy_from_slice(&map[(y * input.width + x) * input.channels..][..input.channels]);
    }
}
