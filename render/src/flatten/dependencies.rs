//! `depends_on`, which a flat configuration must state on each resource, since it has no modules to carry it.

use std::collections::BTreeSet;
use std::rc::Rc;

use addrs::ModuleInstance;
use config::Config;
use lang::{Expr, Reference, Subject};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Flattener;
use super::resources::reference;
use crate::evaluate::Module;
use crate::form::Form;
use crate::output::one_line;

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

/// A longer list is written once, as a local value that each `depends_on` names. Otherwise N blocks that wait for M
/// would take N times M entries.
const MAX_LISTED: usize = 100;

/// What one reason for waiting adds to a `depends_on`.
#[derive(Clone)]
pub(super) enum Awaited {
    /// Resources, by position.
    Listed(Rc<[usize]>),
    /// The token of a shared list, and that list's addresses.
    Joined(u32, Rc<[String]>),
}

/// What has been worked out for other blocks.
#[derive(Default)]
pub(super) struct Waits {
    searches: FxHashMap<(ModuleInstance, Subject, Link), Awaited>,
    joins: FxHashMap<Rc<[String]>, u32>,
}

struct Search<'f, 't, 'a> {
    flattener: &'f Flattener<'t, 'a>,
    waiting: Vec<(Rc<Module<'a>>, Subject, Link)>,
    found: BTreeSet<usize>,
}

impl<'a> Flattener<'_, 'a> {
    /// What a block must wait for, given its own `depends_on` and the references in its arguments.
    pub(super) fn dependencies(
        &self,
        module: &Rc<Module<'a>>,
        named: &[Reference],
        used: Vec<Subject>,
    ) -> Vec<Awaited> {
        for reference in named {
            if let Err(error) = lang::Scope::resolve(&self.tree.scope(module), reference) {
                self.tree.report(error);
            }
        }
        let mut starts = Search { flattener: self, waiting: Vec::new(), found: BTreeSet::new() };
        starts.add_named(module, named);
        starts.add_callers(module);
        if self.outputs_wait {
            starts.waiting.extend(used.into_iter().map(|subject| (module.clone(), subject, Link::Used)));
        }
        starts.waiting.into_iter().map(|(module, subject, link)| self.search(module, subject, link)).collect()
    }

    fn search(&self, module: Rc<Module<'a>>, subject: Subject, link: Link) -> Awaited {
        let key = (module.address.clone(), subject.clone(), link);
        if let Some(awaited) = self.waits.borrow().searches.get(&key) {
            return awaited.clone();
        }
        let mut search = Search { flattener: self, waiting: vec![(module, subject, link)], found: BTreeSet::new() };
        let mut seen = FxHashSet::default();
        while let Some((module, subject, link)) = search.waiting.pop() {
            if seen.insert((module.address.clone(), subject.clone(), link)) {
                search.follow(&module, &subject, link);
            }
        }
        let awaited = self.awaited(search.found.into_iter().collect());
        self.waits.borrow_mut().searches.insert(key, awaited.clone());
        awaited
    }

    pub(super) fn awaited(&self, positions: Rc<[usize]>) -> Awaited {
        if positions.len() <= MAX_LISTED {
            return Awaited::Listed(positions);
        }
        let addresses: BTreeSet<_> = positions.iter().map(|&position| self.address_of(position)).collect();
        let addresses: Rc<[String]> = addresses.into_iter().collect();
        let join = || self.share(Form::Tuple(addresses.iter().map(Form::name).collect()));
        Awaited::Joined(*self.waits.borrow_mut().joins.entry(addresses.clone()).or_insert_with(join), addresses)
    }

    pub(super) fn address_of(&self, position: usize) -> String {
        one_line(&reference(&self.names.resources[position]))
    }

    /// The entries of a `depends_on`, in order and once each, less the block's `own` position.
    pub(super) fn depends_on(&self, awaited: &[Awaited], own: Option<usize>) -> Vec<Form> {
        let (mut listed, mut joined) = (BTreeSet::new(), Vec::new());
        for awaited in awaited {
            match awaited {
                Awaited::Listed(positions) => {
                    listed.extend(positions.iter().filter(|it| Some(**it) != own).map(|&it| self.address_of(it)));
                }
                Awaited::Joined(token, _) if joined.iter().any(|(_, other)| other == token) => {}
                Awaited::Joined(token, addresses) => joined.push((addresses, *token)),
            }
        }
        joined.sort();
        listed.into_iter().map(Form::Name).chain(joined.into_iter().map(|(_, token)| Form::Shared(token))).collect()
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
