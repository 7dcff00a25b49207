//! Takes output of any size one window at a time, so that memory stays bounded.
//!
//! A window is marked and rendered with no regard for the others, so several can be at once. Their
//! drafts are then joined in order, and cut to the budget after each.

use std::borrow::Cow;
use std::ops::RangeInclusive;
use std::panic::resume_unwind;
use std::sync::Arc;
use std::thread::{self, Scope, ScopedJoinHandle};

use bumpalo::Bump;
use rustc_hash::FxHashSet;

use super::{Draft, Job, Piece, Released, budget, marking, recover, render};
use crate::compress::marks::problem::Tracker;
use crate::compress::marks::{Loss, Marks};
use crate::sys::debug_log;

/// Past this much surviving text, output is passed on whole instead of held in memory.
const MOST_HELD: usize = 8 << 20;
/// This many windows are marked while the next is read. Each one more costs its memory again.
const AT_ONCE: usize = 2;
/// A window of more lines than this, or of fewer and so of very long ones, takes the most memory.
/// It starts only when the others have ended.
const USUAL_LINES: RangeInclusive<usize> = 1000..=60_000;
/// A block has as much stack on a thread as it would have on the main one.
const STACK: usize = 8 << 20;

/// One window, as the job's [`Cleaner`](super::Cleaner) gives it.
pub struct CleanWindow<'t> {
    pub text: Cow<'t, str>,
    pub is_last: bool,
}

/// `lines_before` lines of the same output came before the first window. It returns `None` if a window
/// does, and when too much survives to be held.
///
/// One window needs no thread. Any other has ended when this returns, so a later fork is safe.
pub fn shorten_windows<'t>(
    job: Job,
    mut lines_before: usize,
    released: &Released,
    windows: impl IntoIterator<Item = Option<CleanWindow<'t>>>,
) -> Option<Draft> {
    let mut draft = Draft { has_failed: job.has_failed(), ..Draft::default() };
    thread::scope(|scope| {
        let mut parts: Vec<Part> = Vec::new();
        let has_fitted = windows.into_iter().enumerate().try_for_each(|(nth, window)| {
            let CleanWindow { text, is_last } = window?;
            let is_whole = nth == 0 && is_last;
            // A line that is longer than a window comes in parts, but has one number.
            let lines = memchr::memchr_iter(b'\n', text.as_bytes()).count();
            let work = move || shorten_one(job, &text, lines_before, released, is_whole);
            lines_before += lines;
            let beside = if USUAL_LINES.contains(&lines) { AT_ONCE - 1 } else { 0 };
            let ended = parts.drain(..parts.len().saturating_sub(beside));
            let ended = Vec::from_iter(ended.map(Part::wait));
            parts.push(if is_last { Part::Done(work()) } else { Part::start(scope, work) });
            ended.into_iter().try_for_each(|part| add(&mut draft, part, job))
        });
        // The scope's own wait would park this thread, which `sys::fork` forbids in a helper.
        let parts = Vec::from_iter(parts.into_iter().map(Part::wait));
        has_fitted?;
        parts.into_iter().try_for_each(|part| add(&mut draft, part, job))
    })?;
    Some(draft)
}

fn add(draft: &mut Draft, part: Draft, job: Job) -> Option<()> {
    draft.append(part);
    budget::cap(draft, job.limits.max_tokens, job.ceiling());
    (draft.held_bytes() <= MOST_HELD).then_some(())
}

/// The draft of one window.
enum Part<'scope> {
    Running(ScopedJoinHandle<'scope, Draft>),
    Done(Draft),
}

impl<'scope> Part<'scope> {
    /// Does the work here and now if no thread can be started.
    fn start(
        scope: &'scope Scope<'scope, '_>,
        work: impl Fn() -> Draft + Send + Sync + 'scope,
    ) -> Self {
        let work = Arc::new(work);
        let shared = work.clone();
        match thread::Builder::new().stack_size(STACK).spawn_scoped(scope, move || shared()) {
            Ok(thread) => Self::Running(thread),
            Err(_) => Self::Done(work()),
        }
    }

    fn wait(self) -> Draft {
        match self {
            Self::Running(thread) => thread.join().unwrap_or_else(|panic| resume_unwind(panic)),
            Self::Done(draft) => draft,
        }
    }
}

fn shorten_one(
    job: Job,
    text: &str,
    lines_before: usize,
    released: &Released,
    is_whole: bool,
) -> Draft {
    let arena = Bump::new();
    let unmarked = || Marks::new(text, &arena, released.lines.saturating_sub(lines_before));
    let marked = debug_log::contain("a block", || {
        let mut marks = unmarked();
        marks.tracker = job.earlier.map(|earlier| Tracker::new(earlier, job.plan.secrets.digest()));
        marking::mark(&mut marks, text, job, is_whole);
        recover::recover(&mut marks);
        marks
    });
    let mut draft = Draft { has_panicked: marked.is_none(), ..Draft::default() };
    // A fault in a block costs only savings.
    let mut marks = marked.unwrap_or_else(unmarked);
    if let Some(tracker) = marks.tracker.take() {
        draft.problems = tracker.problems;
    }
    render::render(marks, lines_before, &mut draft);
    let is_changed = draft.edited > 0 || !draft.removed.is_empty();
    if draft.loss == Loss::Nothing && is_changed && !shows_every_word(&draft.pieces, text) {
        draft.loss = Loss::Known;
    }
    if released.lines > 0 {
        draft.leave_out(|piece| released.covers(piece));
    }
    draft
}

/// Whether each word of `text` stands somewhere in `pieces`. No block's own word is taken for it that
/// nothing is missing.
fn shows_every_word(pieces: &[Piece], text: &str) -> bool {
    fn words(text: &str) -> impl Iterator<Item = &[u8]> {
        text.as_bytes().split(|byte| byte.is_ascii() && !byte.is_ascii_alphanumeric())
    }
    let shown: FxHashSet<&[u8]> =
        pieces.iter().flat_map(|piece| words(&piece.text).chain(words(&piece.owner))).collect();
    // Box drawing is no word.
    let is_a_word =
        |word: &&[u8]| str::from_utf8(word).is_ok_and(|it| it.contains(char::is_alphanumeric));
    words(text).all(|word| shown.contains(word) || !is_a_word(&word))
}
