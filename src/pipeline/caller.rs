//! Who gets the output, as far as that changes what is worth showing.

use std::fs::OpenOptions;
use std::io::{self, Read, Seek, Write};
use std::path::PathBuf;

use super::windows::Windows;
use crate::compress::engine::{Cleaner, Footer};
use crate::compress::route::own;
use crate::store::Origin;
use crate::store::session::Context;
use crate::sys::files;
use crate::text::bytes;

/// Everything that belongs to one request and not to the process: who asks, what they have already
/// seen, and how much their host will show them.
///
/// The default is a caller of whom nothing is known. A server makes one for each request, and
/// shares everything else.
#[derive(Clone, Default)]
pub struct Caller {
    /// The agent host's name, for the ledger.
    pub host: Option<&'static str>,
    pub origin: Origin,
    /// What the agent has seen. It is `None` when that is not known, and then nothing is left out
    /// for being the same as last time.
    pub context: Option<Context>,
    pub cutoffs: Cutoffs,
    /// A folder where the agent can read a file without a prompt. The footer then names a masked
    /// copy in it, instead of `ts show`.
    pub copies: Option<PathBuf>,
    /// The agent reads the output while the command runs, so it is masked and never held back.
    pub reads_live: bool,
    /// The result is for a report. It is cut as if the original were stored, but nothing is.
    pub is_preview: bool,
}

/// A host's own limit: it shows up to `most` bytes whole, and of anything longer only `shown`.
#[derive(Clone, Copy)]
pub struct Cutoff {
    pub most: usize,
    pub shown: usize,
}

/// A host's limits, which may differ with the exit status. `None` is no limit.
#[derive(Clone, Copy, Default)]
pub struct Cutoffs {
    pub on_success: Option<Cutoff>,
    pub on_failure: Option<Cutoff>,
}

impl Cutoffs {
    /// The limits of a host that treats every run alike.
    pub const fn always(cutoff: Cutoff) -> Self {
        Self { on_success: Some(cutoff), on_failure: Some(cutoff) }
    }

    /// The cutoff that this much output would run into.
    pub fn met_by(&self, bytes: u64, exit_code: Option<i32>) -> Option<Cutoff> {
        let has_failed = exit_code.is_some_and(|code| code != 0);
        let cutoff = if has_failed { self.on_failure } else { self.on_success };
        cutoff.filter(|cutoff| bytes > cutoff.most as u64)
    }
}

impl Caller {
    /// A caller that only wants to know what shortening would do.
    pub fn preview() -> Self {
        Self { is_preview: true, ..Self::default() }
    }

    /// How a footer tells this caller where the original `id` is.
    pub(super) fn pointer(&self, id: &str) -> String {
        match self.copy_path(id) {
            Some(path) => path.display().to_string(),
            None => Footer::show_command(id),
        }
    }

    /// Writes the masked copy that [`Self::pointer`] names, if it names one.
    pub(super) fn write_copy(
        &self,
        id: &str,
        original: impl Read,
        mut cleaner: Cleaner,
    ) -> io::Result<()> {
        let Some(path) = self.copy_path(id) else { return Ok(()) };
        let mut options = OpenOptions::new();
        // The same output may have come before, and ext4 would write an emptied file to the disk.
        let mut copy =
            files::open_private(&path, options.write(true).create(true).truncate(false))?;
        for window in Windows::new(original, None) {
            copy.write_all(&bytes::to_bytes(&cleaner.clean(&window?.bytes)))?;
        }
        let length = copy.stream_position()?;
        copy.set_len(length)
    }

    fn copy_path(&self, id: &str) -> Option<PathBuf> {
        let folder = self.copies.as_ref()?.join(own::COPIES_FOLDER);
        Some(folder.join(format!("{id}{}", own::COPY_ENDING)))
    }
}
