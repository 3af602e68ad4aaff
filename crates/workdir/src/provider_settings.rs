//! Asks for the required settings that the root module leaves out of its providers' configurations.

use std::collections::BTreeSet;
use std::sync::Arc;

use config::{Config, Module, ProviderConfig};
use cty::{Marks, Value};
use diag::Diagnostics;
use lang::{Attribute, Body, BodySchema, Expr};
use provider::Launcher;

use crate::{Question, Workdir};

impl Workdir<'_> {
    /// The configuration with the answers written in, or `None` if there are none. They are never stored.
    pub(crate) fn with_provider_settings(&self, config: &Config, launcher: &dyn Launcher) -> Option<Arc<Config>> {
        let root = self.user.can_answer().then_some(&config.module)?;
        let answered = root.provider_configs.iter().cloned().chain(implied(root)).filter_map(|mut block| {
            let answers = Some(self.ask_for_settings(&block, launcher)?).filter(|answers| !answers.is_empty())?;
            block.body = block.body.overridden_by(&Body::from_attributes(answers, block.span.clone()));
            Some(block)
        });
        let answered = Some(Vec::from_iter(answered)).filter(|answered| !answered.is_empty())?;
        let others = root.provider_configs.iter().filter(|block| answered.iter().all(|it| it.address != block.address));
        let provider_configs = others.chain(&answered).cloned().collect();
        Some(Arc::new(Config {
            module: Arc::new(Module { provider_configs, ..Module::clone(root) }),
            ..config.clone()
        }))
    }

    /// What goes wrong here, or is left unanswered, is reported by the operation.
    fn ask_for_settings(&self, block: &ProviderConfig, launcher: &dyn Launcher) -> Option<Vec<Attribute>> {
        let schema = launcher.schema(&block.provider).ok()?;
        let required = schema.provider.block.attributes.iter().filter(|(_, it)| it.required && it.ty.is_primitive());
        let missing = required.filter(|(name, _)| {
            let only_it = BodySchema { optional: &[name], ..BodySchema::default() };
            block.body.partial_content(&only_it, &mut Diagnostics::new()).0.attributes.is_empty()
        });
        let answers = missing.map_while(|(name, setting)| {
            let text = &format!("provider.{}.{name}", block.address);
            let question = Question { text, description: &setting.description.text, is_secret: setting.sensitive };
            let marks = if setting.sensitive { Marks::SENSITIVE } else { Marks::NONE };
            let (value, span) =
                (Value::string(self.user.answer(&question).ok()?).with_marks(&marks), block.span.clone());
            let name = syntax::Name { text: (**name).into(), span: span.clone() };
            Some(Attribute { name, expr: Expr::literal(value, span.clone()), span })
        });
        Some(answers.collect())
    }
}

/// An empty block for each default configuration that a resource uses and no block declares.
fn implied(root: &Module) -> impl Iterator<Item = ProviderConfig> {
    let mut seen = BTreeSet::new();
    root.resources.values().filter_map(move |resource| {
        let (address, provider) = (resource.provider_config(), &resource.provider);
        (address.alias.is_none() && seen.insert(provider) && root.provider_config(provider, None).is_none()).then(
            || ProviderConfig {
                address,
                provider: provider.clone(),
                constraints: Default::default(),
                for_each: None,
                body: Body::empty(resource.span.clone()),
                span: resource.span.clone(),
            },
        )
    })
}
