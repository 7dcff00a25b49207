//! PostToolUse: the results of the host's tools other than Bash, and what the agent did meanwhile.

use std::path::Path;

use serde_json::{Value, json};

use super::caller::{note_other_call, row};
use super::scratch;
use crate::app::App;
use crate::compress::route::own;
use crate::hosts::after;
use crate::pipeline::{Caller, Cutoffs};
use crate::store::session::Session;
use crate::store::{BeforeAfter, Event, Run};
use crate::text::tokens;
use crate::transcript::search_as_command;

pub fn after_tool(
    app: &App,
    caller: &Caller,
    session: Option<&Session>,
    payload: &Value,
) -> Option<Value> {
    let tool = payload["tool_name"].as_str()?;
    note_other_call(caller);
    let input = &payload["tool_input"];
    let result = &payload["tool_response"];
    let file = input["file_path"].as_str().or(input["notebook_path"].as_str());
    match tool {
        _ if !result.is_object() => {}
        "Grep" | "Glob" => {
            return Some(json!({ "updatedToolOutput": search_result(app, caller, payload)? }));
        }
        "Edit" | "MultiEdit" | "Write" | "NotebookEdit" => {
            session?.note_edit(Path::new(file?), app.environment.folder.as_deref()?)
        }
        "Read" => note_read_back(app, caller, file?, result["file"]["content"].as_str()?),
        _ => {}
    }
    None
}

fn note_read_back(app: &App, caller: &Caller, path: &str, text: &str) {
    if let Some(id) = own::original_at(path) {
        app.record(&Run {
            original: Some(id.to_owned()),
            bytes: BeforeAfter::unchanged(text.len() as u64),
            tokens: BeforeAfter::unchanged(tokens::estimate(text.as_bytes()) as u64),
            ..row(caller, Event::ReadBack, "file_content")
        });
    }
}

/// Shortens a result of the host's own search tools, as that of the command which it resembles.
fn search_result(app: &App, caller: &Caller, payload: &Value) -> Option<Value> {
    let input = &payload["tool_input"];
    let mut result = payload["tool_response"].clone();
    let has_lines = result["mode"] == "content" && result["content"].is_string();
    let output = if has_lines {
        result["content"].as_str()?.to_owned()
    } else {
        Vec::from_iter(result["filenames"].as_array()?.iter().filter_map(Value::as_str)).join("\n")
    };
    if output.is_empty() {
        return None;
    }
    let plan = app.plan(&search_as_command(payload["tool_name"].as_str()?, input, has_lines)?);
    let copies = scratch::any(&app.environment, payload);
    let caller = Caller { copies, cutoffs: Cutoffs::default(), ..caller.clone() };
    let short = after::shorten_text(app.pipeline(&caller, &plan), &output, Some(0))?;
    // A search of a stored original has now been recorded as a read-back, and stays exact.
    if input["path"].as_str().and_then(own::original_at).is_some() {
        return None;
    }
    if has_lines {
        result["content"] = short.into();
    } else {
        result["filenames"] = short.lines().collect();
    }
    Some(result)
}
