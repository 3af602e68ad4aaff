//! `moved` blocks, and the moves that adding or removing `count` implies. They are made before the plan's walk.

mod check;
mod execute;
mod pattern;
mod tree;

use std::collections::BTreeSet;

use addrs::{AbsResourceInstance, ConfigResource, InstanceKey, ModuleInstance, ModulePath, Target};
use config::Repetition;
use diag::{Diagnostic, Diagnostics, Span};
use graph::{Graph, NodeId};
use rustc_hash::{FxHashMap, FxHashSet};
use state::State;

use self::pattern::Pattern;
use self::tree::Tree;
use crate::blueprint::{Blueprint, Module};

/// A state with its moves made.
pub(crate) struct Moved {
    pub state: State,
    /// For each instance that has moved, where it was at first.
    pub origins: FxHashMap<AbsResourceInstance, AbsResourceInstance>,
    /// Those instances, as and where they were at first.
    pub departed: State,
}

impl Moved {
    pub(crate) fn unmoved(state: State) -> Self {
        Self { state, origins: FxHashMap::default(), departed: State::default() }
    }

    pub(crate) fn origin(&self, address: &AbsResourceInstance) -> Option<Box<AbsResourceInstance>> {
        self.origins.get(address).cloned().map(Box::new)
    }
}

struct Statement<'c> {
    from: Pattern,
    to: Pattern,
    span: &'c Span,
}

/// All `moved` blocks, in the order in which they take effect.
pub(crate) struct Statements<'c>(Vec<Statement<'c>>);

impl<'c> Statements<'c> {
    pub(crate) fn new(blueprint: &Blueprint<'c>) -> Result<Self, Diagnostics> {
        let blocks =
            blueprint.modules.iter().flat_map(|it| it.config.module.moved.iter().map(|moved| (&it.config.path, moved)));
        let statement = |(module, moved): (&ModulePath, &'c config::Moved)| {
            let (from, to) = Pattern::pair(module, &moved.from, &moved.to);
            Statement { from, to, span: &moved.span }
        };
        let statements: Vec<_> = blocks.map(statement).collect();
        check::check_unambiguous(&statements)?;
        let order = order(&statements)?;
        let mut statements: Vec<_> = statements.into_iter().map(Some).collect();
        Ok(Self(order.into_iter().filter_map(|index| statements[index].take()).collect()))
    }

    /// A call that exchanges `count` for `enabled` keeps its instance 0, unless a block says otherwise. In OpenTofu's
    /// dialect so does any that gains or loses `count`.
    fn implied_for_modules(&self, blueprint: &Blueprint<'c>) -> Vec<Statement<'c>> {
        let ends = self.0.iter().flat_map(|it| [&it.from, &it.to]);
        let named: FxHashSet<_> = ends.filter(|end| end.resource.is_none()).map(Pattern::path).collect();
        let implied = |module: &Module<'c>| {
            let call = module.call.as_ref().filter(|_| !named.contains(&module.config.path))?;
            let keys = match call.config.repetition {
                Repetition::Enabled(_) => [InstanceKey::Int(0), InstanceKey::None],
                _ if !module.config.module.dialect.moves_counted_modules() => return None,
                Repetition::Single => [InstanceKey::Int(0), InstanceKey::None],
                Repetition::Count(_) => [InstanceKey::None, InstanceKey::Int(0)],
                Repetition::ForEach(_) => return None,
            };
            let [from, to] =
                keys.map(|key| Target::Module(ModuleInstance::root().child(call.config.name.clone(), key)));
            let (from, to) = Pattern::pair(&blueprint.modules[call.parent].config.path, &from, &to);
            Some(Statement { from, to, span: &call.config.span })
        };
        blueprint.modules.iter().filter_map(implied).collect()
    }
}

fn order(statements: &[Statement<'_>]) -> Result<Vec<usize>, Diagnostics> {
    let mut graph = Graph::default();
    let nodes: Vec<_> = statements.iter().map(|statement| graph.add(statement)).collect();
    let (mut sources, mut destinations) = (Tree::default(), Tree::default());
    for (&node, statement) in nodes.iter().zip(statements) {
        sources.entry(&statement.from.steps()).push(node);
        destinations.entry(&statement.to.steps()).push(node);
    }
    for (&node, statement) in nodes.iter().zip(statements) {
        let (from, to) = (statement.from.steps(), statement.to.steps());
        let others = |found: &mut dyn Iterator<Item = &NodeId>| -> BTreeSet<NodeId> {
            found.copied().filter(|&other| other != node).collect()
        };
        others(&mut sources.at(&to)).into_iter().for_each(|next| graph.order(node, next));
        // What happens in a module's new place waits for it to get there; what happens in its old place does not.
        let arriving = others(&mut destinations.above(&from).chain(destinations.above(&to)));
        let leaving = others(&mut sources.above(&from).chain(sources.above(&to)));
        arriving.iter().for_each(|&module| graph.order(module, node));
        leaving.difference(&arriving).for_each(|&module| graph.order(node, module));
    }
    let cycle = |cycle: Vec<NodeId>| {
        let members = cycle.into_iter().map(|node| graph[node]);
        let list: String = members.map(|it| format!("\n  - {} to {}, at {}", it.from, it.to, it.span)).collect();
        Diagnostic::error("Cyclic dependency in move statements")
            .detail(format!("These moves lead in a circle, so remove one:{list}"))
    };
    match graph.sorted() {
        Ok(order) => Ok(order.into_iter().map(|node| node.index()).collect()),
        Err(cycles) => Err(cycles.into_iter().map(cycle).collect()),
    }
}

impl Pattern {
    fn config_resource(&self) -> Option<ConfigResource> {
        Some(ConfigResource { module: self.path(), resource: self.resource.as_ref()?.0.clone() })
    }
}
