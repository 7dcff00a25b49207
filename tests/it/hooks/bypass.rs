//! Bash calls that the mod's process shortens afterwards, with no hand-over.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Stdio};
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use super::claude::{Call, Claude};
use super::{CAUSE, SECRET, SHELLS, booked, copy_path, failing_run, payload, reply};
use crate::support::{TS, eventually, prose, test_run};

/// Only a line that was handed over finds this variable set.
const HOW: &str = "echo ${__ts_inner:+handed over}";
/// It has no shape that would give it away.
const PASSWORD: &str = "Zx81kQpL3vN7wTy2";

/// A stand-in for the mod, with its one `ts hook-stream`.
struct Mod<'c> {
    claude: &'c Claude,
    process: Child,
    replies: Lines<BufReader<ChildStdout>>,
    /// Unless the last reply said this, the mod holds a command back until it is announced.
    is_bypassed: bool,
}

impl<'c> Mod<'c> {
    fn load(claude: &'c Claude) -> Self {
        let mut stream = claude.command(TS);
        stream.args(["hook-stream", "claude"]).stdin(Stdio::piped()).stdout(Stdio::piped());
        stream.env("TOKEN_SAVER_LOG", claude.home.write("log", ""));
        let mut process = stream.spawn().unwrap();
        let replies = BufReader::new(process.stdout.take().unwrap()).lines();
        Self { claude, process, replies, is_bypassed: false }
    }

    /// Has the turn's first call behind it.
    fn in_mid_turn(claude: &'c Claude) -> Self {
        let mut module = Self::load(claude);
        assert_eq!(module.bash(HOW), "handed over");
        assert!(module.is_bypassed);
        module
    }

    fn send(&mut self, captured: &str, call: &Call, fields: Value) -> Value {
        let mut payload = self.claude.payload(captured, call.fields.clone());
        payload.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        payload["is_from_mod"] = true.into();
        writeln!(self.process.stdin.as_ref().unwrap(), "{payload}").unwrap();
        let reply = self.replies.next().unwrap().unwrap();
        let mut reply: Value = serde_json::from_str(&reply).unwrap();
        self.is_bypassed = reply["is_bypassed"] == true;
        reply["hookSpecificOutput"].take()
    }

    fn announce(&mut self, line: &str) -> Call {
        let call = self.claude.unannounced(json!({ "command": line }));
        assert_eq!(self.send("pre-tool-use", &call, json!({})), Value::Null);
        call
    }

    /// Returns once the call's output file is there and the mod's process has seen it.
    fn start(&mut self, line: &str) -> Call {
        let home = &self.claude.home;
        let held = || home.read("log").matches("is held open").count();
        let before = held();
        let call = self.announce(line);
        fs::write(&call.output, "").unwrap();
        eventually("the file is opened", || held() > before);
        call
    }

    /// Runs the call's shell, removes its file, and returns what the host would show.
    fn run(&self, call: &Call, env: &[(&str, &str)]) -> String {
        let mut shell = self.claude.shell_for(call);
        shell.env("TOKEN_SAVER_LOG", self.claude.home.path().join("log"));
        let status = shell.envs(env.iter().copied()).status().unwrap();
        let output = call.read();
        fs::remove_file(&call.output).unwrap();
        match status.code().unwrap() {
            0 => output.trim().into(),
            code => as_an_error(code, &output),
        }
    }

    /// What the model reads in the place of `shown`.
    fn finish(&mut self, call: &Call, shown: &str) -> String {
        let reply = if shown.starts_with("Exit code ") {
            self.send("post-tool-use-failure", call, json!({ "error": shown }))["updatedError"]
                .take()
        } else {
            let fields = json!({ "tool_response": { "stdout": shown } });
            self.send("post-tool-use", call, fields)["updatedToolOutput"]["stdout"].take()
        };
        reply.as_str().unwrap_or(shown).into()
    }

    fn bash_with(&mut self, line: &str, env: &[(&str, &str)]) -> String {
        let call = self.start(line);
        let shown = self.run(&call, env);
        self.finish(&call, &shown)
    }

    fn bash(&mut self, line: &str) -> String {
        self.bash_with(line, &[])
    }
}

impl Drop for Mod<'_> {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

/// The host shows the two ends of a failure's first 30,000 characters.
fn as_an_error(code: i32, output: &str) -> String {
    let text = format!("Exit code {code}\n{}", output[..output.len().min(30_000)].trim());
    let Some(cut) = text.len().checked_sub(10_000) else { return text };
    let (start, end) = (&text[..5000], &text[5000 + cut..]);
    format!("{start}\n\n... [{cut} characters truncated] ...\n\n{end}")
}

#[test]
fn only_the_first_call_of_a_turn_is_handed_over() {
    for shell in SHELLS {
        let claude = Claude::start(shell);
        let mut module = Mod::in_mid_turn(&claude);
        for event in ["stop", "session-start-resume"] {
            assert_eq!(module.bash(HOW), "");
            claude.hook(event, json!({}));
            assert_eq!(module.bash(HOW), "handed over", "{event}");
        }
        // A hook in the mod's place cannot replace a failure.
        assert_eq!(claude.bash(HOW).0, "handed over\n");
        assert_eq!(claude.bash(HOW).0, "handed over\n");
    }
}

#[test]
fn either_way_gives_the_same_text_and_the_same_original() {
    let long_failure = failing_run(3000);
    for output in [test_run(200), failing_run(200), long_failure, format!("\n {SECRET}\n\n")] {
        let claude = Claude::start("bash");
        claude.home.write(".config/token-saver/config.toml", "delta = false");
        claude.cargo_prints(&output);
        let mut module = Mod::load(&claude);
        let [first, second] = [(); 2].map(|()| module.bash("cargo test"));
        assert_eq!(first, second.trim());
        assert!(second.len() < 700 && !second.contains(SECRET), "{second}");
        assert_eq!(second.contains(CAUSE), output.contains(CAUSE));
        if !output.contains(SECRET) {
            assert_eq!(fs::read_to_string(copy_path(&second)).unwrap(), output);
        }
        assert_eq!(booked(&claude.home), ["run"; 2]);
        assert_eq!(module.bash(HOW), "");
    }
}

#[test]
fn a_shell_with_a_secret_or_a_setting_of_its_own_goes_on_handing_over() {
    for own in [("DB_PASSWORD", PASSWORD), ("TOKEN_SAVER_DELTA", "false")] {
        let claude = Claude::start("bash");
        let mut module = Mod::load(&claude);
        for _ in 0..2 {
            assert_eq!(module.bash_with(HOW, &[own]), "handed over", "{own:?}");
            assert!(!module.is_bypassed);
        }
        module.bash_with(HOW, &[("EDITOR", "vi")]);
        assert_eq!(module.bash(HOW), "");
    }
}

#[test]
fn of_two_runs_that_start_alike_each_gets_its_own_end() {
    let claude = Claude::start("bash");
    claude.home.write(".config/token-saver/config.toml", "delta = false");
    let mut module = Mod::in_mid_turn(&claude);
    let calls = [(); 2].map(|()| module.start("cargo test"));
    let outputs = ["first", "second"].map(|it| failing_run(3000).replace(CAUSE, it));
    for (call, output) in calls.iter().zip(&outputs) {
        fs::write(&call.output, output).unwrap();
    }
    for (call, output) in calls.iter().zip(&outputs).rev() {
        fs::remove_file(&call.output).unwrap();
        let shown = module.finish(call, &as_an_error(101, output));
        assert_eq!(&fs::read_to_string(copy_path(&shown)).unwrap(), output);
    }
}

#[test]
fn an_excerpt_with_no_sure_source_is_only_masked_and_ends_the_bypass() {
    for has_twin in [false, true] {
        let claude = Claude::start("bash");
        let mut module = Mod::in_mid_turn(&claude);
        let output = format!("{SECRET}\n{}", failing_run(3000));
        let call = if has_twin {
            let calls = [(); 2].map(|()| module.start("cargo test"));
            for call in &calls {
                fs::write(&call.output, &output).unwrap();
                fs::remove_file(&call.output).unwrap();
            }
            calls.into_iter().next().unwrap()
        } else {
            module.announce("cargo test")
        };
        let excerpt = as_an_error(101, &output);
        let shown = module.finish(&call, &excerpt);
        assert!(shown.starts_with("Exit code 101\n") && !shown.contains(SECRET), "{shown}");
        assert!(shown.contains(excerpt.split_once(SECRET).unwrap().1), "{shown}");
        claude.hook("stop", json!({}));
        assert_eq!([(); 2].map(|()| module.bash(HOW)), ["handed over"; 2]);
    }
}

#[test]
fn a_long_success_that_stays_long_is_masked_in_the_hosts_file_too() {
    let claude = Claude::start("bash");
    let mut module = Mod::in_mid_turn(&claude);
    let output = format!("{}{SECRET}\n", prose(3000));
    let saved = claude.home.write("saved.txt", &output);
    let mut result = payload("claude/post-tool-use-persisted")["tool_response"].take();
    result["stdout"] = output[..30_000].into();
    result["persistedOutputPath"] = json!(saved);
    let call = module.announce("gh pr view --json body");
    let reply = module.send("post-tool-use", &call, json!({ "tool_response": result }));
    assert_eq!(reply["updatedToolOutput"]["persistedOutputPath"], json!(saved));
    let text = fs::read_to_string(saved).unwrap();
    assert!(text.starts_with(&prose(3000)) && !text.contains(SECRET));
}

#[test]
fn an_error_that_is_not_the_commands_is_left_to_the_host() {
    let claude = Claude::start("bash");
    let mut module = Mod::in_mid_turn(&claude);
    for fields in [
        json!({ "error": format!("Blocked:\n{}", test_run(200)) }),
        json!({ "error": as_an_error(137, &test_run(200)), "is_interrupt": true }),
    ] {
        let call = module.announce("cargo test");
        assert_eq!(module.send("post-tool-use-failure", &call, fields), Value::Null);
    }
    assert_eq!(module.bash(HOW), "");
}

#[test]
fn a_failure_that_was_cut_without_a_word_is_read_to_its_end() {
    let claude = Claude::start("bash");
    claude.home.write(".claude/settings.json", r#"{"bashOutputMaxChars":4000}"#);
    let mut module = Mod::in_mid_turn(&claude);
    claude.cargo_prints(&failing_run(200));
    let call = module.start("cargo test");
    let shown = module.run(&call, &[]);
    assert!(!shown[..4000].contains(CAUSE) && module.finish(&call, &shown[..4000]).contains(CAUSE));
}

#[test]
fn a_start_up_file_that_changes_in_mid_turn_is_heeded() {
    let claude = Claude::start("zsh");
    let mut module = Mod::in_mid_turn(&claude);
    let file = claude.home.write(".zshenv", format!("export DEPLOY_TOKEN={PASSWORD}"));
    let later = SystemTime::now() + Duration::from_secs(2);
    File::options().write(true).open(file).unwrap().set_modified(later).unwrap();
    assert!(module.bash("echo sent $DEPLOY_TOKEN").starts_with("sent [masked]"));
}

#[test]
fn a_secret_that_another_hook_exports_is_masked_either_way() {
    let claude = Claude::start("bash");
    let mut start = claude.command(TS);
    let ours = claude.home.write("session-env/sessionstart-hook-0.sh", "");
    start.args(["hook", "claude"]).env("CLAUDE_ENV_FILE", ours);
    reply(&mut start, claude.payload("session-start-startup", json!({})).to_string().as_bytes());
    let exports = format!("export A=1;export DEPLOY_TOKEN=$'{PASSWORD}';\n");
    claude.home.write("session-env/cwdchanged-hook-0.sh", exports);
    claude.home.program("deploy", &format!("echo sent {PASSWORD}; exit 1"));
    let mut module = Mod::load(&claude);
    for shown in [(); 2].map(|()| module.bash("deploy")) {
        assert!(shown.starts_with("Exit code 1\nsent [masked]"), "{shown}");
    }
    assert_eq!(module.bash(HOW), "");
}
