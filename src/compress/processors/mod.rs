//! The registry of processors: the files in `processors/`, parsed only when a run needs them.

mod check;
mod file;
mod route;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use once_cell::sync::{Lazy, OnceCell};

pub use file::{BlockTable, Processor};
pub use route::{Output, Reads, Route};

use crate::shell::Command;
use crate::text::keywords::Keywords;
use crate::text::mask::Masking;

pub const GENERIC: &str = "generic";
/// In a route's list of blocks: run those whose format shows in the output.
pub const RECOGNISE: &str = "recognise";

/// One of the files in `processors/`, as the build script indexed it.
struct BuiltIn {
    name: &'static str,
    source: &'static str,
    /// This is the same, in a form that is quicker to read.
    json: &'static str,
    /// These are the programs of its routes, with a space on both sides of each.
    programs: &'static str,
    /// Each has a block's name, its rank, and a text by which it is recognised.
    signs: &'static [(&'static str, i64, &'static str)],
}

static BUILT_IN: &[BuiltIn] = include!(concat!(env!("OUT_DIR"), "/processors.rs"));
/// Every registry of a process shares these, so that one which reads its settings again for each
/// call does not compile the patterns again too.
static PARSED_BUILT_IN: Lazy<Vec<Parsed>> =
    Lazy::new(|| BUILT_IN.iter().map(|_| Parsed::default()).collect());

type Parsed = Arc<OnceCell<Result<Processor, String>>>;

/// A text that reveals a block's format in any output.
struct Sign {
    text: String,
    rank: i64,
    processor: String,
    block: String,
}

/// A processor file of the user's or of a trusted repository, as it was read.
pub struct UserFile {
    pub path: PathBuf,
    pub text: String,
}

/// A processor's file, built in or the user's, which is parsed when it is first needed.
pub struct ProcessorFile {
    name: String,
    built_in: Option<&'static BuiltIn>,
    /// The user's file, which takes the place of a built-in one of its name.
    own: Option<UserFile>,
    parsed: Parsed,
    is_disabled: bool,
}

impl ProcessorFile {
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn source(&self) -> &str {
        self.own
            .as_ref()
            .map(|own| own.text.as_str())
            .or(self.built_in.map(|built_in| built_in.source))
            .unwrap_or_default()
    }

    /// Returns `None` for a built-in processor.
    pub fn path(&self) -> Option<&Path> {
        self.own.as_ref().map(|own| own.path.as_path())
    }

    pub fn is_disabled(&self) -> bool {
        self.is_disabled
    }

    /// Returns `None` when its file does not parse.
    pub fn processor(&self) -> Option<&Processor> {
        self.parsed().as_ref().ok()
    }

    fn parsed(&self) -> &Result<Processor, String> {
        self.parsed.get_or_init(|| match self.as_built() {
            Some(built_in) => Processor::from_json(&self.name, built_in.json),
            None => self.parse_own_file(),
        })
    }

    /// A user's file that replaces a built-in one takes over what that reads, unless it says so
    /// itself. Permission checks depend on it, and older files do not have the key.
    fn parse_own_file(&self) -> Result<Processor, String> {
        let mut processor = Processor::parse(&self.name, self.source())?;
        if let Some(replaced) = self.built_in
            && processor.reads.is_none()
        {
            processor.reads = Processor::from_json(&self.name, replaced.json)?.reads;
        }
        Ok(processor)
    }

    fn as_built(&self) -> Option<&'static BuiltIn> {
        if self.own.is_none() { self.built_in } else { None }
    }

    fn may_route(&self, spaced_program: &str) -> bool {
        match self.as_built() {
            Some(built_in) => built_in.programs.contains(spaced_program),
            None => self.source().contains(spaced_program.trim()),
        }
    }

    fn signs(&self) -> Vec<Sign> {
        let sign = |block: &str, rank, text: &str| Sign {
            text: text.into(),
            rank,
            processor: self.name.clone(),
            block: block.into(),
        };
        if let Some(built_in) = self.as_built() {
            return built_in
                .signs
                .iter()
                .map(|&(block, rank, text)| sign(block, rank, text))
                .collect();
        }
        let blocks = self.processor().into_iter().flat_map(|processor| &processor.blocks);
        blocks
            .flat_map(|(name, table)| {
                table.recognise.iter().map(|text| sign(name, table.rank, text))
            })
            .collect()
    }
}

/// Every processor that this process knows, and the way from a command to its route.
///
/// Making one parses nothing. Files are parsed and patterns compiled on first use, once, from any
/// thread, so a run pays only for the programs in its line.
pub struct Registry {
    files: Vec<ProcessorFile>,
    signs: OnceCell<Vec<Sign>>,
    sign_finder: OnceCell<Keywords>,
}

impl Registry {
    pub fn built_in() -> Self {
        let file = |(built_in, parsed): (&'static BuiltIn, &Parsed)| ProcessorFile {
            name: built_in.name.into(),
            built_in: Some(built_in),
            own: None,
            parsed: parsed.clone(),
            is_disabled: false,
        };
        Self {
            files: BUILT_IN.iter().zip(&*PARSED_BUILT_IN).map(file).collect(),
            signs: OnceCell::new(),
            sign_finder: OnceCell::new(),
        }
    }

    /// Later files win, over built-in ones and over each other.
    pub fn add(&mut self, own: UserFile) {
        let name = own.path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let replaced = self.files.iter().position(|file| file.name == name);
        let built_in = replaced.and_then(|at| self.files.remove(at).built_in);
        let parsed = Parsed::default();
        let file = ProcessorFile { name, built_in, own: Some(own), parsed, is_disabled: false };
        self.files.insert(0, file);
    }

    /// The error says why it cannot be.
    pub fn disable(&mut self, name: &str) -> Result<(), &'static str> {
        let file = self
            .files
            .iter_mut()
            .find(|file| file.name == name)
            .ok_or("there is no such processor")?;
        file.is_disabled = name != GENERIC;
        if file.is_disabled { Ok(()) } else { Err("it cannot be disabled") }
    }

    pub fn files(&self) -> &[ProcessorFile] {
        &self.files
    }

    pub fn is_disabled(&self, processor: &Processor) -> bool {
        self.files.iter().any(|file| file.is_disabled && file.name == processor.name)
    }

    pub fn get(&self, name: &str) -> Option<&Processor> {
        self.files.iter().find(|file| file.name == name)?.processor()
    }

    /// The most specific route for `command`. Among equals the first wins.
    pub fn route(&self, command: &Command) -> Option<(&Processor, &Route)> {
        self.route_and_operands(command).0
    }

    /// How the output of `command` is masked, by its route.
    pub fn masking(&self, command: &Command) -> Masking {
        let (found, operands) = self.route_and_operands(command);
        found
            .or_else(|| self.fallback())
            .map_or(Masking::On, |(_, it)| it.masking(command, &operands))
    }

    fn route_and_operands<'c>(
        &self,
        command: &'c Command,
    ) -> (Option<(&Processor, &Route)>, Vec<&'c str>) {
        let program = command.program();
        let candidates = self.candidates(program);
        let value_flags: Vec<&String> =
            candidates.iter().flat_map(|processor| processor.value_flags(program)).collect();
        let mut operands = command.operands(&value_flags);
        operands.extend(command.input.as_deref());
        let routes = candidates
            .into_iter()
            .flat_map(|processor| processor.routes.iter().map(move |route| (processor, route)));
        let scored =
            routes.filter_map(|found| Some((found.1.specificity(command, &operands)?, found)));
        let best = scored.min_by_key(|(specificity, _)| std::cmp::Reverse(*specificity));
        (best.map(|(_, found)| found), operands)
    }

    /// The short flags of `program` that its processors say take a value.
    pub fn value_letters(&self, program: &str) -> String {
        let flags = self.candidates(program).into_iter().flat_map(|it| it.value_flags(program));
        flags.filter_map(|flag| flag.strip_prefix('-')).filter(|letter| letter.len() == 1).collect()
    }

    /// The processors that may have a route for `program`. No other is parsed.
    fn candidates(&self, program: &str) -> Vec<&Processor> {
        let spaced_program = format!(" {program} ");
        let files = self.files.iter().filter(|file| file.may_route(&spaced_program));
        files.filter_map(ProcessorFile::processor).collect()
    }

    /// The route of a command that no other route matches.
    pub fn fallback(&self) -> Option<(&Processor, &Route)> {
        let generic = self.get(GENERIC)?;
        Some((generic, generic.routes.iter().find(|route| route.commands.is_empty())?))
    }

    /// `name` is one of `owner`'s blocks, or another processor's as in `cargo.diagnostics`.
    pub fn block<'r>(
        &'r self,
        owner: &'r Processor,
        name: &str,
    ) -> Option<(&'r Processor, &'r BlockTable)> {
        let (processor, block) = match name.split_once('.') {
            Some((processor, block)) => (self.get(processor)?, block),
            None => (owner, name),
        };
        Some((processor, processor.blocks.get(block)?))
    }

    /// The blocks whose format shows in `text`, in the order to run them.
    pub fn recognise(&self, text: &str) -> Vec<(&Processor, &BlockTable)> {
        let signs =
            self.signs.get_or_init(|| self.files.iter().flat_map(ProcessorFile::signs).collect());
        let finder =
            self.sign_finder.get_or_init(|| Keywords::new(signs.iter().map(|sign| &*sign.text)));
        let is_seen_apart = |(nth, sign): (usize, &Sign)| {
            !Keywords::can_find(nth, &sign.text) && text.contains(&sign.text)
        };
        let mut seen: Vec<bool> = signs.iter().enumerate().map(is_seen_apart).collect();
        finder.find(text, |hit| {
            seen[hit.word] = seen[hit.word] || text[hit.start..].starts_with(&signs[hit.word].text);
            false
        });
        let mut found: Vec<&Sign> =
            signs.iter().zip(seen).filter_map(|(sign, seen)| seen.then_some(sign)).collect();
        found.sort_by_key(|sign| sign.rank);
        found.dedup_by_key(|sign| (&sign.processor, &sign.block));
        found
            .into_iter()
            .filter_map(|sign| self.block(self.get(&sign.processor)?, &sign.block))
            .collect()
    }
}
