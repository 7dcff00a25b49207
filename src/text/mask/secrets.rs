//! What all the maskers of one run share: the values that are known to be secret, and the number of
//! each mask.

use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use memchr::memmem;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::names::{self, Secrecy};
use super::{MASK_START, values};

/// Each known value costs a search of all the output, so there are no more than this.
const MOST_KNOWN: usize = 64;
/// A shorter value counts only as a word of its own, because it could be part of another by chance.
const UNMISTAKABLE_LENGTH: usize = 12;
/// Of a value with several lines, each line of at least this length is known by itself.
const SHORTEST_LINE: usize = 16;
/// Memory is bounded by numbering only this many values. Later ones get a number from their hash.
const MOST_NUMBERED: usize = 10_000;

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
/// Encoders of URLs differ in the marks that they leave: these are RFC 3986's, Python's and JavaScript's.
const URL_ESCAPES: [&AsciiSet; 3] = [
    RESERVED,
    &RESERVED.remove(b'/'),
    &RESERVED.remove(b'!').remove(b'*').remove(b'\'').remove(b'(').remove(b')'),
];

/// The secrets of one run.
///
/// Masking reads no environment: whoever has one hands its values to [`Self::learn`]. Equal values
/// get equal masks, and different values different ones, in all of the run's streams.
#[derive(Default)]
pub struct Secrets {
    known: Vec<String>,
    seen: Mutex<Seen>,
}

#[derive(Default)]
struct Seen {
    /// This maps the hash of each value that was masked to its number, from 1.
    numbers: FxHashMap<u64, usize>,
    /// These are the positions of the known values that stood in the output.
    known: Vec<usize>,
}

impl Secrets {
    /// The secrets of a run that is read back, from what [`Self::known_values_seen`] gave.
    pub fn of_values(known: Vec<String>) -> Self {
        Self { known, ..Self::default() }
    }

    /// Takes the value of one of the command's variables, if its name says that it is a secret.
    ///
    /// A password such as `postgres` is an everyday word too, so it counts only when the command
    /// `asks_for_it` by name.
    pub fn learn(&mut self, name: &str, value: &str, asks_for_it: impl FnOnce() -> bool) {
        let Some(secrecy) = names::secrecy(name) else { return };
        let value = value.trim();
        let is_secret = match secrecy {
            Secrecy::Possible => values::is_generated(value),
            Secrecy::Sure => {
                values::may_be_secret(value)
                    && (values::is_distinctive(value) || (value.len() > 3 && asks_for_it()))
            }
        };
        if !is_secret {
            return;
        }
        let mut forms = vec![value.to_owned()];
        // JSON and the reprs of most languages write a quote, a backslash or a newline alike.
        forms.extend(serde_json::to_string(value).map(|json| json[1..json.len() - 1].to_owned()));
        forms.extend(URL_ESCAPES.map(|escaped| utf8_percent_encode(value, escaped).to_string()));
        let lines = value.lines().map(str::trim).filter(|line| line.len() >= SHORTEST_LINE);
        forms.extend(lines.filter(|line| values::is_generated(line)).map(str::to_owned));
        for form in forms {
            if self.known.len() < MOST_KNOWN && !self.known.contains(&form) {
                self.known.push(form);
            }
        }
    }

    /// Every value that was learnt, in each of its forms.
    pub fn known_values(&self) -> &[String] {
        &self.known
    }

    /// The known values that the output held. `ts show` needs them, as it has another environment.
    pub fn known_values_seen(&self) -> Vec<String> {
        self.seen().known.iter().map(|&nth| self.known[nth].clone()).collect()
    }

    /// A hash of all the values that were masked. Two runs whose masked text is equal are the same
    /// only if this is equal too.
    pub fn digest(&self) -> u64 {
        let seen = self.seen();
        let numbered = seen.numbers.iter().map(|(hash, &number)| hash.rotate_left(number as u32));
        numbered.fold(0, u64::wrapping_add)
    }

    pub(super) fn find_known(&self, text: &str) -> Vec<Range<usize>> {
        let mut spans = Vec::new();
        for (nth, value) in self.known.iter().enumerate() {
            let before = spans.len();
            for start in memmem::find_iter(text.as_bytes(), value) {
                let end = start + value.len();
                let is_inside_a_word = text[..start].ends_with(char::is_alphanumeric)
                    || text[end..].starts_with(char::is_alphanumeric);
                if value.len() >= UNMISTAKABLE_LENGTH || !is_inside_a_word {
                    spans.push(start..end);
                }
            }
            if spans.len() > before && !self.seen().known.contains(&nth) {
                self.seen().known.push(nth);
            }
        }
        spans
    }

    /// The text that stands for `value`. A trial gets the next number, but does not use it up.
    pub(super) fn mask_for(&self, value: &str, is_trial: bool) -> String {
        let hash = xxh3_64(value.as_bytes());
        let numbers = &mut self.seen().numbers;
        let next = numbers.len() + 1;
        let number = match numbers.get(&hash) {
            Some(&number) => number,
            None if next > MOST_NUMBERED => next + (hash >> 32) as usize,
            None if is_trial => next,
            None => *numbers.entry(hash).or_insert(next),
        };
        if number == 1 { format!("{MASK_START}]") } else { format!("{MASK_START}-{number}]") }
    }

    /// A panic elsewhere in masking leaves these tables sound, so it need not stop later masks.
    fn seen(&self) -> MutexGuard<'_, Seen> {
        self.seen.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
