//! Writes JSON as Go's encoder does, and re-indents JSON that is already encoded without decoding it.
//!
//! `serde_json` can lay out only what it has decoded, and a state is mostly attributes that are kept encoded.

use std::fmt::Display;
use std::io::Write;

use super::write_string;

const PIECE: usize = 128 << 10;

/// A document under construction. Commas and indentation are supplied.
pub struct Writer {
    out: Vec<u8>,
    indented: bool,
    depth: usize,
    place: Place,
}

/// What must be written before the next key or value.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Value,
    FirstMember,
    LaterMember,
}

impl Writer {
    pub fn compact(out: Vec<u8>) -> Self {
        Self { out, indented: false, depth: 0, place: Place::Value }
    }

    pub fn indented(out: Vec<u8>) -> Self {
        Self { indented: true, ..Self::compact(out) }
    }

    pub fn finish(self) -> Vec<u8> {
        self.out
    }

    /// Hands over what has been written, if that is enough to be worth a system call. It is whole UTF-8 if all input was.
    pub fn spill<E>(&mut self, take: &mut dyn FnMut(&[u8]) -> Result<(), E>) -> Result<(), E> {
        if self.out.len() >= PIECE {
            take(&self.out)?;
            self.out.clear();
        }
        Ok(())
    }

    #[inline]
    pub fn open(&mut self, bracket: u8) -> &mut Self {
        self.separate();
        self.out.push(bracket);
        self.depth += 1;
        self.place = Place::FirstMember;
        self
    }

    #[inline]
    pub fn close(&mut self, bracket: u8) -> &mut Self {
        self.depth = self.depth.saturating_sub(1);
        if self.place != Place::FirstMember {
            self.new_line();
        }
        self.out.push(bracket);
        self.place = Place::LaterMember;
        self
    }

    #[inline]
    pub fn key(&mut self, name: &str) -> &mut Self {
        self.string(name).colon()
    }

    #[inline]
    pub fn string(&mut self, text: &str) -> &mut Self {
        self.separate();
        write_string(&mut self.out, text);
        self
    }

    /// A number, a boolean or `null`.
    pub fn literal(&mut self, value: impl Display) -> &mut Self {
        self.separate();
        let _ = write!(self.out, "{value}");
        self
    }

    /// One value of valid JSON, in any layout.
    pub fn raw(&mut self, json: &[u8]) -> &mut Self {
        let mut rest = json;
        while let [byte, after @ ..] = rest {
            rest = match byte {
                b'"' => self.raw_string(after),
                b'{' | b'[' => (self.open(*byte), after).1,
                b'}' | b']' => (self.close(*byte), after).1,
                b':' => (self.colon(), after).1,
                b',' | b' ' | b'\n' | b'\r' | b'\t' => after.trim_ascii_start(),
                _ => self.raw_literal(rest),
            };
        }
        self
    }

    fn raw_literal<'a>(&mut self, json: &'a [u8]) -> &'a [u8] {
        let end = json.iter().position(|byte| matches!(byte, b',' | b'}' | b']') || byte.is_ascii_whitespace());
        let (literal, rest) = json.split_at(end.unwrap_or(json.len()).max(1));
        self.separate();
        self.out.extend_from_slice(literal);
        rest
    }

    /// Copies a string from after its opening quote, and returns what follows it.
    fn raw_string<'a>(&mut self, mut json: &'a [u8]) -> &'a [u8] {
        self.separate();
        self.out.push(b'"');
        loop {
            let plain = json.iter().position(|byte| matches!(byte, b'"' | b'\\' | b'<' | b'>' | b'&' | 0xe2));
            let (plain, special) = json.split_at(plain.unwrap_or(json.len()));
            self.out.extend_from_slice(plain);
            let (written, length): (&[u8], _) = match special {
                [] => return special,
                [b'"', rest @ ..] => {
                    self.out.push(b'"');
                    return rest;
                }
                [b'\\', _, ..] => (&special[..2], 2),
                [b'<', ..] => (br"\u003c", 1),
                [b'>', ..] => (br"\u003e", 1),
                [b'&', ..] => (br"\u0026", 1),
                [0xe2, 0x80, 0xa8, ..] => (br"\u2028", 3),
                [0xe2, 0x80, 0xa9, ..] => (br"\u2029", 3),
                _ => (&special[..1], 1),
            };
            self.out.extend_from_slice(written);
            json = &special[length..];
        }
    }

    #[inline]
    fn colon(&mut self) -> &mut Self {
        self.out.extend_from_slice(if self.indented { b": " } else { b":" });
        self.place = Place::Value;
        self
    }

    #[inline]
    fn separate(&mut self) {
        if self.place == Place::LaterMember {
            self.out.push(b',');
        }
        if self.place != Place::Value {
            self.new_line();
        }
        self.place = Place::LaterMember;
    }

    #[inline]
    fn new_line(&mut self) {
        if self.indented {
            self.out.push(b'\n');
            self.out.resize(self.out.len() + 2 * self.depth, b' ');
        }
    }
}
