//! Type constraints, as in `list(object({ port = optional(number, 80) }))`.

use std::collections::BTreeMap;
use std::sync::Arc;

use cty::{ObjectType, Str, Type, Value};
use diag::{Diagnostic, Diagnostics, Span, did_you_mean};

use crate::Expr;
use crate::expr::StaticCall;

/// A type as a variable declares it, with the defaults of its optional attributes.
#[derive(Clone, Debug, PartialEq)]
pub struct TypeConstraint {
    /// May have optional attributes.
    pub ty: Type,
    /// In the order of [`Type::members`]; absent if there is no default at any depth.
    members: Option<Arc<[Member]>>,
}

#[derive(Clone, Debug, PartialEq)]
struct Member {
    constraint: TypeConstraint,
    default: Option<Value>,
}

impl From<TypeConstraint> for Member {
    fn from(constraint: TypeConstraint) -> Self {
        Self { constraint, default: None }
    }
}

impl TypeConstraint {
    /// `any`
    pub fn any() -> Self {
        Self::of(Type::Dynamic)
    }

    /// A constraint with no defaults.
    pub fn of(ty: Type) -> Self {
        Self { ty, members: None }
    }

    fn with_members(ty: Type, members: Vec<Member>) -> Self {
        let has_defaults = members.iter().any(|member| member.default.is_some() || member.constraint.has_defaults());
        Self { ty, members: has_defaults.then(|| members.into()) }
    }

    /// After an error, the faulty part is `any`.
    pub fn parse(expr: &Expr, diags: &mut Diagnostics) -> Self {
        let parsed = match (expr.as_keyword(), expr.as_call()) {
            (Some(word), _) => parse_keyword(word, expr.span()),
            (_, Some(call)) => parse_call(&call, diags),
            _ => Err(invalid("A type is a keyword such as string, or a call such as list(string).", expr.span())),
        };
        diags.report(parsed).unwrap_or_else(Self::any)
    }

    pub(crate) fn has_defaults(&self) -> bool {
        self.members.is_some()
    }

    /// Fills in the defaults, then converts.
    pub fn convert(&self, value: &Value) -> Result<Value, cty::Error> {
        cty::convert(&self.apply_defaults(value), &self.ty)
    }

    /// As [`Self::convert`], for a value that is to get these marks afterwards. An error heeds them already.
    pub fn convert_for(&self, value: &Value, marks: &cty::Marks) -> Result<Value, cty::Error> {
        self.convert(value).map_err(|error| self.convert(&value.clone().with_marks(marks)).err().unwrap_or(error))
    }

    /// The constraint and the default for what a container holds at this position, and under this key if it has keys.
    pub fn member(&self, index: usize, key: Option<&str>) -> Option<(TypeConstraint, Option<&Value>)> {
        let position = match &self.ty {
            Type::Object(object) => object.position(key?)?,
            Type::Tuple(_) => index,
            _ => 0,
        };
        match &self.members {
            Some(members) => members.get(position).map(|member| (member.constraint.clone(), member.default.as_ref())),
            None => Some((Self::of(self.ty.members().get(position)?.clone()), None)),
        }
    }

    /// Gives absent and null attributes their defaults. What does not fit the type is left for conversion to refuse.
    fn apply_defaults(&self, value: &Value) -> Value {
        let Some(members) = self.members.as_deref().filter(|_| value.is_container()) else { return value.clone() };
        let filled =
            |(index, item): (usize, &Value)| match self.member(index, value.keys().get(index).map(|key| &**key)) {
                Some((constraint, Some(default))) if item.is_null() => constraint.apply_defaults(default),
                Some((constraint, _)) => constraint.apply_defaults(item),
                None => item.clone(),
            };
        let mut keys = value.keys().to_vec();
        let mut items: Vec<_> = value.values().iter().enumerate().map(filled).collect();
        if let Type::Object(object) = &self.ty
            && value.ty().is_mapping()
        {
            for (name, member) in object.names().iter().zip(members).filter(|(name, _)| value.get_key(name).is_none()) {
                if let Some(default) = &member.default {
                    keys.push(name.clone());
                    items.push(member.constraint.apply_defaults(default));
                }
            }
        }
        rebuild(value.ty(), keys, items).with_marks(value.marks())
    }
}

/// A container of the same kind as `like`, unless its items no longer have a type in common.
fn rebuild(like: &Type, keys: Vec<Str>, items: Vec<Value>) -> Value {
    let unified = like.element_type().and_then(|element| {
        if Value::have_one_type(&items) {
            return Some((element.clone(), items.clone()));
        }
        let common = cty::unify(&items.iter().map(|item| item.ty().clone()).collect::<Vec<_>>())?;
        let items = items.iter().map(|item| cty::convert(item, &common).ok()).collect::<Option<Vec<_>>>()?;
        Value::have_one_type(&items).then_some((common, items))
    });
    match (like, unified) {
        (Type::List(_), Some((element, items))) => Value::list(element, items),
        (Type::Set(_), Some((element, items))) => Value::set(element, items),
        (Type::Map(_), Some((element, items))) => Value::map(element, keys.into_iter().zip(items)),
        _ if like.is_mapping() => Value::object(keys.into_iter().zip(items)),
        _ => Value::tuple(items),
    }
}

fn invalid(detail: impl Into<String>, span: &Span) -> Diagnostic {
    Diagnostic::error("Invalid type specification").detail(detail).at(span)
}

fn parse_keyword(word: &str, span: &Span) -> Result<TypeConstraint, Diagnostic> {
    let advice = match word {
        "string" => return Ok(TypeConstraint::of(Type::String)),
        "number" => return Ok(TypeConstraint::of(Type::Number)),
        "bool" => return Ok(TypeConstraint::of(Type::Bool)),
        "any" => return Ok(TypeConstraint::any()),
        "list" | "set" | "map" => format!(" Give the type of its elements, as in {word}(string)."),
        "object" => " Give its attributes, as in object({ name = string }).".to_owned(),
        "tuple" => " Give its elements, as in tuple([string, number]).".to_owned(),
        _ => did_you_mean(word, ["string", "number", "bool", "any"]),
    };
    Err(invalid(format!("{word:?} is not a type.{advice}"), span))
}

fn parse_call(call: &StaticCall, diags: &mut Diagnostics) -> Result<TypeConstraint, Diagnostic> {
    let name = &*call.name.text;
    let argument = || match call.arguments.as_slice() {
        [argument] => Ok(argument),
        _ => Err(invalid(format!("{name}(...) takes exactly one argument."), &call.arguments_span)),
    };
    let mut collection = |of: fn(Type) -> Type| {
        let element = TypeConstraint::parse(argument()?, diags);
        Ok(TypeConstraint::with_members(of(element.ty.clone()), vec![element.into()]))
    };
    match name {
        "list" => collection(Type::list),
        "set" => collection(Type::set),
        "map" => collection(Type::map),
        "tuple" => parse_tuple(argument()?, diags),
        "object" => parse_object(argument()?, diags),
        "string" | "number" | "bool" | "any" => {
            Err(invalid(format!("The type {name} takes no arguments. Remove the parentheses."), &call.arguments_span))
        }
        "optional" => Err(invalid("Only an attribute of an object type can be optional.", &call.name.span)),
        _ => {
            let suggestion = did_you_mean(name, ["list", "set", "map", "tuple", "object"]);
            Err(invalid(format!("{name:?} does not make a type.{suggestion}"), &call.name.span))
        }
    }
}

fn parse_tuple(argument: &Expr, diags: &mut Diagnostics) -> Result<TypeConstraint, Diagnostic> {
    let advice = "The argument of tuple is a list of types, as in tuple([string, number]).";
    let elements = argument.as_list().map_err(|_| invalid(advice, argument.span()))?;
    let members: Vec<Member> = elements.iter().map(|element| TypeConstraint::parse(element, diags).into()).collect();
    Ok(TypeConstraint::with_members(Type::tuple(members.iter().map(|member| member.constraint.ty.clone())), members))
}

fn parse_object(argument: &Expr, diags: &mut Diagnostics) -> Result<TypeConstraint, Diagnostic> {
    let advice = "The argument of object gives each attribute's name and type, as in object({ name = string }).";
    let mut attributes = BTreeMap::new();
    for (key, ty) in argument.as_map().map_err(|_| invalid(advice, argument.span()))? {
        let Some(name) = key.as_keyword() else {
            diags.push(invalid("The name of an attribute must be a bare word, without quotes.", key.span()));
            continue;
        };
        let attribute = match ty.as_call().filter(|call| &*call.name.text == "optional") {
            Some(call) => (parse_optional(&call, diags), true),
            None => (TypeConstraint::parse(&ty, diags).into(), false),
        };
        if attributes.insert(Str::from(cty::text::normalize(name)), attribute).is_some() {
            diags.push(invalid(format!("The attribute {name:?} is declared twice. Remove one."), key.span()));
        }
    }
    let types =
        attributes.iter().map(|(name, (member, optional))| (name.clone(), member.constraint.ty.clone(), *optional));
    let ty = Type::Object(ObjectType::with_optional(types));
    Ok(TypeConstraint::with_members(ty, attributes.into_values().map(|(member, _)| member).collect()))
}

fn parse_optional(call: &StaticCall, diags: &mut Diagnostics) -> Member {
    let ([ty] | [ty, _]) = call.arguments.as_slice() else {
        diags.push(invalid("optional takes a type, and then perhaps a default value.", &call.arguments_span));
        return TypeConstraint::any().into();
    };
    let constraint = TypeConstraint::parse(ty, diags);
    let default = call.arguments.get(1).and_then(|expr| {
        let value = diags.report(expr.constant())?;
        diags.report(cty::convert(&value, &constraint.ty).map_err(|error| {
            Diagnostic::error("Invalid default value for optional attribute")
                .detail(format!("The default does not fit the attribute's type: {}.", error.with_path()))
                .at(expr.span())
        }))
    });
    Member { constraint, default }
}
