//! Starting a command without `fork`.
//!
//! `Command` forks as soon as the child has any setting up to do, and a fork costs time for each thread and each page of
//! ours: seconds in all, in a wide apply. Here the child borrows our memory until it calls `exec`, as with `vfork`.

use std::collections::BTreeMap;
use std::ffi::{CString, OsStr, OsString, c_char, c_int, c_void};
use std::fs::File;
use std::io::PipeWriter;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::{env, io, mem, ptr};

use rustix::process::{Pid, WaitOptions, waitpid};
use rustix::stdio::{dup2_stderr, dup2_stdin, dup2_stdout};

use crate::process::{Hangup, Isolation, Tree};

const STACK_BYTES: usize = 256 << 10;

pub struct Child {
    id: Pid,
    isolation: Isolation,
}

impl Child {
    /// Runs the program of `command` with its arguments, variables and directory, isolated as by [`Isolation::apply`].
    /// It has no input, and both of its streams go to `output`.
    #[expect(unsafe_code, reason = "no safe interface sets up a child without a fork")]
    pub fn spawn(command: &mut Command, output: &PipeWriter) -> io::Result<Self> {
        let isolation = Isolation::new(command, Hangup::Ends);
        let variables = variables(command);
        let words = c_strings([command.get_program()].into_iter().chain(command.get_args()))?;
        let entries = c_strings(variables.iter().map(|(name, value)| [&**name, value].join(OsStr::new("="))))?;
        let mut launch = Launch {
            isolation,
            input: File::open("/dev/null")?,
            output,
            directory: c_strings(command.get_current_dir())?.pop(),
            programs: c_strings(places_of(command.get_program(), &variables))?,
            words: pointers(&words),
            entries: pointers(&entries),
            signals: BlockedSignals::new(),
            failure: None,
        };
        let mut stack = Vec::<u128>::with_capacity(STACK_BYTES / size_of::<u128>());
        let top = stack.spare_capacity_mut().as_mut_ptr_range().end;
        let flags = libc::CLONE_VM | libc::CLONE_VFORK | libc::SIGCHLD;
        // SAFETY: this thread sleeps until the child has called `exec` or ended, so the child alone uses `launch` and
        // the stack, and both outlive that use.
        let id = unsafe { libc::clone(enter, top.cast(), flags, (&raw mut launch).cast()) };
        let child = Self { id: Pid::from_raw(id.max(0)).ok_or_else(io::Error::last_os_error)?, isolation };
        drop(launch.signals);
        match launch.failure {
            Some(error) => child.wait().and(Err(error)),
            None => Ok(child),
        }
    }

    pub fn tree(&self) -> Tree {
        self.isolation.tree(self.id.as_raw_pid().cast_unsigned())
    }

    pub fn wait(self) -> io::Result<ExitStatus> {
        let ended = rustix::io::retry_on_intr(|| waitpid(Some(self.id), WaitOptions::empty()))?;
        ended.map(|(_, status)| ExitStatus::from_raw(status.as_raw())).ok_or(io::ErrorKind::NotFound.into())
    }
}

/// All that the child needs, made beforehand since it may neither allocate nor take a lock.
struct Launch<'a> {
    isolation: Isolation,
    input: File,
    output: &'a PipeWriter,
    directory: Option<CString>,
    /// Tried in turn.
    programs: Vec<CString>,
    words: Vec<*const c_char>,
    entries: Vec<*const c_char>,
    signals: BlockedSignals,
    failure: Option<io::Error>,
}

/// A handler of ours must not run in the child, where it would work on our memory. So this thread, whose mask the
/// child inherits, takes no signal for a while. It holds the earlier mask.
struct BlockedSignals(libc::sigset_t);

#[expect(unsafe_code, reason = "no safe interface changes masks and dispositions")]
impl BlockedSignals {
    fn new() -> Self {
        // SAFETY: all zeroes is a valid set, and the calls only read and fill in these two.
        unsafe {
            let (mut all, mut earlier) = mem::zeroed();
            libc::sigfillset(&mut all);
            libc::pthread_sigmask(libc::SIG_SETMASK, &all, &mut earlier);
            Self(earlier)
        }
    }

    /// For the child. What we ignore it ignores too, but for SIGPIPE: Rust ignores that, and no program expects it.
    fn lift_with_defaults(&self) {
        for signal in 1..=libc::SIGRTMAX() {
            // SAFETY: all zeroes is a valid `sigaction`, which the first call only fills in. No handler is installed.
            unsafe {
                let mut action: libc::sigaction = mem::zeroed();
                libc::sigaction(signal, ptr::null(), &mut action);
                if signal == libc::SIGPIPE || ![libc::SIG_DFL, libc::SIG_IGN].contains(&action.sa_sigaction) {
                    libc::signal(signal, libc::SIG_DFL);
                }
            }
        }
        self.lift();
    }

    fn lift(&self) {
        // SAFETY: it only reads the set.
        unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &self.0, ptr::null_mut()) };
    }
}

impl Drop for BlockedSignals {
    fn drop(&mut self) {
        self.lift();
    }
}

#[expect(unsafe_code, reason = "the child's only argument is a pointer")]
extern "C" fn enter(launch: *mut c_void) -> c_int {
    // SAFETY: `Child::spawn` passes its `Launch`, and does not touch it meanwhile.
    let launch = unsafe { &mut *launch.cast::<Launch<'_>>() };
    launch.failure = launch.exec().err();
    127
}

impl Launch<'_> {
    /// Returns only on failure.
    #[expect(unsafe_code, reason = "the safe interfaces to these calls allocate")]
    fn exec(&self) -> io::Result<()> {
        self.isolation.enter()?;
        dup2_stdin(&self.input)?;
        dup2_stdout(self.output)?;
        dup2_stderr(self.output)?;
        self.directory.as_deref().map(rustix::process::chdir).transpose()?;
        self.signals.lift_with_defaults();
        let mut failure = io::Error::from_raw_os_error(libc::ENOENT);
        for program in &self.programs {
            // SAFETY: both lists end in null, and their strings live in `Child::spawn`.
            unsafe { libc::execvpe(program.as_ptr(), self.words.as_ptr(), self.entries.as_ptr()) };
            let error = io::Error::last_os_error();
            if error.kind() != io::ErrorKind::NotFound {
                failure = error;
            }
        }
        Err(failure)
    }
}

fn variables(command: &Command) -> BTreeMap<OsString, OsString> {
    let added = command.get_envs().filter_map(|(name, value)| Some((name.to_owned(), value?.to_owned())));
    env::vars_os().chain(added).collect()
}

/// A bare name is looked for in our `PATH`, as Terraform does and `execvpe` will, and then in the child's.
fn places_of(program: &OsStr, variables: &BTreeMap<OsString, OsString>) -> Vec<PathBuf> {
    let path = variables.get(OsStr::new("PATH")).filter(|_| !program.as_encoded_bytes().contains(&b'/'));
    let in_childs = path.into_iter().flat_map(env::split_paths).map(|folder| Path::new(".").join(folder).join(program));
    [program.into()].into_iter().chain(in_childs).collect()
}

fn c_strings(texts: impl IntoIterator<Item = impl AsRef<OsStr>>) -> io::Result<Vec<CString>> {
    texts.into_iter().map(|text| Ok(CString::new(text.as_ref().as_encoded_bytes())?)).collect()
}

fn pointers(strings: &[CString]) -> Vec<*const c_char> {
    strings.iter().map(|string| string.as_ptr()).chain([ptr::null()]).collect()
}
