//! Forked copies of this process, which go on running ordinary code.
//!
//! That is sound only while the process has one thread: another thread's lock would stay locked in
//! the copy for ever. So every fork here first checks, and a threaded process gets none.
//!
//! On macOS a copy also loses its Mach ports, on which Apple's frameworks and Rust's parking of a
//! thread depend. So `ts` links no framework, which `scripts/build-for-macos` checks, and a copy
//! never parks: it waits on no channel, and joins any thread by its handle.

use std::io::{self, PipeWriter, Read};
use std::os::fd::{AsRawFd, RawFd};
use std::process::Child;
use std::thread;
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::unistd::{ForkResult, Pid, fork, setsid};

use super::debug_log::{self, OrLog};
use super::signals;

/// A signal to the group may take this long to reach the sentinel after it reached us.
const GROUP_DELAY: Duration = Duration::from_millis(50);
/// The kernel may still count a thread for a moment after it was joined.
const THREAD_EXIT_DELAY: Duration = Duration::from_millis(20);
const PAUSE: Duration = Duration::from_millis(1);
/// Where open descriptors cannot be listed, this many are closed.
const USUAL_DESCRIPTORS: RawFd = 256;

/// A forked process that waits for ours to end. Dropping this kills it.
pub struct Helper {
    /// This is `None` once the helper has been waited for.
    pid: Option<Pid>,
    /// The helper reads the other end of this pipe, and so learns of our end however it comes.
    _lifeline: PipeWriter,
}

impl Helper {
    /// Starts a helper that runs `take_over` if we die with no chance to clean up. It is in a
    /// session of its own, so that KILL to our group spares it.
    pub fn watchdog(take_over: impl FnOnce()) -> Option<Self> {
        Self::start(|_| _ = setsid(), take_over)
    }

    /// Starts a helper that stands in our process group, to tell a signal for the whole group from
    /// one for us alone.
    pub fn sentinel() -> Option<Self> {
        let prepare = |lifeline| {
            signals::forbid_core_dump();
            close_all_but(&[lifeline]);
        };
        Self::start(prepare, || ())
    }

    /// Starts a helper that kills `child` if we die with no chance to clean up. It is in a session
    /// of its own, so that it outlasts any signal to our group.
    pub fn guard(child: &Child) -> Option<Self> {
        let prepare = |lifeline| {
            _ = setsid();
            close_all_but(&[lifeline]);
        };
        Self::start(prepare, || _ = kill(Pid::from_raw(child.id().cast_signed()), Signal::SIGKILL))
    }

    /// Lets go of the helper without killing it, as a later helper must do with its copy of this.
    pub fn disown(mut self) {
        self.pid = None;
    }

    /// Whether the helper has died of a signal, or does so in a moment.
    pub fn was_signalled(&mut self) -> bool {
        let Some(pid) = self.pid else { return false };
        let started = Instant::now();
        while started.elapsed() < GROUP_DELAY {
            match waitpid(pid, Some(WaitPidFlag::WNOHANG)) {
                Ok(WaitStatus::StillAlive) => thread::sleep(PAUSE),
                ended => {
                    self.pid = None;
                    return matches!(ended, Ok(WaitStatus::Signaled(..)));
                }
            }
        }
        false
    }

    fn start(prepare: impl FnOnce(RawFd), when_we_end: impl FnOnce()) -> Option<Self> {
        let (mut reader, writer) = io::pipe().or_log("make a helper's pipe")?;
        let mut lifeline = Some(writer);
        let pid = fork_to(|| {
            drop(lifeline.take());
            prepare(reader.as_raw_fd());
            _ = reader.read_to_end(&mut Vec::new());
            when_we_end();
        })?;
        Some(Self { pid: Some(pid), _lifeline: lifeline? })
    }
}

impl Drop for Helper {
    fn drop(&mut self) {
        if let Some(pid) = self.pid {
            _ = kill(pid, Signal::SIGKILL);
            _ = waitpid(pid, None);
        }
    }
}

/// Runs `work` in a process that outlives ours, and holds nothing of ours but the descriptors
/// `kept`. `work` must neither use nor drop any other.
pub fn detach(kept: &[RawFd], work: impl FnOnce()) {
    fork_to(|| {
        _ = setsid();
        _ = std::env::set_current_dir("/");
        close_all_but(kept);
        work();
    });
}

fn fork_to(work: impl FnOnce()) -> Option<Pid> {
    if has_other_threads() {
        log::warn!("no helper is started, because this process has other threads");
        return None;
    }
    // SAFETY: this process has one thread.
    match unsafe { fork() }.or_log("start a helper")? {
        ForkResult::Parent { child } => Some(child),
        ForkResult::Child => {
            signals::restore_defaults();
            debug_log::contain("a helper", work);
            // SAFETY: it ends the process without running the parent's destructors.
            unsafe { libc::_exit(0) }
        }
    }
}

/// A sandbox may hide the count. Then it is taken to be one, as it is in every command that forks.
fn has_other_threads() -> bool {
    let started = Instant::now();
    while num_threads::is_single_threaded() == Some(false) {
        if started.elapsed() > THREAD_EXIT_DELAY {
            return true;
        }
        thread::sleep(PAUSE);
    }
    false
}

/// Whoever reads a pipe waits for its end, so a helper must not hold one open.
fn close_all_but(kept: &[RawFd]) {
    let open: Vec<RawFd> = match std::fs::read_dir("/dev/fd") {
        Ok(entries) => {
            entries.flatten().filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect()
        }
        Err(_) => (0..USUAL_DESCRIPTORS).collect(),
    };
    for descriptor in open.into_iter().filter(|descriptor| !kept.contains(descriptor)) {
        // SAFETY: the helper never again uses or drops what owned it.
        unsafe { libc::close(descriptor) };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_process_with_other_threads_does_not_fork() {
        let (sender, receiver) = std::sync::mpsc::channel::<()>();
        let other = thread::spawn(move || receiver.recv());
        assert!(Helper::sentinel().is_none());
        drop(sender);
        other.join().unwrap().unwrap_err();
    }
}
