//! Turns a command line into a plan: which processor takes which command's output, and how.

mod filters;
pub mod own;
mod step;

pub use step::{Kind, Step};

use std::sync::Arc;

use crate::compress::processors::{GENERIC, Output, Registry};
use crate::shell::{self, Command, InnerCommand, Pipeline};
use crate::text::mask::{Masking, Secrets};
use crate::text::shape;

/// How many `bash -c` and the like may be inside each other.
const DEEPEST_SCRIPT: usize = 8;

/// What will be done with the output of one command line, worked out before it runs.
///
/// A plan only reads the line and never changes it. Whatever it cannot read with confidence becomes a
/// step whose output stays exact.
#[derive(Default)]
pub struct Plan<'r> {
    /// There is one step for each pipeline, in the order in which they run.
    pub steps: Vec<Step<'r>>,
    /// Why `ts` keeps out of this line altogether.
    pub left_alone: Option<&'static str>,
    /// Something may go on writing after the line has ended.
    pub starts_a_job: bool,
    /// All the maskers of the run share these.
    pub secrets: Arc<Secrets>,
    /// These are the `NAME=value` words of the line.
    assignments: Vec<String>,
}

impl<'r> Plan<'r> {
    pub fn for_line(line: &str, registry: &'r Registry) -> Self {
        let mut plan = Self::default();
        plan.add_line(line, &[], registry, 0);
        plan.settle()
    }

    pub fn for_argv(argv: Vec<String>, registry: &'r Registry) -> Self {
        let mut plan = Self::default();
        plan.add_pipeline(Pipeline::of(Command::from_argv(argv)), registry, 0);
        plan.settle()
    }

    /// The steps that print more than an error or a fixed text.
    pub fn printing_steps(&self) -> impl Iterator<Item = &Step<'r>> {
        self.steps.iter().filter(|step| match &step.kind {
            Kind::Echo { whole, .. } => !whole,
            _ => !step.is(Output::Silent),
        })
    }

    /// Takes the variables that `script` sets, which the shell runs first, for the line's own.
    pub fn after(mut self, script: &str, registry: &'r Registry) -> Self {
        if !script.trim().is_empty() {
            self.assignments.append(&mut Self::for_line(script, registry).assignments);
        }
        self
    }

    /// Learns the secrets among the command's variables: `environment`, and those that the line sets
    /// or gives as flags.
    /// `line` is searched for the variables that it asks for by name.
    pub fn with_variables<'v>(
        mut self,
        line: &str,
        environment: impl Iterator<Item = (&'v str, &'v str)>,
    ) -> Self {
        let mut secrets = Secrets::default();
        for (name, value) in self.assignments.iter().filter_map(|word| word.split_once('=')) {
            if !value.contains(shell::EXPANSION) {
                secrets.learn(name, value, || asks_for(line, name));
            }
        }
        for pair in self.steps.iter().flat_map(|step| step.command.argv.windows(2)) {
            let attached = pair[1].split_once('=').filter(|(flag, _)| flag.starts_with("--"));
            let (flag, value) = attached.unwrap_or((&pair[0], &pair[1]));
            // A plain `--secret` is given the name of one.
            if let Some(name) = flag.strip_prefix("--").filter(|name| *name != "secret")
                && !value.contains(shell::EXPANSION)
                && !value.starts_with('-')
            {
                secrets.learn(name, value, || false);
            }
        }
        for (name, value) in environment {
            secrets.learn(name, value, || asks_for(line, name));
        }
        self.secrets = Arc::new(secrets);
        self
    }

    /// How the whole output is masked. In a chain there is no telling which lines are whose, so a
    /// file's text in it keeps every line from being masked by name.
    pub fn masking(&self) -> Masking {
        let levels = || self.printing_steps().map(|step| step.masking);
        let strongest = levels().max().unwrap_or_default();
        let has_file_text = levels().any(|masking| masking < Masking::On);
        match strongest {
            Masking::On if has_file_text => Masking::Shapes,
            // The credentials must not go through, and little in a file looks like one.
            Masking::Credentials | Masking::Whole if has_file_text => Masking::On,
            Masking::Whole if self.steps.len() > 1 => Masking::Credentials,
            _ => strongest,
        }
    }

    pub fn has(&self, output: Output) -> bool {
        self.steps.iter().any(|step| step.is(output))
    }

    /// Whether carriage returns and escapes in the output may be a file's content.
    pub fn quotes_files(&self) -> bool {
        self.has(Output::Quoting) || self.has(Output::Data) || self.has(Output::Exact)
    }

    /// Whether nothing in the output can be shortened.
    pub fn is_exact(&self) -> bool {
        self.has(Output::Exact)
            && self
                .printing_steps()
                .all(|step| step.is(Output::Exact) || matches!(step.kind, Kind::Echo { .. }))
    }

    /// A terminal changes how other programs behave, so a chain gets one only if all want it.
    pub fn wants_pty(&self) -> bool {
        self.printing_steps().next().is_some() && self.printing_steps().all(|step| step.wants_pty)
    }

    pub fn original_read(&self) -> Option<&str> {
        self.steps.iter().find_map(Step::original_read)
    }

    /// The processor to name in reports.
    pub fn processor(&self) -> &'r str {
        self.main_step().map_or(GENERIC, Step::processor)
    }

    /// The program to name in reports. It is never more than a name.
    pub fn program(&self) -> &str {
        self.main_step().map_or("", Step::safe_program)
    }

    /// Writes the treatment of each command to the debug log, with none of its arguments.
    pub fn log(&self) {
        for step in &self.steps {
            log::debug!(
                "`{}` goes to the processor {} as {}, masking {:?}{}",
                // A word that no route knows may be a secret that was typed in the wrong place.
                if step.has_own_processor() { step.safe_program() } else { "?" },
                step.processor(),
                match step.kind {
                    Kind::Output(output) => format!("{output:?}"),
                    Kind::Echo { .. } => "a separator".to_owned(),
                },
                step.masking,
                step.reason.map(|reason| format!(": {reason}")).unwrap_or_default()
            );
        }
    }

    /// Finds the last step that has a processor of its own, or else the last.
    pub fn main_step(&self) -> Option<&Step<'r>> {
        self.printing_steps().max_by_key(|step| step.has_own_processor()).or(self.steps.last())
    }

    fn add_line(&mut self, line: &str, filters: &[Command], registry: &'r Registry, depth: usize) {
        let parsed = if depth < DEEPEST_SCRIPT { shell::parse(line) } else { None };
        let Some(pipelines) = parsed else {
            return self.steps.push(Step::unreadable(line));
        };
        self.starts_a_job |= pipelines.iter().any(|pipeline| pipeline.in_background);
        for mut pipeline in pipelines {
            pipeline.commands.extend_from_slice(filters);
            self.add_pipeline(pipeline, registry, depth);
        }
    }

    fn add_pipeline(&mut self, mut pipeline: Pipeline, registry: &'r Registry, depth: usize) {
        let mut scripts = Vec::new();
        for command in &mut pipeline.commands {
            scripts.push(look_through_runners(command));
            command.value_letters = registry.value_letters(command.program());
            let exported = if command.program() == "export" { command.args() } else { &[] };
            self.assignments.extend(command.assignments.iter().chain(exported).cloned());
        }
        let source = filters::source_of(&pipeline.commands);
        match &scripts[source] {
            Some(script) if !pipeline.commands[source].stdout_redirected => {
                self.add_line(script, &pipeline.commands[source + 1..], registry, depth + 1);
            }
            _ => self.steps.push(Step::new(pipeline.commands, source, registry)),
        }
    }

    fn settle(mut self) -> Self {
        let mut values =
            self.assignments.iter().filter_map(|it| it.strip_prefix("TOKEN_SAVER_ENABLED="));
        if values.any(|value| shape::parse_switch(value) == Some(false)) {
            self.left_alone = Some("the line sets TOKEN_SAVER_ENABLED=false");
        }
        if self.printing_steps().next().is_some()
            && self.printing_steps().all(Step::is_ts)
            && self.original_read().is_none()
        {
            self.left_alone.get_or_insert("the output of ts is never shortened again");
        }
        self
    }
}

/// Replaces `command` with the one it runs. Returns the script, if that is what it runs.
fn look_through_runners(command: &mut Command) -> Option<String> {
    loop {
        match shell::look_through(command)? {
            InnerCommand::Command(inner) => *command = inner,
            InnerCommand::Line(script) => return Some(script),
        }
    }
}

/// Whether the line names the variable, other than to set it.
fn asks_for(line: &str, name: &str) -> bool {
    let continues = |c: char| c.is_alphanumeric() || c == '_';
    line.match_indices(name).any(|(at, _)| {
        let after = &line[at + name.len()..];
        !line[..at].ends_with(continues) && !after.starts_with(continues) && !after.starts_with('=')
    })
}
