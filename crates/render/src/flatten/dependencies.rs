//! What the blocks of the original wait for, by way of references and `depends_on`.
//!
//! Terraform orders declared objects, so a reference to one instance waits for all. Each object is followed once in each
//! module instance.

use std::rc::Rc;

use addrs::{Name, ResourceMode};
use config::{ModuleCall, Output, Resource};
use diag::{Diagnostics, Span};
use lang::{Body, Expr, Reference, Subject};

use super::Flattener;
use super::awaited::{Awaited, Entry};
use crate::evaluate::{Module, Named};

/// Something in one module instance that can be waited for.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Node {
    /// The blocks that a resource has become.
    Blocks(addrs::Resource),
    /// All that must come before a resource.
    Inputs(addrs::Resource),
    Local(Name),
    /// An argument of a call.
    Argument(Name, Name),
    /// One output of all instances of a call or, without a name, all that is in them.
    Call(Name, Option<Name>),
    /// What a call and those around it name in `depends_on`.
    CallNames(Name),
    /// That, and what their instances come from.
    CallInputs(Name),
}

impl<'a> Flattener<'_, 'a> {
    /// What the `depends_on` of a block, and those of the calls around it, name.
    pub(super) fn named(&self, module: &Rc<Module<'a>>, depends_on: &[Reference]) -> Vec<Entry> {
        let mut entries = Vec::new();
        for reference in depends_on {
            if let Err(error) = lang::Scope::resolve(&self.tree.scope(module), reference) {
                self.tree.report(error);
            }
            let blocks = self.resource_named(module, reference).map(|resource| self.blocks(module, resource));
            match blocks.filter(|blocks| !blocks.is_empty()) {
                Some(blocks) => entries.extend_from_slice(&blocks),
                None => entries.extend(self.reached(module, [reference])),
            }
        }
        if let Some(caller) = &module.caller {
            let (parent, call) = (&caller.module, caller.call);
            let names = || self.named(parent, &call.depends_on);
            entries.extend_from_slice(&self.follow(parent, Node::CallNames(call.name.clone()), &call.span, names));
        }
        entries
    }

    pub(super) fn resource_named(&self, module: &Module<'a>, reference: &Reference) -> Option<&'a Resource> {
        let Subject::Resource { resource, .. } = &reference.subject else { return None };
        module.config.module.resources.get(resource)
    }

    pub(super) fn blocks(&self, module: &Rc<Module<'a>>, resource: &'a Resource) -> Awaited {
        self.follow(module, Node::Blocks(resource.address.clone()), &resource.span, || {
            let positions = self.tree.instances(module, resource).map(|all| all.blocks.clone()).unwrap_or_default();
            positions.map(|position| Entry::Address(self.addresses[position].clone())).collect()
        })
    }

    pub(super) fn inputs(&self, module: &Rc<Module<'a>>, resource: &'a Resource) -> Awaited {
        self.follow(module, Node::Inputs(resource.address.clone()), &resource.span, || {
            let mut entries = self.reached(module, references_of(resource).iter().chain(&resource.depends_on));
            entries.extend_from_slice(&self.surroundings(module));
            entries
        })
    }

    /// What everything in a module instance waits for.
    pub(super) fn surroundings(&self, module: &Module<'a>) -> Awaited {
        module.caller.as_ref().map_or_else(Awaited::default, |caller| self.call_inputs(&caller.module, caller.call))
    }

    fn call_inputs(&self, module: &Rc<Module<'a>>, call: &ModuleCall) -> Awaited {
        self.follow(module, Node::CallInputs(call.name.clone()), &call.span, || {
            let repetition = call.repetition.expr().into_iter().flat_map(Expr::references);
            let mut entries = self.reached(module, repetition.chain(&call.depends_on));
            entries.extend_from_slice(&self.surroundings(module));
            entries
        })
    }

    pub(super) fn reached<'r>(
        &self,
        module: &Rc<Module<'a>>,
        references: impl IntoIterator<Item = &'r Reference>,
    ) -> Vec<Entry> {
        let mut entries = Vec::new();
        for reference in references {
            self.add_subject(module, &reference.subject, &mut entries);
        }
        entries
    }

    fn add_subject(&self, module: &Rc<Module<'a>>, subject: &Subject, entries: &mut Vec<Entry>) -> Option<()> {
        let declared = &module.config.module;
        let of_expr = |module: &Rc<Module<'a>>, node, expr: &Expr| {
            self.follow(module, node, expr.span(), || self.reached(module, expr.references()))
        };
        let awaited = match subject {
            Subject::Resource { resource, .. } => {
                self.add_resource(module, declared.resources.get(resource)?, entries);
                return Some(());
            }
            Subject::Local(name) => of_expr(module, Node::Local(name.clone()), &declared.locals.get(name)?.expr),
            Subject::Variable(name) => {
                entries.extend(self.gate(module, Named::Variable(name.clone())));
                let caller = module.caller.as_ref()?;
                let node = Node::Argument(caller.call.name.clone(), name.clone());
                of_expr(&caller.module, node, caller.arguments.get(name)?)
            }
            Subject::Module { call, key, output } => {
                let call = declared.calls.get(call)?;
                // In `module.each.name`, the name is a key.
                let is_output = call.repetition.has_keys() != key.is_none();
                self.call(module, call, output.as_ref().filter(|_| is_output))
            }
            _ => return None,
        };
        entries.extend_from_slice(&awaited);
        Some(())
    }

    /// Only a managed resource with blocks is sure to wait for its own inputs.
    fn add_resource(&self, module: &Rc<Module<'a>>, resource: &'a Resource, entries: &mut Vec<Entry>) {
        let (blocks, mode) = (self.blocks(module, resource), resource.address.mode);
        if mode == ResourceMode::Managed && !blocks.is_empty() {
            return entries.extend_from_slice(&blocks);
        }
        let inputs = self.inputs(module, resource);
        entries.extend_from_slice(&inputs);
        // A data source that needs nothing is read while planning.
        if mode == ResourceMode::Data && !inputs.is_empty() {
            entries.extend_from_slice(&blocks);
        }
    }

    fn call(&self, module: &Rc<Module<'a>>, call: &'a ModuleCall, output: Option<&Name>) -> Awaited {
        self.follow(module, Node::Call(call.name.clone(), output.cloned()), &call.span, || {
            let mut entries = self.call_inputs(module, call).to_vec();
            for instance in self.tree.call(module, call).iter().flat_map(|call| &call.instances) {
                let declared = &instance.config.module;
                if let Some(name) = output {
                    entries.extend(declared.outputs.get(name).into_iter().flat_map(|it| self.output(instance, it)));
                    continue;
                }
                entries.extend(declared.outputs.values().flat_map(|output| self.output(instance, output)));
                let resources = declared.resources.values().filter(|resource| resource.check.is_none());
                resources.for_each(|resource| self.add_resource(instance, resource, &mut entries));
                declared.calls.values().for_each(|inner| entries.extend_from_slice(&self.call(instance, inner, None)));
            }
            entries
        })
    }

    fn output(&self, module: &Rc<Module<'a>>, output: &Output) -> Vec<Entry> {
        let mut entries = self.reached(module, output.expr.references().chain(&output.depends_on));
        entries.extend(self.gate(module, Named::Output(output.name.clone())));
        entries
    }

    fn gate(&self, module: &Module, owner: Named) -> Option<Entry> {
        self.gates.borrow().get(&(module.address.clone(), owner)).cloned().map(Entry::Address)
    }

    fn follow(&self, module: &Module, node: Node, span: &Span, entries: impl FnOnce() -> Vec<Entry>) -> Awaited {
        let key = (std::ptr::from_ref(module).addr(), node);
        self.tree.demand(&self.followed, key, span, || self.awaited(entries())).unwrap_or_default()
    }
}

/// All but those in `depends_on`, and those to itself.
pub(super) fn references_of(resource: &Resource) -> Vec<Reference> {
    let conditions = resource.preconditions.iter().chain(&resource.postconditions);
    let exprs = conditions.flat_map(|it| [&it.condition, &it.error_message]).chain(resource.repetition.expr());
    let exprs = exprs.chain(resource.lifecycle.replace_triggered_by.iter().map(|trigger| &trigger.expr));
    let ignored = resource.lifecycle.ignore_changes.iter().filter_map(|entry| entry.expr(None));
    let exprs = exprs.chain(ignored).chain(&resource.lifecycle.prevent_destroy).chain(resource.provider_key());
    let mut references: Vec<_> = exprs.flat_map(Expr::references).cloned().collect();
    // What a destroy provisioner uses is needed only for the delete.
    let provisioners = resource.provisioners.iter().filter(|it| it.when == config::When::Create);
    let connections = provisioners.clone().flat_map(|it| &it.connection).chain(&resource.connection);
    let bodies = provisioners.map(|it| &it.body).chain(connections.map(|it| &it.body)).chain([&resource.body]);
    references.extend(bodies.flat_map(references_in));
    references.retain(|it| !matches!(&it.subject, Subject::Resource { resource: own, .. } if *own == resource.address));
    references
}

pub(super) fn references_in(body: &Body) -> Vec<Reference> {
    // Its mistakes are reported when it is written.
    let content = body.untyped_content(&mut Diagnostics::new());
    let own = content.attributes.iter().flat_map(|attribute| attribute.expr.references()).cloned();
    own.chain(content.blocks.iter().flat_map(|block| references_in(&block.body))).collect()
}
