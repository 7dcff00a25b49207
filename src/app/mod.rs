//! What one process shares among all its calls, and the entry point that they all use.

mod run;
mod show;

use std::fmt::Display;
use std::io::{self, Read, Write};
use std::path::PathBuf;

use anyhow::Context as _;

pub use self::show::bounded;
use crate::compress::engine::Job;
use crate::compress::processors::Registry;
use crate::compress::route::Plan;
use crate::config::{Environment, Layers, Settings, excerpt, processor_files};
use crate::pipeline::{Caller, Pipeline, Shortened};
use crate::store::session::Session;
use crate::store::{Origin, Run, Store};

/// A broken settings file must not flood every command's output, so only this many of its
/// problems are told.
const PROBLEMS_TOLD: usize = 5;

/// The environment, the settings, the processors and the store: everything that is the same for
/// every call that this process serves.
///
/// It is `Send + Sync` and no call changes it, so a server shares one among its threads. Whatever
/// belongs to one call is in a [`Caller`]. [`Self::shorten`] is the way from a line, its bytes and
/// its status to the text that an agent gets.
pub struct App {
    pub environment: Environment,
    /// The settings as they were written, with their sources and their problems.
    pub layers: Layers,
    pub settings: Settings,
    pub registry: Registry,
    store: Option<Store>,
}

/// Whose call this is, in the host's own ids.
#[derive(Clone, Copy, Default)]
pub struct Agent<'a> {
    pub session: Option<&'a str>,
    /// This is `None` for the session's main agent.
    pub subagent: Option<&'a str>,
    /// The host tells us of every compaction, so what the agent saw before is still in its context.
    pub is_tracked: bool,
}

impl App {
    /// Reads the settings and the user's processor files. It opens no database, and cannot fail:
    /// what is wrong with a file is kept in [`Self::layers`].
    pub fn load(environment: Environment) -> Self {
        let (mut settings, mut layers) = Settings::load(&environment);
        // Such a terminal cannot redraw a line.
        settings.status_line &= environment.text("TERM") != Some("dumb");
        let registry = load_processors(&environment, &settings, &mut layers);
        let store = settings.state_folder.clone().map(|root| Store::new(root, settings.retention));
        if store.is_none() {
            log::debug!("there is no state folder, so nothing will be cut");
        }
        if !layers.problems.is_empty() {
            log::warn!(
                "problems in the settings: {}; `ts config` lists them",
                layers.problems.len()
            );
        }
        Self { environment, layers, settings, registry, store }
    }

    /// Keeps state in `folder` instead. A host's sandbox may forbid the usual one.
    pub fn with_state_in(mut self, folder: PathBuf) -> Self {
        let usual = self.settings.state_folder.replace(folder.clone());
        self.store = Some(Store::new(folder, self.settings.retention).reading_also(usual));
        self
    }

    /// Shortens the `output` of `line`, which has ended, and stores and records it.
    ///
    /// It fails only if `output` cannot be read. A caller that has the output piece by piece, or
    /// needs the plan for more, takes the same path through [`Self::pipeline`].
    pub fn shorten(
        &self,
        caller: &Caller,
        line: &str,
        output: impl Read,
        exit_code: Option<i32>,
    ) -> io::Result<Shortened> {
        self.pipeline(caller, &self.plan(line)).shorten(output, exit_code)
    }

    /// Decides which processor takes which command of `line`, and learns the values to mask.
    pub fn plan(&self, line: &str) -> Plan<'_> {
        self.plan_after("", line)
    }

    /// The same for a line that comes after `script`, which may export secrets.
    pub fn plan_after(&self, script: &str, line: &str) -> Plan<'_> {
        let plan = Plan::for_line(line, &self.registry).after(script, &self.registry);
        plan.with_variables(line, self.environment.texts())
    }

    /// The same for a program and its arguments, which no shell will read.
    pub fn plan_for_argv(&self, argv: Vec<String>) -> Plan<'_> {
        let line = argv.join(" ");
        Plan::for_argv(argv, &self.registry).with_variables(&line, self.environment.texts())
    }

    /// Puts the settings, the plan and the caller together.
    pub fn pipeline<'a>(&'a self, caller: &'a Caller, plan: &'a Plan<'a>) -> Pipeline<'a> {
        // A preview says what shortening would do, so it works while `ts` is turned off.
        let left_alone = if caller.is_preview { plan.left_alone } else { self.left_alone(plan) };
        let is_on = left_alone.is_none();
        let has_broken_processor = !self.broken_processors(plan).is_empty();
        match left_alone {
            Some(reason) => log::debug!("the line is left alone: {reason}"),
            None if has_broken_processor => {
                log::warn!("a user's processor for this line is broken")
            }
            None => plan.log(),
        }
        let job = Job {
            mask_secrets: self.settings.mask_secrets && (is_on || caller.is_preview),
            ..Job::new(&self.registry, plan, self.settings.limits)
        };
        let is_wanted = (self.settings.shorten.value || caller.is_preview) && !caller.reads_live;
        let memory = &self.settings.memory;
        let pipeline = Pipeline {
            job,
            caller,
            store: if caller.is_preview { None } else { self.store.as_ref() },
            may_shorten: is_on && is_wanted && !has_broken_processor,
            fixes_go_to: if memory.records_fixes { memory.state_folder.as_deref() } else { None },
        };
        if is_on || caller.is_preview { pipeline } else { pipeline.masking_only() }
    }

    /// The caller of a command that no host's hook announced. `TOKEN_SAVER_SESSION` may name it.
    pub fn caller(&self) -> Caller {
        let session = self.environment.session();
        self.caller_for(Agent { session: session.as_deref(), subagent: None, is_tracked: true })
    }

    /// The caller that `agent` is. The host adds its name and its limits.
    pub fn caller_for(&self, agent: Agent) -> Caller {
        let name = agent.session.map(|session| match agent.subagent {
            Some(subagent) => format!("{session}/{subagent}"),
            None => session.to_owned(),
        });
        let mut caller = Caller {
            origin: Origin { session: name, folder: self.environment.folder.clone() },
            ..Caller::default()
        };
        if agent.is_tracked && self.settings.delta {
            let session = agent.session.and_then(|id| self.session(id));
            caller.context = session.map(|session| session.context(agent.subagent));
        }
        caller
    }

    /// What is remembered of a host's session. It is `None` when there is no state folder.
    pub fn session(&self, id: &str) -> Option<Session> {
        self.settings.state_folder.as_deref().map(|state| Session::new(state, id))
    }

    pub fn store(&self) -> anyhow::Result<&Store> {
        self.store.as_ref().context("there is no state folder: set HOME or TOKEN_SAVER_STATE_DIR")
    }

    /// Adds a row to the ledger, if there is one.
    pub fn record(&self, run: &Run) {
        if let Some(store) = &self.store {
            store.record(run);
        }
    }

    /// Why `ts` keeps out of this line, if it does.
    pub fn left_alone(&self, plan: &Plan) -> Option<&'static str> {
        if self.settings.enabled {
            plan.left_alone
        } else {
            Some("ts is turned off by the setting `enabled`")
        }
    }

    /// The faults of the user's processors that this line may need. Its output then stays whole.
    pub fn broken_processors(&self, plan: &Plan) -> Vec<String> {
        let programs: Vec<&str> = plan.steps.iter().map(|step| step.command.program()).collect();
        self.registry.faults_concerning(&programs)
    }

    /// Says on stderr what is wrong with the settings.
    pub fn tell_problems(&self) {
        for problem in self.layers.problems.iter().take(PROBLEMS_TOLD) {
            warn(problem);
        }
        if self.layers.problems.len() > PROBLEMS_TOLD {
            warn("`ts config` lists more problems");
        }
    }

    /// Says on stderr what is wrong with the settings, and with the processors of this line.
    pub fn tell_problems_of(&self, plan: &Plan) {
        self.tell_problems();
        for fault in self.broken_processors(plan) {
            warn(format_args!("{fault}; the output is left whole"));
        }
    }
}

fn load_processors(
    environment: &Environment,
    settings: &Settings,
    layers: &mut Layers,
) -> Registry {
    let mut registry = Registry::built_in();
    for file in processor_files::load(environment, layers) {
        registry.add(file);
    }
    for name in &settings.disabled_processors.value {
        if let Err(why) = registry.disable(name) {
            let source = &settings.disabled_processors.source;
            let name = excerpt(name);
            let problem = format!("{source}: `disabled_processors` names `{name}`, but {why}");
            layers.problems.push(problem);
        }
    }
    registry
}

/// Prints a message of our own on stderr. Unlike `eprintln!`, it does not panic when stderr is gone.
pub fn warn(message: impl Display) {
    _ = writeln!(io::stderr(), "ts: {message}");
}

#[cfg(test)]
mod tests;
