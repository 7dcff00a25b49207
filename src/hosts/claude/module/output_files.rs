//! Holds on to the host's output files, which it removes before the mod hears that a call has ended.
//!
//! Of a long failure the mod gets only an excerpt. But a file that is open can be read after it is
//! removed, so while a call is under way the mod's process opens each new file in the host's folder.
//! It polls, because that works alike on every system, and a file lasts as long as a shell.

use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use rustc_hash::FxHashSet;

use crate::sys::debug_log::OrLog;
use crate::sys::files;

/// The pause between two looks is the call's age divided by this, within the two limits.
const PAUSES_IN_AGE: u32 = 100;
const SHORTEST_PAUSE: Duration = Duration::from_millis(1);
const LONGEST_PAUSE: Duration = Duration::from_millis(50);
/// The host has made a call's file by now.
const LONGEST_WATCH: Duration = Duration::from_secs(60);
/// A call of which no end was told is forgotten after this long.
const LONGEST_CALL: Duration = Duration::from_secs(3600);
/// A file that has not changed for this long is an earlier background command's.
const OLD: Duration = Duration::from_secs(10);
const MOST_OPEN: usize = 64;

static WATCH: Mutex<Watch> = Mutex::new(Watch { calls: Vec::new(), open: Vec::new() });

struct Watch {
    /// The id and the start of each call that is under way.
    calls: Vec<(String, Instant)>,
    /// The files that were made meanwhile, the oldest first. Nothing says whose each is.
    open: Vec<(OsString, Arc<File>)>,
}

fn watch() -> MutexGuard<'static, Watch> {
    WATCH.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Watches `folder` until the call `id` ends.
pub fn start(id: &str, folder: PathBuf) {
    let (id, started) = (id.to_owned(), Instant::now());
    watch().calls.retain(|(_, started)| started.elapsed() < LONGEST_CALL);
    watch().calls.push((id.clone(), started));
    let poll = move || {
        let mut listed = FxHashSet::default();
        while started.elapsed() < LONGEST_WATCH && watch().calls.iter().any(|call| call.0 == id) {
            open_new_files(&folder, &mut listed);
            thread::sleep((started.elapsed() / PAUSES_IN_AGE).clamp(SHORTEST_PAUSE, LONGEST_PAUSE));
        }
    };
    thread::Builder::new().spawn(poll).or_log("watch for the host's output file");
}

fn open_new_files(folder: &Path, listed: &mut FxHashSet<OsString>) {
    let names = fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.file_name());
    for name in names.filter(|name| listed.insert(name.clone())) {
        let Ok(file) = files::open_regular(&folder.join(&name)) else { continue };
        let changed = file.metadata().and_then(|file| file.modified());
        let is_old = changed.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > OLD));
        let mut watch = watch();
        if is_old || watch.calls.is_empty() || watch.open.iter().any(|open| open.0 == name) {
            continue;
        }
        if watch.open.len() == MOST_OPEN {
            watch.open.remove(0);
        }
        watch.open.push((name, Arc::new(file)));
        log::debug!("an output file of the host's is held open");
    }
}

/// Ends the watch for the call `id`, and returns the files of which one may be its own.
pub fn stop(id: &str) -> Vec<Arc<File>> {
    let mut watch = watch();
    watch.calls.retain(|call| call.0 != id);
    let files = watch.open.iter().map(|(_, file)| file.clone()).collect();
    if watch.calls.is_empty() {
        watch.open.clear();
    }
    files
}

/// Says that `file` has been found to be one call's, so that no other takes it for its own.
pub fn release(file: &Arc<File>) {
    watch().open.retain(|(_, open)| !Arc::ptr_eq(open, file));
}
