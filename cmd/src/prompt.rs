//! Questions for the user, answered on standard input.

use std::io::{self, IsTerminal};

use views::Paint;

use crate::context::Context;
use crate::signals;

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
        if !io::stdin().is_terminal() {
            return self.ask(question, description);
        }
        let _watch = signals::watch();
        sys::stdio::without_echo(|| self.ask(question, description))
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

fn read_line() -> io::Result<String> {
    let line = sys::stdio::read_line(signals::interrupted)?;
    let line = line.ok_or_else(|| io::Error::new(io::ErrorKind::UnexpectedEof, "EOF"))?;
    Ok(sys::disk::decode_text(&line)?.trim_end().to_owned())
}
