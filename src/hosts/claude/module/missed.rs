//! Results that no hook can replace: a failure that was not handed over, a background command's
//! output, and what an MCP server gave.

use serde_json::Value;

use crate::app::App;
use crate::compress::engine::Footer;
use crate::history::shell_result::ShellResult;
use crate::hosts::after;
use crate::hosts::claude::{env_file, scratch};
use crate::pipeline::{Caller, Cutoffs};
use crate::store::session::Session;
use crate::text::shape;

/// A program that no route knows, so that the output's own shape decides.
const UNKNOWN_LINE: &str = "tool";
/// A search's output is masked as text that may be a file's.
const QUOTING_LINE: &str = "rg x";
/// An MCP tool with one of these in its name may give text that the agent goes on to edit.
const FILE_WORDS: [&str; 12] = [
    "read", "file", "content", "code", "source", "symbol", "snippet", "diff", "patch", "view",
    "edit", "doc",
];

/// Where a result comes from.
#[derive(Clone, Copy)]
struct Source<'s> {
    app: &'s App,
    caller: &'s Caller,
    session: Option<&'s Session>,
}

/// The result's texts with those that got shorter replaced, or `None` if none did.
pub fn shorten(app: &App, caller: Caller, payload: &Value) -> Option<Vec<String>> {
    let copies = scratch::any(&app.environment, payload);
    let caller = Caller { copies, cutoffs: Cutoffs::default(), ..caller };
    let texts = Vec::from_iter(payload["texts"].as_array()?.iter().filter_map(Value::as_str));
    let line = payload["line"].as_str().unwrap_or(UNKNOWN_LINE);
    let tool = payload["tool"].as_str()?;
    let session = app.session(payload["session_id"].as_str()?);
    let was_handled =
        || session.as_ref().zip(payload["id"].as_str()).is_some_and(|(it, id)| it.take_handled(id));
    if tool.starts_with("mcp__ts__") || tool == "Bash" && was_handled() {
        return None;
    }
    let source = Source { app, caller: &caller, session: session.as_ref() };
    let shorten_one = |text: &&str| match tool {
        "Bash" => failure(source, payload["line"].as_str(), text),
        "Read" => background_output(source, line, text, payload["is_part"] == true),
        _ => from_a_server(source, tool, text),
    };
    let short = Vec::from_iter(texts.iter().map(shorten_one));
    let has_changed = short.iter().any(Option::is_some);
    has_changed.then(|| {
        short.into_iter().zip(texts).map(|(new, old)| new.unwrap_or_else(|| old.into())).collect()
    })
}

/// With no `line`, the output may be a file's text, and is only masked.
fn failure(source: Source, line: Option<&str>, text: &str) -> Option<String> {
    let (is_known, line) = (line.is_some(), line.unwrap_or(QUOTING_LINE));
    // An error with no status is a refusal, and nothing ran.
    let result = ShellResult::from_blocks(line.into(), vec![text.into()], true)
        .filter(|_| text.starts_with("Exit code "))?;
    let may_shorten = is_known && result.is_whole;
    let short = treat(source, line, &result.output, result.exit_code, may_shorten)?;
    Some(result.text_with(short))
}

/// The host has numbered the lines. A part of the file keeps its numbers, and is only masked.
fn background_output(source: Source, line: &str, text: &str, is_part: bool) -> Option<String> {
    let numbered = |row| {
        str::split_once(row, '\t').filter(|(it, _): &(&str, &str)| shape::is_number(it.trim()))
    };
    let rows = Vec::from_iter(text.lines().map_while(numbered));
    let notices = Vec::from_iter(text.lines().skip(rows.len())).join("\n");
    let output = Vec::from_iter(rows.iter().map(|(_, row)| *row)).join("\n");
    let mut short = treat(source, line, &output, None, !is_part)?;
    if is_part && short.lines().count() >= rows.len() {
        let numbers = rows
            .iter()
            .map(|(number, _)| format!("{number}\t"))
            .chain(std::iter::repeat(String::new()));
        short =
            Vec::from_iter(numbers.zip(short.lines()).map(|(number, row)| number + row)).join("\n");
    }
    Some(if notices.is_empty() { short } else { format!("{short}\n{notices}") })
}

fn from_a_server(source: Source, tool: &str, text: &str) -> Option<String> {
    let name = tool.rsplit("__").next()?.to_ascii_lowercase();
    let may_be_a_file = FILE_WORDS.iter().any(|word| name.contains(word));
    let line = if may_be_a_file { QUOTING_LINE } else { UNKNOWN_LINE };
    treat(source, line, text, Some(0), !may_be_a_file)
}

fn treat(
    source: Source,
    line: &str,
    output: &str,
    exit_code: Option<i32>,
    may_shorten: bool,
) -> Option<String> {
    let plan = env_file::plan(source.app, source.session, line);
    let mut pipeline = source.app.pipeline(source.caller, &plan);
    // It may have been shortened already. But any command can print what looks like a footer.
    if !may_shorten || Footer::split_from(output).is_some() {
        pipeline = pipeline.masking_only();
    }
    after::shorten_text(pipeline, output, exit_code).filter(|_| !output.is_empty())
}
