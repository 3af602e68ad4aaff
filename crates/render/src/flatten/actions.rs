//! `action` blocks, and the `action_trigger` blocks that name them.

use std::ops::Range;
use std::rc::Rc;

use addrs::{AbsActionInstance, InstanceKey, ModuleInstance, Name};
use config::{Action, ActionReference, ActionTrigger};
use cty::Type;
use diag::Diagnostic;
use evalctx::Expansion;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Flattener;
use super::body::BodyWriter;
use super::dependencies::references_in;
use super::forms::{Setting, Typing};
use super::names::{Claim, assign};
use super::ordering::Ordering;
use crate::document::Block;
use crate::evaluate::{Module, Scope, Tree};
use crate::form::Form;

/// The actions of all module instances: a block for each instance, or one for all where they are not known.
pub(super) struct Actions<'a> {
    declared: Vec<Declared<'a>>,
    positions: FxHashMap<(ModuleInstance, addrs::Action), usize>,
    /// Of each block.
    names: Vec<Name>,
}

struct Declared<'a> {
    module: Rc<Module<'a>>,
    config: &'a Action,
    /// `None` where the one block keeps `count` or `for_each`.
    expansion: Option<Expansion>,
    blocks: Range<usize>,
}

impl Declared<'_> {
    fn key(&self, position: usize) -> InstanceKey {
        self.expansion.as_ref().map(|all| all.key(position)).unwrap_or_default()
    }
}

impl<'a> Actions<'a> {
    pub(super) fn expand(tree: &Tree<'a>, modules: &[Rc<Module<'a>>]) -> Self {
        let (mut declared, mut positions, mut claims) = (Vec::new(), FxHashMap::default(), Vec::new());
        for module in modules {
            for config in module.config.module.actions.values() {
                let expansion = tree.expansion(module, &config.repetition, &config.span).ok();
                let count = expansion.as_ref().map_or(1, |all| all.positions().len());
                let action =
                    Declared { module: module.clone(), config, expansion, blocks: claims.len()..claims.len() + count };
                claims.extend((0..count).map(|position| Claim {
                    space: config.address.type_name.clone(),
                    module: module.address.clone(),
                    name: config.address.name.clone(),
                    key: action.key(position),
                }));
                positions.insert((module.address.clone(), config.address.clone()), declared.len());
                declared.push(action);
            }
        }
        Self { declared, positions, names: assign(&claims, &FxHashSet::default()) }
    }

    fn address(&self, action: &Declared<'_>, position: usize) -> addrs::Action {
        addrs::Action { name: self.names[action.blocks.start + position].clone(), ..action.config.address.clone() }
    }
}

impl<'a> Flattener<'_, 'a> {
    pub(super) fn action_blocks(&self, ordering: &Ordering<'_, '_, 'a>) -> Vec<Block> {
        let instances =
            self.actions.declared.iter().flat_map(|action| (0..action.blocks.len()).map(move |at| (action, at)));
        instances.map(|(action, position)| self.action(action, position, ordering)).collect()
    }

    fn action(&self, action: &Declared<'a>, position: usize, ordering: &Ordering<'_, '_, 'a>) -> Block {
        let (Declared { module, config, expansion, .. }, tree) = (action, self.tree);
        let address = self.actions.address(action, position);
        let mut block = Block::new("action", &[&address.type_name, &address.name]);
        let original = AbsActionInstance {
            module: module.address.clone(),
            action: config.address.clone(),
            key: action.key(position),
        };
        self.describe(&mut block, Some(original.to_string()).filter(|it| *it != address.to_string()), &config.span);
        if expansion.is_none() {
            self.keep_repetition(&mut block, module, &config.repetition);
        }
        let open = || tree.open_repetition(&config.repetition);
        let repetition = expansion.as_ref().map_or_else(open, |all| all.repetition(position));
        let scope = Scope { repetition: &repetition, repeated_by: config.repetition.expr(), ..tree.scope(module) };
        let setting = Setting { repeated: expansion.is_none(), direct: false };
        let provider = (&config.provider, config.provider_reference.as_ref());
        if let Some(provider) = self.provider_argument(provider, address.implied_provider(), &scope, setting) {
            block.set_static("provider", provider);
        }
        block.end_leading();
        if let Some(body) = &config.body {
            let mut inner = Block::new("config", &[]);
            let schema = || (tree.options.action_schemas)(&config.provider, &config.address);
            BodyWriter::new(self, &scope, setting).fill(&mut inner, body, &schema);
            ordering.restore_references(module, &references_in(body), &config.span, &mut inner);
            block.blocks.push(inner);
        }
        block
    }

    /// `None` if its condition is known not to hold.
    pub(super) fn action_trigger(
        &self,
        trigger: &ActionTrigger,
        scope: &Scope<'_, 'a>,
        setting: Setting,
    ) -> Option<Block> {
        let mut block = Block::new("action_trigger", &[]);
        block.set_addresses(
            "actions",
            trigger.actions.iter().filter_map(|entry| self.action_named(entry, scope)).collect(),
        );
        if let Some(condition) = &trigger.condition {
            // One that is no bool stays, since only a plan that reaches it refuses it.
            match cty::convert(&scope.decided(condition), &Type::Bool).ok().filter(|outcome| outcome.is_known()) {
                Some(outcome) if outcome.is_true() => {}
                Some(_) => return None,
                None => block.set(
                    "condition",
                    self.spell(&scope.concealed(condition), Typing::Loose, setting, condition.span()),
                ),
            }
        }
        let mut events = trigger.events.clone();
        events.sort();
        block.set_addresses("events", events.into_iter().map(|event| Form::name(event.keyword())).collect());
        Some(block)
    }

    /// What an entry of `actions` now stands for.
    fn action_named(&self, entry: &ActionReference, scope: &Scope<'_, 'a>) -> Option<Form> {
        let named = self.actions.positions.get(&(scope.module.address.clone(), entry.action.clone()));
        let named = named.ok_or_else(|| scope.module.config.module.undeclared_action(entry));
        let action = &self.actions.declared[*self.tree.reporting(|diags| diags.report(named))?];
        let Some(expansion) = &action.expansion else {
            let (name, direct) =
                (Form::name(self.actions.address(action, 0)), Setting { direct: true, ..Setting::default() });
            let key =
                entry.key.as_ref().map(|key| self.spell(&scope.concealed(key), Typing::Exact, direct, key.span()));
            return Some(key.into_iter().fold(name, |name, key| Form::Index(Box::new([name, key]))));
        };
        let key = entry.key.as_ref().map_or(Some(InstanceKey::None), |key| {
            let value = scope.decided(key);
            value.as_i64().map(InstanceKey::Int).or_else(|| value.as_shared_str().cloned().map(InstanceKey::Str))
        });
        let position = match key {
            Some(key) => expansion.position(&key).ok_or_else(|| entry.no_such_instance(&key)),
            None => Err(Diagnostic::error("Cannot render action_trigger").at(&entry.span).detail(format!(
                "The instances of {} become separate blocks, but this key is not known. Give the value that it needs.",
                entry.action
            ))),
        };
        Some(Form::name(self.actions.address(action, self.tree.reporting(|diags| diags.report(position))?)))
    }
}
