//! The features of one 32 × 32 × 3 image.

use stmg_core::internal::{Draft, Header, Precision, write_weights};
use stmg_core::{Activation, Architecture, Backend, Image, Layout, Model, Resize, Shape, Stage};

use crate::{Workload, aligned, noise};

/// The paper's model and a typical one of two stages, each exact and on the narrow path.
pub fn workloads(backend: Backend) -> [Workload; 4] {
    let mut paper = Stage::new(6, 1600);
    paper.sign_split = true;
    let mut stages = [Stage::new(3, 128), Stage::new(3, 1024)];
    for stage in &mut stages {
        stage.set_padding(1);
        stage.set_window(2);
        (stage.sign_split, stage.square_root) = (true, true);
    }
    let [first, second] = &mut stages;
    (first.keep_contrast, first.smoothing, first.projection) = (true, 1, 64);
    (second.contrast_epsilon, second.activation) = (None, Activation::SquaredRelu);
    [
        features("conv-pool paper f32", &[paper], false, backend),
        features("conv-pool paper i16", &[paper], true, backend),
        features("conv-pool two stages f32", &stages, false, backend),
        features("conv-pool two stages i16", &stages, true, backend),
    ]
}

fn features(name: &'static str, stages: &[Stage], narrow: bool, backend: Backend) -> Workload {
    let (shape, mut noise) = (Shape::new(32, 32, 3), noise());
    let architecture = Architecture::new(shape, stages, 0).unwrap();
    let (precision, resize) = (Precision::F32, Resize::None);
    let header = Header { architecture, precision, mirror_vote: false, resize };
    let draft = Draft { header, class_names: &[], sections: &[] };
    let file = aligned(draft.bytes());
    draft.write(file, |out| write_weights(&architecture, out, |_, _, _| 0.1 * noise())).unwrap();

    let mut model = Model::parse(file).unwrap().with_backend(backend);
    if narrow {
        let filters = aligned(model.narrow_bytes());
        model.write_narrow(filters).unwrap();
        model = model.with_narrow(filters).unwrap();
    }
    let pixels: Vec<u8> = (0..shape.values()).map(|_| (128.0 + 50.0 * noise()) as u8).collect();
    let (scratch, out) = (aligned(model.scratch_bytes()), aligned(architecture.features()));
    Workload::new(name, architecture.multiply_adds(), move || {
        let image = Image::new(&pixels[..], shape, Layout::Interleaved).unwrap();
        model.features(image, scratch, out).unwrap();
    })
}
