//! The mod takes the place of our hooks around a Bash call, which would start two processes.
//!
//! It hides those hooks from the settings that the host runs under, and sends the same payloads
//! itself. No file changes, so whenever the mod is not loaded the hooks are back.

use serde_json::Value;

use crate::config::Environment;
use crate::hosts::claude::{EVENTS, NAME};
use crate::hosts::hook;
use crate::store::session::Session;

/// The events around a Bash call, each with the tools that its hook keeps.
const LEFT_TO_HOOKS: [(&str, Option<&str>); 3] = [
    ("PreToolUse", Some("Read")),
    ("PostToolUse", Some("^(?!Bash$)")),
    ("PostToolUseFailure", None),
];

/// The host's `hooks` setting with ours no longer called for Bash. It is `None` unless all of ours
/// are there as auto mode installs them, since the mod must do no more and no less than they would.
pub fn hooks_without_bash(environment: &Environment, hooks: &Value) -> Option<Value> {
    let ts = environment.own_path()?;
    let words = [ts.to_str()?, hook::COMMAND, NAME];
    let mut hooks = hooks.clone();
    for (event, tools_left) in LEFT_TO_HOOKS {
        let (_, installed) = EVENTS.into_iter().find(|(name, _)| *name == event)?;
        let is_ours =
            |group: &Value| group["matcher"].as_str() == installed && only_runs(group, &words);
        let groups = hooks.get_mut(event)?.as_array_mut()?;
        groups.iter().any(is_ours).then_some(())?;
        match tools_left {
            Some(tools) => groups
                .iter_mut()
                .filter(|it| is_ours(it))
                .for_each(|it| it["matcher"] = tools.into()),
            None => groups.retain(|group| !is_ours(group)),
        }
    }
    Some(hooks)
}

pub fn is_from_mod(payload: &Value) -> bool {
    payload["is_from_mod"] == true
}

/// Whether this is the mod announcing a call that a hook has announced already. The host may go on
/// with the hooks that it read at its start, and the call must not be counted twice.
pub fn is_needless(session: &Session, payload: &Value) -> bool {
    is_from_mod(payload)
        && payload["hook_event_name"] == "PreToolUse"
        && payload["tool_use_id"].as_str().is_some_and(|id| session.has_announced(id))
}

/// A group into which the user has put a hook or a condition of their own is theirs.
fn only_runs(group: &Value, words: &[&str]) -> bool {
    let Some([handler]) = group["hooks"].as_array().map(Vec::as_slice) else { return false };
    let is_plain = handler.as_object().is_some_and(|fields| {
        fields.keys().all(|key| matches!(key.as_str(), "type" | "command" | "timeout"))
    });
    let line = handler["command"].as_str().and_then(|line| shell_words::split(line).ok());
    is_plain && line.is_some_and(|line| line == words)
}
