//! Turning the module instances into the blocks of one module.

mod body;
mod conditions;
mod dependencies;
mod forms;
mod moves;
mod names;
mod ordering;
mod providers;
mod refactoring;
mod resources;
mod sharing;
mod values;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use diag::{Diagnostic, Span};
use rustc_hash::FxHashSet;

use crate::document::Block;
use crate::evaluate::{FlatResource, Module, Tree};
use names::Names;
use sharing::Sharing;

struct Flattener<'t, 'a> {
    tree: &'t Tree<'a>,
    modules: Vec<Rc<Module<'a>>>,
    resources: Vec<Rc<FlatResource<'a>>>,
    /// The types of those resources, which no iterator may hide.
    resource_types: FxHashSet<&'a str>,
    names: Names,
    /// Whether an output or a module call has `depends_on`, which then passes to whatever uses the output.
    outputs_wait: bool,
    waits: RefCell<dependencies::Waits>,
    trigger_count: Cell<usize>,
    sharing: RefCell<Sharing>,
}

/// The blocks, in their canonical order. They mean nothing if the tree has errors.
pub(crate) fn flatten(tree: &Tree) -> Vec<Block> {
    let modules = tree.expand();
    if tree.has_errors() {
        return Vec::new();
    }
    let resources = tree.resources.borrow().clone();
    let flattener = Flattener {
        tree,
        names: Names::assign(tree, &modules, &resources),
        resource_types: resources.iter().map(|resource| &*resource.config.address.type_name).collect(),
        outputs_wait: dependencies::outputs_wait(tree.root.config),
        waits: RefCell::default(),
        trigger_count: Cell::new(0),
        sharing: RefCell::default(),
        modules,
        resources,
    };
    flattener.document()
}

impl Flattener<'_, '_> {
    fn document(&self) -> Vec<Block> {
        let mut blocks: Vec<_> = self.settings().into_iter().collect();
        blocks.extend(self.provider_blocks());
        let mut variables = self.variables();
        let mut checks = self.checks();
        self.carry_module_conditions(&mut variables, &mut checks);
        blocks.extend(sorted(variables));
        let place_for_locals = blocks.len();
        blocks.extend(sorted(self.top_level_resources()));
        blocks.extend(sorted(checks));
        blocks.extend(self.outputs());
        blocks.extend(self.imports());
        blocks.extend(self.moves());
        blocks.extend(self.removals());
        if let Some(locals) = self.sharing.take().resolve(&mut blocks) {
            blocks.insert(place_for_locals, locals);
        }
        self.warn_of_merged_temp();
        blocks
    }

    /// Notes where a block came from: its address, if that was another, and its place, if that is wanted.
    fn describe(&self, block: &mut Block, original: Option<String>, span: &Span) {
        block.comments.extend(original);
        if self.tree.options.sources {
            block.comments.push(format!("{}:{}", span.file().name(), span.start_position().line));
        }
    }

    fn warn_of_merged_temp(&self) {
        let users = self.tree.temp_users.borrow();
        let Some((last, span)) = users.iter().max_by_key(|(module, _)| *module).filter(|_| users.len() > 1) else {
            return;
        };
        self.tree.report(Diagnostic::warning("Rendering merges path.temp directories").at(span).detail(format!(
            "{} module instances, among them {last}, each have a path.temp of their own. In the rendered configuration \
             they share one, so files of the same name will collide. Give each instance's files their own names.",
            users.len()
        )));
    }
}

fn sorted(mut blocks: Vec<Block>) -> Vec<Block> {
    blocks.sort_by(|a, b| (&a.kind, &a.labels).cmp(&(&b.kind, &b.labels)));
    blocks
}
