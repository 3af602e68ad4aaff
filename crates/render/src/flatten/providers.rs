//! The `terraform` block and the `provider` blocks.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use addrs::{AbsProviderConfig, Provider};
use config::{Constants, ProviderReference};
use diag::{Diagnostic, Diagnostics};
use lang::{Body, schema};

use super::Flattener;
use super::body::BodyWriter;
use super::dependencies::references_in;
use super::forms::{Setting, Typing};
use super::ordering::Ordering;
use super::resources::escape;
use crate::document::Block;
use crate::evaluate::{Mode, Scope};
use crate::form::Form;

impl<'a> Flattener<'_, 'a> {
    pub(super) fn schema(&self, provider: &Provider, resource: Option<&addrs::Resource>) -> Option<Arc<schema::Block>> {
        (self.tree.options.schemas)(provider, resource)
    }

    /// The `provider` argument of a resource or an action that has this one, unless it is what the type has `implied`.
    pub(super) fn provider_argument(
        &self,
        (source, reference): (&Provider, Option<&'a ProviderReference>),
        implied: &str,
        scope: &Scope<'_, 'a>,
        setting: Setting,
    ) -> Option<Form> {
        let alias = reference.and_then(|reference| reference.address.alias.clone());
        let found = self.tree.root.config.resolve_provider(&scope.module.config.path, source, alias);
        let AbsProviderConfig { module, provider, alias } = found;
        let name = self.tree.providers.name(&provider);
        match self.tree.providers.aliases.get(&(module, provider.clone(), alias.clone())).cloned().unwrap_or(alias) {
            Some(alias) => {
                let block = Form::Name(format!("{name}.{alias}"));
                let Some((key, expr)) = self.provider_key(source, reference, scope) else { return Some(block) };
                let key = self.spell(&key, Typing::Loose, Setting { direct: true, ..setting }, expr.span());
                Some(Form::Index(Box::new([block, key])))
            }
            None => (&**name != implied).then(|| Form::name(name)),
        }
    }

    /// The key that chooses an instance of the provider, in the block itself or in a call on the way to it.
    fn provider_key(
        &self,
        source: &Provider,
        reference: Option<&'a ProviderReference>,
        scope: &Scope<'_, 'a>,
    ) -> Option<(cty::Value, &'a lang::Expr)> {
        if let Some(expr) = reference.and_then(|reference| reference.key.as_ref()) {
            return Some((scope.concealed(expr), expr));
        }
        let (module, alias) = (scope.module, reference.and_then(|reference| reference.address.alias.as_deref()));
        let (called, expr) = self.tree.root.config.passed_key(&module.config.path, source, alias)?;
        let mut outwards = std::iter::successors(Some(module), |it| it.caller.as_ref().map(|caller| &caller.module));
        let caller = outwards.find(|it| it.config.path == called)?.caller.as_ref()?;
        let (repetition, repeated_by) = (&caller.repetition, caller.call.repetition.expr());
        Some((Scope { repetition, repeated_by, ..self.tree.scope(&caller.module) }.concealed(expr), expr))
    }

    pub(super) fn provider_blocks(&self, ordering: &Ordering<'_, '_, 'a>) -> Vec<Block> {
        let mut blocks = BTreeMap::new();
        for module in &self.modules {
            for config in &module.config.module.provider_configs {
                let key = (module.config.path.clone(), config.provider.clone(), config.address.alias.clone());
                let Some(alias) = self.tree.providers.aliases.get(&key) else { continue };
                let name = self.tree.providers.name(&config.provider);
                let mut block = Block::new("provider", &[name]);
                let original = format!("{}.provider.{}", module.address, config.address);
                self.describe(&mut block, (!module.address.is_root()).then_some(original), &config.span);
                block.suppressions.inside =
                    self.suppressions.iter().flat_map(|all| all.inside(&config.body, module)).collect();
                block.set_text("alias", alias.as_deref());
                let (repeated_by, outer) = (config.for_each.as_ref(), self.tree.scope(module).in_mode(Mode::Veiled));
                if let Some(expr) = repeated_by {
                    block.set(
                        "for_each",
                        self.spell(&outer.evaluate(expr), Typing::Exact, Setting::default(), expr.span()),
                    );
                }
                block.end_leading();
                let repetition = repeated_by.cloned().map_or(config::Repetition::Single, config::Repetition::ForEach);
                let scope = Scope { repetition: &self.tree.open_repetition(&repetition), repeated_by, ..outer };
                let setting = Setting { repeated: repeated_by.is_some(), direct: false };
                let schema = || self.schema(&config.provider, None);
                BodyWriter::new(self, &scope, setting).fill(&mut block, &config.body, &schema);
                ordering.restore_references(module, &references_in(&config.body), &config.span, &mut block);
                escape(
                    &mut block,
                    &["alias", "count", "depends_on", "for_each", "lifecycle", "locals", "source", "version"],
                );
                blocks.insert((name, alias), block);
            }
        }
        blocks.into_values().collect()
    }

    pub(super) fn settings(&self) -> Option<Block> {
        let root = self.tree.root.config;
        let mut block = Block::new("terraform", &[]);
        let written = root.walk().flat_map(|config| &config.module.required_versions).map(|(it, _)| it.to_string());
        let versions: BTreeSet<_> = written.flat_map(|text| text.split(',').map(spaced).collect::<Vec<_>>()).collect();
        let versions = versions.into_iter().collect::<Vec<_>>().join(", ");
        block.set_text("required_version", Some(&*versions).filter(|text| !text.is_empty()));
        if let Some(backend) = &root.module.backend {
            block.blocks.push(self.constant_block("backend", &[&backend.type_name], &backend.body));
        }
        block.blocks.extend(root.module.cloud.as_ref().map(|cloud| self.constant_block("cloud", &[], &cloud.body)));
        let metas = root.module.provider_metas.iter();
        let metas = metas
            .map(|meta| self.constant_block("provider_meta", &[self.tree.providers.name(&meta.provider)], &meta.body));
        block.blocks.extend(super::sorted(metas.collect()));
        block.blocks.extend(Some(self.requirements()).filter(|requirements| !requirements.is_empty()));
        for meta in root.walk().skip(1).flat_map(|config| &config.module.provider_metas) {
            let detail =
                "provider_meta holds for one module, and the rendered configuration has only the root module's.";
            self.tree.report(Diagnostic::warning("Provider metadata left out").detail(detail).at(&meta.span));
        }
        if let Some(encryption) = &root.module.encryption {
            let detail = "It may hold keys. Whatever runs the rendered configuration needs the same settings in \
                          TF_ENCRYPTION, or it will store its state and its plans in plain text.";
            self.tree.report(Diagnostic::warning("Encryption block left out").detail(detail).at(&encryption.span));
        }
        Some(block).filter(|block| !block.is_empty())
    }

    fn requirements(&self) -> Block {
        let root = self.tree.root.config;
        let dialect = root.module.dialect;
        let declared: BTreeSet<_> =
            root.walk().flat_map(|it| it.module.required_providers.values()).map(|it| &it.provider).collect();
        let mut block = Block::new("required_providers", &[]);
        for (provider, constraints) in root.requirements() {
            let name = self.tree.providers.name(&provider);
            if declared.contains(&provider) || !constraints.is_empty() || Provider::implied(name, dialect) != provider {
                let entry = |key: &str, text| (Form::Text(key.to_owned()), Form::Text(text));
                let version = (!constraints.is_empty()).then(|| entry("version", constraints.to_string()));
                block.set_constant(
                    name,
                    Form::Object([entry("source", provider.short_in(dialect))].into_iter().chain(version).collect()),
                );
            }
        }
        block.arguments.sort_by(|a, b| a.name.cmp(&b.name));
        block
    }

    /// A block in which only the variables that are evaluated early can be referred to.
    fn constant_block(&self, kind: &str, labels: &[&str], body: &Body) -> Block {
        let mut block = Block::new(kind, labels);
        let mut diags = Diagnostics::new();
        let content = body.untyped_content(&mut diags);
        let options = self.tree.options;
        let given = |variable: &config::Variable| Ok(options.variables.get(&variable.name).cloned());
        let constants = Constants { given: &given, workspace: Some(options.workspace), functions: options.functions };
        let settings = constants.for_backend(&self.tree.root.config.module);
        for attribute in &content.attributes {
            if let Some(value) = settings.evaluate(&attribute.expr, &attribute.span, &mut diags) {
                block.set_constant(&attribute.name.text, self.spell_constant(&value, &attribute.span));
            }
        }
        block.arguments.sort_by(|a, b| a.name.cmp(&b.name));
        block.blocks =
            content.blocks.iter().map(|inner| self.constant_block(&inner.kind.text, &[], &inner.body)).collect();
        self.tree.report(diags);
        block
    }
}

/// One version constraint, with a single space after its operator.
fn spaced(constraint: &str) -> String {
    let constraint = constraint.trim();
    let version = constraint.trim_start_matches(['<', '>', '=', '!', '~']);
    format!("{} {}", &constraint[..constraint.len() - version.len()], version.trim()).trim().to_owned()
}
