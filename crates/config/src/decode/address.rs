//! Expressions that spell an address.

use addrs::{InstanceKey, Name, Target};
use cty::Value;
use diag::{Diagnostic, Span};
use lang::{Expr, Step, StepKind};
use syntax::ExprKind;

use super::common::error;

/// A name or a key in an address whose keys may be expressions.
pub(super) enum Part {
    Step(Step),
    Computed(Expr),
}

impl Part {
    pub(super) fn name(&self) -> Option<&Name> {
        match self {
            Self::Step(Step { kind: StepKind::Attribute(name), .. }) => Some(name),
            _ => None,
        }
    }

    pub(super) fn key(&self) -> Option<Expr> {
        match self {
            Self::Computed(key) => Some(key.clone()),
            Self::Step(Step { kind: StepKind::Attribute(_), .. }) => None,
            Self::Step(Step { kind: StepKind::String(key), span }) => {
                Some(Expr::literal(Value::string(key.clone()), span.clone()))
            }
            Self::Step(Step { kind: StepKind::Number(index), span }) => {
                Some(Expr::native(syntax::Expr { kind: ExprKind::Number(index.clone()), span: span.clone() }))
            }
        }
    }
}

/// The parts of an expression in native syntax that is only names and indexes.
pub(super) fn parts(expr: &Expr) -> Option<Vec<Part>> {
    let mut reversed = Vec::new();
    let mut expr = expr.as_native()?;
    loop {
        expr = match &expr.kind {
            ExprKind::Index { collection, key, .. } => {
                reversed.push(Part::Computed(Expr::native((**key).clone())));
                collection
            }
            ExprKind::Relative { source, steps } => {
                reversed.extend(steps.iter().rev().cloned().map(Part::Step));
                source
            }
            ExprKind::Traversal(path) => {
                let root = Step { kind: StepKind::Attribute(path.root.text.clone()), span: path.root.span.clone() };
                let start = [root].into_iter().chain(path.steps.iter().cloned()).map(Part::Step);
                return Some(start.chain(reversed.into_iter().rev()).collect());
            }
            // `null.east` names a configuration of the provider "null".
            _ => {
                let word = expr.keyword().filter(|_| !reversed.is_empty())?;
                reversed.push(Part::Step(Step { kind: StepKind::Attribute(word.into()), span: expr.span.clone() }));
                return Some(reversed.into_iter().rev().collect());
            }
        };
    }
}

/// Reads the address of a module, a resource or an instance, with constant keys.
pub fn target(expr: &Expr) -> Result<Target, Diagnostic> {
    target_of(&constant_steps(expr)?, expr.span())
}

pub(super) fn target_of(steps: &[addrs::Step], span: &Span) -> Result<Target, Diagnostic> {
    Target::from_steps(steps).map_err(|it| error(it.summary, it.detail, span))
}

fn constant_steps(expr: &Expr) -> Result<Vec<addrs::Step>, Diagnostic> {
    let path = expr.as_traversal()?;
    let steps = path.steps.into_iter().map(|step| match step.kind {
        StepKind::Attribute(name) => Ok(addrs::Step::Name(name)),
        StepKind::String(key) => {
            let normal = Value::string(key.clone()).as_shared_str().cloned();
            Ok(addrs::Step::Key(InstanceKey::Str(normal.unwrap_or(key))))
        }
        StepKind::Number(index) => match index.parse() {
            Ok(index) => Ok(addrs::Step::Key(InstanceKey::Int(index))),
            Err(_) => Err(error("Invalid address", "An instance's key is a string or a whole number.", &step.span)),
        },
    });
    [Ok(addrs::Step::Name(path.root.text))].into_iter().chain(steps).collect()
}
