//! Rewriting RE2 syntax as the syntax of the `regex` crate.
//!
//! The two look alike but differ: in RE2 `\d`, `\w`, `\s` and `\b` are ASCII, classes do not nest, and a brace that
//! starts no count is literal. So every pattern is parsed, and written out in a form that has one meaning.

use std::fmt::Write;

use crate::scan::Scan;

const MAX_REPEAT: usize = 1000;
const POSIX_CLASSES: [&str; 14] = [
    "alnum", "alpha", "ascii", "blank", "cntrl", "digit", "graph", "lower", "print", "punct", "space", "upper", "word",
    "xdigit",
];

type Parsed<T> = Result<T, &'static str>;

/// The pattern for the `regex` crate, in which no group has a name, and the names that the groups had.
pub(super) fn translate(source: &str) -> Parsed<(String, Vec<Option<String>>)> {
    let mut translator =
        Translator { rest: source, out: String::new(), names: Vec::new(), last: Last::Nothing, repeats: vec![1] };
    while !translator.rest.is_empty() {
        translator.item()?;
    }
    if translator.repeats.len() > 1 {
        Err("a parenthesis is not closed")
    } else {
        Ok((translator.out, translator.names))
    }
}

/// What a repetition would apply to.
#[derive(Clone, Copy)]
enum Last {
    Nothing,
    /// With the product of the counts that are nested in it.
    Atom(usize),
    Repetition,
}

struct Translator<'a> {
    rest: &'a str,
    out: String,
    names: Vec<Option<String>>,
    last: Last,
    /// For the whole pattern and each open group, the largest product of nested counts so far.
    repeats: Vec<usize>,
}

impl<'a> Translator<'a> {
    fn emit(&mut self, text: &str, last: Last) {
        self.out.push_str(text);
        self.last = last;
    }

    fn literal(&mut self, character: char) {
        let _ = if character.is_ascii_alphanumeric() {
            self.out.write_char(character)
        } else {
            write!(self.out, "\\x{{{:x}}}", u32::from(character))
        };
        self.last = Last::Atom(1);
    }

    fn set_repeats(&mut self, product: usize) {
        if let Some(largest) = self.repeats.last_mut() {
            *largest = product.max(*largest);
        }
    }

    fn item(&mut self) -> Parsed<()> {
        if let Some(class) = self.named_class()? {
            self.emit(&class, Last::Atom(1));
            return Ok(());
        }
        if let Some((text, count)) = self.counted()? {
            return self.repetition(text, count);
        }
        let start = self.rest;
        match self.rest.take_any().unwrap_or_default() {
            '*' | '+' | '?' => self.repetition(&start[..1], 1)?,
            '.' | '^' | '$' => self.emit(&start[..1], Last::Atom(1)),
            '|' => self.emit("|", Last::Nothing),
            '(' => self.group()?,
            ')' => {
                let product =
                    self.repeats.pop().filter(|_| !self.repeats.is_empty()).ok_or("a parenthesis is not opened")?;
                self.set_repeats(product);
                self.emit(")", Last::Atom(product));
            }
            '[' => self.class()?,
            '\\' => self.escape()?,
            character => self.literal(character),
        }
        Ok(())
    }

    /// Takes `{n}`, `{n,}` or `{n,m}`, and gives it with its largest count.
    fn counted(&mut self) -> Parsed<Option<(&'a str, usize)>> {
        let Some(after) = self.rest.strip_prefix('{') else { return Ok(None) };
        let inner = &after[..after.find(|next: char| !next.is_ascii_digit() && next != ',').unwrap_or(after.len())];
        let number = |digits: &str| {
            let is_plain = !digits.is_empty() && !digits.contains(',') && (digits == "0" || !digits.starts_with('0'));
            is_plain.then(|| digits.parse().unwrap_or(usize::MAX))
        };
        let (least, most) = inner.split_once(',').filter(|(_, most)| !most.is_empty()).unwrap_or_else(|| {
            let only = inner.strip_suffix(',').unwrap_or(inner);
            (only, only)
        });
        let (Some(least), Some(most), true) = (number(least), number(most), after[inner.len()..].starts_with('}'))
        else {
            return Ok(None);
        };
        if least > most {
            return Err("the counts of a repetition are in the wrong order");
        }
        let text;
        (text, self.rest) = self.rest.split_at(inner.len() + 2);
        Ok(Some((text, most)))
    }

    fn repetition(&mut self, operator: &str, count: usize) -> Parsed<()> {
        let product = match self.last {
            Last::Nothing => return Err("a repetition operator has nothing to repeat"),
            Last::Repetition => return Err("one repetition operator follows another"),
            Last::Atom(nested) => nested.saturating_mul(count.max(1)),
        };
        if product > MAX_REPEAT {
            return Err("a repetition count is above 1000");
        }
        self.set_repeats(product);
        self.emit(operator, Last::Repetition);
        if self.rest.take("?") {
            self.out.push('?');
        }
        Ok(())
    }

    fn group(&mut self) -> Parsed<()> {
        if self.rest.take("?P<") || self.rest.take("?<") {
            let is_word =
                |name: &&str| !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
            let name = self
                .rest
                .take_until(">")
                .filter(is_word)
                .ok_or("a group's name is invalid; lookbehind is not supported")?;
            self.names.push(Some(name.to_owned()));
        } else if self.rest.take("?") {
            return self.flags();
        } else {
            self.names.push(None);
        }
        self.repeats.push(1);
        self.emit("(", Last::Nothing);
        Ok(())
    }

    /// Reads what follows `(?`. The `regex` crate refuses a flag that is given twice.
    fn flags(&mut self) -> Parsed<()> {
        const INVALID: &str = "the only flags are i, m, s and U; lookahead is not supported";
        let written = &self.rest[..self.rest.find([':', ')']).ok_or(INVALID)?];
        self.rest = &self.rest[written.len()..];
        let (on, off) = written.split_once('-').unwrap_or((written, ""));
        if written.ends_with('-') || !on.chars().chain(off.chars()).all(|flag| "imsU".contains(flag)) {
            return Err(INVALID);
        }
        let mut flags: String = "imsU".chars().filter(|&flag| on.contains(flag) && !off.contains(flag)).collect();
        flags.extend("-imsU".chars().filter(|&flag| off.contains(flag) || (flag == '-' && !off.is_empty())));
        if self.rest.take_any() == Some(':') {
            self.repeats.push(1);
            self.emit(&format!("(?{flags}:"), Last::Nothing);
        } else if !flags.is_empty() {
            self.emit(&format!("(?{flags})"), Last::Nothing);
        }
        Ok(())
    }

    fn escape(&mut self) -> Parsed<()> {
        for (letter, anchor) in [("A", r"\A"), ("z", r"\z"), ("b", r"(?-u:\b)"), ("B", r"(?-u:\B)")] {
            if self.rest.take(letter) {
                self.emit(anchor, Last::Atom(1));
                return Ok(());
            }
        }
        if self.rest.take("Q") {
            let text = self.rest.take_until(r"\E").unwrap_or_else(|| std::mem::take(&mut self.rest));
            text.chars().for_each(|character| self.literal(character));
        } else {
            let character = self.escaped_character()?;
            self.literal(character);
        }
        Ok(())
    }

    fn escaped_character(&mut self) -> Parsed<char> {
        const INVALID: &str = "an escape sequence is not valid; backreferences are not supported";
        let octal = self.rest.bytes().take(3).take_while(|byte| matches!(byte, b'0'..=b'7')).count();
        let (digits, radix) = if octal > 1 || self.rest.starts_with('0') {
            (self.take_bytes(octal), 8)
        } else if self.rest.take("x{") {
            (self.rest.take_until("}"), 16)
        } else if self.rest.take("x") {
            (self.take_bytes(2), 16)
        } else {
            let character = self.rest.take_any().ok_or("the pattern ends in a backslash")?;
            return match "atnvfr".find(character) {
                Some(index) => Ok(char::from(b"\x07\t\n\x0b\x0c\r"[index])),
                None => Some(character)
                    .filter(|character| character.is_ascii() && !character.is_alphanumeric())
                    .ok_or(INVALID),
            };
        };
        let code =
            digits.filter(|digits| !digits.starts_with('+')).and_then(|digits| u32::from_str_radix(digits, radix).ok());
        code.and_then(char::from_u32).ok_or(INVALID)
    }

    fn take_bytes(&mut self, count: usize) -> Option<&'a str> {
        let taken;
        (taken, self.rest) = self.rest.split_at_checked(count)?;
        Some(taken)
    }

    /// Takes `\d`, `\pL` or the like, in a form that is valid both inside and outside brackets.
    fn named_class(&mut self) -> Parsed<Option<String>> {
        let Some(letter) = self.rest.strip_prefix('\\').and_then(|rest| rest.chars().next()) else { return Ok(None) };
        let members = match letter.to_ascii_lowercase() {
            'd' => "0-9",
            'w' => "0-9A-Za-z_",
            's' => r"\t\n\f\r ",
            'p' => "",
            _ => return Ok(None),
        };
        self.take_bytes(2);
        let caret = |negated| if negated != letter.is_ascii_uppercase() { "^" } else { "" };
        if !members.is_empty() {
            return Ok(Some(format!("[{}{members}]", caret(false))));
        }
        let written =
            if self.rest.take("{") { self.rest.take_until("}") } else { self.take_bytes(1) }.unwrap_or_default();
        let name = written.strip_prefix('^').unwrap_or(written);
        if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_alphabetic() || b"_- ".contains(&byte)) {
            return Err("the name of a Unicode class is not valid");
        }
        Ok(Some(format!(r"[{}\p{{{name}}}]", caret(name != written))))
    }

    fn class(&mut self) -> Parsed<()> {
        let opening = if self.rest.take("^") { "[^" } else { "[" };
        self.out.push_str(opening);
        loop {
            self.class_item()?;
            if self.rest.take("]") {
                self.emit("]", Last::Atom(1));
                return Ok(());
            }
        }
    }

    fn class_item(&mut self) -> Parsed<()> {
        if let Some((name, rest)) = self.rest.strip_prefix("[:").and_then(|rest| rest.split_once(":]")) {
            if !POSIX_CLASSES.contains(&name.strip_prefix('^').unwrap_or(name)) {
                return Err("the name of a POSIX class is not valid");
            }
            self.rest = rest;
            self.out.extend(["[:", name, ":]"]);
        } else if let Some(class) = self.named_class()? {
            self.out.push_str(&class);
        } else {
            let low = self.class_character()?;
            self.literal(low);
            if !self.rest.starts_with("-]") && self.rest.take("-") {
                let high = Some(self.class_character()?).filter(|&high| high >= low).ok_or("a range runs backwards")?;
                self.out.push('-');
                self.literal(high);
            }
        }
        Ok(())
    }

    fn class_character(&mut self) -> Parsed<char> {
        if self.rest.take("\\") {
            self.escaped_character()
        } else {
            self.rest.take_any().ok_or("a bracket is not closed")
        }
    }
}
