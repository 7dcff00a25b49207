//! `ts hook`, `ts hook-stream` and `ts host-shell`, the commands that hosts call.
//!
//! A hook always exits 0, and whatever goes wrong it has no opinion.

use std::ffi::OsString;
use std::io::{self, BufRead, Write};
use std::process::ExitCode;

use super::host_names::{self, HostArg};
use super::warn;
use crate::config::Environment;
use crate::hosts::hand_over::{self, Script};
use crate::hosts::hook::{self, HookCall, REWRITE_FLAG};
use crate::hosts::{self, input};
use crate::sys::debug_log::{self, OrLog};

/// These serve only help and completion: the arguments are read without clap.
#[derive(clap::Args)]
pub struct Args {
    /// The host whose payload is on standard input
    #[arg(value_parser = host_names::one_of(hosts::ALL))]
    host: HostArg,
    /// Put `ts wrap` into commands before they run
    #[arg(long)]
    rewrite: bool,
}

/// Returns `None` if this is not a host's call.
pub fn without_clap(environment: &Environment, args: &[OsString]) -> Option<ExitCode> {
    let is_for_help = || args.iter().any(|arg| arg == "--help" || arg == "-h");
    match args {
        // Older start-up files say nothing of a login.
        [command, host, shell, text, login @ ..] if command == hand_over::COMMAND => {
            debug_log::silence_panics();
            let needs_profile = login.iter().any(|word| !word.is_empty());
            let script = Script { shell: shell.clone(), text: text.clone(), needs_profile };
            Some(match host_named(host).and_then(|host| host.shell()) {
                Some(shell) => shell.run(environment.clone(), script),
                None => script.program().replace_us(),
            })
        }
        [command, host] if command == hook::STREAM_COMMAND => {
            answer_each_line(host_named(host)?, environment).or_log("answer a stream of hooks");
            Some(ExitCode::SUCCESS)
        }
        [command, rest @ ..] if command == hook::COMMAND && !is_for_help() => {
            answer(environment, rest);
            Some(ExitCode::SUCCESS)
        }
        _ => None,
    }
}

fn answer(environment: &Environment, args: &[OsString]) {
    let rewrites = args.iter().any(|arg| arg == REWRITE_FLAG);
    let names = Vec::from_iter(args.iter().filter(|arg| *arg != REWRITE_FLAG));
    let host = names.iter().find_map(|name| host_named(name));
    let is_well_formed = host.is_some() && names.len() == 1;
    if !is_well_formed {
        warn("usage: ts hook HOST [--rewrite]; `ts hook --help` lists the hosts");
    }
    // Even after bad usage a host that is named gets its reply, because some take silence as a denial.
    let Some(host) = host else { return };
    debug_log::silence_panics();
    let payload = input::read_payload();
    let answered = match &payload {
        Some(payload) if is_well_formed => debug_log::contain("a hook", || {
            hook::answer(host, environment.clone(), HookCall { payload, rewrites })
        }),
        _ => None,
    };
    if let Some(reply) = answered.unwrap_or_else(|| host.no_opinion(payload.as_ref(), rewrites)) {
        writeln!(io::stdout(), "{reply}").or_log("print the hook's reply");
    }
}

/// Every line gets one line back, `{}` for no opinion. Settings are read again for each tool call.
///
/// It ends with no answer once this binary is replaced or removed, so that an upgrade reaches a
/// session that is under way. The host's script then asks a new process.
fn answer_each_line(host: HostArg, environment: &Environment) -> io::Result<()> {
    debug_log::silence_panics();
    let binary = environment.own_path().ok_or(io::ErrorKind::NotFound)?;
    let version = || binary.metadata().and_then(|file| Ok((file.len(), file.modified()?)));
    let at_start = version()?;
    let mut stream = hook::Stream::new(host, environment);
    for line in io::stdin().lock().split(b'\n') {
        let payload = input::parse(&line?).or_log("read the hook's payload");
        if version()? != at_start {
            break;
        }
        let reply = payload.and_then(|it| debug_log::contain("a hook", || stream.answer(&it))?);
        let reply = reply.unwrap_or_else(|| serde_json::json!({}));
        io::stdout().write_all(format!("{reply}\n").as_bytes())?;
    }
    Ok(())
}

fn host_named(name: &OsString) -> Option<HostArg> {
    hosts::named(name.to_str()?)
}
