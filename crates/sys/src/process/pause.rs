//! Holding still the processes that work in a directory.

use std::fs;
use std::path::Path;

use rustix::process::{Pid, Signal, getpid, kill_process};

/// They go on when this is dropped.
#[derive(Default)]
pub struct Paused(Vec<Pid>);

impl Paused {
    /// Adds each process whose working directory, or one of whose open files, lies in `directory`.
    pub fn add_users_of(&mut self, directory: &Path) {
        let Ok(directory) = fs::canonicalize(directory) else { return };
        for process in super::all_processes().filter(|process| *process != getpid()) {
            // One that someone else has stopped is not ours to wake.
            if crate::os::is_at_work_in(process, &directory) && kill_process(process, Signal::STOP).is_ok() {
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
