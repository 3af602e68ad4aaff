//! Order that came only from references which evaluation has removed, as in `true ? "known" : a.id`.
//!
//! Terraform orders declared resources, whatever their instances, so the search is made once for each of those. Only
//! managed resources take part: `depends_on` would put off the reading of a data source until the apply.

use std::cell::RefCell;
use std::rc::Rc;

use addrs::{ConfigResource, ModulePath, ResourceMode};
use diag::Diagnostics;
use lang::{Body, Expr, Subject};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Flattener;
use super::resources::Draft;
use crate::evaluate::Module;
use crate::form::Form;

/// What an expression names, as it is written.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Mention {
    Resource(usize),
    Shared(u32),
}

struct Ordering<'f, 't, 'a> {
    flattener: &'f Flattener<'t, 'a>,
    /// Any one instance of each module that has some.
    modules: FxHashMap<&'a ModulePath, &'f Rc<Module<'a>>>,
    /// The positions of each declared resource's blocks.
    blocks: FxHashMap<ConfigResource, Vec<usize>>,
    positions: FxHashMap<String, usize>,
    /// By position.
    mentions: Vec<Vec<Mention>>,
    reached: RefCell<FxHashMap<Mention, FxHashSet<ConfigResource>>>,
}

impl Flattener<'_, '_> {
    /// Adds to what the resources wait for. The drafts are by position.
    pub(super) fn restore_order(&self, drafts: &mut [Option<Draft>]) {
        let mut ordering = Ordering {
            flattener: self,
            modules: self.modules.iter().map(|module| (&module.config.path, module)).collect(),
            blocks: FxHashMap::default(),
            positions: (0..drafts.len()).map(|position| (self.address_of(position), position)).collect(),
            mentions: Vec::new(),
            reached: RefCell::default(),
        };
        for (position, (resource, draft)) in self.resources.iter().zip(drafts.iter_mut()).enumerate() {
            ordering
                .blocks
                .entry(declared(resource.module.config, &resource.config.address))
                .or_default()
                .push(position);
            let mut mentions = Vec::new();
            draft.iter_mut().for_each(|draft| draft.block.each_form(&mut |form| ordering.scan(form, &mut mentions)));
            ordering.mentions.push(mentions);
        }
        for resource in ordering.blocks.keys().filter(|it| it.resource.mode == ResourceMode::Managed) {
            ordering.restore(resource, drafts);
        }
    }
}

impl Ordering<'_, '_, '_> {
    fn scan(&self, form: &mut Form, found: &mut Vec<Mention>) {
        match form {
            Form::Name(name) => found.extend(self.positions.get(name).copied().map(Mention::Resource)),
            Form::Shared(token) => found.push(Mention::Shared(*token)),
            _ => form.operands().into_iter().for_each(|inner| self.scan(inner, found)),
        }
    }

    fn restore(&self, resource: &ConfigResource, drafts: &mut [Option<Draft>]) {
        let sources = self.sources(resource);
        let mut lost: FxHashMap<_, Vec<usize>> = FxHashMap::default();
        for &position in self.blocks[resource].iter().filter(|_| !sources.is_empty()) {
            let kept = self.still_awaited(position);
            sources
                .iter()
                .filter(|source| !kept.contains(source))
                .for_each(|source| lost.entry(source).or_default().push(position));
        }
        for (source, positions) in lost {
            // Instances of one module do not wait for each other.
            let shared = resource.module.names().iter().zip(source.module.names()).take_while(|(a, b)| a == b).count();
            let within = |position: usize| &self.flattener.resources[position].module.address.steps()[..shared];
            let mut groups: FxHashMap<_, Vec<usize>> = FxHashMap::default();
            self.blocks[source].iter().for_each(|&it| groups.entry(within(it)).or_default().push(it));
            let groups: FxHashMap<_, _> =
                groups.into_iter().map(|(module, group)| (module, self.flattener.awaited(group.into()))).collect();
            for position in positions {
                drafts[position].iter_mut().for_each(|it| it.awaited.extend(groups.get(within(position)).cloned()));
            }
        }
    }

    /// The managed resources of which a block names an instance, itself or by way of data sources and shared values.
    fn still_awaited(&self, position: usize) -> FxHashSet<ConfigResource> {
        let (mut reached, mut found) = (self.reached.borrow_mut(), FxHashSet::default());
        for &mention in &self.mentions[position] {
            found.extend(reached.entry(mention).or_insert_with(|| self.reach(mention)).iter().cloned());
        }
        found
    }

    fn reach(&self, start: Mention) -> FxHashSet<ConfigResource> {
        let (mut waiting, mut seen, mut found) = (vec![start], FxHashSet::default(), FxHashSet::default());
        while let Some(mention) = waiting.pop() {
            match mention {
                _ if !seen.insert(mention) => {}
                Mention::Shared(token) => {
                    let mut sharing = self.flattener.sharing.borrow_mut();
                    sharing.form_of(token).into_iter().for_each(|form| self.scan(form, &mut waiting));
                }
                Mention::Resource(position) => match &*self.flattener.resources[position] {
                    it if it.config.address.mode == ResourceMode::Managed => {
                        found.insert(declared(it.module.config, &it.config.address));
                    }
                    _ => waiting.extend(&self.mentions[position]),
                },
            }
        }
        found
    }

    /// The nearest managed resources with instances that the original text of a resource leads to.
    fn sources(&self, resource: &ConfigResource) -> FxHashSet<ConfigResource> {
        let mut search = Search { ordering: self, waiting: Vec::new(), found: FxHashSet::default() };
        let mut seen = FxHashSet::default();
        search.add_resource(self.modules[&resource.module], &resource.resource);
        while let Some((module, subject)) = search.waiting.pop() {
            if seen.insert((&module.config.path, subject.clone())) {
                search.follow(module, &subject);
            }
        }
        search.found.remove(resource);
        search.found
    }
}

fn declared(config: &config::Config, resource: &addrs::Resource) -> ConfigResource {
    ConfigResource { module: config.path.clone(), resource: resource.clone() }
}

struct Search<'o, 'f, 't, 'a> {
    ordering: &'o Ordering<'f, 't, 'a>,
    waiting: Vec<(&'f Module<'a>, Subject)>,
    found: FxHashSet<ConfigResource>,
}

impl<'f, 'a> Search<'_, 'f, '_, 'a> {
    fn add_expr(&mut self, module: &'f Module<'a>, expr: Option<&Expr>) {
        let references = expr.into_iter().flat_map(Expr::references);
        self.waiting.extend(references.map(|reference| (module, reference.subject.clone())));
    }

    fn add_body(&mut self, module: &'f Module<'a>, body: &Body) {
        // Its mistakes were reported when it was written.
        let content = body.untyped_content(&mut Diagnostics::new());
        content.attributes.iter().for_each(|attribute| self.add_expr(module, Some(&attribute.expr)));
        content.blocks.iter().for_each(|block| self.add_body(module, &block.body));
    }

    fn add_resource(&mut self, mut module: &'f Module<'a>, address: &addrs::Resource) -> Option<()> {
        let resource = module.config.module.resources.get(address)?;
        self.add_expr(module, resource.repetition.expr());
        self.add_body(module, &resource.body);
        let connections = resource.provisioners.iter().flat_map(|it| &it.connection).chain(&resource.connection);
        let bodies = resource.provisioners.iter().map(|it| &it.body).chain(connections.map(|it| &it.body));
        bodies.for_each(|body| self.add_body(module, body));
        for condition in resource.preconditions.iter().chain(&resource.postconditions) {
            self.add_expr(module, Some(&condition.condition));
        }
        // A resource with blocks states its own `depends_on`.
        if !self.ordering.blocks.contains_key(&declared(module.config, address)) {
            self.waiting.extend(resource.depends_on.iter().map(|reference| (module, reference.subject.clone())));
        }
        while let Some(caller) = &module.caller {
            module = &caller.module;
            self.add_expr(module, caller.call.repetition.expr());
        }
        Some(())
    }

    fn follow(&mut self, module: &'f Module<'a>, subject: &Subject) -> Option<()> {
        let config = module.config;
        match subject {
            Subject::Resource { resource, .. } => {
                let address = declared(config, resource);
                if resource.mode == ResourceMode::Managed && self.ordering.blocks.contains_key(&address) {
                    self.found.insert(address);
                } else {
                    self.add_resource(module, resource);
                }
            }
            Subject::Local(name) => self.add_expr(module, Some(&config.module.locals.get(name)?.expr)),
            Subject::Variable(name) => {
                let caller = module.caller.as_ref()?;
                self.add_expr(&caller.module, caller.arguments.get(name));
            }
            Subject::Module { call, output, .. } => {
                self.add_expr(module, config.module.calls.get(call)?.repetition.expr());
                let child = self.ordering.modules.get(&config.children.get(call)?.path)?;
                let outputs = child.config.module.outputs.values();
                for found in outputs.filter(|it| output.as_ref().is_none_or(|name| *name == it.name)) {
                    self.add_expr(child, Some(&found.expr));
                }
            }
            _ => {}
        }
        Some(())
    }
}
