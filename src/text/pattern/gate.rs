//! Rules a text out by a byte or two, which is several times quicker than starting a search.

use std::sync::atomic::{AtomicUsize, Ordering};

use once_cell::race::OnceBox;
use regex::bytes::Regex;
use regex_syntax::ParserBuilder;
use regex_syntax::hir::{Class, Hir, HirKind, Look};

/// A pattern has to be read again for its needs, which pays only once it has been asked this often.
const SEARCHES_FIRST: usize = 1000;
/// Most lines have some of these, so their lack would seldom rule one out.
const COMMON_MARKS: &[u8] = b".-/:";

/// What is known of the texts that one pattern can match. It never turns one of those away.
#[derive(Debug, Default)]
pub struct Gate {
    searches: AtomicUsize,
    needs: OnceBox<Needs>,
}

#[derive(Debug)]
struct Needs {
    /// A text that is not empty must start with one of these bytes.
    starts: [bool; 256],
    /// It must hold this byte.
    mark: Option<u8>,
}

impl Gate {
    #[inline]
    pub fn lets_through(&self, regex: &Regex, text: &[u8]) -> bool {
        let Some(needs) = self.needs.get() else {
            if self.searches.fetch_add(1, Ordering::Relaxed) == SEARCHES_FIRST {
                self.needs.get_or_init(|| Needs::of(regex).into());
            }
            return true;
        };
        text.first().is_none_or(|&first| needs.starts[usize::from(first)])
            && needs.mark.is_none_or(|mark| memchr::memchr(mark, text).is_some())
    }
}

impl Needs {
    fn of(regex: &Regex) -> Self {
        let parsed = ParserBuilder::new().unicode(false).utf8(false).build().parse(regex.as_str());
        let pattern = parsed.unwrap_or_else(|_| Hir::empty());
        let mut starts = [false; 256];
        let is_anchored = pattern.properties().look_set_prefix().contains(Look::Start);
        if add_starts(&pattern, &mut starts) || !is_anchored {
            starts.fill(true);
        }
        let always = always_held(&pattern);
        let is_mark = |byte: &u8| byte.is_ascii_punctuation() && !COMMON_MARKS.contains(byte);
        Self { starts, mark: (0..128).filter(is_mark).find(|byte| always >> byte & 1 == 1) }
    }
}

/// Notes each byte that a match can start with, and returns whether a match can be empty.
fn add_starts(pattern: &Hir, starts: &mut [bool; 256]) -> bool {
    match pattern.kind() {
        HirKind::Empty | HirKind::Look(_) => return true,
        HirKind::Literal(literal) => starts[usize::from(literal.0[0])] = true,
        HirKind::Class(Class::Bytes(class)) => {
            class.iter().for_each(|it| starts[it.start().into()..=it.end().into()].fill(true));
        }
        HirKind::Class(Class::Unicode(class)) => {
            let characters = class.iter().flat_map(|it| it.start()..=it.end());
            characters.take_while(char::is_ascii).for_each(|it| starts[it as usize] = true);
            starts[128..].fill(true);
        }
        HirKind::Repetition(repeated) => {
            return add_starts(&repeated.sub, starts) || repeated.min == 0;
        }
        HirKind::Capture(group) => return add_starts(&group.sub, starts),
        HirKind::Concat(parts) => return parts.iter().all(|part| add_starts(part, starts)),
        HirKind::Alternation(choices) => {
            return choices.iter().filter(|choice| add_starts(choice, starts)).count() > 0;
        }
    }
    false
}

/// Has a bit for each ASCII byte that every match holds.
fn always_held(pattern: &Hir) -> u128 {
    match pattern.kind() {
        HirKind::Literal(literal) => {
            literal.0.iter().filter(|byte| byte.is_ascii()).fold(0, |all, byte| all | 1 << byte)
        }
        HirKind::Repetition(repeated) if repeated.min > 0 => always_held(&repeated.sub),
        HirKind::Capture(group) => always_held(&group.sub),
        HirKind::Concat(parts) => parts.iter().fold(0, |all, part| all | always_held(part)),
        HirKind::Alternation(choices) => choices.iter().fold(!0, |all, it| all & always_held(it)),
        _ => 0,
    }
}

#[cfg(test)]
mod tests {
    use super::super::Pattern;

    #[test]
    fn a_pattern_that_is_asked_often_matches_what_it_did_at_first() {
        let mut random = fastrand::Rng::with_seed(1);
        let parts = [
            "^", "^", "$", "a", "b?", "%", "%*", "é", "|", "|^", "[^a]", "(?u:[é%])", "(?:a|%b)",
            "(b|)", "(?i)A", "(?m)", r"\b", " +", ".",
        ];
        let mut turned_away = 0;
        for _ in 0..300 {
            let source = String::from_iter((0..5).filter_map(|_| random.choice(parts)));
            let pattern = Pattern::new(&source).unwrap();
            for _ in 0..super::SEARCHES_FIRST + 300 {
                let letters = ['a', 'A', 'b', '%', 'é', ' ', '\n'];
                let length = random.usize(..5);
                let text = String::from_iter((0..length).filter_map(|_| random.choice(letters)));
                turned_away += usize::from(!pattern.may_match(&text));
                let expected = pattern.regex.is_match(text.as_bytes());
                assert_eq!(pattern.matches(&text), expected, "{source} on {text:?}");
            }
        }
        assert!(turned_away > 10_000, "{turned_away}");
    }
}
