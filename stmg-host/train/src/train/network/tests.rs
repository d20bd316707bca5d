use stmg_core::Backend;

use super::layers::Workspace;
use super::method::Method;
use super::optimiser::orthogonalised;
use super::patches::Patches;
use super::tiles::Tiles;
use super::{Inputs, Layer, LayerShape, Network};
use crate::base::matrix::{Matrix, dot};
use crate::base::random::{normal, stream};

#[test]
fn the_gradients_are_those_of_the_outputs() {
    let shapes = [
        LayerShape { has_relu: false, ..LayerShape::pointwise([5, 7], 5, 6) },
        LayerShape {
            patch: [3, 3],
            padding: [1, 1],
            window: [2, 2],
            ..LayerShape::pointwise([5, 7], 6, 40)
        },
        LayerShape {
            patch: [2, 3],
            padding: [0, 1],
            grid: Some([1, 2]),
            ..LayerShape::pointwise([2, 3], 40, 4)
        },
    ];
    for backend in Backend::available() {
        let (random, work) = (&mut stream(0, "test"), &mut Workspace::default());
        let mut network = Network::new(&shapes, [2, 3], backend, random);
        network.layers[3].weights = normal(2 + 2 * 4, 3, 1.0, random);
        let (maps, features) = (normal(8 * 35, 5, 1.0, random), normal(8, 2, 1.0, random));
        work.inputs = Inputs { maps, features };
        let errors = normal(8, 3, 1.0, random);
        network.forward(work);
        let gradients = network.backward(&errors, work);

        // The next normalisation takes away the bias of a layer with no ReLU.
        let parts = (0..4).map(|index| (index, 0.0)).chain((1..4).map(|index| (index, 1.0)));
        for (index, in_bias) in parts {
            let (gradient, start) = (&gradients[index], network.layers[index].clone());
            let moved = if in_bias > 0.0 { &gradient.bias } else { &gradient.weights };
            let length = moved.sum_of_squares().sqrt() as f32;
            let [below, above] = [-3e-4, 3e-4].map(|step: f32| {
                let Layer { weights, bias } = &mut network.layers[index];
                weights.add_scaled(step * (1.0 - in_bias) / length, &gradient.weights);
                bias.add_scaled(step * in_bias / length, &gradient.bias);
                network.prepare();
                let outputs = network.forward(work);
                network.layers[index] = start.clone();
                dot(outputs.values(), errors.values())
            });
            let ratio = (above - below) / (6e-4 * length);
            assert!((ratio - 1.0).abs() < 0.03, "layer {index}, {in_bias}: {ratio}");
        }
    }
}

#[test]
fn orthogonalising_evens_out_the_singular_values() {
    let lengths = [1.0, 0.3, 0.02];
    let even =
        orthogonalised(Matrix::from_fn(7, 3, |row, at| f32::from(row == 2 * at) * lengths[at]));
    assert!((0..3).all(|at| (0.6..1.25).contains(&even[2 * at][at])), "{even:?}");
}

#[test]
fn tiles_give_the_sums_and_the_gradients_of_plain_patches() {
    let random = &mut stream(0, "test");
    for (map, padding, window) in
        [([9, 14], 1, 2), ([3, 3], 1, 1), ([8, 13], 0, 1), ([16; 2], 1, 2)]
    {
        let (patch, padding, window) = ([3; 2], [padding; 2], [window; 2]);
        let shape = LayerShape { patch, padding, window, ..LayerShape::pointwise(map, 19, 37) };
        let rows = 7 * shape.cells()[0] * shape.cells()[1] * window[0] * window[1];
        let mut weights = normal(shape.depth(), 37, 1.0, random);
        (0..shape.depth()).filter(|row| row % 32 >= 19).for_each(|row| weights[row].fill(0.0));
        let (map, gradients) =
            (normal(7 * map[0] * map[1], 19, 1.0, random), normal(rows, 37, 1.0, random));
        let run = |method: &dyn Method| {
            let ([forward, back], buffers) = (method.factors(&weights), &mut Default::default());
            let (mut sums, mut map) = (Matrix::zeros(rows, 37), map.clone());
            method.forward(&forward, &map, &mut sums, buffers);
            let found = method.backward(Some(&back), &mut map, &gradients, buffers);
            [sums, found, map]
        };
        for backend in Backend::available() {
            let tiled = run(&Tiles::new(shape, backend).unwrap());
            for (plain, mut error) in run(&Patches::new(shape, backend)).into_iter().zip(tiled) {
                error.add_scaled(-1.0, &plain);
                assert!(error.sum_of_squares() < 1e-10 * plain.sum_of_squares(), "{shape:?}");
            }
        }
    }
}
