//! Holding still the processes that work in a directory.

use std::fs;
use std::path::{Path, PathBuf};

use rustix::process::{Pid, Signal, getpid, kill_process};

/// They go on when this is dropped.
#[derive(Default)]
pub struct Paused(Vec<Pid>);

impl Paused {
    /// Adds each process whose working directory, or one of whose open files, lies in `directory`.
    pub fn add_users_of(&mut self, directory: &Path) {
        let Ok(directory) = fs::canonicalize(directory) else { return };
        for process in super::all_processes().filter(|process| *process != getpid()) {
            let facts = PathBuf::from(format!("/proc/{}", process.as_raw_nonzero()));
            let files = fs::read_dir(facts.join("fd")).into_iter().flatten().flatten().map(|file| file.path());
            let mut targets = [facts.join("cwd")].into_iter().chain(files).flat_map(fs::read_link);
            // One that someone else has stopped is not ours to wake.
            let is_stopped = || fs::read_to_string(facts.join("status")).is_ok_and(|it| it.contains("\nState:\tT"));
            if targets.any(|target| target.starts_with(&directory))
                && !is_stopped()
                && kill_process(process, Signal::STOP).is_ok()
            {
                self.0.push(process);
            }
        }
    }
}

impl Drop for Paused {
    fn drop(&mut self) {
        self.0.iter().for_each(|process| _ = kill_process(*process, Signal::CONT));
    }
}
