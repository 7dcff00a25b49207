//! Runs the host's own script as a child, and then shortens the host's output file in place.
//!
//! The child writes straight to that file, so a timeout or a kill shows what it would without
//! `ts`. Anything unfamiliar is run with `exec`, and `ts` is gone.

use std::fs::File;
use std::io::{self, Read};
use std::mem::ManuallyDrop;
use std::os::fd::AsFd;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use super::caller::{Announced, SESSION_VARIABLE, caller_for, most_shown};
use super::module::bypass;
use super::{env_file, scratch};
use crate::app::{Agent, App};
use crate::compress::route::{Plan, own};
use crate::config::Environment;
use crate::hosts::hand_over::{HostShell, Script};
use crate::hosts::{after, sandbox};
use crate::pipeline::{Caller, Pipeline};
use crate::runner;
use crate::store::{Run, Store};
use crate::sys::debug_log::{self, OrLog};
use crate::sys::{descriptors, files};

const DEFAULT_TIMEOUT_MS: u64 = 120_000;
/// This much of the original is held, to put it back if the new text cannot be written.
const LARGEST_RESTORED: u64 = 16 << 20;
/// A script is searched for the agent's line at no more than this many places.
const MOST_EVALS: usize = 32;

/// Claude Code's shell writes to a file, which the host reads once the command has ended.
pub struct Shell;

impl HostShell for Shell {
    fn run(&self, environment: Environment, mut script: Script) -> ExitCode {
        // A snapshot brings in all that the profile defined, and makes zsh call itself a login shell.
        script.needs_profile &= !script.text.as_encoded_bytes().starts_with(b"source ");
        let recognise = || Task::recognise(environment, script.text.to_str()?);
        let task = debug_log::contain("recognising the call", recognise).flatten();
        let program = script.program();
        // Freeing it piece by piece would only delay the exit.
        let Some(task) = task.map(ManuallyDrop::new) else { return program.replace_us() };
        // The child starts from the top, and prints again whatever a start-up file has printed.
        stdout_file().and_then(|output| files::rewrite(&output, b"")).or_log("empty the output");
        let started = Instant::now();
        runner::run_then(
            &program,
            |is_running| {
                let Announced { session, call, .. } = &task.announced;
                bypass::open_if_safe(session, call, &task.app.environment, &task.scratch);
                let plan = env_file::plan(&task.app, Some(session), &task.line);
                task.app.pipeline(&task.announced.caller, &plan).warm_up(is_running);
                plan
            },
            |plan, exit_code| task.conclude(&plan, exit_code, started.elapsed()),
        )
    }

    fn announced_caller(&self, app: &App, line: &str) -> Option<Caller> {
        let Announced { session, call, caller } = Announced::find(app, line, None)?;
        session.mark_done(line, &call.id);
        Some(Caller { copies: call.scratch, reads_live: call.in_background, ..caller })
    }

    fn caller_here(&self, app: &App) -> Option<Caller> {
        let session = app.environment.text(SESSION_VARIABLE)?;
        Some(caller_for(app, Agent { session: Some(session), ..Agent::default() }, most_shown(app)))
    }
}

/// One of the agent's commands, whose output goes to the host's file at `path`.
struct Task {
    app: App,
    announced: Announced,
    line: String,
    path: PathBuf,
    scratch: PathBuf,
}

impl Task {
    fn recognise(environment: Environment, script: &str) -> Option<Self> {
        let path = descriptors::appended_stdout().unwrap_or_default();
        let Some(scratch) = scratch::of_output_file(&path).map(Path::to_owned) else {
            log::debug!("the output does not go to the host's file for a task");
            return None;
        };
        let app = sandbox::load_app(environment);
        if !app.settings.enabled {
            return None;
        }
        let session = scratch.file_name()?.to_str();
        let find = |line: String| Some((Announced::find(&app, &line, session)?, line));
        let Some((announced, line)) = lines_in(script).find_map(find) else {
            log::debug!("no hook announced this line, so it is the user's own `!` command");
            return None;
        };
        if announced.call.in_background {
            log::debug!("the agent reads a background call as it runs");
            return None;
        }
        Some(Self { app, announced, line, path, scratch })
    }

    fn conclude(&self, plan: &Plan, exit_code: i32, took: Duration) {
        if let Some(reason) = self.why_to_leave(plan, took) {
            log::debug!("the output is left as it is: {reason}");
            return;
        }
        let Announced { session, call, caller } = &self.announced;
        let mut caller = Caller { copies: Some(self.scratch.clone()), ..caller.clone() };
        if exit_code == 1 && takes_exit_1_for_an_answer(plan) {
            caller.cutoffs.on_failure = caller.cutoffs.on_success;
        }
        let pipeline = self.app.pipeline(&caller, plan);
        if session.is_writable() {
            if self.replace_output(pipeline, exit_code).or_log("replace the output").is_some() {
                session.mark_done(&self.line, &call.id);
            }
            return;
        }
        // In the sandbox only the masked copy outlasts this call.
        let folder =
            self.scratch.join(own::COPIES_FOLDER).join(format!("store-{}", scratch::unique_name()));
        let store = Store::new(folder.clone(), self.app.settings.retention).without_ledger();
        let run = self.replace_output(Pipeline { store: Some(&store), ..pipeline }, exit_code);
        std::fs::remove_dir_all(folder).or_else(files::unless_missing).or_log("remove a store");
        if let Some(run) = run.or_log("replace the output") {
            scratch::leave_receipt(&self.scratch, &self.line, &run);
        }
    }

    fn why_to_leave(&self, plan: &Plan, took: Duration) -> Option<&'static str> {
        let Announced { session, call, .. } = &self.announced;
        let usual_timeout = || self.app.environment.text("BASH_DEFAULT_TIMEOUT_MS")?.parse().ok();
        let timeout = call.timeout_ms.or_else(usual_timeout).unwrap_or(DEFAULT_TIMEOUT_MS);
        if took >= Duration::from_millis(timeout) || !session.is_awaited(&self.line, call) {
            Some("the host moved the call to the background, and the model has read part of it")
        } else if plan.starts_a_job {
            Some("a background job may still write to it")
        } else {
            plan.left_alone
        }
    }

    fn replace_output(&self, pipeline: Pipeline, exit_code: i32) -> io::Result<Run> {
        let input = files::open_regular(&self.path)?;
        let output = stdout_file()?;
        if !descriptors::are_one_file(input.as_fd(), output.as_fd())? {
            return Err(io::ErrorKind::NotFound.into());
        }
        let length = input.metadata()?.len();
        after::shorten(pipeline, (&input).take(length), Some(exit_code), |text| {
            overwrite(&input, &output, length, &text, &self.path)
        })
    }
}

fn stdout_file() -> io::Result<File> {
    Ok(io::stdout().as_fd().try_clone_to_owned()?.into())
}

/// The host then shows the output as that of a success.
fn takes_exit_1_for_an_answer(plan: &Plan) -> bool {
    let last = plan.steps.last().map(|step| step.filters.last().unwrap_or(&step.command));
    last.is_some_and(|command| match command.program() {
        "grep" | "egrep" | "fgrep" | "rg" | "find" | "diff" | "test" | "[" => true,
        "git" => command.args().iter().any(|arg| arg == "diff" || arg == "grep"),
        _ => false,
    })
}

/// Puts the original back if the new text cannot be written.
fn overwrite(input: &File, output: &File, length: u64, text: &[u8], path: &Path) -> io::Result<()> {
    // A write fails for lack of room, and then only a longer text can, which a large file never gets.
    let mut start = vec![0; length.min(LARGEST_RESTORED) as usize];
    input.read_exact_at(&mut start, 0)?;
    if path.metadata()?.len() != length {
        return Err(io::Error::other("the file is still growing"));
    }
    files::rewrite(output, text).or_else(|error| {
        files::rewrite(output, &start)?;
        Err(error)
    })
}

/// Gives each line that the script may be running. A script ends `eval LINE [< /dev/null] && pwd -P >| FILE`.
fn lines_in(script: &str) -> impl Iterator<Item = String> {
    let body = script.rsplit_once(" && pwd -P >| ").map_or("", |(body, _)| body);
    let body = body.strip_suffix(" < /dev/null").unwrap_or(body);
    body.match_indices("eval ")
        .take(MOST_EVALS)
        .filter_map(|(at, eval)| {
            <[String; 1]>::try_from(shell_words::split(&body[at + eval.len()..]).ok()?).ok()
        })
        .flatten()
}
