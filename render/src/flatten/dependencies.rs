//! `depends_on`, which a flat configuration must state on each resource, since it has no modules to carry it.

use std::collections::BTreeSet;
use std::rc::Rc;

use addrs::ModuleInstance;
use config::Config;
use lang::{Expr, Reference, Subject};
use rustc_hash::FxHashSet;

use super::Flattener;
use super::resources::{canonical, reference};
use crate::evaluate::Module;
use crate::form::Form;

pub(super) fn outputs_wait(root: &Config) -> bool {
    root.walk().any(|config| {
        let in_outputs = config.module.outputs.values().any(|output| !output.depends_on.is_empty());
        (in_outputs && !config.path.is_root()) || config.module.calls.values().any(|call| !call.depends_on.is_empty())
    })
}

/// How a subject was reached.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Link {
    /// It is named in a `depends_on`.
    Named,
    /// It makes up a value that is named in one.
    Awaited,
    /// Its value is used, so only the `depends_on` of outputs on the way need stating.
    Used,
}

struct Search<'f, 't, 'a> {
    flattener: &'f Flattener<'t, 'a>,
    waiting: Vec<(Rc<Module<'a>>, Subject, Link)>,
    seen: FxHashSet<(ModuleInstance, Subject, Link)>,
    found: BTreeSet<usize>,
}

impl<'a> Flattener<'_, 'a> {
    /// What a block must name, given its own `depends_on` and the references in its arguments.
    pub(super) fn dependencies(
        &self,
        module: &Rc<Module<'a>>,
        named: &[Reference],
        used: Vec<Subject>,
        own: Option<usize>,
    ) -> Vec<Form> {
        let mut search =
            Search { flattener: self, waiting: Vec::new(), seen: FxHashSet::default(), found: BTreeSet::new() };
        for reference in named {
            if let Err(error) = lang::Scope::resolve(&self.tree.scope(module), reference) {
                self.tree.report(error);
            }
        }
        search.add_named(module, named);
        search.add_callers(module);
        if self.outputs_wait {
            search.waiting.extend(used.into_iter().map(|subject| (module.clone(), subject, Link::Used)));
        }
        while let Some((module, subject, link)) = search.waiting.pop() {
            if search.seen.insert((module.address.clone(), subject.clone(), link)) {
                search.follow(&module, &subject, link);
            }
        }
        let others = search.found.into_iter().filter(|position| Some(*position) != own);
        canonical(others.map(|position| reference(&self.names.resources[position])))
    }
}

impl<'a> Search<'_, '_, 'a> {
    fn add_named(&mut self, module: &Rc<Module<'a>>, named: &[Reference]) {
        self.waiting.extend(named.iter().map(|reference| (module.clone(), reference.subject.clone(), Link::Named)));
    }

    /// Everything in a module waits for what the calls around it name.
    fn add_callers(&mut self, mut module: &Rc<Module<'a>>) {
        while let Some(caller) = &module.caller {
            self.add_named(&caller.module, &caller.call.depends_on);
            module = &caller.module;
        }
    }

    fn add_expr(&mut self, module: &Rc<Module<'a>>, expr: Option<&Expr>, link: Link) {
        let link = if link == Link::Used { link } else { Link::Awaited };
        let references = expr.into_iter().flat_map(Expr::references);
        self.waiting.extend(references.map(|reference| (module.clone(), reference.subject.clone(), link)));
    }

    fn follow(&mut self, module: &Rc<Module<'a>>, subject: &Subject, link: Link) -> Option<()> {
        let (tree, declared) = (self.flattener.tree, &module.config.module);
        match subject {
            Subject::Resource { resource, .. } if link != Link::Used => {
                self.found.extend(tree.instances(module, declared.resources.get(resource)?)?.blocks.clone());
            }
            Subject::Local(name) => self.add_expr(module, Some(&declared.locals.get(name)?.expr), link),
            Subject::Variable(name) => {
                let caller = module.caller.as_ref()?;
                self.add_expr(&caller.module, caller.arguments.get(name), link);
                self.add_expr(&caller.module, caller.call.repetition.expr(), link);
            }
            Subject::Module { call, output, .. } => {
                for instance in &tree.call(module, declared.calls.get(call)?)?.instances {
                    self.add_callers(instance);
                    let outputs = instance.config.module.outputs.values();
                    for found in
                        outputs.filter(|it| link == Link::Named || output.as_ref().is_none_or(|name| *name == it.name))
                    {
                        self.add_named(instance, &found.depends_on);
                        self.add_expr(instance, Some(&found.expr), link);
                    }
                    if link == Link::Named {
                        self.add_contents(instance);
                    }
                }
            }
            _ => {}
        }
        Some(())
    }

    fn add_contents(&mut self, module: &Rc<Module<'a>>) {
        let declared = &module.config.module;
        let key = || addrs::InstanceKey::None;
        let resources = declared.resources.values().filter(|resource| resource.check.is_none());
        let resources = resources.map(|resource| Subject::Resource { resource: resource.address.clone(), key: key() });
        let calls = declared.calls.keys().map(|call| Subject::Module { call: call.clone(), key: key(), output: None });
        self.waiting.extend(resources.chain(calls).map(|subject| (module.clone(), subject, Link::Named)));
    }
}
