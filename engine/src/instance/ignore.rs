//! `ignore_changes`: puts prior values back into the arguments.

use cty::{Path, Step, Value};
use diag::Diagnostics;
use lang::StepKind;
use lang::schema::Block;

use super::Instance;

pub(crate) fn path_of(steps: &[lang::Step]) -> Path {
    let step = |step: &lang::Step| match &step.kind {
        StepKind::Attribute(name) => Step::Attr(name.clone()),
        StepKind::String(key) => Step::Key(key.clone()),
        StepKind::Number(digits) => digits.parse().map_or_else(|_| Step::key(&**digits), Step::Index),
    };
    steps.iter().map(step).collect()
}

/// The part of a value that a path in a `lifecycle` block names. As in an expression, `.name` and `["name"]` are the same.
pub(crate) fn part_at<'v>(path: &[Step], value: &'v Value) -> Option<&'v Value> {
    path.iter().try_fold(value, |value, step| step.apply(value).filter(|_| !value.ty().is_set()))
}

/// What one instance ignores.
#[derive(Default)]
pub(crate) struct Ignoring {
    all: bool,
    paths: Vec<Path>,
}

impl Ignoring {
    /// `config` with the prior values. With a schema, `all` leaves out what no configuration could set.
    pub(crate) fn apply(&self, block: Option<&Block>, prior: &Value, config: &Value) -> Value {
        if prior.is_null() {
            return config.clone();
        }
        if self.all {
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
        self.paths.iter().fold(config.clone(), |config, path| restore(path, prior, &config).unwrap_or(config))
    }
}

impl Instance<'_> {
    pub(crate) fn ignoring(&self, diags: &mut Diagnostics) -> Option<&Ignoring> {
        if self.ignoring.get().is_none() {
            let mut ignoring = Ignoring::default();
            if let Some(lifecycle) = self.resource.config.map(|config| &config.lifecycle) {
                ignoring.all = lifecycle.ignore_all_changes;
                for entry in &lifecycle.ignore_changes {
                    ignoring.paths.extend(entry.path(Some(self.block())).map(path_of));
                    ignoring.paths.extend(self.computed_paths(entry, diags)?);
                }
            }
            _ = self.ignoring.set(ignoring);
        }
        self.ignoring.get()
    }
}

/// `config` with the prior value at `path`; `None` where either of them has no such place.
fn restore(path: &[Step], prior: &Value, config: &Value) -> Option<Value> {
    let (last, above) = path.split_last()?;
    let (old, new) = (part_at(above, prior)?, part_at(above, config)?);
    let restored = match last {
        Step::Attr(key) | Step::Key(key) if new.ty().is_mapping() => restore_key(key, old, new)?,
        Step::Index(index) if new.ty().is_mapping() => restore_key(&index.to_string().into(), old, new)?,
        // People write `block["argument"]` for a list of one block, and Terraform then ignores the whole list.
        Step::Key(_) if new.ty().is_sequence() => old.clone(),
        _ => return replace(config, path, part_at(path, prior)?.clone()),
    };
    replace(config, above, restored)
}

/// `None` where the new part does not have the type of the other elements of its collection.
pub(super) fn replace(whole: &Value, path: &[Step], part: Value) -> Option<Value> {
    let Some((step, rest)) = path.split_first() else { return Some(part) };
    let position = match step {
        Step::Attr(name) | Step::Key(name) => whole.keys().binary_search(name).ok()?,
        Step::Index(index) => *index,
        Step::Element(_) => return None,
    };
    let mut items = whole.values().to_vec();
    items[position] = replace(part_at(std::slice::from_ref(step), whole)?, rest, part)?;
    (!whole.ty().is_collection() || Value::have_one_type(&items)).then(|| whole.with_values(items))
}

/// A key is ignored also in its coming and going. A null object has no keys to go by, since a schema may fix them.
fn restore_key(key: &cty::Str, prior: &Value, config: &Value) -> Option<Value> {
    let old = prior.get_key(key);
    let is_object = config.ty().is_object();
    let is_absent = |value: &Value| value.is_null() || !value.ty().is_mapping();
    if config.is_unknown()
        || old.or(config.get_key(key)).is_none()
        || (is_object && [prior, config].into_iter().any(is_absent))
    {
        return None;
    }
    let others = config.entries().filter(|(other, _)| *other != key);
    let entries: Vec<_> =
        others.chain(old.map(|old| (key, old))).map(|(key, value)| (key.clone(), value.clone())).collect();
    let restored = match config.ty().element_type() {
        None => Value::object(entries),
        Some(element) => {
            let values: Vec<_> = entries.iter().map(|(_, value)| value.clone()).collect();
            Value::have_one_type(&values).then(|| Value::map(element.clone(), entries))?
        }
    };
    Some(restored.with_marks(config.marks()))
}
