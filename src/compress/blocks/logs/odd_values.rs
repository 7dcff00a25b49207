//! Keeps a record with another value from being counted among those that read alike.

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::kinds::words;
use super::values::Values;
use crate::text::shape;

/// The usual values of a column are found in this many records, evenly spread.
const SAMPLE: usize = 200;
/// A column with more usual values than this holds data, such as ids or times, and not a state.
const MOST_USUAL: usize = 4;
/// A value is usual if at least one in this many records has it, and the others are no more than that.
const ONE_IN: usize = 20;
/// It takes this many records for each usual value to call a column steady.
const FEWEST_EACH: usize = 6;

/// The columns of a line, without the time of day, which moves on by itself.
pub fn columns(line: &str) -> impl Iterator<Item = &[u8]> {
    let (before, after) = shape::time_of_day(line).map_or((line, ""), |at| {
        let start = line[..at].rfind([' ', ',']).unwrap_or(0);
        let end = line[at..].find([' ', ',']).map_or(line.len(), |length| at + length);
        (&line[..start], &line[end..])
    });
    words(before).chain(words(after))
}

/// Splits `records` so that those with a rare value in a column that is otherwise steady stand apart,
/// with only their equals. `words` gives the columns of a record.
///
/// A sample finds the usual values, but every record is held against them.
pub fn split<'w, Words: Iterator<Item = &'w [u8]>>(
    records: Vec<usize>,
    words: impl Fn(usize) -> Words,
) -> Vec<Vec<usize>> {
    let sample = records.iter().step_by(records.len().div_ceil(SAMPLE));
    let values = Values::by_column(sample.clone().map(|&record| words(record)));
    let mut usual = Vec::from_iter(values.iter().map(|values| usual_values(values, sample.len())));
    // If the sample was all of them, a column with no other values has nothing more to tell.
    for (usual, values) in usual.iter_mut().zip(&values) {
        if sample.len() == records.len() && usual.len() == values.len() {
            usual.clear();
        }
    }
    if usual.iter().all(Vec::is_empty) {
        return vec![records];
    }

    let mut groups: FxHashMap<u64, Vec<usize>> = FxHashMap::default();
    for record in records {
        let mut oddness = 0;
        words(record).enumerate().for_each(|(column, word)| {
            if usual.get(column).is_some_and(|usual| !usual.is_empty() && !usual.contains(&word)) {
                oddness = xxh3_64_with_seed(word, oddness ^ column as u64);
            }
        });
        groups.entry(oddness).or_default().push(record);
    }
    groups.into_values().collect()
}

/// The few values that nearly all of so many `records` have in a column, or none if it is not steady.
fn usual_values<'w>(values: &Values<'w>, records: usize) -> Vec<&'w [u8]> {
    let most_rare = (records / ONE_IN).max(1);
    let usual = Vec::from_iter(values.iter().filter(|(_, count)| *count > most_rare));
    let others = records - usual.iter().map(|(_, count)| count).sum::<usize>();
    if usual.len() > MOST_USUAL || others > most_rare || records < usual.len() * FEWEST_EACH {
        return Vec::new();
    }
    usual.into_iter().map(|(word, _)| word).collect()
}
