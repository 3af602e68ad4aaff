//! Colour, line width, and how much is shown.

use std::borrow::Cow;

/// How text is drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Style {
    pub color: bool,
    /// The terminal's columns, at which prose is wrapped.
    pub width: usize,
    pub is_terminal: bool,
    /// Values in plans, states and outputs are not hidden. Those in diagnostics still are.
    pub shows_sensitive: bool,
    /// Whether those with one summary are shown once.
    pub consolidates_warnings: bool,
    pub consolidates_errors: bool,
}

/// A way of setting text apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Paint {
    Bold,
    Underline,
    Red,
    Green,
    Yellow,
    Cyan,
    Grey,
    BoldRed,
    BoldGreen,
    BoldYellow,
    BoldCyan,
}

const RESET: &str = "\x1b[0m";

impl Paint {
    /// The others combine these.
    const SINGLE: [Self; 7] =
        [Self::Bold, Self::Underline, Self::Red, Self::Green, Self::Yellow, Self::Cyan, Self::Grey];

    fn code(self) -> &'static str {
        match self {
            Self::Bold => "\x1b[1m",
            Self::Underline => "\x1b[4m",
            Self::Red => "\x1b[31m",
            Self::Green => "\x1b[32m",
            Self::Yellow => "\x1b[33m",
            Self::Cyan => "\x1b[36m",
            Self::Grey => "\x1b[90m",
            Self::BoldRed => "\x1b[1m\x1b[31m",
            Self::BoldGreen => "\x1b[1m\x1b[32m",
            Self::BoldYellow => "\x1b[1m\x1b[33m",
            Self::BoldCyan => "\x1b[1m\x1b[36m",
        }
    }
}

impl Style {
    /// No colour, and the width that is used when the output is not a terminal.
    pub const PLAIN: Self = Self {
        color: false,
        width: 78,
        is_terminal: false,
        shows_sensitive: false,
        consolidates_warnings: true,
        consolidates_errors: false,
    };

    /// The text with the escapes for this paint, if colour is on. Control characters in it are spelt out.
    pub fn paint(self, paint: Paint, text: &str) -> String {
        let mut painted = String::new();
        self.push(&mut painted, paint, text);
        painted
    }

    pub(crate) fn push(self, out: &mut String, paint: Paint, text: &str) {
        let text = diag::printable(text);
        if self.color && !text.is_empty() {
            out.extend([paint.code(), &text, RESET]);
        } else {
            out.push_str(&text);
        }
    }

    /// Painted text in which every other control character is spelt out.
    pub fn printable(self, text: &str) -> Cow<'_, str> {
        if !self.color || !text.contains('\x1b') {
            return diag::printable(text);
        }
        let (mut shown, mut copied) = (String::with_capacity(text.len()), 0);
        for (at, _) in text.match_indices('\x1b') {
            let mut codes = Paint::SINGLE.into_iter().map(Paint::code).chain([RESET]);
            if let Some(code) = codes.find(|code| text[at..].starts_with(code)) {
                shown.extend([&diag::printable(&text[copied..at]), code]);
                copied = at + code.len();
            }
        }
        (shown + &diag::printable(&text[copied..])).into()
    }

    /// Breaks prose between words. A line that starts with a space is preformatted, and is left alone.
    pub fn wrap(self, text: &str) -> String {
        let (text, options) = (diag::printable(text), whole_words(self.width.saturating_sub(1).max(20)));
        let fill = |line: &str| if line.starts_with(' ') { line.to_owned() } else { textwrap::fill(line, &options) };
        text.split('\n').map(fill).collect::<Vec<_>>().join("\n")
    }

    /// One entry of a list, with its line break. In a pipe it stays one line, for `grep`. A terminal would break it
    /// within a word, so there it is folded, and goes on at this column.
    pub(crate) fn entry(self, line: &str, column: usize) -> String {
        let indent = " ".repeat(column);
        let options = whole_words(self.width.saturating_sub(1).max(40)).subsequent_indent(&indent);
        if self.is_terminal { textwrap::fill(line, options) + "\n" } else { format!("{line}\n") }
    }

    /// A line across the terminal, with a blank line before it.
    pub fn rule(self) -> String {
        format!("\n{}\n", self.paint(Paint::Grey, &"─".repeat(self.width.saturating_sub(1))))
    }
}

/// Lines are broken only at spaces, so that an address or an option can be copied and searched for.
pub fn whole_words(width: usize) -> textwrap::Options<'static> {
    textwrap::Options::new(width).break_words(false).word_splitter(textwrap::WordSplitter::NoHyphenation)
}

/// `1 thing` or `2 things`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prose_is_wrapped_and_indented_lines_are_not() {
        let style = Style { width: 21, ..Style::PLAIN };
        let text = "one two three four five six\n\n  one two three four five six";
        assert_eq!(style.wrap(text), "one two three four\nfive six\n\n  one two three four five six");
    }
}
