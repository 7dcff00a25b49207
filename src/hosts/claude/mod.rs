//! Claude Code.
//!
//! In the default mode no hook touches a command or its verdict. SessionStart has the host's shell
//! hand each script to [`in_place`], PreToolUse leaves it a note that the agent made this call, and
//! PostToolUse takes what it missed. In rewrite mode PreToolUse puts `ts wrap` into the line.
//! Where the mod is loaded, it sends the payloads of auto mode's Bash calls in place of the hooks,
//! and most of those calls [bypass](module::bypass) the hand-over.

mod after_bash;
mod budget;
mod caller;
mod env_file;
mod findings;
mod framing;
mod guard;
mod hook;
mod in_place;
mod module;
pub(super) mod permission;
mod pointers;
mod results;
pub(super) mod rules;
mod scratch;
mod shown;
mod standing_prompt;
mod trimmed;
mod trimming;

use std::path::PathBuf;

use serde_json::{Value, json};

#[cfg(any(fuzzing, test))]
pub use self::permission::fuzz as fuzz_permissions;
use super::hand_over::{self, HostShell};
use super::hook::{HookCall, REWRITE_FLAG};
use super::install::{
    Addition, Content, Install, TIMEOUT_SECONDS, Target, USUAL_SERVERS_KEY, hook_group,
};
use super::levers::Levers;
use super::probe::{self, Probe};
use super::settings_files::{Plugin, SettingsFiles};
use super::standing_prompt::StandingPrompt;
use super::{Facts, Host, Rewriting, Unattended};
use crate::app::App;
use crate::compress::route::own;
use crate::config::Environment;
use crate::transcript::Format;

const NAME: &str = "claude";
/// This variable moves the user's folder, and `.claude.json` into it.
const FOLDER_VARIABLE: &str = "CLAUDE_CONFIG_DIR";
/// This variable tells a SessionStart hook which file runs before every command.
const ENV_FILE_VARIABLE: &str = "CLAUDE_ENV_FILE";
const SETTINGS: &str = "settings.json";
const LOCAL_SETTINGS: &str = "settings.local.json";
/// The mod lies here, beside those settings.
const MOD_FOLDER: &str = "skills/ts";
const MANAGED_FOLDERS: [&str; 2] = ["/etc/claude-code", "/Library/Application Support/ClaudeCode"];
const MANAGED_SETTINGS: &str = "managed-settings.json";
/// Our plugin's name is this and the name of a marketplace.
const PLUGIN_PREFIX: &str = "ts@";
/// Each event that we hook, with the tools that it is for.
const EVENTS: [(&str, Option<&str>); 6] = [
    ("SessionStart", None),
    ("PreToolUse", Some("Bash|Read")),
    ("PostToolUse", Some("*")),
    ("PostToolUseFailure", Some("Bash")),
    ("PreCompact", None),
    ("Stop", None),
];
/// The host summarises this many tokens before its window is full.
const WINDOW_RESERVE: u32 = 33_000;

/// The host `claude`.
pub struct Claude;

impl Host for Claude {
    fn name(&self) -> &'static str {
        NAME
    }

    fn facts(&self) -> Facts {
        Facts {
            title: "Claude Code",
            program: "claude",
            oldest_version: None,
            foreign_files: &[],
            project_folder: ".claude",
            rewriting: Rewriting::ByChoice,
            is_opt_in: false,
            warning: None,
            variable_prefix: Some("CLAUDE"),
            sandbox_variable: None,
            lenient_json: None,
            transcript_folders: &["projects"],
            levers: Some(Levers {
                format: Format::Claude,
                shorten: "ts setup",
                cut: "ts setup --compact",
                cut_caveat: Some(
                    "It cuts nothing under managed settings, or a Team or Enterprise login.",
                ),
                cuts_any_request: false,
                cache_life: Some(|life| format!("export CLAUDE_CODE_PROMPT_CACHE_TTL={life}")),
                summarise_at: |tokens| {
                    format!("export CLAUDE_CODE_AUTO_COMPACT_WINDOW={}", tokens + WINDOW_RESERVE)
                },
            }),
            unattended: Some(Unattended {
                line: "claude -p --permission-mode bypassPermissions",
                variables: &[
                    "ANTHROPIC_API_KEY",
                    "ANTHROPIC_AUTH_TOKEN",
                    "ANTHROPIC_BASE_URL",
                    "CLAUDE_CODE_OAUTH_TOKEN",
                ],
            }),
        }
    }

    fn user_folder(&self, environment: &Environment) -> Option<PathBuf> {
        match environment.variable(FOLDER_VARIABLE) {
            Some(chosen) => std::path::absolute(chosen).ok(),
            None => Some(environment.home.as_ref()?.join(".claude")),
        }
    }

    fn answer(&self, app: &App, call: HookCall) -> Option<Value> {
        hook::answer(app, call)
    }

    fn no_opinion(&self, _: Option<&Value>, _: bool) -> Option<Value> {
        None
    }

    fn shell(&self) -> Option<&dyn HostShell> {
        Some(&in_place::Shell)
    }

    fn install(&self, target: &Target, rewrites: bool) -> Install {
        let line = target.hook_line(rewrites);
        let events =
            EVENTS.map(|(event, tools)| (event, hook_group(&line, tools, TIMEOUT_SECONDS)));
        let hooks = Content::Hooks { key: "hooks", events: events.into(), needs_version: false };
        let is_moved = target.user.environment.variable(FOLDER_VARIABLE).is_some();
        let servers = match target.project {
            Some(project) => project.join(".mcp.json"),
            None if is_moved => target.folder.join(".claude.json"),
            None => target.user.home.join(".claude.json"),
        };
        let server = json!({ "type": "stdio", "command": target.user.ts, "args": [own::SERVE] });
        Install {
            hook: Addition::new(target.folder.join(SETTINGS), hooks),
            server: Addition::server(servers, USUAL_SERVERS_KEY, server),
            support: module::files(target),
        }
    }

    fn settings_files(&self, target: &Target) -> SettingsFiles {
        SettingsFiles {
            paths: vec![target.folder.join(SETTINGS), target.folder.join(LOCAL_SETTINGS)],
            managed: MANAGED_FOLDERS.map(|it| PathBuf::from(it).join(MANAGED_SETTINGS)).into(),
            allow_rules: "/permissions/allow",
            rules_are_prefixes: false,
            shell_tool: "Bash",
            before_command: Some("PreToolUse"),
            off_switches: &[("/disableAllHooks", true), ("/allowManagedHooksOnly", true)],
            disabled_hooks: None,
            plugin: Some(Plugin {
                is_enabled: |settings| Some(our_plugin(&settings["enabledPlugins"])? == true),
                list: target.folder.join("plugins/installed_plugins.json"),
                hook_line: |list| {
                    let root = our_plugin(&list["plugins"])?[0]["installPath"].as_str()?;
                    Some(shell_words::join(["sh", &format!("{root}/hooks/launch.sh")]))
                },
                install_command: "claude plugin install ts@ts",
                uninstall_command: "claude plugin uninstall ts@ts",
            }),
        }
    }

    fn probe(&self, probe: &Probe, line: &str) -> anyhow::Result<&'static str> {
        let env_file = probe.path("env");
        let ask = |payload: Value| {
            let mut hook = probe.shell(line);
            hook.env(FOLDER_VARIABLE, probe.path("config")).env(ENV_FILE_VARIABLE, &env_file);
            probe.ask_through(hook, payload)
        };
        let call = |event: &str| {
            json!({
                "hook_event_name": event,
                "permission_mode": "bypassPermissions",
                "tool_name": "Bash",
                "tool_use_id": event,
                "tool_input": { "command": probe::LINE },
                "tool_response": { "stdout": probe::test_run(), "stderr": "", "interrupted": false },
            })
        };
        if line.ends_with(REWRITE_FLAG) {
            let reply = ask(call("PreToolUse"))?;
            return probe::expect_rewritten(
                &reply["hookSpecificOutput"]["updatedInput"]["command"],
            );
        }
        ask(json!({ "hook_event_name": "SessionStart", "source": "startup" }))?;
        let text = std::fs::read_to_string(&env_file).unwrap_or_default();
        anyhow::ensure!(
            text.contains(hand_over::COMMAND),
            "SessionStart did not write the env file"
        );
        let reply = ask(call("PostToolUse"))?;
        probe::expect_shortened(reply["hookSpecificOutput"]["updatedToolOutput"]["stdout"].as_str())
    }

    fn standing_prompt(&self, environment: &Environment) -> Option<StandingPrompt> {
        Some(standing_prompt::describe(environment))
    }
}

/// Our entry in an object whose keys are the names of plugins.
fn our_plugin(plugins: &Value) -> Option<&Value> {
    let (_, entry) =
        plugins.as_object()?.iter().rfind(|(name, _)| name.starts_with(PLUGIN_PREFIX))?;
    Some(entry)
}

/// The folder that the session was started in. Only hooks are told it.
fn project_folder(environment: &Environment) -> Option<PathBuf> {
    environment.variable("CLAUDE_PROJECT_DIR").map(PathBuf::from).or(environment.folder.clone())
}
