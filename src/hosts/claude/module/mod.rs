//! The mod: its files, and the events that it sends to `ts hook claude`.
//!
//! Its source is plugin/hooks/register.js, which the plugin and `ts setup` share.

pub mod books;
pub mod bypass;
mod cut;
mod missed;
pub mod output_files;
mod status;
pub mod take_over;
mod worker;

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::caller::caller_for;
use super::trimmed::Trimmed;
use super::{MOD_FOLDER, NAME, budget, pointers};
use crate::app::{Agent, App};
use crate::compaction;
use crate::config::Provider;
use crate::hosts::hook;
use crate::hosts::install::{Addition, Content, SIGNATURE, Target};
use crate::prompt;

/// The name of each of the mod's events starts so.
const EVENT_PREFIX: &str = "mod.";
/// The mod is tested on this version. An older host may refuse an event of it, and then all of it.
pub const OLDEST_VERSION: [u32; 3] = [2, 1, 326];
const SOURCE: &str = include_str!("../../../../plugin/hooks/register.js");
const BINARY_LINE: &str = "const TS = ";
/// The host puts this around a note that goes beside a prompt.
const NOTE_FRAME: &str =
    "<system-reminder>\nprompt.submit hook additional context: \n</system-reminder>";
/// These tools cannot write, so a stub in their input does no harm.
const READERS: [&str; 4] = ["Read", "Grep", "Glob", "Agent"];

/// The files of the mod. The host loads a plugin that lies among the user's skills.
pub fn files(target: &Target) -> Vec<Addition> {
    let note = format!("{SIGNATURE}. `ts uninstall` removes it.");
    let [major, minor, patch] = OLDEST_VERSION;
    let manifest = json!({
        "description": note,
        "name": "ts",
        "version": env!("CARGO_PKG_VERSION"),
        "engines": { "claude-code": format!(">={major}.{minor}.{patch}") },
    });
    let line_for = |binary: &str| format!("{BINARY_LINE}{};", Value::from(binary));
    let source = SOURCE.replacen(&line_for(""), &line_for(&target.user.ts), 1);
    let files = [
        ("hooks/register.js", format!("// {note}\n{source}")),
        (
            "hooks/hooks.json",
            format!("{}\n", json!({ "description": note, "modules": ["./register.js"] })),
        ),
        (".claude-plugin/plugin.json", format!("{manifest}\n")),
    ];
    let folder = target.folder.join(MOD_FOLDER);
    let content = |text| Content::Module { text, oldest_host: OLDEST_VERSION };
    files.into_iter().map(|(name, text)| Addition::new(folder.join(name), content(text))).collect()
}

pub fn event_of(payload: &Value) -> Option<&str> {
    payload["hook"].as_str()?.strip_prefix(EVENT_PREFIX)
}

pub fn answer(app: &App, event: &str, payload: &Value) -> Option<Value> {
    let session = payload["session_id"].as_str()?;
    let agent =
        Agent { session: Some(session), subagent: payload["agent_id"].as_str(), is_tracked: false };
    let caller = caller_for(app, agent, None);
    let works = app.settings.worker.provider == Provider::Host && app.settings.worker.url.is_none();
    Some(match event {
        "start" => {
            let cuts = payload["cuts"] == true || app.settings.history.compact;
            json!({ "cuts": cuts, "works": works, "wanted": hook::wanted_events(app, NAME) })
        }
        "prompt" => {
            let skills = pointers::skills(app, root_of(payload).as_deref());
            json!(prompt::treat(
                app,
                &caller,
                session,
                payload["text"].as_str()?,
                NOTE_FRAME,
                &skills
            ))
        }
        "subagent" => json!({ "text": prompt::brief(app, &caller, payload["text"].as_str()?)? }),
        "budget" => json!({ "notices": budget::warnings(app, &caller, payload)? }),
        "deferred" => json!({ "texts": Trimmed::load(&app.environment).tools }),
        "hooks" => {
            json!({ "hooks": take_over::hooks_without_bash(&app.environment, &payload["hooks"])? })
        }
        "result" => json!({ "texts": missed::shorten(app, caller, payload)? }),
        "cut" => cut::answer(app, session, payload)?,
        "status" => json!({ "text": status::report(app, session, payload) }),
        "check" if !READERS.contains(&payload["tool"].as_str()?) => {
            json!({ "error": compaction::refusal_of(app, payload["input"].as_str()?)? })
        }
        "work" if works => worker::answer(app, &root_of(payload)?, payload)
            .unwrap_or_else(|error| json!({ "error": format!("{error:#}") })),
        "show" => {
            // A model may give the id as a number.
            let id =
                payload["id"].as_str().map_or_else(|| payload["id"].to_string(), str::to_owned);
            let (lines, grep) = (payload["lines"].as_str(), payload["grep"].as_str());
            match app.show_to_model(&root_of(payload)?, &caller, id.trim(), lines, grep) {
                Ok(text) => json!({ "text": text }),
                Err(error) => json!({ "error": format!("{error:#}") }),
            }
        }
        _ => return None,
    })
}

/// The folder that the session was started in.
fn root_of(payload: &Value) -> Option<PathBuf> {
    Path::new(payload["root"].as_str()?).canonicalize().ok()
}
