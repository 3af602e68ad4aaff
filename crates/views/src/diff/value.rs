//! Comparing values, by their type where a schema gives one and otherwise by their form.

use cty::{Type, Value, View};

use super::align::{Likeness, match_lists, match_sets};
use super::document::is_spelt_number;
use super::{Diff, Edit, Mapping, Pair, Shape};

/// Compares two values of this type.
pub(crate) fn compare<'a>(pair: Pair<'a>, ty: &'a Type) -> Diff<'a> {
    let pair = pair.normalised();
    if pair.is_sensitive() {
        return pair.concealed(compare(pair.revealed(), ty).edit, false);
    }
    // Terraform's JSON has null for an unknown element, so to it a null one that turns unknown has not changed.
    if pair.before.is_present() && pair.before.value.is_null() && pair.after.value.is_unknown() {
        return pair.diff(Edit::Keep, Shape::Unknown(None));
    }
    pair.unless_hidden(false, &|pair| by_type(pair.normalised().known_part(), ty))
}

fn by_type<'a>(pair: Pair<'a>, ty: &'a Type) -> Diff<'a> {
    match ty {
        Type::Dynamic => by_form(pair.without_replacement()),
        Type::String | Type::Number | Type::Bool => scalar(&pair),
        Type::Object(object) => {
            let attributes = object.iter().filter_map(|(name, ty)| attribute(&pair, name, |child| compare(child, ty)));
            mapping(&pair, Mapping::Object, attributes.collect())
        }
        Type::Map(element) => keyed(&pair, Mapping::Map, |child| compare(child, element)),
        Type::List(element) => list(&pair, |_| element.is_object(), |child| compare(child, element)),
        Type::Set(element) => sequence(&pair, false, set_members(&pair).map(|child| compare(child, element)).collect()),
        Type::Tuple(types) => {
            let elements = types.iter().enumerate().map(|(index, ty)| compare(pair.position(index), ty));
            sequence(&pair, true, elements.collect())
        }
    }
}

/// Compares two values that have no schema, in which an empty string is just that.
pub(crate) fn compare_untyped(pair: Pair<'_>) -> Diff<'_> {
    pair.unless_hidden(false, &|pair| by_form(pair.known_part()))
}

#[derive(PartialEq)]
enum Form {
    Null,
    Bool,
    Number,
    String,
    Sequence,
    Mapping,
}

fn form(value: &Value) -> Form {
    match value.view() {
        View::Null | View::Unknown => Form::Null,
        View::Bool(_) => Form::Bool,
        View::Number(_) => Form::Number,
        View::String(_) if is_spelt_number(value) => Form::Number,
        View::String(_) => Form::String,
        View::List(_) | View::Set(_) | View::Tuple(_) => Form::Sequence,
        View::Map(_) | View::Object(_) => Form::Mapping,
    }
}

fn by_form(pair: Pair<'_>) -> Diff<'_> {
    let (before, after) = (form(pair.before.value), form(pair.after.value));
    if before != after && pair.before.is_present() && pair.after.is_present() {
        return pair.diff(Edit::Change, Shape::Retyped(Box::new([by_form(pair.removal()), by_form(pair.addition())])));
    }
    match if before == Form::Null { after } else { before } {
        Form::Mapping => keyed(&pair, Mapping::Object, compare_untyped),
        Form::Sequence => list(&pair, |element| form(element) == Form::Mapping, compare_untyped),
        _ => scalar(&pair),
    }
}

fn scalar<'a>(pair: &Pair<'a>) -> Diff<'a> {
    pair.diff(pair.edit(), Shape::Scalar { before: pair.before.value, after: pair.after.value })
}

/// One attribute of an object or block, unless it is null on both sides.
pub(super) fn attribute<'a>(
    object: &Pair<'a>,
    name: &'a str,
    compare: impl FnOnce(Pair<'a>) -> Diff<'a>,
) -> Option<(&'a str, Diff<'a>)> {
    let child = object.member(name).implicit();
    (!child.is_blank()).then(|| (name, compare(child)))
}

pub(super) fn keyed<'a>(pair: &Pair<'a>, kind: Mapping, compare: impl Fn(Pair<'a>) -> Diff<'a>) -> Diff<'a> {
    mapping(pair, kind, pair.keys().into_iter().map(|key| (&**key, compare(pair.member(key)))).collect())
}

pub(super) fn mapping<'a>(pair: &Pair<'a>, kind: Mapping, entries: Vec<(&'a str, Diff<'a>)>) -> Diff<'a> {
    pair.diff(pair.edit_with(entries.iter().map(|(_, diff)| diff.edit)), Shape::Mapping(kind, entries))
}

fn list<'a>(pair: &Pair<'a>, is_object: impl Fn(&Value) -> bool, compare: impl Fn(Pair<'a>) -> Diff<'a>) -> Diff<'a> {
    let (before, after) = (pair.before.value.elements(), pair.after.value.elements());
    let is_edit = |old: usize, new: usize| is_object(&before[old]) && is_object(&after[new]);
    let matches = match_lists(before.iter().map(Likeness), after.iter().map(Likeness), is_edit);
    sequence(pair, true, matches.into_iter().map(|indices| compare(pair.matched(indices))).collect())
}

pub(super) fn set_members<'a>(pair: &Pair<'a>) -> impl Iterator<Item = Pair<'a>> {
    match_sets(pair.before.value.elements(), pair.after.value.elements())
        .into_iter()
        .map(|indices| pair.matched(indices))
}

pub(super) fn sequence<'a>(pair: &Pair<'a>, context: bool, elements: Vec<Diff<'a>>) -> Diff<'a> {
    pair.diff(pair.edit_with(elements.iter().map(|diff| diff.edit)), Shape::Sequence { context, elements })
}
