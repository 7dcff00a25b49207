//! A command's output as the host gives it after the call, and the file that it came from.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::Path;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use serde_json::Value;

use super::module::output_files;
use crate::pipeline::Caller;
use crate::text::pattern::pattern;

/// Whatever the user's limit, an excerpt comes from the first so many bytes.
const EXCERPTED: u64 = 512 * 1024;
/// The host removes a call's file at about the time that it tells the mod of the end.
const LONGEST_REMOVAL: Duration = Duration::from_millis(100);
const PAUSE: Duration = Duration::from_millis(1);

/// The output of a command that has ended. The host has trimmed it, and may have cut it.
pub struct Shown<'p> {
    /// A failure's text starts with this line. It is empty for a success.
    pub status_line: &'p str,
    pub text: &'p str,
    pub exit_code: i32,
    /// The host has saved the whole of a long success here.
    pub saved_at: Option<&'p Path>,
    pub may_be_cut: bool,
}

impl<'p> Shown<'p> {
    pub fn success(result: &'p Value) -> Option<Self> {
        Some(Self {
            status_line: "",
            text: result["stdout"].as_str().filter(|_| result["isImage"] != true)?,
            // The host takes this status of grep, diff and their like for an answer.
            exit_code: result.get("returnCodeInterpretation").map_or(0, |_| 1),
            saved_at: result["persistedOutputPath"].as_str().map(Path::new),
            may_be_cut: result["persistedOutputPath"].is_string(),
        })
    }

    /// An error with no status is not the command's, and gives `None`.
    pub fn failure(error: &'p str, caller: &Caller) -> Option<Self> {
        let (status_line, text) = error.split_once('\n').unwrap_or((error, ""));
        let exit_code = status_line.strip_prefix("Exit code ")?.parse().ok()?;
        // The host reads no more bytes than it would show of a success, and does not say so.
        let is_near_limit =
            caller.cutoffs.on_success.is_some_and(|limit| text.len() >= limit.most / 10 * 9);
        let may_be_cut = is_near_limit || parts(text).len() > 1;
        Some(Self { status_line, text, exit_code, saved_at: None, may_be_cut })
    }

    pub fn is_failure(&self) -> bool {
        !self.status_line.is_empty()
    }

    /// All the bytes that the command wrote, if one of `files` is known to hold them.
    pub fn whole_among(&self, files: &[Arc<File>]) -> Option<Box<dyn Read>> {
        let mut starts = files.iter().filter_map(|file| Some((file, start_of(file).ok()?)));
        if !self.may_be_cut {
            let is_equal = |start: &[u8]| String::from_utf8_lossy(start).trim() == self.text.trim();
            let (_, bytes) = starts.find(|(_, start)| is_equal(start))?;
            return Some(Box::new(io::Cursor::new(bytes)));
        }
        let parts = parts(self.text);
        let holds_the_parts = |start: &[u8]| {
            let start = String::from_utf8_lossy(start);
            parts.iter().all(|part| start.contains(part))
        };
        let alike = starts.filter(|(_, start)| holds_the_parts(start)).map(|(file, _)| file);
        let file = only_one_removed(&Vec::from_iter(alike))?;
        output_files::release(file);
        // A job that the line started may still be writing.
        let length = file.metadata().ok()?.len();
        Some(Box::new(file.clone().take(length)))
    }
}

/// The stretches of the output between the host's notes on what it cut. A cut may have gone through
/// a character.
fn parts(text: &str) -> Vec<&str> {
    let mut parts = Vec::new();
    let mut start = 0;
    if text.contains(" truncated]") {
        for note in pattern!(r"\n\.\.\. \[\d+ \w+ truncated\](?: \.\.\.)?").find_all(text) {
            parts.push(&text[start..note.start]);
            start = note.end;
        }
    }
    parts.push(&text[start..]);
    let is_loose = |c: char| c.is_whitespace() || c == char::REPLACEMENT_CHARACTER;
    parts.into_iter().map(|part| part.trim_matches(is_loose)).collect()
}

fn start_of(file: &File) -> io::Result<Vec<u8>> {
    let mut start = vec![0; file.metadata()?.len().min(EXCERPTED) as usize];
    file.read_exact_at(&mut start, 0)?;
    Ok(start)
}

/// Two runs of one command may start alike and end otherwise. The file of one that is still running
/// has not been removed, and between two that have ended there is no telling.
fn only_one_removed<'f>(files: &[&'f Arc<File>]) -> Option<&'f Arc<File>> {
    let started = Instant::now();
    while !files.is_empty() && started.elapsed() < LONGEST_REMOVAL {
        let is_removed = |file: &&Arc<File>| file.metadata().is_ok_and(|file| file.nlink() == 0);
        match Vec::from_iter(files.iter().copied().filter(is_removed))[..] {
            [] => thread::sleep(PAUSE),
            [file] => return Some(file),
            _ => break,
        }
    }
    None
}
