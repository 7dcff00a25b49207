//! A stand-in for Claude Code: its hooks, the script that it gives the shell, and its output file.

use std::cell::Cell;
use std::fs::{self, OpenOptions};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

use serde_json::{Value, json};

use super::{payload, reply};
use crate::support::{Home, TS, text};

pub struct Claude {
    pub home: Home,
    pub binary: PathBuf,
    pub agent: Cell<Option<&'static str>>,
    shell: &'static str,
    calls: Cell<usize>,
}

/// One use of the Bash tool.
pub struct Call {
    pub fields: Value,
    pub output: PathBuf,
}

impl Call {
    pub fn read(&self) -> String {
        text(&fs::read(&self.output).unwrap())
    }
}

impl Claude {
    pub fn start(shell: &'static str) -> Self {
        let (agent, calls) = Default::default();
        let claude = Self { home: Home::new(), binary: TS.into(), agent, shell, calls };
        fs::create_dir_all(claude.scratch().join("tasks")).unwrap();
        claude.home.write(".claude/projects/app/session.jsonl", "");
        claude.home.write("snapshot.sh", "");
        claude
            .home
            .program("cargo", r#"cat ~/cargo.out; ! grep -q FAILED ~/cargo.out || exit 101"#);
        assert_eq!(claude.hook("session-start-startup", json!({})), None);
        claude
    }

    pub fn scratch(&self) -> PathBuf {
        let root = self.home.path().canonicalize().unwrap();
        root.join(format!("tmp/claude-{}/app/session", nix::unistd::getuid()))
    }

    pub fn cargo_prints(&self, output: &str) {
        self.home.write("cargo.out", output);
    }

    /// A captured payload, moved into this session and with `fields` replaced.
    pub fn payload(&self, captured: &str, fields: Value) -> Value {
        let mut payload = payload(&format!("claude/{captured}"));
        payload["session_id"] = "session".into();
        payload["cwd"] = json!(self.home.path());
        payload["transcript_path"] =
            json!(self.home.path().join(".claude/projects/app/session.jsonl"));
        if let Some(agent) = self.agent.get() {
            payload["agent_id"] = agent.into();
        }
        payload.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        payload
    }

    pub fn hook(&self, captured: &str, fields: Value) -> Option<Value> {
        let payload = self.payload(captured, fields);
        let mut hook = self.command(self.binary.to_str().unwrap());
        hook.args(["hook", "claude"]).env("CLAUDE_ENV_FILE", self.home.path().join("env.sh"));
        let reply = reply(&mut hook, payload.to_string().as_bytes())?["hookSpecificOutput"].take();
        assert_eq!(reply["hookEventName"], payload["hook_event_name"]);
        Some(reply)
    }

    /// A call for which no hook has fired, like the user's own `!` command.
    pub fn unannounced(&self, input: Value) -> Call {
        let id = self.calls.replace(self.calls.get() + 1);
        Call {
            fields: json!({ "tool_use_id": format!("toolu_{id}"), "tool_input": input }),
            output: self.scratch().join(format!("tasks/b{id}.output")),
        }
    }

    pub fn announce(&self, input: Value) -> Call {
        let call = self.unannounced(input);
        assert_eq!(self.hook("pre-tool-use", call.fields.clone()), None, "it gives no verdict");
        call
    }

    pub fn script(&self, call: &Call) -> String {
        let line = call.fields["tool_input"]["command"].as_str().unwrap();
        let word = if line.chars().all(char::is_alphanumeric) {
            line.to_owned()
        } else {
            format!("'{}'", line.replace('\'', r#"'"'"'"#))
        };
        let stdin = if line.contains("<<") { "" } else { " < /dev/null" };
        format!(
            "source ~/snapshot.sh 2>/dev/null || true && {}\n: && {{ 'eval' ':' 2>/dev/null || :; }} \
             && eval {word}{stdin} && pwd -P >| {}/cwd",
            self.home.read("env.sh").trim_end(),
            self.home.path().display()
        )
    }

    pub fn shell_for(&self, call: &Call) -> Command {
        self.shell_with(&self.script(call), &call.output)
    }

    pub fn shell_with(&self, script: &str, output: &Path) -> Command {
        let file = OpenOptions::new().create(true).append(true).open(output).unwrap();
        let mut shell = self.command(self.shell);
        shell.args(["-c", script]).process_group(0).stdout(file.try_clone().unwrap()).stderr(file);
        shell
    }

    /// What the model reads, if the output is too short for the host to cut.
    pub fn finish(&self, call: &Call, status: ExitStatus) -> String {
        let (output, mut fields) = (call.read(), call.fields.clone());
        if !status.success() {
            assert_eq!(self.hook("post-tool-use-failure", fields), None);
            return output;
        }
        fields["tool_response"] = payload("claude/post-tool-use")["tool_response"].take();
        fields["tool_response"]["stdout"] = output.trim_end().into();
        let reply = self.hook("post-tool-use", fields);
        reply.map_or(output, |reply| reply["updatedToolOutput"]["stdout"].as_str().unwrap().into())
    }

    pub fn moved_to_background(&self, call: &Call) {
        assert_eq!(self.hook("post-tool-use-timed-out", call.fields.clone()), None);
    }

    pub fn bash(&self, line: &str) -> (String, Option<i32>) {
        let call = self.announce(json!({ "command": line }));
        let status = self.shell_for(&call).status().unwrap();
        (self.finish(&call, status), status.code())
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = self.home.command(program);
        let tmp = self.scratch().ancestors().nth(3).unwrap().to_owned();
        command.env("TMPDIR", tmp).env("CLAUDE_CODE_SESSION_ID", "session");
        command
    }
}
