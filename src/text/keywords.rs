//! Finds any of some dozens of words, in any case.
//!
//! An automaton takes longer to build than most output takes to read, and each of its steps waits
//! for the one before. This looks up every three bytes in a table, and compares only where two
//! look-ups in a row fit one word.

use super::words;

/// A word is looked up by this many of its bytes.
const GRAM: usize = 3;
const TABLE_BITS: u32 = 13;
/// Clearing these bits makes three ASCII letters capitals, and drops the fourth byte.
const GRAM_MASK: u32 = 0x00DF_DFDF;
/// This is 2^32 divided by the golden ratio, which spreads the grams evenly over the table.
const HASH_FACTOR: u32 = 0x9E37_79B1;
/// This many offsets are tested together, so that their look-ups run side by side.
const STRIDE: usize = 15;
/// A stride reads this many bytes: one more look-up than it has offsets, of four bytes each.
const READ: usize = STRIDE + 1 + GRAM;
/// Words are dealt into groups. The last is for those that are too short to have a second gram.
const GROUPS: usize = 4;
const SHORT_WORDS: u8 = 1 << (GROUPS - 1);

/// A set of words that is cheap to build and fast to search for, ignoring ASCII case.
///
/// Use it to rule out the many lines that hold none of the words before anything dearer runs. It
/// finds every occurrence of every word of three bytes or more, and reports nothing else. It knows
/// nothing of word boundaries: the caller checks those in [`Keywords::find`].
pub struct Keywords {
    words: Vec<Word>,
    /// For each hash of three bytes, this holds one more than the last word that has it, or 0.
    table: Box<[u16; 1 << TABLE_BITS]>,
    /// For each hash, the low bits say in which groups a word has that gram, and the high bits in
    /// which groups it comes next.
    sieve: Box<[u8; 1 << TABLE_BITS]>,
}

struct Word {
    text: Box<[u8]>,
    /// The three bytes that stand for the word start here.
    offset: usize,
    /// This links to the previous word with the same hash, in the form that the table uses.
    next: u16,
}

/// One occurrence of a word in the text.
pub struct Hit {
    /// This is the word's position in the list given to [`Keywords::new`].
    pub word: usize,
    pub start: usize,
}

impl Keywords {
    /// A word that [`Self::can_find`] refuses is never found.
    pub fn new<'w>(words: impl IntoIterator<Item = &'w str>) -> Self {
        let mut keywords = Self {
            words: Vec::new(),
            table: Box::new([0; 1 << TABLE_BITS]),
            sieve: Box::new([SHORT_WORDS << GROUPS; 1 << TABLE_BITS]),
        };
        for (nth, word) in words.into_iter().enumerate() {
            let mut entry = Word { text: word.as_bytes().into(), offset: 0, next: 0 };
            if Self::can_find(nth, word) {
                let pairs = word.as_bytes().windows(GRAM + 1).enumerate().rev();
                let rarest = pairs.max_by_key(|(_, it)| rarity(&it[..GRAM]) + rarity(&it[1..]));
                let group = if rarest.is_some() { 1 << (nth % (GROUPS - 1)) } else { SHORT_WORDS };
                entry.offset = rarest.map_or(0, |(at, _)| at);
                let slot = hash_of(&word.as_bytes()[entry.offset..]);
                entry.next = std::mem::replace(&mut keywords.table[slot], nth as u16 + 1);
                keywords.sieve[slot] |= group;
                if let Some((_, pair)) = rarest {
                    keywords.sieve[hash_of(&pair[1..])] |= group << GROUPS;
                }
            }
            keywords.words.push(entry);
        }
        keywords
    }

    /// Whether `word` is long enough to be found, and the table has room for an `nth` word.
    pub fn can_find(nth: usize, word: &str) -> bool {
        word.len() >= GRAM && nth < usize::from(u16::MAX)
    }

    /// Whether `text` holds any of the words.
    pub fn is_in(&self, text: &str) -> bool {
        self.find(text, |_| true).is_some()
    }

    /// Returns the first hit that `accept` takes. Words that overlap may come in either order.
    pub fn find(&self, text: &str, mut accept: impl FnMut(&Hit) -> bool) -> Option<Hit> {
        let bytes = text.as_bytes();
        let mut from = 0;
        while let Some((start, candidates)) = self.next_candidates(bytes, from) {
            for at in words::positions(candidates).map(|offset| start + offset) {
                let mut entry = self.table[hash_of(bytes.get(at..at + GRAM)?)];
                while let Some(nth) = usize::from(entry).checked_sub(1) {
                    let word = &self.words[nth];
                    let hit = Hit { word: nth, start: at.wrapping_sub(word.offset) };
                    let here = bytes.get(hit.start..).and_then(|rest| rest.get(..word.text.len()));
                    if here.is_some_and(|it| it.eq_ignore_ascii_case(&word.text)) && accept(&hit) {
                        return Some(hit);
                    }
                    entry = word.next;
                }
            }
            from = start + STRIDE;
        }
        None
    }

    /// Returns the start of the next stride in which a word may stand, and a bit for each such offset.
    fn next_candidates(&self, bytes: &[u8], mut from: usize) -> Option<(usize, u64)> {
        while let Some(chunk) = bytes.get(from..)?.first_chunk() {
            match self.sift(chunk) {
                0 => from += STRIDE,
                candidates => return Some((from, candidates)),
            }
        }
        let mut last = [0; READ];
        last[..bytes.len() - from].copy_from_slice(&bytes[from..]);
        Some((from, self.sift(&last)))
    }

    #[inline(always)]
    fn sift(&self, chunk: &[u8; READ]) -> u64 {
        const LOW_BITS: u128 = u128::from_le_bytes([(1 << GROUPS) - 1; 16]);
        let mut entries = [0; STRIDE + 1];
        for (at, entry) in entries.iter_mut().enumerate() {
            *entry = chunk[at..].first_chunk().map_or(0, |&bytes| self.sieve[hash(bytes)]);
        }
        let entries = u128::from_le_bytes(entries);
        let mut pairs = entries & entries >> (8 + GROUPS) & LOW_BITS;
        let mut candidates = 0;
        while pairs != 0 {
            candidates |= 1 << (pairs.trailing_zeros() / 8);
            pairs &= pairs - 1;
        }
        candidates
    }
}

fn hash_of(gram: &[u8]) -> usize {
    hash([gram[0], gram[1], gram[2], 0])
}

/// Hashes the first three bytes, whatever their case. Four are passed because that is one load.
fn hash(bytes: [u8; 4]) -> usize {
    let gram = u32::from_le_bytes(bytes) & GRAM_MASK;
    (gram.wrapping_mul(HASH_FACTOR) >> (32 - TABLE_BITS)) as usize
}

/// Guesses how seldom output holds these bytes.
fn rarity(gram: &[u8]) -> usize {
    let weight = |byte: &u8| match byte.to_ascii_lowercase() {
        b' ' => 0,
        b'e' | b't' | b's' | b'a' | b'r' | b'o' | b'i' | b'n' | b'\n' => 1,
        b'c' | b'd' | b'l' | b'm' | b'p' | b'u' | b'-' | b'_' | b'.' | b'/' => 2,
        _ => 3,
    };
    // Rules and padding are runs of one byte, so any other gram must rank above such a run.
    const NOT_A_RUN: usize = 9;
    let weights: usize = gram.iter().map(weight).sum();
    let is_run = gram[0] == gram[1] && gram[1] == gram[2];
    if is_run { weights } else { weights + NOT_A_RUN }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_finds_what_a_plain_search_finds() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut text = |length| -> String {
            let length = random.usize(length);
            (0..length).filter_map(|_| random.choice(['a', 'A', 'b', ' ', '\0', 'é'])).collect()
        };
        for _ in 0..500 {
            let words: Vec<String> = (0..6).map(|_| text(3..6)).collect();
            let haystack = text(0..80);
            let mut found = Vec::new();
            Keywords::new(words.iter().map(String::as_str)).find(&haystack, |hit| {
                found.push((hit.word, hit.start));
                false
            });
            found.sort();
            let is_at = |&(nth, start): &(usize, usize)| {
                let here = haystack.as_bytes().get(start..start + words[nth].len());
                here.is_some_and(|here| here.eq_ignore_ascii_case(words[nth].as_bytes()))
            };
            let places = (0..6).flat_map(|nth| (0..haystack.len()).map(move |at| (nth, at)));
            assert_eq!(found, Vec::from_iter(places.filter(is_at)), "{words:?} {haystack:?}");
        }
    }
}
