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
    let Some((step, rest)) = path.split_first() else { return Some(prior.clone()) };
    if let (Step::Attr(key) | Step::Key(key), [], true) = (step, rest, config.ty().is_map()) {
        return restore_key(key, prior, config);
    }
    let restored = restore(rest, step.apply(prior)?, step.apply(config)?)?;
    let position = match step {
        Step::Attr(name) | Step::Key(name) => config.keys().binary_search(name).ok()?,
        Step::Index(index) => *index,
        Step::Element(_) => return None,
    };
    let mut items = config.values().to_vec();
    items[position] = restored;
    (!config.ty().is_collection() || Value::have_one_type(&items)).then(|| config.with_values(items))
}

/// A key of a map is ignored also in its coming and going.
fn restore_key(key: &cty::Str, prior: &Value, config: &Value) -> Option<Value> {
    let old = prior.get_key(key);
    if config.is_unknown() || (old.is_none() && config.get_key(key).is_none()) {
        return None;
    }
    let others = config.entries().filter(|(other, _)| *other != key);
    let entries: Vec<_> =
        others.chain(old.map(|old| (key, old))).map(|(key, value)| (key.clone(), value.clone())).collect();
    if entries.is_empty() && prior.is_null() {
        return Some(prior.clone());
    }
    let values: Vec<_> = entries.iter().map(|(_, value)| value.clone()).collect();
    let element = config.ty().element_type()?.clone();
    Value::have_one_type(&values).then(|| Value::map(element, entries).with_marks(config.marks()))
}
