//! Cutting a command's output into lines, and keeping its end for an error message.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use cty::{Marks, Value};
use diag::secrets::Sieve;

const MAX_LINE_BYTES: usize = 64 << 10;
const TAIL_BYTES: usize = 8 << 10;
/// How long the start of a line waits for its end before it is shown.
const HOLD_TIME: Duration = Duration::from_millis(500);
/// How often a reader calls [`Lines::show_overdue`] while nothing arrives.
pub(crate) const TICK: Duration = Duration::from_millis(100);

pub(crate) struct Lines<'a> {
    emit: &'a mut dyn FnMut(&str),
    /// For a command that was given a temporary file, and may print what is in it.
    sieve: Option<Sieve>,
    line: Vec<u8>,
    /// How much of `line` has been emitted.
    shown: usize,
    /// When the rest of it was first seen.
    held_since: Option<Instant>,
    after_return: bool,
    tail: VecDeque<u8>,
}

impl<'a> Lines<'a> {
    pub(crate) fn new(emit: &'a mut dyn FnMut(&str)) -> Self {
        let tail = VecDeque::new();
        Self { emit, sieve: None, line: Vec::new(), shown: 0, held_since: None, after_return: false, tail }
    }

    /// For the output of the command that this configuration describes.
    pub(crate) fn of(config: &Value, emit: &'a mut dyn FnMut(&str)) -> Self {
        let is_given_a_file = config.contains_mark(&Marks::FILE_PATH) && !config.contains_mark(&Marks::CONFIDENTIAL);
        Self { sieve: is_given_a_file.then(Sieve::default), ..Self::new(emit) }
    }

    /// A carriage return ends a line too, so that progress meters show as they go.
    pub(crate) fn write(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            let continues_character = byte & 0xc0 == 0x80;
            match byte {
                b'\n' | b'\r' if self.after_return => {}
                b'\n' | b'\r' => self.end_line(),
                _ => {
                    if self.line.len() >= MAX_LINE_BYTES + if continues_character { 3 } else { 0 } {
                        self.end_line();
                    }
                    self.line.push(byte);
                }
            }
            self.after_return = byte == b'\r';
        }
    }

    /// Shows a question or a row of dots while the command waits.
    pub(crate) fn show_overdue(&mut self) {
        if self.shown < self.line.len() && self.held_since.get_or_insert_with(Instant::now).elapsed() >= HOLD_TIME {
            self.show_unfinished();
        }
    }

    fn show_unfinished(&mut self) {
        let rest = &self.line[self.shown..];
        let half_character = rest.utf8_chunks().last().map_or(0, |chunk| chunk.invalid().len());
        let whole = &rest[..rest.len() - half_character];
        if !whole.trim_ascii().is_empty() {
            let text = String::from_utf8_lossy(whole).into_owned();
            self.shown += whole.len();
            self.show(&text);
        }
        self.held_since = None;
    }

    fn end_line(&mut self) {
        let line = std::mem::take(&mut self.line);
        let rest = String::from_utf8_lossy(&line[self.shown..]);
        if self.shown == 0 || !rest.trim_end().is_empty() {
            self.show(&rest);
        }
        (self.shown, self.held_since) = (0, None);
        if self.sieve.is_none() {
            self.keep(&line);
        }
    }

    fn show(&mut self, text: &str) {
        match self.sieve.as_mut().map(|sieve| sieve.push(text.trim_end())) {
            Some(lines) => self.show_sieved(lines),
            None => (self.emit)(text.trim_end()),
        }
    }

    fn show_sieved(&mut self, lines: Vec<String>) {
        for line in lines {
            (self.emit)(&line);
            self.keep(line.as_bytes());
        }
    }

    fn keep(&mut self, line: &[u8]) {
        self.tail.extend(line.iter().chain(b"\n"));
        self.tail.drain(..self.tail.len().saturating_sub(TAIL_BYTES));
    }

    /// Emits an unfinished last line, and returns a paragraph that quotes the end of the output, if there was any.
    pub(crate) fn finish(mut self) -> String {
        if !self.line.is_empty() {
            self.end_line();
        }
        let waiting = self.sieve.take().map(Sieve::finish);
        self.show_sieved(waiting.unwrap_or_default());
        match String::from_utf8_lossy(self.tail.make_contiguous()).trim_end() {
            "" => String::new(),
            tail => format!("\n\nIts output ended with:\n{}", indent(tail)),
        }
    }
}

/// Indented lines are not rewrapped in a diagnostic.
pub(crate) fn indent(text: &str) -> String {
    text.lines().map(|line| format!("  {line}")).collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_do_not_depend_on_how_the_output_arrives() {
        let output = "é\r\nb\rc\n\n  d  \r\r\nlast".as_bytes();
        for size in 1..=output.len() {
            let mut seen = Vec::new();
            let mut emit = |line: &str| seen.push(line.to_owned());
            let mut lines = Lines::new(&mut emit);
            output.chunks(size).for_each(|chunk| lines.write(chunk));
            assert!(lines.finish().ends_with("\n  last"));
            assert_eq!(seen, ["é", "b", "c", "", "  d", "last"]);
        }
    }

    #[test]
    fn an_unfinished_line_is_shown_once_and_in_whole_characters() {
        let mut seen = Vec::new();
        let mut emit = |line: &str| seen.push(line.to_owned());
        let mut lines = Lines::new(&mut emit);
        for part in [&b"  "[..], b"caf\xc3", b"\xa9? ", b"\r\n"] {
            lines.write(part);
            lines.show_unfinished();
        }
        assert!(lines.finish().ends_with("\n    café?"));
        assert_eq!(seen, ["  caf", "é?"]);
    }
}
