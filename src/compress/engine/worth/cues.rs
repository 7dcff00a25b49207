//! What one line shows, taken by itself, that bears on whether it explains a failure.

use std::hint::select_unpredictable;

use once_cell::sync::Lazy;

use crate::compress::marks::critical::{self, Severity};
use crate::compress::marks::outcome::{self, Outcome};
use crate::text::keywords::Keywords;
use crate::text::{shape, words};

/// Only this many bytes of a line are read.
const LONGEST: usize = 300;

/// Something that a line may show.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cue {
    OpensWithError,
    /// It is labelled as an error anywhere.
    Error,
    MentionsFailure,
    Warns,
    FailedRow,
    PassedRow,
    SkippedRow,
    /// It has a word such as "missing" or "invalid".
    Complains,
    /// It has a word such as "expected" or "actual".
    Compares,
    /// It has a word such as "downloading".
    Routine,
    /// It is a record of a low level.
    Informs,
    /// It says that a command ended with a status other than 0.
    ExitsBadly,
    ExitsWell,
    /// It echoes a command, as in `$ make`.
    Command,
    /// It counts some failures.
    CountsFailures,
    /// It counts tests.
    CountsTests,
    Place,
    Frame,
    /// It is a changed line of a diff, or starts as one.
    Change,
    /// It starts as a runner's report does, with `3) `.
    Numbered,
}

const PHRASES: &[(Cue, &[&str])] = &[
    (
        Cue::Complains,
        &[
            "missing", "invalid", "undefined", "unknown", "not exist", "not defined", "can't",
            "couldn't", "not be ", "timeout", "exceeded", "terminated", "stalled", "must ",
            "illegal", "incorrect", "wrong", "unsupported", "not supported", "broken", "crash",
        ],
    ),
    (
        Cue::Compares,
        &[
            "expect", "unexpected", "actual", "assert", "got ", "got:", "want", "but was",
            "received", "differ", "mismatch",
        ],
    ),
    (
        Cue::Routine,
        &[
            "download", "install", "fetch", "compiling", "unpacking", "setting up", "building",
            "resolving", "using ", "http://", "https://", "copying", "cache",
        ],
    ),
    (Cue::Informs, &["info", "debug"]),
    (Cue::ExitsBadly, &["exited with ", "exit code", "exit status", "with code ", "] error "]),
    (Cue::CountsFailures, &["fail", "error", "problem", "offense"]),
    (Cue::CountsTests, &["tests", "passed", "passing", "assertions", "examples", "specs"]),
];

/// All the cues of one line.
#[derive(Clone, Copy, Default)]
pub struct Cues(u32);

impl Cues {
    pub fn of(line: &str) -> Self {
        let line = &line[..line.floor_char_boundary(LONGEST)];
        let mut cues = Self::default();
        cues.add_phrases(line);
        cues.add_shapes(line);
        match outcome::of(line) {
            Some(Outcome::Failed) => cues.add(Cue::FailedRow),
            // The words in the name of a test that did not fail say nothing about this run.
            Some(Outcome::Skipped) => return Self(1 << Cue::SkippedRow as u32),
            Some(_) => return Self(1 << Cue::PassedRow as u32),
            None => {}
        }
        let severity = critical::severity(line);
        cues.add_if(Cue::OpensWithError, severity == Some(Severity::Opening));
        cues.add_if(Cue::Error, severity >= Some(Severity::Labelled));
        cues.add_if(Cue::MentionsFailure, severity == Some(Severity::Mention));
        cues.add_if(Cue::Warns, severity == Some(Severity::Warning));
        cues
    }

    pub fn has(self, cue: Cue) -> bool {
        self.0 & (1 << cue as u32) != 0
    }

    pub fn has_any(self, cues: &[Cue]) -> bool {
        cues.iter().any(|&cue| self.has(cue))
    }

    /// Returns the position in [`Cue`] of each one that the line has.
    pub fn positions(self) -> impl Iterator<Item = usize> {
        words::positions(self.0.into())
    }

    fn add(&mut self, cue: Cue) {
        self.0 |= 1 << cue as u32;
    }

    fn add_if(&mut self, cue: Cue, holds: bool) {
        self.0 |= u32::from(holds) << cue as u32;
    }

    fn add_phrases(&mut self, line: &str) {
        static ALL: Lazy<Vec<(Cue, &str)>> = Lazy::new(|| {
            PHRASES.iter().flat_map(|(cue, phrases)| phrases.iter().map(|&it| (*cue, it))).collect()
        });
        static FINDER: Lazy<Keywords> = Lazy::new(|| Keywords::new(ALL.iter().map(|it| it.1)));
        FINDER.find(line, |hit| {
            let (cue, phrase) = ALL[hit.word];
            let (before, after) = (&line[..hit.start], &line[hit.start + phrase.len()..]);
            let is_a_word = !before.ends_with(char::is_alphabetic) || phrase.starts_with(']');
            let word_after = after.trim_start_matches(char::is_alphabetic);
            match cue {
                _ if !is_a_word => {}
                Cue::ExitsBadly => match first_digit(after.trim_start_matches("code")) {
                    Some('0') => self.add(Cue::ExitsWell),
                    Some(_) => self.add(Cue::ExitsBadly),
                    None => {}
                },
                Cue::CountsFailures | Cue::CountsTests => {
                    let number = before.trim_end().rsplit(' ').next().unwrap_or_default();
                    let count = if shape::is_number(number) {
                        first_digit(number)
                    } else {
                        first_digit(word_after)
                    };
                    self.add_if(cue, count.is_some_and(|digit| digit != '0'));
                }
                _ => self.add(cue),
            }
            false
        });
    }

    fn add_shapes(&mut self, line: &str) {
        let text = line.trim_ascii_start();
        let after_number = text.trim_start_matches(|c: char| c.is_ascii_digit());
        let starts = |starts: &[&str]| starts.iter().any(|start| text.starts_with(start));
        self.add_if(Cue::Command, line.starts_with("$ ") || line.starts_with("-- Run "));
        self.add_if(Cue::Place, has_place(text));
        self.add_if(Cue::Frame, self.has(Cue::Place) && starts(&["at ", "from ", "File \"", "#"]));
        self.add_if(Cue::Change, after_number.starts_with(['+', '-']) || text.starts_with("E "));
        self.add_if(
            Cue::Numbered,
            after_number.len() < text.len() && after_number.starts_with(") "),
        );
    }
}

/// Returns the digit with which `text` starts, after a colon or spaces.
fn first_digit(text: &str) -> Option<char> {
    text.trim_start_matches([':', ' ', '=']).chars().next().filter(char::is_ascii_digit)
}

/// Whether a file's extension is followed by a line number.
fn has_place(text: &str) -> bool {
    memchr::memchr_iter(b'.', text.as_bytes()).any(|dot| {
        let after_dot = &text[dot + 1..];
        let after = after_dot.trim_start_matches(|c: char| c.is_ascii_lowercase());
        let mut joints = [":", "(", " (", "\", line ", " line "].iter();
        (1..=4).contains(&(after_dot.len() - after.len()))
            && joints.any(|joint| {
                after
                    .strip_prefix(joint)
                    .is_some_and(|it| it.starts_with(|c: char| c.is_ascii_digit()))
            })
    })
}

/// Returns a hash that is equal for lines that have the same cues and differ only in their numbers. A
/// lone 0 is no such number, as `0 failed` and `3 failed` are far apart.
pub fn wording(line: &str) -> u64 {
    let text = &line.as_bytes()[..line.len().min(LONGEST)];
    let mut hash = 0;
    for place in words::find(text, words::is_letter_or_digit) {
        let is_zero = (place.len() == 1) & (text[place.start] == b'0');
        let (word, has_digit) = words::hash_and_digit(text, place);
        hash = words::mix(hash, select_unpredictable(has_digit & !is_zero, 0, word));
    }
    let mark = line.trim_ascii_start().bytes().find(|byte| !byte.is_ascii_digit());
    hash ^ u64::from(mark.unwrap_or(0))
}
