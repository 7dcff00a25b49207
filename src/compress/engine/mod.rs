//! Shortens output. It does no I/O and reads neither clock nor environment, so equal input gives
//! equal bytes.
//!
//! ```text
//! clean (render, mask) -> stretches -> blocks and shapes mark lines -> recover -> render -> budget -> gate
//! ```

mod budget;
mod clean;
mod draft;
mod footer;
mod marking;
mod owners;
mod piece;
mod recover;
mod released;
mod render;
mod stretches;
mod windows;
mod worth;

use rustc_hash::FxHashSet;

pub use budget::fit;
pub use clean::Cleaner;
pub use draft::{Draft, Removed};
pub use footer::Footer;
pub use piece::Piece;
pub use released::Released;
pub use windows::{CleanWindow, shorten_windows};

pub use crate::compress::route::own::NOTE;

use crate::compress::marks::CutBy;
use crate::compress::marks::problem::Problem;
use crate::compress::processors::Registry;
use crate::compress::route::Plan;

/// What blocks have pinned may bring the text to this share of the budget.
const CEILING_PERCENT: usize = 135;
/// This many tokens are the ceiling of a route that has no budget.
const MOST_ANY_HOST_SHOWS: usize = 25_000;

/// The settings that say when a cut is worth making, and how much may be left.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Smaller output is untouched.
    pub min_bytes: usize,
    pub min_saving_percent: usize,
    pub min_saving_tokens: usize,
    /// This is the budget for lines that no block understood.
    pub max_tokens: usize,
}

/// Everything but the bytes that decides what one output becomes.
///
/// The same job and the same bytes always give the same [`Draft`], and that draft accounts for every
/// line: each is shown, or counted under a reason.
#[derive(Clone, Copy)]
pub struct Job<'j> {
    pub registry: &'j Registry,
    pub plan: &'j Plan<'j>,
    /// This is `None` while the command runs, or when nobody said.
    pub exit_code: Option<i32>,
    pub limits: Limits,
    pub mask_secrets: bool,
    /// When this is false, only the overall budget cuts.
    pub runs_blocks: bool,
    /// When given, problems are collected, and those that are the same as here are left out.
    pub earlier: Option<&'j [Problem]>,
    /// Lines that read as one of these, but for white space at their end, stay as they are.
    pub exact_lines: Option<&'j FxHashSet<&'j str>>,
}

impl<'j> Job<'j> {
    /// A job that masks secrets and runs every block, for a run that is compared with no other.
    pub fn new(registry: &'j Registry, plan: &'j Plan<'j>, limits: Limits) -> Self {
        Self {
            registry,
            plan,
            exit_code: None,
            limits,
            mask_secrets: true,
            runs_blocks: true,
            earlier: None,
            exact_lines: None,
        }
    }

    /// The same job with no processor at work, so that only the overall budget cuts.
    pub fn without_blocks(self) -> Self {
        Self { runs_blocks: false, earlier: None, ..self }
    }

    /// How many tokens may be left of all that is not exact, pinned lines included.
    fn ceiling(&self) -> usize {
        let above_the_budget = self.limits.max_tokens * CEILING_PERCENT / 100;
        if self.plan.printing_steps().any(|step| step.cut_by() == CutBy::Ceiling) {
            above_the_budget.max(MOST_ANY_HOST_SHOWS)
        } else {
            above_the_budget
        }
    }

    fn has_failed(&self) -> bool {
        self.exit_code.is_some_and(|code| code != 0)
    }
}

/// Shortens output that one window holds. It returns `None` when too much survives to be held.
pub fn shorten(job: Job, output: &[u8]) -> Option<Draft> {
    let mut cleaner = Cleaner::for_job(job);
    let window = CleanWindow { text: cleaner.clean(output), is_last: true };
    let draft = shorten_windows(job, 0, &Released::default(), [Some(window)])?;
    Some(Draft { masked: cleaner.masked(), ..draft })
}
