//! `condition ? a : b`

use std::cmp::Ordering;

use cty::{Bound, Marks, Refinements, Type, Value};
use diag::Diagnostic;

use super::Evaluator;
use crate::expr::program::Node;
use crate::residual::{Residuals, Term, certain_type};

impl Evaluator<'_> {
    pub(super) fn conditional(&mut self, [condition_node, true_node, false_node]: &[Node; 3]) -> Value {
        let start = self.checkpoint();
        let condition = self.eval(condition_node);
        let choice = match condition.as_bool() {
            None => cty::convert(&condition, &Type::Bool).ok().and_then(|condition| condition.as_bool()),
            choice => choice,
        };
        // Both arms decide the type and the marks, but only the chosen one can fail.
        let mut other_failed = false;
        let mut arm = |node, when| {
            if choice == Some(when) {
                return self.eval(node);
            }
            let value;
            (value, other_failed) = self.attempt(node);
            value
        };
        let (if_true, if_false) = (arm(true_node, true), arm(false_node, false));
        // The other arm is the cause of nothing.
        let marks_of = |arm: &Value, when: bool| {
            arm.marks().without(&if choice == Some(!when) { Marks::ORIGIN } else { Marks::NONE })
        };
        let marks = condition.marks() | &(marks_of(&if_true, true) | marks_of(&if_false, false));
        let term =
            || Term::Conditional { condition: condition.clone(), if_true: if_true.clone(), if_false: if_false.clone() };
        // A residual of no known type may turn out to be the string to which all else converts.
        let may_agree_later =
            self.residuals.is_some() && !(if_true.has_wholly_known_type() && if_false.has_wholly_known_type());
        let holds_secret =
            self.secret || if_true.contains_mark(&Marks::SECRET) || if_false.contains_mark(&Marks::SECRET);
        let Some(ty) = common_type(&if_true, &if_false) else {
            if may_agree_later {
                return self.or_residual(Value::DYNAMIC, term).with_marks(&marks);
            }
            self.forget_since(start);
            let arms = true_node.span.to(&false_node.span);
            self.fail(&arms, || inconsistent(&if_true, &if_false, holds_secret).at(&arms));
            return self.or_residual(Value::DYNAMIC, term);
        };
        let Some(choice) = choice else {
            let ty = if self.residuals.is_some() { certain_type(&ty, [&if_true, &if_false]) } else { ty };
            let result = if condition.is_unknown() {
                either(&if_true, &if_false, ty).with_marks(&marks)
            } else {
                self.fail(&condition_node.span, || bad_condition(&condition).at(&condition_node.span));
                Value::unknown(ty)
            };
            return self.or_residual(result, term);
        };
        let (chosen, other, node) =
            if choice { (&if_true, &if_false, true_node) } else { (&if_false, &if_true, false_node) };
        let converted =
            if chosen.ty() == &ty || ty.is_dynamic() { Ok(chosen.clone()) } else { cty::convert(chosen, &ty) };
        match (converted, self.residuals) {
            (Ok(result), None) => result.with_marks(&marks),
            (Ok(result), Some(residuals)) => {
                let other = Some(other).filter(|other| !other_failed && !is_untyped_null(other));
                let wants_outline = self.surroundings.scope.is_some_and(crate::Scope::wants_outlines);
                settle(residuals, (chosen, other), result, wants_outline, term).with_marks(&marks)
            }
            (Err(_), _) if may_agree_later => self.or_residual(Value::DYNAMIC, term).with_marks(&marks),
            (Err(error), _) => {
                // The shared type has the keys of both results.
                let cause = if holds_secret { String::new() } else { format!(": {error}") };
                self.fail(&node.span, || {
                    Diagnostic::error("Inconsistent conditional result types")
                        .detail(format!("This result does not convert to the type that both results share{cause}."))
                        .at(&node.span)
                });
                self.or_residual(Value::unknown(ty).with_marks(&marks), term)
            }
        }
    }
}

/// The residual form of a chosen arm. The conditional stays if the other arm may yet change the type of this one.
fn settle(
    residuals: &Residuals,
    (chosen, other): (&Value, Option<&Value>),
    result: Value,
    wants_outline: bool,
    term: impl FnOnce() -> Term,
) -> Value {
    let is_open = |other: &&Value| !keeps_type(chosen, other) || (chosen.is_unknown() && chosen.ty().has_dynamic());
    match other.filter(is_open) {
        None => residuals.converted(chosen, result, None, term),
        Some(_) if wants_outline && (chosen.is_container() || chosen.is_null()) => residuals.outline(chosen),
        Some(other) => residuals.add(certain_type(result.ty(), [chosen, other]), term()),
    }
}

/// Whether nothing that the other arm turns out to be can change the type that the chosen one is converted to.
fn keeps_type(chosen: &Value, other: &Value) -> bool {
    let is_alike = chosen.is_container()
        && other.is_container()
        && chosen.ty().keyword() == other.ty().keyword()
        && (chosen.len(), chosen.keys()) == (other.len(), other.keys());
    match chosen.ty() {
        _ if other.has_wholly_known_type() => true,
        Type::String => true,
        Type::List(element) | Type::Map(element) => **element == Type::String,
        Type::Set(_) => false,
        _ => is_alike && chosen.values().iter().zip(other.values()).all(|(chosen, other)| keeps_type(chosen, other)),
    }
}

fn is_untyped_null(value: &Value) -> bool {
    value.is_null() && value.ty().is_dynamic() && value.marks().is_empty()
}

fn common_type(a: &Value, b: &Value) -> Option<Type> {
    if is_untyped_null(a) {
        Some(b.ty().clone())
    } else if is_untyped_null(b) || a.ty() == b.ty() {
        Some(a.ty().clone())
    } else if a.ty().is_dynamic() || b.ty().is_dynamic() {
        Some(Type::Dynamic)
    } else {
        cty::unify(&[a.ty().clone(), b.ty().clone()])
    }
}

/// What is known of a value that will be one of these two.
fn either(a: &Value, b: &Value, ty: Type) -> Value {
    if a.is_null() && b.is_null() {
        return Value::null(ty);
    }
    let not_null = a.is_definitely_not_null() && b.is_definitely_not_null();
    let mut limits = Refinements { not_null, ..Refinements::NONE };
    if a.ty() == &Type::Number && b.ty() == &Type::Number {
        limits.lower = looser(a, b, |limits| &limits.lower, Ordering::Less);
        limits.upper = looser(a, b, |limits| &limits.upper, Ordering::Greater);
    } else if a.ty().is_collection() && a.ty() == b.ty() && !a.is_null() && !b.is_null() {
        let ((a_least, a_most), (b_least, b_most)) = (a.length_range(), b.length_range());
        limits.min_length = a_least.min(b_least);
        limits.max_length = a_most.zip(b_most).map(|(a, b)| a.max(b));
    }
    Value::unknown(ty).refine(limits)
}

fn looser(a: &Value, b: &Value, end: fn(&Refinements) -> &Option<Bound>, outward: Ordering) -> Option<Bound> {
    let bound =
        |value: &Value| value.as_number().cloned().map(Bound::inclusive).or_else(|| end(value.refinements()).clone());
    let (a, b) = (bound(a)?, bound(b)?);
    let order = a.number.compare(&b.number);
    Some(if order == outward || (order.is_eq() && a.inclusive) { a } else { b })
}

fn bad_condition(condition: &Value) -> Diagnostic {
    if condition.is_null() {
        return Diagnostic::error("Null condition").detail("The condition is null. It must be true or false.");
    }
    Diagnostic::error("Incorrect condition type")
        .detail(format!("The condition must be true or false, and this {} is neither.", condition.ty().friendly_name()))
}

fn inconsistent(if_true: &Value, if_false: &Value, secret: bool) -> Diagnostic {
    let difference = if secret { String::new() } else { format!(": {}", difference(if_true.ty(), if_false.ty())) };
    Diagnostic::error("Inconsistent conditional result types")
        .detail(format!("Both results must convert to one type, and these do not{difference}."))
}

/// The first place where the true and the false result's types cannot be reconciled.
fn difference(a: &Type, b: &Type) -> String {
    let clash = |a: &Type, b: &Type| cty::unify(&[a.clone(), b.clone()]).is_none();
    match (a, b) {
        (Type::Object(a), Type::Object(b)) => {
            for (name, a) in a.iter() {
                match b.get(name) {
                    None => return format!("only the true result has the attribute {name:?}"),
                    Some(b) if clash(a, b) => return format!("in the attribute {name:?}, {}", difference(a, b)),
                    Some(_) => {}
                }
            }
            if let Some(name) = b.names().iter().find(|name| a.get(name).is_none()) {
                return format!("only the false result has the attribute {name:?}");
            }
        }
        (Type::Tuple(a), Type::Tuple(b)) if a.len() != b.len() => {
            return format!("the true result has {} elements and the false one {}, of mixed types", a.len(), b.len());
        }
        _ if a.keyword() == b.keyword() => {
            if let Some((a, b)) = a.members().iter().zip(b.members()).find(|(a, b)| clash(a, b)) {
                return format!("in an element, {}", difference(a, b));
            }
        }
        _ => {}
    }
    format!("the true result is {} and the false one is {}", a.friendly_name(), b.friendly_name())
}
