//! Replays colours, carriage returns and cursor movement to what a screen would finally show.
//!
//! This is no full terminal: rows have no width, tabs stay tabs, and clearing the screen erases
//! nothing, because a reader still wants what scrolled away. A message that the program drew over
//! is kept too. Time and memory grow only in step with the input.

mod row;

use std::borrow::Cow;
use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};
use vte::Perform;

use self::row::Row;
use super::pattern::pattern;
use super::shape;

/// The cursor can reach this many rows back. Older rows are final.
const ROWS_IN_REACH: usize = 256;
/// This bounds the padding that one cursor movement can create.
const WIDEST_JUMP: usize = 1000;
/// A terminal plausibly has one of these widths.
const WIDTHS: std::ops::RangeInclusive<usize> = 40..=500;

/// Cursor movements may make this much padding, and as much again as the input is long.
const FREE_PADDING: usize = 64 * 1024;
/// Drawing that starts further right changes a part of a row, such as a count, and not its message.
const WIDEST_MARGIN: usize = 20;
/// Of a row that is drawn over, only this many columns are judged and kept.
const LONGEST_ERASED: usize = 500;
const MOST_ERASED: usize = 200;

/// Whether `text` has an escape, a carriage return or a backspace.
pub fn needs_rendering(text: &str) -> bool {
    memchr::memchr3(0x1B, b'\r', 0x08, text.as_bytes()).is_some()
}

/// Returns what a terminal would show after drawing `text`, without colours. Text that needs no
/// rendering is returned as it is.
///
/// A row that was drawn over, and that `is_worth_keeping`, gets a line of its own.
pub fn render(text: &str, is_worth_keeping: fn(&str) -> bool) -> Cow<'_, str> {
    if !needs_rendering(text) {
        return Cow::Borrowed(text);
    }
    // With no newline at all, a carriage return is the line ending.
    let ending = if text.contains('\n') { b'\n' } else { b'\r' };
    let mut screen = Screen::new(text.len() + FREE_PADDING, is_worth_keeping);
    screen.settled.reserve(text.len());
    let mut start = 0;
    for end in memchr::memchr_iter(ending, text.as_bytes()) {
        screen.draw(text[start..end].trim_end_matches('\r'));
        screen.next_row();
        start = end + 1;
    }
    screen.draw(&text[start..]);
    Cow::Owned(screen.finish())
}

/// Renders text whose own returns and escapes matter, such as a diff. Its colours go only if its
/// first line has some, and its returns only if a terminal put one on every line.
pub fn render_quotation(text: &str) -> Cow<'_, str> {
    let first_line = text.split('\n').next().unwrap_or_default();
    let plain =
        if first_line.contains('\x1b') { without_colours(text) } else { Cow::Borrowed(text) };
    // Git ends none of its own headings in a return, so these show that a terminal did.
    let is_from_a_terminal = ["diff ", "commit "].iter().any(|heading| plain.starts_with(heading))
        && first_line.ends_with('\r');
    if is_from_a_terminal { Cow::Owned(plain.replace("\r\n", "\n")) } else { plain }
}

/// Takes out colours, links, and the other escapes that move nothing. Every return stays.
pub fn without_colours(text: &str) -> Cow<'_, str> {
    let styling = pattern!(
        r"\x1b\[[\d;:]*[mK]|\x1b\[\?\d+[hl]|\x1b[=>]|\x1b\]8;[^\x07\x1b\n]*(?:\x07|\x1b\\)"
    );
    Cow::Owned(styling.remove(text))
}

/// The rows that have been drawn, and a cursor among them. `vte` parses the escapes and calls it.
///
/// Text is lost only where the program drew over it or erased it.
struct Screen {
    /// These rows are out of the cursor's reach, and so are final.
    settled: String,
    settled_rows: usize,
    rows: VecDeque<Row>,
    /// The next new row is this one, which saves allocating for each.
    spare: Row,
    row: usize,
    column: usize,
    saved_cursor: Option<Cursor>,
    /// Printed characters gather here, so that they are written to the row in one go.
    unwritten: String,
    /// This is the terminal's width, as far as rows that are padded to it tell.
    width: usize,
    /// This many more cells may be filled or rearranged without any input that pays for them.
    allowance: usize,
    is_worth_keeping: fn(&str) -> bool,
    /// For each template, this is the first such message that was drawn over.
    erased: FxHashMap<u64, Erased>,
}

/// A message that is no longer on the screen.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Erased {
    /// It stood in this row, counted from the start of the output.
    row: usize,
    nth: usize,
    text: String,
}

#[derive(Clone, Copy)]
struct Cursor {
    row: usize,
    column: usize,
}

impl Screen {
    fn new(allowance: usize, is_worth_keeping: fn(&str) -> bool) -> Self {
        Self {
            settled: String::new(),
            settled_rows: 0,
            rows: VecDeque::new(),
            spare: Row::default(),
            row: 0,
            column: 0,
            saved_cursor: None,
            unwritten: String::new(),
            width: 0,
            allowance,
            is_worth_keeping,
            erased: FxHashMap::default(),
        }
    }

    fn draw(&mut self, line: &str) {
        if !needs_rendering(line) {
            return self.write(line);
        }
        let mut rest = line;
        // The parser takes a character at a time, so it is spared all that is plain or simple.
        loop {
            let (plain, after) = rest.split_at(plain_length(rest.as_bytes()));
            self.unwritten.push_str(plain);
            rest = after;
            if let [control @ (b'\r' | b'\t' | 0x08), ..] = rest.as_bytes() {
                self.execute(*control);
                rest = &rest[1..];
            } else if let Some((action, value, after)) = numbered_escape(rest) {
                self.act(action, value);
                rest = after;
            } else {
                break;
            }
        }
        if !rest.is_empty() {
            // A new parser for each line, so that an unfinished sequence cannot swallow the rest.
            vte::Parser::new().advance(self, rest.as_bytes());
        }
        self.flush();
    }

    /// Carries out an escape of the form `ESC [ value action`.
    fn act(&mut self, action: char, value: usize) {
        if action == 'm' {
            return;
        }
        self.flush();
        let count = value.clamp(1, WIDEST_JUMP);
        match action {
            'A' | 'F' => self.move_up(count),
            'B' | 'E' => self.move_down(count),
            'C' => self.column = (self.column + count).min(self.column.max(WIDEST_JUMP)),
            'D' => self.column = self.column.saturating_sub(count),
            'G' => self.column = count - 1,
            'K' => self.erase_in_row(value),
            'J' if value == 0 => self.erase_below(),
            // Without a screen height there is no row to go to, so later text starts a new one.
            'H' | 'f' if self.column > 0 => self.next_row(),
            's' => self.save_cursor(),
            'u' => self.restore_cursor(),
            _ => {}
        }
        if matches!(action, 'E' | 'F') {
            self.column = 0;
        }
    }

    fn current(&mut self) -> &mut Row {
        while self.rows.len() <= self.row {
            self.rows.push_back(std::mem::take(&mut self.spare));
        }
        &mut self.rows[self.row]
    }

    fn write(&mut self, text: &str) {
        let characters = if text.is_ascii() { text.len() } else { text.chars().count() };
        if characters == 0 {
            return;
        }
        let length = self.current().length;
        if self.column > length && !self.spend(self.column - length) {
            self.column = length + 1;
        }
        let column = self.column;
        self.rescue(self.row, column);
        self.current().write(column, text, characters);
        self.column += characters;
    }

    /// Returns whether the allowance covers this much.
    fn spend(&mut self, cells: usize) -> bool {
        self.allowance = self.allowance.saturating_sub(cells);
        self.allowance > 0
    }

    /// Call this before a row is changed from `column` on.
    fn rescue(&mut self, row: usize, column: usize) {
        let Some(old) = self.rows.get(row) else { return };
        if column >= old.written_to || column > WIDEST_MARGIN || self.erased.len() >= MOST_ERASED {
            return;
        }
        let text = old.start(old.written_to.min(LONGEST_ERASED));
        if (self.is_worth_keeping)(&text) {
            let nth = self.erased.len();
            let erased = Erased { row: self.settled_rows + row, nth, text: text.trim_end().into() };
            self.erased.entry(shape::template(&text)).or_insert(erased);
        }
    }

    fn flush(&mut self) {
        let mut unwritten = std::mem::take(&mut self.unwritten);
        self.write(&unwritten);
        unwritten.clear();
        self.unwritten = unwritten;
    }

    fn next_row(&mut self) {
        self.current();
        self.row += 1;
        self.column = 0;
        self.settle();
    }

    fn settle(&mut self) {
        while self.row > ROWS_IN_REACH
            && let Some(oldest) = self.rows.pop_front()
        {
            self.settled.push_str(&oldest.shown());
            self.spare = oldest.emptied();
            self.settled_rows += 1;
            self.settled.push('\n');
            self.row -= 1;
            self.saved_cursor = self
                .saved_cursor
                .and_then(|cursor| Some(Cursor { row: cursor.row.checked_sub(1)?, ..cursor }));
        }
    }

    /// Notes the length of a row that ends in padding, which may reach the right edge.
    fn learn_width(&mut self) {
        let column = self.column;
        let known = self.width;
        let row = self.current();
        if column == row.length && column >= *WIDTHS.start() && row.is_padded_at(column) {
            let common = greatest_common_divisor(known, column);
            self.width = if common >= *WIDTHS.start() { common } else { column };
        }
    }

    /// Some progress bars print no newline: they pad each line to the edge, let the terminal wrap,
    /// and move up from there. So one row here may be several on the screen.
    fn move_up(&mut self, count: usize) {
        self.learn_width();
        let length = self.current().length;
        let is_last = self.rows.iter().skip(self.row + 1).all(|row| row.length == 0);
        if is_last && self.column == length && length > *WIDTHS.start() {
            let is_first_sight = self.width == length
                && length.is_multiple_of(count + 1)
                && self.is_padded_at(length / (count + 1));
            if is_first_sight {
                self.width = length / (count + 1);
            }
            if WIDTHS.contains(&self.width)
                && length.is_multiple_of(self.width)
                && self.spend(length / 2)
            {
                self.wrap_last_row(count);
            } else if length > *WIDTHS.end() {
                // It wrapped, but nothing says where. Better to repeat a bar than to erase text.
                return self.next_row();
            }
        }
        self.row = self.row.saturating_sub(count);
    }

    fn is_padded_at(&mut self, column: usize) -> bool {
        column >= *WIDTHS.start() && self.current().is_padded_at(column)
    }

    /// Breaks the last row where it was padded, and at every edge within reach of the cursor.
    fn wrap_last_row(&mut self, reach: usize) {
        self.rows.truncate(self.row + 1);
        let characters = std::mem::take(self.rows.pop_back().unwrap_or_default().cells());
        let parts = characters.len() / self.width;
        let mut row = Row::redrawn();
        for (nth, part) in characters.chunks(self.width).enumerate() {
            row.write(row.length, &String::from_iter(part), part.len());
            if part.ends_with(&[' ', ' ']) || nth + reach + 2 >= parts {
                self.rows.push_back(std::mem::replace(&mut row, Row::redrawn()));
            }
        }
        self.row = self.rows.len().saturating_sub(1);
        self.column = self.width;
    }

    fn move_down(&mut self, count: usize) {
        self.row = (self.row + count).min(self.rows.len().max(self.row));
        self.settle();
    }

    fn erase_in_row(&mut self, mode: usize) {
        let column = self.column;
        self.rescue(self.row, if mode == 0 { column } else { 0 });
        let is_partial = mode == 1 && column + 1 < self.current().length;
        if mode == 0 {
            self.current().truncate(column);
        } else if !is_partial {
            self.current().truncate(0);
        } else if self.spend(column) {
            self.current().write(0, &" ".repeat(column + 1), column + 1);
        }
    }

    fn erase_below(&mut self) {
        self.erase_in_row(0);
        for row in self.row + 1..self.rows.len() {
            self.rescue(row, 0);
        }
        self.rows.truncate(self.row + 1);
    }

    fn save_cursor(&mut self) {
        self.saved_cursor = Some(Cursor { row: self.row, column: self.column });
    }

    fn restore_cursor(&mut self) {
        if let Some(cursor) = self.saved_cursor {
            self.row = cursor.row;
            self.column = cursor.column;
        }
    }

    fn finish(mut self) -> String {
        self.current();
        while self.rows.len() > self.row + 1 && self.rows.back().is_some_and(|r| r.length == 0) {
            self.rows.pop_back();
        }
        let rows = Vec::from_iter(self.rows.iter().map(Row::shown));
        let shown = self.settled + &rows.join("\n");
        if self.erased.is_empty() { shown } else { with_erased(shown, self.erased) }
    }
}

/// Puts each message back above the row that covered it, unless it was drawn again somewhere.
fn with_erased(shown: String, mut erased: FxHashMap<u64, Erased>) -> String {
    let marks = FxHashSet::from_iter(erased.values().map(|it| shape::punctuation(&it.text)));
    for row in rows_of(&shown).filter(|row| marks.contains(&shape::punctuation(row))) {
        erased.remove(&shape::template(row));
    }
    if erased.is_empty() {
        return shown;
    }
    let mut erased = Vec::from_iter(erased.into_values());
    erased.sort();
    let mut erased = erased.iter().peekable();
    let mut lines = Vec::new();
    let mut rows = rows_of(&shown).enumerate().peekable();
    while let Some((number, row)) = rows.next() {
        let is_last = rows.peek().is_none();
        while let Some(message) = erased.next_if(|message| message.row <= number || is_last) {
            // A row that only grew was drawn over too.
            if !row.contains(&message.text) {
                lines.push(message.text.as_str());
            }
        }
        lines.push(row);
    }
    lines.join("\n")
}

/// Does what `split('\n')` does, several times as fast.
fn rows_of(text: &str) -> impl Iterator<Item = &str> {
    let mut start = 0;
    let ends = memchr::memchr_iter(b'\n', text.as_bytes()).chain([text.len()]);
    ends.map(move |end| &text[std::mem::replace(&mut start, end + 1)..end])
}

/// The number of bytes before the first control character.
fn plain_length(text: &[u8]) -> usize {
    let is_plain = |byte: &u8| *byte >= b' ';
    let are_plain = |bytes: &&[u8; 16]| bytes.iter().fold(true, |all, byte| all & is_plain(byte));
    let start = 16 * text.as_chunks().0.iter().take_while(are_plain).count();
    start + text[start..].iter().take_while(|byte| is_plain(byte)).count()
}

/// If `text` starts with a whole numbered escape, returns its action, its first number and the rest.
fn numbered_escape(text: &str) -> Option<(char, usize, &str)> {
    let numbers = text.strip_prefix("\x1b[")?;
    let length = numbers.bytes().position(|byte| !matches!(byte, b'0'..=b'9' | b';'))?;
    let action = Some(numbers.as_bytes()[length]).filter(u8::is_ascii_alphabetic)?;
    let digits = numbers.bytes().take_while(u8::is_ascii_digit);
    let value = digits.fold(0, |value, it| WIDEST_JUMP.min(value * 10 + usize::from(it - b'0')));
    Some((action.into(), value, &numbers[length + 1..]))
}

fn greatest_common_divisor(a: usize, b: usize) -> usize {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}

impl Perform for Screen {
    fn print(&mut self, character: char) {
        self.unwritten.push(character);
    }

    fn execute(&mut self, control: u8) {
        match control {
            b'\r' => {
                self.flush();
                self.learn_width();
                self.column = 0;
            }
            0x08 => {
                self.flush();
                self.column = self.column.saturating_sub(1);
            }
            0x07 | 0x0E | 0x0F => {}
            _ => self.print(char::from(control)),
        }
    }

    fn csi_dispatch(&mut self, params: &vte::Params, private: &[u8], _: bool, action: char) {
        if private.is_empty() {
            self.act(action, params.iter().flatten().next().map_or(0, |&value| value.into()));
        }
    }

    fn esc_dispatch(&mut self, _: &[u8], _: bool, action: u8) {
        self.flush();
        match action {
            b'7' => self.save_cursor(),
            b'8' => self.restore_cursor(),
            b'M' => self.row = self.row.saturating_sub(1),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn render(text: &str) -> Cow<'_, str> {
        super::render(text, |row| row.contains("Error"))
    }

    #[test]
    fn shows_what_the_screen_would() {
        for (drawn, shown) in [
            ("\x1b[31mred\x1b[0m\tplain\r\n", "red\tplain\n"),
            ("10%\r55%\r100%\n", "100%\n"),
            ("a long line\rshort      \n", "short\n"),
            ("abcdef\rXY\n", "XYcdef\n"),
            ("wörking\r\x1b[Kdöne\n", "döne\n"),
            ("one\ntwo\n\x1b[2A\x1b[2Kuno\n\x1b[2Kdos\n", "uno\ndos\n"),
            ("keep\nspin\nspin\n\x1b[2A\x1b[Jend\n", "keep\nend\n"),
            ("|\x08/\x08ok\n", "ok\n"),
            ("\x1b]8;;file:///a\x1b\\name\x1b]8;;\x1b\\\n", "name\n"),
            ("\x1b]0;never closed\nerror: kept\n", "\nerror: kept\n"),
            ("first\n\x1b[2J\x1b[Hsecond", "first\nsecond"),
            ("old mac\rline endings\r", "old mac\nline endings\n"),
        ] {
            assert_eq!(render(drawn), shown, "{drawn:?}");
        }
    }

    #[test]
    fn lines_padded_to_the_edge_are_rows_of_their_own() {
        let erase_two = "\x1b[1A\r\x1b[2K\x1b[1B\r\x1b[2K\x1b[1A";
        let drawn = format!(
            "{:80}{:80}{erase_two}{:80}{:80}{:80}{erase_two}done\n",
            "bar", "job", "FAIL one", "bar", "job"
        );
        assert_eq!(render(&drawn), "FAIL one\ndone\n");
    }

    #[test]
    fn a_message_that_is_drawn_over_keeps_a_line() {
        for (drawn, shown) in [
            ("\ritem 1 of 300\rError: bad\ritem 2 of 300\n", "Error: bad\nitem 2 of 300\n"),
            ("a\nError 1\nb\n\x1b[2A\x1b[Jdone\n", "a\nError 1\ndone\n"),
            ("Error 1\n\x1b[A\x1b[2Kok\nError 1\n", "ok\nError 1\n"),
        ] {
            assert_eq!(render(drawn), shown, "{drawn:?}");
        }
    }

    #[test]
    fn cursor_movements_cannot_multiply_the_text() {
        let drawn = "\x1b[999Cx\x1b[B\x1b[Hy".repeat(5000) + "\n";
        assert!(render(&drawn).len() < 3 * drawn.len());
    }

    #[test]
    fn a_diff_keeps_its_own_returns_and_escapes() {
        for diff in ["diff --git a/f b/f\n-a\r\n+\x1b[1ma\n", "+a\r\n+b\r\n"] {
            assert_eq!(render_quotation(diff), diff);
        }
        let coloured = "\x1b[1mdiff a b\x1b[m\n\x1b[32m+a\x1b[m\x1b[41m\r\x1b[m\n";
        assert_eq!(render_quotation(coloured), "diff a b\n+a\r\n");
        assert_eq!(render_quotation("diff a b\r\n+a\r\r\n"), "diff a b\n+a\r\n");
    }
}
