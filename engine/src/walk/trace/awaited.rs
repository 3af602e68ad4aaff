//! Says which resource attributes an unknown value waits for, and by which way.

use cty::Marks;
use graph::NodeId;
use lang::{BoundBody, Expr, Reference, Subject};

use super::{Origin, Place, Repeated, Tracer};
use crate::blueprint::{Node, qualified};

const MOST_NAMED: usize = 3;
const MOST_STEPS: usize = 20;
/// No error lists more instances than this, so the later ones are taken to wait as the last did.
const MOST_TRACED: usize = 50;

/// What has been said of one block's instances.
#[derive(Default)]
pub(super) struct Told {
    count: usize,
    /// By the attributes that are awaited, without instance keys.
    paragraphs: Vec<(Vec<String>, String)>,
}

impl<'w> Tracer<'w> {
    /// A paragraph, after a blank line. It is empty where no resource is the cause, as with `timestamp()`.
    ///
    /// Instances that wait for the same blocks get the paragraph of the first, so that their errors are given once.
    pub(crate) fn awaited(&self, place: Place<'w>, instance: &Repeated<'w>, expr: &'w Expr) -> String {
        let mut told = self.told.borrow_mut();
        told.count += 1;
        if let Some((_, last)) = told.paragraphs.last().filter(|_| told.count > MOST_TRACED) {
            return last.clone();
        }
        let marks = self.evaluate(place, instance, expr).deep_marks();
        let blocks = self.names(&marks, false);
        if let Some((_, paragraph)) = told.paragraphs.iter().find(|(awaited, _)| *awaited == blocks) {
            return paragraph.clone();
        }
        // A secret may have chosen the instances.
        let with_keys = !marks.has(&Marks::SECRET);
        let names = self.names(&marks, with_keys);
        let mut text = String::new();
        if let Some(((first, others), &origin)) = names.split_first().zip(marks.origins().first()) {
            text = format!("\n\nIt waits for:\n  {first}");
            let way = self.way(place, references_of(expr, instance), origin, with_keys);
            text.extend(way.iter().rev().map(|step| format!("\n    through {step}")));
            text.extend(others.iter().take(MOST_NAMED - 1).map(|other| format!("\n  {other}")));
            text += if names.len() > MOST_NAMED { "\n  and more" } else { "" };
        }
        told.paragraphs.push((blocks, text.clone()));
        text
    }

    /// The first few attributes that an unknown expression waits for, or else `path.temp`, if it does.
    pub(crate) fn awaited_names(&self, place: Place<'w>, expr: &'w Expr) -> Vec<String> {
        let marks = self.evaluate(place, &Repeated::default(), expr).deep_marks();
        let mut names = self.names(&marks, !marks.has(&Marks::SECRET));
        names.truncate(MOST_NAMED);
        names.extend(marks.has(&Marks::TEMP).then(|| "path.temp".to_owned()));
        names
    }

    fn names(&self, marks: &Marks, with_keys: bool) -> Vec<String> {
        let name = |&number: &u32| match self.origin(number)? {
            Origin::Instance(address, Some(name)) if with_keys => Some(format!("{address}.{name}")),
            Origin::Instance(address, Some(name)) => Some(format!("{}.{name}", address.config())),
            _ => None,
        };
        let mut names: Vec<_> = marks.origins().iter().filter_map(name).collect();
        names.dedup();
        names
    }

    /// The named values between the expression and the attribute, nearest first.
    fn way(
        &self,
        mut place: Place<'w>,
        mut references: Vec<&'w Reference>,
        origin: u32,
        with_keys: bool,
    ) -> Vec<String> {
        let mut way = Vec::new();
        while let Some((next, node)) = references.iter().find_map(|reference| self.bearer(place, reference, origin)) {
            let address =
                &if with_keys { next.context.address.to_string() } else { next.context.address.path().to_string() };
            if let Some(unread) = self.walk.blueprint.resource_of(node) {
                let dot = if address.is_empty() { "" } else { "." };
                way.push(format!("{address}{dot}{}", unread.address.resource));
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
                let Origin::Instance(source, _) = self.origin(origin)? else { return None };
                let is_own = source.resource == *resource && source.module == place.context.address;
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
