//! Functions that use regular expressions.

mod translate;

use std::sync::{Arc, LazyLock};

use cty::{ObjectType, Type, Value};
use parking_lot::RwLock;
use regex::{Captures, Regex, RegexBuilder};
use rustc_hash::FxHashMap;

use crate::call::{Call, Outcome};
use crate::function::{Function, define};
use crate::signature::string;
use crate::{Error, limits};

const MAX_CACHED_PATTERNS: usize = 1024;
const MAX_COMPILED_BYTES: usize = 128 << 20;

pub(crate) fn functions() -> Vec<Function> {
    let searcher = |name, ty| define(name, [string("pattern"), string("string")], ty);
    vec![
        searcher("regex", Type::Dynamic)
            .about("Gives the first match of a regular expression, or its groups.")
            .predict(match_type)
            .body(first_match),
        searcher("regexall", Type::list(Type::Dynamic))
            .about("Lists all matches of a regular expression, or their groups.")
            .predict(|call| match_type(call).map(Type::list))
            .body(all_matches),
        define("replace", [string("str"), string("substr"), string("replace")], Type::String)
            .about("Replaces each occurrence of a string, or of a regular expression between slashes.")
            .body(replace),
    ]
}

struct Pattern {
    regex: Regex,
    /// The name of each group, from the first.
    names: Vec<Option<String>>,
    /// The type of one match; none if the groups are named only in part.
    match_type: Option<Type>,
}

impl Pattern {
    fn compile(source: &str) -> Result<Arc<Pattern>, Error> {
        static CACHE: LazyLock<RwLock<FxHashMap<String, Arc<Pattern>>>> = LazyLock::new(RwLock::default);
        if let Some(pattern) = CACHE.read().get(source) {
            return Ok(pattern.clone());
        }
        let invalid = |reason| Error::new(format!("invalid regular expression: {reason}"));
        let (translated, names) = translate::translate(source).map_err(invalid)?;
        let regex = RegexBuilder::new(&translated).size_limit(MAX_COMPILED_BYTES).build();
        let regex =
            regex.map_err(|_| invalid("it names an unknown Unicode class, or is too large or too deeply nested"))?;
        let match_type = match names.iter().flatten().count() {
            _ if names.is_empty() => Some(Type::String),
            0 => Some(Type::tuple(names.iter().map(|_| Type::String))),
            named => {
                (named == names.len()).then(|| Type::object(names.iter().flatten().map(|name| (&**name, Type::String))))
            }
        };
        let pattern = Arc::new(Pattern { regex, names, match_type });
        let mut cache = CACHE.write();
        if cache.len() >= MAX_CACHED_PATTERNS {
            cache.clear();
        }
        cache.insert(source.to_owned(), pattern.clone());
        Ok(pattern)
    }

    /// The pattern in the first argument, and the type of its matches.
    fn of(call: &Call<'_>) -> Result<(Arc<Pattern>, Type), Error> {
        let pattern = Pattern::compile(call.text(0)).map_err(|error| error.blame(0))?;
        let ty = pattern.match_type.clone();
        Ok((pattern, ty.ok_or_else(|| Error::argument(0, "either all groups must have names, or none"))?))
    }

    fn matches<'a>(&'a self, text: &'a str, ty: &'a Type) -> Box<dyn Iterator<Item = Value> + 'a> {
        match ty {
            Type::String => Box::new(self.regex.find_iter(text).map(|found| found.as_str().into())),
            Type::Object(object) => {
                Box::new(self.regex.captures_iter(text).map(|found| self.named_groups(&found, object)))
            }
            _ => Box::new(self.regex.captures_iter(text).map(|found| Value::tuple(groups(&found)))),
        }
    }

    fn named_groups(&self, captures: &Captures<'_>, object: &ObjectType) -> Value {
        let mut values = vec![Value::NULL; object.len()];
        for (name, group) in self.names.iter().flatten().zip(groups(captures)) {
            if let Some(position) = object.position(name) {
                values[position] = group;
            }
        }
        Value::object_of(object, values)
    }

    /// Writes the replacement for one match, in which `$1`, `$name` and `${name}` stand for groups.
    fn expand(&self, out: &mut String, template: &str, captures: &Captures<'_>) -> Result<(), Error> {
        let mut rest = template;
        while let Some((literal, after)) = rest.split_once('$') {
            out.push_str(literal);
            rest = match reference(after) {
                Some((name, after)) => {
                    out.push_str(self.group(name, captures).unwrap_or_default());
                    limits::check_bytes(out.len())?;
                    after
                }
                None => {
                    out.push('$');
                    after.strip_prefix('$').unwrap_or(after)
                }
            };
        }
        out.push_str(rest);
        limits::check_bytes(out.len())
    }

    fn group<'a>(&self, name: &str, captures: &Captures<'a>) -> Option<&'a str> {
        let found = match name.parse::<usize>() {
            Ok(number) if name == "0" || !name.starts_with('0') => captures.get(number),
            _ => {
                let groups = self.names.iter().zip(captures.iter().skip(1));
                groups.filter(|(own, _)| own.as_deref() == Some(name)).find_map(|(_, group)| group)
            }
        };
        found.map(|group| group.as_str())
    }
}

/// The name after a dollar sign, and what follows it.
fn reference(text: &str) -> Option<(&str, &str)> {
    let inner = text.strip_prefix('{').unwrap_or(text);
    let after = inner.trim_start_matches(|character: char| character.is_alphanumeric() || character == '_');
    let name = Some(&inner[..inner.len() - after.len()]).filter(|name| !name.is_empty())?;
    Some((name, if text.starts_with('{') { after.strip_prefix('}')? } else { after }))
}

fn groups(captures: &Captures<'_>) -> impl Iterator<Item = Value> {
    captures.iter().skip(1).map(|group| group.map_or(Value::null(Type::String), |group| group.as_str().into()))
}

fn match_type(call: &Call<'_>) -> Result<Type, Error> {
    if call[0].is_unknown() { Ok(Type::Dynamic) } else { Ok(Pattern::of(call)?.1) }
}

fn first_match(call: &Call<'_>) -> Outcome {
    let (pattern, ty) = Pattern::of(call)?;
    pattern.matches(call.text(1), &ty).next().ok_or_else(|| Error::new("the pattern matches no part of the string"))
}

fn all_matches(call: &Call<'_>) -> Outcome {
    let (pattern, ty) = Pattern::of(call)?;
    Ok(Value::list(ty.clone(), limits::collect(pattern.matches(call.text(1), &ty).map(Ok))?))
}

fn replace(call: &Call<'_>) -> Outcome {
    let (text, wanted, replacement) = (call.text(0), call.text(1), call.text(2));
    let Some(source) = wanted.strip_prefix('/').and_then(|rest| rest.strip_suffix('/')) else {
        if replacement.len() > wanted.len() {
            limits::check_bytes(
                text.len() + text.matches(wanted).count().saturating_mul(replacement.len() - wanted.len()),
            )?;
        }
        return Ok(text.replace(wanted, replacement).into());
    };
    let pattern = Pattern::compile(source)?;
    let (mut out, mut copied) = (String::with_capacity(text.len()), 0);
    for captures in pattern.regex.captures_iter(text) {
        let Some(whole) = captures.get(0) else { continue };
        out.push_str(&text[copied..whole.start()]);
        pattern.expand(&mut out, replacement, &captures)?;
        copied = whole.end();
    }
    Ok((out + &text[copied..]).into())
}
