//! The standard streams, with no buffer in between, and the terminal that may be behind them.

use std::fs::File;
use std::io::{self, IsTerminal};
use std::os::fd::BorrowedFd;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::Errno;
use rustix::stdio::{stderr, stdin, stdout};
use rustix::termios::{self, LocalModes, OptionalActions};

static STDOUT_WAS_CLOSED: AtomicBool = AtomicBool::new(false);

// By the time of `main`, Rust has opened `/dev/null` in place of a closed stream.
crate::os::before_main!(note_closed_stdout);

extern "C" fn note_closed_stdout() {
    STDOUT_WAS_CLOSED.store(rustix::io::fcntl_getfd(stdout()).is_err(), Ordering::Relaxed);
}

/// Whether we were started without standard output, so that whatever is written there is lost.
pub fn stdout_is_closed() -> bool {
    STDOUT_WAS_CLOSED.load(Ordering::Relaxed)
}

#[derive(Clone, Copy)]
pub enum Output {
    Stdout,
    Stderr,
}

impl Output {
    /// Waits for a slow reader.
    pub fn write_all(self, mut bytes: &[u8]) -> io::Result<()> {
        let descriptor = self.descriptor();
        while !bytes.is_empty() {
            match rustix::io::write(descriptor, bytes) {
                Ok(0) => return Err(Errno::IO.into()),
                Ok(written) => bytes = &bytes[written..],
                Err(Errno::INTR) => {}
                // Some parents, Node.js among them, leave the pipes that they share non-blocking.
                Err(Errno::AGAIN) => drop(poll(&mut [PollFd::new(&descriptor, PollFlags::OUT)], None)),
                Err(error) => return Err(error.into()),
            }
        }
        Ok(())
    }

    pub fn is_terminal(self) -> bool {
        self.descriptor().is_terminal()
    }

    /// The terminal's width, if there is one and it has one.
    pub fn columns(self) -> Option<usize> {
        // Not `terminal_size`, which gives no width for a terminal that was given no height.
        termios::tcgetwinsize(self.descriptor()).ok().map(|size| size.ws_col.into()).filter(|&columns| columns > 0)
    }

    fn descriptor(self) -> BorrowedFd<'static> {
        match self {
            Self::Stdout => stdout(),
            Self::Stderr => stderr(),
        }
    }
}

/// Standard input as a file, whatever it is. Opening `/dev/stdin` fails for a socket, or a pipe that another user made.
pub fn input() -> io::Result<File> {
    Ok(stdin().try_clone_to_owned()?.into())
}

/// Reads a line of standard input and nothing after it, which stays for the next question or the next program. Gives
/// `None` at the end of input, and fails once `is_interrupted` holds.
pub fn read_line(is_interrupted: impl Fn() -> bool) -> io::Result<Option<Vec<u8>>> {
    // A thread that blocked in the read instead would outlive an interrupt, and take what is typed next.
    const PATIENCE: Duration = Duration::from_millis(50);
    let mut line = Vec::new();
    while !is_interrupted() {
        if matches!(crate::channel::is_readable(stdin(), PATIENCE), Ok(false) | Err(Errno::INTR)) {
            continue;
        }
        let mut byte = [0];
        match rustix::io::read(stdin(), &mut byte) {
            Ok(0) => return Ok((!line.is_empty()).then_some(line)),
            Ok(_) if byte == *b"\n" => return Ok(Some(line)),
            Ok(_) => line.extend(byte),
            Err(Errno::INTR | Errno::AGAIN) => {}
            Err(error) => return Err(error.into()),
        }
    }
    Err(io::Error::new(io::ErrorKind::Interrupted, "interrupted"))
}

/// Calls `read` while the terminal of standard input does not show what is typed.
pub fn without_echo<T>(read: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    // Not `rpassword`, which does the reading too, and cannot be told to give up after SIGTERM.
    let usual = termios::tcgetattr(stdin())?;
    let mut quiet = usual.clone();
    quiet.local_modes.remove(LocalModes::ECHO);
    termios::tcsetattr(stdin(), OptionalActions::Now, &quiet)?;
    let result = read();
    termios::tcsetattr(stdin(), OptionalActions::Now, &usual)?;
    result
}
