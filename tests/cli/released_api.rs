//! The Rust items that the user docs of a release show, with their signatures and traits.
//!
//! `core` is of the release at 79ca05f. Add to this file at each release.

use std::fmt::{Debug, Display};
use std::ops::DerefMut;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::path::PathBuf;

/// Compiles only if each item can have that type.
macro_rules! signatures {
    ($($item:expr => $type:ty;)*) => {$(let _: $type = $item;)*};
}

/// Compiles only if the type has these public fields.
macro_rules! fields {
    ($owner:ty: $($field:ident: $type:ty),*) => {
        let _ = |it: $owner| { $(let _: $type = it.$field;)* };
    };
}

/// Compiles only if each type has the traits, and can be sent and shared.
macro_rules! traits {
    ($($type:ty),*: $($bounds:tt)*) => {{
        fn has<T: Send + Sync + Unpin + Debug + $($bounds)*>() {}
        $(has::<$type>();)*
    }};
}

mod core {
    use stmg_core::*;

    use super::*;

    type Outcome<T = ()> = Result<T, Error>;

    fn functions<'a>(bytes: &'a [u8], storage: &'a mut [u8]) -> Outcome {
        signatures! {
            Image::new => fn(&'a [u8], Shape, Layout) -> Outcome<Image<'a>>;
            Image::with_row_stride => fn(&'a [f32], Shape, Layout, usize) -> Outcome<Image<'a>>;
            Model::parse => fn(&'a [u8]) -> Outcome<Model<'a>>;
            Model::features => fn(&Model<'a>, Image, &mut [u8], &mut [f32]) -> Outcome;
            Model::scores => fn(&Model<'a>, Image, &mut [u8], &mut [f32]) -> Outcome;
            Model::classify => fn(&Model<'a>, Image, &mut [u8]) -> Outcome<Prediction>;
            Int8Model::parse => fn(&'a [u8]) -> Outcome<Int8Model<'a>>;
            Int8Model::features => fn(&Int8Model<'a>, Image, &mut [u8], &mut [i16]) -> Outcome;
            Int8Model::scores => fn(&Int8Model<'a>, Image, &mut [u8], &mut [i32]) -> Outcome;
            Int8Model::classify => fn(&Int8Model<'a>, Image, &mut [u8]) -> Outcome<Prediction>;
            Learner::new => fn(&LearnerOptions, &'a mut [u8]) -> Outcome<Learner<'a>>;
            Learner::resume => fn(&LearnerOptions, &'a mut [u8], &[u8]) -> Outcome<Learner<'a>>;
            Learner::resume_in_place => fn(&LearnerOptions, &'a mut [u8]) -> Outcome<Learner<'a>>;
            Learner::learn_filters => fn(&mut Learner<'a>, Image) -> Outcome;
            Learner::learn_class => fn(&mut Learner<'a>, Image, usize) -> Outcome;
            Learner::save => for<'b> fn(&'b mut Learner<'a>) -> &'b [u8];
            Storage::new => fn() -> Storage<8>;
        }
        let (float, int8) = (Model::parse(bytes), Int8Model::parse(bytes));
        let mut learner = Learner::new(&LearnerOptions::new(Shape::new(12, 12, 1), 2), storage)?;
        signatures! {
            float?.class_names().next() => Option<&'a str>;
            int8?.class_names().next() => Option<&'a str>;
            learner.write_model(["a", "b"], &mut [])? => &[u8];
        }
        Ok(())
    }

    /// Firmware calls these at compile time.
    const fn constant(image: Image, models: (Model, Int8Model), learner: &Learner) {
        let (float, int8) = models;
        let (shape, stage) = (Shape::new(8, 8, 1), Stage::new(3, 8));
        let (options, of) = (LearnerOptions::new(shape, 2), float.architecture());
        signatures! {
            [image.mirrored().shape(), of.input()] => [Shape; 2];
            [float.mirror_vote(), int8.mirror_vote()] => [bool; 2];
            [float.resize(), int8.resize()] => [Resize; 2];
            [float.scratch_bytes(), int8.scratch_bytes(), shape.values()] => [usize; 3];
            [of, int8.architecture()] => [&Architecture; 2];
            [Architecture::new(shape, &[stage], 2), options.architecture()] => [Outcome<Architecture>; 2];
            [of.classes(), of.features(), of.scratch_bytes()] => [usize; 3];
            (of.stages(), of.multiply_adds()) => (&[Stage], u64);
            [stage.outputs(), stage.features()] => [usize; 2];
            [options.storage_bytes(), options.state_bytes(), options.model_bytes(0)] => [Outcome<usize>; 3];
            [learner.unlabelled_samples(), learner.labelled_samples()] => [u32; 2];
            learner.options() => &LearnerOptions;
        }
    }

    #[test]
    fn keeps_its_items() {
        fields!(Shape: height: usize, width: usize, channels: usize);
        signatures! {
            constant => fn(Image, (Model, Int8Model), &Learner);
            [Layout::Interleaved, Layout::Planar] => [Layout; 2];
            [
                Error::Storage { needed: 0_usize, given: 0_usize },
                Error::Damaged(""),
            ] => [Error; 2];
        }
        fields!(Prediction: class: usize, confidence: f32);
        fields!(LearnerOptions: input: Shape, classes: usize, patch: usize, stride: usize,
            filters: usize, grid: [usize; 2], batch: usize, batches_per_sample: usize, rate: f32,
            threshold: f32, ridge: f32, seed: u32);
        traits!(Image, Model, Int8Model: Copy + UnwindSafe + RefUnwindSafe);
        traits!(Prediction, LearnerOptions, Architecture, Stage: Copy + PartialEq);
        traits!(Shape: Copy + Eq + Display);
        traits!(Layout: Copy + Eq);
        traits!(Error: Copy + Eq + std::error::Error);
        traits!(Storage<8>: Clone + Default + DerefMut<Target = [u8]>);
        traits!(Learner: RefUnwindSafe);

        assert!(matches!(functions(&[], &mut []), Err(Error::Storage { .. })));
    }
}

/// What the docs of the release at ed2a65c added.
mod second_release {
    use super::*;

    #[test]
    fn the_core_keeps_its_items() {
        use stmg_core::*;
        type Outcome<T = ()> = Result<T, Error>;

        macro_rules! models {
            ($($function:ident: $model:ty),*) => {$(
                fn $function<'a>(file: &'a [u8], counts: &mut &[i16], values: &mut &[f32]) -> Outcome {
                    signatures! {
                        <$model>::assess => fn(&$model, Image, &mut [u8]) -> Outcome<Assessment>;
                        <$model>::heat_map => fn(&$model, Image, &mut [u8], &mut [f32]) -> Outcome<Assessment>;
                        <$model>::signal => fn(&$model) -> Outcome<Signal>;
                    }
                    let (model, mut state) = (<$model>::parse(file)?, [0_u8; 8]);
                    let mut stream = Stream::new(&model, &mut state)?;
                    signatures! {
                        model.input_scales().next() => Option<ChannelScale>;
                        [stream.next_event(counts, &mut [])?, stream.next_event(values, &mut [])?] => [Option<Event>; 2];
                        [stream.push(counts, &mut [])?, stream.push(values, &mut [])?] => [Option<Hop>; 2];
                        stream.finish() => Option<Event>;
                        stream.set_unit(0_usize, 1_f32) => Outcome;
                        stream.set_smoothing(Smoothing::CHANGES) => Outcome;
                    }
                    Ok(())
                }
                assert!(matches!($function(&[], &mut &[][..], &mut &[][..]), Err(Error::Damaged(_))));
            )*};
        }
        models!(floats: Model<'a>, integers: Int8Model<'a>);

        fn others<'a>(storage: &'a mut [u8], signal: &Signal) -> Outcome {
            signatures! {
                Frame::new => fn(PixelFormat, usize, usize) -> Frame;
                Resizer::new => fn(Frame, Shape, Resize, &'a mut [u8]) -> Outcome<Resizer<'a>>;
                Resizer::take_frame => for<'b> fn(&'b mut Resizer<'a>, &[u8]) -> Outcome<Image<'b>>;
                Resizer::take_row => for<'b> fn(&'b mut Resizer<'a>, usize, &[u8]) -> Outcome<Option<Image<'b>>>;
                Watcher::new => fn(&WatcherOptions, &'a mut [u8]) -> Outcome<Watcher<'a>>;
                Watcher::resume => fn(&WatcherOptions, &'a mut [u8], &[u8]) -> Outcome<Watcher<'a>>;
                Watcher::watch => fn(&mut Watcher<'a>, Image) -> Outcome<Option<Assessment>>;
                Watcher::save => for<'b> fn(&'b mut Watcher<'a>) -> &'b [u8];
            }
            let mut windows = Windows::<f32>::new(signal, storage)?;
            signatures! {
                windows.push(&mut &[0_i16][..])? => bool;
                windows.image()? => Image;
            }
            Ok(())
        }

        // Firmware sizes its memory at compile time.
        const SIGNAL: Signal = Signal::new(50.0, 3, 64, 16);
        const {
            signatures! {
                [Windows::<f32>::state_bytes(&SIGNAL), Resizer::storage_bytes(SIGNAL.shape())] => [usize; 2];
                WatcherOptions::new(SIGNAL.shape()).storage_bytes() => Outcome<usize>;
            }
        }
        use PixelFormat::*;
        signatures!([Grey, Rgb888, Bgr888, Rgb565Le, Rgb565Be, Yuyv, Uyvy] => [PixelFormat; 7];);
        fields!(Assessment: novelty: f32, unknown: bool);
        fields!(ChannelScale: scale: f32, offset: f32);
        fields!(Event: class: usize, novelty: Option<f32>, unknown: bool);
        fields!(Hop: prediction: Option<Prediction>, novelty: Option<f32>, unknown: bool,
            event: Option<Event>);
        fields!(Signal: rate: f32, channels: usize, span: usize, hop: usize);
        traits!(Assessment, ChannelScale, Event, Hop, Signal, Smoothing, Frame, PixelFormat: Copy);
        traits!(Resizer, Watcher, Windows<f32>, Stream<Model>, Stream<Int8Model>: Sized);
        assert!(matches!(others(&mut [], &SIGNAL), Err(Error::Storage { .. })));
    }

    /// The docs name these, and run the example `train_and_export`.
    #[test]
    fn the_host_keeps_its_items() {
        use stmg_host::data::Dataset;
        use stmg_host::*;

        signatures! {
                    Trainer::open => fn(&Trainer, PathBuf) -> Result<TrainingData>;
                    Trainer::train => fn(&Trainer, TrainingData) -> Result<Trained>;
                    Model::export => fn(&Model, PathBuf, &ExportOptions) -> Result<Exported>;
                    Runner::predict => fn(&Runner<'static>, &Dataset) -> Result<Vec<Answer>>;
                    Runner::extract => fn(&Runner<'static>, &Dataset, PathBuf) -> Result<()>;
                    Runner::report => fn(&Runner<'static>, &Dataset, Option<&Dataset>) -> Result<Report>;
                    [Format::Int8, Format::C, Format::Onnx, Format::Library] => [Format; 4];
                    Event::Line("") => Event;
        Model::save => fn(&Model, PathBuf) -> Result<()>;
                }
        fields!(Trained: model: Model, estimate: Option<Estimate>, warnings: Vec<String>);
        fields!(RunOptions: exact: bool);
        fields!(Estimate: accuracy: f64);
        fields!(ExportOptions: format: Format);
        fields!(Exported: warnings: Vec<String>);
        traits!(Trainer, ExportOptions: Default);
        traits!(Monitor: Clone);

        let (mut trainer, monitor) = (Trainer::default(), Monitor::new(|_: Event| {}));
        (trainer.recipe, trainer.options.monitor) = (RecipeSource::Auto, monitor.clone());
        (trainer.budget.flash, trainer.budget.ram) = (Some(64_usize << 10), Some(32_usize << 10));
        monitor.cancel();
        let folder = crate::support::Folder::with_cifar();
        let trained = trainer.open(folder.path("cifar")).and_then(|data| trainer.train(data));
        assert!(matches!(trained, Err(Error::Cancelled)));
    }
}
