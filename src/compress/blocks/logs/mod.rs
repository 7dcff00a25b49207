//! Logs: the first, the last, the rare and the severe stay; the rest are counted by template.

mod kinds;
mod odd_values;
mod outliers;
mod values;

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;

use self::kinds::{kinds, layout};
use super::{Block, Context};
use crate::compress::marks::{Loss, Reason, Sheet, critical};
use crate::text::pattern::pattern;
use crate::text::shape;

/// Lines that the agent picked with a filter fold only past this many tokens.
const FILTERED_BUDGET: usize = 4000;
const FIRST_RECORDS: usize = 2;
const LAST_RECORDS: usize = 5;
/// This many records of one severe or unusual kind are shown.
const NOTABLE_SHOWN: usize = 5;
/// With more kinds than this, the overall budget has to choose among them.
const MOST_PINNED: usize = 100;
/// A line with this many indented lines after it is a heading, and they are records of their own.
const LONGEST_RECORD: usize = 200;
/// A kind is unusual if fewer than one in this many records of its layout are of it.
const UNUSUAL_ONE_IN: usize = 20;
/// A layout is occasional if fewer than one in this many records have it.
const OCCASIONAL_ONE_IN: usize = 10;
/// The `repeats` block leaves a run of this many equal lines alone.
const LONGEST_UNFOLDED_RUN: usize = 4;

/// The `logs` block.
///
/// It groups records by layout, which is their punctuation, and then by kind, which is the words
/// that do not vary freely. The records of a common kind are counted on one of them.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Logs {
    /// A template with fewer lines is shown whole.
    pub min_repeats: usize,
    /// Records fold only where this many stand together. Among other lines they may be part of a
    /// report, as a diff's are.
    pub min_run: usize,
    /// The lines may be data and no log, so the footer says that the output is incomplete.
    pub may_be_data: bool,
}

impl Default for Logs {
    fn default() -> Self {
        Self { min_repeats: 4, min_run: 1, may_be_data: false }
    }
}

impl Block for Logs {
    fn mark(&self, sheet: &mut Sheet, context: &Context) {
        if !context.filtered || sheet.exceeds(FILTERED_BUDGET) {
            self.fold(sheet);
        }
    }
}

impl Logs {
    /// Folds the records of `sheet`, whether or not the output was filtered.
    pub fn fold(&self, sheet: &mut Sheet) {
        let records = records(sheet);
        let mut layouts: FxHashMap<u64, Vec<usize>> = FxHashMap::default();
        for (nth, record) in records.iter().enumerate() {
            layouts.entry(record_layout(sheet, record)).or_default().push(nth);
        }
        let mut exemplar_of = vec![None; records.len()];
        for members in layouts.values().filter(|members| members.len() >= self.min_repeats) {
            self.find_exemplars(sheet, &records, members, &mut exemplar_of);
        }
        let mut exemplars = FxHashSet::default();
        let reason =
            Reason::SIMILAR.losing(if self.may_be_data { Loss::Unknown } else { Loss::Known });
        let pairs = Vec::from_iter(records.into_iter().zip(exemplar_of));
        for run in pairs.chunk_by(|a, b| a.1.is_some() == b.1.is_some()) {
            for (record, exemplar) in run.iter().filter(|_| run.len() >= self.min_run) {
                if let &Some(exemplar) = exemplar {
                    sheet.fold(record.start, exemplar, reason);
                    sheet.omit_all(record.clone(), reason);
                    exemplars.insert(exemplar);
                }
            }
        }
        // A later fold or cut would lose the counts that the exemplars carry.
        if exemplars.len() <= MOST_PINNED {
            sheet.pin(exemplars);
        }
    }

    /// For each of the `members` of one layout that may fold, gives the line to count it on. The
    /// members are positions in `records`.
    fn find_exemplars(
        &self,
        sheet: &Sheet,
        records: &[Range<usize>],
        members: &[usize],
        exemplar_of: &mut [Option<usize>],
    ) {
        let may_fold = FIRST_RECORDS..records.len().saturating_sub(LAST_RECORDS);
        let is_occasional = members.len() * OCCASIONAL_ONE_IN < records.len();
        let lines: Vec<&str> = members.iter().map(|&nth| sheet.line(records[nth].start)).collect();
        let record_words = |member: usize| {
            records[members[member]].clone().flat_map(|at| odd_values::columns(sheet.line(at)))
        };
        let large = kinds(&lines).into_values().filter(|kind| kind.len() >= self.min_repeats);
        let alike = Vec::from_iter(large.flat_map(|kind| odd_values::split(kind, record_words)));
        for kind in alike.iter().filter(|kind| kind.len() >= self.min_repeats) {
            let first = lines[kind[0]];
            let is_severe = critical::severity(first).is_some() || has_error_status(first);
            let is_notable = is_severe || kind.len() * UNUSUAL_ONE_IN < members.len();
            let shown = if is_notable { NOTABLE_SHOWN - 1 } else { 1 };
            // The last record of an occasional event, such as a restart, tells how it ended.
            let end = if is_notable || is_occasional { kind.len() - 1 } else { kind.len() };
            if shown > end {
                continue;
            }
            let texts: Vec<&str> = kind.iter().map(|&member| lines[member]).collect();
            let outliers = outliers::find(&texts);
            let exemplar = records[members[kind[shown - 1]]].start;
            for position in shown..end {
                let nth = members[kind[position]];
                if may_fold.contains(&nth) && !outliers.contains(&position) {
                    exemplar_of[nth] = Some(exemplar);
                }
            }
        }
    }
}

/// Hashes the layout of a record's first line with the templates of its other lines.
fn record_layout(sheet: &Sheet, record: &Range<usize>) -> u64 {
    let mut hash = layout(sheet.line(record.start));
    for at in record.start + 1..record.end {
        hash = hash.rotate_left(5) ^ shape::template(sheet.line(at));
    }
    hash
}

/// The `repeats` block. It counts a run of equal lines on the first of them.
pub fn mark_repeats(sheet: &mut Sheet, _: &Context) {
    let mut start = 0;
    while start < sheet.len() {
        let line = sheet.line(start);
        let end = sheet.end_of(start, |next| next == line);
        if end - start > LONGEST_UNFOLDED_RUN && !shape::is_blank(line) && !sheet.is_pinned(start) {
            for at in start + 1..end {
                sheet.fold(at, start, Reason::REPEAT);
            }
        }
        start = end;
    }
}

/// Splits the sheet into records. A record is a line with the deeper indented ones after it, such
/// as its stack trace. Blank and pinned ones are left out, and so are findings.
fn records(sheet: &Sheet) -> Vec<Range<usize>> {
    let mut records = Vec::new();
    let mut start = 0;
    while start < sheet.len() {
        let depth = shape::indent(sheet.line(start));
        let reach = sheet.len().min(start + LONGEST_RECORD);
        let end = match sheet.find(start + 1..reach, |line| shape::indent(line) <= depth) {
            Some(end) => end,
            None if reach < sheet.len() => start + 1,
            None => reach,
        };
        let first = sheet.line(start);
        if !shape::is_blank(first)
            && !is_finding(first)
            && !(start..end).any(|at| sheet.is_pinned(at))
        {
            records.push(start..end);
        }
        start = end;
    }
    records
}

/// Whether the line starts with a place in a file. Each such line is about its own place, however
/// alike they read. Go's tests log with a place too, but indent it.
fn is_finding(line: &str) -> bool {
    let first_word = &line[..memchr::memchr(b' ', line.as_bytes()).unwrap_or(line.len())];
    let has_number = first_word.contains('.')
        && (first_word.contains([':', '(']) || line[first_word.len()..].starts_with(" ("));
    has_number
        && pattern!(r"^[\w./@+-]*[A-Za-z_][\w-]*\.[A-Za-z]\w{0,4}(?::| ?\()\d+").matches(line)
}

/// Whether the line has an HTTP status from 400 up, or a level of pino or bunyan from warn up.
fn has_error_status(line: &str) -> bool {
    pattern!(r#"(?:" |status\w*"?[=:] ?"?)[45]\d\d\b|"level":[456]0,"#).matches(line)
}
