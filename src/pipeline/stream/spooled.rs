//! Reading what a stream has spooled, and feeding it to the engine.

use std::io::Read;
use std::ops::Range;

use crate::compress::engine::{self, CleanWindow, Cleaner, Draft, Job, Released};
use crate::pipeline::windows::{WINDOW_BYTES, Windows};
use crate::store::Spool;
use crate::sys::debug_log::OrLog;
use crate::sys::memory;
use crate::text::encoding::{self, Encoding};
use crate::text::{bytes, tokens};

/// An estimate or a quick look reads at most this many bytes.
pub const SAMPLE: u64 = 256 * 1024;

/// A secret of several lines, such as a private key, is no longer than this.
const LONGEST_SECRET: u64 = 16 * 1024;

/// All that a stream has received so far. With no spool it reads as empty.
#[derive(Default)]
pub struct Spooled {
    pub spool: Option<Spool>,
    /// The bytes are a saved log, in whatever encoding.
    pub is_saved_log: bool,
}

impl Spooled {
    pub fn len(&self) -> u64 {
        self.spool.as_ref().map_or(0, Spool::len)
    }

    pub fn read(&self, range: Range<u64>) -> Vec<u8> {
        let length = range.end.min(self.len()).saturating_sub(range.start);
        let mut bytes = Vec::with_capacity(length as usize);
        if let Some(spool) = &self.spool {
            spool.reader(range).read_to_end(&mut bytes).or_log("read the spool");
        }
        bytes
    }

    /// The bytes just before `position`, which are enough to tell whether a secret is open there.
    pub fn read_before(&self, position: u64) -> Vec<u8> {
        self.read(position.saturating_sub(LONGEST_SECRET)..position)
    }

    /// The encoding to decode from. Plain UTF-8 has none, and neither have a running command's
    /// bytes, which are never reinterpreted.
    pub fn encoding(&self) -> Option<Encoding> {
        if !self.is_saved_log {
            return None;
        }
        let opening = self.read(0..encoding::DETECTION_BYTES as u64);
        Some(Encoding::detect(&opening)).filter(|encoding| *encoding.decode(&opening) != *opening)
    }

    /// All of the output, if it is text and one window holds it.
    pub fn whole(&self) -> Option<Vec<u8>> {
        let spool = self.spool.as_ref().filter(|spool| spool.len() < WINDOW_BYTES as u64)?;
        let mut windows = Windows::new(spool.reader(0..spool.len()), self.encoding());
        let window = windows.next()?.or_log("read the spool")?;
        (window.is_last && !bytes::is_binary(&window.bytes)).then_some(window.bytes)
    }

    /// Shortens the bytes in `range`. It returns `None` for binary output, and when more survives
    /// than can be held in memory.
    pub fn draft(
        &self,
        range: Range<u64>,
        job: Job,
        lines_before: usize,
        released: &Released,
    ) -> Option<Draft> {
        if range.end - range.start > WINDOW_BYTES as u64 {
            memory::give_back_large_blocks();
        }
        let mut cleaner = Cleaner::for_job(job);
        cleaner.follow(&self.read_before(range.start));
        let windows = Windows::new(self.spool.as_ref()?.reader(range), self.encoding());
        let cleaned = windows.enumerate().map(|(nth, window)| {
            let window = window.or_log("read the spool")?;
            if nth == 0 && bytes::is_binary(&window.bytes) {
                return None;
            }
            let text = cleaner.clean_owned(window.bytes).into();
            Some(CleanWindow { text, is_last: window.is_last })
        });
        let mut draft = engine::shorten_windows(job, lines_before, released, cleaned)?;
        draft.masked = cleaner.masked();
        Some(draft)
    }

    pub fn estimated_tokens(&self, range: Range<u64>) -> usize {
        let sample = self.read(range.start..range.end.min(range.start + SAMPLE));
        let decoded = self.encoding().unwrap_or(Encoding::Utf8).decode(&sample);
        let length = range.end - range.start;
        (tokens::estimate(&decoded) as u64 * length / sample.len().max(1) as u64) as usize
    }

    /// Whether the output has more than `budget` real tokens.
    pub fn exceeds(&self, budget: usize) -> bool {
        self.whole().is_none_or(|text| tokens::count(&text) > budget)
    }
}
