//! The public Rust items of each release, with their signatures and traits.
//!
//! `core` and `host` are of the release at 79ca05f. Add to this file at each release, and change
//! nothing.

use std::fmt::{Debug, Display};
use std::ops::{DerefMut, Range};
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::path::{Path, PathBuf};
use std::str::FromStr;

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

    fn functions<'a>(bytes: &'a [u8], floats: &'a [f32], storage: &'a mut [u8]) -> Outcome {
        signatures! {
            Image::new => fn(&'a [u8], Shape, Layout) -> Outcome<Image<'a>>;
            Image::with_row_stride => fn(&'a [f32], Shape, Layout, usize) -> Outcome<Image<'a>>;
            Prediction::from_scores => fn(&[f32]) -> Prediction;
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
            Storage::with_len => fn(usize) -> Outcome<Storage<8>>;
            [Pixels::from(bytes), Pixels::from(floats)] => [Pixels<'a>; 2];
            Backend::available().next() => Option<Backend>;
        }
        let (float, int8) = (Model::parse(bytes), Int8Model::parse(bytes));
        let mut learner = Learner::new(&LearnerOptions::new(Shape::new(12, 12, 1), 2), storage)?;
        signatures! {
            float?.class_names().next() => Option<&'a str>;
            int8?.class_names().next() => Option<&'a str>;
            int8?.feature_scales().next() => Option<f32>;
            learner.write_model(["a", "b"], &mut [])? => &[u8];
        }
        Ok(())
    }

    /// Firmware calls these at compile time.
    const fn constant(image: Image, models: (Model, Int8Model), learner: &Learner, on: Backend) {
        let (float, int8) = (models.0.with_backend(on), models.1.with_backend(on));
        let (shape, stage) = (Shape::new(8, 8, 1), Stage::new(3, 8));
        let (options, of) = (LearnerOptions::new(shape, 2), float.architecture());
        signatures! {
            [image.mirrored().shape(), of.input()] => [Shape; 2];
            [float.mirror_vote(), int8.mirror_vote()] => [bool; 2];
            [float.resize(), int8.resize()] => [Resize; 2];
            [float.scratch_bytes(), int8.scratch_bytes(), shape.values()] => [usize; 3];
            [int8.input_scale(), int8.input_offset(), int8.score_scale()] => [f32; 3];
            [of, int8.architecture()] => [&Architecture; 2];
            [Architecture::new(shape, &[stage], 2), options.architecture()] => [Outcome<Architecture>; 2];
            [of.classes(), of.features(), of.scratch_bytes(), of.int8_scratch_bytes()] => [usize; 4];
            (of.stages(), of.multiply_adds()) => (&[Stage], u64);
            [stage.outputs(), stage.features()] => [usize; 2];
            [options.storage_bytes(), options.state_bytes(), options.model_bytes(0)] => [Outcome<usize>; 3];
            [learner.unlabelled_samples(), learner.labelled_samples()] => [u32; 2];
            (learner.options(), on.name()) => (&LearnerOptions, &'static str);
        }
    }

    #[test]
    fn keeps_its_items() {
        let shape = Shape { height: 1, width: 2, channels: 3 };
        signatures! {
            constant => fn(Image, (Model, Int8Model), &Learner, Backend);
            [Layout::Interleaved, Layout::Planar] => [Layout; 2];
            [Pixels::U8(&[]), Pixels::F32(&[])] => [Pixels; 2];
            [
                Error::Storage { needed: 0_usize, given: 0_usize },
                Error::Length { buffer: "", expected: 0_usize, given: 0_usize },
                Error::Shape { expected: shape, given: shape },
                Error::Setting { name: "", rule: "" },
                Error::Damaged(""),
                Error::NewerFormat(0_u16),
                Error::WrongPrecision,
                Error::NoClassifier,
                Error::NotFinite,
                Error::DamagedState(""),
                Error::OutOfOrder(""),
            ] => [Error; 11];
        }
        fields!(Prediction: class: usize, confidence: f32);
        fields!(LearnerOptions: input: Shape, classes: usize, patch: usize, stride: usize,
            filters: usize, grid: [usize; 2], batch: usize, batches_per_sample: usize, rate: f32,
            threshold: f32, ridge: f32, seed: u32);
        fields!(Stage: patch: usize, stride: usize, padding: usize, contrast_epsilon: Option<f32>,
            keep_contrast: bool, filters: usize, sign_split: bool, activation: Activation,
            unit_length: bool, pool: Pool, window: usize, grid: [usize; 2], square_root: bool,
            smoothing: usize, projection: usize);
        traits!(Image, Pixels, Model, Int8Model: Copy + UnwindSafe + RefUnwindSafe);
        traits!(Prediction, LearnerOptions, Architecture, Stage: Copy + PartialEq);
        traits!(Activation, Pool, Resize, Backend: Copy + Eq + Default);
        traits!(Shape, Backend: Copy + Eq + Display);
        traits!(Layout: Copy + Eq);
        traits!(Error: Copy + Eq + std::error::Error);
        traits!(Storage<8>: Clone + Default + DerefMut<Target = [u8]>);
        traits!(Learner: RefUnwindSafe);

        use Activation::*;
        assert_eq!([Relu, Sigmoid, Tanh, SoftAbs, SquaredRelu].map(|it| it as u8), [0, 1, 2, 3, 4]);
        assert_eq!([Resize::None, Resize::Crop, Resize::Stretch].map(|it| it as u8), [0, 1, 2]);
        assert_eq!([Pool::Sum, Pool::Max].map(|it| it as u8), [0, 1]);
        assert!(matches!(functions(&[], &[], &mut []), Err(Error::Storage { .. })));
    }
}

mod host {
    use stmg_host::data::{self, Dataset, Images, Labels, OpenOptions, Pixels, Splits};
    use stmg_host::{Architecture, Backend, ClassResult, Error, Evaluation, Model, Recipe};
    use stmg_host::{Resize, Result, RunOptions, Runner, Shape, TrainOptions, train};

    use super::*;

    #[test]
    fn keeps_its_items() {
        signatures! {
            train => fn(&Dataset, &Recipe, &TrainOptions) -> Result<Model, Error>;
            data::open => fn(&Path, &OpenOptions) -> Result<Splits>;
            data::open_test => fn(&Path, &OpenOptions) -> Result<Dataset>;
            OpenOptions::like => fn(OpenOptions, &Dataset) -> OpenOptions;
            OpenOptions::for_model => fn(OpenOptions, &Model) -> OpenOptions;
            Dataset::in_memory => fn(&str, Images, Option<Labels>) -> Result<Dataset>;
            Dataset::path => fn(&Dataset) -> &Path;
            Dataset::shape => fn(&Dataset) -> Shape;
            Dataset::len => fn(&Dataset) -> usize;
            Dataset::is_empty => fn(&Dataset) -> bool;
            Dataset::labels => fn(&Dataset) -> Option<&Labels>;
            Dataset::read => fn(&Dataset, Range<usize>) -> Result<Images>;
            Dataset::sample_name => fn(&Dataset, usize) -> String;
            Dataset::resize => fn(&Dataset) -> Resize;
            Images::new => fn(Shape, Pixels) -> Result<Images>;
            Images::shape => fn(&Images) -> Shape;
            Images::len => fn(&Images) -> usize;
            Images::is_empty => fn(&Images) -> bool;
            Images::pixels => fn(&Images) -> &Pixels;
            Pixels::U8 => fn(Vec<u8>) -> Pixels;
            Pixels::F32 => fn(Vec<f32>) -> Pixels;
            Labels::new => fn(Vec<String>, Vec<u32>) -> Result<Labels>;
            Labels::classes => fn(&Labels) -> &[String];
            Labels::indices => fn(&Labels) -> &[u32];
            Recipe::preset => fn(&str) -> Result<Recipe>;
            Recipe::open => fn(PathBuf) -> Result<Recipe>;
            Model::open => fn(&'static str) -> Result<Model>;
            Model::from_bytes => fn(&[u8]) -> Result<Model>;
            Model::save => fn(&Model, PathBuf) -> Result<()>;
            Model::bytes => fn(&Model) -> &[u8];
            Model::architecture => fn(&Model) -> &Architecture;
            Model::class_names => fn(&Model) -> &[String];
            Model::resize => fn(&Model) -> Resize;
            Model::to_int8 => fn(&Model) -> Result<Model>;
            Model::runner => for<'a> fn(&'a Model, &RunOptions) -> Result<Runner<'a>>;
            Runner::features => fn(&Runner<'static>, &Images) -> Result<Vec<f32>>;
            Runner::scores => fn(&Runner<'static>, &Images) -> Result<Vec<f32>>;
            Runner::evaluate => fn(&Runner<'static>, &Dataset) -> Result<Evaluation>;
            ClassResult::accuracy => fn(&ClassResult) -> Option<f64>;
        }
        fields!(Splits: train: Dataset, test: Option<Dataset>);
        fields!(OpenOptions: labels: Option<PathBuf>, label_column: Option<String>,
            size: Option<(usize, usize)>, largest_side: Option<usize>, resize: Option<Resize>,
            fit: Option<(Shape, Resize)>);
        fields!(RunOptions: backend: Backend, exact: bool, show_progress: bool);
        fields!(TrainOptions: seed: u64, unlabelled: Option<Dataset>, flagged: Option<Vec<bool>>,
            from: Option<Model>, run: RunOptions);
        fields!(Evaluation: accuracy: f64, classes: Vec<ClassResult>);
        fields!(ClassResult: name: String, images: usize, correct: usize);
        traits!(Dataset, Splits: Clone);
        traits!(Model, Images, Labels, Recipe, Evaluation: Clone + UnwindSafe + RefUnwindSafe);
        traits!(Images, Pixels, Evaluation: Clone + PartialEq);
        traits!(Labels, ClassResult: Clone + Eq);
        traits!(OpenOptions, TrainOptions: Clone + Default);
        traits!(RunOptions: Copy + Default);
        traits!(Runner: UnwindSafe + RefUnwindSafe);
        traits!(Recipe: PartialEq + Display + FromStr<Err = Error>);
        traits!(Recipe: serde::Serialize + serde::de::DeserializeOwned);
        traits!(Error: std::error::Error + From<stmg_core::Error>);

        let subject = |error| match error {
            Error::File { path, cause, .. } => (path, cause),
            Error::Setting { name, cause, .. } => (PathBuf::from(name), cause),
            other => panic!("{other}"),
        };
        assert_eq!(subject(Model::open("absent.stmg").unwrap_err()).0, Path::new("absent.stmg"));
        assert_eq!(subject(Recipe::preset("absent").unwrap_err()).0, Path::new("preset"));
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
        fields!(Signal: rate: f32, channels: usize, span: usize, hop: usize, log_mel: Option<LogMel>);
        fields!(Smoothing: rise_db: u32, quiet_db: u32, hold: u32, lead: f32,
            background: Option<usize>);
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
        }
        fields!(Trained: model: Model, estimate: Option<Estimate>, warnings: Vec<String>);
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
