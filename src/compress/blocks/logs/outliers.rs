//! Finds the one slow request among many that read alike.

use super::kinds::words;

const FEWEST_LINES: usize = 10;
const SAMPLE: usize = 64;
/// An outlier is this many times what two in three lines stay under.
const FACTOR: f64 = 8.0;
/// Smaller numbers, such as the minutes of a time, never stand out.
const LEAST_USUAL: f64 = 8.0;
const MOST_OUTLIERS: usize = 3;

/// Returns the positions of the lines that hold a measure far above the others', furthest first.
/// All `lines` must have one layout.
pub fn find(lines: &[&str]) -> Vec<usize> {
    if lines.len() < FEWEST_LINES {
        return Vec::new();
    }
    let limits = limits(lines);
    if limits.is_empty() {
        return Vec::new();
    }
    let mut found = Vec::new();
    for (nth, line) in lines.iter().enumerate() {
        let excess = excess(line, &limits);
        if excess > 1.0 {
            found.push((nth, excess));
        }
    }
    found.sort_by(|(_, a), (_, b)| b.total_cmp(a));
    found.into_iter().take(MOST_OUTLIERS).map(|(nth, _)| nth).collect()
}

/// Returns for each column the value above which it stands out, if it always holds a measure. The
/// list ends with the last such column.
fn limits(lines: &[&str]) -> Vec<Option<f64>> {
    let sample = lines.iter().step_by(lines.len().div_ceil(SAMPLE));
    let mut columns = Vec::from_iter(words(lines[0]).map(|_| Some(Vec::new())));
    for line in sample {
        let mut words = words(line);
        for column in &mut columns {
            let word = words.next();
            if let Some(values) = column {
                match word.and_then(measure) {
                    Some(value) => values.push(value),
                    None => *column = None,
                }
            }
        }
        while columns.pop_if(|column| column.is_none()).is_some() {}
    }
    let limit = |mut values: Vec<f64>| {
        values.sort_by(f64::total_cmp);
        values[(values.len() - 1) * 2 / 3].max(LEAST_USUAL) * FACTOR
    };
    columns.into_iter().map(|column| column.map(limit)).collect()
}

/// Returns the greatest ratio of a measure in `line` to the limit of its column.
fn excess(line: &str, limits: &[Option<f64>]) -> f64 {
    let mut greatest = 0.0_f64;
    for (word, limit) in words(line).zip(limits) {
        if let Some(limit) = limit
            && let Some(value) = measure(word)
        {
            greatest = greatest.max(value / limit);
        }
    }
    greatest
}

/// Reads a plain number, or a duration as milliseconds.
fn measure(word: &[u8]) -> Option<f64> {
    let length = word.iter().take_while(|byte| byte.is_ascii_digit() || **byte == b'.').count();
    let scale = match &word[length..] {
        b"" | b"ms" => 1.0,
        b"s" => 1000.0,
        b"us" | b"\xC2\xB5s" => 0.001,
        _ => return None,
    };
    Some(str::from_utf8(&word[..length]).ok()?.parse::<f64>().ok()? * scale)
}
