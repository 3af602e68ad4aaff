//! Turning the module instances into the blocks of one module.

mod actions;
mod awaited;
mod body;
mod conditions;
mod dependencies;
mod forms;
mod iterators;
mod lifecycle;
mod moves;
mod names;
mod ordering;
mod providers;
mod refactoring;
mod resources;
mod sharing;
mod suppressions;
mod types;
mod validations;
mod values;

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use addrs::{ModuleInstance, Name};
use diag::{Diagnostic, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::document::Block;
use crate::evaluate::{FlatResource, Module, Named, Slots, Tree};
use crate::output::one_line;
use actions::Actions;
use names::Names;
use ordering::Ordering;
use sharing::Sharing;
use suppressions::Suppressions;

struct Flattener<'t, 'a> {
    tree: &'t Tree<'a>,
    modules: Vec<Rc<Module<'a>>>,
    resources: Vec<Rc<FlatResource<'a>>>,
    /// The types of those resources, which no iterator may hide.
    resource_types: FxHashSet<&'a str>,
    names: Names,
    actions: Actions<'a>,
    /// How the resources are referred to.
    addresses: Vec<Rc<str>>,
    /// By the address of a module instance in memory.
    followed: Slots<(usize, dependencies::Node), awaited::Awaited>,
    joins: RefCell<awaited::Joins>,
    /// The variable that validates a variable or an output which is gone.
    gates: RefCell<FxHashMap<(ModuleInstance, Named), Rc<str>>>,
    /// The variables that have been named in place of their values.
    veiled: RefCell<FxHashSet<Name>>,
    /// The module instances whose `path.temp` has been written, each with one such use.
    directory_users: RefCell<BTreeMap<&'static str, BTreeMap<ModuleInstance, Span>>>,
    trigger_count: Cell<usize>,
    sharing: RefCell<Sharing>,
    /// Only with `-sources`.
    suppressions: Option<Suppressions>,
}

/// The blocks, in their canonical order. They mean nothing if the tree has errors.
pub(crate) fn flatten(tree: &Tree) -> Vec<Block> {
    let modules = tree.expand();
    if tree.has_errors() {
        return Vec::new();
    }
    let actions = Actions::expand(tree, &modules);
    let resources = tree.resources.borrow().clone();
    let names = Names::assign(tree, &modules, &resources);
    let flattener = Flattener {
        tree,
        addresses: names.resources.iter().map(|address| one_line(&resources::reference(address)).into()).collect(),
        names,
        actions,
        resource_types: resources.iter().map(|resource| &*resource.config.address.type_name).collect(),
        followed: RefCell::default(),
        joins: RefCell::default(),
        gates: RefCell::default(),
        veiled: RefCell::default(),
        directory_users: RefCell::default(),
        trigger_count: Cell::new(0),
        sharing: RefCell::default(),
        suppressions: tree.options.sources.then(Suppressions::default),
        modules,
        resources,
    };
    flattener.document()
}

impl Flattener<'_, '_> {
    fn document(&self) -> Vec<Block> {
        let validations = self.validations();
        let mut resources: Vec<_> = (0..self.resources.len()).map(|position| self.resource(position)).collect();
        let ordering = Ordering::restore(self, &mut resources);
        let mut blocks: Vec<_> = self.settings().into_iter().collect();
        blocks.extend(self.provider_blocks(&ordering));
        let checks = sorted(self.checks(&resources));
        let at_top_level = resources.into_iter().zip(&self.resources).filter(|(_, it)| it.config.check.is_none());
        let resources = sorted(at_top_level.map(|(block, _)| block).collect());
        let actions = sorted(self.action_blocks(&ordering));
        let rest = [resources, actions, checks, self.outputs(), self.imports(), self.moves(), self.removals()];
        // Only now is it clear which variables are named.
        blocks.extend(sorted(self.variables(validations)));
        let place_for_locals = blocks.len();
        blocks.extend(rest.into_iter().flatten());
        if let Some(locals) = self.sharing.take().resolve(&mut blocks) {
            blocks.insert(place_for_locals, locals);
        }
        self.check_directories_are_private();
        blocks
    }

    /// Notes where a block came from: its address, if that was another, and its place, if that is wanted.
    fn describe(&self, block: &mut Block, original: Option<String>, span: &Span) {
        block.comments.extend(original);
        if self.tree.options.sources {
            block.comments.push(format!("{}:{}", span.file().name(), span.start_position().line));
        }
        block.suppressions.above = self.suppressed_above(span);
    }

    fn suppressed_above(&self, span: &Span) -> Vec<String> {
        self.suppressions.iter().flat_map(|all| all.above(span, None)).collect()
    }

    /// One module has one directory of each kind, and nothing in the language makes another that lasts for just one run.
    fn check_directories_are_private(&self) {
        for (name, users) in &*self.directory_users.borrow() {
            let Some(((first, _), (last, span))) = users.first_key_value().zip(users.iter().nth(1)) else { continue };
            let first = if first.is_root() { "The root module".to_owned() } else { first.to_string() };
            self.tree.report(Diagnostic::error(format!("Cannot render {name} of several modules")).at(span).detail(format!(
                "{first} and {last} each have a {name} of their own. In one flat module they would share it, and read or \
                 overwrite each other's files. Use terraform_temp_file, or pass the modules paths under one {name}."
            )));
        }
    }
}

fn sorted(mut blocks: Vec<Block>) -> Vec<Block> {
    blocks.sort_by(|a, b| (&a.kind, &a.labels).cmp(&(&b.kind, &b.labels)));
    blocks
}
