//! Which way each of a host's calls took, so that `ts doctor` can say how many never reached `ts`.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::Path;

use crate::app::App;
use crate::store::paths;
use crate::sys::debug_log::OrLog;
use crate::sys::files;

/// `ts doctor` looks at this many of the newest calls.
const RECENT: usize = 50;
/// A longer file is cut back to its recent calls.
const LARGEST_FILE: u64 = 4096;

/// The way that one call took. Its letter is stored, so that must not change.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum Reach {
    Reached = b'r',
    NotHandedOver = b'h',
    NotRewritten = b'w',
    Background = b'b',
    Terminal = b't',
    SearchesProcesses = b'p',
}

impl Reach {
    pub const MISSES: [Self; 5] = [
        Self::NotHandedOver,
        Self::NotRewritten,
        Self::Background,
        Self::Terminal,
        Self::SearchesProcesses,
    ];

    /// Ends the sentence that starts with a number of such calls.
    pub fn why(self) -> &'static str {
        match self {
            Self::Reached => "reached ts",
            Self::NotHandedOver => {
                "that the host's shell did not hand over, of which a success is still shortened \
                 afterwards, but a failure may be cut by the host, and without the mod unmasked"
            }
            Self::NotRewritten => "that could not be rewritten within your rules",
            Self::Background => "that ran in the background or were interrupted",
            Self::Terminal => "for which the agent asked for a terminal",
            Self::SearchesProcesses => "that name pgrep or pkill, which would have found ts itself",
        }
    }
}

/// Appends one byte, so that parallel calls need no lock.
pub fn note(app: &App, host: &str, reach: Reach) {
    let Some(state) = &app.settings.state_folder else { return };
    let path = state.join(paths::CALLS).join(host);
    let append = || -> io::Result<()> {
        let mut file = files::open_private(&path, OpenOptions::new().append(true).create(true))?;
        file.write_all(&[reach as u8])?;
        if file.metadata()?.len() > LARGEST_FILE {
            files::replace_private(&path, &newest_in(&path))?;
        }
        Ok(())
    };
    append().or_log("note which way a call took");
}

/// The host's newest calls that are noted in the `state` folder, the oldest first.
pub fn recent(state: &Path, host: &str) -> Vec<Reach> {
    let read = |letter| Reach::MISSES.into_iter().find(|miss| *miss as u8 == letter);
    let letters = newest_in(&state.join(paths::CALLS).join(host));
    letters.into_iter().map(|letter| read(letter).unwrap_or(Reach::Reached)).collect()
}

fn newest_in(path: &Path) -> Vec<u8> {
    let mut letters = fs::read(path).unwrap_or_default();
    letters.split_off(letters.len().saturating_sub(RECENT))
}
