//! `ignore_changes`: puts prior values back into the arguments.

use config::Lifecycle;
use cty::{Path, Step, Value};
use lang::StepKind;
use lang::schema::Block;

pub(crate) fn path_of(steps: &[lang::Step]) -> Path {
    let step = |step: &lang::Step| match &step.kind {
        StepKind::Attribute(name) => Step::Attr(name.clone()),
        StepKind::String(key) => Step::Key(key.clone()),
        StepKind::Number(digits) => digits.parse().map_or_else(|_| Step::key(&**digits), Step::Index),
    };
    steps.iter().map(step).collect()
}

/// The part of a value that a path in a `lifecycle` block names. Unlike in an expression, `.name` fits only an object
/// and `["key"]` only a map. Terraform passes over other paths, and so a plan must too.
pub(super) fn part_at<'v>(path: &[Step], value: &'v Value) -> Option<&'v Value> {
    path.iter().try_fold(value, |value, step| match step {
        Step::Attr(_) if !value.ty().is_object() => None,
        Step::Key(_) if !value.ty().is_map() => None,
        _ if value.ty().is_set() => None,
        _ => step.apply(value),
    })
}

/// With a schema, `all` leaves out what no configuration could set.
pub(super) fn ignore_changes(lifecycle: &Lifecycle, block: Option<&Block>, prior: &Value, config: &Value) -> Value {
    if prior.is_null() {
        return config.clone();
    }
    if lifecycle.ignore_all_changes {
        let Some(block) = block else { return prior.clone() };
        return prior.transform(|path, value| match block.attribute_at(path) {
            Some(attribute)
                if attribute.computed && !attribute.optional && matches!(path.last(), Some(Step::Attr(_))) =>
            {
                Value::null(value.ty().clone())
            }
            _ => value,
        });
    }
    let restore = |config: Value, steps: &Vec<lang::Step>| restore(&path_of(steps), prior, &config).unwrap_or(config);
    lifecycle.ignore_changes.iter().fold(config.clone(), restore)
}

/// `config` with the prior value at `path`; `None` where either of them has no such place.
fn restore(path: &[Step], prior: &Value, config: &Value) -> Option<Value> {
    // A last key that is not one of a map stands for the whole of its container, as in Terraform.
    let (path, key) = match path {
        [container @ .., Step::Key(key)] => (container, Some(key)),
        _ => (path, None),
    };
    let (old, new) = (part_at(path, prior)?, part_at(path, config)?);
    let restored = match key {
        _ if new.ty().is_map() && new.is_unknown() => return None,
        Some(key) if new.ty().is_map() => restore_key(key, old, new)?,
        _ => old.clone(),
    };
    replace(config, path, restored)
}

/// `None` where the new part does not have the type of the other elements of its collection.
fn replace(whole: &Value, path: &[Step], part: Value) -> Option<Value> {
    let Some((step, rest)) = path.split_first() else { return Some(part) };
    let position = match step {
        Step::Attr(name) | Step::Key(name) => whole.keys().binary_search(name).ok()?,
        Step::Index(index) => *index,
        Step::Element(_) => return None,
    };
    let mut items = whole.values().to_vec();
    items[position] = replace(step.apply(whole)?, rest, part)?;
    (!whole.ty().is_collection() || Value::have_one_type(&items)).then(|| whole.with_values(items))
}

/// A key of a map is ignored also in its coming and going.
fn restore_key(key: &cty::Str, prior: &Value, config: &Value) -> Option<Value> {
    let old = prior.get_key(key);
    if old.is_none() && config.get_key(key).is_none() {
        return None;
    }
    let others = config.entries().filter(|(other, _)| *other != key);
    let entries: Vec<_> =
        others.chain(old.map(|old| (key, old))).map(|(key, value)| (key.clone(), value.clone())).collect();
    let values: Vec<_> = entries.iter().map(|(_, value)| value.clone()).collect();
    let element = config.ty().element_type()?.clone();
    Value::have_one_type(&values).then(|| Value::map(element, entries).with_marks(config.marks()))
}
