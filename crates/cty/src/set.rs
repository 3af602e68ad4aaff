//! The order and uniqueness of a set's elements.
//!
//! The order is visible in `for` expressions, plans and state, so it is Terraform's: known values, then unknowns, then
//! null. Primitives sort naturally, and everything else by a textual key.

use std::cmp::Ordering;

use crate::{Marks, Type, Value, View, text};

pub(crate) fn build(ty: Type, mut items: Vec<Value>) -> Value {
    let mut marks = Marks::NONE;
    for item in items.iter_mut().filter(|item| item.contains_marks()) {
        marks |= item.deep_marks();
        *item = item.unmarked_deep();
    }
    if items.len() > 1 {
        if items.iter().any(Value::is_container) {
            items = sort_containers(items);
        } else {
            items.sort_by(compare);
            items.dedup_by(|a, b| is_duplicate(a, b));
        }
    }
    Value::container(ty, None, items).with_marks(&marks)
}

fn sort_containers(items: Vec<Value>) -> Vec<Value> {
    let mut keyed: Vec<_> = items.into_iter().map(|item| ((rank(&item), sort_key(&item)), item)).collect();
    keyed.sort_by(|a, b| a.0.cmp(&b.0));
    // Keys round numbers to ten digits, so one key can stand for many different elements.
    let mut unique = Vec::with_capacity(keyed.len());
    for run in keyed.chunk_by(|a, b| a.0 == b.0) {
        let mut seen = rustc_hash::FxHashSet::default();
        let items = run.iter().map(|(_, item)| item);
        unique.extend(items.filter(|item| run.len() == 1 || !item.is_wholly_known() || seen.insert(*item)).cloned());
    }
    unique
}

/// Two unknowns may turn out to differ, so both stay.
fn is_duplicate(a: &Value, b: &Value) -> bool {
    a.is_known() && (a == b || (a.is_null() && b.is_null()))
}

fn rank(value: &Value) -> u8 {
    u8::from(value.is_unknown()) + 2 * u8::from(value.is_null())
}

pub(crate) fn compare(a: &Value, b: &Value) -> Ordering {
    match (a.view(), b.view()) {
        (View::String(a), View::String(b)) => a.cmp(b),
        (View::Number(a), View::Number(b)) => a.compare(b),
        (View::Bool(a), View::Bool(b)) => a.cmp(&b),
        _ => rank(a).cmp(&rank(b)).then_with(|| sort_key(a).cmp(&sort_key(b))),
    }
}

/// Where a set's `elements` hold one that is structurally equal to `wanted`.
pub(crate) fn position(elements: &[Value], wanted: &Value) -> Option<usize> {
    if elements.len() <= 16 {
        return elements.iter().position(|element| element == wanted);
    }
    let start = elements.partition_point(|element| compare(element, wanted).is_lt());
    let mut candidates =
        elements[start..].iter().take_while(|element| *element == wanted || compare(element, wanted).is_eq());
    candidates.position(|element| element == wanted).map(|offset| start + offset)
}

fn sort_key(value: &Value) -> String {
    let mut key = String::new();
    write_key(&mut key, value);
    key
}

fn write_key(key: &mut String, value: &Value) {
    let (open, close) = match value.view() {
        View::Unknown => return key.push('?'),
        View::Null => return key.push('~'),
        View::Bool(value) => return key.push(if value { 'T' } else { 'F' }),
        View::Number(number) => return key.push_str(&number.to_general(Some(10))),
        View::String(text) => return text::write_quoted(key, text),
        View::List(_) | View::Set(_) => ('[', ']'),
        View::Map(_) => ('{', '}'),
        View::Tuple(_) | View::Object(_) => ('<', '>'),
    };
    key.push(open);
    for (index, item) in value.values().iter().enumerate() {
        if value.ty().is_map() {
            text::write_quoted(key, &value.keys()[index]);
            key.push(':');
        }
        write_key(key, item);
        key.push(';');
    }
    key.push(close);
}

impl Value {
    /// Whether a set holds an element that is structurally equal to `element`, in logarithmic time.
    pub fn set_contains(&self, element: &Value) -> bool {
        matches!(self.view(), View::Set(elements) if position(elements, &element.unmarked_deep()).is_some())
    }
}
