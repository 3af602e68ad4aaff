//! Requests from outside to stop: Ctrl-C, a supervisor's, or the loss of the terminal.

use std::ffi::c_int;
use std::io;
use std::process::Child;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use rustix::process::{Pid, Signal, kill_process};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::iterator::Signals;

#[derive(Clone, Copy)]
pub struct Interrupt(c_int);

impl Interrupt {
    /// Whether the terminal has gone, so that nobody has asked for anything.
    pub fn is_hangup(self) -> bool {
        self.0 == SIGHUP
    }

    /// Ends this process as the interrupt would have, had it not been caught.
    pub fn end_process(self) {
        _ = signal_hook::low_level::emulate_default_handler(self.0);
    }
}

/// From now on interrupts do not end the process, and are to be waited for on the result.
///
/// Nor does the limit on a file's size end it, which becomes an ordinary failure to write.
pub fn catch() -> io::Result<impl Iterator<Item = Interrupt> + Send> {
    // Under `nohup`, the user has asked for the run to outlive the terminal.
    let wanted = [SIGINT, SIGTERM, SIGXFSZ].into_iter().chain((!is_ignored(SIGHUP)).then_some(SIGHUP));
    let mut signals = Signals::new(wanted)?;
    Ok(std::iter::from_fn(move || signals.forever().find(|&signal| signal != SIGXFSZ).map(Interrupt)))
}

/// From now on an interrupt does not end the process, and only sets the result.
pub fn flag() -> io::Result<Arc<AtomicBool>> {
    let flag = Arc::default();
    for signal in [SIGINT, SIGTERM, SIGHUP] {
        signal_hook::flag::register(signal, Arc::clone(&flag))?;
    }
    Ok(flag)
}

/// Asks a child to stop, as Ctrl-C would.
pub fn send(child: &Child) -> io::Result<()> {
    Ok(kill_process(Pid::from_child(child), Signal::INT)?)
}

#[expect(unsafe_code, reason = "no safe interface reads a signal's disposition")]
fn is_ignored(signal: c_int) -> bool {
    // SAFETY: all zeroes is a valid `sigaction`, and with no new action given, the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}
