//! Keeping within the limits on processes, which count threads too.

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use rustix::io::Errno;
use rustix::process::{Resource, getrlimit, getuid};

/// Our thread, a shell, and a short pipeline.
const TASKS_OF_A_JOB: u64 = 5;
/// For providers and our other threads, beside a quarter of the room.
const KEPT_BACK: u64 = 16;
const PATIENCE: Duration = Duration::from_secs(60);
const PAUSE: Duration = Duration::from_millis(50);

/// How many of `wanted` jobs can each run a command at once. Starting them all and retrying would not do: a shell that
/// cannot fork fails its command.
pub fn room_for_jobs(wanted: usize) -> usize {
    let jobs_in = |room: u64| {
        let jobs = (room - room / 4).saturating_sub(KEPT_BACK) / TASKS_OF_A_JOB;
        usize::try_from(jobs).unwrap_or(usize::MAX).max(1)
    };
    // Counting this user's tasks is slow, and needless if the limit would do even were they the whole system's.
    let is_near = |limit: &u64| jobs_in(limit.saturating_sub(tasks_of_system().unwrap_or(0))) < wanted;
    let of_user = getrlimit(Resource::Nproc).current.filter(is_near).map(|limit| limit.saturating_sub(tasks_of_user()));
    of_user.into_iter().chain(room_in_control_group()).map(jobs_in).fold(wanted, usize::min)
}

fn tasks_of_system() -> Option<u64> {
    fs::read_to_string("/proc/loadavg").ok()?.split(['/', ' ']).nth(4)?.parse().ok()
}

fn tasks_of_user() -> u64 {
    let lists = super::all_processes().flat_map(|id| fs::metadata(format!("/proc/{}/task", id.as_raw_nonzero())));
    // Such a directory has a link for each thread, and two more.
    lists.filter(|list| list.uid() == getuid().as_raw()).map(|list| list.nlink().saturating_sub(2)).sum()
}

/// The limit of a container or a service, in either version of control groups.
fn room_in_control_group() -> Option<u64> {
    let groups = fs::read_to_string("/proc/self/cgroup").ok()?;
    let (controller, group) = groups.lines().find_map(|line| {
        line.split_once(':')?.1.split_once(":/").filter(|(controller, _)| matches!(*controller, "pids" | ""))
    })?;
    let room = |group: &Path| {
        let directory = Path::new("/sys/fs/cgroup").join(controller).join(group);
        let number = |name| fs::read_to_string(directory.join(name)).ok()?.trim().parse::<u64>().ok();
        Some(number("pids.max")?.saturating_sub(number("pids.current")?))
    };
    Path::new(group).ancestors().filter_map(room).min()
}

/// Calls `spawn` again while the system is out of processes, which others may be using up.
pub fn patiently<T>(mut spawn: impl FnMut() -> io::Result<T>, is_cancelled: impl Fn() -> bool) -> io::Result<T> {
    let deadline = Instant::now() + PATIENCE;
    loop {
        let result = spawn();
        let is_short = result.as_ref().is_err_and(|error| Errno::from_io_error(error) == Some(Errno::AGAIN));
        if !is_short || is_cancelled() || Instant::now() > deadline {
            return result;
        }
        thread::sleep(PAUSE);
    }
}
