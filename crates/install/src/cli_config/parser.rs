//! Reads the syntax of the CLI configuration, which is the first version of HCL, or JSON.
//!
//! It is not the language of modules: names may be quoted, `=` before `{` is optional, commas may part items, and
//! there are no expressions.

use std::sync::Arc;

use diag::{SourceFile, Span};

const MAX_DEPTH: usize = 32;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Value {
    Text(String),
    /// A number or a truth value, as written.
    Word(String),
    List(Vec<Value>),
    Object(Vec<Item>),
}

/// `name = value`. A block's labels are objects of one item each: `a "b" {}` is `a = { b = {} }`.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Item {
    pub(super) name: String,
    pub(super) value: Value,
    pub(super) span: Span,
}

#[derive(Debug)]
pub(super) struct SyntaxError {
    pub(super) expected: &'static str,
    pub(super) span: Span,
}

pub(super) fn parse(file: &Arc<SourceFile>) -> Result<Vec<Item>, SyntaxError> {
    let mut parser = Parser { file, rest: file.text() };
    let braced = parser.eat("{");
    let items = parser.items(braced, 0)?;
    if parser.at_end() { Ok(items) } else { Err(parser.expected("the end of the file")) }
}

struct Parser<'a> {
    file: &'a Arc<SourceFile>,
    rest: &'a str,
}

impl Parser<'_> {
    fn offset(&self) -> usize {
        self.file.text().len() - self.rest.len()
    }

    fn expected(&self, expected: &'static str) -> SyntaxError {
        SyntaxError { expected, span: self.file.span(self.offset(), self.offset()) }
    }

    fn skip_space(&mut self) {
        loop {
            self.rest = self.rest.trim_start();
            if self.rest.starts_with('#') || self.rest.starts_with("//") {
                self.rest = self.rest.split_once('\n').map_or("", |(_, rest)| rest);
            } else if let Some((_, rest)) = self.rest.strip_prefix("/*").and_then(|rest| rest.split_once("*/")) {
                self.rest = rest;
            } else {
                return;
            }
        }
    }

    fn at_end(&mut self) -> bool {
        self.skip_space();
        self.rest.is_empty()
    }

    fn eat(&mut self, token: &str) -> bool {
        self.skip_space();
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn items(&mut self, braced: bool, depth: usize) -> Result<Vec<Item>, SyntaxError> {
        let mut items = Vec::new();
        while !(if braced { self.eat("}") } else { self.at_end() }) {
            items.push(self.item(depth)?);
            self.eat(",");
        }
        Ok(items)
    }

    fn item(&mut self, depth: usize) -> Result<Item, SyntaxError> {
        self.check_depth(depth)?;
        let start = self.offset();
        let name = if self.rest.starts_with('"') { self.string()? } else { self.word("a name")? };
        let span = self.file.span(start, self.offset());
        let value = if self.eat("=") || self.eat(":") || self.rest.starts_with('{') {
            self.value(depth + 1)?
        } else {
            Value::Object(vec![self.item(depth + 1)?])
        };
        Ok(Item { name, value, span })
    }

    fn value(&mut self, depth: usize) -> Result<Value, SyntaxError> {
        self.check_depth(depth)?;
        if self.eat("{") {
            self.items(true, depth).map(Value::Object)
        } else if self.eat("[") {
            let mut values = Vec::new();
            while !self.eat("]") {
                values.push(self.value(depth + 1)?);
                self.eat(",");
            }
            Ok(Value::List(values))
        } else if self.rest.starts_with('"') {
            self.string().map(Value::Text)
        } else if self.eat("<<") {
            self.heredoc().map(Value::Text)
        } else {
            let not_a_value = self.expected("a value");
            let word = self.word("a value")?;
            let literal = matches!(&*word, "true" | "false" | "null") || word.parse::<f64>().is_ok();
            if literal { Ok(Value::Word(word)) } else { Err(not_a_value) }
        }
    }

    fn check_depth(&self, depth: usize) -> Result<(), SyntaxError> {
        if depth > MAX_DEPTH { Err(self.expected("no more than the limit of 32 levels of nesting")) } else { Ok(()) }
    }

    fn word(&mut self, expected: &'static str) -> Result<String, SyntaxError> {
        let rest = self.rest.trim_start_matches(|c: char| c.is_alphanumeric() || "_-.".contains(c));
        let word = &self.rest[..self.rest.len() - rest.len()];
        if word.is_empty() {
            return Err(self.expected(expected));
        }
        self.rest = rest;
        Ok(word.to_owned())
    }

    fn string(&mut self) -> Result<String, SyntaxError> {
        let mut strings = serde_json::Deserializer::from_str(self.rest).into_iter::<String>();
        let Some(Ok(text)) = strings.next() else { return Err(self.expected("a closed string with valid escapes")) };
        self.rest = &self.rest[strings.byte_offset()..];
        Ok(text)
    }

    fn heredoc(&mut self) -> Result<String, SyntaxError> {
        let marker = self.word("the name of a heredoc")?;
        let (mut text, mut length) = (String::new(), 0);
        for (index, line) in self.rest.split_inclusive('\n').enumerate() {
            length += line.len();
            if index > 0 && line.trim() == marker.trim_start_matches('-') {
                self.rest = &self.rest[length..];
                return Ok(text);
            } else if index > 0 {
                text.push_str(if marker.starts_with('-') { line.trim_start_matches([' ', '\t']) } else { line });
            }
        }
        Err(self.expected("the end of the heredoc"))
    }
}

impl Value {
    pub(super) fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub(super) fn texts(&self) -> Option<Vec<String>> {
        let Self::List(values) = self else { return None };
        values.iter().map(|value| value.text().map(str::to_owned)).collect()
    }

    /// The items of an object, or of a list of objects, which is how JSON repeats a block.
    pub(super) fn items(&self) -> Option<Vec<&Item>> {
        match self {
            Self::Object(items) => Some(items.iter().collect()),
            Self::List(values) => Some(values.iter().map(Self::items).collect::<Option<Vec<_>>>()?.concat()),
            Self::Text(_) | Self::Word(_) => None,
        }
    }

    pub(super) fn get(&self, name: &str) -> Option<&Value> {
        self.items()?.into_iter().rfind(|item| item.name == name).map(|item| &item.value)
    }

    pub(super) fn to_json(&self) -> serde_json::Value {
        match self {
            Self::Text(text) => text.as_str().into(),
            Self::Word(word) => serde_json::from_str(word).unwrap_or_default(),
            Self::List(values) => values.iter().map(Self::to_json).collect(),
            Self::Object(items) => items.iter().map(|item| (item.name.clone(), item.value.to_json())).collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    fn read(text: &str) -> Option<serde_json::Value> {
        parse(&SourceFile::new("test", text)).ok().map(|items| Value::Object(items).to_json())
    }

    #[test]
    fn blocks_attributes_and_json_mean_the_same() {
        let expected = Some(json!({"a": {"b.c": {"d": [1, "x\n"], "e": true}}}));
        assert_eq!(read("# one\r\na \"b.c\" { // two\r\n d = [1, \"x\\n\",] /* three */ e = true }"), expected);
        assert_eq!(read("a = { \"b.c\" = { e = true, d = [1, <<-END\n  x\n  END\n] } }"), expected);
        assert_eq!(read(r#"{"a": {"b.c": {"d": [1, "x\n"], "e": true}}}"#), expected);
    }

    #[test]
    fn broken_files_are_refused() {
        for text in ["a", "a {", "a = ", "a = b", "a = \"x", "}", "a = [1", "a = <<E\n", &"a ".repeat(100_000)] {
            assert_eq!(read(text), None);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn any_string_survives(name in ".*", text in ".*") {
            let document = json!({ name: [text] });
            prop_assert_eq!(read(&document.to_string()), Some(document));
        }

        #[test]
        fn errors_point_into_the_file(text in r#"[a1é"=:,{}\[\]<#/* \n\\-]{0,24}"#) {
            if let Err(error) = parse(&SourceFile::new("test", &*text)) {
                prop_assert!(text.is_char_boundary(error.span.start()));
            }
        }
    }
}
