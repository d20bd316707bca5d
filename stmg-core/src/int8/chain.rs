//! Passing a row from op to op, as far down its branch as it goes.

use bytemuck::cast_slice_mut;

use super::parts;
use super::sink::Sink;
use crate::Shape;
use crate::model::plan::int8_op_buffers;
use crate::model::tree::{HAS_TREES, Node, Tree};
use crate::ops::convolution::int8::link;
use crate::ops::convolution::int8::run::Run;
use crate::ops::convolution::int8::strip::Work;
use crate::ops::list::Op;
use crate::simd::ints::Ints;

/// The ops from `at` on, part of the way through a sample.
pub(super) struct Chain<'r, 'a> {
    pub tree: &'r Tree,
    pub at: usize,
    pub stages: &'r mut [Run<'a>],
    /// That of the other ops. It starts as zeros.
    pub memory: &'r mut [i32],
}

enum Running<'r, 'a> {
    Stage(&'r mut Run<'a>),
    /// With its input's shape, its row of that, and the number of the row followed by its own words.
    Op(Op, Shape, &'r mut [i16], &'r mut [i32]),
}

impl<'r, 'a> Chain<'r, 'a> {
    pub fn again(&mut self) -> Chain<'_, 'a> {
        Chain { tree: self.tree, at: self.at, stages: self.stages, memory: self.memory }
    }

    /// Takes off its first op.
    #[cfg_attr(feature = "trees", inline(never))]
    fn pop(&mut self) -> Option<Running<'r, 'a>> {
        self.at += 1;
        let Some(&Node::Op(op)) = self.tree.nodes().get(self.at - 1).filter(|_| HAS_TREES) else {
            return self.stages.split_off_first_mut().map(Running::Stage);
        };
        let input = self.tree.input_of(self.at - 1);
        let [row, own] = int8_op_buffers(op, input);
        let (row, own) = self.memory.split_off_mut(..row + own)?.split_at_mut(row);
        Some(Running::Op(op, input, &mut cast_slice_mut(row)[..input.width * input.channels], own))
    }

    /// Goes on to the next branch. Returns whether there is one.
    pub fn next_branch(&mut self) -> bool {
        while HAS_TREES && self.pop().is_some() && !self.tree.starts_branch(self.at) {}
        HAS_TREES && !self.stages.is_empty()
    }

    /// Where the next row of the first op's input is to be written.
    #[inline(never)]
    pub fn next_row(&mut self) -> &mut [i16] {
        match self.again().pop() {
            Some(Running::Stage(run)) => run.window.next_row(&run.geometry),
            Some(Running::Op(_, _, row, _)) => row,
            None => &mut [],
        }
    }

    /// Takes in the row just written there.
    pub fn feed<S: Ints>(&mut self, s: S, work: &mut Work, sink: &mut Sink) {
        let mut later = self.again();
        match later.pop() {
            Some(Running::Stage(run)) => {
                for copy in 0..run.window.pad_row(&run.geometry) {
                    if copy > 0 {
                        run.window.repeat_row(&run.geometry);
                    }
                    let Some(y) = run.window.accept_row(&run.geometry) else { continue };
                    let Some(row) = run.pool_band(s, y, work) else { continue };
                    if let Some(places) = run.finished_places(row) {
                        sink.take(s, places, work.responses);
                    }
                    if s.has(parts::PROJECTION)
                        && run.geometry.stage.projection > 0
                        && link::push_row(s, (run, row), later.next_row(), work.responses)
                    {
                        later.feed(s, work, sink);
                    }
                }
            }
            Some(Running::Op(op, input, row, [y, own @ ..])) => {
                *y += 1;
                if op.int8_row(input, (*y as usize - 1, row), own, later.next_row()) {
                    later.feed(s, work, sink);
                }
            }
            _ => {}
        }
    }
}
