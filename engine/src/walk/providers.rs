//! Starts and configures providers, and calls their functions.

use std::sync::Arc;

use addrs::Name;
use cty::Value;
use diag::secrets::{self, Voice};
use diag::{Diagnostic, Diagnostics};
use evalctx::Repetition;
use functions::{Parameter, Signature};
use lang::{BoundBody, MissingFunction, ProviderFunction};
use parking_lot::Mutex;
use provider::{FunctionSchema, Launcher, Provider, ProviderDiagnostics};
use rustc_hash::FxHashMap;

use super::Walk;
use super::provider_keys::Instances;
use super::unknown::unknown_arguments;
use crate::blueprint::{ProviderConfig, ProviderId};
use crate::{Stop, Supplied};

/// The provider processes of one operation. The first of each provider serves validation, functions and one
/// configuration; a process is never configured twice.
pub(crate) struct Processes<'a> {
    launcher: &'a dyn Launcher,
    stop: &'a Stop,
    first: Mutex<FxHashMap<addrs::Provider, First>>,
    /// Another walk follows, so that a spare process is worth having ready.
    keep_spare: bool,
}

struct First {
    process: Arc<dyn Provider>,
    configured: bool,
}

impl<'a> Processes<'a> {
    pub(crate) fn new(launcher: &'a dyn Launcher, stop: &'a Stop, keep_spare: bool) -> Self {
        Self { launcher, stop, first: Mutex::default(), keep_spare }
    }

    fn start(&self, provider: &addrs::Provider) -> Result<Arc<dyn Provider>, Diagnostic> {
        self.launcher.start(provider).inspect(|process| self.stop.watch(process))
    }

    /// A process for calls that need no configuration.
    pub(crate) fn any(&self, provider: &addrs::Provider) -> Result<Arc<dyn Provider>, Diagnostic> {
        let mut first = self.first.lock();
        if let Some(first) = first.get(provider) {
            return Ok(first.process.clone());
        }
        let process = self.start(provider)?;
        first.insert(provider.clone(), First { process: process.clone(), configured: false });
        Ok(process)
    }

    fn unconfigured(&self, provider: &addrs::Provider) -> Result<Arc<dyn Provider>, Diagnostic> {
        let process = self.any(provider)?;
        let is_taken = self.first.lock().get_mut(provider).is_none_or(|it| std::mem::replace(&mut it.configured, true));
        let process = if is_taken { self.start(provider)? } else { process };
        if self.keep_spare {
            self.launcher.prestart(provider);
        }
        Ok(process)
    }

    pub(crate) fn prestart(&self, provider: &addrs::Provider) {
        self.launcher.prestart(provider);
    }

    /// Ends them all, and waits until they are gone.
    pub(super) fn shut_down(&self) {
        self.first.lock().clear();
        self.launcher.shut_down();
    }

    pub(super) fn function(
        &self,
        provider: &addrs::Provider,
        name: &str,
    ) -> Result<Arc<dyn ProviderFunction>, MissingFunction> {
        let schema = self.launcher.schema(provider).map_err(MissingFunction::Failed)?;
        let names = || MissingFunction::Function(schema.functions().map(|(name, _)| name.to_owned()).collect());
        let signature = signature(schema.function(name).ok_or_else(names)?);
        let process = self.any(provider).map_err(MissingFunction::Failed)?;
        Ok(Arc::new(Function { process, name: name.to_owned(), signature }))
    }
}

struct Function {
    process: Arc<dyn Provider>,
    name: String,
    signature: Signature,
}

impl ProviderFunction for Function {
    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn call(&self, arguments: &[Value]) -> Result<Value, functions::Error> {
        let result = self.process.call_function(&self.name, arguments);
        result.map_err(|error| functions::Error {
            message: secrets::hide(&error.message, Voice::Relayed).into(),
            argument: error.argument,
        })
    }
}

fn signature(function: &FunctionSchema) -> Signature {
    let parameter = |declared: &provider::Parameter| Parameter {
        allow_null: declared.allow_null,
        allow_unknown: declared.allow_unknown,
        allow_dynamic: declared.allow_null,
        ..Parameter::new(declared.name.clone(), declared.ty.clone())
    };
    Signature {
        parameters: function.parameters.iter().map(parameter).collect(),
        variadic: function.variadic.as_ref().map(parameter),
        return_type: function.return_type.clone(),
    }
}

/// What serves the resources of one provider configuration.
pub(super) enum Configured {
    One(Arc<dyn Provider>),
    ForEach(Instances),
}

impl Walk<'_> {
    /// The process for `user`, which has chosen the key. While validating, it has not been configured.
    pub(crate) fn provider(
        &self,
        id: ProviderId,
        key: Option<&Name>,
        user: &dyn std::fmt::Display,
    ) -> Result<Arc<dyn Provider>, Diagnostics> {
        let provider = &self.blueprint.providers[id];
        let address = &provider.address;
        match (self.configured[id].get(), key) {
            _ if self.settings.kind.validates() => Ok(self.processes.any(&address.provider)?),
            (Some(Configured::One(process)), None) => Ok(process.clone()),
            (Some(Configured::ForEach(instances)), Some(key))
                if let Some(found) = instances.get(self, provider, key) =>
            {
                found
            }
            (Some(_), _) => Err(super::provider_keys::not_present(address, key, user).into()),
            (None, _) => Err(Diagnostic::error("Provider is not configured")
                .detail(format!("{address} is needed, but was not started. This is a bug in Tuff."))
                .into()),
        }
    }

    pub(super) fn configure_provider(&self, id: ProviderId, diags: &mut Diagnostics) {
        let provider = &self.blueprint.providers[id];
        let configured = match provider.for_each() {
            Some(expr) => Instances::new(self, provider, expr, diags).map(Configured::ForEach),
            None => self.start_provider(provider, &Repetition::None, diags).map(Configured::One),
        };
        _ = configured.map(|configured| self.configured[id].set(configured));
    }

    /// While validating, it only has the settings checked.
    pub(super) fn start_provider(
        &self,
        provider: &ProviderConfig<'_>,
        repetition: &Repetition,
        diags: &mut Diagnostics,
    ) -> Option<Arc<dyn Provider>> {
        let source = &provider.address.provider;
        let validating = self.settings.kind.validates();
        // A module that is validated alone gets its settings from whoever calls it.
        if validating && provider.body.is_none() {
            return None;
        }
        let settings = match self.stand_ins().and_then(|stand_ins| stand_ins.provider(&provider.address)) {
            Some(Supplied::Mock) => None,
            Some(Supplied::Settings(settings)) => Some(settings),
            None => self.provider_settings(provider, repetition, diags),
        };
        let config = settings?;
        provider.schema.provider.block.remember_secrets(&config);
        if !self.settings.kind.allows_unknown_settings() && !config.is_wholly_known() {
            return diags.report(Err(unknown_arguments(&config, provider.body.as_ref(), &provider.address, None)));
        }
        let process = if validating { self.processes.any(source) } else { self.processes.unconfigured(source) };
        let process = diags.report(process)?;
        let mut reported = ProviderDiagnostics::new();
        process.validate_provider(&config, &mut reported);
        if !validating && !reported.has_errors() {
            if self.put_off.is_some() {
                process.allow_deferral();
            }
            process.configure(&config, &mut reported);
        }
        let is_ready = !validating && !reported.has_errors();
        if reported.has_errors() && provider.config.is_none() {
            diags.push(needs_block(provider));
        }
        let block = provider.config.map(|config| &config.span);
        diags.extend(locate(reported, provider.body.as_ref(), block).map(|it| it.address(&provider.address)));
        is_ready.then_some(process)
    }

    fn provider_settings(
        &self,
        provider: &ProviderConfig<'_>,
        repetition: &Repetition,
        diags: &mut Diagnostics,
    ) -> Option<Value> {
        let schema = &provider.schema.provider.block;
        if let Some((body, member)) = provider.body.as_ref().zip(self.members(provider.module).first()) {
            return self
                .scope(provider.module, &member.context)
                .of(provider.node)
                .repeated(repetition)
                .transient(true)
                .evaluate_body(body, diags);
        }
        let before = diags.len();
        for (name, _) in schema.attributes.iter().filter(|(_, attribute)| attribute.required) {
            let error = Diagnostic::error("Missing required argument").at(provider.config.map(|config| &config.span));
            diags.push(error.detail(format!("{} needs the argument {name:?}.", provider.address)));
        }
        if diags.has_errors_since(before) && provider.config.is_none() {
            diags.push(needs_block(provider));
        }
        (!diags.has_errors_since(before)).then(|| schema.empty_value())
    }
}

fn needs_block(provider: &ProviderConfig<'_>) -> Diagnostic {
    let source = provider.address.provider.short();
    Diagnostic::error("Invalid provider configuration").detail(format!(
        "The provider {source} does not work without settings. Add a provider block to the root module."
    ))
}

/// Places a provider's diagnostics at the arguments that they concern.
pub(crate) fn locate(
    reported: ProviderDiagnostics,
    body: Option<&BoundBody>,
    block: Option<&diag::Span>,
) -> impl Iterator<Item = Diagnostic> {
    reported.into_iter().map(move |reported| {
        let span = body.map(|body| body.span_for(&reported.path.unwrap_or_default()));
        reported.diagnostic.at(span.as_ref().or(block).filter(|_| !reported.is_placeless))
    })
}
