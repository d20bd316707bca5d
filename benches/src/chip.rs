//! What a chip runs, on this machine: the int8 model, the spectrogram's FFT and the resizer.

use stmg_core::internal::int8::{Linear, Products, Requantisations, Table, write_weights};
use stmg_core::internal::{Draft, Header, Precision, Section, Tag};
use stmg_core::{
    Architecture, Backend, Frame, Image, Int8Model, Layout, LogMel, PixelFormat, Pool, Resize,
    Resizer, Shape, Signal, Stage, Windows,
};

use crate::{Workload, aligned, noise};

const INPUT: Shape = Shape::new(32, 32, 3);

/// A pooled head's features: a row at a time as on a chip, and with filters prepared for a desktop.
pub fn int8(backend: Backend) -> [Workload; 2] {
    let streamed = Int8Model::parse(pooled_head()).unwrap().with_backend(backend);
    let products = &Products::of(backend);
    let filters = aligned(streamed.prepared_bytes(products));
    streamed.write_prepared(products, filters).unwrap();
    let prepared = streamed.with_prepared(products, filters).unwrap();
    [("int8 streamed", streamed), ("int8 prepared", prepared)].map(|(name, model)| {
        let (architecture, pixels) = (model.architecture(), bytes(INPUT.values()));
        let (scratch, out) = (aligned(model.scratch_bytes()), aligned(architecture.features()));
        Workload::new(name, architecture.multiply_adds(), move || {
            let image = Image::new(&pixels[..], INPUT, Layout::Interleaved).unwrap();
            model.features(image, scratch, out).unwrap();
        })
    })
}

/// A second of sound at 16 kHz through the spectrogram, and a QVGA frame through the resizer. No
/// back end changes them.
pub fn inputs() -> [Workload; 2] {
    let signal = Signal::new(16_000.0, 1, 32, 8).with_log_mel(LogMel::new(16_000));
    let mut windows =
        Windows::<u8>::new(&signal, aligned(Windows::<u8>::state_bytes(&signal))).unwrap();
    let mut noise = noise();
    let sound = Vec::from_iter((0..16_000).map(|_| (3000.0 * noise()) as i16));
    let listen = move || {
        let mut rest = &sound[..];
        while windows.push(&mut rest).unwrap() {}
    };

    let frame = Frame::new(PixelFormat::Rgb565Be, 320, 240);
    let (pixels, storage) =
        (bytes(240 * frame.row_bytes()), aligned(Resizer::storage_bytes(INPUT)));
    let mut resizer = Resizer::new(frame, INPUT, Resize::Crop, storage).unwrap();
    let resize = move || _ = std::hint::black_box(resizer.take_frame(&pixels).unwrap());
    [Workload::new("FFT and mel bands", 0, listen), Workload::new("resizer", 0, resize)]
}

fn bytes(count: usize) -> Vec<u8> {
    let mut noise = noise();
    (0..count).map(|_| (128.0 + 50.0 * noise()) as u8).collect()
}

/// The file of a stage with contrast and three layers that read bytes.
fn pooled_head() -> &'static [u8] {
    let mut stages = [(32, 16), (48, 32), (64, 32), (80, 0)].map(|(filters, projection)| {
        let mut stage = Stage::new(3, filters);
        stage.axes.iter_mut().for_each(|axis| (axis.padding, axis.window) = (1, 2));
        (stage.contrast_epsilon, stage.pool, stage.projection) = (None, Pool::Max, projection);
        stage.grid = [usize::from(projection == 0); 2];
        stage
    });
    let first = &mut stages[0];
    (first.contrast_epsilon, first.pool) = (Some(10.0), Pool::Sum);
    (first.keep_contrast, first.sign_split, first.square_root) = (true, true, true);

    let architecture = Architecture::new(INPUT, &stages, 0).unwrap();
    let mut limits = vec![0; Requantisations::bytes(architecture.tree())];
    Requantisations::write(architecture.tree(), &mut limits, |_| 127, |_, _| 2000);
    let (precision, resize) = (Precision::Int8, Resize::None);
    let header = Header { architecture, precision, mirror_vote: false, resize };
    let sections = &[Section { tag: Tag::REQUANTISATION, bytes: &limits }];
    let draft = Draft { header, class_names: &[], sections };
    let value = |stage, table, row: usize, column: usize| match table {
        // Each filter sums to zero, as contrast demands.
        Table::Filters | Table::Projection => {
            [1, -1, 0][row % 3] * ((row / 3 * 89 + column * 57) % 128) as i64
        }
        Table::ResponseShift if stage == 0 => 17,
        Table::ResponseShift => 5,
        Table::CellShift => 15,
        Table::MixShift | Table::ProjectionShift => 10,
        _ => 100,
    };
    let file = aligned(draft.bytes());
    draft.write(file, |out| write_weights(&architecture, out, &Linear::NONE, value)).unwrap();
    file
}
