//! Lines and the marks on them. Blocks write marks; only the engine turns them into text.

pub mod critical;
pub mod incidental;
pub mod outcome;
mod part;
pub mod problem;
mod reason;
mod sheet;

use std::collections::BTreeMap;

use bumpalo::Bump;

pub use part::Part;
pub use reason::{Loss, Reason, Trust};
pub use sheet::Sheet;

use crate::text::shape;

/// One line of the output, and what the blocks have decided about it.
///
/// Blocks change a line only through a [`Sheet`]. The renderer reads these fields.
#[derive(Clone, Copy)]
pub struct Line<'a> {
    /// The line as it now reads, without its newline.
    pub text: &'a str,
    /// Why the line is left out. It is `None` while the line is kept.
    pub omitted: Option<Reason>,
    /// Whether the line counts in its gap's marker. A frame of three lines counts once.
    pub counted: bool,
    /// A block has changed the text, or joined it to another line.
    pub edited: bool,
    /// The task or process whose line this is. It was lifted off the start of `text`, and the
    /// renderer says it again, once for each run of lines that share it.
    pub owner: &'a str,
    /// A block knows that the line matters, so no budget cuts it.
    pub pinned: bool,
    pub cut_by: CutBy,
    /// The line is a file's text, so no shape changes it.
    pub quoted: bool,
    /// Later blocks do not see the line.
    pub claimed: bool,
    /// The line is shown after another one instead of in its own place.
    pub moved: bool,
    /// The line continues the one shown before it, after this separator.
    pub joint: Option<Joint>,
}

/// What may cut a line when too much is left.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum CutBy {
    /// The overall budget may, unless the line is pinned, and so may the ceiling above that budget.
    Budget,
    Ceiling,
    /// The line is exact text, or the agent chose it with a filter or a count.
    Nothing,
}

/// The separator that takes the place of a newline when two lines are shown as one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Joint {
    Tight,
    Space,
    Comma,
    /// This is a comma and a space.
    List,
}

impl Joint {
    pub fn text(self) -> &'static str {
        match self {
            Self::Tight => "",
            Self::Space => " ",
            Self::Comma => ",",
            Self::List => ", ",
        }
    }
}

/// Every line of one output, with all that has been decided about it.
///
/// Each line starts as kept, and no line is ever added or removed, so a position in `lines` is
/// always a line of the original. Blocks mark lines through [`Marks::sheet`]. The renderer then
/// derives the text and every count in it from the marks, so nothing can vanish uncounted.
pub struct Marks<'a> {
    pub lines: Vec<Line<'a>>,
    /// For each anchor line, this lists the lines that are shown after it, in order.
    pub moved: BTreeMap<usize, Vec<usize>>,
    /// For each exemplar line, this says how many lines it stands for under each label.
    pub folded: BTreeMap<usize, Vec<(&'static str, usize)>>,
    /// For each line that is an entry of an index, this is the last line that it stands for.
    pub entries: BTreeMap<usize, usize>,
    /// Each of these says whose output follows. It goes before the next line that is shown.
    pub prefixes: BTreeMap<usize, &'a str>,
    /// These explain a stand-in that lines use, and are shown before all of them.
    pub legends: Vec<String>,
    /// The lines before this one were released in an earlier part of the run. Blocks may mark them,
    /// but no count includes them again.
    pub first_new: usize,
    /// For each exemplar among those lines, this is the first new line that was folded into it.
    pub successors: BTreeMap<usize, usize>,
    /// For each line that was clipped, this is a hash of its text before that.
    pub clipped: BTreeMap<usize, u64>,
    /// The tracker is present only when the run is to be compared with another.
    pub tracker: Option<problem::Tracker>,
    /// This is the output that the lines were split from.
    text: &'a str,
    /// Rewritten lines live here, so that they last as long as the original text.
    arena: &'a Bump,
}

impl<'a> Marks<'a> {
    /// Splits `text` into lines, all of them kept.
    pub fn new(text: &'a str, arena: &'a Bump, first_new: usize) -> Self {
        let newlines = || memchr::memchr_iter(b'\n', text.as_bytes());
        let mut lines = Vec::with_capacity(newlines().count() + 1);
        let mut start = 0;
        for end in newlines() {
            lines.push(Line::kept(&text[start..end]));
            start = end + 1;
        }
        if start < text.len() {
            lines.push(Line::kept(&text[start..]));
        }
        Self {
            lines,
            moved: BTreeMap::new(),
            folded: BTreeMap::new(),
            entries: BTreeMap::new(),
            prefixes: BTreeMap::new(),
            legends: Vec::new(),
            first_new,
            successors: BTreeMap::new(),
            clipped: BTreeMap::new(),
            tracker: None,
            text,
            arena,
        }
    }

    /// Returns a sheet of the lines in `stretch` that no block has omitted, moved or claimed. If a
    /// `task` is given, it has only that task's lines.
    pub fn sheet(&mut self, stretch: std::ops::Range<usize>, task: Option<&str>) -> Sheet<'_, 'a> {
        let mut open = Vec::with_capacity(stretch.len());
        for (at, line) in stretch.clone().zip(&self.lines[stretch]) {
            if line.is_open() && line.is_of(task) {
                open.push(at);
            }
        }
        Sheet::new(self, open)
    }

    /// Returns a sheet of all the lines that will be shown and pass `test`.
    pub fn shown_where(&mut self, test: impl Fn(&Line) -> bool) -> Sheet<'_, 'a> {
        let passes = |&at: &usize| self.lines[at].omitted.is_none() && test(&self.lines[at]);
        let shown = (0..self.lines.len()).filter(passes).collect();
        Sheet::new(self, shown)
    }

    /// Returns a sheet of the lines in `stretch` that will be shown, whether claimed or not.
    pub fn shown(&mut self, stretch: std::ops::Range<usize>) -> Sheet<'_, 'a> {
        let shown = stretch.filter(|&at| self.lines[at].omitted.is_none()).collect();
        Sheet::new(self, shown)
    }
}

impl<'a> Line<'a> {
    fn kept(text: &'a str) -> Self {
        Self {
            text,
            omitted: None,
            counted: true,
            edited: false,
            owner: &text[..0],
            pinned: false,
            cut_by: CutBy::Budget,
            quoted: false,
            claimed: false,
            moved: false,
            joint: None,
        }
    }

    /// Whether the line is one of `task`'s. With no task given, every line is.
    pub fn is_of(&self, task: Option<&str>) -> bool {
        task.is_none_or(|task| shape::is_same(self.owner.trim_ascii_end(), task))
    }

    fn is_open(&self) -> bool {
        self.omitted.is_none() && !self.claimed && !self.moved
    }
}

/// Adds one to the count of `label`.
pub fn count(counts: &mut Vec<(&'static str, usize)>, label: &'static str) {
    match counts.iter_mut().find(|(known, _)| std::ptr::eq(*known, label) || *known == label) {
        Some((_, count)) => *count += 1,
        None => counts.push((label, 1)),
    }
}

/// Writes a count with its noun: `3 passes`, or `1 pass`.
pub fn counted(count: usize, plural: &str) -> String {
    let noun = if count == 1 { singular(plural) } else { plural };
    format!("{count} {noun}")
}

/// A noun in `-ies` stays plural, because its singular is not a slice of it.
fn singular(plural: &str) -> &str {
    if plural.ends_with("ies") {
        return plural;
    }
    let ending = if plural.ends_with("sses") { "es" } else { "s" };
    plural.strip_suffix(ending).unwrap_or(plural)
}
