//! A hook's payload. Whatever is on stdin, this ends soon.

use std::io::{self, ErrorKind};
use std::os::fd::AsFd;
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::sys::debug_log::OrLog;
use crate::sys::descriptors;
use crate::text::pattern::pattern;

const DEADLINE: Duration = Duration::from_secs(1);
const LARGEST: usize = 48 << 20;
const BYTE_ORDER_MARK: &[u8] = "\u{FEFF}".as_bytes();
const REPLACEMENT: &str = r"\uFFFD";

/// Returns `None` unless stdin holds one JSON object. It does not wait for a host that leaves stdin
/// open after it.
pub fn read_payload() -> Option<Value> {
    read().or_log("read the hook's payload")
}

fn read() -> anyhow::Result<Value> {
    let stdin = io::stdin();
    let started = Instant::now();
    let mut bytes = Vec::new();
    let mut buffer = [0; 16 * 1024];
    // The bytes end as an object does, so they are tried as soon as no more are waiting.
    let mut may_be_complete = false;
    loop {
        let Some(left) = DEADLINE.checked_sub(started.elapsed()) else {
            return Err(error(ErrorKind::TimedOut));
        };
        let patience = if may_be_complete { Duration::ZERO } else { left };
        match descriptors::read_within(stdin.as_fd(), &mut buffer, patience).map_err(|it| it.kind())
        {
            Ok(0) => return parse(&bytes),
            Ok(read) => {
                bytes.extend_from_slice(&buffer[..read]);
                may_be_complete = bytes.trim_ascii_end().ends_with(b"}");
            }
            Err(ErrorKind::TimedOut) if may_be_complete => match parse(&bytes) {
                Ok(payload) => return Ok(payload),
                Err(_) => may_be_complete = false,
            },
            Err(ErrorKind::Interrupted | ErrorKind::WouldBlock) => {}
            Err(kind) => return Err(error(kind)),
        }
        if bytes.len() > LARGEST {
            return Err(error(ErrorKind::FileTooLarge));
        }
        // A mark may have come only in part.
        let first = without_mark(&bytes).trim_ascii_start().first();
        if first.is_some_and(|&first| first != b'{' && first != BYTE_ORDER_MARK[0]) {
            return Err(error(ErrorKind::InvalidData));
        }
    }
}

fn without_mark(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes)
}

pub fn parse(bytes: &[u8]) -> anyhow::Result<Value> {
    let bytes = without_mark(bytes);
    let object = serde_json::from_slice(bytes)
        .or_else(|_| serde_json::from_str(&without_half_pairs(&String::from_utf8_lossy(bytes))))?;
    Ok(Value::Object(object))
}

/// A host that cuts its text inside an emoji sends half a surrogate pair, which serde refuses.
fn without_half_pairs(json: &str) -> String {
    let escapes = pattern!(r"(?i)\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w|\\ud[89a-f]\w\w");
    let mut mended = json.to_owned();
    for half in escapes.find_all(json).filter(|escape| escape.len() == REPLACEMENT.len()) {
        mended.replace_range(half, REPLACEMENT);
    }
    mended
}

/// The debug log names an error only by its kind.
fn error(kind: ErrorKind) -> anyhow::Error {
    io::Error::from(kind).into()
}
