//! `NAME.c` and its tables: the way from one sample's bytes to its scores.

use stmg_core::{Int8Model, Stage};

use super::memory::Memory;
use super::ops::{self, suffix};
use super::plan::StagePlan;
use super::tables::{Arrays, StageTables};
use super::template::Context;
use super::{hidden, novelty};
use stmg_core::internal::{Node, Tree};

const SHARED: [&str; 7] = [
    include_str!("c/lanes.c"),
    "#include \"{{name}}_tables.h\"\n",
    include_str!("c/product.c"),
    include_str!("c/bits.c"),
    include_str!("c/scalars.c"),
    include_str!("c/memory.c"),
    include_str!("c/hidden.c"),
];
/// In these, `_$` ends each name of the stage, and gives way to its number.
const EACH_STAGE: [&str; 6] = [
    include_str!("c/stage/patches.c"),
    include_str!("c/stage/outputs.c"),
    include_str!("c/stage/cells.c"),
    include_str!("c/stage/features.c"),
    include_str!("c/stage/link.c"),
    include_str!("c/stage/advance.c"),
];
const HEADS: [&str; 3] =
    [include_str!("c/levels.c"), include_str!("c/classify.c"), include_str!("c/novelty.c")];

pub(super) struct Inference {
    pub code: String,
    pub table_bytes: usize,
    pub scratch_bytes: usize,
}

impl Inference {
    /// Also gives `context` the sizes and the tables.
    pub fn of(model: &Int8Model, stream_bytes: usize, context: &mut Context) -> Self {
        let (architecture, mut weights) = (model.architecture(), model.weights());
        let (classes, linear) = (architecture.classes(), weights.linear);
        let mirror_vote = model.mirror_vote() && classes > 0;
        let mut plans = StagePlan::all(model, mirror_vote);
        let head = model.novelty_head();
        let memory = Memory::plan(&mut plans, model, mirror_vote);
        let stages: Vec<StageTables> = (plans.iter())
            .map(|&plan| StageTables {
                plan,
                tables: weights.take(&plan.geometry),
                classes: weights.classes(),
            })
            .collect();

        context.extend([("mirror", mirror_vote), ("levels", architecture.has_levels())]);
        context.extend([("novelty", head.is_some())]);
        context.extend(shared_flags(&plans, architecture.has_levels() || head.is_some()));
        let is_long = |it: &StageTables| it.plan.largest_spread(it.epsilons()[0]) > u32::MAX.into();
        let has_long_spread = stages.iter().any(|it| it.plan.has_contrast() && is_long(it));
        context.set("any_long_spread", has_long_spread);
        context.set("any_packed", stages.iter().any(StageTables::is_packed));
        let is_plain = |it: &StageTables| !it.is_packed() || it.plan.links();
        context.set("any_plain", stages.iter().any(is_plain) || model.hidden_head().is_some());
        let mut arrays = Arrays::default();
        head.iter().for_each(|head| novelty::describe(head, &mut arrays, context));
        hidden::describe(model, &mut arrays, context);
        if context.has("any_root") {
            arrays.add_roots();
        }
        if context.has("any_tanh") {
            arrays.add_tanh();
        }
        for (stage, values) in stages.iter().zip(model.requantisations()) {
            arrays.add_stage(stage);
            let own =
                values.multipliers.as_flattened().iter().take(stage.plan.geometry.stage.projection);
            let name = format!("multiplier_{}", stage.plan.index + 1);
            arrays.add(&name, 2, own.map(|&half| i16::from_le_bytes(half).into()));
        }
        for (name, words) in [("class_bias", linear.bias), ("level_weights", linear.level_weights)]
        {
            arrays.add(name, 4, words.iter().map(|&word| i32::from_le_bytes(word).into()));
        }

        let held = model.held_feature_bytes();
        let [scratch_bytes, least_scratch_bytes] = memory.scratch_bytes().map(|it| it + held);
        let indices = plans.iter().map(StagePlan::farthest_index);
        let indices = indices.chain([
            arrays.largest,
            stream_bytes,
            least_scratch_bytes,
            architecture.features(),
            architecture.input().values(),
        ]);
        context.extend([
            ("HELD_BYTES", held),
            ("LEVEL_FEATURES", architecture.level_features()),
            ("SCRATCH_BYTES", scratch_bytes),
            ("LEAST_SCRATCH_BYTES", least_scratch_bytes),
            ("LARGEST_INDEX", indices.max().unwrap_or(0)),
            ("SCORE_SHIFT", linear.score_shift as usize + usize::from(mirror_vote)),
        ]);
        context.set("SCORE_SCALE", format!("{:?}f", model.score_scale()));
        let tree = architecture.tree();
        let roots = (0..tree.nodes().len()).filter(|&at| tree.starts_branch(at));
        context.set("BRANCHES", Vec::from_iter(roots.map(|at| suffix(tree, at))));
        context.set("FIELDS", memory.declarations());
        context.set("TABLES", arrays.text.trim_end());
        Self { code: code(tree, &stages, context), table_bytes: arrays.bytes, scratch_bytes }
    }
}

/// Which of the parts that stages share are needed.
fn shared_flags(plans: &[StagePlan], heads_take_roots: bool) -> [(&'static str, bool); 8] {
    let any = |is_so: fn(&StagePlan) -> bool| plans.iter().any(is_so);
    let any_stage = |is_so: fn(&Stage) -> bool| plans.iter().any(|it| is_so(&it.geometry.stage));
    let (contrast, square_root) = (any(StagePlan::has_contrast), any_stage(|it| it.square_root));
    let unit_length = any_stage(|it| it.unit_length);
    [
        ("any_contrast", contrast),
        ("any_square_root", square_root),
        ("any_root", contrast || square_root),
        ("any_unit_length", unit_length),
        ("any_long_root", unit_length || heads_take_roots),
        ("any_tanh", any(StagePlan::saturates)),
        ("any_large_cells", any(|it| !it.has_small_cells())),
        ("any_chunks", any(|it| it.chunk().or(it.link_chunk()).is_some())),
    ]
}

/// An op calls the one after it, so the last comes first.
fn code(tree: &Tree, stages: &[StageTables], context: &Context) -> String {
    let mut code = context.render(&SHARED.join("\n"));
    for (at, &node) in tree.nodes().iter().enumerate().rev() {
        let (mut context, own) = (context.clone(), suffix(tree, at));
        context.set("NEXT", suffix(tree, at + 1));
        context.set("first", tree.starts_branch(at));
        let (title, (template, constants)) = match node {
            Node::Stage(index) => {
                let stage = &stages[usize::from(index)];
                context.extend(stage.plan.flags());
                context.set("packed", stage.is_packed());
                (
                    format!("Stage {own}"),
                    (EACH_STAGE.join("\n"), stage.plan.constants(stage.epsilons())),
                )
            }
            Node::Op(op) => (format!("Op {}", at + 1), ops::template(op, tree.input_of(at))),
        };
        code += &format!("\n/* ---- {title} ---- */\n\n");
        code.extend(
            constants.iter().map(|(name, value)| format!("#define {name}_{own} {value}\n")),
        );
        code += &context.render(&format!("\n{template}")).replace("_$", &format!("_{own}"));
    }
    code + &context.render(&format!("\n{}", HEADS.join("\n")))
}
