//! `ts hook`, fed the payloads in tests/payloads. Those are captures of the real hosts with only
//! their paths changed; scripts/hosts runs the hosts themselves.

mod after_tool;
mod bad_input;
mod bypass;
mod claude;
mod codex;
mod cursor;
mod fallback;
mod in_place;
mod left_raw;
mod memory;
mod plugins;
mod stream;

use std::process::Command;

use serde_json::Value;

use crate::support::{Home, feed, repository, text};

const SHELLS: [&str; 2] = ["bash", "zsh"];
const SECRET: &str = concat!("ghp_", "0123456789abcdefghijABCDEFGHIJ012345");

fn payload(name: &str) -> Value {
    let path = repository().join(format!("tests/payloads/{name}.json"));
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

/// `None` is no opinion.
fn reply(hook: &mut Command, input: &[u8]) -> Option<Value> {
    let output = feed(hook, input);
    assert_eq!((output.status.code(), text(&output.stderr).as_str()), (Some(0), ""));
    (!output.stdout.is_empty()).then(|| serde_json::from_slice(&output.stdout).unwrap())
}

fn ask(home: &Home, host: &str, payload: &Value) -> Option<Value> {
    reply(&mut home.ts(&["hook", host]), payload.to_string().as_bytes())
}

/// Output of `cargo test` in which one test fails after all the others have passed.
fn failing_run(passes: usize) -> String {
    let lines: String = (0..passes).map(|n| format!("test suite::case_{n} ... ok\n")).collect();
    format!(
        "running {} tests\n{lines}test suite::rounds ... FAILED\n\nfailures:\n\n\
         ---- suite::rounds stdout ----\n\nthread 'suite::rounds' panicked at src/money.rs:7:5:\n\
         {CAUSE}\n\n\nfailures:\n    suite::rounds\n\n\
         test result: FAILED. {passes} passed; 1 failed; 0 ignored; 0 measured\n",
        passes + 1
    )
}

const CAUSE: &str = "a cent went missing";

/// The copy that the footer names.
#[track_caller]
fn copy_path(shown: &str) -> &str {
    let footer = shown.lines().rfind(|line| line.starts_with("[ts] ")).expect(shown);
    &footer[footer.find(" /").expect(footer) + 1..]
}

/// The kind of each row in the ledger.
fn booked(home: &Home) -> Vec<String> {
    let ledger = rusqlite::Connection::open(home.state().join("ledger.sqlite")).unwrap();
    let mut rows = ledger.prepare("SELECT kind FROM runs ORDER BY id").unwrap();
    rows.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
}
