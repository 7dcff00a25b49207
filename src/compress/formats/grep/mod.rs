//! The matches of grep, ripgrep and `git grep`. They are shown in ripgrep's layout: a file's name
//! once, then its lines.
//!
//! ```text
//! src/cart.rs-11-impl Cart {
//! src/cart.rs:12:    fn total(&self) -> u32 {
//! ```

mod hit;
mod query;

use std::cell::LazyCell;

use self::hit::Hit;
use super::lines::starts_with_any;
use crate::compress::blocks::Context;
use crate::compress::blocks::paths::nest::{self, Place};
use crate::compress::blocks::paths::{fair_share, vendored};
use crate::compress::marks::{Part, Reason, Sheet};
use crate::text::pattern::Pattern;
use crate::text::tokens;

/// Some host shows whole what has no more tokens than this, and another what has no more bytes. Such a
/// search loses no match.
const MOST_TOKENS: usize = 10_000;
const MOST_BYTES: usize = 40_000;
/// Of a larger one, every file shows its first lines and counts the rest, in about this many tokens.
const BUDGET: usize = 6000;
/// Past the budget, the files after this many are only counted.
const MOST_FILES: usize = 300;
/// A line costs about this many tokens besides its text.
const TOKENS_PER_LINE: usize = 3;
/// One or two such lines among others are more often a compiler's or a test's.
const SHORTEST_RUN: usize = 3;
/// A line of fewer bytes is never taken for minified code.
const SHORTEST_MINIFIED: usize = 1500;
const SEPARATOR: &str = "--";
/// A search's own complaints start so. The first few are as safe from a cut as its matches.
const COMPLAINTS: &[&str] = &["grep: ", "ugrep: ", "rg: "];
const MOST_COMPLAINTS: usize = 5;

const MORE_LINES: Reason = Reason::noise("matching lines");
const MORE_FILES: Reason = Reason::noise("files").marked();

/// The neighbouring hits in one file. There is always at least one.
type File<'h, 'a> = &'h [Hit<'a>];

pub fn mark(sheet: &mut Sheet, context: &Context) {
    let command = context.command;
    let complaints = (0..sheet.len()).filter(|&at| starts_with_any(sheet.line(at), COMPLAINTS));
    sheet.pin(Vec::from_iter(complaints.take(MOST_COMPLAINTS)));
    if query::reads_one_file(command) {
        // Only with numbers can its lines be told from those of a second search in the chain.
        if !command.has_flag(&["-n", "--line-number"]) {
            return;
        }
        let numbered = |at: &usize| sheet.line(*at).starts_with(|c: char| c.is_ascii_digit());
        let lines: Vec<usize> = (0..sheet.len()).filter(numbered).collect();
        sheet.pin(lines.iter().copied());
        sheet.claim(lines);
    }
    hit::make_paths_relative(sheet);
    let hits = hit::read_all(sheet, command);
    let runs: Vec<&[Hit]> = hits
        .chunk_by(|a, b| {
            a.at + 1 == b.at || (a.at + 2 == b.at && sheet.line(a.at + 1) == SEPARATOR)
        })
        .filter(|run| {
            run.len() >= SHORTEST_RUN || run.iter().any(|hit| is_minified(sheet.line(hit.at)))
        })
        .collect();
    let paths: Vec<_> = runs.iter().copied().flatten().map(|hit| (hit.at, hit.path)).collect();
    vendored::count(sheet, context, &paths, "lines");
    for run in &runs {
        omit_separators(sheet, run);
    }
    let runs = vendored::between_counts(sheet, &runs, |hit| hit.at);

    let mut runs: Vec<Vec<File>> =
        runs.iter().map(|run| run.chunk_by(|a, b| a.path == b.path).collect()).collect();
    let share = if context.filtered { usize::MAX } else { fit_budget(sheet, &mut runs) };
    let finder = LazyCell::new(|| query::finder(command));
    for files in &runs {
        for (nth, (file, place)) in files.iter().zip(places(files)).enumerate() {
            let shown = with_a_match(file, share);
            // Only a blank line shows where lines without numbers end.
            let needs_blank_line =
                nth > 0 && (has_bare_text(files[nth - 1]) || has_bare_text(file));
            write(sheet, &file[..shown], &place, needs_blank_line, &|| finder.as_ref());
            let last = file[shown - 1].at;
            let end = file[file.len() - 1].at + 1;
            for hit in &file[shown..] {
                sheet.fold_as(hit.at, last, MORE_LINES, "lines in this file");
            }
            sheet.omit_all(last + 1..end, Reason::LAYOUT);
            sheet.pin(file[0].at..end);
            sheet.claim(file[0].at..end);
        }
    }
}

/// Omits each `--` where a heading or a jump in the numbers says as much.
fn omit_separators(sheet: &mut Sheet, run: &[Hit]) {
    for pair in run.windows(2) {
        let before = pair[0];
        let after = pair[1];
        if before.is_numbered || before.path != after.path || !sheet.is_open(before.at) {
            sheet.omit_all(before.at + 1..after.at, Reason::LAYOUT);
        }
    }
}

/// Omits the files that are past the budget, and returns the most lines that one file may show.
fn fit_budget(sheet: &mut Sheet, runs: &mut [Vec<File>]) -> usize {
    let cost = |hit: &Hit| {
        let text = &sheet.line(hit.at).as_bytes()[hit.text..];
        tokens::estimate(&text[..text.len().min(SHORTEST_MINIFIED)]) + TOKENS_PER_LINE
    };
    let sizes: Vec<usize> = runs.iter().flatten().map(|file| file.len()).collect();
    let total: usize = runs.iter().flatten().copied().flatten().map(cost).sum();
    let hits = runs.iter().flatten().copied().flatten();
    let bytes: usize = hits.map(|hit| sheet.line(hit.at).len() + 1).sum();
    if total <= MOST_TOKENS || bytes <= MOST_BYTES {
        return usize::MAX;
    }
    let mut left = MOST_FILES;
    for files in runs {
        for file in files.split_off(left.min(files.len())) {
            sheet.omit_as_one(file[0].at..=file[file.len() - 1].at, MORE_FILES);
        }
        left -= files.len();
    }
    let lines = sizes.iter().sum::<usize>() * BUDGET / total;
    fair_share(&sizes[..sizes.len().min(MOST_FILES)], lines)
}

/// Returns how many of the file's lines to show: its share, but never context alone.
fn with_a_match(file: File, share: usize) -> usize {
    let first_match = file.iter().position(|hit| !hit.is_context).unwrap_or(0);
    share.clamp(first_match + 1, file.len())
}

/// Tells whether the file's lines will stand under its name with no number before them.
fn has_bare_text(file: File) -> bool {
    file.len() > 1 && !file.iter().all(|hit| hit.is_numbered)
}

/// Nests the files' names by folder, unless an indented name could be taken for indented source.
fn places(files: &[File]) -> Vec<Place> {
    if files.iter().any(|file| has_bare_text(file)) {
        return vec![Place::default(); files.len()];
    }
    nest::places(&files.iter().map(|file| file[0].path).collect::<Vec<_>>())
}

/// Names the file on its first hit and takes the name off the others. `finder` is called only for a
/// minified line, because it compiles a regex.
fn write<'p>(
    sheet: &mut Sheet,
    file: File,
    place: &Place,
    needs_blank_line: bool,
    finder: &dyn Fn() -> Option<&'p Pattern>,
) {
    for (nth, hit) in file.iter().enumerate() {
        let line = sheet.line(hit.at);
        let after_path = hit.path.len() + 1;
        let mut parts = Vec::new();
        if nth == 0 {
            if needs_blank_line {
                parts.push(Part::Glue("\n"));
            }
            parts.extend(place.parts(0));
            parts.push(Part::Text(place.said..hit.path.len()));
            if file.len() == 1 {
                parts.push(Part::Text(hit.path.len()..after_path));
            } else {
                parts.push(Part::Glue("\n"));
            }
        }
        parts.push(Part::Text(after_path..hit.text));
        if is_minified(line)
            && let Some(finder) = finder()
            && let Some(clipped) = query::around_matches(line, hit.text, finder)
        {
            parts.extend(clipped);
        } else {
            parts.push(Part::Text(hit.text..line.len()));
        }
        sheet.rewrite(hit.at, parts);
    }
}

/// Whether the line is minified code, or a record with whole texts in its strings. A paragraph of prose
/// on one line is neither: it has a space for about every six bytes, and no escaped newlines.
fn is_minified(line: &str) -> bool {
    let spaces = || line.bytes().filter(|&byte| byte == b' ' || !byte.is_ascii()).count();
    line.len() >= SHORTEST_MINIFIED
        && (spaces() * 10 < line.len() || line.contains("\":\"") || line.contains("\\n\\n"))
}
