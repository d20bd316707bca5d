//! EPLS (Romero, Radeva and Gatta): STMG with one winner, chosen by its output.

use super::{FilterBank, Lesson, stmg};
use stmg_base::error::Result;
use stmg_core::algorithms::{Competition, Rule};

pub(super) fn learn(lesson: Lesson) -> Result<FilterBank> {
    let rule = Rule { winners: 1, competition: Competition::Output, ..lesson.recipe.rule() };
    Ok(FilterBank { bias: None, ..stmg::learn_by(rule, lesson)? })
}
