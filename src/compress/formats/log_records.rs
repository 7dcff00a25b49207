//! Log records of any program, as text, logfmt or JSON lines. One block folds the records that
//! stand among other output, and another takes out what every record repeats.
//!
//! ```text
//! Mar  3 10:15:02 web1 nginx[812]: worker started
//! time=2026-03-03T10:15:02Z level=info service=api msg="listening"
//! {"level":"info","pid":812,"msg":"listening"}
//! ```

use std::ops::Range;

use crate::compress::blocks::logs::Logs;
use crate::compress::blocks::{Block, Context};
use crate::compress::marks::{Part, Sheet, critical};
use crate::text::pattern::pattern;
use crate::text::shape;

/// Records that come to no more tokens than this are all shown.
const SMALLEST_LOG: usize = 1000;
/// Records of one template fold only if there are this many.
const MIN_REPEATS: usize = 6;
/// Fewer records than this keep their prefixes.
const FEWEST_RECORDS: usize = 8;
/// A record's time or level is looked for in this many bytes at its start.
const HEAD_BYTES: usize = 160;
/// A record's date and host are looked for in this many bytes at its start.
const STAMP_BYTES: usize = 120;

/// Folds the records, with their indented lines, as a log's. All other lines stay.
pub fn fold(sheet: &mut Sheet, context: &Context) {
    let mut lines = Vec::new();
    let mut in_record = false;
    for at in 0..sheet.len() {
        let line = sheet.line(at);
        in_record = is_record(line) || (in_record && line.starts_with([' ', '\t']));
        if in_record {
            lines.push(at);
        }
    }
    let mut log = sheet.subset(lines);
    if log.exceeds(SMALLEST_LOG) {
        Logs { min_repeats: MIN_REPEATS, ..Logs::default() }.mark(&mut log, context);
    }
}

/// Tells a log record from a row of data, which may have a time or a `level` but has no message.
pub fn is_record(line: &str) -> bool {
    if line.starts_with('{') {
        return pattern!(
            r#"(?i)"(?:log\.)?(?:level|lvl|severity|levelname|@l)": ?(?:"(?:trace|debug|info|notice|warn|err|fatal|crit|panic)|[1-6]0,.*"msg":)"#
        )
        .matches(line);
    }
    let start = &line[..line.floor_char_boundary(HEAD_BYTES)];
    let ends_in_l = |equals: usize| start[..equals].ends_with(['l', 'L']);
    (shape::time_of_day(start).is_some()
        || memchr::memchr_iter(b'=', start.as_bytes()).any(ends_in_l))
        && pattern!(concat!(
            r"(?i)(?:^| )(?:level|lvl)=(?:trace|debug|info|warn|err|fatal)",
            r"|^(?:\w+ +)?\[?(?:[\d/-]{8,10}[T ]|\w{3} +\d+ )?\d\d:\d\d:\d\d[\d.,:+Z-]*",
            r"(?:\] +[\[a-z]| [^\t]{0,40}\b(?:trace|debug|info|warn|warning|error)\b",
            r"| \S+ [\w./-]+(?:\[\d+\])?: | [a-z]+:? \S+ (?:\S+ )*[a-z](?-i:[a-z]{2}))",
        ))
        .matches(start)
}

/// Takes out the date, the host and the process where the first record has already said them.
pub fn trim_prefixes(sheet: &mut Sheet, _: &Context) {
    trim_dates_and_hosts(sheet);
    trim_origin_fields(sheet);
}

/// Where one record gives its date and its host.
struct Stamp<'a> {
    at: usize,
    line: &'a str,
    date: Range<usize>,
    /// This includes the space after the host. It is empty unless the line is in syslog's layout.
    host: Range<usize>,
}

/// The date stays where it changes. The host goes only if there is just one.
fn trim_dates_and_hosts(sheet: &mut Sheet) {
    let stamps: Vec<Stamp> = (0..sheet.len()).filter_map(|at| stamp(at, sheet.line(at))).collect();
    if stamps.len() < FEWEST_RECORDS {
        return;
    }
    let first_host = &stamps[0].line[stamps[0].host.clone()];
    let has_one_host = !first_host.starts_with(char::is_uppercase)
        && stamps.iter().all(|stamp| &stamp.line[stamp.host.clone()] == first_host);
    for pair in stamps.windows(2) {
        let before = &pair[0];
        let this = &pair[1];
        // An error gets quoted and searched for, so it stays whole.
        if before.line[before.date.clone()] == this.line[this.date.clone()]
            && !critical::is_error(this.line)
        {
            if has_one_host && !this.host.is_empty() {
                cut(sheet, this.at, [this.date.clone(), this.host.clone()]);
            } else {
                cut(sheet, this.at, [this.date.clone()]);
            }
        }
    }
}

fn stamp(at: usize, line: &str) -> Option<Stamp<'_>> {
    let start = &line[..line.floor_char_boundary(STAMP_BYTES)];
    let [date, host] = pattern!(concat!(
        r"^(?:\[|time=|ts=)?(\d{4}[-/]\d\d[-/]\d\d[T ]|[A-Z][a-z]{2} [ \d]\d )",
        r"\d\d:\d\d:\d\d\S* (?:([\w.-]+ )[\w./@()-]+(?:\[\d+\])?: )?"
    ))
    .spans(start)?;
    Some(Stamp { at, line, date, host })
}

/// A field such as `pid` or `service` that is equal in all records stays only in the first.
fn trim_origin_fields(sheet: &mut Sheet) {
    let has_fields = |line: &str| line.contains(['{', '=']) && is_record(line);
    let records: Vec<usize> = (0..sheet.len()).filter(|&at| has_fields(sheet.line(at))).collect();
    if records.len() < FEWEST_RECORDS {
        return;
    }
    let origin = pattern!(concat!(
        r#""(?:pid|host|hostname|service|app|env|environment|version|name|logger|v)": ?(?:"[^"\\]*"|\d+), ?"#,
        r"| (?:pid|host|hostname|service|app|env|version)=[\w./:-]+ "
    ));
    let first = sheet.line(records[0]);
    let shared: Vec<&str> = origin
        .find_all(first)
        .map(|span| &first[span])
        .filter(|field| records.iter().all(|&at| sheet.line(at).contains(field)))
        .collect();
    for &at in &records[1..] {
        for field in &shared {
            let Some(start) = sheet.line(at).find(field) else { continue };
            let end = start + field.len();
            // A logfmt field has a space on both sides, of which one stays.
            let start = if field.starts_with(' ') { start + 1 } else { start };
            cut(sheet, at, std::iter::once(start..end));
        }
    }
}

/// Takes `spans`, which must be in order, out of the line.
fn cut(sheet: &mut Sheet, at: usize, spans: impl IntoIterator<Item = Range<usize>>) {
    let mut parts = Vec::new();
    let mut start = 0;
    for span in spans {
        parts.push(Part::Text(start..span.start));
        start = span.end;
    }
    parts.push(Part::Text(start..sheet.line(at).len()));
    sheet.rewrite(at, parts);
}
