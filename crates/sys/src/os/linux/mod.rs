//! Linux tells of processes in `/proc`. This does not use `sysinfo`, which reads every process to find the children of one.

pub(crate) mod spawn;

use std::fs::{self, File};
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};

use rustix::fs::FallocateFlags;
use rustix::process::{Pid, Signal};

/// The folder that lists this process's descriptors.
pub(crate) const OPEN_FILES: &str = "/proc/self/fd";
/// How far the limit on open files can be raised, if the hard limit does not say.
pub(crate) const MOST_OPEN_FILES: Option<u64> = None;

fn facts(process: Pid) -> PathBuf {
    format!("/proc/{}", process.as_raw_nonzero()).into()
}

pub(crate) fn all_processes() -> impl Iterator<Item = Pid> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| Pid::from_raw(entry.file_name().to_str()?.parse().ok()?))
}

pub(crate) fn children_of(parent: Pid) -> Vec<Pid> {
    let mut found = Vec::new();
    for thread in fs::read_dir(facts(parent).join("task")).into_iter().flatten().flatten() {
        let children = fs::read_to_string(thread.path().join("children")).unwrap_or_default();
        found.extend(children.split_whitespace().filter_map(|id| Pid::from_raw(id.parse().ok()?)));
    }
    found
}

/// Whether the process was started with this `NAME=VALUE`.
pub(crate) fn has_variable(process: Pid, entry: &str) -> bool {
    let environment = fs::read(facts(process).join("environ")).unwrap_or_default();
    environment.split(|byte| *byte == 0).any(|it| it == entry.as_bytes())
}

/// Whether the process is not stopped, and its working directory or one of its open files lies in `directory`.
pub(crate) fn is_at_work_in(process: Pid, directory: &Path) -> bool {
    let facts = facts(process);
    let files = fs::read_dir(facts.join("fd")).into_iter().flatten().flatten().map(|file| file.path());
    let mut targets = [facts.join("cwd")].into_iter().chain(files).flat_map(fs::read_link);
    targets.any(|target| target.starts_with(directory))
        && !fs::read_to_string(facts.join("status")).is_ok_and(|it| it.contains("\nState:\tT"))
}

/// The child's half of ending with its parent. It runs before `exec`.
pub(crate) fn follow_parent() -> io::Result<()> {
    Ok(rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?)
}

/// The parent's half, which the kernel makes needless.
pub(crate) fn take_along(_child: Pid) {}

/// What the janitor does with a message that is no path.
pub(crate) fn end_noted(_message: &[u8]) {}

pub(crate) fn boot_id() -> Vec<u8> {
    fs::read("/proc/sys/kernel/random/boot_id").unwrap_or_default()
}

pub(crate) fn allocate(file: &File, part: Range<u64>) -> rustix::io::Result<()> {
    rustix::fs::fallocate(file, FallocateFlags::empty(), part.start, part.end - part.start)
}

/// This name still leads to our code after an upgrade has replaced the file.
pub(crate) fn own_executable() -> io::Result<PathBuf> {
    Ok("/proc/self/exe".into())
}

/// An address in the program itself, and not in a library that it has loaded.
#[expect(unsafe_code, reason = "no safe interface gives the entry point")]
pub(crate) fn address_in_executable() -> usize {
    // SAFETY: it only reads what the kernel gave this process.
    unsafe { libc::getauxval(libc::AT_ENTRY) as usize }
}

/// # Safety
///
/// Nothing may be using a descriptor but the standard streams.
#[expect(unsafe_code, reason = "no safe interface closes descriptors that nothing owns")]
pub(crate) unsafe fn close_inherited() {
    // SAFETY: the caller has promised.
    unsafe { libc::syscall(libc::SYS_close_range, 3, u32::MAX, 0) };
}
