//! Choosing the subexpressions whose values are kept, between the passes of a loop and between instances.
//!
//! Without this, `element(a[*].id, count.index)` would take time in the square of the number of instances.

use std::sync::atomic::{AtomicU64, Ordering};

use cty::Value;
use functions::Purity;

use super::program::{Bound, Cached, Callee, Free, Key, Kind, Node, Program};

static NEXT_MEMO_KEY: AtomicU64 = AtomicU64::new(0);

/// What a subexpression's value depends on, and what it costs.
#[derive(Clone, Copy)]
struct Facts {
    /// The outermost loop variable that it uses; `usize::MAX` for none.
    lowest_slot: usize,
    impure: bool,
    /// Whether it can differ between instances. Files can, since resources write them.
    per_instance: bool,
    /// Whether it can take longer than a look-up does.
    costly: bool,
}

impl Facts {
    const CONSTANT: Self = Self { lowest_slot: usize::MAX, impure: false, per_instance: false, costly: false };

    fn and(self, other: Self) -> Self {
        Self {
            lowest_slot: self.lowest_slot.min(other.lowest_slot),
            impure: self.impure || other.impure,
            per_instance: self.per_instance || other.per_instance,
            costly: self.costly || other.costly,
        }
    }

    /// Whether the value is the same on every pass of the `depth` loop variables around it.
    fn steady(self, depth: usize) -> bool {
        !self.impure && self.lowest_slot >= depth
    }

    fn shared(self, depth: usize) -> bool {
        self.steady(depth) && !self.per_instance
    }
}

pub(super) fn mark(program: &mut Program) {
    if matches!(program.node.kind, Kind::Literal(_) | Kind::Free(_)) {
        return;
    }
    let mut marker = Marker { free: &program.free, bound: &program.bound, caches: 0 };
    let facts = marker.visit(&mut program.node, 0);
    if facts.costly && facts.shared(0) {
        marker.wrap(&mut program.node, true);
    }
    program.caches = marker.caches;
}

struct Marker<'a> {
    free: &'a [Free],
    bound: &'a [Bound],
    caches: usize,
}

impl Marker<'_> {
    /// Wraps each child that can be kept for longer than the node itself can.
    fn visit(&mut self, node: &mut Node, depth: usize) -> Facts {
        let own = self.own_facts(node);
        let mut children = children(node, depth);
        let all: Vec<_> = children.iter_mut().map(|(child, depth)| self.visit(child, *depth)).collect();
        let facts = all.iter().copied().fold(own, Facts::and);
        for ((child, child_depth), child_facts) in children.into_iter().zip(all) {
            let repeated = child_depth > depth || (depth > 0 && !facts.steady(depth));
            let shared = child_facts.shared(child_depth) && !facts.shared(depth);
            if child_facts.costly && (shared || (repeated && child_facts.steady(child_depth))) {
                self.wrap(child, shared);
            }
        }
        facts
    }

    fn own_facts(&self, node: &Node) -> Facts {
        let costly = Facts { costly: true, ..Facts::CONSTANT };
        match &node.kind {
            Kind::Free(index) => Facts { per_instance: varies(&self.free[*index]), ..Facts::CONSTANT },
            Kind::Bound(index) => Facts { lowest_slot: self.bound[*index].slot, ..Facts::CONSTANT },
            Kind::Item(slot) => Facts { lowest_slot: *slot, ..Facts::CONSTANT },
            Kind::Call(call) => match &call.callee {
                Callee::BuiltIn(function) => Facts {
                    impure: function.purity == Purity::Impure,
                    per_instance: function.purity.is_local(),
                    ..costly
                },
                // A template can call anything.
                Callee::TemplateFile | Callee::TemplateString { .. } => Facts { impure: true, ..costly },
                _ => costly,
            },
            // Both a conditional and a comparison can go through all of a large collection.
            Kind::Splat(_) | Kind::For(_) | Kind::Conditional(_) | Kind::Binary(..) => costly,
            _ => Facts::CONSTANT,
        }
    }

    fn wrap(&mut self, node: &mut Node, shared: bool) {
        let inner =
            Node { kind: std::mem::replace(&mut node.kind, Kind::Literal(Value::NULL)), span: node.span.clone() };
        let memo_key = shared.then(|| NEXT_MEMO_KEY.fetch_add(1, Ordering::Relaxed));
        node.kind = Kind::Cached(Box::new(Cached { node: inner, slot: self.caches, memo_key }));
        self.caches += 1;
    }
}

/// An expression does not know which `dynamic` blocks are around it, so any `NAME.key` or `NAME.value` may be an iterator.
fn varies(free: &Free) -> bool {
    let first = free.steps.first().map(|step| &step.key);
    let may_be_iterator = matches!(first, Some(Key::Attribute(name)) if matches!(&**name, "key" | "value"));
    may_be_iterator || !matches!(&free.reference, Some(Ok(reference)) if !reference.subject.varies_by_instance())
}

/// The operands, each with the number of loop variables that it can see.
fn children(node: &mut Node, depth: usize) -> Vec<(&mut Node, usize)> {
    let beside: Vec<&mut Node> = match &mut node.kind {
        Kind::Splat(splat) => return vec![(&mut splat.source, depth), (&mut splat.each, depth + 1)],
        Kind::For(each) => {
            let inside = each.key.iter_mut().chain([&mut each.value]).chain(&mut each.condition);
            return [(&mut each.collection, depth)].into_iter().chain(inside.map(|node| (node, depth + 2))).collect();
        }
        Kind::Literal(_) | Kind::Free(_) | Kind::Bound(_) | Kind::Item(_) | Kind::Invalid(_) | Kind::Cached(_) => {
            Vec::new()
        }
        Kind::Steps(operand, _) | Kind::Unary(_, operand) | Kind::Join(operand) => vec![operand],
        Kind::Index(index) => vec![&mut index.collection, &mut index.key],
        Kind::Call(call) => call.arguments.iter_mut().collect(),
        Kind::Tuple(nodes) | Kind::Template(nodes) => nodes.iter_mut().collect(),
        Kind::Record(record) => record.values.iter_mut().map(|(_, value)| value).collect(),
        Kind::Object { items, .. } => items.iter_mut().flat_map(|(key, value)| [key, value]).collect(),
        Kind::Conditional(nodes) => nodes.iter_mut().collect(),
        Kind::Binary(_, nodes) => nodes.iter_mut().collect(),
    };
    beside.into_iter().map(|node| (node, depth)).collect()
}
