//! Child processes that can be ended together with their descendants.
//!
//! A child normally leads a process group of its own. At a terminal it stays in ours, because only the foreground group
//! may prompt for a password, as `sudo` and credential helpers do; its descendants are then found by walking `/proc`.

use std::fs::{self, File};
use std::io;
use std::os::unix::process::CommandExt;
use std::process::Command;

pub use rustix::process::Signal;
use rustix::process::{Pid, getpgrp, getpid, getppid, kill_process, kill_process_group};

/// How a command was set up to be kept apart.
#[derive(Clone, Copy, Debug)]
pub struct Isolation {
    own_group: bool,
}

/// What a child does when its terminal goes away.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hangup {
    Ends,
    /// For a child whose work in flight must still be reported to us.
    Ignored,
}

impl Isolation {
    /// On Linux the child is also killed when the spawning *thread* ends, so that thread must outlive it.
    #[allow(unsafe_code)]
    pub fn apply(command: &mut Command, hangup: Hangup) -> Self {
        let own_group = !is_in_foreground();
        if own_group {
            command.process_group(0);
        }
        let parent = getpid();
        let before_exec = move || {
            if !own_group && hangup == Hangup::Ignored {
                // SAFETY: ignoring a signal installs no handler.
                unsafe { libc::signal(libc::SIGHUP, libc::SIG_IGN) };
            }
            #[cfg(target_os = "linux")]
            rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?;
            // A parent that died before the line above sends no signal.
            if getppid() == Some(parent) { Ok(()) } else { Err(io::ErrorKind::NotFound.into()) }
        };
        // SAFETY: the closure makes only system calls that are safe between fork and exec, and does not allocate.
        unsafe { command.pre_exec(before_exec) };
        Self { own_group }
    }

    /// The tree of the child that was spawned with this isolation.
    pub fn tree(self, child_id: u32) -> Tree {
        Tree { root: i32::try_from(child_id).ok().and_then(Pid::from_raw), own_group: self.own_group }
    }
}

fn is_in_foreground() -> bool {
    File::open("/dev/tty").is_ok_and(|terminal| rustix::termios::tcgetpgrp(terminal) == Ok(getpgrp()))
}

/// A child and its descendants. Stop using it once the child has been waited for, since its id may be given out again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tree {
    root: Option<Pid>,
    own_group: bool,
}

impl Tree {
    /// Processes that have already ended are no error.
    pub fn signal(self, signal: Signal) {
        let Some(root) = self.root else { return };
        // Listed first, since an orphan can no longer be traced. This also finds those that left the group.
        let members = family(root);
        if self.own_group {
            let _ = kill_process_group(root, signal);
        }
        for member in members {
            if !self.own_group || rustix::process::getpgid(Some(member)) != Ok(root) {
                let _ = kill_process(member, signal);
            }
        }
    }

    /// Kills what is left of the group of a child that has just been waited for.
    pub fn kill_orphans(self) {
        if let (Some(root), true) = (self.root, self.own_group) {
            let _ = kill_process_group(root, Signal::KILL);
        }
    }
}

/// The process and, where `/proc` tells, its descendants.
fn family(root: Pid) -> Vec<Pid> {
    let mut members = vec![root];
    let mut next = 0;
    while let Some(parent) = members.get(next) {
        let threads = fs::read_dir(format!("/proc/{}/task", parent.as_raw_nonzero())).into_iter().flatten().flatten();
        for thread in threads {
            let children = fs::read_to_string(thread.path().join("children")).unwrap_or_default();
            members.extend(children.split_whitespace().filter_map(|id| Pid::from_raw(id.parse().ok()?)));
        }
        next += 1;
    }
    members
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Read};
    use std::process::Stdio;

    use super::*;

    #[test]
    fn a_signal_reaches_grandchildren() {
        let mut command = Command::new("/bin/sh");
        command.args(["-c", "(echo started; sleep 20; echo survived) & wait"]).stdout(Stdio::piped());
        let isolation = Isolation::apply(&mut command, Hangup::Ends);
        let mut child = command.spawn().unwrap();
        let mut output = BufReader::new(child.stdout.take().unwrap());
        let mut text = String::new();
        output.read_line(&mut text).unwrap();
        isolation.tree(child.id()).signal(Signal::KILL);
        output.read_to_string(&mut text).unwrap();
        assert_eq!(text, "started\n");
        assert!(!child.wait().unwrap().success());
    }
}
