//! Unary and binary operators.

use std::cmp::Ordering;

use cty::{Number, Type, Value};
use diag::{Diagnostic, Span};
use syntax::{BinaryOperator as Operator, UnaryOperator};

use super::Evaluator;
use crate::expr::program::Node;
use crate::residual::Term;

impl Evaluator<'_> {
    pub(super) fn unary(&mut self, operator: UnaryOperator, node: &Node, whole: &Span) -> Value {
        let start = self.checkpoint();
        let given = self.eval(node);
        let ty = if operator == UnaryOperator::Not { Type::Bool } else { Type::Number };
        let result = match self.operand(&given, &ty, node, whole).filter(|_| !self.failed_since(start)) {
            None => Value::unknown(ty),
            Some(operand) => match (operand.as_bool(), operand.as_number()) {
                (Some(value), _) => Value::bool(!value),
                (_, Some(number)) => Value::number(number.negate()),
                _ if operand.is_null() => self.fail_operation(NULL_OPERAND, ty, whole),
                _ => Value::unknown_not_null(ty),
            }
            .with_marks(operand.marks()),
        };
        self.or_residual(result, || Term::Unary(operator, given))
    }

    pub(super) fn binary(&mut self, operator: Operator, nodes: &[Node; 2], whole: &Span) -> Value {
        if matches!(operator, Operator::And | Operator::Or) {
            return self.logical(operator, nodes, whole);
        }
        let start = self.checkpoint();
        let (left, right) = (self.eval(&nodes[0]), self.eval(&nodes[1]));
        let result = match operator {
            Operator::Equal | Operator::NotEqual if self.failed_since(start) => Value::unknown(Type::Bool),
            Operator::Equal => left.equals(&right),
            Operator::NotEqual => {
                let equal = left.equals(&right);
                equal.as_bool().map_or_else(|| equal.clone(), |same| Value::bool(!same).with_marks(equal.marks()))
            }
            _ => {
                let a = self.operand(&left, &Type::Number, &nodes[0], whole);
                let b = self.operand(&right, &Type::Number, &nodes[1], whole);
                match a.zip(b).filter(|_| !self.failed_since(start)) {
                    Some((a, b)) => self.numeric(operator, &a, &b, whole).with_marks(a.marks()).with_marks(b.marks()),
                    None => Value::unknown(result_type(operator)).with_marks(left.marks()).with_marks(right.marks()),
                }
            }
        };
        self.or_residual(result, || Term::Binary(operator, left, right))
    }

    fn numeric(&mut self, operator: Operator, a: &Value, b: &Value, whole: &Span) -> Value {
        if a.is_null() || b.is_null() {
            return self.fail_operation(NULL_OPERAND, result_type(operator), whole);
        }
        let arithmetic = match operator {
            Operator::Add => Number::checked_add,
            Operator::Subtract => Number::checked_sub,
            Operator::Multiply => Number::checked_mul,
            Operator::Divide => Number::checked_div,
            Operator::Modulo => Number::checked_rem,
            _ => return compare(operator, a, b).map_or_else(|| Value::unknown_not_null(Type::Bool), Value::bool),
        };
        match a.as_number().zip(b.as_number()).map(|(a, b)| arithmetic(a, b)) {
            Some(Some(result)) => Value::number(result),
            Some(None) => self.fail_operation(NO_RESULT, Type::Number, whole),
            None => Value::unknown_not_null(Type::Number),
        }
    }

    /// Both sides are always evaluated, for their marks and types, but the errors of one that cannot matter are dropped.
    fn logical(&mut self, operator: Operator, nodes: &[Node; 2], whole: &Span) -> Value {
        let deciding = operator == Operator::Or;
        // Null counts as false here, and is an error only where neither side decides.
        let decides = |value: &Value| value.is_known() && value.is_true() == deciding;
        let start = self.checkpoint();
        let left = self.eval(&nodes[0]);
        let middle = self.checkpoint();
        let right = if left.as_bool() == Some(deciding) { self.attempt(&nodes[1]).0 } else { self.eval(&nodes[1]) };
        let (a, b) =
            (self.operand(&left, &Type::Bool, &nodes[0], whole), self.operand(&right, &Type::Bool, &nodes[1], whole));
        let left_failed = middle.errors > start.errors;
        let result = match a.zip(b) {
            None => Value::unknown(Type::Bool),
            Some((a, _)) if decides(&a) => {
                self.forget_since(middle);
                Value::bool(deciding)
            }
            Some((_, b)) if decides(&b) => {
                self.errors -= middle.errors - start.errors;
                self.reported.drain(start.reported..middle.reported);
                Value::bool(deciding)
            }
            Some((a, _)) if a.is_unknown() && !left_failed => {
                self.forget_since(middle);
                Value::unknown_not_null(Type::Bool)
            }
            Some((a, b)) if a.is_unknown() && b.is_unknown() => Value::unknown(Type::Bool),
            Some((a, b)) if a.is_unknown() || b.is_unknown() => Value::unknown_not_null(Type::Bool),
            Some(_) if self.failed_since(start) => Value::unknown(Type::Bool),
            Some((a, b)) if a.is_null() || b.is_null() => self.fail_operation(NULL_OPERAND, Type::Bool, whole),
            Some(_) => Value::bool(!deciding),
        };
        let result = result.with_marks(left.marks()).with_marks(right.marks());
        if let Some(residuals) = self.residuals.filter(|_| result.is_unknown() && result.marks().is_empty()) {
            // Beside an operator's result, which is never null, a side that does not decide changes nothing.
            let is_operation =
                |value| matches!(residuals.term(value).as_deref(), Some(Term::Binary(..) | Term::Unary(..)));
            for (known, other) in [(&left, &right), (&right, &left)] {
                if known.as_bool().is_some() && other.ty() == &Type::Bool && is_operation(other) {
                    return other.clone();
                }
            }
        }
        self.or_residual(result, || Term::Binary(operator, left, right))
    }

    #[inline]
    fn operand(&mut self, value: &Value, ty: &Type, node: &Node, whole: &Span) -> Option<Value> {
        if value.ty() == ty {
            return Some(value.clone());
        }
        let converted = cty::convert(value, ty).ok();
        if converted.is_none() {
            self.fail(&node.span, || {
                let (wanted, given) = (ty.keyword(), value.ty().friendly_name());
                Diagnostic::error("Invalid operand")
                    .detail(format!("The operator needs a {wanted}, and this {given} does not convert to one."))
                    .at(&node.span)
                    .context(whole)
            });
        }
        converted
    }

    fn fail_operation(&mut self, detail: &str, ty: Type, whole: &Span) -> Value {
        self.fail(whole, || super::failed_on_values("Operation failed").detail(detail).at(whole));
        Value::unknown(ty)
    }
}

const NO_RESULT: &str =
    "The result is not a number, as with 0 / 0, or its size lies outside the range from 1e-19728 to 1e19728.";
const NULL_OPERAND: &str = "An operand is null. Test for null first, or give a fallback with coalesce.";

fn result_type(operator: Operator) -> Type {
    match operator {
        Operator::Add | Operator::Subtract | Operator::Multiply | Operator::Divide | Operator::Modulo => Type::Number,
        _ => Type::Bool,
    }
}

fn compare(operator: Operator, a: &Value, b: &Value) -> Option<bool> {
    let strictly = if matches!(operator, Operator::Less | Operator::LessOrEqual) { less(a, b) } else { less(b, a) };
    if matches!(operator, Operator::Less | Operator::Greater) || strictly == Some(true) {
        return strictly;
    }
    match a.known_equals(b)? {
        true => Some(true),
        false => strictly,
    }
}

/// The bounds of an unknown can settle a comparison.
fn less(a: &Value, b: &Value) -> Option<bool> {
    if let Some((a, b)) = a.as_number().zip(b.as_number()) {
        return Some(a.compare(b).is_lt());
    }
    let ((a_low, a_high), (b_low, b_high)) = (range(a), range(b));
    let ordered =
        |x: Option<&Number>, y: Option<&Number>, order: Ordering| x.zip(y).is_some_and(|(x, y)| x.compare(y) == order);
    if ordered(a_high, b_low, Ordering::Less) {
        Some(true)
    } else {
        ordered(a_low, b_high, Ordering::Greater).then_some(false)
    }
}

fn range(value: &Value) -> (Option<&Number>, Option<&Number>) {
    let limits = value.refinements();
    let (lower, upper) = (limits.lower.as_ref(), limits.upper.as_ref());
    (value.as_number().or(lower.map(|bound| &bound.number)), value.as_number().or(upper.map(|bound| &bound.number)))
}
