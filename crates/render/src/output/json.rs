//! The flat configuration as `.tf.json`.

use std::collections::BTreeMap;

use super::expression::{one_line, template_text};
use crate::document::{Argument, Block, Reading};
use crate::form::Form;

/// The blocks of the language that a body may have several of, with no label to tell them apart.
const REPEATED: &[&str] =
    &["action_trigger", "assert", "import", "moved", "postcondition", "precondition", "removed", "validation"];

/// Numbers keep all their digits, and members their order.
enum Json {
    Raw(String),
    Array(Vec<Json>),
    Object(Vec<(String, Json)>),
}

pub(crate) fn json(document: &[Block]) -> String {
    let mut text = String::new();
    Json::Object(members(document, true)).write(&mut text, 0);
    text + "\n"
}

impl Json {
    fn string(text: &str) -> Self {
        Self::Raw(serde_json::Value::from(text).to_string())
    }

    fn write(&self, out: &mut String, depth: usize) {
        let (brackets, members): (_, Vec<(Option<&str>, &Json)>) = match self {
            Self::Raw(text) => return out.push_str(text),
            Self::Array(elements) => (['[', ']'], elements.iter().map(|element| (None, element)).collect()),
            Self::Object(members) => (['{', '}'], members.iter().map(|(name, value)| (Some(&**name), value)).collect()),
        };
        let new_line =
            |out: &mut String, depth| out.extend(std::iter::once("\n").chain(std::iter::repeat_n("  ", depth)));
        out.push(brackets[0]);
        for (index, (name, value)) in members.iter().enumerate() {
            out.push_str(if index == 0 { "" } else { "," });
            new_line(out, depth + 1);
            if let Some(name) = name {
                Self::string(name).write(out, 0);
                out.push_str(": ");
            }
            value.write(out, depth + 1);
        }
        if !members.is_empty() {
            new_line(out, depth);
        }
        out.push(brackets[1]);
    }
}

/// One member for each type of block, in order of first appearance.
fn members(blocks: &[Block], top_level: bool) -> Vec<(String, Json)> {
    let blocks: Vec<_> = blocks.iter().collect();
    let member = |(kind, blocks): (&str, Vec<&Block>)| {
        let keeps_order = blocks.iter().any(|block| block.foreign) || matches!(kind, "provisioner" | "dynamic");
        let value = if REPEATED.contains(&kind) || (keeps_order && !top_level) {
            Json::Array(blocks.iter().map(|block| by_label(&[block], 0)).collect())
        } else {
            by_label(&blocks, 0)
        };
        (kind.to_owned(), value)
    };
    grouped(&blocks, |block| &block.kind).into_iter().map(member).collect()
}

fn grouped<'a>(blocks: &[&'a Block], key: impl Fn(&'a Block) -> &'a str) -> Vec<(&'a str, Vec<&'a Block>)> {
    let mut places = BTreeMap::new();
    let mut groups: Vec<(&str, Vec<&Block>)> = Vec::new();
    for block in blocks {
        let place = *places.entry(key(block)).or_insert(groups.len());
        match groups.get_mut(place) {
            Some((_, group)) => group.push(block),
            None => groups.push((key(block), vec![block])),
        }
    }
    groups
}

/// A level of objects for each label from `position` on, and the bodies beneath.
fn by_label(blocks: &[&Block], position: usize) -> Json {
    match blocks {
        [first, ..] if position < first.labels.len() => {
            let groups = grouped(blocks, |block| block.labels.get(position).map_or("", String::as_str));
            Json::Object(
                groups.into_iter().map(|(label, group)| (label.to_owned(), by_label(&group, position + 1))).collect(),
            )
        }
        [only] => body(only),
        _ => Json::Array(blocks.iter().map(|block| body(block)).collect()),
    }
}

/// Members are sorted, so that a block reads back as the same bytes where it is taken for an object.
fn body(block: &Block) -> Json {
    let arguments =
        block.leading.iter().chain(&block.arguments).map(|argument| (argument.name.clone(), value(argument)));
    let absent = block.absent.iter().map(|name| (name.clone(), Json::Raw("null".to_owned())));
    let comment = (!block.comments.is_empty()).then(|| ("//".to_owned(), Json::string(&block.comments.join(", "))));
    let mut all: Vec<_> = comment.into_iter().chain(arguments).chain(absent).collect();
    all.extend(members(&in_json_order(&block.blocks), false));
    all.sort_by(|(a, _), (b, _)| (a == "dynamic", a).cmp(&(b == "dynamic", b)));
    Json::Object(all)
}

/// JSON puts all `dynamic` blocks last, so a block that must follow one of its type becomes `dynamic` too.
fn in_json_order(blocks: &[Block]) -> Vec<Block> {
    let mut generated: Option<&str> = None;
    let mut ordered = Vec::with_capacity(blocks.len());
    for block in blocks {
        if block.kind == "dynamic" {
            generated = Some(block.generated_kind());
        }
        if generated != Some(&block.kind) {
            ordered.push(block.clone());
            continue;
        }
        let mut once = Block::new("dynamic", &[&block.kind]);
        once.set("for_each", Form::Tuple(vec![Form::word(0)]));
        once.set_static("iterator", Form::name("once"));
        if !block.labels.is_empty() {
            once.set("labels", Form::Tuple(block.labels.iter().cloned().map(Form::Text).collect()));
        }
        let content =
            Block { kind: "content".into(), labels: Vec::new(), foreign: false, absent: Vec::new(), ..block.clone() };
        once.blocks.push(content);
        ordered.push(once);
    }
    ordered
}

fn value(argument: &Argument) -> Json {
    spell(&argument.form, argument.reading)
}

fn spell(form: &Form, reading: Reading) -> Json {
    let text = |form: &Form| match (form, reading) {
        (Form::Text(text), Reading::Constant) => text.clone(),
        (_, Reading::Static | Reading::Constant) => one_line(form),
        (Form::Template(parts), Reading::Value) => template(parts),
        (_, Reading::Value) => template(std::slice::from_ref(form)),
    };
    match form {
        Form::Word(word) => Json::Raw(word.clone()),
        Form::Tuple(elements) => Json::Array(elements.iter().map(|element| spell(element, reading)).collect()),
        // JSON refuses a repeated key, which an unknown one might be; and with "dynamic" it would look like a block.
        Form::Object(items)
            if items
                .iter()
                .all(|(key, _)| matches!(key, Form::Text(key) if key != "dynamic" || reading != Reading::Value)) =>
        {
            Json::Object(items.iter().map(|(key, value)| (text(key), spell(value, reading))).collect())
        }
        _ => Json::string(&text(form)),
    }
}

/// A template loses a byte order mark at its start, and is taken as plain text after a carriage return that ends no
/// line. Each is therefore written as an interpolation.
fn template(parts: &[Form]) -> String {
    let mut safe = Vec::with_capacity(parts.len());
    for part in parts {
        let Form::Text(text) = part else {
            safe.push(part.clone());
            continue;
        };
        let is_unsafe =
            |&(at, found): &(usize, &str)| if found == "\r" { !text[at..].starts_with("\r\n") } else { at == 0 };
        let mut done = 0;
        for (at, found) in text.match_indices(['\r', '\u{feff}']).filter(is_unsafe) {
            safe.extend([Form::Text(text[done..at].to_owned()), Form::Word(syntax::quote(found))]);
            done = at + found.len();
        }
        safe.push(Form::Text(text[done..].to_owned()));
    }
    template_text(&safe, |text| text.replace("${", "$${").replace("%{", "%%{"))
}
