//! The process's environment, read once.

#![allow(clippy::disallowed_methods, reason = "this is the one file that reads the environment")]

use std::collections::BTreeMap;
use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use etcetera::BaseStrategy;
use etcetera::base_strategy::{Apple, Xdg};
use xxhash_rust::xxh3::xxh3_64;

use super::fleeting::is_fleeting;
use crate::compress::route::own::PROGRAM;
use crate::sys::programs;
use crate::text::mask::Secrets;

/// Every variable of `ts` starts with this.
pub const PREFIX: &str = "TOKEN_SAVER_";
/// This variable names the agent's context, for a caller that has no hook to do so.
const SESSION: &str = "TOKEN_SAVER_SESSION";
/// This variable names the file of the debug log.
pub const LOG: &str = "TOKEN_SAVER_LOG";
/// This variable is the setting `state_dir`.
pub const STATE_DIR: &str = "TOKEN_SAVER_STATE_DIR";
/// The name of our folder among the user's settings, and among their state.
pub const FOLDER: &str = "token-saver";

/// What this process was started with: its variables and the folders that follow from them.
///
/// Everything else asks this value and never the process, so one run cannot see two environments,
/// and threads share nothing that changes. `clippy.toml` holds that rule.
#[derive(Clone)]
pub struct Environment {
    /// The working folder. It is `None` when that was deleted.
    pub folder: Option<PathBuf>,
    /// The user's home. It is `None` unless `HOME` is an absolute path.
    pub home: Option<PathBuf>,
    /// The folder of all programs' settings, usually `~/.config`.
    pub config_home: Option<PathBuf>,
    /// Our own folder in [`Self::config_home`].
    pub config_folder: Option<PathBuf>,
    /// Where state goes unless a setting moves it.
    pub state_folder: Option<PathBuf>,
    /// The folder for temporary files, which other users may share.
    pub temporary_folder: PathBuf,
    variables: BTreeMap<OsString, OsString>,
}

impl Environment {
    pub fn read() -> Self {
        let mut environment = Self {
            folder: env::current_dir().ok(),
            home: None,
            config_home: None,
            config_folder: None,
            state_folder: None,
            temporary_folder: env::temp_dir(),
            variables: env::vars_os().collect(),
        };
        environment.home = environment.path("HOME");
        // A caller that cleared HOME does not want files in the home that the password file names.
        let has_home = environment.home.is_some();
        environment.config_home = if has_home {
            Xdg::new().ok().map(|xdg| xdg.config_dir().components().collect())
        } else {
            environment.path("XDG_CONFIG_HOME")
        };
        let state_home = match environment.path("XDG_STATE_HOME") {
            None if has_home => platform_state_home(),
            chosen => chosen,
        };
        environment.config_folder = environment.config_home.as_ref().map(|it| it.join(FOLDER));
        environment.state_folder = state_home.map(|it| it.join(FOLDER));
        environment
    }

    /// An environment with only these variables and no folders of the user's, in which only defaults hold.
    pub fn with_variables(variables: &[(&str, &str)]) -> Self {
        Self {
            folder: None,
            home: None,
            config_home: None,
            config_folder: None,
            state_folder: None,
            temporary_folder: env::temp_dir(),
            variables: variables.iter().map(|(name, value)| (name.into(), value.into())).collect(),
        }
    }

    /// The same environment in another working folder. A hook's agent does not work in the
    /// hook's own.
    pub fn in_folder(self, folder: &Path) -> Self {
        Self { folder: Some(folder.to_owned()), ..self }
    }

    /// Whether the variable is set at all, even to nothing.
    pub fn is_set(&self, name: &str) -> bool {
        self.variables.contains_key(OsStr::new(name))
    }

    /// A variable's value. An empty one counts as not set, as it does for most programs.
    pub fn variable(&self, name: &str) -> Option<&OsStr> {
        let value = self.variables.get(OsStr::new(name))?;
        if value.is_empty() { None } else { Some(value) }
    }

    /// A variable's value, if it is text.
    pub fn text(&self, name: &str) -> Option<&str> {
        self.variable(name)?.to_str()
    }

    /// A variable's value, if it is an absolute path.
    pub fn path(&self, name: &str) -> Option<PathBuf> {
        self.variable(name).map(PathBuf::from).filter(|path| path.is_absolute())
    }

    /// Every variable that is text, with its value.
    pub fn texts(&self) -> impl Iterator<Item = (&str, &str)> {
        self.variables.iter().filter_map(|(name, value)| Some((name.to_str()?, value.to_str()?)))
    }

    /// The values of the variables whose names say that they are secret.
    pub fn secrets(&self) -> Arc<Secrets> {
        Arc::new(self.learn_secrets(false))
    }

    /// An everyday word counts as a secret only if its variable `is_asked_for` by name.
    fn learn_secrets(&self, is_asked_for: bool) -> Secrets {
        let mut secrets = Secrets::default();
        for (name, value) in self.texts() {
            secrets.learn(name, value, || is_asked_for);
        }
        secrets
    }

    /// A hash of the secrets and the settings among the variables. Two processes in which it is
    /// equal mask and shorten alike.
    pub fn fingerprint(&self) -> u64 {
        let secrets = self.learn_secrets(true);
        let settings = (Vec::from_iter(self.overrides()), &self.config_folder);
        xxh3_64(format!("{:?} {settings:?}", secrets.known_values()).as_bytes())
    }

    /// The name of every variable.
    pub fn names(&self) -> impl Iterator<Item = &OsStr> {
        self.variables.keys().map(OsString::as_os_str)
    }

    /// The agent's context that `TOKEN_SAVER_SESSION` names.
    pub fn session(&self) -> Option<String> {
        self.variable(SESSION).map(|name| name.to_string_lossy().into_owned())
    }

    /// The `TOKEN_SAVER_*` variables that are meant as settings, each with its value.
    pub fn overrides(&self) -> impl Iterator<Item = (String, String)> {
        let is_setting = |name: &OsStr| {
            name.as_encoded_bytes().starts_with(PREFIX.as_bytes()) && name != SESSION && name != LOG
        };
        let text = |text: &OsStr| text.to_string_lossy().into_owned();
        self.variables
            .iter()
            .filter(move |(name, value)| is_setting(name) && !value.is_empty())
            .map(move |(name, value)| (text(name), text(value)))
    }

    /// This binary, by the absolute path that it was called by if there is one, because a package
    /// manager's link outlives the versioned file behind it.
    pub fn own_path(&self) -> Option<PathBuf> {
        // macOS gives the path that was called, links and all.
        let mut real = env::current_exe().ok()?;
        if cfg!(target_os = "macos") {
            real = real.canonicalize().unwrap_or(real);
        }
        let called = PathBuf::from(env::args_os().next()?);
        let is_bare_name = called.components().count() == 1;
        let as_called = if is_bare_name {
            programs::find_all(&called).find(|path| leads_to(path, &real))
        } else {
            Some(called).filter(|path| leads_to(path, &real))
        };
        as_called.or(Some(real))
    }

    /// A path to the program `binary` that will outlast an upgrade: its own, or a link on PATH.
    pub fn lasting_path(&self, binary: &Path) -> Option<PathBuf> {
        if !is_fleeting(binary) || self.own_copy().is_some_and(|copy| copy == binary) {
            return Some(binary.to_owned());
        }
        let real = binary.canonicalize().ok()?;
        programs::find_all(binary.file_name()?).find(|it| leads_to(it, &real) && !is_fleeting(it))
    }

    /// Where `ts setup` keeps a copy of a binary that has no lasting path. It is outside the state
    /// folder, which a host's sandbox may be allowed to write to.
    pub fn own_copy(&self) -> Option<PathBuf> {
        let usual = || Some(self.home.as_ref()?.join(".local/share"));
        Some(self.path("XDG_DATA_HOME").or_else(usual)?.join(FOLDER).join("bin").join(PROGRAM))
    }
}

/// Whether `path` is a plain absolute name for the file `real`.
fn leads_to(path: &Path, real: &Path) -> bool {
    path.is_absolute()
        && !path.components().any(|part| part == Component::ParentDir)
        && (path == real || path.canonicalize().is_ok_and(|target| target == real))
}

fn platform_state_home() -> Option<PathBuf> {
    if cfg!(target_os = "macos") {
        Apple::new().ok().map(|apple| apple.data_dir())
    } else {
        Xdg::new().ok()?.state_dir()
    }
}
