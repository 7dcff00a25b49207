//! What a row of any test runner or task list says became of one item.

use super::critical::{self, Severity};

/// What became of a test or a task.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Started,
    Passed,
    Skipped,
    Failed,
}

/// A row that starts with one of these has that outcome.
const OPENINGS: &[(Outcome, &[&str])] = &[
    (Outcome::Started, &["[ RUN      ] ", "[STARTED] "]),
    (
        Outcome::Passed,
        &[
            "✓ ", "✔ ", "√ ", "✅ ", "PASS ", "PASS: ", "PASSED ", "Passed ", "[PASS] ", "(pass) ",
            "[       OK ] ", "[ OK ] ", "[OK] ", "[COMPLETED] ", "SUCCESS: ", "--- PASS: ",
        ],
    ),
    (
        Outcome::Skipped,
        &[
            "↓ ", "○ ", "SKIP ", "SKIP: ", "SKIPPED ", "XFAIL ", "XFAIL: ", "[SKIPPED] ",
            "[  SKIPPED ] ",
        ],
    ),
    (
        Outcome::Failed,
        &[
            "✗ ", "✘ ", "✖ ", "✕ ", "× ", "❌ ", "not ok ", "FAIL ", "FAIL: ", "FAILED ",
            "[FAILED] ", "[  FAILED  ] ", "--- FAIL: ",
        ],
    ),
];
/// A row that ends in one of these words has that outcome.
const ENDINGS: &[(Outcome, &[&str])] = &[
    (Outcome::Passed, &["ok", "OK", "PASS", "PASSED", "Passed", "✓", "✔"]),
    (Outcome::Skipped, &["SKIP", "SKIPPED", "Skipped"]),
    (Outcome::Failed, &["FAIL", "FAILED", "Failed", "ERROR", "TIMEOUT", "Timeout"]),
];
const UNITS: &[&str] = &["ms", "s", "sec", "secs", "seconds", "µs", "us", "m"];

/// Returns the outcome that `line` reports, or `None` if it is no such row.
pub fn of(line: &str) -> Option<Outcome> {
    let text = line.trim_ascii();
    by_opening(text).or_else(|| by_ending(text))
}

fn by_opening(text: &str) -> Option<Outcome> {
    let first = *text.as_bytes().first()?;
    let is_numbered = |rest: &str| rest.trim_start().starts_with(|c: char| c.is_ascii_digit());
    if text.strip_prefix("ok ").is_some_and(is_numbered) {
        let is_skip = text.contains("# SKIP") || text.contains("# skip");
        // A test that was expected to fail and passed is news.
        return (!text.contains("# TODO")).then_some(if is_skip {
            Outcome::Skipped
        } else {
            Outcome::Passed
        });
    }
    if text.strip_prefix("Start ").is_some_and(is_numbered) && text.contains(": ") {
        return Some(Outcome::Started);
    }
    // Playwright numbers its tests, and puts a dash before those that did not run.
    if text.strip_prefix("- ").is_some_and(is_numbered) && text.contains(" › ") {
        return Some(Outcome::Skipped);
    }
    if first.is_ascii() && !b"[(-FPSn".contains(&first) {
        return None;
    }
    let opens = |starts: &[&str]| starts.iter().any(|start| text.starts_with(start));
    let (outcome, _) = OPENINGS.iter().find(|(_, starts)| opens(starts))?;
    (!is_a_count(text)).then_some(*outcome)
}

fn by_ending(row: &str) -> Option<Outcome> {
    let text = without_time(row);
    let before = text.trim_end_matches(|c: char| c.is_alphabetic() || matches!(c, '✓' | '✔'));
    let word = &text[before.len()..];
    let (outcome, _) = ENDINGS.iter().find(|(_, words)| words.contains(&word))?;
    // `HTTP/1.1 200 OK` and `status: ok` are values, and `3 ok` is a total.
    let name = before.trim_end_matches(' ');
    let is_set_apart = before.ends_with("  ") || name.ends_with("..") || name.ends_with('*');
    let is_verdict = word.len() > "ok".len() && before.ends_with(' ') && !name.ends_with(':');
    // Only a check that took time is written with one after its verdict.
    let is_verdict = is_verdict || (text.len() < row.len() && before.ends_with(": "));
    let follows_a_note = before.ends_with(')') && before.contains("....");
    let is_contradicted =
        *outcome == Outcome::Passed && critical::is_error(name.trim_end_matches(':'));
    ((is_set_apart || is_verdict || follows_a_note) && !name.is_empty() && !is_contradicted)
        .then_some(*outcome)
}

/// Whether the row is a total, as `✔ 12 tests completed` is.
fn is_a_count(text: &str) -> bool {
    let mut words = text.split(' ').filter(|word| !word.is_empty());
    words.find(|word| word.contains(|c: char| c.is_ascii_digit())).is_some_and(|word| {
        word.bytes().all(|byte| byte.is_ascii_digit())
            && words.next().is_some_and(|noun| noun.starts_with("test") && noun.len() <= 6)
    })
}

/// Returns the row without the time or the percentage that ends it.
pub fn without_time(row: &str) -> &str {
    let row = row.trim_ascii_end();
    let inside = row.strip_suffix([')', ']']).unwrap_or(row);
    let measure =
        inside.trim_end_matches(|c: char| c.is_ascii_lowercase() || matches!(c, 'µ' | '%'));
    let unit = &inside[measure.len()..];
    if unit != "%" && !UNITS.contains(&unit) {
        return row;
    }
    let number = measure.strip_suffix(' ').unwrap_or(measure);
    let before = number.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    let name = before.trim_end_matches([' ', '(', '[']);
    let is_time = before.len() < number.len() && name.len() < before.len();
    if is_time && (unit != "%" || inside.len() < row.len()) { name } else { row }
}

/// Returns the name in a row whose outcome is [`Outcome::Started`].
pub fn started_name(row: &str) -> &str {
    let tagged = row.split_once("] ").filter(|_| row.trim_start().starts_with('['));
    tagged.or(row.split_once(": ")).map_or(row, |(_, name)| name).trim_end()
}

/// Returns the reason that a skipped row gives, or nothing.
pub fn skip_reason(row: &str) -> &str {
    let row = without_time(row);
    let in_brackets =
        || row.rsplit_once('(').filter(|(before, _)| !before.ends_with(char::is_alphanumeric));
    row.rsplit_once("# ").or_else(in_brackets).map_or("", |(_, reason)| reason)
}

/// Whether `line` says in any way that something failed.
pub fn tells_of_failure(line: &str) -> bool {
    critical::severity(line) >= Some(Severity::Mention) || of(line) == Some(Outcome::Failed)
}

#[cfg(test)]
mod tests {
    use super::Outcome::*;
    use super::*;

    #[test]
    fn tells_outcomes_from_values_and_totals() {
        for (row, expected) in [
            ("  ✓  3 [chromium] › a.spec.ts:2:3 › adds (1.2s)", Some(Passed)),
            (" 3/17 Test  #5: ring.peek ..........   Passed    0.01 sec", Some(Passed)),
            (" 2/17 Test #15: ring.config .......***Failed    0.05 sec", Some(Failed)),
            ("t/basic.t .. ok", Some(Passed)),
            (" 4/20 ring:unit / wraps     OK     0.01s", Some(Passed)),
            ("ok 12 - reports an error", Some(Passed)),
            ("ok 13 - uploads # SKIP no network", Some(Skipped)),
            ("check yaml.......(no files to check)Skipped", Some(Skipped)),
            ("      Start 15: ring.config", Some(Started)),
            ("ok 14 - rounds # TODO not yet", None),
            ("HTTP/1.1 200 OK", None),
            ("status: PASSED", None),
            ("✔ 12 tests completed", None),
            ("OK", None),
        ] {
            assert_eq!(of(row), expected, "{row}");
        }
    }
}
