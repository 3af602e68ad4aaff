//! `moved` blocks: those that lead to the new addresses, and the original's own.
//!
//! The original's blocks speak of modules and whole resources that no longer exist. So each instance's earlier addresses
//! are worked out, and a chain is written that leads through them.

use std::collections::{BTreeMap, BTreeSet};

use addrs::{AbsResourceInstance, InstanceKey, ModuleInstance, ModuleStep, ResourceMode, Target};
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
    to_modules: FxHashMap<ModuleInstance, Vec<Move<'a>>>,
    to_resources: FxHashMap<addrs::AbsResource, Vec<Move<'a>>>,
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
            let earlier = history.before(&original, resource.kept.is_some());
            for (address, span) in [(original.clone(), &resource.config.span)].into_iter().chain(earlier) {
                if address.module.is_root() && address.key.is_none() && declared.contains(&address.resource) {
                    if address != new {
                        self.tree.report(taken_address(&address, &new).at(span));
                    }
                    continue;
                }
                links.insert(address.to_string(), std::mem::replace(&mut later, address).to_string());
            }
            if resource.kept.is_some() {
                let within = history.to_resources.get(&original.containing()).into_iter().flatten();
                let keyed =
                    within.filter(|it| matches!(it.from, Target::Instance(_)) || matches!(it.to, Target::Instance(_)));
                links.extend(keyed.map(|it| (it.from.to_string(), it.to.to_string())));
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
                let moves = match to.instance() {
                    Some(instance) => history.to_resources.entry(instance.containing()).or_default(),
                    None => history.to_modules.entry(call_of(to.module())).or_default(),
                };
                moves.push(Move { from, to, span: &moved.span });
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
        let of_resource = self.to_resources.get(&address.containing()).into_iter().flatten().filter_map(|it| {
            let (from, to) = (it.from.instance()?, it.to.instance()?);
            match (&it.from, &it.to) {
                (Target::Resource(_), Target::Resource(_)) => {
                    Some((AbsResourceInstance { key: address.key.clone(), ..from }, it.span))
                }
                _ => (!whole && to == *address).then_some((from, it.span)),
            }
        });
        let modules = std::iter::successors(Some(address.module.clone()), ModuleInstance::parent);
        let of_module = modules.flat_map(|module| {
            let moves = self.to_modules.get(&call_of(&module)).into_iter().flatten();
            moves.filter_map(move |it| Some((undo_module_move(it, &module, address)?, it.span)))
        });
        of_resource.chain(of_module).next()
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
    } else if to != module {
        return None;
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
    Diagnostic::warning("Move left out").detail(format!(
        "{new} was once {earlier}, which is now the address of another resource. Apply the original configuration \
         first, so that no state has the old address."
    ))
}
