//! Says which resource attributes an unknown value waits for, and by which way.

use graph::NodeId;
use lang::{BoundBody, Expr, Reference, Subject};

use super::trace::{Origin, Place, Repeated, Tracer};
use crate::blueprint::{Node, qualified};

const MOST_NAMED: usize = 3;
const MOST_STEPS: usize = 20;

impl<'w> Tracer<'w> {
    /// A paragraph, after a blank line. It is empty where no resource is the cause, as with `timestamp()`.
    pub(crate) fn awaited(&self, place: Place<'w>, instance: &Repeated<'w>, expr: &'w Expr) -> String {
        let marks = self.evaluate(place, instance, expr).deep_marks();
        // A secret may have chosen the instance.
        let is_secret = marks.has(&cty::Marks::SECRET);
        let name = |&number: &u32| match self.origin(number)? {
            Origin::Attribute(address, name) if is_secret => Some(format!("{}.{name}", address.config())),
            Origin::Attribute(address, name) => Some(format!("{address}.{name}")),
            Origin::Variable(_) => None,
        };
        let mut names: Vec<_> = marks.origins().iter().filter_map(name).collect();
        names.dedup();
        let Some((first, others)) = names.split_first() else { return String::new() };
        let mut text = format!("\n\nIt waits for:\n  {first}");
        let way = if is_secret { Vec::new() } else { self.way(place, instance, expr, marks.origins()[0]) };
        text.extend(way.iter().rev().map(|step| format!("\n    through {step}")));
        text.extend(others.iter().take(MOST_NAMED - 1).map(|other| format!("\n  {other}")));
        if names.len() > MOST_NAMED {
            text += "\n  and more";
        }
        text
    }

    /// The named values between the expression and the attribute, nearest first.
    fn way(&self, mut place: Place<'w>, instance: &Repeated<'w>, expr: &'w Expr, origin: u32) -> Vec<String> {
        let mut references = references_of(expr, instance);
        let mut way = Vec::new();
        while let Some((next, node)) = references.iter().find_map(|reference| self.bearer(place, reference, origin)) {
            let address = &next.context.address;
            if let Some(unread) = self.walk.blueprint.resource_of(node) {
                let module = address.clone();
                way.push(addrs::AbsResource { module, resource: unread.address.resource.clone() }.to_string());
                let arguments = unread.body.iter().flat_map(BoundBody::references);
                let repetition = unread.repetition().expr().into_iter().flat_map(Expr::references);
                (place, references) = (next, arguments.chain(repetition).collect());
                continue;
            }
            way.push(match self.walk.blueprint.graph[node] {
                Node::Variable(_, variable) => qualified(address, "var", &variable.name),
                Node::Local(_, local) => qualified(address, "local", &local.name),
                Node::Output(_, output) => qualified(address, "output", &output.name),
                _ => break,
            });
            let Some(definition) = self.definition(next, node) else { break };
            (place, references) = (definition.place, references_of(definition.expr, &definition.instance));
        }
        if way.len() > MOST_STEPS {
            let skipped = format!("{} more values", way.len() - MOST_STEPS);
            way.splice(MOST_STEPS / 2..way.len() - MOST_STEPS / 2, [skipped]);
        }
        way
    }

    /// The object behind a reference, if the part that it names comes from this attribute.
    fn bearer(&self, place: Place<'w>, reference: &Reference, origin: u32) -> Option<(Place<'w>, NodeId)> {
        let blueprint = self.walk.blueprint;
        let (module, path) = (&blueprint.modules[place.module], reference.path());
        let bears = |value: cty::Value| value.marks_at(&path).origins().contains(&origin);
        let named = |place, node| self.named(place, node).is_some_and(bears).then_some((place, node));
        match &reference.subject {
            Subject::Variable(name) => named(place, module.variables.get(name)?.node),
            Subject::Local(name) => named(place, module.locals.get(name)?.node),
            Subject::Module { call, key, output } => {
                let (module, values) = self.called(place, call)?;
                let (outputs, position) = (&blueprint.modules[module].outputs, values.expansion.position(key));
                let names = blueprint.modules[module].config.module.outputs.keys();
                let names: Vec<_> = names.filter(|name| output.as_ref().is_none_or(|output| output == *name)).collect();
                let instances = position.map_or(&values.instances[..], |at| &values.instances[at..=at]);
                let mut places = instances.iter().map(|context| Place { module, context });
                places.find_map(|place| names.iter().find_map(|name| named(place, outputs[*name].node)))
            }
            // Only what is not read yet passes on another's attribute.
            Subject::Resource { resource, .. } => {
                let is_own = matches!(self.origin(origin)?, Origin::Attribute(of, _) if of.resource == *resource && of.module == place.context.address);
                let resource = &blueprint.resources[*module.resources.get(resource)?];
                let bears = self.resource(place, resource)?.deep_marks().origins().contains(&origin);
                (bears && !is_own).then_some((place, resource.node))
            }
            _ => None,
        }
    }
}

/// `each.value` stands for what `for_each` refers to.
fn references_of<'w>(expr: &'w Expr, instance: &Repeated<'w>) -> Vec<&'w Reference> {
    let uses_each = expr.references().any(|reference| reference.subject == Subject::EachValue);
    expr.references().chain(instance.for_each.filter(|_| uses_each).into_iter().flat_map(Expr::references)).collect()
}
