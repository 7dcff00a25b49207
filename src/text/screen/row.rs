//! One row of the screen.

use std::borrow::Cow;

/// One row of the screen. Its columns count characters, not bytes.
///
/// Nearly every row is ASCII or only added to, and stays a string. Any other is turned into cells
/// by the first change in its middle, so that no change costs more than the characters that it touches.
#[derive(Default)]
pub struct Row {
    text: String,
    cells: Vec<char>,
    pub length: usize,
    /// The latest writing ended at this column. What lies beyond is left over from older text.
    pub written_to: usize,
    /// Trailing blanks on a redrawn row only cover older text.
    pub is_redrawn: bool,
}

impl Row {
    pub fn redrawn() -> Self {
        Self { is_redrawn: true, ..Self::default() }
    }

    /// Writes `text`, which has so many `characters`, from `column` on.
    pub fn write(&mut self, column: usize, text: &str, characters: usize) {
        let end = column + characters;
        if column >= self.length && self.cells.is_empty() {
            self.text.extend(std::iter::repeat_n(' ', column - self.length));
            self.text.push_str(text);
        } else if self.is_ascii() && (end >= self.length || text.len() == characters) {
            self.is_redrawn = true;
            if end >= self.length {
                self.text.truncate(column);
                self.text.push_str(text);
            } else {
                self.text.replace_range(column..end, text);
            }
        } else {
            self.is_redrawn |= column < self.length;
            let length = self.length.max(end);
            let cells = self.cells();
            cells.resize(length, ' ');
            for (cell, character) in cells[column..].iter_mut().zip(text.chars()) {
                *cell = character;
            }
        }
        self.length = self.length.max(end);
        self.written_to = end;
    }

    pub fn truncate(&mut self, column: usize) {
        if column == 0 {
            self.text.clear();
            self.cells.clear();
        } else if self.is_ascii() {
            self.text.truncate(column);
        } else if column < self.length {
            self.cells().truncate(column);
        }
        self.length = self.length.min(column);
        self.written_to = self.written_to.min(column);
    }

    /// Makes it a new row, which has the old one's memory.
    pub fn emptied(mut self) -> Self {
        self.text.clear();
        Self { text: self.text, ..Self::default() }
    }

    /// Then a column is a byte of the string.
    fn is_ascii(&self) -> bool {
        self.cells.is_empty() && self.text.len() == self.length
    }

    pub fn cells(&mut self) -> &mut Vec<char> {
        self.cells.extend(std::mem::take(&mut self.text).chars());
        &mut self.cells
    }

    /// The first `columns` characters.
    pub fn start(&self, columns: usize) -> Cow<'_, str> {
        if self.cells.is_empty() && columns >= self.length {
            return Cow::Borrowed(&self.text);
        }
        if self.is_ascii() {
            return Cow::Borrowed(&self.text[..columns]);
        }
        self.text.chars().chain(self.cells.iter().copied()).take(columns).collect()
    }

    /// Whether the two cells before `column` are blank.
    pub fn is_padded_at(&mut self, column: usize) -> bool {
        if column == self.length && self.cells.is_empty() {
            return self.text.ends_with("  ");
        }
        if self.is_ascii() {
            return self.text.get(..column).is_some_and(|start| start.ends_with("  "));
        }
        self.cells().get(..column).is_some_and(|cells| cells.ends_with(&[' ', ' ']))
    }

    pub fn shown(&self) -> Cow<'_, str> {
        if self.cells.is_empty() {
            let text = if self.is_redrawn { self.text.trim_end_matches(' ') } else { &self.text };
            return Cow::Borrowed(text);
        }
        let mut text = String::from_iter(&self.cells);
        if self.is_redrawn {
            text.truncate(text.trim_end_matches(' ').len());
        }
        Cow::Owned(text)
    }
}
