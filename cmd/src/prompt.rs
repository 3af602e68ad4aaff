//! Questions for the user, answered on standard input.

use std::io::{self, IsTerminal};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use rustix::termios::{self, LocalModes, OptionalActions};
use views::Paint;

use crate::context::Context;
use crate::signals;

/// How often a wait for an answer looks for an interrupt.
const PATIENCE: Timespec = Timespec { tv_sec: 0, tv_nsec: 50_000_000 };

impl Context {
    /// Asks for one line. The end of input is an error. Check [`Context::can_prompt`] first.
    pub(crate) fn ask(&self, question: &str, description: &str) -> io::Result<String> {
        self.pose(question, description);
        let answer = read_line();
        self.out.line("");
        answer
    }

    /// As [`Context::ask`], but a terminal does not show what is typed.
    pub(crate) fn ask_secret(&self, question: &str, description: &str) -> io::Result<String> {
        let stdin = rustix::stdio::stdin();
        if !stdin.is_terminal() {
            return self.ask(question, description);
        }
        let _watch = signals::watch();
        let usual = termios::tcgetattr(stdin)?;
        let mut quiet = usual.clone();
        quiet.local_modes.remove(LocalModes::ECHO);
        termios::tcsetattr(stdin, OptionalActions::Now, &quiet)?;
        let answer = self.ask(question, description);
        termios::tcsetattr(stdin, OptionalActions::Now, &usual)?;
        answer
    }

    /// Whether the user answers exactly `yes`.
    pub(crate) fn confirm(&self, question: &str, description: &str) -> io::Result<bool> {
        Ok(self.ask(question, description)? == "yes")
    }

    fn pose(&self, question: &str, description: &str) {
        let mut text = format!("{}\n", self.paint(Paint::Bold, question));
        for line in diag::printable(description).lines() {
            text += &format!("  {line}\n");
        }
        if !description.is_empty() {
            text.push('\n');
        }
        self.out.text(&format!("{text}  {} ", self.paint(Paint::Bold, "Enter a value:")));
    }
}

/// Reads a byte at a time, so that what follows the line stays for the next question or the next program.
fn read_line() -> io::Result<String> {
    let mut line = Vec::new();
    loop {
        if signals::interrupted() {
            return Err(io::Error::new(io::ErrorKind::Interrupted, "interrupted"));
        }
        let stdin = rustix::stdio::stdin();
        if matches!(poll(&mut [PollFd::new(&stdin, PollFlags::IN)], Some(&PATIENCE)), Ok(0) | Err(Errno::INTR)) {
            continue;
        }
        let mut byte = [0];
        match rustix::io::read(stdin, &mut byte) {
            Ok(0) if line.is_empty() => return Err(io::Error::new(io::ErrorKind::UnexpectedEof, "EOF")),
            Ok(0) => break,
            Ok(_) if byte == *b"\n" => break,
            Ok(_) => line.extend(byte),
            Err(Errno::INTR | Errno::AGAIN) => {}
            Err(error) => return Err(error.into()),
        }
    }
    Ok(sys::disk::decode_text(&line)?.trim_end().to_owned())
}
