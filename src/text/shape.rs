//! Small questions about the shape of one line.

use xxhash_rust::xxh3::xxh3_64;

use super::words;

/// Whether the line has nothing but spaces and tabs.
pub fn is_blank(line: &str) -> bool {
    line.bytes().all(|byte| byte == b' ' || byte == b'\t')
}

/// Returns how many spaces and tabs the line starts with.
pub fn indent(line: &str) -> usize {
    line.bytes().take_while(|byte| matches!(byte, b' ' | b'\t')).count()
}

/// Does what `str::split_once` does, which spends longer preparing than searching a short line.
pub fn split_once<'t>(text: &'t str, separator: &str) -> Option<(&'t str, &'t str)> {
    memchr::memchr_iter(*separator.as_bytes().first()?, text.as_bytes())
        .find_map(|at| Some((&text[..at], text[at..].strip_prefix(separator)?)))
}

/// Does what `==` does, for texts that are mostly empty. An empty string may point at no memory, and
/// the C library's comparison then takes hundreds of cycles on processors with AVX-512.
pub fn is_same(a: &str, b: &str) -> bool {
    if a.is_empty() { b.is_empty() } else { a == b }
}

/// Whether `text` is one or more ASCII digits.
pub fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether the line is a row of `-----`, `=====` or box drawing.
pub fn is_rule(line: &str) -> bool {
    const SHORTEST: usize = 8;
    let line = line.trim();
    line.len() >= SHORTEST && line.chars().all(|c| "-=_+|─━═⎯┼┬┴├┤┌┐└┘╭╮╰╯".contains(c))
}

/// Whether the line is a row of `^^^^` or `~~~~` that points into the line above.
pub fn is_pointer(line: &str) -> bool {
    line.bytes().all(|byte| matches!(byte, b' ' | b'\t' | b'^' | b'~')) && !is_blank(line)
}

/// Returns where the first time of day, such as `10:15:02`, starts.
pub fn time_of_day(text: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    let is_time = |&start: &usize| match bytes.get(start..start + "00:00:00".len()) {
        Some(&[a, b, b':', c, d, b':', e, f]) => [a, b, c, d, e, f].iter().all(u8::is_ascii_digit),
        _ => false,
    };
    memchr::memchr_iter(b':', bytes).filter_map(|colon| colon.checked_sub(2)).find(is_time)
}

/// Returns the number before `word`, as in `3 failed`.
pub fn count_before(line: &str, word: &str) -> Option<usize> {
    line.match_indices(word).find_map(|(at, _)| {
        let before = line[..at].strip_suffix(' ')?;
        before[before.trim_end_matches(|c: char| c.is_ascii_digit()).len()..].parse().ok()
    })
}

/// Returns a hash that is equal for lines that differ only in numbers, ids and padding.
pub fn template(line: &str) -> u64 {
    let mut skeleton = Vec::with_capacity(line.len());
    let text = line.as_bytes();
    let mut end = 0;
    for place in words::find(text, words::is_letter_or_digit) {
        skeleton.extend(text[end..place.start].iter().filter(|byte| **byte != b' '));
        end = place.end;
        let (_, has_digit) = words::hash_and_digit(text, place.clone());
        skeleton.extend_from_slice(if has_digit { b"0" } else { &text[place] });
    }
    skeleton.extend(text[end..].iter().filter(|byte| **byte != b' '));
    xxh3_64(&skeleton)
}

/// Sums the line's punctuation. That is equal for lines of one [`template`], and far cheaper.
pub fn punctuation(line: &str) -> u8 {
    let mark = |byte: u8| u8::from(!words::is_letter_or_digit(byte) & (byte > b' ')) * byte;
    line.bytes().map(mark).fold(0, u8::wrapping_add)
}

/// Writes a number in groups of three digits: `1,250,000`.
pub fn with_commas(value: impl Into<i128>) -> String {
    let value = value.into();
    let mut text = value.unsigned_abs().to_string();
    for at in (1..text.len()).rev().skip(2).step_by(3) {
        text.insert(at, ',');
    }
    if value < 0 { format!("-{text}") } else { text }
}

/// Reads a yes or a no, as people write them in an environment variable.
pub fn parse_switch(value: &str) -> Option<bool> {
    match value.to_ascii_lowercase().as_str() {
        "true" | "1" | "yes" | "on" => Some(true),
        "false" | "0" | "no" | "off" => Some(false),
        _ => None,
    }
}
