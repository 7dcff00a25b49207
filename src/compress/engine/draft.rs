//! Shortened output before it is stored and printed: its text, its footer and the ratio gate.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use super::footer::Footer;
use super::{Limits, Piece, owners};
use crate::compress::marks::problem::Problem;
use crate::compress::marks::{Loss, Reason, counted, critical};
use crate::text::{bytes, tokens};

/// How many reasons the footer names.
const NAMED_REASONS: usize = 2;
const MOST_RUNS: usize = 20_000;

/// The lines that went for one reason.
#[derive(Clone, Default)]
pub struct Removed {
    /// These say which lines, as far as [`MOST_RUNS`] allows.
    pub runs: Vec<RangeInclusive<usize>>,
    pub lines: usize,
    pub bytes: usize,
}

impl Removed {
    pub(super) fn add(&mut self, run: RangeInclusive<usize>, lines: usize, bytes: usize) {
        if lines > 0 || self.is_continued_by(&run) {
            self.add_run(run);
        }
        self.lines += lines;
        self.bytes += bytes;
    }

    fn is_continued_by(&self, run: &RangeInclusive<usize>) -> bool {
        self.runs.last().is_some_and(|last| last.end() + 1 == *run.start())
    }

    fn add_run(&mut self, run: RangeInclusive<usize>) {
        if let Some(last) = self.runs.pop_if(|last| last.end() + 1 == *run.start()) {
            self.runs.push(*last.start()..=*run.end());
        } else if self.runs.len() < MOST_RUNS {
            self.runs.push(run);
        }
    }
}

/// A short text that is not yet chosen, stored or printed.
///
/// It holds the lines to show and a tally of all the others, from which the footer is written. It can
/// still be cut further, to fit a host, and every such cut is added to the tally.
#[derive(Default)]
pub struct Draft {
    pub pieces: Vec<Piece>,
    /// The cleaned output had this many lines.
    pub lines: usize,
    pub removed: BTreeMap<&'static str, Removed>,
    /// This many lines are shown, but not as they came.
    pub edited: usize,
    pub loss: Loss,
    pub masked: usize,
    pub problems: Vec<Problem>,
    /// A block took some lines for tests that passed, so the run got as far as its tests.
    pub has_passes: bool,
    /// The footer gives this command or path for the original.
    pub pointer: String,
    /// A block panicked, so the lines of its window were all kept.
    pub has_panicked: bool,
    /// The command ended with a status other than 0.
    pub(super) has_failed: bool,
    /// Earlier parts of the same run showed or counted this many lines.
    pub(super) released_before: usize,
}

impl Draft {
    pub(super) fn tally(
        &mut self,
        reason: Reason,
        run: RangeInclusive<usize>,
        lines: usize,
        bytes: usize,
    ) {
        self.tally_of(reason).add(run, lines, bytes);
    }

    /// Call this only if lines do go for `reason`.
    pub(super) fn tally_of(&mut self, reason: Reason) -> &mut Removed {
        self.loss = self.loss.max(reason.loss);
        self.has_passes |= reason.is_pass;
        self.removed.entry(reason.label).or_default()
    }

    /// Adds the draft of the next window.
    pub(super) fn append(&mut self, mut next: Self) {
        next.pieces.splice(..0, std::mem::take(&mut self.pieces));
        self.pieces = next.pieces;
        self.lines += next.lines;
        for (label, more) in next.removed {
            let removed = self.removed.entry(label).or_default();
            more.runs.into_iter().for_each(|run| removed.add_run(run));
            removed.lines += more.lines;
            removed.bytes += more.bytes;
        }
        self.edited += next.edited;
        self.loss = self.loss.max(next.loss);
        self.problems.extend(next.problems);
        self.has_passes |= next.has_passes;
        self.has_panicked |= next.has_panicked;
        self.released_before += next.released_before;
    }

    pub(super) fn held_bytes(&self) -> usize {
        self.pieces.iter().map(|piece| piece.text.len() + size_of::<Piece>()).sum()
    }

    pub fn lines_shown(&self) -> usize {
        self.released_before + self.pieces.iter().map(|piece| piece.lines).sum::<usize>()
    }

    pub fn lines_removed(&self) -> usize {
        self.removed.values().map(|removed| removed.lines).sum()
    }

    pub fn accounts_for_every_line(&self) -> bool {
        self.lines_shown() + self.lines_removed() == self.lines
    }

    /// Whether no line was cut for its position alone.
    pub fn is_uncapped(&self) -> bool {
        self.pieces.iter().all(|piece| piece.cut == 0)
    }

    pub fn shows_a_failure(&self) -> bool {
        self.pieces
            .iter()
            .any(|piece| critical::opens_with_error(&piece.text) || piece.text.contains("FAIL"))
    }

    pub fn tokens(&self) -> usize {
        tokens::estimate(&self.to_bytes())
    }

    /// Puts lines of our own first.
    pub fn lead_with(&mut self, lines: Vec<String>) {
        self.pieces.splice(..0, lines.into_iter().map(|text| Piece::note(1, text)));
    }

    pub fn keep_only_the_last(&mut self, lines: usize, label: &'static str) {
        let worded =
            self.pieces.iter().enumerate().rev().filter(|(_, piece)| !piece.text.trim().is_empty());
        let start = worded.take(lines).last().map_or(0, |(at, _)| at);
        for piece in self.pieces.drain(..start).collect::<Vec<_>>() {
            self.tally(
                Reason::repeat(label),
                piece.first..=piece.last,
                piece.lines,
                piece.text.len(),
            );
        }
    }

    pub(super) fn leave_out(&mut self, was_shown: impl Fn(&Piece) -> bool) {
        self.released_before += self
            .pieces
            .extract_if(.., |piece| was_shown(piece))
            .map(|piece| piece.lines)
            .sum::<usize>();
    }

    /// The text and its footer.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut text = owners::write(&self.pieces);
        let footer = Footer { summary: &self.what_went(), pointer: Some(&self.pointer) };
        text.push_str(&footer.to_string());
        bytes::to_bytes(&text).into_owned()
    }

    /// The ratio gate. It judges the final text against what would be shown otherwise, and needs
    /// both a relative and an absolute saving.
    pub fn is_worth_it(&self, plain_tokens: usize, plain_bytes: u64, limits: &Limits) -> bool {
        let text = self.to_bytes();
        let saved = plain_tokens.saturating_sub(tokens::estimate(&text));
        let saves_enough = saved >= limits.min_saving_tokens.max(1)
            && saved * 100 >= plain_tokens * limits.min_saving_percent;
        self.accounts_for_every_line() && (text.len() as u64) < plain_bytes && saves_enough
    }

    fn what_went(&self) -> String {
        let mut reasons: Vec<(&str, &Removed)> =
            self.removed.iter().map(|(label, removed)| (*label, removed)).collect();
        reasons.sort_by_key(|(_, removed)| std::cmp::Reverse(removed.bytes));
        let labels: Vec<&str> =
            reasons.iter().take(NAMED_REASONS).map(|(label, _)| *label).collect();
        let more = if reasons.len() > labels.len() { " etc" } else { "" };
        let removed = self.lines_removed();
        let lines = counted(if removed > 0 { removed } else { self.edited }, "lines");
        let mut cut = match self.loss {
            Loss::Nothing if removed + self.edited == 0 => "colours and redraws cut".to_owned(),
            Loss::Nothing => format!("{lines} regrouped, none missing"),
            _ if removed == 0 => format!("{lines} trimmed"),
            _ => format!("{lines} cut ({}{more})", labels.join(", ")),
        };
        if self.loss == Loss::Unknown {
            cut += ", so incomplete";
        }
        if self.masked == 0 { cut } else { format!("{cut}, {}", masked_note(self.masked)) }
    }

    /// The footer of output that lost nothing but its secrets.
    pub fn masking_footer(masked: usize, pointer: Option<&str>) -> String {
        Footer { summary: &masked_note(masked), pointer }.to_string()
    }
}

fn masked_note(masked: usize) -> String {
    format!("{} masked", counted(masked, "secrets"))
}
