//! A pull parser for JSON text.

use std::borrow::Cow;

use crate::{Error, codec};

/// A JSON value, or the opening bracket of one.
pub(super) enum Token<'a> {
    Null,
    Bool(bool),
    Number(&'a str),
    String(Cow<'a, str>),
    Array,
    Object,
}

#[derive(Clone)]
pub(super) struct Reader<'a> {
    bytes: &'a [u8],
    /// The same, if it is all UTF-8, which spares checking each string.
    text: Option<&'a str>,
    position: usize,
    depth: usize,
}

impl<'a> Reader<'a> {
    /// Runs `read`, which must use up all of `bytes`.
    pub(super) fn read_all<T>(bytes: &'a [u8], read: impl FnOnce(&mut Self) -> Result<T, Error>) -> Result<T, Error> {
        let mut reader = Reader { bytes, text: str::from_utf8(bytes).ok(), position: 0, depth: 0 };
        let result = read(&mut reader)?;
        if reader.peek().is_some() { Err(reader.expected("the end of the text")) } else { Ok(result) }
    }

    pub(super) fn skip_closing_brackets(&mut self) {
        while self.take_punctuation(b']') || self.take_punctuation(b'}') {}
    }

    fn expected(&self, what: &str) -> Error {
        let before = &self.bytes[..self.position.min(self.bytes.len())];
        let line = memchr::memchr_iter(b'\n', before).count() + 1;
        let column = before.len() - memchr::memrchr(b'\n', before).map_or(0, |index| index + 1) + 1;
        Error::new(format!("invalid JSON at line {line}, column {column}: expected {what}"))
    }

    fn peek(&mut self) -> Option<u8> {
        while let Some(b' ' | b'\t' | b'\n' | b'\r') = self.bytes.get(self.position) {
            self.position += 1;
        }
        self.bytes.get(self.position).copied()
    }

    fn rest(&self) -> &'a [u8] {
        self.bytes.get(self.position..).unwrap_or_default()
    }

    fn take(&mut self, text: &[u8]) -> bool {
        let found = self.rest().starts_with(text);
        self.position += if found { text.len() } else { 0 };
        found
    }

    fn take_punctuation(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.position += usize::from(found);
        found
    }

    /// After `Array`, call [`Reader::elements`]; after `Object`, [`Reader::properties`].
    pub(super) fn token(&mut self) -> Result<Token<'a>, Error> {
        match self.peek() {
            Some(b'"') => self.string().map(Token::String),
            Some(b'-' | b'0'..=b'9') => self.number().map(Token::Number),
            Some(b'[') if self.take(b"[") => Ok(Token::Array),
            Some(b'{') if self.take(b"{") => Ok(Token::Object),
            Some(b'n') if self.take(b"null") => Ok(Token::Null),
            Some(b't') if self.take(b"true") => Ok(Token::Bool(true)),
            Some(b'f') if self.take(b"false") => Ok(Token::Bool(false)),
            _ => Err(self.expected("a value")),
        }
    }

    pub(super) fn elements(&mut self, read: impl FnMut(&mut Self) -> Result<(), Error>) -> Result<(), Error> {
        self.members(b']', read)
    }

    pub(super) fn properties(
        &mut self,
        mut read: impl FnMut(&mut Self, &str) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.members(b'}', |reader| {
            if reader.peek() != Some(b'"') {
                return Err(reader.expected("a property name in double quotes"));
            }
            let name = reader.string()?;
            if reader.take_punctuation(b':') { read(reader, &name) } else { Err(reader.expected("a colon")) }
        })
    }

    fn members(&mut self, close: u8, mut read: impl FnMut(&mut Self) -> Result<(), Error>) -> Result<(), Error> {
        self.depth = codec::deeper(self.depth)?;
        let mut closed = self.take_punctuation(close);
        while !closed {
            read(self)?;
            closed = self.take_punctuation(close);
            if !closed && !self.take_punctuation(b',') {
                return Err(self.expected("a comma or a closing bracket"));
            }
        }
        self.depth -= 1;
        Ok(())
    }

    pub(super) fn skip(&mut self) -> Result<(), Error> {
        match self.token()? {
            Token::Array => self.elements(Reader::skip),
            Token::Object => self.properties(|reader, _| reader.skip()),
            _ => Ok(()),
        }
    }

    fn digits(&mut self) -> Result<(), Error> {
        let count = self.rest().iter().take_while(|byte| byte.is_ascii_digit()).count();
        self.position += count;
        if count == 0 { Err(self.expected("a digit")) } else { Ok(()) }
    }

    fn number(&mut self) -> Result<&'a str, Error> {
        let start = self.position;
        self.take(b"-");
        if !self.take(b"0") {
            self.digits()?;
        }
        if self.take(b".") {
            self.digits()?;
        }
        if self.take(b"e") || self.take(b"E") {
            let _signed = self.take(b"+") || self.take(b"-");
            self.digits()?;
        }
        Ok(str::from_utf8(&self.bytes[start..self.position]).unwrap_or_default())
    }

    /// As in Go, bytes that are not UTF-8 and lone surrogates become U+FFFD.
    fn string(&mut self) -> Result<Cow<'a, str>, Error> {
        self.position += 1;
        let mut text = self.plain_run();
        while !self.take(b"\"") {
            if !self.take(b"\\") {
                return Err(self.expected("a closing quote"));
            }
            let owned = text.to_mut();
            owned.push(self.escape()?);
            owned.push_str(&self.plain_run());
        }
        Ok(text)
    }

    fn plain_run(&mut self) -> Cow<'a, str> {
        let rest = self.rest();
        let length = rest.iter().position(|byte| matches!(byte, b'"' | b'\\' | 0..0x20)).unwrap_or(rest.len());
        let checked = self.text.and_then(|text| text.get(self.position..self.position + length));
        self.position += length;
        checked.map_or_else(|| codec::text(&rest[..length]), Cow::Borrowed)
    }

    fn escape(&mut self) -> Result<char, Error> {
        if let Some(index) = self.rest().first().and_then(|letter| memchr::memchr(*letter, b"\"\\/bfnrt")) {
            self.position += 1;
            return Ok(char::from(b"\"\\/\x08\x0c\n\r\t"[index]));
        }
        let first =
            self.rest().strip_prefix(b"u").and_then(code_unit).ok_or_else(|| self.expected("a valid escape"))?;
        self.position += 5;
        let second = self.rest().strip_prefix(b"\\u").and_then(code_unit);
        let decoded = char::decode_utf16([first].into_iter().chain(second)).next().and_then(Result::ok);
        let character = decoded.unwrap_or(char::REPLACEMENT_CHARACTER);
        self.position += 6 * (character.len_utf16() - 1);
        Ok(character)
    }
}

fn code_unit(bytes: &[u8]) -> Option<u16> {
    bytes.get(..4)?.iter().try_fold(0, |unit, &byte| Some(unit << 4 | char::from(byte).to_digit(16)? as u16))
}
