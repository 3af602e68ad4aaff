//! Types and conversions as expressions.

use cty::{Type, Value};
use lang::TypeConstraint;

use super::Flattener;
use super::forms::Typing;
use crate::form::Form;

impl Flattener<'_, '_> {
    pub(super) fn spell_type(&self, constraint: &TypeConstraint) -> Form {
        let member = |index, key: Option<&str>| {
            constraint
                .member(index, key)
                .map_or((Form::name("any"), None), |(inner, default)| (self.spell_type(&inner), default))
        };
        let argument = match &constraint.ty {
            Type::Object(object) => {
                let attribute = |name: &cty::Str| {
                    let (ty, default) = member(0, Some(name));
                    let default = default.map(|default| self.speller().value(default, Typing::Loose));
                    let ty = if object.is_optional(name) {
                        Form::call("optional", Vec::from_iter([ty].into_iter().chain(default)))
                    } else {
                        ty
                    };
                    (Form::Text(name.to_string()), ty)
                };
                Form::Object(object.names().iter().map(attribute).collect())
            }
            Type::Tuple(types) => Form::Tuple((0..types.len()).map(|index| member(index, None).0).collect()),
            ty if ty.is_collection() => member(0, None).0,
            ty => return Form::name(ty.keyword()),
        };
        Form::call(constraint.ty.keyword(), [argument])
    }

    pub(super) fn conversion(&self, form: Form, to: &TypeConstraint) -> Form {
        match &to.ty {
            Type::Dynamic => form,
            ty if ty.is_primitive() || ty.element_type().is_some_and(Type::is_dynamic) => {
                Form::call(&format!("to{}", ty.keyword()), [form])
            }
            // The attributes of an object type are written as bare words. A conditional converts to any other type.
            ty if !has_spelling(ty) => {
                let example = self.speller().value(&example_of(ty), Typing::Exact);
                Form::Conditional(Box::new([Form::word(true), form, example]))
            }
            _ => Form::call("convert", [form, self.spell_type(to)]),
        }
    }
}

/// A value whose spelling has this type, and needs no type to be written out.
fn example_of(ty: &Type) -> Value {
    match ty {
        _ if has_spelling(ty) => Value::null(ty.clone()),
        Type::List(element) => Value::list(Type::Dynamic, [example_of(element)]),
        Type::Set(element) => Value::set(Type::Dynamic, [example_of(element)]),
        Type::Map(element) => Value::map(Type::Dynamic, [("key", example_of(element))]),
        Type::Object(object) => Value::object(object.iter().map(|(name, ty)| (name.clone(), example_of(ty)))),
        _ => Value::tuple(ty.members().iter().map(example_of)),
    }
}

/// A value of the same type that tells nothing else, for the arm of a conditional that is not chosen.
pub(super) fn blank(value: &Value) -> Value {
    let emptied = match value.ty() {
        _ if value.is_null() => return value.clone(),
        Type::String => Value::string(""),
        Type::Number => Value::number(0_i64),
        Type::Bool => Value::FALSE,
        _ if value.is_unknown() => return value.clone(),
        Type::List(element) if value.is_wholly_known() => Value::list(Type::clone(element), []),
        Type::Set(element) if value.is_wholly_known() => Value::set(Type::clone(element), []),
        Type::Map(element) if value.is_wholly_known() => Value::empty_map(Type::clone(element)),
        _ => value.with_values(value.values().iter().map(blank).collect()),
    };
    emptied.with_marks(value.marks())
}

/// Whether a reader that converts a value again gets the same with or without a conversion to this type. One to a number
/// does not qualify, since it turns "080" into "80".
pub(super) fn is_lossless(ty: &Type) -> bool {
    matches!(ty, Type::Dynamic | Type::String | Type::List(_) | Type::Map(_)) && ty.members().iter().all(is_lossless)
}

fn has_spelling(ty: &Type) -> bool {
    let is_word = |name: &cty::Str| syntax::is_identifier(name) && &**name != "for";
    ty.as_object().is_none_or(|object| object.names().iter().all(is_word)) && ty.members().iter().all(has_spelling)
}
