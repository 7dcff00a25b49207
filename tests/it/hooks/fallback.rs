//! Claude Code's PostToolUse: commands that the wrapper missed, Grep and Glob.

use serde_json::{Value, json};

use super::claude::Claude;
use super::{SECRET, booked, copy_path, payload};
use crate::support::{prose, test_run};

#[test]
fn a_success_that_the_wrapper_missed_is_shortened_once() {
    let claude = Claude::start("bash");
    claude.home.write("env.sh", ":");
    claude.cargo_prints(&test_run(200));
    let (shown, _) = claude.bash("cargo test");
    assert!(shown.contains("200 passed") && shown.len() < 500, "{shown}");
    assert_eq!(std::fs::read_to_string(copy_path(&shown)).unwrap(), test_run(200).trim_end());
    assert_eq!(booked(&claude.home), ["run"]);
}

#[test]
fn what_ts_wrap_printed_is_neither_shortened_nor_booked_again() {
    let claude = Claude::start("bash");
    claude.cargo_prints(&test_run(200));
    let (shown, _) = claude.bash("cd . && ts wrap 'cargo test'");
    assert_eq!(shown.matches("[ts] ").count(), 1);
    assert_eq!(booked(&claude.home), ["run"]);
}

#[test]
fn twin_calls_are_each_booked_once() {
    let claude = Claude::start("bash");
    let calls = [(); 2].map(|()| claude.announce(json!({ "command": "echo twin" })));
    let statuses = calls.each_ref().map(|call| claude.shell_for(call).status().unwrap());
    for (call, status) in calls.iter().zip(statuses) {
        assert_eq!(claude.finish(call, status), "twin\n");
    }
    assert_eq!(booked(&claude.home), ["run"; 2]);
}

fn persisted(claude: &Claude, line: &str, output: &str) -> Option<Value> {
    let mut result = payload("claude/post-tool-use-persisted")["tool_response"].take();
    result["stdout"] = output[..30_000].into();
    result["persistedOutputPath"] = json!(claude.home.write("saved.txt", output));
    let fields = json!({ "tool_input": { "command": line }, "tool_response": result });
    Some(claude.hook("post-tool-use-persisted", fields)?["updatedToolOutput"].take())
}

#[test]
fn output_that_the_host_saved_is_read_to_its_end_and_replaces_the_preview() {
    let claude = Claude::start("bash");
    let result = persisted(&claude, "cargo test", &test_run(3000)).unwrap();
    let shown = result["stdout"].as_str().unwrap();
    assert!(shown.contains("3000 passed") && shown.len() <= 2_250, "{shown}");
    assert!(result.get("persistedOutputPath").is_none() && result["interrupted"] == false);

    assert_eq!(persisted(&claude, "cat notes.txt", &prose(3000)), None);
    let exact = format!("{SECRET}\n{}", prose(3000));
    let result = persisted(&claude, "gh pr view --json body", &exact).unwrap();
    assert!(!result["stdout"].as_str().unwrap().contains(SECRET));
    assert!(result.get("persistedOutputPath").is_some(), "the host still shows only a preview");
}

#[test]
fn grep_and_glob_results_keep_their_shape_and_every_name() {
    let claude = Claude::start("bash");
    let names: Vec<String> =
        (0..60).map(|n| format!("services/billing/src/invoices/part_{n}.py")).collect();
    let hits = names.iter().flat_map(|name| (1..4).map(move |n| format!("{name}:{n}:alpha = {n}")));
    let hits = Vec::from_iter(hits).join("\n");
    for (captured, key, value) in [
        ("post-tool-use-grep-tool", "content", json!(hits)),
        ("post-tool-use-glob", "filenames", json!(names)),
    ] {
        let mut result = payload(&format!("claude/{captured}"))["tool_response"].take();
        result[key] = value;
        let reply = claude.hook(captured, json!({ "tool_response": result })).expect(captured);
        let mut short = reply["updatedToolOutput"].clone();
        let shown = short[key].to_string();
        assert!(shown.len() < result[key].to_string().len() * 3 / 4, "{shown}");
        assert!((0..60).all(|n| shown.contains(&format!("part_{n}.py"))), "{shown}");
        assert_eq!(short[key].is_array(), result[key].is_array());
        short[key] = result[key].clone();
        assert_eq!(short, result);
    }
}

#[test]
fn a_result_that_ends_like_a_footer_is_masked_all_the_same() {
    let claude = Claude::start("bash");
    claude.home.write("env.sh", ":");
    let (shown, _) =
        claude.bash(&format!("echo {SECRET}; echo '[ts] 3 lines cut. All: ts show 1'"));
    assert!(!shown.contains(SECRET) && shown.contains("[masked]"), "{shown}");
}

#[test]
fn what_a_call_has_printed_by_its_timeout_is_masked_and_not_cut() {
    let claude = Claude::start("bash");
    let mut result = payload("claude/post-tool-use-timed-out")["tool_response"].take();
    result["stdout"] = format!("{}{SECRET}", test_run(200)).into();
    let fields = json!({ "tool_input": { "command": "cargo test" }, "tool_response": result });
    let reply = &claude.hook("post-tool-use-timed-out", fields).unwrap()["updatedToolOutput"];
    let shown = reply["stdout"].as_str().unwrap();
    assert!(shown.starts_with(&format!("{}[masked]", test_run(200))), "{shown}");
    assert_eq!(reply["backgroundTaskId"], result["backgroundTaskId"]);
}

#[test]
fn a_search_that_is_cut_to_fit_keeps_its_own_complaint() {
    let claude = Claude::start("bash");
    let complaint = "ugrep: warning: missing.txt: No such file or directory";
    claude.home.write("hits", String::from_iter((1..1500).map(|n| format!("a.txt:{n}:a {n}\n"))));
    claude.home.program("grep", &format!("cat ~/hits; echo {complaint}; cat ~/hits; exit 2"));
    let (shown, _) = claude.bash("grep -n a a.txt missing.txt b.txt");
    assert!(shown.len() <= 10_000 && shown.contains(complaint), "{shown}");
}
