//! Finds the defaults of sensitive and ephemeral variables in a file, which may be too broken to load.

use std::ops::Range;

use diag::Diagnostics;
use syntax::json::{Kind, Value};
use syntax::{Body, ExprKind};

const SECRECY: [&str; 2] = ["sensitive", "ephemeral"];

/// The ranges of the text, in order. `mistakes` are those from parsing it.
pub(super) fn secret_defaults(tree: &syntax::File, text: &str, mistakes: &Diagnostics) -> Vec<Range<usize>> {
    let mut mistakes: Vec<_> = mistakes.iter().filter_map(|it| Some(it.subject.as_ref()?.start())).collect();
    mistakes.sort_unstable();
    match tree {
        syntax::File::Native(body) => in_native(body, text, &mistakes),
        syntax::File::Json(_) if !mistakes.is_empty() => Vec::from_iter(in_broken(text, 0..text.len())),
        syntax::File::Json(root) => {
            let variables = members(root).into_iter().filter(|(name, _)| *name == "variable");
            variables.flat_map(|(_, variables)| members(variables)).filter_map(|(_, body)| in_json(body)).collect()
        }
    }
}

fn in_native(file: &Body, text: &str, mistakes: &[usize]) -> Vec<Range<usize>> {
    let ends = file.blocks.iter().skip(1).map(|next| next.header.start()).chain([text.len()]);
    let variables = file.blocks.iter().zip(ends).filter(|(block, _)| &*block.kind.text == "variable");
    let default = |(block, end): (&syntax::Block, usize)| {
        let start = block.header.end();
        if mistakes.get(mistakes.partition_point(|&at| at < start)).is_some_and(|&at| at <= end) {
            return in_broken(text, start..end);
        }
        let argument = |name| block.body.attributes.iter().find(|it| &*it.name.text == name).map(|it| &it.value);
        let is_secret = SECRECY.into_iter().filter_map(argument).any(|flag| flag.kind != ExprKind::Bool(false));
        argument("default").filter(|_| is_secret).map(|default| default.span.start()..default.span.end())
    };
    variables.filter_map(default).collect()
}

/// Without a tree to go by, nothing says where a default ends.
fn in_broken(text: &str, part: Range<usize>) -> Option<Range<usize>> {
    let within = text.get(part.clone()).filter(|within| SECRECY.iter().any(|word| within.contains(word)))?;
    Some(part.start + within.find("default")? + "default".len()..part.end)
}

fn in_json(body: &Value) -> Option<Range<usize>> {
    let arguments = members(body);
    let is_secret = arguments.iter().any(|(name, flag)| SECRECY.contains(name) && flag.kind != Kind::Bool(false));
    let (_, default) = arguments.iter().find(|(name, _)| is_secret && *name == "default")?;
    Some(default.span.start()..default.span.end())
}

/// An array of objects stands for one object with all their members.
pub(super) fn members(value: &Value) -> Vec<(&str, &Value)> {
    match &value.kind {
        Kind::Object(members) => members.iter().map(|member| (&*member.name.text, &member.value)).collect(),
        Kind::Array(items) => items.iter().flat_map(members).collect(),
        _ => Vec::new(),
    }
}
