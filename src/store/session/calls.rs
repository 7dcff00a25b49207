//! A hook's note that the agent is about to run a line. The process that runs it is told neither
//! that the agent asked for it, nor which agent.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Session, file_name, read_json, write_json};
use crate::sys::debug_log::OrLog;
use crate::sys::files;

const CALLS: &str = "calls";
const HANDLED: &str = "handled";
/// A note's extension says whether its call's output has been dealt with.
const WAITING: &str = "json";
const DONE: &str = "done";
/// A call that was denied leaves its note behind.
const STALE_AFTER: Duration = Duration::from_secs(3600);

/// One tool call that a hook has announced. It holds nothing of the line but a hash, in its file's name.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Call {
    pub id: String,
    pub agent: Option<String>,
    /// This is set when two agents are running the same line, and so neither is known.
    #[serde(skip)]
    pub is_ambiguous: bool,
    /// This is set when the line has another note too, by any agent.
    #[serde(skip)]
    pub has_twin: bool,
    /// The host shows this many characters of the output, if the user has set that.
    pub most_shown: Option<usize>,
    pub in_background: bool,
    pub timeout_ms: Option<u64>,
    /// Where the agent can read a file without a prompt.
    pub scratch: Option<PathBuf>,
    /// If a process inside the host announced the call, this is a hash of its secrets and settings.
    pub mod_fingerprint: Option<u64>,
}

/// A call as it stands on disk.
struct Note {
    age: Duration,
    path: PathBuf,
    call: Call,
}

impl Note {
    fn is_done(&self) -> bool {
        self.path.extension().is_some_and(|state| state == DONE)
    }

    fn rename_to(&self, state: &str) -> bool {
        fs::rename(&self.path, self.path.with_extension(state)).is_ok()
    }
}

impl Session {
    pub fn announce(&self, line: &str, call: &Call) {
        let name = format!("{}-{}.{WAITING}", file_name(line.trim()), file_name(&call.id));
        write_json(&self.folder.join(CALLS).join(name), call).or_log("announce a call");
    }

    pub fn has_announced(&self, id: &str) -> bool {
        self.note_of(id).is_some()
    }

    /// Whether the host still waits for the `call` that [`Self::pending`] gave for `line`.
    pub fn is_awaited(&self, line: &str, call: &Call) -> bool {
        if call.has_twin {
            !self.notes_for(line).is_empty()
        } else {
            self.note_of(&call.id).is_some()
        }
    }

    /// Says that the output of one call of `line` has been dealt with. `id` is the likeliest.
    pub fn mark_done(&self, line: &str, id: &str) {
        let mut notes = self.notes_for(line);
        notes.sort_by_key(|note| note.call.id != id);
        // A rename fails if a twin has just taken that note.
        notes.iter().any(|note| !note.is_done() && note.rename_to(DONE));
    }

    /// Takes the note of the call `id` away, and returns whether its output was dealt with.
    pub fn withdraw(&self, line: &str, id: &str) -> bool {
        let Some(path) = self.note_of(id) else { return false };
        let was_marked = fs::remove_file(path.with_extension(WAITING)).is_err()
            && fs::remove_file(path.with_extension(DONE)).is_ok();
        // Its process may have marked a twin's note, which then waits again.
        was_marked
            || self.notes_for(line).iter().any(|note| note.is_done() && note.rename_to(WAITING))
    }

    /// Leaves word that the output of the call `id` was dealt with, for one who sees it later.
    pub fn note_handled(&self, id: &str) {
        files::replace_private(&self.handled_path(id), b"").or_log("note a call that was handled");
    }

    pub fn take_handled(&self, id: &str) -> bool {
        fs::remove_file(self.handled_path(id)).is_ok()
    }

    fn handled_path(&self, id: &str) -> PathBuf {
        self.folder.join(HANDLED).join(file_name(id))
    }

    /// This is false in a sandbox.
    pub fn is_writable(&self) -> bool {
        files::is_writable(&self.folder)
    }

    /// The newest call for `line`.
    pub fn pending(&self, line: &str) -> Option<Call> {
        let notes = self.notes_for(line);
        let waiting = notes.iter().filter(|note| !note.is_done());
        let newest = waiting.min_by_key(|note| note.age).filter(|it| it.age < STALE_AFTER)?;
        let is_ambiguous = notes.iter().any(|note| note.call.agent != newest.call.agent);
        // This process may be for any of them, and a background call must stay as it is.
        let in_background = notes.iter().any(|note| note.call.in_background);
        Some(Call { is_ambiguous, has_twin: notes.len() > 1, in_background, ..newest.call.clone() })
    }

    /// When an agent's turn ends, what it announced has run or never will.
    pub fn withdraw_all(&self, agent: Option<&str>) {
        for note in self.notes(|_| true) {
            if note.call.agent.as_deref() == agent || note.age >= STALE_AFTER {
                fs::remove_file(note.path).or_log("withdraw a call");
            }
        }
    }

    fn notes_for(&self, line: &str) -> Vec<Note> {
        let prefix = file_name(line.trim());
        let is_whole = |name: &str| name.ends_with(WAITING) || name.ends_with(DONE);
        self.notes(|name| name.starts_with(&prefix) && is_whole(name))
    }

    fn notes(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<Note> {
        let mut notes = Vec::new();
        for file in fs::read_dir(self.folder.join(CALLS)).into_iter().flatten().flatten() {
            if file.file_name().to_str().is_some_and(&is_wanted)
                && let Ok(time) = file.metadata().and_then(|metadata| metadata.modified())
                && let Some(call) = read_json(&file.path())
            {
                notes.push(Note {
                    age: time.elapsed().unwrap_or_default(),
                    path: file.path(),
                    call,
                });
            }
        }
        notes
    }

    fn note_of(&self, id: &str) -> Option<PathBuf> {
        let ending = format!("-{}", file_name(id));
        let mut notes =
            fs::read_dir(self.folder.join(CALLS)).ok()?.flatten().map(|entry| entry.path());
        notes.find(|note| {
            note.file_stem()
                .and_then(|stem| stem.to_str())
                .is_some_and(|stem| stem.ends_with(&ending))
        })
    }
}
