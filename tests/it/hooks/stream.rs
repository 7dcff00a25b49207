//! `ts hook-stream`, and which hooks the mod is told that it may take the place of.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::{Value, json};

use super::{SECRET, ask, payload, reply};
use crate::support::{Home, TS, feed, text, wait};

fn showing_a_secret(home: &Home) -> Value {
    let mut call = payload("claude/post-tool-use");
    call["cwd"] = json!(home.path());
    call["tool_response"]["stdout"] = format!("token {SECRET}").into();
    call
}

#[test]
fn every_line_gets_one_line_whatever_it_holds() {
    let home = Home::new();
    let call = showing_a_secret(&home);
    let mut input = format!("\n[1]\n{{\"a\":\n\u{FEFF}{call}\r\n").into_bytes();
    input.extend(b"\xff\n");
    input.extend(call.to_string().bytes());
    let output = feed(&mut home.ts(&["hook-stream", "claude"]), &input);
    assert_eq!((output.status.code(), text(&output.stderr).as_str()), (Some(0), ""));
    let masked = ask(&home, "claude", &call).unwrap().to_string();
    assert!(masked.contains("[masked") && !masked.contains(SECRET));
    assert_eq!(
        Vec::from_iter(text(&output.stdout).lines()),
        ["{}", "{}", "{}", &masked, "{}", &masked]
    );
}

#[test]
fn a_result_that_was_cut_inside_an_emoji_is_masked_all_the_same() {
    let home = Home::new();
    let cut =
        showing_a_secret(&home).to_string().replace("token ", r"\\ud83d \ud83d\ude00 \ud83d ");
    let reply = reply(&mut home.ts(&["hook", "claude"]), cut.as_bytes()).unwrap();
    let shown = reply["hookSpecificOutput"]["updatedToolOutput"]["stdout"].as_str().unwrap();
    assert!(shown.starts_with("\\ud83d 😀 \u{FFFD} ") && !shown.contains(SECRET), "{shown}");
}

#[test]
fn it_follows_the_settings_and_ends_when_its_binary_is_gone() {
    let home = Home::new();
    let link = home.path().join("ts");
    std::os::unix::fs::symlink(TS, &link).unwrap();
    let mut command = home.command(link.to_str().unwrap());
    command.args(["hook-stream", "claude"]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let mut replies = BufReader::new(child.stdout.take().unwrap()).lines();
    let mut stdin = child.stdin.take().unwrap();
    let mut exchange = |id: &str| {
        let mut call = showing_a_secret(&home);
        call["tool_use_id"] = id.into();
        writeln!(stdin, "{call}").unwrap();
        replies.next().map(Result::unwrap)
    };
    assert!(exchange("first").unwrap().contains("[masked"));
    home.write(".config/token-saver/config.toml", "enabled = false");
    assert_eq!(exchange("second").as_deref(), Some("{}"));
    std::fs::remove_file(link).unwrap();
    assert_eq!(exchange("third"), None);
    assert!(wait(&mut child).success());
}

#[test]
fn only_hooks_that_stand_as_they_were_installed_are_taken() {
    let home = Home::new();
    let installed = |mode| {
        assert!(home.run(&["setup", "--host", "claude", "--mode", mode]).status.success());
        serde_json::from_str::<Value>(&home.read(".claude/settings.json")).unwrap()["hooks"].take()
    };
    let taken = |hooks: &Value| {
        let event = json!({ "hook": "mod.hooks", "session_id": "s", "hooks": hooks });
        ask(&home, "claude", &event).map(|mut reply| reply["hooks"].take())
    };
    assert_eq!(taken(&installed("rewrite")), None);

    let mut hooks = installed("auto");
    let theirs = json!({ "type": "command", "command": "audit hook claude" });
    let group = json!({ "matcher": "Bash|Read", "hooks": [theirs] });
    hooks["PreToolUse"].as_array_mut().unwrap().insert(0, group);
    let mut expected = hooks.clone();
    expected["PreToolUse"][1]["matcher"] = "Read".into();
    expected["PostToolUse"][0]["matcher"] = "^(?!Bash$)".into();
    expected["PostToolUseFailure"] = json!([]);
    assert_eq!(taken(&hooks), Some(expected));

    let ours = &hooks["PostToolUse"][0]["hooks"][0];
    let conditional = json!({ "type": "command", "command": ours["command"], "if": "Bash(git *)" });
    for (place, edited) in [
        ("/PostToolUse/0/matcher", json!("Grep")),
        ("/PostToolUse/0/hooks", json!([ours, theirs])),
        ("/PostToolUse/0/hooks/0", conditional),
        ("/PostToolUse/0/hooks/0/command", json!("/elsewhere/ts hook claude")),
        ("/PostToolUseFailure", json!([])),
        ("/PreToolUse", json!("nonsense")),
        ("", json!(null)),
    ] {
        let mut hooks = hooks.clone();
        *hooks.pointer_mut(place).unwrap() = edited;
        assert_eq!(taken(&hooks), None, "{place}");
    }
}
