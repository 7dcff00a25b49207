//! Regular expressions with ASCII classes, which compile four times as fast as Unicode ones.
//!
//! Other characters work as literals, and in a class written `(?u:[✓✔])`.

mod gate;

use std::ops::Range;

use regex::bytes::{Regex, RegexBuilder};
use serde::{Deserialize, Deserializer};

use self::gate::Gate;

/// Makes a `&'static Pattern` from a literal. It is compiled on first use, and only once.
macro_rules! pattern {
    ($source:expr) => {{
        static PATTERN: once_cell::sync::Lazy<$crate::text::pattern::Pattern> =
            once_cell::sync::Lazy::new(|| {
                $crate::text::pattern::Pattern::new($source).expect("a built-in pattern compiles")
            });
        &*PATTERN
    }};
}
pub(crate) use pattern;

/// A regular expression for lines of output, written in Rust with `pattern!` or in a processor file.
///
/// `\w`, `\d`, `\s` and `\b` know only ASCII, and `.` matches one byte. Every span that is returned
/// is widened to whole characters, so slicing the text with it cannot panic.
#[derive(Debug)]
pub struct Pattern {
    regex: Regex,
    gate: Gate,
}

impl Pattern {
    pub fn new(source: &str) -> Result<Self, regex::Error> {
        Ok(Self { regex: RegexBuilder::new(source).unicode(false).build()?, gate: Gate::default() })
    }

    /// Whether the pattern matches anywhere in `text`.
    #[inline]
    pub fn matches(&self, text: &str) -> bool {
        self.may_match(text) && self.regex.is_match(text.as_bytes())
    }

    #[inline]
    fn may_match(&self, text: &str) -> bool {
        self.gate.lets_through(&self.regex, text.as_bytes())
    }

    pub fn find(&self, text: &str) -> Option<Range<usize>> {
        self.regex.find(text.as_bytes()).map(|found| whole_characters(text, found.range()))
    }

    pub fn find_all<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
        self.regex.find_iter(text.as_bytes()).map(|found| whole_characters(text, found.range()))
    }

    /// Returns `text` without what matches.
    pub fn remove(&self, text: &str) -> String {
        String::from_utf8_lossy(&self.regex.replace_all(text.as_bytes(), &b""[..])).into_owned()
    }

    /// Returns where groups 1 to `N` matched. A group that took no part is empty.
    pub fn spans<const N: usize>(&self, text: &str) -> Option<[Range<usize>; N]> {
        let groups = self.may_match(text).then(|| self.regex.captures(text.as_bytes()))??;
        Some(std::array::from_fn(|at| {
            groups.get(at + 1).map_or(0..0, |group| whole_characters(text, group.range()))
        }))
    }

    /// Returns what groups 1 to `N` matched.
    pub fn groups<'t, const N: usize>(&self, text: &'t str) -> Option<[&'t str; N]> {
        Some(self.spans::<N>(text)?.map(|span| &text[span]))
    }
}

/// In a processor file a pattern is one string, or a list of which any may match.
impl<'de> Deserialize<'de> for Pattern {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged, expecting = "a regular expression, or a list of them")]
        enum Source {
            One(String),
            Any(Vec<String>),
        }
        let source = match Source::deserialize(deserializer)? {
            Source::One(source) => source,
            Source::Any(sources) if sources.is_empty() => {
                return Err(serde::de::Error::custom("the list of patterns is empty"));
            }
            Source::Any(sources) => format!("(?:{})", sources.join(")|(?:")),
        };
        Self::new(&source).map_err(serde::de::Error::custom)
    }
}

fn whole_characters(text: &str, span: Range<usize>) -> Range<usize> {
    text.floor_char_boundary(span.start)..text.ceil_char_boundary(span.end)
}
