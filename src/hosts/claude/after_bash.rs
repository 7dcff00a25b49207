//! The end of a Bash call: output that was not shortened on its way is shortened now.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use serde_json::{Value, json};

use super::caller::note_other_call;
use super::module::{bypass, output_files, take_over};
use super::shown::Shown;
use super::{NAME, env_file, scratch};
use crate::app::App;
use crate::compress::engine::Footer;
use crate::compress::route::{Plan, Step};
use crate::hosts::hook::HookCall;
use crate::hosts::reach::{self, Reach};
use crate::hosts::{after, hand_over};
use crate::pipeline::{Caller, Pipeline};
use crate::store::session::Session;
use crate::sys::debug_log::OrLog;
use crate::sys::files;

/// The reply's own fields, if the result is to be replaced.
pub fn answer(
    app: &App,
    caller: &Caller,
    session: Option<&Session>,
    call: HookCall,
) -> Option<Value> {
    let payload = call.payload;
    let id = payload["tool_use_id"].as_str().unwrap_or_default();
    let watched = output_files::stop(id);
    let line = payload["tool_input"]["command"].as_str()?;
    let is_from_mod = take_over::is_from_mod(payload);
    let copies =
        session.and_then(bypass::scratch).or_else(|| scratch::any(&app.environment, payload));
    if was_shortened_on_its_way(app, session, line, id, copies.as_deref()) {
        reach::note(app, NAME, Reach::Reached);
        // The mod sees a failure after this hook, and must not take it a second time.
        if let Some(session) = session.filter(|_| !is_from_mod && payload.get("error").is_some()) {
            session.note_handled(id);
        }
        return None;
    }
    let mut caller = Caller { copies, ..caller.clone() };
    let plan = env_file::plan(app, session, line);
    let result = &payload["tool_response"];
    let shown = match payload["error"].as_str() {
        _ if is_unfinished(payload) || plan.left_alone.is_some() => None,
        // The host lets only the mod replace a failure.
        Some(error) => Shown::failure(error, &caller).filter(|_| is_from_mod),
        None => Shown::success(result),
    };
    let Some(shown) = shown else {
        log::debug!("the result is left alone, a failure, unfinished or an image");
        reach::note(app, NAME, way_taken(&plan, line, call));
        note_other_call(&caller);
        if plan.left_alone.is_some() {
            return None;
        }
        return masked_start(app.pipeline(&caller, &plan), result);
    };

    let whole = whole_output(&shown, &watched);
    if is_from_mod && whole.is_none() {
        reach::note(app, NAME, Reach::NotHandedOver);
        session.inspect(|session| bypass::close_for_good(session));
    } else {
        reach::note(app, NAME, way_taken(&plan, line, call));
    }
    if !shown.is_failure() {
        caller.cutoffs.on_failure = caller.cutoffs.on_success;
    }
    let pipeline = app.pipeline(&caller, &plan);
    // It may have been shortened already. But any command can print what looks like a footer.
    let whole = whole.filter(|_| Footer::split_from(shown.text).is_none());
    let is_whole = whole.is_some();
    let short = match whole {
        Some(whole) => after::shorten_bytes(pipeline, whole, Some(shown.exit_code))?,
        None => after::mask(pipeline, shown.text)?,
    };
    if shown.is_failure() {
        return Some(json!({ "updatedError": format!("{}\n{short}", shown.status_line) }));
    }
    let mut result = result.clone();
    match shown.saved_at.filter(|_| is_whole) {
        Some(path) => replace_saved(&mut result, pipeline, path, short),
        None => result["stdout"] = short.into(),
    }
    Some(json!({ "updatedToolOutput": result }))
}

/// Takes the call's note away. A run in the sandbox could not mark it, and left a receipt instead.
fn was_shortened_on_its_way(
    app: &App,
    session: Option<&Session>,
    line: &str,
    id: &str,
    scratch: Option<&Path>,
) -> bool {
    if session.is_some_and(|session| session.withdraw(line, id)) {
        return true;
    }
    let receipt = scratch.and_then(|scratch| scratch::take_receipt(scratch, line));
    receipt.inspect(|run| app.record(run)).is_some()
}

fn is_unfinished(payload: &Value) -> bool {
    let result = &payload["tool_response"];
    result["interrupted"] == true
        || payload["is_interrupt"] == true
        || result.get("backgroundTaskId").is_some()
}

/// What a call has printed by its timeout is only masked, since the rest is still to come.
fn masked_start(pipeline: Pipeline, result: &Value) -> Option<Value> {
    let start = Some(Shown::success(result)?.text).filter(|text| !text.is_empty())?;
    let masked = after::mask(pipeline, start)?;
    let mut result = result.clone();
    result["stdout"] = masked.into();
    Some(json!({ "updatedToolOutput": result }))
}

/// Says for `ts doctor` why a call was not shortened on its way, unless that is as it should be.
fn way_taken(plan: &Plan, line: &str, HookCall { payload, rewrites }: HookCall) -> Reach {
    if plan.left_alone.is_some() || plan.steps.iter().any(Step::is_ts) {
        Reach::Reached
    } else if is_unfinished(payload) {
        Reach::Background
    } else if take_over::is_from_mod(payload) {
        Reach::Reached
    } else if plan.starts_a_job {
        Reach::Background
    } else if rewrites {
        Reach::NotRewritten
    } else if hand_over::searches_processes(line) {
        Reach::SearchesProcesses
    } else {
        Reach::NotHandedOver
    }
}

/// It is `None` if the host has cut the output and the rest cannot be had.
fn whole_output<'p>(shown: &Shown<'p>, watched: &[Arc<File>]) -> Option<Box<dyn Read + 'p>> {
    if let Some(whole) = shown.whole_among(watched) {
        return Some(whole);
    }
    match shown.saved_at {
        Some(path) => Some(Box::new(files::open_regular(path).or_log("open the saved output")?)),
        None if shown.may_be_cut => None,
        None => Some(Box::new(shown.text.as_bytes())),
    }
}

/// Puts `short` in the place of a long success, of which the host would show a preview and `path`.
fn replace_saved(result: &mut Value, pipeline: Pipeline, path: &Path, mut short: String) {
    // A text that differs only by its masks is still too long, and the model will read the file.
    if let Some(cutoff) = pipeline.caller.cutoffs.met_by(short.len() as u64, Some(0))
        && files::replace_private(path, short.as_bytes()).or_log("mask the saved output").is_some()
    {
        result["persistedOutputSize"] = short.len().into();
        short.truncate(short.floor_char_boundary(cutoff.most));
    } else if let Some(fields) = result.as_object_mut() {
        fields.retain(|key, _| !key.starts_with("persistedOutput"));
    }
    result["stdout"] = short.into();
}
