//! Standard output and standard error, which remember a failed write instead of returning it.

use std::cell::Cell;
use std::fmt::Display;
use std::fs::File;
use std::io;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::ReentrantMutex;
use sys::stdio::Output;
use views::Style;

/// Keeps one thread's text in one piece. It is reentrant so that a crash can always be reported.
/// It holds the live line that is on the screen.
static WRITING: ReentrantMutex<Cell<String>> = ReentrantMutex::new(Cell::new(String::new()));
static FAILURE: OnceLock<io::Error> = OnceLock::new();
static ON_FAILURE: OnceLock<Box<dyn Fn() + Send + Sync>> = OnceLock::new();
static DIVERTED: AtomicBool = AtomicBool::new(false);

/// Unbuffered and safe to share. Writing always seems to succeed, so that work which changes infrastructure is
/// never abandoned half way over a closed pipe; the dispatcher turns the failure into the exit status.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Stream {
    is_stdout: bool,
    color: bool,
}

impl Stream {
    pub(crate) fn stdout() -> Self {
        Self { is_stdout: true, color: false }
    }

    pub(crate) fn stderr() -> Self {
        Self { is_stdout: false, color: false }
    }

    /// Whether text may be painted.
    pub(crate) fn with_color(self, color: bool) -> Self {
        Self { color, ..self }
    }

    /// Writes the text and a line break, in one piece.
    pub(crate) fn line(self, text: impl Display) {
        self.text(&format!("{text}\n"));
    }

    /// Writes text in which no control character but Tuff's own colours reaches the terminal. JSON keeps its meaning.
    pub(crate) fn text(self, text: &str) {
        self.bytes(Style { color: self.color, ..Style::PLAIN }.printable(text).as_bytes());
    }

    /// Writes data that must arrive unchanged, such as a file's content.
    pub(crate) fn bytes(self, bytes: impl AsRef<[u8]>) {
        let writing = WRITING.lock();
        if !bytes.as_ref().is_empty() {
            show_live_line("");
        }
        let result = self.output().write_all(bytes.as_ref());
        drop(writing);
        if let Err(error) = result
            && FAILURE.set(error).is_ok()
            && let Some(notify) = ON_FAILURE.get()
        {
            notify();
        }
    }

    /// A buffer in front of the stream, for long output.
    pub(crate) fn printer(self) -> views::Printer {
        views::Printer::new(move |text| self.text(text))
    }

    pub(crate) fn is_terminal(self) -> bool {
        self.output().is_terminal()
    }

    /// The terminal's width, or the 78 columns that Terraform assumes without one.
    pub(crate) fn columns(self) -> usize {
        self.output().columns().unwrap_or(78)
    }

    fn output(self) -> Output {
        if self.is_stdout && !DIVERTED.load(Ordering::Relaxed) { Output::Stdout } else { Output::Stderr }
    }
}

/// Shows a line on the terminal of standard output, until something else is written or the line is empty.
///
/// It stands below the cursor, which stays where it is, so that a command can still ask its question at the terminal.
pub(crate) fn show_live_line(line: &str) {
    const MAKE_ROOM: &str = "\x1b[J\x1bD\x1bM";
    const GO_BELOW: &str = "\x1b7\x1b[B\r\x1b[K";
    const GO_BACK: &str = "\x1b8";
    let (shown, out) = (WRITING.lock(), Stream::stdout());
    if shown.replace(line.to_owned()) != line {
        let line: String = line.chars().take(out.columns().saturating_sub(1)).collect();
        // If the terminal is gone, the next real write finds that out.
        _ = out.output().write_all(format!("{MAKE_ROOM}{GO_BELOW}{line}{GO_BACK}").as_bytes());
    }
}

/// Opens a file, a pipe or, for `-`, standard input.
pub(crate) fn open_input(path: &str) -> io::Result<File> {
    match path {
        "-" | "/dev/stdin" => sys::stdio::input(),
        _ => File::open(path),
    }
}

pub(crate) fn names_stdout(path: &str) -> bool {
    matches!(path, "-" | "/dev/stdout" | "/dev/fd/1" | "/proc/self/fd/1")
}

/// Sends all further output to standard error, so that standard output can carry a plan.
pub(crate) fn divert_stdout() {
    DIVERTED.store(true, Ordering::Relaxed);
}

/// The first write that failed, on either stream.
pub(crate) fn failure() -> Option<&'static io::Error> {
    FAILURE.get()
}

/// Arranges a call when the first write fails.
pub(crate) fn on_failure(notify: impl Fn() + Send + Sync + 'static) {
    ON_FAILURE.get_or_init(|| Box::new(notify));
}
