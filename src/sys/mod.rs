//! The operating system: files, folders, processes and terminals.
//!
//! This is the only folder that uses `nix`, `libc` or `unsafe`. It knows nothing of output, settings
//! or hosts, so a port to another platform starts and mostly ends here.

pub mod debug_log;
pub mod descriptors;
pub mod files;
pub mod folders;
pub mod fork;
pub mod inherited;
pub mod memory;
pub mod parent;
pub mod process;
pub mod programs;
pub mod ready;
pub mod signals;
pub mod terminal;
pub mod tied;
pub mod user;

/// Whether to do things as macOS needs them done. Those ways work on Linux too, where a feature
/// turns them on so that the tests can run them.
const AS_ON_MACOS: bool = cfg!(any(target_os = "macos", feature = "as-on-macos"));
