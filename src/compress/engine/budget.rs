//! Chooses what stays when too much is left: the verdict, each error of its own wording, and then the
//! lines that are likeliest to explain a failure. Output with no failure keeps its start and its end.

use super::worth::{self, Worth};
use super::{Draft, Piece};
use crate::compress::marks::{CutBy, Reason, counted};
use crate::text::{shape, tokens};

const OVER_BUDGET: Reason = Reason::unread("over budget");
/// These lines hold the verdict, which stays whatever the budget.
const LAST_LINES: usize = 3;
/// These say what ran, or are the header of a table.
const FIRST_LINES: usize = 2;
const MARKER_TOKENS: usize = 12;
const FOOTER_TOKENS: usize = 20;
const FITTING_ROUNDS: usize = 8;
/// Once a failure has had this many tokens, a line stays only if its chance for each token is at least
/// [`LEAST_CHANCE`]. So a log with one clear error takes less than the budget.
const LEAST_SPENT: usize = 2000;
const LEAST_CHANCE: f32 = 1.6e-5;
/// Short lines would otherwise all come first.
const TOKENS_PER_LINE: usize = 12;

/// Brings what no block pinned within `budget`, and all but exact text within `ceiling`.
pub fn cap(draft: &mut Draft, budget: usize, ceiling: usize) {
    let is_loose = |piece: &Piece| piece.cut_by == CutBy::Budget && !piece.pinned;
    if exceeds(draft, is_loose, budget) {
        // The aim is well under the budget, so that what is cut is worth a look at the original.
        keep_within(draft, is_loose, budget * 3 / 4, Spending::AsNeeded);
    }
    let is_inexact = |piece: &Piece| piece.cut_by < CutBy::Nothing;
    if exceeds(draft, is_inexact, ceiling) {
        keep_within(draft, is_inexact, ceiling * 3 / 4, Spending::All);
    }
}

fn exceeds(draft: &Draft, counts: impl Fn(&Piece) -> bool, budget: usize) -> bool {
    let mut total = 0;
    draft.pieces.iter().filter(|piece| counts(piece)).any(|piece| {
        total += if piece.cut > 0 { MARKER_TOKENS } else { cost(piece) };
        total > budget
    })
}

/// Cuts what it can, short of a pinned line, until `count` says that the draft is within `budget`.
/// Returns its size in bytes.
pub fn fit(draft: &mut Draft, budget: usize, count: fn(&[u8]) -> usize) -> usize {
    for round in 1..=FITTING_ROUNDS {
        let text = draft.to_bytes();
        let counted = count(&text);
        if counted <= budget {
            break;
        }
        // Cuts go by estimate, so the budget is put in its terms. Each round aims lower.
        let aim = budget.saturating_sub(FOOTER_TOKENS * round) * tokens::estimate(&text) / counted;
        fit_by_estimate(draft, aim - aim * round / 50);
    }
    draft.to_bytes().len()
}

fn fit_by_estimate(draft: &mut Draft, budget: usize) {
    let pinned: usize = draft.pieces.iter().filter(|piece| piece.pinned).map(cost).sum();
    keep_within(draft, |piece| !piece.pinned, budget.saturating_sub(pinned), Spending::All);
}

fn cost(piece: &Piece) -> usize {
    // The budget's own markers are paid for by the gap.
    if piece.cut > 0 {
        return 0;
    }
    tokens::estimate(piece.owner.as_bytes()) + tokens::of_line(&piece.text)
}

/// Whether a budget is used up even on lines that are unlikely to matter.
#[derive(Clone, Copy, PartialEq)]
enum Spending {
    AsNeeded,
    All,
}

fn keep_within(
    draft: &mut Draft,
    may_cut: impl Fn(&Piece) -> bool,
    budget: usize,
    spending: Spending,
) {
    let pieces = &draft.pieces;
    let worth = worth::of(pieces);
    let mut choice = Choice {
        pieces,
        kept: pieces.iter().map(|piece| !may_cut(piece)).collect(),
        spent: MARKER_TOKENS,
    };
    let best_first = best_first(pieces, &worth);
    let errors = || best_first.iter().map(|&(_, at)| at).filter(|&at| worth[at].is_new_error);
    let is_failure = draft.has_failed || errors().next().is_some();

    choice.keep_all(pieces.len().saturating_sub(LAST_LINES)..pieces.len(), usize::MAX);
    choice.keep_all(errors().take(1), usize::MAX);
    choice.keep_all(0..FIRST_LINES.min(pieces.len()), choice.spent + budget / 20);
    choice.keep_all(errors(), budget * 4 / 5);
    for at in best_first.iter().map(|&(_, at)| at).filter(|&at| pieces[at].pinned) {
        choice.keep(at, budget * 4 / 5);
    }
    let for_likely_lines = if is_failure { budget } else { budget / 4 };
    for &(chance, at) in &best_first {
        let is_enough = choice.spent > LEAST_SPENT && chance < LEAST_CHANCE;
        if is_enough || choice.spent + MARKER_TOKENS > for_likely_lines {
            break;
        }
        choice.keep(at, for_likely_lines);
    }
    if spending == Spending::All || !is_failure {
        let for_the_end = choice.spent + budget.saturating_sub(choice.spent) / 2;
        choice.keep_all((0..pieces.len()).rev(), for_the_end);
        choice.keep_all(0..pieces.len(), budget);
    }
    choice.fill_cheap_gaps();
    let kept = choice.kept;
    cut(draft, &kept);
}

/// Returns each piece's chance for each token, and its position.
fn best_first(pieces: &[Piece], worth: &[Worth]) -> Vec<(f32, usize)> {
    // Bytes stand in for tokens here, as most pieces will never be looked at again.
    let size = |at: usize| (pieces[at].text.len() / 3 + TOKENS_PER_LINE) as f32;
    let shown = (0..pieces.len()).filter(|&at| pieces[at].cut == 0);
    let mut ranked = Vec::from_iter(shown.map(|at| (worth[at].chance / size(at), at)));
    ranked.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(b.1.cmp(&a.1)));
    ranked
}

/// The pieces that have been chosen so far, and what they and the markers between them cost.
struct Choice<'p> {
    pieces: &'p [Piece],
    kept: Vec<bool>,
    spent: usize,
}

impl Choice<'_> {
    /// Keeps each piece in turn, and stops at the first that would pass `limit`.
    fn keep_all(&mut self, positions: impl Iterator<Item = usize>, limit: usize) {
        for at in positions {
            if !self.keep(at, limit) {
                break;
            }
        }
    }

    fn keep(&mut self, at: usize, limit: usize) -> bool {
        if self.kept[at] || self.pieces[at].cut > 0 {
            return true;
        }
        // A piece alone splits a gap in two, and one between two kept pieces closes a gap.
        let neighbours = [at.wrapping_sub(1), at + 1].map(|at| self.kept.get(at) != Some(&false));
        let closed = neighbours.into_iter().filter(|&is_kept| is_kept).count() * MARKER_TOKENS;
        let spent = (self.spent + cost(&self.pieces[at]) + MARKER_TOKENS).saturating_sub(closed);
        if spent <= limit {
            self.kept[at] = true;
            self.spent = spent;
        }
        self.kept[at]
    }

    /// A gap that costs no more than its marker is put back.
    fn fill_cheap_gaps(&mut self) {
        let mut start = 0;
        for run in self.kept.chunk_by_mut(|a, b| a == b) {
            let mut pieces = self.pieces[start..start + run.len()].iter();
            start += run.len();
            let mut total = 0;
            let is_cheap = |piece: &Piece| {
                total += cost(piece);
                piece.cut == 0 && total <= MARKER_TOKENS
            };
            if !run[0] && pieces.all(is_cheap) {
                run.fill(true);
            }
        }
    }
}

fn cut(draft: &mut Draft, kept: &[bool]) {
    let stays = |at: usize, piece: &Piece| piece.cut == 0 && kept[at];
    if draft.pieces.iter().enumerate().all(|(at, piece)| stays(at, piece)) {
        return;
    }
    let all = std::mem::take(&mut draft.pieces);
    let removed = draft.tally_of(OVER_BUDGET);
    let mut pieces = Vec::new();
    for (at, piece) in all.into_iter().enumerate() {
        if stays(at, &piece) {
            pieces.push(piece);
            continue;
        }
        removed.add(piece.first..=piece.last, piece.lines, piece.text.len());
        let cut = (piece.lines + piece.cut).max(1);
        match pieces.last_mut().filter(|marker| marker.cut > 0) {
            Some(marker) => {
                marker.cut += cut;
                if !shape::is_same(&marker.owner, &piece.owner) {
                    marker.owner.clear();
                }
                marker.first = marker.first.min(piece.first);
                marker.last = marker.last.max(piece.last);
            }
            None => pieces.push(Piece { lines: 0, cut, pinned: false, ..piece }),
        }
    }
    draft.pieces = pieces;
    for marker in draft.pieces.iter_mut().filter(|piece| piece.cut > 0) {
        let lines = counted(marker.last - marker.first + 1, "lines");
        marker.text = format!("[+{lines}: {}-{}]", marker.first, marker.last);
    }
}
