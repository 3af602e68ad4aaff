//! Lowering a syntax tree to a [`Program`].

use std::sync::OnceLock;

use addrs::InstanceKey;
use cty::{Number, ObjectType, Str, Type, Value};
use diag::{Diagnostic, Diagnostics, Span};
use syntax::json;
use syntax::{ExprKind, Name, ObjectItem, TemplatePart, Traversal, UnaryOperator};

use super::program::{Bound, Call, Callee, For, Free, Index, Kind, Node, Program, Record, Splat, Step};
use super::{Expr, Source, caching};
use crate::{Reference, Subject, TypeConstraint};

pub(super) fn lower(source: &Source) -> Program {
    let mut lowering = Lowering::default();
    let node = match source {
        Source::Native(expr) => lowering.expr(expr),
        Source::Json(value) => lowering.json(value),
        Source::Literal(value, span) => Node { kind: Kind::Literal(value.clone()), span: span.clone() },
    };
    let Lowering { free, bound, .. } = lowering;
    let mut program = Program { node, free, bound, caches: 0 };
    caching::mark(&mut program);
    program
}

/// Lowers JSON with its strings as plain text.
pub(super) fn lower_plain_json(value: &json::Value) -> Program {
    let node = Lowering { plain_strings: true, ..Lowering::default() }.json(value);
    Program { node, free: Vec::new(), bound: Vec::new(), caches: 0 }
}

#[derive(Default)]
struct Lowering {
    free: Vec<Free>,
    bound: Vec<Bound>,
    variables: Vec<Variable>,
    plain_strings: bool,
}

enum Variable {
    Named { name: Str, used: bool },
    Unnamed,
    SplatItem,
}

impl Lowering {
    fn expr(&mut self, expr: &syntax::Expr) -> Node {
        let kind = match &expr.kind {
            ExprKind::Null => Kind::Literal(Value::NULL),
            ExprKind::Bool(value) => Kind::Literal(Value::bool(*value)),
            ExprKind::Number(text) => number(text, &expr.span),
            ExprKind::String(text) => Kind::Literal(Value::string(text.as_str())),
            ExprKind::Template(parts) => self.template(parts, &expr.span).kind,
            ExprKind::Wrap(inner) | ExprKind::Parenthesized(inner) => self.expr(inner).kind,
            ExprKind::Traversal(traversal) => self.traversal(traversal),
            ExprKind::Relative { source, steps } => {
                Kind::Steps(Box::new(self.expr(source)), steps.iter().map(Step::from).collect())
            }
            ExprKind::Index { collection, key, brackets } => {
                let (collection, key) = (self.expr(collection), self.expr(key));
                self.note_own_key(&collection, &key);
                Kind::Index(Box::new(Index { collection, key, brackets: brackets.clone() }))
            }
            ExprKind::Splat { source, each, .. } => self.splat(source, each),
            ExprKind::SplatItem => {
                let slot = self.variables.iter().rposition(|variable| matches!(variable, Variable::SplatItem));
                slot.map_or(Kind::Literal(Value::DYNAMIC), Kind::Item)
            }
            ExprKind::Call(call) => self.call(call),
            ExprKind::Tuple(elements) => tuple(elements.iter().map(|element| self.expr(element)).collect()),
            ExprKind::Object(items) => object(items.iter().map(|item| self.item(item)).collect(), false),
            ExprKind::For(each) => self.for_expr(each),
            ExprKind::Conditional { condition, if_true, if_false } => {
                Kind::Conditional(Box::new([self.expr(condition), self.expr(if_true), self.expr(if_false)]))
            }
            ExprKind::Binary { operator, left, right } => {
                Kind::Binary(*operator, Box::new([self.expr(left), self.expr(right)]))
            }
            ExprKind::Unary { operator, operand } => unary(*operator, self.expr(operand)),
            ExprKind::Invalid => Kind::Literal(Value::DYNAMIC),
        };
        Node { kind, span: expr.span.clone() }
    }

    fn traversal(&mut self, traversal: &Traversal) -> Kind {
        let (root, span) = (traversal.root.text.clone(), traversal.span());
        let steps: Vec<_> = traversal.steps.iter().map(Step::from).collect();
        for (slot, variable) in self.variables.iter_mut().enumerate().rev() {
            if let Variable::Named { name, used } = variable
                && *name == root
            {
                *used = true;
                self.bound.push(Bound { root, steps, span, slot });
                return Kind::Bound(self.bound.len() - 1);
            }
        }
        let is_type = steps.is_empty() && matches!(&*root, "string" | "number" | "bool" | "any");
        let reference = (!is_type).then(|| Reference::parse(traversal));
        self.free.push(Free { root, steps, span, reference, indexed: None });
        Kind::Free(self.free.len() - 1)
    }

    /// Recognises a resource or a module call that is indexed by `count.index` or `each.key`.
    fn note_own_key(&mut self, collection: &Node, key: &Node) {
        let (&Kind::Free(collection), &Kind::Free(key)) = (&collection.kind, &key.kind) else { return };
        let bare =
            |index: usize| self.free[index].reference.as_ref()?.as_ref().ok().filter(|it| it.remaining.is_empty());
        if let Some((whole, own)) = bare(collection).zip(bare(key))
            && matches!(own.subject, Subject::CountIndex | Subject::EachKey)
            && let Subject::Resource { key: InstanceKey::None, .. }
            | Subject::Module { key: InstanceKey::None, output: None, .. } = whole.subject
        {
            let indexed = (self.free[key].root.clone(), Ok(Reference { by_own_key: true, ..whole.clone() }));
            self.free[collection].indexed = Some(Box::new(indexed));
        }
    }

    fn splat(&mut self, source: &syntax::Expr, each: &syntax::Expr) -> Kind {
        let source = self.expr(source);
        self.variables.push(Variable::SplatItem);
        let each = self.expr(each);
        self.variables.pop();
        Kind::Splat(Box::new(Splat { source, each }))
    }

    fn item(&mut self, item: &ObjectItem) -> (Node, Node) {
        let span = item.key.span.clone();
        let key = match (item.key.keyword(), &item.key.kind) {
            (Some(word), _) => Node { kind: Kind::Literal(Value::string(word)), span },
            (None, ExprKind::Traversal(_)) => {
                let error = Diagnostic::error("Ambiguous attribute key")
                    .detail("Put this key in parentheses if it is a reference, or in quotes if it is text.")
                    .at(&span);
                self.expr(&item.key);
                Node { kind: Kind::Invalid(error.into()), span }
            }
            _ => self.expr(&item.key),
        };
        (key, self.expr(&item.value))
    }

    fn for_expr(&mut self, each: &syntax::For) -> Kind {
        let collection = self.expr(&each.collection);
        self.enter_loop(each.key_variable.as_ref(), &each.value_variable);
        let key = each.key.as_ref().map(|key| self.expr(key));
        let value = self.expr(&each.value);
        let condition = each.condition.as_ref().map(|condition| self.expr(condition));
        Kind::For(Box::new(For { collection, key, value, condition, group: each.group, uses_key: self.leave_loop() }))
    }

    fn enter_loop(&mut self, key: Option<&Name>, value: &Name) {
        let named = |name: &Name| Variable::Named { name: name.text.clone(), used: false };
        self.variables.extend([key.map_or(Variable::Unnamed, named), named(value)]);
    }

    /// Returns whether the key variable was used.
    fn leave_loop(&mut self) -> bool {
        self.variables.pop();
        matches!(self.variables.pop(), Some(Variable::Named { used: true, .. }))
    }

    fn template(&mut self, parts: &[TemplatePart], span: &Span) -> Node {
        let kind = match parts {
            [] => Kind::Literal(Value::string("")),
            [TemplatePart::Text(text, _)] => Kind::Literal(Value::string(text.as_str())),
            _ => Kind::Template(parts.iter().map(|part| self.template_part(part)).collect()),
        };
        Node { kind, span: span.clone() }
    }

    fn template_part(&mut self, part: &TemplatePart) -> Node {
        match part {
            TemplatePart::Text(text, span) => {
                Node { kind: Kind::Literal(Value::string(text.as_str())), span: span.clone() }
            }
            TemplatePart::Interpolation(expr) => self.expr(expr),
            TemplatePart::If(choice) => {
                let span = &choice.span;
                let condition = self.expr(&choice.condition);
                let nodes = [condition, self.template(&choice.if_true, span), self.template(&choice.if_false, span)];
                Node { kind: Kind::Conditional(Box::new(nodes)), span: span.clone() }
            }
            TemplatePart::For(each) => {
                let collection = self.expr(&each.collection);
                self.enter_loop(each.key_variable.as_ref(), &each.value_variable);
                let value = self.template(&each.body, &each.span);
                let uses_key = self.leave_loop();
                let kind =
                    Kind::For(Box::new(For { collection, key: None, value, condition: None, group: false, uses_key }));
                Node { kind: Kind::Join(Box::new(Node { kind, span: each.span.clone() })), span: each.span.clone() }
            }
        }
    }

    fn call(&mut self, call: &syntax::Call) -> Kind {
        let callee = callee(call);
        let mut arguments = Vec::with_capacity(call.arguments.len());
        for (index, argument) in call.arguments.iter().enumerate() {
            let mut node = self.expr(argument);
            if index == 1 && matches!(callee, Callee::Convert(_)) {
                // A type is lowered only for its malformed references, and is not evaluated.
                node.kind = Kind::Literal(Value::NULL);
            }
            arguments.push(node);
        }
        let (name, open, close) = (call.name.clone(), call.open.clone(), call.close.clone());
        Kind::Call(Box::new(Call { name, callee, arguments, expand_last: call.expand_last, open, close }))
    }

    fn json(&mut self, value: &json::Value) -> Node {
        let kind = match &value.kind {
            json::Kind::Null => Kind::Literal(Value::NULL),
            json::Kind::Bool(value) => Kind::Literal(Value::bool(*value)),
            json::Kind::Number(text) => number(text, &value.span),
            json::Kind::String(text) => return self.json_string(text, &value.span),
            json::Kind::Array(elements) => tuple(elements.iter().map(|element| self.json(element)).collect()),
            json::Kind::Object(members) => {
                let item =
                    |json::Member { name, value }: &_| (self.json_string(&name.text, &name.span), self.json(value));
                object(members.iter().map(item).collect(), true)
            }
        };
        Node { kind, span: value.span.clone() }
    }

    fn json_string(&mut self, text: &str, span: &Span) -> Node {
        if self.plain_strings || !text.contains('{') {
            return Node { kind: Kind::Literal(Value::string(text)), span: span.clone() };
        }
        let mut diags = Diagnostics::new();
        let template = syntax::parse_embedded_template(text, span, &mut diags);
        let kind = if diags.has_errors() { Kind::Invalid(diags) } else { self.expr(&template).kind };
        Node { kind, span: span.clone() }
    }
}

fn number(text: &str, span: &Span) -> Kind {
    match Number::parse(text) {
        Some(number) => Kind::Literal(Value::number(number)),
        None => Kind::Invalid(
            Diagnostic::error("Invalid number literal").detail("This number is out of range.").at(span).into(),
        ),
    }
}

fn literal(node: &Node) -> Option<&Value> {
    if let Kind::Literal(value) = &node.kind { Some(value) } else { None }
}

fn unary(operator: UnaryOperator, operand: Node) -> Kind {
    match (operator, literal(&operand).and_then(Value::as_number)) {
        (UnaryOperator::Negate, Some(number)) => Kind::Literal(Value::number(number.negate())),
        _ => Kind::Unary(operator, Box::new(operand)),
    }
}

fn tuple(elements: Vec<Node>) -> Kind {
    match elements.iter().map(|element| literal(element).cloned()).collect::<Option<Vec<_>>>() {
        Some(values) => Kind::Literal(Value::tuple(values)),
        None => Kind::Tuple(elements),
    }
}

fn object(items: Vec<(Node, Node)>, json: bool) -> Kind {
    let keys: Option<Vec<Str>> = items.iter().map(|(key, _)| literal(key)?.as_shared_str().cloned()).collect();
    let keys = keys.unwrap_or_default();
    let names = ObjectType::new(keys.iter().map(|key| (key.clone(), Type::Dynamic)));
    if names.len() != items.len() {
        return Kind::Object { items, json };
    }
    if items.iter().all(|(_, value)| literal(value).is_some()) {
        let values = items.iter().filter_map(|(_, value)| literal(value).cloned());
        return Kind::Literal(Value::object(keys.into_iter().zip(values)));
    }
    let positions = keys.iter().filter_map(|key| names.position(key));
    let values = positions.zip(items.into_iter().map(|(_, value)| value)).collect();
    Kind::Record(Box::new(Record { values, names, usual_type: OnceLock::new() }))
}

fn callee(call: &syntax::Call) -> Callee {
    if let Some((provider, name)) = call.name.text.strip_prefix("provider::").and_then(|rest| rest.split_once("::")) {
        return Callee::Provider { provider: provider.into(), name: name.into() };
    }
    let Some(function) = functions::lookup(&call.name.text) else { return Callee::Unknown };
    match function.name {
        "try" => Callee::Try,
        "can" => Callee::Can,
        "type" => Callee::Type,
        "convert" => {
            let mut diags = Diagnostics::new();
            let parse = |ty: &syntax::Expr| TypeConstraint::parse(&Expr::native(ty.clone()), &mut diags);
            let constraint = call.arguments.get(1).map_or_else(TypeConstraint::any, parse);
            Callee::Convert(if diags.has_errors() { Err(diags) } else { Ok(constraint) })
        }
        "templatefile" => Callee::TemplateFile,
        "templatestring" => Callee::TemplateString { by_reference: call.arguments.first().is_some_and(is_reference) },
        _ => Callee::BuiltIn(function),
    }
}

fn is_reference(expr: &syntax::Expr) -> bool {
    match &expr.kind {
        ExprKind::Traversal(_) => true,
        ExprKind::Relative { source, .. } | ExprKind::Splat { source, .. } => is_reference(source),
        ExprKind::Index { collection, .. } => is_reference(collection),
        _ => false,
    }
}
