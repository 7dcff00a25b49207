//! make, CMake and ninja. Steps and echoed compiler commands are counted, and a directory is named
//! only where something was said in it.
//!
//! ```text
//! make[1]: Entering directory '/app/lib'
//! [ 50%] Building C object CMakeFiles/lib.dir/a.c.o
//! gcc -O2 -c a.c -o a.o
//! ```

use super::lines::fold_into_last;
use crate::compress::blocks::Context;
use crate::compress::marks::{Reason, Sheet};
use crate::text::pattern::pattern;

const COMMANDS: Reason = Reason::noise("compiler commands");
/// A command that is shown is clipped to this many bytes.
const LONGEST_COMMAND: usize = 300;
const ASKS_FOR_COMMANDS: &[&str] =
    &["-n", "--dry-run", "--just-print", "-v", "--verbose", "--trace"];

pub fn mark(sheet: &mut Sheet, context: &Context) {
    let command = context.command;
    let mut words = command.argv.iter().chain(&command.assignments);
    let wants_commands = command.has_flag(ASKS_FOR_COMMANDS)
        || words.any(|word| word == "V=1" || word == "VERBOSE=1");
    let mut steps = Vec::new();
    let mut commands = Vec::new();
    let mut directories = Directories::default();
    for at in 0..sheet.len() {
        let line = sheet.line(at);
        if directories.follow(at, line) {
            continue;
        }
        if is_step(line) {
            steps.push(at);
        } else if !wants_commands && is_compilation(line) {
            // ninja repeats a command only because it failed.
            if at > 0 && sheet.line(at - 1).starts_with("FAILED: ") {
                sheet.clip(at, LONGEST_COMMAND);
            } else {
                commands.push(at);
            }
        } else if !line.is_empty() {
            directories.name_current();
        }
    }
    sheet.omit_all(directories.unneeded(), Reason::PROGRESS);
    for (lines, reason) in [(steps, Reason::PROGRESS), (commands, COMMANDS)] {
        fold_into_last(sheet, &lines, reason, "more");
        if let Some(&last) = lines.last() {
            sheet.clip(last, LONGEST_COMMAND);
        }
    }
}

fn is_step(line: &str) -> bool {
    line.starts_with(['[', ' ', 'S', 'C'])
        && pattern!(
            r"(?x)^(?:\[(?:\ *\d+%|\d+/\d+)\]\ (?:Building\ \w+\ object|Compiling\ \S+\ object|Linking\ (?:C|CXX|CUDA|Fortran|target|static)|Built\ target|Automatic\ MOC)\ .*
            |(?:Scanning|Consolidate\ compiler\ generated)\ dependencies\ of\ target\ \S+
            |\ +(?:CC|CXX|AS|AR|LD|CCLD|CXXLD|HOSTCC)(?:\ \[M\])?\ +[\w./+-]+)$"
        )
        .matches(line)
}

fn is_compilation(line: &str) -> bool {
    line.contains(" -c ")
        && pattern!(r"^(?:libtool: compile: +|(?:\S*/)?s?ccache )?(?:\S*[/-])?(?:cc|gcc|[gc]\+\+|clang|clang\+\+|gfortran|nvcc)(?:-[\d.]+)? ").matches(line)
}

/// Follows make's account of where it is, without which a relative path cannot be read.
#[derive(Default)]
struct Directories<'a> {
    announcements: Vec<Announcement>,
    /// These directories were entered and not yet left.
    stack: Vec<Entered<'a>>,
    /// The announcements that are needed so far leave the reader in this directory.
    named: Option<&'a str>,
}

/// An `Entering directory` or `Leaving directory` line.
struct Announcement {
    at: usize,
    is_needed: bool,
}

/// A directory that make is in.
#[derive(Clone, Copy)]
struct Entered<'a> {
    path: &'a str,
    /// This is an index into [`Directories::announcements`].
    announcement: usize,
}

impl<'a> Directories<'a> {
    /// Takes note of `line` if it announces a directory, and tells whether it does.
    fn follow(&mut self, at: usize, line: &'a str) -> bool {
        if !line.trim_start_matches('g').starts_with("make") {
            return false;
        }
        let Some((_, said)) = line.split_once(": ").filter(|it| !it.0.contains(' ')) else {
            return false;
        };
        if let Some(path) = said.strip_prefix("Entering directory ") {
            self.stack.push(Entered { path, announcement: self.announcements.len() });
        } else if let Some(path) = said.strip_prefix("Leaving directory ") {
            // Parallel jobs leave in any order. With the start cut off, only this names the place.
            let entered = self.stack.iter().rposition(|entered| entered.path == path);
            let Some(entered) = entered else { return false };
            self.stack.remove(entered);
        } else {
            return false;
        }
        self.announcements.push(Announcement { at, is_needed: false });
        true
    }

    /// Keeps the announcement that tells the reader which directory make is now in.
    fn name_current(&mut self) {
        let current = self.stack.last().copied();
        let path = current.map(|entered| entered.path);
        if path == self.named {
            return;
        }
        self.named = path;
        // If the directory's own announcement is already shown, the latest one came back to it.
        let nth = match current {
            Some(entered) if !self.announcements[entered.announcement].is_needed => {
                entered.announcement
            }
            _ => self.announcements.len() - 1,
        };
        self.announcements[nth].is_needed = true;
    }

    fn unneeded(self) -> impl Iterator<Item = usize> {
        self.announcements.into_iter().filter(|line| !line.is_needed).map(|line| line.at)
    }
}
