//! `import` and `removed` blocks.

use std::collections::BTreeMap;

use addrs::{InstanceKey, ModuleInstance, ModulePath};
use config::{Import, ImportIdentifier, RemovedTarget};
use cty::Value;
use diag::Diagnostic;
use evalctx::{Expansion, Repetition};
use lang::Subject;
use rustc_hash::FxHashSet;

use super::Flattener;
use super::forms::{Setting, Typing};
use super::resources::reference;
use crate::document::Block;
use crate::evaluate::{Module, Scope};
use crate::form::Form;
use crate::output::one_line;

impl<'a> Flattener<'_, 'a> {
    pub(super) fn imports(&self) -> Vec<Block> {
        let mut blocks = Vec::new();
        let taken: FxHashSet<_> = self.names.resources.iter().collect();
        let imports =
            self.modules.iter().flat_map(|module| module.config.module.imports.iter().map(move |it| (module, it)));
        for (module, import) in imports {
            let scope = self.tree.scope(module);
            let block = |repetition: &_, kept: Option<&_>| {
                let (address, block) = self.import(import, &Scope { repetition, ..scope }, kept, &taken)?;
                Some((address, module.address.steps().len(), block))
            };
            match import.for_each.as_ref().map(|expr| (scope.concealed(expr), scope.decided(expr))) {
                None => blocks.extend(block(&Repetition::None, None)),
                Some((collection, shape)) if shape.is_unknown() => {
                    let [key, value] =
                        [Subject::EachKey, Subject::EachValue].map(|it| self.tree.plain_symbol(cty::Type::Dynamic, it));
                    blocks.extend(block(&Repetition::Each { key, value: Some(value) }, Some(&collection)));
                }
                Some((collection, shape)) if shape.is_container() => {
                    for index in 0..shape.len() {
                        let (key, value) = (lang::key_at(&shape, index), self.tree.member(&collection, &shape, index));
                        blocks.extend(block(&Repetition::Each { key, value: Some(value) }, None));
                    }
                }
                Some(_) => {
                    let error =
                        Diagnostic::error("Invalid for_each argument").detail("It must be a list, a set or a map.");
                    self.tree.report(error.at(import.for_each.as_ref().map(lang::Expr::span)));
                }
            }
        }
        blocks.sort_by(|a, b| a.0.cmp(&b.0));
        // A caller's block comes first, and wins.
        blocks.dedup_by(|later, first| later.0 == first.0 && later.1 > first.1);
        blocks.into_iter().map(|(.., block)| block).collect()
    }

    /// The block, with the address that it is sorted by.
    fn import(
        &self,
        import: &Import,
        scope: &Scope<'_, 'a>,
        kept: Option<&Value>,
        taken: &FxHashSet<&addrs::Resource>,
    ) -> Option<(String, Block)> {
        let Some(target) = self.import_target(import, scope, taken) else {
            self.tree.report(Diagnostic::error("Cannot render import block").at(&import.to.span).detail(
                "Its target must be an instance that the configuration declares, by keys that rendering can know.",
            ));
            return None;
        };
        let mut block = Block::new("import", &[]);
        self.describe(&mut block, None, &import.span);
        let setting = Setting { repeated: kept.is_some(), direct: false };
        if let Some(collection) = kept {
            block.set("for_each", self.spell(collection, Typing::Exact, Setting::default(), &import.span));
        }
        let has_block = scope.module.config.resource(&import.to.resource).is_some();
        if let Some(provider) = import.provider_reference.as_ref().filter(|_| !has_block) {
            block.set_static("provider", Form::name(&provider.address));
        }
        block.end_leading();
        let address = one_line(&target);
        block.set_static("to", target);
        let (name, expr) = (
            if matches!(import.identifier, ImportIdentifier::Id(_)) { "id" } else { "identity" },
            import.identifier.expr(),
        );
        block.set(name, self.spell(&scope.concealed(expr), Typing::Loose, setting, expr.span()));
        Some((address, block))
    }

    fn import_target(
        &self,
        import: &Import,
        scope: &Scope<'_, 'a>,
        taken: &FxHashSet<&addrs::Resource>,
    ) -> Option<Form> {
        let position =
            |expansion: &Expansion, expr: &Option<lang::Expr>| match expr.as_ref().map(|expr| scope.decided(expr)) {
                None => expansion.position(&InstanceKey::None),
                Some(key) => expansion.position(
                    &key.as_i64().map(InstanceKey::Int).or(key.as_shared_str().cloned().map(InstanceKey::Str))?,
                ),
            };
        let (target, mut module) = (&import.to, scope.module.clone());
        for (name, key) in target.resource.module.names().iter().zip(&target.module_keys) {
            let call = self.tree.call(&module, module.config.module.calls.get(name)?)?;
            module = call.instances[position(&call.expansion, key)?].clone();
        }
        let whole = match module.config.module.resources.get(&target.resource.resource) {
            Some(resource) => {
                let instances = self.tree.instances(&module, resource)?;
                let first = instances.blocks.start;
                match &instances.expansion {
                    Some(expansion) => {
                        return Some(reference(&self.names.resources[first + position(expansion, &target.key)?]));
                    }
                    None => &self.names.resources[first],
                }
            }
            // Its block is still to be generated.
            None if module.address.is_root() && !taken.contains(&target.resource.resource) => &target.resource.resource,
            None => return None,
        };
        let Some(key) = &target.key else { return Some(reference(whole)) };
        let key =
            self.spell(&scope.evaluate(key), Typing::Loose, Setting { direct: true, repeated: false }, key.span());
        Some(Form::Index(Box::new([reference(whole), key])))
    }

    pub(super) fn removals(&self) -> Vec<Block> {
        let mut blocks = BTreeMap::new();
        // A module with no instances may have had some, and its blocks hold for those.
        for config in self.tree.root.config.walk() {
            let module = &Module::new(config, ModuleInstance::root(), None);
            for removed in &module.config.module.removed {
                let within = |path: &ModulePath| -> ModulePath {
                    module.config.path.names().iter().chain(path.names()).cloned().collect()
                };
                let from = match &removed.from {
                    RemovedTarget::Module(path) => within(path).to_string(),
                    RemovedTarget::Resource(it) => {
                        addrs::ConfigResource { module: within(&it.module), ..it.clone() }.to_string()
                    }
                };
                let mut block = Block::new("removed", &[]);
                self.describe(&mut block, None, &removed.span);
                block.set_static("from", Form::name(&from));
                let mut lifecycle = Block::new("lifecycle", &[]);
                lifecycle.set_constant("destroy", Form::word(removed.destroy));
                block.blocks.push(lifecycle);
                let scope = Scope { any_repetition: true, ..self.tree.scope(module) };
                self.add_provisioning(
                    &mut block,
                    removed.connection.as_ref(),
                    &removed.provisioners,
                    &scope,
                    Setting::default(),
                );
                blocks.entry(from).or_insert(block);
            }
        }
        blocks.into_values().collect()
    }
}
