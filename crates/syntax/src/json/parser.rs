//! JSON text to a tree. It stops at the first mistake.

use std::sync::Arc;

use diag::{Diagnostic, SourceFile};

use super::{Kind, Member, Value};
use crate::encoding::{BYTE_ORDER_MARK, Source, bad_encoding, invisible};
use crate::{MAX_DEPTH, Name, too_deep};

type Parsed<T> = Result<T, Diagnostic>;

struct Parser<'a> {
    file: &'a Arc<SourceFile>,
    text: &'a str,
    at: usize,
}

pub(crate) fn parse(Source { file, bytes }: &Source<'_>) -> Parsed<Value> {
    if let Err(error) = str::from_utf8(bytes) {
        return Err(bad_encoding().at(&file.span(error.valid_up_to(), error.valid_up_to() + 1)));
    }
    let at = if bytes.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
    let mut parser = Parser { file, text: file.text(), at };
    let root = parser.value(0)?;
    if parser.peek().is_some() {
        return Err(
            parser.error("Extraneous data after value", "The file holds one JSON value, which ends before this.")
        );
    }
    if !matches!(root.kind, Kind::Object(_) | Kind::Array(_)) {
        let detail = "The file must hold a JSON object, or an array of objects.";
        return Err(Diagnostic::error("Root value must be object").detail(detail).at(&root.span));
    }
    Ok(root)
}

impl<'a> Parser<'a> {
    /// Skips white space.
    fn peek(&mut self) -> Option<u8> {
        self.take_while(|byte| matches!(byte, b' ' | b'\t' | b'\r' | b'\n'));
        self.text.as_bytes().get(self.at).copied()
    }

    fn take_if(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.at += usize::from(found);
        found
    }

    fn take_while(&mut self, accept: impl Fn(u8) -> bool) -> &'a str {
        let start = self.at;
        self.at += self.text[start..].bytes().take_while(|&byte| accept(byte)).count();
        &self.text[start..self.at]
    }

    fn error(&self, summary: &str, detail: impl Into<String>) -> Diagnostic {
        self.error_at(self.at, summary, detail)
    }

    fn error_at(&self, start: usize, summary: &str, detail: impl Into<String>) -> Diagnostic {
        let end = self.text.ceil_char_boundary(start + 1);
        let cause = self.text[start..].chars().next().filter(|next| *next != '\r').and_then(invisible);
        Diagnostic::error(summary).detail(cause.unwrap_or_else(|| detail.into())).at(&self.file.span(start, end))
    }

    fn value(&mut self, depth: usize) -> Parsed<Value> {
        let first = self.peek();
        let start = self.at;
        let kind = match first {
            _ if depth > MAX_DEPTH => return Err(too_deep(&self.file.span(start, start))),
            Some(b'{') => Kind::Object(self.members(depth + 1)?),
            Some(b'[') => Kind::Array(self.elements(depth + 1)?),
            Some(b'"') => Kind::String(self.string()?),
            Some(b'0'..=b'9' | b'-' | b'+' | b'.') => self.number()?,
            Some(b'a'..=b'z' | b'A'..=b'Z') => self.keyword()?,
            Some(b'}') => return Err(self.error("Missing JSON value", "A value should come before this brace.")),
            Some(b']') => {
                return Err(self.error("Missing array element value", "A value should come before this bracket."));
            }
            None => return Err(self.error("Missing value", "The file ends where a JSON value should follow.")),
            Some(_) => {
                let detail =
                    "No JSON value starts like this. JSON has no comments, and its strings take double quotes.";
                return Err(self.error("Invalid start of value", detail));
            }
        };
        Ok(Value { kind, span: self.file.span(start, self.at) })
    }

    fn members(&mut self, depth: usize) -> Parsed<Vec<Member>> {
        let open = self.at;
        self.at += 1;
        let mut members = Vec::new();
        while !self.take_if(b'}') {
            members.push(self.member(depth)?);
            match self.peek() {
                Some(b'}') => {}
                Some(b',') => self.comma(b'}', "Trailing comma in object")?,
                Some(b']') => return Err(self.error("Mismatched braces", "An object is closed by }, not by ].")),
                None => {
                    return Err(self.error_at(open, "Unclosed object", "The file ends before this brace is closed."));
                }
                Some(_) => {
                    let detail = "A comma or the closing brace should come before this.";
                    return Err(self.error("Missing attribute seperator comma", detail));
                }
            }
        }
        Ok(members)
    }

    fn member(&mut self, depth: usize) -> Parsed<Member> {
        let key = self.value(depth)?;
        let Kind::String(name) = key.kind else {
            let detail = "The name of a property is a string in double quotes.";
            return Err(Diagnostic::error("Invalid object property name").detail(detail).at(&key.start_span()));
        };
        if !self.take_if(b':') {
            let summary = match self.peek() {
                Some(b'}' | b',') => "Missing object value",
                _ => "Missing property value colon",
            };
            return Err(self.error(summary, "A colon and a value must follow the name of a property."));
        }
        Ok(Member { name: Name { text: name.into(), span: key.span }, value: self.value(depth)? })
    }

    fn elements(&mut self, depth: usize) -> Parsed<Vec<Value>> {
        let open = self.at;
        self.at += 1;
        let mut elements = Vec::new();
        while !self.take_if(b']') {
            elements.push(self.value(depth)?);
            match self.peek() {
                Some(b']') => {}
                Some(b',') => self.comma(b']', "Trailing comma in array")?,
                Some(b':') => {
                    return Err(self.error("Invalid array value", "An array has no names. For those, use { }."));
                }
                Some(b'}') => return Err(self.error("Mismatched brackets", "An array is closed by ], not by }.")),
                None => {
                    return Err(self.error_at(open, "Unclosed object", "The file ends before this bracket is closed."));
                }
                Some(_) => {
                    let detail = "A comma or the closing bracket should come before this.";
                    return Err(self.error("Missing attribute seperator comma", detail));
                }
            }
        }
        Ok(elements)
    }

    fn comma(&mut self, close: u8, summary: &str) -> Parsed<()> {
        let comma = self.at;
        self.at += 1;
        if self.peek() == Some(close) {
            return Err(self.error_at(comma, summary, "JSON allows no comma after the last item. Remove it."));
        }
        Ok(())
    }

    fn keyword(&mut self) -> Parsed<Kind> {
        let start = self.at;
        match self.take_while(|byte| byte.is_ascii_alphabetic() || byte == b'_') {
            "null" => Ok(Kind::Null),
            "true" => Ok(Kind::Bool(true)),
            "false" => Ok(Kind::Bool(false)),
            word => {
                let suggestion = diag::did_you_mean(word, ["null", "true", "false"]);
                let detail = format!("JSON has no such word. Text and names go in double quotes.{suggestion}");
                Err(Diagnostic::error("Invalid JSON keyword").detail(detail).at(&self.file.span(start, self.at)))
            }
        }
    }

    fn number(&mut self) -> Parsed<Kind> {
        let start = self.at;
        let text = self.take_while(|byte| matches!(byte, b'0'..=b'9' | b'-' | b'+' | b'.' | b'e' | b'E'));
        let unsigned = text.strip_prefix('-').unwrap_or(text);
        let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, "0"));
        let is_digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
        let padded = whole.len() > 1 && whole.starts_with('0');
        if !is_digits(whole) || padded || !is_digits(fraction) || exponent.parse::<i32>().is_err() {
            let detail =
                "A JSON number has digits on both sides of its one decimal point, and no leading zero or plus.";
            return Err(Diagnostic::error("Invalid JSON number").detail(detail).at(&self.file.span(start, self.at)));
        }
        Ok(Kind::Number(text.into()))
    }

    fn string(&mut self) -> Parsed<String> {
        self.at += 1;
        let mut text = String::new();
        loop {
            text.push_str(self.take_while(|byte| byte >= b' ' && byte != b'"' && byte != b'\\'));
            match self.text.as_bytes().get(self.at) {
                Some(b'"') => {
                    self.at += 1;
                    return Ok(text);
                }
                Some(b'\\') => text.push(self.escape().ok_or_else(|| {
                    self.error("Invalid JSON string", "JSON has no such escape. For a backslash itself, write two.")
                })?),
                _ => {
                    let detail = "A string must close on its own line. Write \\n for a line break and \\t for a tab.";
                    return Err(self.error("Invalid JSON string", detail));
                }
            }
        }
    }

    fn escape(&mut self) -> Option<char> {
        let character = match self.text.as_bytes().get(self.at + 1)? {
            byte @ (b'"' | b'\\' | b'/') => char::from(*byte),
            b'b' => '\u{8}',
            b'f' => '\u{c}',
            b'n' => '\n',
            b'r' => '\r',
            b't' => '\t',
            _ => {
                let units = [self.code_unit(self.at)?, self.code_unit(self.at + 6).unwrap_or_default()];
                let character = char::decode_utf16(units).next()?.unwrap_or(char::REPLACEMENT_CHARACTER);
                self.at += 6 * character.len_utf16();
                return Some(character);
            }
        };
        self.at += 2;
        Some(character)
    }

    fn code_unit(&self, at: usize) -> Option<u16> {
        let digits = self.text.get(at..at + 6)?.strip_prefix("\\u").filter(|digits| !digits.starts_with('+'))?;
        u16::from_str_radix(digits, 16).ok()
    }
}
