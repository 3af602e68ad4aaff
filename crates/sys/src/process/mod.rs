//! Child processes that can be ended together with their descendants, within the system's limits.
//!
//! A child normally leads a process group of its own. At a terminal it stays in ours, because only the foreground group
//! may prompt for a password, as `sudo` and credential helpers do. Its descendants are then found by their
//! parents, and by a variable that they inherit, since an orphan has no parent to be found by.

mod address_space;
mod descriptors;
mod pause;
mod tasks;

use std::fs::File;
use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::sync::atomic::{AtomicU64, Ordering};

use rustix::process::{
    Pid, Resource, Rlimit, Signal, getpgrp, getpid, getppid, kill_process, kill_process_group, setpgid, setrlimit,
};

pub use self::address_space::set_aside_for_stacks;
pub use self::descriptors::Descriptors;
pub use self::pause::Paused;
pub use self::tasks::{patiently, room_for_jobs};
pub use crate::os::spawn::Child;
use crate::os::{self, all_processes};

const TAG_VARIABLE: &str = "TUFF_PROCESS_TREE";

/// A command whose program takes itself to be called `name`, whatever its file is called.
pub fn command_named(executable: &Path, name: &str) -> Command {
    let mut command = Command::new(executable);
    command.arg0(name);
    command
}

/// The signal that ended a process, as a user would name it, if it did not exit by itself.
pub fn ending_signal(status: ExitStatus) -> Option<String> {
    status.signal().map(|signal| format!("signal {signal}"))
}

/// How a command was set up to be kept apart.
#[derive(Clone, Copy, Debug)]
pub struct Isolation {
    bond: Bond,
    hangup: Hangup,
    parent: Pid,
    open_files: Rlimit,
}

/// What the processes of one tree have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Bond {
    OwnGroup,
    /// Our group, and this number in `TAG_VARIABLE`.
    Tag(u64),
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
        let isolation = Self::new(command, hangup);
        // SAFETY: `enter` makes only system calls that are safe between fork and exec, and does not allocate.
        unsafe { command.pre_exec(move || isolation.enter()) };
        isolation
    }

    pub(crate) fn new(command: &mut Command, hangup: Hangup) -> Self {
        let bond = if is_in_foreground() {
            static TREES: AtomicU64 = AtomicU64::new(0);
            let number = TREES.fetch_add(1, Ordering::Relaxed);
            command.env(TAG_VARIABLE, tag(number));
            Bond::Tag(number)
        } else {
            Bond::OwnGroup
        };
        Self { bond, hangup, parent: getpid(), open_files: descriptors::original_limit() }
    }

    /// Runs in the child, before `exec`.
    #[allow(unsafe_code)]
    pub(crate) fn enter(&self) -> io::Result<()> {
        if self.bond == Bond::OwnGroup {
            setpgid(None, None)?;
        } else if self.hangup == Hangup::Ignored {
            // SAFETY: ignoring a signal installs no handler.
            unsafe { libc::signal(libc::SIGHUP, libc::SIG_IGN) };
        }
        // Programs that use `select` break under a high limit.
        _ = setrlimit(Resource::Nofile, self.open_files);
        os::follow_parent()?;
        // A parent that died before the line above sends no signal.
        if getppid() == Some(self.parent) { Ok(()) } else { Err(io::ErrorKind::NotFound.into()) }
    }

    /// The tree of the child that was spawned with this isolation. Call it as soon as the child has started.
    pub fn tree(self, child_id: u32) -> Tree {
        let root = i32::try_from(child_id).ok().and_then(Pid::from_raw);
        root.into_iter().for_each(os::take_along);
        Tree { root, bond: self.bond }
    }
}

fn is_in_foreground() -> bool {
    File::open("/dev/tty").is_ok_and(|terminal| rustix::termios::tcgetpgrp(terminal) == Ok(getpgrp()))
}

/// A child and its descendants. Stop using it once the child has been waited for, since its id may be given out again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tree {
    root: Option<Pid>,
    bond: Bond,
}

impl Tree {
    /// Processes that have already ended are no error.
    pub fn kill(self) {
        let Some(root) = self.root else { return };
        // This also finds those that left the group.
        family(root).into_iter().for_each(|member| _ = kill_process(member, Signal::KILL));
        self.kill_orphans();
    }

    /// Kills what is left of a child that has just been waited for, but for daemons, which have left the group.
    pub fn kill_orphans(self) {
        match (self.root, self.bond) {
            (Some(root), Bond::OwnGroup) => _ = kill_process_group(root, Signal::KILL),
            (None, Bond::OwnGroup) => {}
            (_, Bond::Tag(number)) => tagged(number).for_each(|member| _ = kill_process(member, Signal::KILL)),
        }
    }
}

fn tag(number: u64) -> String {
    format!("{}-{number}", std::process::id())
}

/// The processes of our own group that carry this tag.
fn tagged(number: u64) -> impl Iterator<Item = Pid> {
    let (group, entry) = (getpgrp(), format!("{TAG_VARIABLE}={}", tag(number)));
    all_processes().filter(move |process| is_in(group, *process) && os::has_variable(*process, &entry))
}

#[expect(unsafe_code, reason = "rustix's getpgid cannot return group 0, which the kernel's threads are in")]
fn is_in(group: Pid, process: Pid) -> bool {
    // SAFETY: the call takes a number and returns one.
    unsafe { libc::getpgid(process.as_raw_pid()) == group.as_raw_pid() }
}

/// The process and its descendants.
fn family(root: Pid) -> Vec<Pid> {
    let mut members = vec![root];
    let mut next = 0;
    while let Some(&parent) = members.get(next) {
        members.extend(os::children_of(parent));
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
    fn a_kill_reaches_grandchildren() {
        let mut command = Command::new("/bin/sh");
        command.args(["-c", "(echo started; sleep 20; echo survived) & wait"]).stdout(Stdio::piped());
        let isolation = Isolation::apply(&mut command, Hangup::Ends);
        let mut child = command.spawn().unwrap();
        let mut output = BufReader::new(child.stdout.take().unwrap());
        let mut text = String::new();
        output.read_line(&mut text).unwrap();
        isolation.tree(child.id()).kill();
        output.read_to_string(&mut text).unwrap();
        assert_eq!(text, "started\n");
        assert!(!child.wait().unwrap().success());
    }
}
