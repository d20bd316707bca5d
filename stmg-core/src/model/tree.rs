//! The ops that make a sample's features, and what each one reads.

use crate::error::require;
use crate::ops::convolution::geometry::{Geometry, check_map};
use crate::ops::list::Op;
use crate::{Error, Shape, Stage};

/// The most stages in a model.
pub const MAX_STAGES: usize = 8;
const MAX_OPS: usize = 12;
/// Whether there may be more than one branch of stages. A chip pays for that only if it asks to.
pub(crate) const HAS_TREES: bool = cfg!(any(feature = "trees", not(target_os = "none")));

/// One op of a tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Node {
    /// The convolution with this index among the stages.
    Stage(u8),
    /// Any other.
    Op(Op),
}

/// Branches that start at the input, one after the other. Each op reads the one before it, until a
/// stage with no projection ends its branch. They meet only in the sinks that read their features,
/// so no row has to wait for another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tree {
    input: Shape,
    stages: [Stage; MAX_STAGES],
    nodes: [Node; MAX_OPS],
    stage_count: u8,
    count: u8,
}

impl Tree {
    /// One with no op yet.
    pub const fn new(input: Shape) -> Self {
        let (stages, nodes) = ([Stage::BLANK; MAX_STAGES], [Node::Stage(0); MAX_OPS]);
        Self { input, stages, nodes, stage_count: 0, count: 0 }
    }

    /// Adds a stage, if it fits what it would read.
    pub const fn push_stage<const EXPLAINS: bool>(&mut self, stage: Stage) -> Result<(), Error> {
        require!(EXPLAINS => self.stages().len() < MAX_STAGES && self.nodes().len() < MAX_OPS, "stages", "must number 1 to 8");
        if let Err(error) = Geometry::checked::<EXPLAINS>(self.next_input(), stage) {
            return Err(error);
        }
        self.stages[self.stage_count as usize] = stage;
        self.nodes[self.count as usize] = Node::Stage(self.stage_count);
        (self.stage_count, self.count) = (self.stage_count + 1, self.count + 1);
        Ok(())
    }

    /// Adds another op, likewise.
    pub const fn push<const EXPLAINS: bool>(&mut self, op: Op) -> Result<(), Error> {
        require!(EXPLAINS => self.nodes().len() < MAX_OPS, "ops", "must number at most 12");
        let input = self.next_input();
        if let Err(error) = check_map::<EXPLAINS>(input) {
            return Err(error);
        } else if let Err(error) = op.check::<EXPLAINS>(input) {
            return Err(error);
        }
        self.nodes[self.count as usize] = Node::Op(op);
        self.count += 1;
        Ok(())
    }

    /// The size of a sample.
    pub const fn input(&self) -> Shape {
        self.input
    }

    /// The stages, in the order that they run.
    #[inline(never)]
    pub const fn stages(&self) -> &[Stage] {
        self.stages.split_at(self.stage_count as usize).0
    }

    /// Every op, in that order.
    #[inline(never)]
    pub const fn nodes(&self) -> &[Node] {
        self.nodes.split_at(self.count as usize).0
    }

    /// Whether op `at` reads the input, and not the op before it. `at` may be one past the last.
    pub const fn starts_branch(&self, at: usize) -> bool {
        at == 0 || HAS_TREES && self.ends_branch(at - 1)
    }

    /// Whether no op reads op `at`.
    pub(crate) const fn ends_branch(&self, at: usize) -> bool {
        matches!(self.node(at), Node::Stage(index) if self.stages[index as usize].projection == 0)
    }

    /// Op `at`.
    #[inline(always)]
    pub(crate) const fn node(&self, at: usize) -> Node {
        if HAS_TREES { self.nodes[at] } else { Node::Stage(at as u8) }
    }

    /// Whether it is one branch of stages alone, which is all that a file before version 3 holds.
    pub fn is_plain(&self) -> bool {
        self.count == self.stage_count && !(1..self.nodes().len()).any(|at| self.starts_branch(at))
    }

    /// The map that op `at` reads. `at` may be one past the last.
    pub const fn input_of(&self, at: usize) -> Shape {
        // A loop, since a chip's stack has no room for a geometry at each depth.
        let (mut map, mut before) = (self.input, 0);
        while before < at {
            map = match self.node(before) {
                _ if self.starts_branch(before + 1) => self.input,
                Node::Stage(index) => self.geometry_on(map, index as usize).output(),
                Node::Op(op) => op.output(map),
            };
            before += 1;
        }
        map
    }

    /// The map that one more op would read.
    pub const fn next_input(&self) -> Shape {
        self.input_of(self.count as usize)
    }

    /// The place of stage `index` among the ops.
    pub const fn place_of(&self, index: usize) -> usize {
        let mut at = index;
        while HAS_TREES && !matches!(self.nodes[at], Node::Stage(own) if own as usize == index) {
            at += 1;
        }
        at
    }

    /// Whether stage `index` reads the input's values, with no stage between.
    pub const fn reads_pixels(&self, index: usize) -> bool {
        index == 0 || self.stages[index - 1].projection == 0
    }

    /// The sizes of stage `index`.
    #[inline(never)]
    pub const fn geometry(&self, index: usize) -> Geometry {
        self.geometry_on(self.input_of(self.place_of(index)), index)
    }

    const fn geometry_on(&self, map: Shape, index: usize) -> Geometry {
        Geometry::of_checked(map, &self.stages[index])
    }

    /// The sizes of each stage.
    pub fn geometries(&self) -> impl Iterator<Item = Geometry> {
        (0..self.stages().len()).map(|index| self.geometry(index))
    }

    /// Each op that is no stage, with its place and the index of the stage that it leads to.
    pub fn others(&self) -> impl Iterator<Item = (usize, usize, Op)> {
        let others = self.nodes().iter().enumerate().filter_map(|(at, node)| match node {
            Node::Op(op) => Some((at, *op)),
            Node::Stage(_) => None,
        });
        others.enumerate().map(|(before, (at, op))| (at, at - before, op))
    }

    /// Those of them that lead to this stage, each with its place.
    pub fn ops_before(&self, stage: usize) -> impl Iterator<Item = (usize, Op)> {
        self.others().filter(move |&(_, next, _)| next == stage).map(|(at, _, op)| (at, op))
    }

    /// The multiply-adds of op `at`, for one sample.
    pub const fn multiply_adds(&self, at: usize) -> u64 {
        match self.node(at) {
            Node::Stage(index) => self.geometry(index as usize).multiply_adds(),
            Node::Op(op) => op.multiply_adds(self.input_of(at)),
        }
    }
}
