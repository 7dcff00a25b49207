//! How often each value stands in a column of records.

use rustc_hash::FxHashMap;

/// The values of one column. Most columns have only one, and then nothing is hashed or allocated.
pub struct Values<'w> {
    first: (&'w [u8], usize),
    others: FxHashMap<&'w [u8], usize>,
}

impl<'w> Values<'w> {
    pub fn by_column(records: impl Iterator<Item = impl Iterator<Item = &'w [u8]>>) -> Vec<Self> {
        let mut columns: Vec<Self> = Vec::new();
        for record in records {
            record.enumerate().for_each(|(column, word)| match columns.get_mut(column) {
                Some(values) if values.first.0 == word => values.first.1 += 1,
                Some(values) => *values.others.entry(word).or_default() += 1,
                None => columns.push(Self { first: (word, 1), others: FxHashMap::default() }),
            });
        }
        columns
    }

    /// The number of different values.
    pub fn len(&self) -> usize {
        1 + self.others.len()
    }

    /// Each value with its count.
    pub fn iter(&self) -> impl Iterator<Item = (&'w [u8], usize)> {
        std::iter::once(self.first).chain(self.others.iter().map(|(word, count)| (*word, *count)))
    }
}
