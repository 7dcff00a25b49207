//! Who in a Claude Code session is calling, and how much the host will show them.

use std::ops::RangeInclusive;

use super::{NAME, rules};
use crate::app::{Agent, App};
use crate::pipeline::{Caller, Cutoff, Cutoffs};
use crate::store::session::{Call, Session};
use crate::store::{Event, Run};

/// The host gives each command the id of its session in this variable.
pub const SESSION_VARIABLE: &str = "CLAUDE_CODE_SESSION_ID";
/// The host shows a success of up to this many characters whole, unless the user has set a limit.
const MOST_SHOWN: usize = 30_000;
/// The host keeps the user's limit within this.
const LIMITS: RangeInclusive<usize> = 4_000..=128_000;
const PREVIEW: usize = 2_200;
const MOST_OF_A_FAILURE: usize = 10_000;
/// A failure's text starts with a line for its status.
const STATUS_LINE: usize = 50;

/// A call that PreToolUse announced, as the process that runs it finds it.
pub struct Announced {
    pub session: Session,
    pub call: Call,
    pub caller: Caller,
}

impl Announced {
    /// Finds the call for `line`, if this process was started for one. The session is the one
    /// that the environment names, or else `other_session`.
    pub fn find(app: &App, line: &str, other_session: Option<&str>) -> Option<Self> {
        let own = app.environment.text(SESSION_VARIABLE);
        let (session, call) = own.into_iter().chain(other_session).find_map(|id| {
            let session = app.session(id)?;
            session.pending(line).map(|call| (session, call))
        })?;
        // In the sandbox the memory cannot be kept up to date.
        let is_tracked = !call.is_ambiguous && session.is_writable();
        let agent =
            Agent { session: Some(&session.id), subagent: call.agent.as_deref(), is_tracked };
        let caller = caller_for(app, agent, call.most_shown);
        Some(Self { session, call, caller })
    }
}

/// A long success is shown as a preview. A long failure is cut to its start and a later part.
pub fn caller_for(app: &App, agent: Agent, most_shown: Option<usize>) -> Caller {
    let most = most_shown.unwrap_or(MOST_SHOWN);
    let of_failure = most.min(MOST_OF_A_FAILURE).saturating_sub(STATUS_LINE);
    let cutoffs = Cutoffs {
        on_success: Some(Cutoff { most, shown: PREVIEW.min(most) }),
        on_failure: Some(Cutoff { most: of_failure, shown: of_failure }),
    };
    Caller { host: Some(NAME), cutoffs, ..app.caller_for(agent) }
}

/// The limit that the user has set on the output of a command.
pub fn most_shown(app: &App) -> Option<usize> {
    let from_variable = || app.environment.text("BASH_MAX_OUTPUT_LENGTH")?.parse().ok();
    rules::output_limit(&app.environment)
        .map(|limit| limit.clamp(*LIMITS.start(), *LIMITS.end()))
        .or_else(|| from_variable().filter(|limit| (1..MOST_SHOWN).contains(limit)))
}

/// A row of the ledger for something that is no command. The sizes are still to be filled in.
pub fn row(caller: &Caller, event: Event, processor: &str) -> Run {
    Run {
        event,
        host: Some(NAME.into()),
        origin: caller.origin.clone(),
        processor: processor.into(),
        ..Run::default()
    }
}

/// A command that is run again after any other call is no rerun for its own sake.
pub fn note_other_call(caller: &Caller) {
    if let Some(context) = &caller.context {
        context.note_call("");
    }
}
