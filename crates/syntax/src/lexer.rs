//! Bytes to tokens. Nothing fails here: what makes no sense becomes a token that the parser reports.

use crate::encoding::BYTE_ORDER_MARK;
use crate::token::{Kind, Token};
use crate::write::{is_identifier_part, is_identifier_start};

/// What a text starts as.
#[derive(Clone, Copy)]
pub(crate) enum Start {
    Code,
    Template,
}

#[derive(Clone, Copy)]
enum Mode<'a> {
    Code,
    /// Code inside `${` or `%{`, with the number of its own braces that are open.
    Sequence(usize),
    Quoted,
    Heredoc(&'a [u8]),
    Template,
}

struct Lexer<'a> {
    bytes: &'a [u8],
    at: usize,
    mode: Mode<'a>,
    outer: Vec<Mode<'a>>,
    tokens: Vec<Token>,
    /// Set once no `*/` is left, so that many `/*` do not each search the rest of the file.
    comments_cannot_close: bool,
}

/// The last token is always [`Kind::End`].
pub(crate) fn tokenize(bytes: &[u8], start: Start) -> Vec<Token> {
    let mut lexer = Lexer {
        bytes,
        at: if bytes.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 },
        mode: match start {
            Start::Code => Mode::Code,
            Start::Template => Mode::Template,
        },
        outer: Vec::new(),
        tokens: Vec::with_capacity(bytes.len() / 6 + 1),
        comments_cannot_close: false,
    };
    while lexer.at < bytes.len() {
        let mode = lexer.mode;
        match mode {
            Mode::Code | Mode::Sequence(_) => lexer.code(),
            Mode::Quoted => lexer.quoted(),
            Mode::Heredoc(marker) if lexer.close_heredoc(marker) => {}
            Mode::Heredoc(_) | Mode::Template => lexer.raw(),
        }
    }
    lexer.emit(Kind::End, 0);
    lexer.tokens
}

impl<'a> Lexer<'a> {
    fn rest(&self) -> &'a [u8] {
        &self.bytes[self.at..]
    }

    fn emit(&mut self, kind: Kind, length: usize) {
        self.tokens.push(Token { kind, start: self.at, end: self.at + length });
        self.at += length;
    }

    fn enter(&mut self, mode: Mode<'a>) {
        self.outer.push(std::mem::replace(&mut self.mode, mode));
    }

    fn leave(&mut self) {
        self.mode = self.outer.pop().unwrap_or(Mode::Code);
    }

    fn code(&mut self) {
        let rest = self.rest();
        match rest {
            [b' ' | b'\t', ..] => self.at += rest.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count(),
            [b'#', ..] | [b'/', b'/', ..] => {
                self.emit(Kind::Comment, memchr::memchr(b'\n', rest).map_or(rest.len(), |at| at + 1));
            }
            [b'/', b'*', inside @ ..] if !self.comments_cannot_close => match memchr::memmem::find(inside, b"*/") {
                Some(length) => self.emit(Kind::Comment, length + 4),
                None => self.comments_cannot_close = true,
            },
            [b'0'..=b'9', ..] => self.emit(Kind::Number, number_length(rest)),
            [b'"', ..] => {
                self.emit(Kind::OpenQuote, 1);
                self.enter(Mode::Quoted);
            }
            [b'{', ..] => {
                if let Mode::Sequence(open) = &mut self.mode {
                    *open += 1;
                }
                self.emit(Kind::OpenBrace, 1);
            }
            [b'}', ..] => self.close_brace(Kind::CloseBrace, 1),
            [b'~', b'}', ..] => self.close_brace(Kind::CloseSequence, 2),
            [b'<', b'<', ..] if self.open_heredoc() => {}
            _ => match (identifier_length(rest), punctuation(rest)) {
                (0, Some((kind, length))) => self.emit(kind, length),
                (0, None) => self.stray(),
                (length, _) => self.emit(Kind::Identifier, length),
            },
        }
    }

    fn stray(&mut self) {
        match first_character(self.rest()) {
            Some(c) => self.emit(Kind::Stray, c.len_utf8()),
            None => self.emit(Kind::BadEncoding, 1),
        }
    }

    fn close_brace(&mut self, kind: Kind, length: usize) {
        match &mut self.mode {
            Mode::Sequence(0) => {
                self.leave();
                return self.emit(Kind::CloseSequence, length);
            }
            Mode::Sequence(open) => *open -= 1,
            _ => {}
        }
        self.emit(kind, length);
    }

    fn open_heredoc(&mut self) -> bool {
        let rest = self.rest();
        let start = if rest.get(2) == Some(&b'-') { 3 } else { 2 };
        let end = start + identifier_length(&rest[start..]);
        let line_break = line_break_length(&rest[end..]);
        if end == start || line_break == 0 {
            return false;
        }
        self.emit(Kind::OpenHeredoc, end + line_break);
        self.enter(Mode::Heredoc(&rest[start..end]));
        true
    }

    /// Only a whole line ends a heredoc, so not a marker at the very end of the file.
    fn close_heredoc(&mut self, marker: &[u8]) -> bool {
        if !self.bytes[..self.at].ends_with(b"\n") {
            return false;
        }
        let rest = self.rest();
        let Some(end) = memchr::memchr(b'\n', rest) else { return false };
        let line = rest[..end].strip_suffix(b"\r").unwrap_or(&rest[..end]);
        if !str::from_utf8(line).is_ok_and(|line| line.trim().as_bytes() == marker) {
            return false;
        }
        self.emit(Kind::CloseHeredoc, line.len());
        self.emit(Kind::Newline, end + 1 - line.len());
        self.leave();
        true
    }

    fn open_sequence(&mut self) -> bool {
        let kind = match self.rest() {
            [b'$', b'{', ..] => Kind::OpenInterpolation,
            [b'%', b'{', ..] => Kind::OpenDirective,
            _ => return false,
        };
        self.emit(kind, if self.rest().get(2) == Some(&b'~') { 3 } else { 2 });
        self.enter(Mode::Sequence(0));
        true
    }

    fn quoted(&mut self) {
        let rest = self.rest();
        let mut length = 0;
        loop {
            length += match &rest[length..] {
                [b'"', ..] | [b'\\'] | [b'\\', b'\r' | b'\n', ..] => break,
                [b'\\', b'"' | b'\\' | b'$' | b'%', ..] => 2,
                text => match text_length(text) {
                    0 => break,
                    length => length,
                },
            };
        }
        match rest {
            _ if length > 0 => self.emit(Kind::QuotedText, length),
            [b'"', ..] => {
                self.emit(Kind::CloseQuote, 1);
                self.leave();
            }
            [b'\r' | b'\n', ..] => {
                self.emit(Kind::QuotedNewline, rest.iter().take_while(|byte| matches!(byte, b'\r' | b'\n')).count());
            }
            _ if self.open_sequence() => {}
            _ => self.stray(),
        }
    }

    fn raw(&mut self) {
        let rest = self.rest();
        let mut length = 0;
        while let step @ 1.. = text_length(&rest[length..]) {
            length += step;
        }
        // A carriage return alone is text here.
        length += line_break_length(&rest[length..]).max(usize::from(rest[length..].starts_with(b"\r")));
        if length > 0 {
            self.emit(Kind::RawText, length);
        } else if !self.open_sequence() {
            self.stray();
        }
    }
}

/// The length of the character or escaped `${` that starts a template's text; 0 where the text stops.
fn text_length(bytes: &[u8]) -> usize {
    match bytes {
        [] | [b'\r' | b'\n', ..] | [b'$' | b'%', b'{', ..] => 0,
        [b'$', b'$', b'{', ..] | [b'%', b'%', b'{', ..] => 3,
        [0..0x80, ..] => 1,
        _ => first_character(bytes).map_or(0, char::len_utf8),
    }
}

fn line_break_length(bytes: &[u8]) -> usize {
    match bytes {
        [b'\n', ..] => 1,
        [b'\r', b'\n', ..] => 2,
        _ => 0,
    }
}

fn first_character(bytes: &[u8]) -> Option<char> {
    bytes[..bytes.len().min(4)].utf8_chunks().next()?.valid().chars().next()
}

fn identifier_length(bytes: &[u8]) -> usize {
    let mut length = 0;
    loop {
        length += match bytes.get(length) {
            Some(b'a'..=b'z' | b'A'..=b'Z' | b'_') => 1,
            Some(b'0'..=b'9' | b'-') if length > 0 => 1,
            Some(0x80..) => match first_character(&bytes[length..]) {
                Some(c) if is_identifier_start(c) || (length > 0 && is_identifier_part(c)) => c.len_utf8(),
                _ => return length,
            },
            _ => return length,
        };
    }
}

/// Takes in any run of digits, dots and exponents, so that `1.2.3` is one mistake and `a.0.1` has one number.
fn number_length(bytes: &[u8]) -> usize {
    let (mut at, mut length) = (0, 0);
    loop {
        at += match &bytes[at..] {
            [b'.', ..] => {
                at += 1;
                continue;
            }
            [b'0'..=b'9', ..] => 1,
            [b'e' | b'E', b'0'..=b'9', ..] => 2,
            [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => 3,
            _ => return length,
        };
        length = at;
    }
}

fn punctuation(bytes: &[u8]) -> Option<(Kind, usize)> {
    Some(match bytes {
        [b'\n', ..] => (Kind::Newline, 1),
        [b'\r', b'\n', ..] => (Kind::Newline, 2),
        [b'.', b'.', b'.', ..] => (Kind::Ellipsis, 3),
        [b'=', b'=', ..] => (Kind::Equal, 2),
        [b'=', b'>', ..] => (Kind::Arrow, 2),
        [b'!', b'=', ..] => (Kind::NotEqual, 2),
        [b'<', b'=', ..] => (Kind::LessOrEqual, 2),
        [b'>', b'=', ..] => (Kind::GreaterOrEqual, 2),
        [b'&', b'&', ..] => (Kind::And, 2),
        [b'|', b'|', ..] => (Kind::Or, 2),
        [b':', b':', ..] => (Kind::DoubleColon, 2),
        [b'[', ..] => (Kind::OpenBracket, 1),
        [b']', ..] => (Kind::CloseBracket, 1),
        [b'(', ..] => (Kind::OpenParenthesis, 1),
        [b')', ..] => (Kind::CloseParenthesis, 1),
        [b'=', ..] => (Kind::Assign, 1),
        [b':', ..] => (Kind::Colon, 1),
        [b',', ..] => (Kind::Comma, 1),
        [b'.', ..] => (Kind::Dot, 1),
        [b'?', ..] => (Kind::Question, 1),
        [b'!', ..] => (Kind::Bang, 1),
        [b'<', ..] => (Kind::Less, 1),
        [b'>', ..] => (Kind::Greater, 1),
        [b'+', ..] => (Kind::Plus, 1),
        [b'-', ..] => (Kind::Minus, 1),
        [b'*', ..] => (Kind::Star, 1),
        [b'/', ..] => (Kind::Slash, 1),
        [b'%', ..] => (Kind::Percent, 1),
        _ => return None,
    })
}
