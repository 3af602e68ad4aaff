//! Building a value from YAML events.

use cty::text::quote;
use cty::{MAX_DEPTH, Str, Type, Value};
use rustc_hash::FxHashMap;

use super::events::{Content, Event, Parser, Style};
use super::scalar::{self, TAG_PREFIX};
use super::version_1_1;
use crate::{Error, limits};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum YamlDialect {
    /// That of `yamldecode`.
    Terraform,
    /// As Go's `yaml.v2` reads it: the first document if there is one, with octal numbers and lists to merge.
    Version11,
    /// The same, with every scalar as it was written.
    Version11AsText,
}

/// Reads one YAML document.
pub fn decode(source: &str, dialect: YamlDialect) -> Result<Value, Error> {
    let mut decoder =
        Decoder { parser: Parser::new(source), dialect, anchors: FxHashMap::default(), count: 0, deepest: 0 };
    decoder.parser.next()?;
    let Event::Start = decoder.parser.next()? else {
        return if decoder.is_strict() { Err(Error::new("the text holds no YAML document")) } else { Ok(Value::NULL) };
    };
    let root = decoder.parser.next()?;
    let value = decoder.value(root, 0)?;
    if !decoder.is_strict() {
        return Ok(value);
    }
    decoder.parser.next()?;
    match decoder.parser.next()? {
        Event::End => Ok(value),
        _ => Err(decoder.error("only one document is allowed")),
    }
}

/// An anchored value, with the number of nodes and of levels that an alias to it stands for.
struct Anchored {
    value: Value,
    count: usize,
    height: usize,
}

struct Decoder<'a> {
    parser: Parser<'a>,
    dialect: YamlDialect,
    anchors: FxHashMap<String, Anchored>,
    /// Nodes so far and the deepest level reached, both with aliases expanded.
    count: usize,
    deepest: usize,
}

impl Decoder<'_> {
    fn is_strict(&self) -> bool {
        self.dialect == YamlDialect::Terraform
    }

    fn error(&self, reason: &str) -> Error {
        Error::new(format!("unsupported YAML on line {}: {reason}", self.parser.line))
    }

    fn grow(&mut self, count: usize, depth: usize) -> Result<(), Error> {
        self.count += count;
        self.deepest = self.deepest.max(depth);
        if depth > MAX_DEPTH {
            return Err(self.error(&format!("it nests deeper than the limit of {MAX_DEPTH} levels")));
        }
        limits::check_elements(self.count)
    }

    fn value(&mut self, event: Event, depth: usize) -> Result<Value, Error> {
        let (anchor, tag, content) = match event {
            Event::Node { anchor, tag, content } => (anchor, tag, content),
            Event::Alias(name) => return self.alias(&name, depth),
            Event::Start | Event::End => return Err(self.error("a value is missing")),
        };
        let (count, deepest) = (self.count, std::mem::take(&mut self.deepest));
        self.grow(1, depth)?;
        if let Some(anchor) = &anchor {
            self.anchors.remove(anchor);
        }
        let value = self.content(content, tag.as_deref(), depth)?;
        if let Some(anchor) = anchor {
            self.anchors.insert(
                anchor,
                Anchored { value: value.clone(), count: self.count - count, height: self.deepest - depth },
            );
        }
        self.deepest = self.deepest.max(deepest);
        Ok(value)
    }

    fn alias(&mut self, name: &str, depth: usize) -> Result<Value, Error> {
        let Some(anchored) = self.anchors.get(name) else {
            // A password that starts with a star reads as an alias.
            let name = if self.is_strict() { format!("the anchor {}", quote(name)) } else { "an anchor".into() };
            return Err(self.error(&format!("{name} is not defined before this alias, or contains it")));
        };
        let value = anchored.value.clone();
        self.grow(anchored.count, depth + anchored.height)?;
        Ok(value)
    }

    fn content(&mut self, content: Content, tag: Option<&str>, depth: usize) -> Result<Value, Error> {
        let has_tag = |name| !self.is_strict() || tag.is_none_or(|tag| tag.strip_prefix(TAG_PREFIX) == Some(name));
        match content {
            Content::Scalar { text, style } => match self.dialect {
                YamlDialect::Terraform => scalar::resolve(&text, tag, style),
                YamlDialect::Version11 => version_1_1::resolve(&text, tag, style),
                YamlDialect::Version11AsText => Ok(text.into()),
            }
            .map_err(|reason| self.error(&reason)),
            Content::Sequence if has_tag("seq") => {
                let mut items = Vec::new();
                loop {
                    match self.parser.next()? {
                        Event::End => return Ok(Value::tuple(items)),
                        event => items.push(self.value(event, depth + 1)?),
                    }
                }
            }
            Content::Mapping if has_tag("map") => self.mapping(depth + 1),
            _ => Err(self.error(&format!("the tag {} does not apply here", quote(tag.unwrap_or_default())))),
        }
    }

    fn mapping(&mut self, depth: usize) -> Result<Value, Error> {
        let mut entries: Vec<(Str, Value)> = Vec::new();
        loop {
            let event = self.parser.next()?;
            if let Event::End = event {
                return Ok(Value::object(entries));
            }
            let is_quoted = matches!(event, Event::Node { content: Content::Scalar { style: Style::Quoted, .. }, .. });
            let key = cty::convert(&self.value(event, depth)?, &Type::String).unwrap_or_default();
            let key = key.as_shared_str().ok_or_else(|| self.error("a key must be a string, number or bool"))?;
            let value = self.parser.next().and_then(|event| self.value(event, depth))?;
            if &**key != "<<" || (is_quoted && !self.is_strict()) {
                entries.push((key.clone(), value));
                continue;
            }
            let is_list = value.ty().is_tuple() && !self.is_strict();
            let merged = if is_list { value.values() } else { std::slice::from_ref(&value) };
            if !merged.iter().all(|value| value.ty().is_object()) {
                let what = if self.is_strict() { "one mapping" } else { "mappings" };
                return Err(self.error(&format!("only {what} can be merged with <<")));
            }
            // In a list, the earlier mapping wins.
            entries
                .extend(merged.iter().rev().flat_map(Value::entries).map(|(key, value)| (key.clone(), value.clone())));
        }
    }
}
