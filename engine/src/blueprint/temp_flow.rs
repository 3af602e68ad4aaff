//! Where each module's `path.temp` can get to, by way of references.

use std::collections::BTreeSet;

use config::When;
use graph::NodeId;
use lang::{PathKind, Reference, Subject};

use super::{Blueprint, ModuleId, Node, Resource};

/// How a resource may come to write in a directory.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Writing {
    /// A provisioner is given the path, and runs when an object is created.
    Provisioner,
    /// Its provider is given the path, in any change.
    Arguments,
}

/// By node: the modules whose `path.temp` its value may hold.
pub(crate) struct TempFlow(Vec<BTreeSet<ModuleId>>);

impl TempFlow {
    pub(crate) fn new(blueprint: &Blueprint<'_>) -> Self {
        let mut flow = Self(vec![BTreeSet::new(); blueprint.waits.len()]);
        for &node in &blueprint.order {
            flow.0[node.index()] = flow.held_by(blueprint, node);
        }
        flow
    }

    pub(crate) fn writing(&self, blueprint: &Blueprint<'_>, resource: &Resource<'_>, of: ModuleId) -> Option<Writing> {
        let in_arguments = self.0[resource.node.index()].contains(&of);
        let references = || resource.provisioners_at(When::Create).flat_map(|it| it.body.references());
        // By way of `self` or `each`.
        let is_passed_on = in_arguments && references().any(|reference| reference.subject.varies_by_instance());
        match is_passed_on || self.carried(blueprint, resource.module, references()).contains(&of) {
            true => Some(Writing::Provisioner),
            false => in_arguments.then_some(Writing::Arguments),
        }
    }

    fn held_by(&self, blueprint: &Blueprint<'_>, node: NodeId) -> BTreeSet<ModuleId> {
        match blueprint.graph[node] {
            Node::Local(module, local) => self.carried(blueprint, module, local.expr.references()),
            Node::Output(module, output) => self.carried(blueprint, module, output.expr.references()),
            Node::Variable(module, variable) => {
                let Some(call) = &blueprint.modules[module].call else { return BTreeSet::new() };
                let argument = call.arguments.get(&variable.name).into_iter().flat_map(|it| it.expr.references());
                self.carried(blueprint, call.parent, with_each(argument, &call.config.repetition))
            }
            Node::ModuleEnd(module) => blueprint.modules[module]
                .outputs
                .values()
                .flat_map(|slot| &self.0[slot.node.index()])
                .copied()
                .collect(),
            Node::Resource(id) => {
                let resource = &blueprint.resources[id];
                let arguments = resource.body.iter().flat_map(|body| body.references());
                self.carried(blueprint, resource.module, with_each(arguments, resource.repetition()))
            }
            Node::ModuleStart(_)
            | Node::Check(..)
            | Node::Action(_)
            | Node::Triggers(_)
            | Node::Provider(_)
            | Node::Close(_) => BTreeSet::new(),
        }
    }

    fn carried<'r>(
        &self,
        blueprint: &Blueprint<'_>,
        module: ModuleId,
        references: impl Iterator<Item = &'r Reference>,
    ) -> BTreeSet<ModuleId> {
        let mut modules = BTreeSet::new();
        for reference in references {
            match blueprint.referent(module, &reference.subject) {
                Some(node) => modules.extend(&self.0[node.index()]),
                None => modules.extend(matches!(reference.subject, Subject::Path(PathKind::Temp)).then_some(module)),
            }
        }
        modules
    }
}

/// The values of a `for_each` may hold the path too.
fn with_each<'r>(
    references: impl Iterator<Item = &'r Reference>,
    repetition: &'r config::Repetition,
) -> impl Iterator<Item = &'r Reference> {
    references.chain(repetition.expr().into_iter().flat_map(lang::Expr::references))
}
