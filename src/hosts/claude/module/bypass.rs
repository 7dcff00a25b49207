//! Lets Bash calls go without the hand-over, which starts `ts` and a second shell for each.
//!
//! The mod's process then shortens the output afterwards. That gives the same text only if it finds
//! the host's output files, and knows the secrets and settings that the host's shell has. So the
//! first call of each turn is handed over. It compares the two, and says where the files are.

use std::path::{Path, PathBuf};

use crate::config::Environment;
use crate::store::session::{Call, Session};
use crate::sys::debug_log::OrLog;

/// The host's shell looks for this file.
const OPEN: &str = "bypass";
const HAS_FAILED: &str = "bypass-failed";

pub fn path(session: &Session) -> PathBuf {
    session.path_of(OPEN)
}

pub fn is_open(session: &Session) -> bool {
    session.has_happened(OPEN)
}

/// The host's folder for this session's output files and copies, while the bypass is open. A
/// payload does not tell it: a session that was resumed or cleared has one of another name.
pub fn scratch(session: &Session) -> Option<PathBuf> {
    session.read(OPEN)
}

/// Call this in the process that `call` was handed over to, which writes into `scratch`.
pub fn open_if_safe(session: &Session, call: &Call, environment: &Environment, scratch: &Path) {
    let Some(of_mod) = call.mod_fingerprint else { return };
    if of_mod != environment.fingerprint() {
        log::debug!("the shell has other secrets or settings than the mod sees");
        close(session);
    } else if session.is_writable() && !session.has_happened(HAS_FAILED) {
        log::debug!("the rest of this turn's calls are not handed over");
        session.write(OPEN, &scratch).or_log("open the bypass");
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
