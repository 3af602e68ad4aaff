//! One resource instance that is being worked on, and the steps that every phase takes with one.

mod change;
mod fresh_paths;
mod ignore;
mod ignored_paths;
mod import;
mod list;
mod protection;
mod provision;
mod refresh;

use std::sync::{Arc, OnceLock};

use addrs::{AbsProviderConfig, AbsResourceInstance, DeposedKey, Name};
use cty::{Deprecation, Marks, Path, Value};
use diag::{Diagnostic, Diagnostics};
use evalctx::{EvalContext, Repetition, ResourceValues};
use lang::BoundBody;
use lang::schema::Block;
use plan::Action;
use provider::contract::Violation;
use provider::{Object, Provider, ProviderDiagnostics};

pub(crate) use change::{Prior, Proposal};
pub(crate) use ignore::{Ignoring, part_at, path_of};

use crate::Event;
use crate::blueprint::{Resource, ResourceKind};
use crate::walk::{Record, Rule, Scope, Walk, locate, mark_sensitive};

pub(crate) struct Instance<'w> {
    pub walk: &'w Walk<'w>,
    pub resource: &'w Resource<'w>,
    pub address: AbsResourceInstance,
    pub deposed: Option<DeposedKey>,
    pub body: Option<&'w BoundBody>,
    context: &'w EvalContext,
    repetition: Repetition,
    /// Where its value goes, if the configuration declares it.
    slot: Option<(&'w ResourceValues, usize)>,
    /// Its arguments, once they are evaluated, if they hold a secret.
    secret_config: OnceLock<Value>,
    /// It is worked out once, so that an object is stored with the instance of the provider that made it.
    provider_key: OnceLock<Option<Name>>,
    ignoring: OnceLock<Ignoring>,
}

impl<'w> Instance<'w> {
    pub(crate) fn declared(
        walk: &'w Walk<'w>,
        resource: &'w Resource<'w>,
        (context, values): (&'w EvalContext, &'w ResourceValues),
        position: usize,
    ) -> Self {
        let address = AbsResourceInstance {
            module: context.address.clone(),
            resource: resource.address.resource.clone(),
            key: values.expansion().key(position),
        };
        let repetition = values.expansion().repetition(position);
        Self { slot: Some((values, position)), ..Self::new(walk, resource, address, context, repetition) }
    }

    /// An object that is known from state alone.
    pub(crate) fn stored(
        walk: &'w Walk<'w>,
        resource: &'w Resource<'w>,
        address: AbsResourceInstance,
        deposed: Option<DeposedKey>,
    ) -> Self {
        let repetition = Repetition::of_key(&address.key);
        Self { deposed, body: None, ..Self::new(walk, resource, address, walk.root(), repetition) }
    }

    pub(crate) fn new(
        walk: &'w Walk<'w>,
        resource: &'w Resource<'w>,
        address: AbsResourceInstance,
        context: &'w EvalContext,
        repetition: Repetition,
    ) -> Self {
        Self {
            walk,
            resource,
            address,
            deposed: None,
            body: resource.body.as_ref(),
            context,
            repetition,
            slot: None,
            secret_config: OnceLock::new(),
            provider_key: OnceLock::new(),
            ignoring: OnceLock::new(),
        }
    }

    /// Places what its provider says at the resource's block, if there still is one.
    pub(crate) fn in_block(self) -> Self {
        Self { body: self.resource.body.as_ref(), ..self }
    }

    /// Has it use the instance of the provider that this object belongs to.
    pub(crate) fn holding(self, object: &state::Object) -> Self {
        Self { provider_key: object.provider_key.clone().into(), ..self }
    }

    pub(crate) fn with_body(self, body: &'w BoundBody) -> Self {
        Self { body: Some(body), ..self }
    }

    pub(crate) fn scope(&self) -> Scope<'_> {
        self.scope_in(self.context).of(self.resource.node)
    }

    pub(crate) fn scope_in<'s>(&'s self, context: &'s EvalContext) -> Scope<'s> {
        let mut scope = self.walk.scope(self.resource.module, context).repeated(&self.repetition);
        scope.names_itself = self.resource.names_itself;
        scope.transient(self.resource.is_ephemeral())
    }

    pub(crate) fn block(&self) -> &'w Block {
        &self.resource.schema.block
    }

    pub(crate) fn null(&self) -> Value {
        Value::null(self.resource.schema.ty.clone())
    }

    pub(crate) fn provider_address(&self) -> &'w AbsProviderConfig {
        &self.walk.blueprint.providers[self.resource.provider].address
    }

    /// Which instance of its provider's configuration it belongs to, if that has `for_each`.
    pub(crate) fn provider_key(&self) -> Result<Option<Name>, Diagnostics> {
        let is_declared = self.slot.is_some() || self.walk.settings.kind.validates();
        let Some(key) = self.resource.provider_key.filter(|_| is_declared && self.provider_key.get().is_none()) else {
            return Ok(self.provider_key.get().cloned().flatten());
        };
        let mut diags = Diagnostics::new();
        let key = self.walk.choose_provider(key, (self.scope(), &self.address.module), &mut diags);
        if diags.has_errors() { Err(diags) } else { Ok(self.provider_key.get_or_init(|| key).clone()) }
    }

    /// The object as state holds it; `None` for a null one.
    pub(crate) fn encode(&self, record: &Record) -> Result<Option<Arc<state::Object>>, Diagnostics> {
        Ok(crate::walk::encode(self.resource, record, self.provider_key()?)?)
    }

    pub(crate) fn provider(&self) -> Result<Arc<dyn Provider>, Diagnostics> {
        let stand_in = self
            .walk
            .stand_ins()
            .and_then(|it| it.resource(&self.address, self.provider_address(), &self.resource.schema));
        stand_in.map_or_else(
            || self.walk.provider(self.resource.provider, self.provider_key()?.as_ref(), &self.address),
            Ok,
        )
    }

    /// Names the instance in the errors of this work, unless the place in the source does that already.
    pub(crate) fn attribute<T>(&self, diags: &mut Diagnostics, work: impl FnOnce(&mut Diagnostics) -> T) -> T {
        let is_only = self.address.module.is_root() && self.address.key.is_none();
        if is_only { work(diags) } else { diags.in_instance(&self.address, work) }
    }

    pub(crate) fn emit(&self, event: Event<'_>) {
        self.walk.host.events.emit(&self.address, self.deposed.as_ref(), event);
    }

    /// Makes a provider call. The result may come together with errors.
    pub(crate) fn call_regardless<T>(
        &self,
        diags: &mut Diagnostics,
        call: impl FnOnce(&dyn Provider, &str, &mut ProviderDiagnostics) -> Option<T>,
    ) -> Option<T> {
        let _span = tracing::debug_span!("instance", address = %self.address).entered();
        let mut reported = ProviderDiagnostics::new();
        let result = call(&*diags.report(self.provider())?, self.resource.type_name(), &mut reported);
        if let Some((answer, put_off)) = reported.deferred.zip(self.walk.put_off.as_ref()) {
            put_off.add(self.resource.id, &self.address, answer);
        }
        // As in Terraform, what is said of a list stands at its block.
        let list = self.resource.config.filter(|config| config.listing.is_some()).map(|config| &config.span);
        diags.extend(
            locate(reported, self.body.filter(|_| list.is_none()), list)
                .map(|diagnostic| diagnostic.address(&self.address)),
        );
        result
    }

    /// Makes a provider call, and gives its result if there was no error.
    pub(crate) fn call<T>(
        &self,
        diags: &mut Diagnostics,
        call: impl FnOnce(&dyn Provider, &str, &mut ProviderDiagnostics) -> Option<T>,
    ) -> Option<T> {
        let before = diags.len();
        self.call_regardless(diags, call).filter(|_| !diags.has_errors_since(before))
    }

    /// An error for something that the provider should not have done.
    pub(crate) fn provider_fault(&self, summary: &str, fault: impl std::fmt::Display) -> Diagnostic {
        let provider = self.provider_address().provider.short();
        Diagnostic::error(summary).detail(format!(
            "For {}, the provider {provider} {fault}.\n\nThis is a bug in the provider, to report to its maintainers.",
            self.address,
        ))
    }

    /// Reports each broken rule, and gives `Some` if there is none.
    pub(crate) fn refuse(&self, summary: &str, violations: Vec<Violation>, diags: &mut Diagnostics) -> Option<()> {
        diags.extend(
            violations.iter().map(|it| self.provider_fault(summary, format_args!("broke a rule: {}", self.shown(it)))),
        );
        violations.is_empty().then_some(())
    }

    pub(crate) fn shown(&self, violation: &Violation) -> Violation {
        Violation { path: self.public_part(&violation.path), ..violation.clone() }
    }

    /// The path as far as the first secret on it, whose keys are secret too.
    fn public_part(&self, path: &Path) -> Path {
        let is_secret = |steps: &Path| {
            let given = self.secret_config.get().and_then(|config| steps.apply(config));
            given.is_some_and(|given| given.marks().has(&Marks::SECRET))
                || self.block().attribute_at(steps).is_some_and(|attribute| attribute.sensitive)
        };
        (1..path.len()).map(|length| Path(path[..length].to_vec())).find(is_secret).unwrap_or_else(|| path.clone())
    }

    /// Evaluates the body. The result keeps its marks, and is ephemeral only where that may be.
    pub(crate) fn evaluate(&self, diags: &mut Diagnostics) -> Option<Value> {
        let body = self.body?;
        let before = diags.len();
        let config = self.scope().evaluate_body(body, diags)?;
        self.block().remember_secrets(&config);
        if config.contains_mark(&Marks::SECRET) {
            _ = self.secret_config.set(config.clone());
        }
        diags[before..].iter_mut().for_each(|warning| warning.address = Some(self.address.to_string()));
        if self.resource.is_ephemeral()
            || self.resource.kind == ResourceKind::List
            || !config.contains_mark(&Marks::EPHEMERAL)
        {
            return Some(config);
        }
        let stored = self.block().stored_ephemeral_paths(&config);
        let refusal = |path| stores_ephemeral(&self.public_part(path)).at(&body.span_for(path)).address(&self.address);
        diags.extend(stored.iter().map(refusal));
        stored.is_empty().then(|| config.without_marks_deep(&Marks::EPHEMERAL))
    }

    /// For an object that the provider is to be given before anything has decoded it.
    pub(crate) fn remember_secrets(&self, stored: &state::Object) {
        if !stored.sensitive_paths.is_empty() || self.block().has_sensitive() {
            crate::walk::decode(self.resource, stored);
        }
    }

    /// Has the provider check the arguments.
    pub(crate) fn validate(&self, config: &Value, diags: &mut Diagnostics) -> Option<()> {
        let options = if self.resource.kind == ResourceKind::List { self.list_options(diags)? } else { <_>::default() };
        self.call(diags, |provider, type_name, reported| {
            match self.resource.kind {
                ResourceKind::List => {
                    provider.validate_list(type_name, config, [&options.include_resource, &options.limit], reported)
                }
                ResourceKind::Managed => provider.validate_resource(type_name, config, reported),
                ResourceKind::Data | ResourceKind::EphemeralData => {
                    provider.validate_data_source(type_name, config, reported)
                }
                ResourceKind::Ephemeral | ResourceKind::TempFile => {
                    provider.validate_ephemeral(type_name, config, reported)
                }
            }
            Some(())
        })
    }

    pub(crate) fn check_preconditions(&self, diags: &mut Diagnostics) -> Option<()> {
        let conditions = self.resource.config.map_or(&[][..], |config| &config.preconditions);
        let address = || self.address.to_string();
        self.walk
            .check_conditions(self.resource.node, &address, Rule::Precondition, conditions, &self.scope(), diags)
            .then_some(())
    }

    pub(crate) fn check_postconditions(&self, value: &Value, diags: &mut Diagnostics) -> Option<()> {
        let conditions = self.resource.config.map_or(&[][..], |config| &config.postconditions);
        let (address, scope) = (|| self.address.to_string(), self.scope().with_self(value));
        self.walk
            .check_conditions(self.resource.node, &address, Rule::Postcondition, conditions, &scope, diags)
            .then_some(())
    }

    /// Whether none is false or fails. Nothing is recorded.
    pub(crate) fn meets_postconditions(&self, value: &Value) -> bool {
        let scope = self.scope().with_self(value);
        self.resource.config.iter().flat_map(|config| &config.postconditions).all(|rule| {
            let result = scope.evaluate(&rule.condition, &mut Diagnostics::new());
            result.is_some_and(|result| result.is_unknown() || result.as_bool() == Some(true))
        })
    }

    /// Makes the value the one that references see.
    pub(crate) fn publish(&self, value: &Value) {
        if let Some((values, position)) = self.slot {
            values.set(position, Some(self.resource.with_deprecations(value)));
        }
    }

    /// Says that the instance has no object, and is not to get one.
    pub(crate) fn publish_absence(&self) {
        if let Some((values, position)) = self.slot {
            values.set(position, None);
        }
    }

    /// Asks a data source, which may be one that is opened as ephemeral. The result is marked as `config` is.
    pub(crate) fn ask_data_source(&self, config: &Value, diags: &mut Diagnostics) -> Option<Object> {
        let meta = self.resource.provider_meta.as_ref();
        let object =
            self.call(diags, |provider, _, reported| provider.read_data_source(&self.address, config, meta, reported))?;
        Some(Object { value: self.accept_result(&object.value, config, diags)?, ..object })
    }

    /// Checks that what a provider has read or opened is all there.
    pub(crate) fn accept_result(&self, value: &Value, config: &Value, diags: &mut Diagnostics) -> Option<Value> {
        if value.is_null() {
            let summary = match self.resource.kind {
                ResourceKind::Ephemeral => "Provider produced invalid ephemeral resource instance",
                _ => "Provider produced null object",
            };
            diags.push(self.provider_fault(summary, "gave no result"));
        } else if !value.is_wholly_known() {
            diags.push(self.provider_fault("Provider produced invalid object", "left part of its result unknown"));
        } else {
            return Some(self.mark_result(value, config));
        }
        None
    }

    /// Validates and reads a data source, with its events.
    pub(crate) fn read(&self, config: &Value, diags: &mut Diagnostics) -> Option<Object> {
        self.validate(config, diags)?;
        self.emit(Event::ApplyStart { action: Action::Read, value: &self.null() });
        let result = self.ask_data_source(config, diags);
        self.emit(match &result {
            Some(Object { value, .. }) => Event::ApplyComplete { action: Action::Read, value },
            None => Event::ApplyErrored { action: Action::Read },
        });
        result
    }

    /// What is known of a data source or an ephemeral resource before it is read.
    pub(crate) fn unread(&self, config: &Value) -> Value {
        let value = provider::contract::planned_data_source(self.block(), &config.unmarked_deep());
        self.mark_result(&value, config)
    }

    /// Terraform heeds no `sensitive` in the schema of an ephemeral resource, whose values are never shown anyway.
    fn mark_result(&self, value: &Value, config: &Value) -> Value {
        let given = config.paths_with_mark(&Marks::SENSITIVE);
        match self.resource.kind {
            ResourceKind::Ephemeral => value.mark_paths(&given, &Marks::SENSITIVE),
            _ => mark_sensitive(self.block(), value, &given),
        }
    }
}

impl Resource<'_> {
    pub(crate) fn with_deprecations(&self, value: &Value) -> Value {
        let block = &self.schema.block;
        if self.kind == ResourceKind::List || (!block.has_deprecated() && block.deprecated.is_none()) {
            return value.clone();
        }
        let mark = |(path, message): (Path, &str)| {
            let origin = format!("{}{path}", self.address).into();
            (path, Marks::deprecated(Deprecation { message: message.into(), origin, is_fetched: None }))
        };
        let whole = block.deprecated.as_deref().map(|message| (Path::new(), message));
        value.mark_with_paths(&whole.into_iter().chain(block.deprecated_paths(value)).map(mark).collect::<Vec<_>>())
    }
}

pub(crate) fn stores_ephemeral(path: &Path) -> Diagnostic {
    Diagnostic::error("Invalid use of ephemeral value").detail(format!(
        "{} is stored, so it cannot take an ephemeral value. Only a write-only argument can.",
        argument(path)
    ))
}

/// The name of the argument at a path.
pub(crate) fn argument(path: &Path) -> String {
    format!("\"{}\"", path.to_string().trim_start_matches('.'))
}
