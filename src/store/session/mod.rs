//! What an agent's session has seen and done, as small private files that expire with the store.
//!
//! A context is one agent's view: the main agent's or a subagent's, since the last compaction.

mod calls;
mod checkpoint;
mod context;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_64;

pub use calls::Call;
pub use context::{Context, FailureStreak, Fullness, LastRun, SeenFile};

use crate::store::paths;
use crate::sys::debug_log::OrLog;
use crate::sys::files::{open_private, replace_private, unless_missing};

/// This file changes with each compaction. A memory counts only under the epoch that it was made in.
const EPOCH: &str = "epoch";
/// This folder has the marks of [`Session::told`].
const TOLD: &str = "told";

/// One of a host's sessions, with all its agents. Making the value touches no file.
pub struct Session {
    pub id: String,
    folder: PathBuf,
}

impl Session {
    pub fn new(state: &Path, id: &str) -> Self {
        Self { id: id.to_owned(), folder: state.join(paths::SESSIONS).join(file_name(id)) }
    }

    pub fn context(&self, agent: Option<&str>) -> Context {
        Context::new(
            self.agent_folder(agent),
            fs::read_to_string(self.folder.join(EPOCH)).unwrap_or_default(),
        )
    }

    /// After this, none of its agents is taken to have seen anything.
    pub fn forget_what_was_seen(&self) {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
        if !self.folder.exists() {
            return;
        }
        let written = replace_private(&self.folder.join(EPOCH), now.to_string().as_bytes());
        if written.or_log("start a new epoch").is_none() {
            fs::remove_dir_all(&self.folder).or_log("remove a session");
        }
    }

    /// What the main agent has been told beside its prompts. A resumed conversation still holds
    /// that, so these marks last until [`Self::forget_what_was_told`].
    pub fn told(&self) -> Context {
        Context::new(self.folder.join(TOLD), String::new())
    }

    /// Call this when the main agent's conversation has been compacted.
    pub fn forget_what_was_told(&self) {
        fs::remove_dir_all(self.folder.join(TOLD)).or_else(unless_missing).or_log("forget notes");
    }

    /// Notes that `event` has happened in the session. Of hooks that race, only one gets `true`.
    pub fn is_first_to(&self, event: &str) -> bool {
        let mut options = fs::OpenOptions::new();
        open_private(&self.path_of(event), options.write(true).create_new(true)).is_ok()
    }

    pub fn has_happened(&self, event: &str) -> bool {
        self.path_of(event).exists()
    }

    pub fn forget(&self, event: &str) {
        fs::remove_file(self.path_of(event)).or_else(unless_missing).or_log("forget an event");
    }

    /// The file that is there once `event` has happened.
    pub fn path_of(&self, event: &str) -> PathBuf {
        self.folder.join(event)
    }

    /// Reads a file that belongs to the whole session, whatever was compacted.
    pub fn read<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        read_json(&self.folder.join(name))
    }

    pub fn write(&self, name: &str, value: &impl Serialize) -> std::io::Result<()> {
        write_json(&self.folder.join(name), value)
    }

    fn agent_folder(&self, agent: Option<&str>) -> PathBuf {
        self.folder.join(agent.map_or("main".into(), file_name))
    }
}

/// Turns any text into a safe file name.
fn file_name(text: &str) -> String {
    format!("{:016x}", xxh3_64(text.as_bytes()))
}

fn read_json<T: DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}

fn write_json(path: &Path, value: &impl Serialize) -> std::io::Result<()> {
    replace_private(path, &serde_json::to_vec(value)?)
}
