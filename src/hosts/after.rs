//! Shortening output that a host has already captured.

use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use crate::app::App;
use crate::compress::route::Plan;
use crate::pipeline::{Caller, Cutoff, Cutoffs, OutputStream, Pipeline, Sink};
use crate::store::Run;
use crate::sys::debug_log::OrLog;
use crate::sys::files;

/// Output that is still larger than this is left as the host has it.
const LARGEST_REPLY: usize = 16 << 20;

/// Shortens a result that the host gave as text. `None` leaves it as it is.
pub fn shorten_text(pipeline: Pipeline, output: &str, exit_code: Option<i32>) -> Option<String> {
    shorten_bytes(pipeline, output.as_bytes(), exit_code)
}

/// The same for output that is still to be read.
pub fn shorten_bytes(
    pipeline: Pipeline,
    output: impl Read,
    exit_code: Option<i32>,
) -> Option<String> {
    replacement(pipeline, output, exit_code).map(into_text)
}

/// Masks a result that must otherwise stay as the host wrote it.
pub fn mask(pipeline: Pipeline, text: &str) -> Option<String> {
    shorten_text(pipeline.masking_only(), text, None)
}

/// A result that holds only the end of the output.
#[derive(Clone, Copy)]
pub struct Excerpt<'e> {
    /// This is what the model would read.
    pub shown: &'e str,
    /// This is that, without the host's note on the cut.
    pub tail: &'e str,
    pub saved_at: &'e Path,
}

/// Shortens the whole output in place of its end, to no more than the host would have shown.
pub fn shorten_excerpt(
    app: &App,
    caller: &mut Caller,
    plan: &Plan,
    Excerpt { shown, tail, saved_at }: Excerpt,
    exit_code: Option<i32>,
) -> Option<String> {
    if ends_with(saved_at, tail).or_log("read the output that the host saved") != Some(true) {
        // Another plugin may have taken something out, which the file would bring back.
        log::debug!("the result is not the end of the saved output, so it is only masked");
        return mask(app.pipeline(caller, plan), shown);
    }
    caller.cutoffs = Cutoffs::always(Cutoff { most: shown.len(), shown: shown.len() });
    shorten_saved(app.pipeline(caller, plan), saved_at, shown, exit_code)
}

fn ends_with(path: &Path, tail: &str) -> io::Result<bool> {
    // Hosts trim the tail, and may have cut it inside a character.
    const SLACK: u64 = 4096;
    let mut file = files::open_regular(path)?;
    let start = file.metadata()?.len().saturating_sub(tail.len() as u64 + SLACK);
    file.seek(SeekFrom::Start(start))?;
    let mut end = Vec::new();
    file.read_to_end(&mut end)?;
    let tail = tail.trim_start_matches(char::REPLACEMENT_CHARACTER).trim_end();
    Ok(String::from_utf8_lossy(&end).trim_end().ends_with(tail))
}

/// Shortens output of which the host shows `excerpt`, and has saved the whole at `path`.
pub fn shorten_saved(
    pipeline: Pipeline,
    path: &Path,
    excerpt: &str,
    exit_code: Option<i32>,
) -> Option<String> {
    let Some(saved) = files::open_regular(path).or_log("open the output that the host saved")
    else {
        return mask(pipeline, excerpt);
    };
    let whole = replacement(pipeline, saved, exit_code)?;
    if pipeline.caller.cutoffs.met_by(whole.len() as u64, exit_code).is_none() {
        return Some(into_text(whole));
    }
    // It differs only by its masks, and is as much too long as before.
    shorten_text(pipeline.masking_only(), excerpt, exit_code)
}

/// Calls `replace` if there is a better text, and records the run unless that fails.
pub fn shorten(
    pipeline: Pipeline,
    output: impl Read,
    exit_code: Option<i32>,
    replace: impl FnOnce(Vec<u8>) -> io::Result<()>,
) -> io::Result<Run> {
    let stream = OutputStream::of_saved_output(pipeline, Sink::in_memory_up_to(LARGEST_REPLY));
    let shortened = stream.shorten(output, exit_code)?;
    let outcome = shortened.outcome.clone();
    if let Some(text) = shortened.into_replacement() {
        replace(text)?;
    }
    Ok(pipeline.record(&[outcome], exit_code))
}

fn replacement(pipeline: Pipeline, output: impl Read, exit_code: Option<i32>) -> Option<Vec<u8>> {
    let mut replacement = None;
    let keep = |text| {
        replacement = Some(text);
        Ok(())
    };
    shorten(pipeline, output, exit_code, keep).or_log("read the host's output")?;
    replacement
}

/// Hosts trim the text that they give, so the reply is trimmed too.
fn into_text(bytes: Vec<u8>) -> String {
    String::from_utf8_lossy(&bytes).trim_end_matches('\n').to_owned()
}
