//! Lets Bash calls go without the hand-over, which starts `ts` and a second shell for each.
//!
//! The mod's process then shortens the output afterwards. That gives the same text only if it sees
//! the host's output files, and knows the secrets and settings that the host's shell has. So the
//! first call of each turn is handed over, and opens the bypass if it finds that to be so.

use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::config::Environment;
use crate::store::session::{Call, Session};

/// The host's shell looks for this file.
const OPEN: &str = "bypass";
const HAS_FAILED: &str = "bypass-failed";

pub fn path(session: &Session) -> PathBuf {
    session.path_of(OPEN)
}

/// What the mod's process and the host's shell must agree on. `scratch` holds the output files.
pub fn surroundings(environment: &Environment, scratch: &Path) -> u64 {
    let scratch = scratch.canonicalize().unwrap_or_default();
    xxh3_64_with_seed(scratch.as_os_str().as_encoded_bytes(), environment.fingerprint())
}

/// Call this in the process that `call` was handed over to.
pub fn open_if_safe(session: &Session, call: &Call, environment: &Environment, scratch: &Path) {
    let Some(watcher) = call.watcher else { return };
    if watcher != surroundings(environment, scratch) {
        log::debug!("the shell has other secrets, settings or output files than the mod sees");
    } else if !session.has_happened(HAS_FAILED) && session.is_first_to(OPEN) {
        log::debug!("the rest of this turn's calls are not handed over");
    }
}

pub fn close(session: &Session) {
    session.forget(OPEN);
}

pub fn close_for_good(session: &Session) {
    log::warn!("the whole of an output was not found, so this session's calls are handed over");
    session.is_first_to(HAS_FAILED);
    close(session);
}
