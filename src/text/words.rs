//! Finds where words start and end, 64 bytes at a time.
//!
//! A loop over single bytes guesses wrong twice for each word, and long logs spend most of their time
//! on that. Here the compiler tests a block of bytes at once, and the answers become a row of bits.

use std::ops::Range;

pub const BLOCK: usize = 64;
/// Multiplying eight bytes that are 0 or 1 by this gathers them as bits in the highest byte.
const GATHER: u64 = 0x0102_0408_1020_4080;

/// The first [`BLOCK`] bytes. A shorter text is padded with spaces.
#[inline(always)]
pub fn block_of(text: &[u8]) -> [u8; BLOCK] {
    text.first_chunk().copied().unwrap_or_else(|| {
        let mut block = [b' '; BLOCK];
        block[..text.len()].copy_from_slice(text);
        block
    })
}

/// Has a bit for each byte that passes `test`, which must be free of branches and tables.
#[inline(always)]
pub fn bits(block: &[u8; BLOCK], test: impl Fn(u8) -> bool) -> u64 {
    let mut answers = [0; BLOCK];
    for (answer, &byte) in answers.iter_mut().zip(block) {
        *answer = u8::from(test(byte));
    }
    let gathered = |eight: &[u8; 8]| u64::from_le_bytes(*eight).wrapping_mul(GATHER) >> 56;
    answers.as_chunks().0.iter().rev().fold(0, |bits, eight| bits << 8 | gathered(eight))
}

/// The position of each bit that is set, the lowest first.
pub fn positions(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let position = (bits != 0).then_some(bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(position)
    })
}

/// Whether the byte is a letter, a digit or part of a character outside ASCII.
#[inline(always)]
pub fn is_letter_or_digit(byte: u8) -> bool {
    ((byte | 0x20).wrapping_sub(b'a') < 26) | (byte.wrapping_sub(b'0') < 10) | (byte >= 0x80)
}

/// Each run of bytes that pass `test`, which is as for [`bits`] and must refuse a space.
pub fn find<F: Fn(u8) -> bool + Copy>(text: &[u8], test: F) -> Words<'_, F> {
    Words { text, test, next_block: 0, edges: 0, was_in_word: false }
}

/// An iterator over the places of a text's words.
pub struct Words<'t, F> {
    text: &'t [u8],
    test: F,
    next_block: usize,
    /// The starts and ends in the block before that one which have not been given yet.
    edges: u64,
    was_in_word: bool,
}

impl<F: Fn(u8) -> bool + Copy> Words<'_, F> {
    #[inline(always)]
    fn next_edge(&mut self) -> Option<usize> {
        while self.edges == 0 {
            let rest = self.text.get(self.next_block..)?;
            (self.edges, self.was_in_word) = edges(rest, self.was_in_word, self.test);
            self.next_block += BLOCK;
        }
        let edge = self.next_block - BLOCK + self.edges.trailing_zeros() as usize;
        self.edges &= self.edges - 1;
        Some(edge)
    }
}

/// Returns where words start or end in the first block, and whether it ends inside one.
#[inline(never)]
fn edges(text: &[u8], was_in_word: bool, test: impl Fn(u8) -> bool) -> (u64, bool) {
    let in_word = bits(&block_of(text), test);
    (in_word ^ (in_word << 1 | u64::from(was_in_word)), in_word >> (BLOCK - 1) == 1)
}

impl<F: Fn(u8) -> bool + Copy> Iterator for Words<'_, F> {
    type Item = Range<usize>;

    #[inline(always)]
    fn next(&mut self) -> Option<Range<usize>> {
        Some(self.next_edge()?..self.next_edge()?)
    }
}

/// Returns a hash of the word at `place`, and whether it has a digit. Its bytes must all pass
/// [`is_letter_or_digit`], or be `.`, `-` or `_`.
#[inline(always)]
pub fn hash_and_digit(text: &[u8], place: Range<usize>) -> (u64, bool) {
    const EACH_BYTE: u64 = 0x0101_0101_0101_0101;
    let (mut hash, mut digits) = (0, 0);
    for start in place.clone().step_by(8) {
        let eight = match text[start..].first_chunk() {
            Some(eight) => u64::from_le_bytes(*eight),
            None => text[start..].iter().rev().fold(0, |all, &byte| all << 8 | u64::from(byte)),
        };
        let own = eight & (u64::MAX >> (64 - 8 * (place.end - start).min(8)));
        // Of those bytes only a digit has bit 4 and neither bit 6 nor bit 7.
        digits |= own & !(own >> 2) & !(own >> 3) & (EACH_BYTE << 4);
        hash = mix(hash, own);
    }
    (hash, digits != 0)
}

/// Adds `value` to a hash that is never stored.
#[inline(always)]
pub fn mix(hash: u64, value: u64) -> u64 {
    (hash.rotate_left(26) ^ value).wrapping_mul(0x9E37_79B9_7F4A_7C15).wrapping_add(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_finds_what_a_plain_split_finds() {
        let mut random = fastrand::Rng::with_seed(1);
        for round in 0..2000 {
            let gaps = 2 + round % 90;
            let mut byte = || if random.usize(..gaps) == 0 { random.u8(..) } else { b'P' };
            let text = Vec::from_iter((0..round % 200).map(|_| byte()));
            let is_gap = |byte: &u8| byte.is_ascii() && !byte.is_ascii_alphanumeric();
            let expected = Vec::from_iter(text.split(is_gap).filter(|word| !word.is_empty()));
            let places = Vec::from_iter(find(&text, is_letter_or_digit));
            assert_eq!(Vec::from_iter(places.iter().map(|it| &text[it.clone()])), expected);
            for (place, word) in places.into_iter().zip(expected) {
                let (hash, has_digit) = hash_and_digit(&text, place);
                assert_eq!(has_digit, word.iter().any(u8::is_ascii_digit), "{word:?}");
                assert_eq!(hash, hash_and_digit(word, 0..word.len()).0);
            }
        }
        assert!(!hash_and_digit(b"._-", 0..3).1);
    }
}
