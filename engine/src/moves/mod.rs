//! `moved` blocks, and the moves that adding or removing `count` implies. They are made before the plan's walk.

mod check;
mod execute;
mod pattern;

use addrs::{AbsResourceInstance, ConfigResource, ModulePath};
use diag::{Diagnostic, Diagnostics, Span};
use graph::Graph;
use rustc_hash::FxHashMap;
use state::State;

use self::pattern::Pattern;
use crate::blueprint::Blueprint;

/// A state with its moves made.
pub(crate) struct Moved {
    pub state: State,
    /// For each instance that has moved, where it was at first.
    pub origins: FxHashMap<AbsResourceInstance, AbsResourceInstance>,
}

impl Moved {
    pub(crate) fn unmoved(state: State) -> Self {
        Self { state, origins: FxHashMap::default() }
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
}

fn order(statements: &[Statement<'_>]) -> Result<Vec<usize>, Diagnostics> {
    let mut graph = Graph::default();
    let nodes: Vec<_> = statements.iter().map(|statement| graph.add(statement)).collect();
    // Only statements about the same names can form a chain, and thousands may be about different ones.
    let names = |pattern: &Pattern| (pattern.path(), pattern.resource.as_ref().map(|(resource, _)| resource.clone()));
    let mut by_source = FxHashMap::<_, Vec<_>>::default();
    nodes.iter().for_each(|&node| by_source.entry(names(&graph[node].from)).or_default().push(node));
    let modules: Vec<_> = nodes.iter().copied().filter(|&node| graph[node].from.resource.is_none()).collect();
    let ends = modules.iter().flat_map(|&module| [&graph[module].from, &graph[module].to]);
    let shallowest = ends.map(Pattern::depth).min().unwrap_or_default();
    for (&node, statement) in nodes.iter().zip(statements) {
        for &next in by_source.get(&names(&statement.to)).into_iter().flatten() {
            if next != node && statement.to.overlaps(&graph[next].from) {
                graph.order(node, next);
            }
        }
        let may_nest = statement.from.depth().max(statement.to.depth()) > shallowest;
        for &module in modules.iter().take_while(|_| may_nest).filter(|&&module| module != node) {
            let is_within = |outer: &Pattern| statement.from.is_within(outer) || statement.to.is_within(outer);
            // What happens in a module's new place waits for it to get there; what happens in its old place does not.
            if is_within(&graph[module].to) {
                graph.order(module, node);
            } else if is_within(&graph[module].from) {
                graph.order(node, module);
            }
        }
    }
    let cycle = |cycle: Vec<graph::NodeId>| {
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
