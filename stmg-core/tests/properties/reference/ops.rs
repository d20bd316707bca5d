//! The ops that are no stage, in floats and in integers.

use stmg_core::internal::{Op, Tree};

use super::matrix;

type Map<T> = Vec<Vec<Vec<T>>>;

/// The values between the ops.
pub trait Value: Copy {
    fn mean(values: Vec<Self>) -> Self;
}

impl Value for f64 {
    fn mean(values: Vec<Self>) -> Self {
        values.iter().sum::<f64>() / values.len() as f64
    }
}

impl Value for i64 {
    fn mean(values: Vec<Self>) -> Self {
        let count = values.len() as i64;
        (2 * values.iter().sum::<i64>() + count).div_euclid(2 * count)
    }
}

/// What the ops before stage `index` make of the map that they are given.
pub fn lead_to<T: Value>(tree: &Tree, index: usize, map: Map<T>) -> Map<T> {
    tree.ops_before(index).fold(map, |map, (_, op)| match op {
        Op::AveragePool(pool) => average_pool(&map, pool.window.map(usize::from)),
    })
}

fn average_pool<T: Value>(map: &Map<T>, [rows, columns]: [usize; 2]) -> Map<T> {
    matrix([map.len() / rows, map[0].len() / columns], |y, x| {
        let window =
            |at| matrix([rows, columns], |dy, dx| map[y * rows + dy][x * columns + dx][at]);
        (0..map[0][0].len()).map(|channel: usize| T::mean(window(channel).concat())).collect()
    })
}
