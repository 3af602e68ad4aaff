//! macOS has no `/proc`, and no signal for a parent's death. The janitor, which waits on a pipe, stands in for that.

pub(crate) mod spawn;

use std::fs::{self, File};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::{env, io, ptr};

use rustix::process::{Pid, Signal, kill_process};
use sysinfo::{Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

use crate::scratch::Janitor;

pub(crate) const OPEN_FILES: &str = "/dev/fd";
/// `OPEN_MAX`. The hard limit is infinite, and is refused as a soft one.
pub(crate) const MOST_OPEN_FILES: Option<u64> = Some(10_240);

fn look<T>(process: Pid, wanted: ProcessRefreshKind, at: impl FnOnce(&Process) -> T) -> Option<T> {
    let (mut system, id) = (System::new().ok()?, sysinfo::Pid::from_u32(process.as_raw_pid().cast_unsigned()));
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[id]), true, wanted);
    system.process(id).map(at)
}

fn list(keep: impl Fn(&Process) -> bool) -> Vec<Pid> {
    let Ok(mut system) = System::new() else { return Vec::new() };
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, ProcessRefreshKind::nothing());
    let kept = system.processes().values().filter(|process| keep(process));
    kept.filter_map(|process| Pid::from_raw(process.pid().as_u32().try_into().ok()?)).collect()
}

pub(crate) fn all_processes() -> impl Iterator<Item = Pid> {
    list(|_| true).into_iter()
}

pub(crate) fn children_of(parent: Pid) -> Vec<Pid> {
    list(|process| process.parent().is_some_and(|it| it.as_u32() == parent.as_raw_pid().cast_unsigned()))
}

pub(crate) fn has_variable(process: Pid, entry: &str) -> bool {
    let wanted = ProcessRefreshKind::nothing().with_environ(UpdateKind::Always);
    look(process, wanted, |it| it.environ().iter().any(|it| it == entry)) == Some(true)
}

/// Open files are not looked at.
pub(crate) fn is_at_work_in(process: Pid, directory: &Path) -> bool {
    let works =
        |it: &Process| it.status() != ProcessStatus::Stop && it.cwd().is_some_and(|it| it.starts_with(directory));
    look(process, ProcessRefreshKind::nothing().with_cwd(UpdateKind::Always), works) == Some(true)
}

pub(crate) fn follow_parent() -> io::Result<()> {
    Ok(())
}

/// An id is given out again, so a process is known by its start too.
fn note_of(process: Pid) -> Option<String> {
    look(process, ProcessRefreshKind::nothing(), |it| format!("{} {}", it.pid(), it.start_time()))
}

pub(crate) fn take_along(child: Pid) {
    static FOR_LIFE: OnceLock<Arc<Janitor>> = OnceLock::new();
    let Some(note) = note_of(child) else { return };
    let told = Janitor::shared().and_then(|janitor| FOR_LIFE.get_or_init(|| janitor).tell(note.as_bytes()));
    _ = told.inspect_err(|error| tracing::warn!("process {note} would outlive a kill: {error}"));
}

pub(crate) fn end_noted(message: &[u8]) {
    let note = String::from_utf8_lossy(message);
    let process = note.split(' ').next().and_then(|id| Pid::from_raw(id.parse::<u32>().ok()?.try_into().ok()?));
    if let Some(process) = process.filter(|process| note_of(*process).as_deref() == Some(&*note)) {
        _ = kill_process(process, Signal::KILL);
    }
}

#[expect(unsafe_code, reason = "neither std nor rustix has sysctl")]
pub(crate) fn boot_id() -> Vec<u8> {
    let mut id = vec![0; 64];
    let (name, mut length) = (c"kern.bootsessionuuid", id.len());
    // SAFETY: the call writes at most `length` bytes, and sets nothing.
    let status = unsafe { libc::sysctlbyname(name.as_ptr(), id.as_mut_ptr().cast(), &mut length, ptr::null_mut(), 0) };
    id.truncate(if status == 0 { length } else { 0 });
    id
}

/// APFS copies on write, so no room can be promised. `rustix`'s `fallocate` would also cut the file at the part's end.
pub(crate) fn allocate(_file: &File, _part: Range<u64>) -> rustix::io::Result<()> {
    Ok(())
}

pub(crate) fn own_executable() -> io::Result<PathBuf> {
    env::current_exe()
}

#[expect(unsafe_code, reason = "no safe interface gives the program's header")]
pub(crate) fn address_in_executable() -> usize {
    // SAFETY: the call only looks the name up.
    unsafe { libc::dlsym(libc::RTLD_MAIN_ONLY, c"_mh_execute_header".as_ptr()) as usize }
}

/// # Safety
///
/// Nothing may be using a descriptor but the standard streams.
#[expect(unsafe_code, reason = "no safe interface closes descriptors that nothing owns")]
pub(crate) unsafe fn close_inherited() {
    let entries = fs::read_dir(OPEN_FILES).into_iter().flatten().flatten();
    let open: Vec<i32> = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
    for descriptor in open.into_iter().filter(|descriptor| *descriptor > 2) {
        // SAFETY: the caller has promised, and the listing's own descriptor is closed already.
        unsafe { libc::close(descriptor) };
    }
}
