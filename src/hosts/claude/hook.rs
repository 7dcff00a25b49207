//! Claude Code's hook events, and which part of this folder answers each.

use std::path::Path;

use serde_json::{Value, json};

use super::caller::{caller_for, most_shown};
use super::module::{bypass, output_files, take_over};
use super::rules::Rules;
use super::{
    ENV_FILE_VARIABLE, after_bash, budget, env_file, findings, guard, module, permission, results,
    scratch,
};
use crate::app::{Agent, App};
use crate::hosts::hook::HookCall;
use crate::hosts::rewrite;
use crate::pipeline::Caller;
use crate::prompt;
use crate::store::session::{Call, Session};
use crate::sys::debug_log::OrLog;

/// Cursor runs these hooks too, with payloads of its own, and Codex's look alike.
const FOREIGN_KEYS: [&str; 2] = ["cursor_version", "turn_id"];
const AFTER_A_REQUEST: [&str; 3] = ["PostToolUse", "PostToolUseFailure", "Stop"];

pub fn answer(app: &App, call: HookCall) -> Option<Value> {
    let payload = call.payload;
    if FOREIGN_KEYS.iter().any(|key| payload.get(key).is_some()) {
        log::debug!("the payload is another host's");
        return None;
    }
    if let Some(event) = module::event_of(payload) {
        return module::answer(app, event, payload);
    }
    let event = payload["hook_event_name"].as_str()?;
    let tool = payload["tool_name"].as_str();
    let id = payload["session_id"].as_str();
    let agent = payload["agent_id"].as_str();
    let limit = if tool == Some("Bash") { most_shown(app) } else { None };
    let caller = &caller_for(app, Agent { session: id, subagent: agent, is_tracked: true }, limit);
    let session = id.and_then(|id| app.session(id));
    if session.as_ref().is_some_and(|session| take_over::is_needless(session, payload)) {
        log::debug!("the host still calls the hooks, so the mod leaves this call to them");
        return Some(json!({ "hooks_ran": true }));
    }
    let mut reply = serde_json::Map::new();
    if let Some(mut output) = specific_output(app, caller, session.as_ref(), call, limit) {
        output["hookEventName"] = event.into();
        reply.insert("hookSpecificOutput".into(), output);
    }
    // The user does not see a message from a subagent's hook, so the mod asks for those warnings.
    if agent.is_none()
        && AFTER_A_REQUEST.contains(&event)
        && let Some(warnings) = budget::warnings(app, caller, payload)
    {
        reply.insert("systemMessage".into(), format!("ts: {}", warnings.join("\n")).into());
    }
    if take_over::is_from_mod(payload) && session.as_ref().is_some_and(bypass::is_open) {
        reply.insert("is_bypassed".into(), true.into());
    }
    (!reply.is_empty()).then_some(reply.into())
}

/// The part of a reply whose shape depends on the event.
fn specific_output(
    app: &App,
    caller: &Caller,
    session: Option<&Session>,
    call: HookCall,
    limit: Option<usize>,
) -> Option<Value> {
    let payload = call.payload;
    let (tool, agent) = (payload["tool_name"].as_str(), payload["agent_id"].as_str());
    let reply = match (payload["hook_event_name"].as_str()?, tool) {
        ("SessionStart", _) => start(app, caller, session, call)?,
        ("PreToolUse", Some("Bash")) => before_command(app, caller, session, call, limit)?,
        ("PreToolUse", Some("Read")) => {
            guard::before_read(app, caller, &session?.context(agent), &payload["tool_input"])?
        }
        ("PostToolUse" | "PostToolUseFailure", _) => {
            if let (Some("Read"), Some(session)) = (tool, session) {
                guard::after_read(app, caller, &session.context(agent), payload);
            }
            let reply = if tool == Some("Bash") {
                after_bash::answer(app, caller, session, call)
            } else {
                results::after_tool(app, caller, session, payload)
            };
            findings::add_to(reply, app, caller, || Some(session?.context(agent)), payload)?
        }
        ("PreCompact", _) => {
            session?.forget_what_was_seen();
            return None;
        }
        ("Stop", _) => {
            session?.withdraw_all(agent);
            bypass::close(session?);
            let transcript = Path::new(payload["transcript_path"].as_str()?);
            module::books::settle(app, &session?.id, transcript)
                .or_log("book the session's requests");
            return None;
        }
        _ => return None,
    };
    Some(reply)
}

/// Sets up the hand-over, and gives a session that goes on after compaction its checkpoint.
fn start(app: &App, caller: &Caller, session: Option<&Session>, call: HookCall) -> Option<Value> {
    if !call.rewrites {
        match app.environment.variable(ENV_FILE_VARIABLE) {
            Some(path) => {
                let ts = app.environment.own_path()?;
                let bypass = session.map(bypass::path).unwrap_or_default();
                env_file::write(Path::new(path), &ts, &bypass, session)
                    .or_log("write the env file");
            }
            None => log::warn!("the host gave no env file, so failing runs will not be shortened"),
        }
    }
    let session = session?;
    bypass::close(session);
    session.forget_what_was_seen();
    let (source, is_main) =
        (call.payload["source"].as_str(), call.payload.get("agent_id").is_none());
    if is_main && matches!(source, Some("compact" | "clear")) {
        session.forget_what_was_told();
    }
    let is_continued = is_main && matches!(source, Some("compact" | "resume"));
    if !is_continued || !app.settings.delta {
        return None;
    }
    let checkpoint = session.checkpoint()?;
    prompt::book(app, caller, "checkpoint", &checkpoint);
    Some(json!({ "additionalContext": checkpoint }))
}

/// Announces the call. In rewrite mode it also wraps a line that the host would run unasked.
fn before_command(
    app: &App,
    caller: &Caller,
    session: Option<&Session>,
    call: HookCall,
    most_shown: Option<usize>,
) -> Option<Value> {
    let HookCall { payload, rewrites } = call;
    let input = &payload["tool_input"];
    let line = input["command"].as_str()?;
    let is_from_mod = take_over::is_from_mod(payload);
    let announce = |line: &str| {
        let Some(session) = session else { return };
        if is_from_mod {
            watch_for_output(app, session, payload);
        } else {
            bypass::close(session);
        }
        let call = Call {
            id: payload["tool_use_id"].as_str().unwrap_or_default().to_owned(),
            agent: payload["agent_id"].as_str().map(str::to_owned),
            in_background: input["run_in_background"] == true,
            timeout_ms: input["timeout"].as_u64(),
            scratch: if rewrites { scratch::temporary(&app.environment, payload) } else { None },
            most_shown,
            mod_fingerprint: is_from_mod.then(|| app.environment.fingerprint()),
            ..Call::default()
        };
        session.announce(line, &call);
    };
    if !rewrites {
        announce(line);
        // With the bypass open the mod does not wait for this reply, and the command has yet to run.
        if is_from_mod && session.is_some_and(bypass::is_open) {
            app.pipeline(caller, &app.plan(line)).warm_up(|| true);
        }
        return None;
    }
    let rewritten = rewrite::here(line, app)?;
    let request = permission::Request {
        line,
        rewritten: &rewritten.line,
        folder: app.environment.folder.as_deref()?,
        mode: payload["permission_mode"].as_str().unwrap_or("default"),
    };
    let leaves_sandbox = input["dangerouslyDisableSandbox"] == true;
    if leaves_sandbox
        || !permission::would_run_unasked(&request, &Rules::load(&app.environment)?, &app.registry)
    {
        log::debug!("the line is not rewritten, because the host might ask about it");
        return None;
    }
    announce(rewritten.wrapped);
    let mut input = input.clone();
    input["command"] = rewritten.line.into();
    Some(json!({ "permissionDecision": "allow", "updatedInput": input }))
}

fn watch_for_output(app: &App, session: &Session, payload: &Value) {
    let folder = bypass::scratch(session).or_else(|| scratch::temporary(&app.environment, payload));
    if let (Some(folder), Some(id)) = (folder, payload["tool_use_id"].as_str()) {
        output_files::start(id, folder.join(scratch::TASKS));
    }
}
