//! The text that the host's shell runs before every command, once permission is given.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::{ENV_FILE_VARIABLE, NAME};
use crate::app::App;
use crate::compress::route::Plan;
use crate::config;
use crate::hosts::hand_over::{INNER, RESTORE_PROFILE, exec_lines, searches_as_patterns};
use crate::store::session::Session;

/// The host puts the text after `&&`, and a newline after it.
const FIRST_LINE: &str =
    ": ts hands this script to a child shell, to shorten its output afterwards\n";
const LAST_LINE: &str = "fi # ts\n";

/// Each hook has a file of its own, and the host runs them all in the order of their names.
const OWN_FILES: &str = "sessionstart-hook-";
const FIRST_FILE: &str = "setup-hook-0.sh";
/// This file of a session says where all those files are.
const FOLDER_NOTE: &str = "env-folder";

/// Whatever comes before our text runs twice, in the host's shell and in the child. So the text
/// also goes into the file that runs first.
pub fn write(path: &Path, ts: &Path, bypass: &Path, session: Option<&Session>) -> io::Result<()> {
    let ours = &hand_over(ts, bypass);
    put_first(path, ours)?;
    if path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(OWN_FILES)) {
        put_first(&path.with_file_name(FIRST_FILE), ours)?;
        session.map(|session| session.write(FOLDER_NOTE, &path.parent())).transpose()?;
    }
    Ok(())
}

/// The plan for `line`. It knows the secrets that other hooks export, which reach the command and
/// no process of ours.
pub fn plan<'a>(app: &'a App, session: Option<&Session>, line: &str) -> Plan<'a> {
    let folder = session.and_then(|session| session.read::<PathBuf>(FOLDER_NOTE));
    let of_hooks = folder.into_iter().flat_map(fs::read_dir).flatten().flatten();
    let paths = of_hooks.map(|file| file.path()).chain(app.environment.path(ENV_FILE_VARIABLE));
    let texts = paths.filter_map(|path| config::files::read_text(&path).ok()?);
    let script = Vec::from_iter(texts.map(without_ours)).join("\n");
    // direnv writes every value as `$'...'`, which the parser takes for an expansion.
    let script = if script.contains("\\'") { script } else { script.replace("=$'", "='") };
    app.plan_after(&script, line)
}

/// It replaces its own earlier text and keeps anyone else's.
fn put_first(path: &Path, ours: &str) -> io::Result<()> {
    let text = match fs::read_to_string(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
        read => read?,
    };
    fs::write(path, format!("{ours}{}", without_ours(text)))
}

fn without_ours(mut text: String) -> String {
    while let Some(start) = text.find(FIRST_LINE)
        && let Some(length) = text[start..].find(LAST_LINE)
    {
        text.replace_range(start..start + length + LAST_LINE.len(), "");
    }
    text
}

/// The child runs this text again, once for each file that has it, and must then go on.
/// A missing binary must not fail the command, and nor must a script that the host has hidden, in
/// which case the shell's own copy of it lacks this text.
///
/// Nothing is handed over while the file `bypass` is there. It does not count in the sandbox, where
/// it cannot be written, nor once a start-up file has changed: the shell may then have new secrets.
fn hand_over(ts: &Path, bypass: &Path) -> String {
    let [ts, bypass] =
        [ts, bypass].map(|it| shell_words::quote(&it.to_string_lossy()).into_owned());
    let exec = exec_lines(&ts, NAME);
    let searches = searches_as_patterns();
    format!(
        r#"{FIRST_LINE}if [ -n "${{{INNER}:-}}${{__ts_inner:-}}" ]; then unset {INNER}; __ts_inner=1
{RESTORE_PROFILE}
elif {{ [ ! -w {bypass} ] || [ "${{ZDOTDIR:-${{HOME:-}}}}/.zshenv" -nt {bypass} ] || [ "${{BASH_ENV:-}}" -nt {bypass} ]; }} && [ -x {ts} ] && [ -f /dev/fd/1 ]; then
  case "${{BASH_EXECUTION_STRING:-${{ZSH_EXECUTION_STRING:-}}}}" in
  {searches}) ;;
  *__ts_inner*) {exec} ;;
  esac
{LAST_LINE}"#,
    )
}
