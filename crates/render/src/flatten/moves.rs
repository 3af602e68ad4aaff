//! `moved` blocks: those that lead to the new addresses, and the original's own.
//!
//! The original's blocks speak of modules and whole resources that no longer exist. So each instance's earlier addresses
//! are worked out, and a chain is written that leads through them.

use std::collections::{BTreeMap, BTreeSet};

use addrs::{AbsResourceInstance, InstanceKey, ModuleInstance, ModuleStep, ResourceMode, Target};
use config::RemovedTarget;
use diag::{Diagnostic, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Flattener;
use crate::document::Block;
use crate::form::Form;

struct Move<'a> {
    from: Target,
    to: Target,
    span: &'a Span,
}

/// The original's moves with absolute addresses, by what they lead to.
#[derive(Default)]
struct History<'a> {
    /// Those of all instances of a call or a resource, whose keys stay.
    to_calls: FxHashMap<ModuleInstance, Move<'a>>,
    to_resources: FxHashMap<addrs::AbsResource, Move<'a>>,
    to_modules: FxHashMap<ModuleInstance, Move<'a>>,
    to_instances: FxHashMap<addrs::AbsResource, FxHashMap<InstanceKey, Move<'a>>>,
}

impl<'a> Flattener<'_, 'a> {
    pub(super) fn moves(&self) -> Vec<Block> {
        let history = self.history();
        let declared: FxHashSet<_> = self.names.resources.iter().collect();
        let mut links = BTreeMap::new();
        for (resource, name) in self.resources.iter().zip(&self.names.resources) {
            let original = resource.original();
            let new =
                AbsResourceInstance { module: ModuleInstance::root(), resource: name.clone(), key: InstanceKey::None };
            if name.mode != ResourceMode::Managed || (original != new && !self.tree.options.moved) {
                continue;
            }
            let mut later = new.clone();
            let earlier = history.before(&original, resource.is_repeated);
            for (address, span) in [(original.clone(), &resource.config.span)].into_iter().chain(earlier) {
                if address.module.is_root() && address.key.is_none() && declared.contains(&address.resource) {
                    if address != new {
                        self.tree.report(taken_address(&address, &new).at(span));
                    }
                    continue;
                }
                links.insert(address.to_string(), std::mem::replace(&mut later, address).to_string());
            }
            if resource.is_repeated {
                links.extend(history.of_instances(&original));
            }
        }
        // What was moved and then removed must still be found by its `removed` block.
        for module in &self.modules {
            for removed in &module.config.module.removed {
                let RemovedTarget::Resource(target) = &removed.from else { continue };
                let steps = target.module.names().iter();
                let module = steps.fold(module.address.clone(), |it, name| it.child(name.clone(), InstanceKey::None));
                let mut later =
                    AbsResourceInstance { module, resource: target.resource.clone(), key: InstanceKey::None };
                links.extend(history.of_instances(&later));
                for (address, span) in history.before(&later, true) {
                    if address.module.is_root() && declared.contains(&address.resource) {
                        self.tree.report(taken_address(&address, &later).at(span));
                    }
                    links.insert(address.to_string(), std::mem::replace(&mut later, address).to_string());
                }
            }
        }
        let block = |(from, to)| {
            let mut block = Block::new("moved", &[]);
            block.set_static("from", Form::Name(from));
            block.set_static("to", Form::Name(to));
            block
        };
        links.into_iter().map(block).collect()
    }

    fn history(&self) -> History<'a> {
        let mut history = History::default();
        for module in &self.modules {
            for moved in &module.config.module.moved {
                let (from, to) = (within(&module.address, &moved.from), within(&module.address, &moved.to));
                let found = Move { from: from.clone(), to: to.clone(), span: &moved.span };
                match (&from, &to, to.instance()) {
                    (Target::Resource(_), Target::Resource(to), _) => history.to_resources.insert(to.clone(), found),
                    (.., Some(to)) => history.to_instances.entry(to.containing()).or_default().insert(to.key, found),
                    _ if [&from, &to].iter().all(|it| *it.module() == call_of(it.module())) => {
                        history.to_calls.insert(to.module().clone(), found)
                    }
                    _ => history.to_modules.insert(to.module().clone(), found),
                };
            }
        }
        history
    }
}

impl<'a> History<'a> {
    /// The addresses that an object has had, latest first. With `whole`, the address is that of all its instances.
    fn before(&self, address: &AbsResourceInstance, whole: bool) -> Vec<(AbsResourceInstance, &'a Span)> {
        let mut seen = BTreeSet::from([address.clone()]);
        let step = |(address, _): &(AbsResourceInstance, _)| self.previous(address, whole);
        std::iter::successors(self.previous(address, whole), step)
            .take_while(|(it, _)| seen.insert(it.clone()))
            .collect()
    }

    /// Moves within a module are undone before those of the modules around it.
    fn previous(&self, address: &AbsResourceInstance, whole: bool) -> Option<(AbsResourceInstance, &'a Span)> {
        let resource = address.containing();
        let of_instance = self.to_instances.get(&resource).and_then(|all| all.get(&address.key)).filter(|_| !whole);
        let of_instance = of_instance.and_then(|it| Some((it.from.instance()?, it.span)));
        let of_resource = self
            .to_resources
            .get(&resource)
            .and_then(|it| Some((AbsResourceInstance { key: address.key.clone(), ..it.from.instance()? }, it.span)));
        let mut modules = std::iter::successors(Some(address.module.clone()), ModuleInstance::parent);
        of_instance.or(of_resource).or_else(|| {
            modules.find_map(|module| {
                let moved = self.to_modules.get(&module).or(self.to_calls.get(&call_of(&module)))?;
                Some((undo_module_move(moved, &module, address)?, moved.span))
            })
        })
    }

    /// The moves to single instances of a resource, as they are written.
    fn of_instances(&self, address: &AbsResourceInstance) -> impl Iterator<Item = (String, String)> + use<'_, 'a> {
        let moves = self.to_instances.get(&address.containing()).into_iter().flat_map(|all| all.values());
        moves.map(|it| (it.from.to_string(), it.to.to_string()))
    }
}

/// Where `address` was before `module`, which holds it, was moved.
fn undo_module_move(
    moved: &Move,
    module: &ModuleInstance,
    address: &AbsResourceInstance,
) -> Option<AbsResourceInstance> {
    let (from, to) = (moved.from.module(), moved.to.module());
    let mut steps = from.steps().to_vec();
    if *from == call_of(from) && *to == call_of(to) {
        steps.last_mut()?.key = module.steps().last()?.key.clone();
    }
    steps.extend_from_slice(&address.module.steps()[module.steps().len()..]);
    Some(AbsResourceInstance { module: steps.into_iter().collect(), ..address.clone() })
}

/// The address without the key of its last step.
fn call_of(module: &ModuleInstance) -> ModuleInstance {
    let last = module.parent().zip(module.steps().last());
    last.map_or_else(ModuleInstance::root, |(parent, step)| parent.child(step.name.clone(), InstanceKey::None))
}

fn within(module: &ModuleInstance, target: &Target) -> Target {
    let module = module.steps().iter().chain(target.module().steps()).map(ModuleStep::clone).collect();
    match target.clone() {
        Target::Module(_) => Target::Module(module),
        Target::Resource(resource) => Target::Resource(addrs::AbsResource { module, ..resource }),
        Target::Instance(instance) => Target::Instance(AbsResourceInstance { module, ..instance }),
    }
}

fn taken_address(earlier: &AbsResourceInstance, new: &AbsResourceInstance) -> Diagnostic {
    Diagnostic::error("Cannot render moved block").detail(format!(
        "{new} was once {earlier}, which in the flat configuration is another resource, and would take over its object. \
         Apply the original configuration, and then remove this block."
    ))
}
