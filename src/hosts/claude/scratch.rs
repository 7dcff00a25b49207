//! The session's own folders, where the model may read a file without a prompt.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64;

use crate::compress::route::own;
use crate::config::{self, Environment};
use crate::store::Run;
use crate::sys::debug_log::OrLog;
use crate::sys::{files, user};

/// The host keeps the output files in this part of a session's folder.
pub const TASKS: &str = "tasks";
const RECEIPT: &str = "receipt";

fn root_name() -> String {
    format!("claude-{}", user::id())
}

/// The session's folder, if `path` is `<tmp>/claude-<uid>/<project>/<session>/tasks/<id>.output`.
pub fn of_output_file(path: &Path) -> Option<&Path> {
    let [_, tasks, session, _, root] = path.ancestors().take(5).collect::<Vec<_>>()[..] else {
        return None;
    };
    let is_named = |path: &Path, name: &str| path.file_name().is_some_and(|own| own == name);
    let is_output = path.extension().is_some_and(|extension| extension == "output");
    (is_output
        && is_named(tasks, TASKS)
        && is_named(root, &root_name())
        && user::owns(root)
        && user::owns(path))
    .then_some(session)
}

/// The same folder, worked out from a payload. The sandbox may write to it.
pub fn temporary(environment: &Environment, payload: &Value) -> Option<PathBuf> {
    let transcript = Path::new(payload["transcript_path"].as_str()?);
    let project = transcript.parent()?.file_name()?;
    let session = transcript.file_stem()?;
    let bases = ["CLAUDE_CODE_TMPDIR", "TMPDIR"]
        .into_iter()
        .filter_map(|name| environment.variable(name))
        .map(PathBuf::from)
        .chain(["/tmp".into()]);
    bases
        .map(|base| base.join(root_name()))
        .find(|root| user::owns(root) && root.join(project).exists())
        .map(|root| root.join(project).join(session))
}

/// That folder, or else one beside the transcript, which only a hook can write to.
pub fn any(environment: &Environment, payload: &Value) -> Option<PathBuf> {
    let beside_transcript = || {
        let transcript = Path::new(payload["transcript_path"].as_str()?);
        transcript.parent().filter(|folder| folder.is_absolute() && folder.is_dir())?;
        Some(transcript.with_extension("").join("tool-results"))
    };
    temporary(environment, payload).or_else(beside_transcript)
}

/// The sandbox cannot write the ledger, so its row waits here for PostToolUse. A process knows
/// its line, but not which of several calls of that line it is.
pub fn leave_receipt(scratch: &Path, line: &str, run: &Run) {
    let path = receipts(scratch, line).join(unique_name());
    if let Some(json) = serde_json::to_vec(run).or_log("describe a run") {
        files::replace_private(&path.with_extension(RECEIPT), &json).or_log("leave a receipt");
    }
}

pub fn take_receipt(scratch: &Path, line: &str) -> Option<Run> {
    let folder = receipts(scratch, line);
    let paths = fs::read_dir(&folder).ok()?.flatten().map(|entry| entry.path());
    // Whoever removes a receipt has taken it.
    let json =
        paths.filter(|path| path.extension() == Some(RECEIPT.as_ref())).find_map(|path| {
            let json = config::files::read_text(&path).ok()??;
            fs::remove_file(path).ok().map(|()| json)
        })?;
    serde_json::from_str(&json).or_log("parse a receipt")
}

/// In the sandbox every call has the same process id, so the time tells them apart.
pub fn unique_name() -> String {
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
    format!("{}-{now}", std::process::id())
}

fn receipts(scratch: &Path, line: &str) -> PathBuf {
    let name = format!("receipts-{:016x}", xxh3_64(line.trim().as_bytes()));
    scratch.join(own::COPIES_FOLDER).join(name)
}
