//! Writing YAML exactly as Terraform does, since the text ends up in resource arguments.

use cty::{Value, View};

use crate::Error;
use crate::limits::{self, MAX_STRING_BYTES};

/// A quoted string is folded at its first space past this column.
const WIDTH: usize = 80;
/// A longer key needs the explicit `? key` form.
const MAX_SIMPLE_KEY_BYTES: usize = 128;

pub(super) fn encode(value: &Value) -> Result<String, Error> {
    let mut writer = Writer { out: String::new(), column: 0 };
    writer.node(value, 0, Place::Root);
    writer.start_line(0);
    if !value.is_container() && value.as_str().is_none() {
        writer.out.push_str("...\n");
    }
    limits::check_bytes(writer.out.len())?;
    Ok(writer.out)
}

/// What precedes a node on its line.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Root,
    /// `-`, or the `:` of an explicit key. A collection can start on the same line.
    Indicator,
    /// `"key":`
    Key,
}

struct Writer {
    out: String,
    column: usize,
}

fn is_break(character: char) -> bool {
    matches!(character, '\n' | '\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

fn is_printable(character: char) -> bool {
    matches!(character, '\n' | ' '..='~' | '\u{a0}'..='\u{fefe}' | '\u{ff00}'..='\u{fffd}')
}

impl Writer {
    fn write(&mut self, text: &str) {
        self.out.push_str(text);
        self.column += text.chars().count();
    }

    fn start_line(&mut self, indent: usize) {
        if self.column > 0 {
            self.out.push('\n');
        }
        // Indents alone can outgrow the value a thousand times. Past the limit the text is thrown away.
        if self.out.len() <= MAX_STRING_BYTES {
            self.out.extend(std::iter::repeat_n(' ', indent));
        }
        self.column = indent;
    }

    /// `indent` is that of the node's own lines.
    fn node(&mut self, value: &Value, indent: usize, place: Place) {
        if self.out.len() > MAX_STRING_BYTES {
            return;
        }
        if place == Place::Indicator || (place == Place::Key && value.is_empty()) {
            self.write(" ");
        }
        match value.view() {
            View::Null | View::Unknown => self.write("null"),
            View::Bool(value) => self.write(if value { "true" } else { "false" }),
            View::Number(number) => self.write(&number.to_string()),
            View::String(text) => self.string(text, indent.max(2)),
            _ if value.is_empty() => self.write(if value.ty().is_mapping() { "{}" } else { "[]" }),
            _ => self.collection(value, indent, place),
        }
    }

    fn collection(&mut self, collection: &Value, indent: usize, place: Place) {
        // A sequence is not indented under its key.
        let indent = if place == Place::Key && collection.ty().is_sequence() { indent - 2 } else { indent };
        for (index, item) in collection.values().iter().enumerate() {
            if index > 0 || place == Place::Key {
                self.start_line(indent);
            }
            let place = match collection.keys().get(index) {
                Some(key) => self.key(key, indent),
                None => {
                    self.write("-");
                    Place::Indicator
                }
            };
            self.node(item, indent + 2, place);
        }
    }

    fn key(&mut self, key: &str, indent: usize) -> Place {
        let is_simple = key.len() <= MAX_SIMPLE_KEY_BYTES && !key.contains(is_break);
        if is_simple {
            self.quoted(key, None);
        } else {
            self.write("? ");
            self.string(key, indent + 2);
            self.start_line(indent);
        }
        self.write(":");
        if is_simple { Place::Key } else { Place::Indicator }
    }

    fn string(&mut self, text: &str, indent: usize) {
        let has_trailing_space = || text.split(is_break).any(|line| line.ends_with(' '));
        if text.contains('\n') && text.chars().all(is_printable) && !has_trailing_space() {
            self.literal(text, indent);
        } else {
            self.quoted(text, Some(indent));
        }
    }

    fn literal(&mut self, text: &str, indent: usize) {
        let indentation = if text.starts_with(|first| first == ' ' || is_break(first)) { "2" } else { "" };
        let chomping = match text.strip_suffix(is_break) {
            None => "-",
            Some(rest) if rest.is_empty() || rest.ends_with(is_break) => "+",
            Some(_) => "",
        };
        self.out.extend(["|", indentation, chomping, "\n"]);
        for line in text.split_inclusive(is_break) {
            self.column = 0;
            if !line.starts_with(is_break) {
                self.start_line(indent);
            }
            self.write(line);
        }
        if text.ends_with(is_break) {
            self.column = 0;
        }
    }

    /// `fold_indent` is the indent of continuation lines, if there may be any.
    fn quoted(&mut self, text: &str, fold_indent: Option<usize>) {
        self.write("\"");
        // Terraform escapes every character of a string that starts with a byte order mark.
        let escapes_all = text.starts_with('\u{feff}');
        for (index, character) in text.char_indices() {
            let may_fold =
                || self.column > WIDTH && index > 0 && index + 1 < text.len() && !text[..index].ends_with(' ');
            match fold_indent {
                _ if escapes_all => self.write(&escape(character)),
                Some(indent) if character == ' ' && may_fold() => {
                    self.start_line(indent);
                    self.write(if text[index + 1..].starts_with(' ') { "\\" } else { "" });
                }
                _ if is_printable(character) && !is_break(character) && !matches!(character, '"' | '\\') => {
                    self.out.push(character);
                    self.column += 1;
                }
                _ => self.write(&escape(character)),
            }
        }
        self.write("\"");
    }
}

fn escape(character: char) -> String {
    let mut named =
        "\0\x07\x08\t\n\x0b\x0c\r\x1b\"\\\u{85}\u{a0}\u{2028}\u{2029}".chars().zip("0abtnvfre\"\\N_LP".chars());
    match (named.find(|(own, _)| *own == character), u32::from(character)) {
        (Some((_, letter)), _) => format!("\\{letter}"),
        (_, code @ ..=0xff) => format!("\\x{code:02X}"),
        (_, code @ ..=0xffff) => format!("\\u{code:04X}"),
        (_, code) => format!("\\U{code:08X}"),
    }
}
