//! Which log lines say the same thing.

use std::hint::select_unpredictable;

use rustc_hash::FxHashMap;

use super::values::Values;
use crate::compress::marks::critical;
use crate::text::{shape, words};

/// Column statistics come from this many records of a layout, evenly spread.
const SAMPLE: usize = 512;
/// A column with more values than this holds data, not a state.
const MOST_STATES: usize = 8;
/// A column with more different words than this holds names.
const MOST_WORDS: usize = 12;
/// Hexadecimal of this length is taken for an id, as a short commit hash is.
const SHORTEST_HEX_ID: usize = 7;

#[inline(always)]
fn is_word_byte(byte: u8) -> bool {
    words::is_letter_or_digit(byte) | (byte == b'.') | (byte == b'_') | (byte == b'-')
}

/// Splits a line into its columns, which are whatever stands between punctuation and spaces.
pub fn words(line: &str) -> impl Iterator<Item = &[u8]> {
    words::find(line.as_bytes(), is_word_byte).map(|place| &line.as_bytes()[place])
}

/// Returns a hash that is equal for lines with the same punctuation around as many words.
pub fn layout(line: &str) -> u64 {
    let mut hash = 0;
    let mut was_in_word = 0;
    for block in line.as_bytes().chunks(words::BLOCK).map(words::block_of) {
        let in_word = words::bits(&block, is_word_byte);
        let is_past_a_words_start = in_word & (in_word << 1 | was_in_word);
        for at in words::positions(words::bits(&block, |it| it != b' ') & !is_past_a_words_start) {
            let symbol = select_unpredictable(in_word >> at & 1 == 1, b'a', block[at]);
            hash = words::mix(hash, symbol.into());
        }
        was_in_word = in_word >> (words::BLOCK - 1);
    }
    hash
}

/// Whether the values of a column tell kinds of lines apart.
#[derive(Clone, Copy, PartialEq)]
enum Column {
    /// Each value makes a kind of its own: a level, a status, a word of the message.
    Telling,
    /// Numbers and ids vary freely, but a word in their place tells.
    Numeric,
    /// The column holds names, which vary as freely as ids do.
    Free,
}

/// Sorts lines of one layout into kinds, as positions in `lines`.
pub fn kinds(lines: &[&str]) -> FxHashMap<u64, Vec<usize>> {
    let columns = columns(lines);
    let mut kinds: FxHashMap<u64, Vec<usize>> = FxHashMap::default();
    let has_free_words = columns.contains(&Column::Free);
    for (nth, line) in lines.iter().enumerate() {
        // A failure must not hide in a column of names.
        let may_hide_failure = has_free_words && critical::severity(line).is_some();
        let mut kind = if may_hide_failure { shape::template(line) } else { 0 };
        let text = line.as_bytes();
        for (place, column) in words::find(text, is_word_byte).zip(&columns) {
            let (word, has_digit) = words::hash_and_digit(text, place.clone());
            let tells = match column {
                Column::Telling => true,
                Column::Numeric => !(has_digit | is_hex_id(&text[place])),
                Column::Free => false,
            };
            kind = select_unpredictable(tells, words::mix(kind, word), kind);
        }
        kinds.entry(kind).or_default().push(nth);
    }
    kinds
}

fn columns(lines: &[&str]) -> Vec<Column> {
    let sample = lines.iter().step_by(lines.len().div_ceil(SAMPLE));
    let values = Values::by_column(sample.clone().map(|line| words(line)));
    let mut columns = Vec::from_iter(values.iter().map(|values| classify(values, sample.len())));
    // Where many words vary, these are different messages that happen to have one layout.
    let worded = values.iter().filter(|values| values.iter().any(|(word, _)| !is_id(word))).count();
    let free = columns.iter().filter(|column| **column == Column::Free).count();
    if free * 4 > worded {
        for column in &mut columns {
            if *column == Column::Free {
                *column = Column::Numeric;
            }
        }
    }
    columns
}

/// Judges a column by how often each of its `values` occurs in a sample of so many `lines`.
fn classify(values: &Values, lines: usize) -> Column {
    let commonest = values.iter().map(|(_, count)| count).max().unwrap_or(0);
    let words = || values.iter().map(|(word, _)| word);
    let is_http_status = |word: &[u8]| {
        word.len() == 3 && (b'1'..=b'5').contains(&word[0]) && word.iter().all(u8::is_ascii_digit)
    };
    let is_mostly_one_value = values.len() > 1 && commonest * 10 >= lines * 8;
    if values.len() <= MOST_STATES && (words().all(is_http_status) || is_mostly_one_value) {
        Column::Telling
    } else if words().filter(|word| !is_id(word)).nth(MOST_WORDS).is_some() {
        Column::Free
    } else {
        Column::Numeric
    }
}

fn is_id(word: &[u8]) -> bool {
    word.iter().any(u8::is_ascii_digit) || is_hex_id(word)
}

fn is_hex_id(word: &[u8]) -> bool {
    let is_hex = |bytes: &[u8]| bytes.iter().fold(true, |all, byte| all & byte.is_ascii_hexdigit());
    word.first_chunk::<SHORTEST_HEX_ID>().is_some_and(|start| is_hex(start) && is_hex(word))
}
