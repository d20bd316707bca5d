//! `stmg inspect`.

use std::fs::File;
use std::io::Read;

use clap::Args;
use itertools::Itertools;
use serde_json::{Value, json};
use stmg_base::text::{printable, table};
use stmg_core::internal::{Geometry, Node, Tree};
use stmg_core::{Activation, Axis, Pool, Shape, Stage};
use stmg_data::Dataset;

use super::data_args::DataArgs;
use super::reply::spelled;
use super::settings::with_flags;
use super::{Reply, Setup};
use crate::{Model, Result, Trainer};

#[derive(Args)]
#[command(mut_arg("data", |data| data.value_name("MODEL|DATA").help("A model file, or data as `train` takes it")))]
pub(super) struct Inspect {
    #[command(flatten)]
    input: DataArgs,
}

impl Inspect {
    pub fn run(self, setup: &Setup) -> Result<Reply> {
        let (path, mut signature) = (&self.input.data, [0; 4]);
        let is_signed = path.is_file()
            && File::open(path).and_then(|mut file| file.read_exact(&mut signature)).is_ok()
            && signature == *b"STMG";
        match is_signed || path.extension().is_some_and(|it| it == "stmg") && !path.is_dir() {
            true => self.of_model(),
            false => self.of_data(setup),
        }
    }

    fn of_data(&self, setup: &Setup) -> Result<Reply> {
        let mut trainer = Trainer::default();
        trainer.data = self.input.options(setup);
        let data = trainer.open(&self.input.data)?;
        let splits = || [&data.train].into_iter().chain(&data.test).chain(&data.unlabelled);
        let lines = spelled(&Vec::from_iter(splits().flat_map(Dataset::remarks)));
        let text = lines.iter().map(|line| printable(line)).join("\n");
        let mut json = json!({"splits": Vec::from_iter(splits().map(Dataset::interpretation))});
        spell_flags(&mut json);
        let warnings = splits().flat_map(Dataset::warnings).cloned().collect();
        Ok(Reply::new(text, json).with_warnings(warnings))
    }

    fn of_model(&self) -> Result<Reply> {
        let model = Model::open(&self.input.data)?;
        let (architecture, header) = (model.architecture(), model.header());
        let (multiply_adds, own) = (model.multiply_adds(), model.footprint());
        let precision = if model.is_int8() { "int8" } else { "f32" };
        let forms = [("f32", (!model.is_int8()).then_some(own)), ("int8", model.int8_footprint())];
        let forms = forms.into_iter().filter_map(|(name, footprint)| Some((name, footprint?)));

        let classes = match model.class_names() {
            [] if !model.value_names().is_empty() => format!(
                "none: it gives the values {}",
                stmg_base::text::printable(&model.value_names().join(", "))
            ),
            [] if !model.object_names().is_empty() => format!(
                "none: it finds the objects {}",
                printable(&model.object_names().join(", "))
            ),
            [] => "none: the model has no classifier".into(),
            names => format!("{}: {}", names.len(), printable(&names.join(", "))),
        };
        let stages = table(
            &["Stage", "Input", "Patch", "Filters", "Cells", "Grid", "Features", "Multiply-adds"],
            architecture.geometries().enumerate().map(stage_row),
        );
        let (tree, options) = (architecture.tree(), architecture.stages().iter().enumerate());
        let options = options.map(|(at, stage)| {
            let is_beside = at > 0 && tree.reads_pixels(at);
            let before = is_beside.then(|| "from the input".into()).into_iter();
            let ops = tree.ops_before(at).map(|(_, op)| op.to_string());
            format!("Stage {}: {}\n", at + 1, before.chain(ops).chain([describe(stage)]).join(", "))
        });
        let hidden = model.hidden_widths();
        let head = format!("Hidden head: layers of {hidden:?} channels\n");
        let options = options.chain((!hidden.is_empty()).then_some(head));
        let memory = forms.clone().map(|(name, it)| {
            let sizes = [it.flash_bytes, it.ram_bytes(), it.scratch_bytes, it.input_bytes];
            [name.into()].into_iter().chain(sizes.map(|size| size.to_string())).collect()
        });
        let text = format!(
            "An {} model of {} inputs\n\n{stages}\n{}\n\
             Classes: {classes}\nFeatures: {}\nMultiply-adds: {multiply_adds} an image{}\n\n{}",
            precision,
            architecture.input(),
            options.collect::<String>(),
            architecture.features(),
            if header.mirror_vote { ", with its mirror image" } else { "" },
            table(&["Bytes", "Flash", "RAM", "of which scratch", "and one image"], memory),
        );

        let mut json = json!({
            "precision": precision,
            "input": sides(architecture.input()),
            "stages": architecture.geometries().map(stage_json).collect::<Vec<_>>(),
            "ops": Vec::from_iter((0..tree.nodes().len()).map(|at| op_json(tree, at))),
            "classes": model.class_names(),
            "values": model.value_names(),
            "objects": model.object_names(),
            "features": architecture.features(),
            "levels": architecture.has_levels(),
            "hidden": hidden,
            "mirror_vote": header.mirror_vote,
            "multiply_adds": multiply_adds,
            "file_bytes": model.bytes().len(),
            "flash_bytes": own.flash_bytes,
            "ram_bytes": own.ram_bytes(),
        });
        for (name, it) in forms {
            json[name] = json!({
                "flash_bytes": it.flash_bytes,
                "ram_bytes": it.ram_bytes(),
                "scratch_bytes": it.scratch_bytes,
            });
        }
        json["recipe"] = model.recipe_text().into();
        let mut reply = Reply::new(text + "\n", json);
        super::cost::add_cost(&mut reply, &model);
        super::signal::add_signal(&mut reply, &model);
        super::novelty::add_head(&mut reply, &model);
        Ok(reply)
    }
}

fn spell_flags(json: &mut Value) {
    match json {
        Value::String(text) => *text = with_flags(text),
        Value::Array(values) => values.iter_mut().for_each(spell_flags),
        Value::Object(values) => values.values_mut().for_each(spell_flags),
        _ => {}
    }
}

fn activation(stage: &Stage) -> &'static str {
    match stage.activation {
        Activation::Sigmoid => "sigmoid",
        Activation::HardSigmoid => "hard-sigmoid",
        Activation::Tanh => "tanh",
        Activation::SoftAbs => "soft-abs",
        Activation::SquaredRelu => "squared-relu",
        _ => "relu",
    }
}

fn pool(stage: &Stage) -> &'static str {
    if stage.pool == Pool::Max { "max" } else { "sum" }
}

fn sides(shape: Shape) -> [usize; 3] {
    [shape.height, shape.width, shape.channels]
}

fn pair([rows, columns]: [usize; 2]) -> String {
    format!("{rows} × {columns}")
}

fn stage_row((index, geometry): (usize, Geometry)) -> Vec<String> {
    let stage = &geometry.stage;
    vec![
        (index + 1).to_string(),
        geometry.input.to_string(),
        pair(geometry.axes.map(|axis| axis.patch)),
        stage.filters.to_string(),
        pair(geometry.cells),
        pair(stage.grid),
        stage.features().to_string(),
        geometry.multiply_adds().to_string(),
    ]
}

/// The stage's steps that its row of the table leaves out, in the order that they run.
fn describe(stage: &Stage) -> String {
    let along_axes = |name: &str, usual: usize, setting: fn(Axis) -> usize| {
        let sides = stage.axes.map(setting);
        let value = if sides[0] == sides[1] { sides[0].to_string() } else { pair(sides) };
        (sides != [usual; 2], format!("{name} {value}"))
    };
    let steps = [
        along_axes("padding", 0, |axis| axis.padding),
        along_axes("stride", 1, |axis| axis.stride),
        along_axes("dilation", 1, |axis| axis.dilation),
        (stage.contrast_epsilon.is_some(), "contrast normalisation".into()),
        (stage.sign_split, "sign split".into()),
        (true, activation(stage).into()),
        (stage.keep_contrast, "kept contrast".into()),
        (stage.unit_length, "unit length".into()),
        (true, format!("{} pooling", pool(stage))),
        (stage.smoothing > 0, format!("smoothing {}", stage.smoothing)),
        (stage.square_root, "square root".into()),
        (stage.projection > 0, format!("projection to {}", stage.projection)),
    ];
    steps.into_iter().filter_map(|(taken, step)| taken.then_some(step)).join(", ")
}

fn op_json(tree: &Tree, at: usize) -> Value {
    json!({
        "op": match tree.nodes()[at] {
            Node::Stage(index) => format!("stage {}", index + 1),
            Node::Op(op) => op.to_string(),
        },
        "source": (!tree.starts_branch(at)).then(|| at - 1),
        "input": sides(tree.input_of(at)),
        "multiply_adds": tree.multiply_adds(at),
    })
}

fn stage_json(geometry: Geometry) -> Value {
    let stage = &geometry.stage;
    json!({
        "input": sides(geometry.input),
        "patch": stage.axes[0].patch,
        "stride": stage.axes[0].stride,
        "padding": stage.axes[0].padding,
        "dilation": stage.axes[0].dilation,
        "axes": stage.axes.map(|Axis { patch, stride, padding, dilation, window, .. }| json!({
            "patch": patch,
            "stride": stride,
            "padding": padding,
            "dilation": dilation,
            "window": window,
        })),
        "contrast_epsilon": stage.contrast_epsilon,
        "keep_contrast": stage.keep_contrast,
        "filters": stage.filters,
        "sign_split": stage.sign_split,
        "activation": activation(stage),
        "unit_length": stage.unit_length,
        "pool": pool(stage),
        "window": stage.axes[0].window,
        "grid": stage.grid,
        "square_root": stage.square_root,
        "smoothing": stage.smoothing,
        "projection": stage.projection,
        "features": stage.features(),
        "multiply_adds": geometry.multiply_adds(),
    })
}
