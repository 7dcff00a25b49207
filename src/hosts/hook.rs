//! What happens around every host's answer to a hook.

use std::fs::OpenOptions;
use std::path::Path;
use std::time::SystemTime;

use serde_json::Value;

use super::{Host, sandbox};
use crate::app::App;
use crate::config::Environment;
use crate::prompt::Wanted;
use crate::store::paths;
use crate::sys::debug_log::OrLog;
use crate::sys::files;

/// The subcommand that hosts call, and its one flag. Installed lines hold both, so they stay.
pub const COMMAND: &str = "hook";
pub const REWRITE_FLAG: &str = "--rewrite";
/// A line ends with this where the host would take a missing binary for a refusal.
pub const NEVER_FAILING: &str = " || true";
/// This subcommand answers one payload after another, a line each, for a script inside the host.
pub const STREAM_COMMAND: &str = "hook-stream";

/// A payload says where the agent works at one of these places.
const FOLDER_POINTERS: [&str; 2] = ["/cwd", "/workspacePaths/0"];
const EVENT_KEYS: [&str; 3] = ["hook_event_name", "hookEventName", "hook"];
/// This stands for the event of a host that names none.
pub const UNNAMED_EVENT: &str = "tool";
/// This is stamped as an event when a session starts with one of the `[prompts]` settings on.
pub const PROMPTS_STAMP: &str = "prompts";
const LONGEST_EVENT: usize = 40;

/// One call of `ts hook`.
#[derive(Clone, Copy)]
pub struct HookCall<'c> {
    /// This is a JSON object, but nothing in it can be relied on.
    pub payload: &'c Value,
    /// The hook's line has `--rewrite`.
    pub rewrites: bool,
}

/// The reply to print, if any.
pub fn answer(host: &dyn Host, environment: Environment, call: HookCall) -> Option<Value> {
    answer_with(&load_app(environment, call.payload), host, call)
}

/// Answers one payload after another, in a process that lasts for a session.
pub struct Stream<'s> {
    host: &'s dyn Host,
    environment: &'s Environment,
    /// The last tool call's id and its app. The payloads before and after a call share one, so that
    /// what was made ready while the command ran is still there.
    last: Option<(Value, App)>,
}

impl<'s> Stream<'s> {
    pub fn new(host: &'s dyn Host, environment: &'s Environment) -> Self {
        Self { host, environment, last: None }
    }

    pub fn answer(&mut self, payload: &Value) -> Option<Value> {
        let id = &payload["tool_use_id"];
        let app = match self.last.take() {
            Some((last, app)) if id.is_string() && last == *id => app,
            _ => load_app(self.environment.clone(), payload),
        };
        let (_, app) = self.last.insert((id.clone(), app));
        answer_with(app, self.host, HookCall { payload, rewrites: false })
    }
}

/// The settings are those of the folder that the agent works in.
fn load_app(mut environment: Environment, payload: &Value) -> App {
    let folder = FOLDER_POINTERS.iter().find_map(|place| payload.pointer(place)?.as_str());
    if let Some(folder) = folder.map(Path::new).filter(|folder| folder.is_absolute()) {
        environment = environment.in_folder(folder);
    }
    sandbox::load_app(environment)
}

fn answer_with(app: &App, host: &dyn Host, call: HookCall) -> Option<Value> {
    let event = event_of(call.payload);
    stamp(app, host.name(), event);
    let reply = if app.settings.enabled { host.answer(app, call) } else { None };
    let outcome = match &reply {
        Some(_) => "answered",
        None if app.settings.enabled => "no opinion",
        None => "ts is turned off",
    };
    log::debug!("{} sent {event}: {outcome}", host.name());
    reply.or_else(|| host.no_opinion(Some(call.payload), call.rewrites))
}

/// What a host's script is told at the start of a session, so that it sends no event in vain.
pub fn wanted_events(app: &App, host: &str) -> Wanted {
    if app.settings.prompts.is_any_on() {
        stamp(app, host, PROMPTS_STAMP);
    }
    Wanted::by(&app.settings.prompts)
}

/// Notes that `host` called us just now, for `ts doctor`.
pub fn stamp(app: &App, host: &str, event: &str) {
    let Some(state) = &app.settings.state_folder else { return };
    let path = paths::stamps(state, host).join(event);
    files::open_private(&path, OpenOptions::new().write(true).create(true))
        .and_then(|stamp| stamp.set_modified(SystemTime::now()))
        .or_log("note that a hook fired");
}

/// The event's name becomes a file's name, so only a plain one is taken.
fn event_of(payload: &Value) -> &str {
    let is_plain = |name: &&str| {
        name.len() < LONGEST_EVENT
            && name.starts_with(char::is_alphabetic)
            && name.chars().all(|c| c.is_ascii_alphabetic() || c == '.')
    };
    let named = EVENT_KEYS.iter().find_map(|key| payload[key].as_str());
    named.filter(is_plain).unwrap_or(UNNAMED_EVENT)
}
