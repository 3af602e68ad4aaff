//! The calls of [`Provider`], made to a plugin.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use cty::{Path, Type, Value};
use diag::Diagnostic;

use super::connection::{Connection, start_failure};
use super::shape::{self, Shape};
use crate::wire::{self, DynamicValue, Empty, Method};
use crate::{
    Applied, ApplyRequest, Deferred, FunctionError, ImportTarget, Imported, Kind, Lease, ListRequest, Listed,
    MoveRequest, Object, Opened, PlanRequest, Planned, Provider, ProviderDiagnostic, ProviderDiagnostics,
    ProviderSchema, RawState,
};

pub(crate) struct Plugin {
    pub(super) connection: Arc<Connection>,
    pub(super) schema: Arc<ProviderSchema>,
    may_defer: AtomicBool,
}

/// Why a call has no result.
pub(super) enum Failure {
    /// The errors, or the deferral, are among the diagnostics already.
    Reported,
    Other(Diagnostic),
}

impl From<Diagnostic> for Failure {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::Other(diagnostic)
    }
}

fn attempt<T>(
    diags: &mut ProviderDiagnostics,
    call: impl FnOnce(&mut ProviderDiagnostics) -> Result<T, Failure>,
) -> Option<T> {
    let result = call(diags);
    if let Err(Failure::Other(diagnostic)) = &result {
        diags.push(diagnostic.clone().into());
    }
    result.ok()
}

pub(super) fn pass_on(messages: Vec<wire::Diagnostic>, diags: &mut ProviderDiagnostics) -> Result<(), Failure> {
    let start = diags.len();
    diags.extend(messages.into_iter().map(Into::into));
    if diags[start..].iter().any(|item| item.diagnostic.is_error()) { Err(Failure::Reported) } else { Ok(()) }
}

fn lease_request(type_name: &str, private: &[u8]) -> wire::LeaseRequest {
    wire::LeaseRequest { type_name: type_name.into(), private: (!private.is_empty()).then(|| private.to_vec()) }
}

fn lease(private: Option<Vec<u8>>, renew_at: Option<wire::Timestamp>) -> Lease {
    Lease { private: private.unwrap_or_default(), renew_at: renew_at.and_then(|time| time.to_time()) }
}

impl Plugin {
    pub(crate) fn new(connection: Arc<Connection>, schema: Arc<ProviderSchema>) -> Self {
        Self { connection, schema, may_defer: AtomicBool::new(false) }
    }

    fn capabilities(&self) -> Option<wire::ClientCapabilities> {
        let deferral_allowed = self.may_defer.load(Ordering::Relaxed);
        Some(wire::ClientCapabilities { deferral_allowed, write_only_attributes_allowed: true })
    }

    fn heed_deferral(&self, deferred: Option<wire::Deferred>, diags: &mut ProviderDiagnostics) -> Result<(), Failure> {
        let Some(wire::Deferred { reason }) = deferred else { return Ok(()) };
        if self.may_defer.load(Ordering::Relaxed) {
            diags.deferred = Some(match reason {
                1 => Deferred::ResourceConfigUnknown,
                2 => Deferred::ProviderConfigUnknown,
                3 => Deferred::AbsentPrereq,
                _ => Deferred::Unexplained,
            });
        } else {
            let detail = "The provider put this object off, which only a plan with -allow-deferral offers it. Use that \
                          option, and report this to the provider's maintainers.";
            let error = Diagnostic::error("Provider deferred changes when Terraform did not allow deferrals");
            diags.push(ProviderDiagnostic::placeless(error.detail(detail)));
        }
        Err(Failure::Reported)
    }

    pub(crate) fn fetch_schema(
        provider: &addrs::Provider,
        connection: &Arc<Connection>,
    ) -> Result<ProviderSchema, Diagnostic> {
        let failure = |cause: String| start_failure(provider, &cause);
        let protocol = connection.ready().map_err(failure)?;
        let unanswered = |diagnostic: Diagnostic| failure(format!("it gave no schema. {}", diagnostic.detail));
        let mut schema: wire::SchemaResponse =
            connection.call(Method::GetProviderSchema, Empty {}).map_err(unanswered)?;
        let identities: wire::IdentitySchemaResponse = connection
            .call_if_known(Method::GetResourceIdentitySchemas, Empty {})
            .map_err(unanswered)?
            .unwrap_or_default();
        let mut diags = ProviderDiagnostics::new();
        if pass_on([std::mem::take(&mut schema.diagnostics), identities.diagnostics].concat(), &mut diags).is_err() {
            let causes: String = diags.iter().map(|item| format!("\n  {}", item.diagnostic)).collect();
            return Err(failure(format!("it gave no schema, but said:\n{causes}")));
        }
        ProviderSchema::from_wire(protocol, schema, identities.identities)
            .map_err(|cause| failure(format!("its schema is malformed: {cause}.")))
    }

    pub(super) fn resource<'a>(&'a self, type_name: &'a str) -> Result<Shape<'a>, Diagnostic> {
        Shape::of(&self.schema, Kind::Resource, type_name)
    }

    /// A provider that declares `provider_meta` expects one in every call, if only a null.
    fn meta(&self, value: Option<&Value>) -> Result<Option<DynamicValue>, Diagnostic> {
        let encode = |ty: &Type| shape::encode(value.unwrap_or(&Value::null(ty.clone())), ty);
        self.schema.provider_meta.as_ref().map(|schema| encode(&schema.ty)).transpose()
    }

    fn report(&self, method: Method, request: impl prost::Message + 'static, diags: &mut ProviderDiagnostics) {
        attempt(diags, |diags| {
            pass_on(self.connection.call::<wire::DiagnosticsResponse>(method, request)?.diagnostics, diags)
        });
    }

    pub(super) fn value_request(
        &self,
        kind: Kind,
        type_name: &str,
        value: &Value,
    ) -> Result<wire::ValueRequest, Diagnostic> {
        let value = Shape::of(&self.schema, kind, type_name)?.encode(value)?;
        Ok(wire::ValueRequest { type_name: type_name.into(), value, capabilities: self.capabilities() })
    }

    fn validate(&self, method: Method, kind: Kind, type_name: &str, config: &Value, diags: &mut ProviderDiagnostics) {
        if let Some(request) = diags.report(self.value_request(kind, type_name, config)) {
            self.report(method, request, diags);
        }
    }
}

impl Drop for Plugin {
    fn drop(&mut self) {
        self.close();
    }
}

impl Provider for Plugin {
    fn validate_provider(&self, config: &Value, diags: &mut ProviderDiagnostics) {
        attempt(diags, |diags| {
            let config = Some(shape::encode(config, &self.schema.provider.ty)?);
            let response: wire::ValueResponse =
                self.connection.call(Method::ValidateProviderConfig, wire::ValidateProviderRequest { config })?;
            pass_on(response.diagnostics, diags)
        });
    }

    fn validate_resource(&self, type_name: &str, config: &Value, diags: &mut ProviderDiagnostics) {
        self.validate(Method::ValidateResourceConfig, Kind::Resource, type_name, config, diags);
    }

    fn validate_data_source(&self, type_name: &str, config: &Value, diags: &mut ProviderDiagnostics) {
        self.validate(Method::ValidateDataResourceConfig, Kind::DataSource, type_name, config, diags);
    }

    fn validate_ephemeral(&self, type_name: &str, config: &Value, diags: &mut ProviderDiagnostics) {
        self.validate(Method::ValidateEphemeralResourceConfig, Kind::Ephemeral, type_name, config, diags);
    }

    fn allow_deferral(&self) {
        self.may_defer.store(true, Ordering::Relaxed);
    }

    fn configure(&self, config: &Value, diags: &mut ProviderDiagnostics) {
        let Some(config) = diags.report(shape::encode(config, &self.schema.provider.ty)) else { return };
        let request = wire::ConfigureRequest {
            terraform_version: addrs::TERRAFORM_VERSION.into(),
            config: Some(config),
            capabilities: self.capabilities(),
        };
        self.report(Method::ConfigureProvider, request, diags);
    }

    fn upgrade_state(
        &self,
        type_name: &str,
        version: u64,
        state: RawState<'_>,
        diags: &mut ProviderDiagnostics,
    ) -> Option<Value> {
        attempt(diags, |diags| {
            let shape = self.resource(type_name)?;
            let response: wire::ValueResponse =
                self.connection.call(Method::UpgradeResourceState, upgrade_request(type_name, version, state))?;
            pass_on(response.diagnostics, diags)?;
            Ok(shape.decode(response.value)?)
        })
    }

    fn upgrade_identity(
        &self,
        type_name: &str,
        version: u64,
        json: &[u8],
        diags: &mut ProviderDiagnostics,
    ) -> Option<Value> {
        attempt(diags, |diags| {
            let shape = self.resource(type_name)?;
            let request = upgrade_request(type_name, version, RawState::Json(json));
            let response: wire::UpgradeIdentityResponse =
                self.connection.call(Method::UpgradeResourceIdentity, request)?;
            pass_on(response.diagnostics, diags)?;
            Ok(shape.decode_identity(response.identity)?.unwrap_or_default())
        })
    }

    fn read(
        &self,
        type_name: &str,
        current: &Object,
        provider_meta: Option<&Value>,
        diags: &mut ProviderDiagnostics,
    ) -> Option<Object> {
        attempt(diags, |diags| {
            let shape = self.resource(type_name)?;
            let request = wire::ReadRequest {
                type_name: type_name.into(),
                state: shape.encode(&current.value)?,
                private: current.private.clone(),
                provider_meta: self.meta(provider_meta)?,
                capabilities: self.capabilities(),
                identity: shape.encode_identity(current.identity.as_ref())?,
            };
            let response: wire::ReadResponse = self.connection.call(Method::ReadResource, request)?;
            pass_on(response.diagnostics, diags)?;
            self.heed_deferral(response.deferred, diags)?;
            Ok(shape.object(response.state, response.private, response.identity)?)
        })
    }

    fn plan(&self, request: PlanRequest<'_>, diags: &mut ProviderDiagnostics) -> Option<Planned> {
        if request.proposed.is_null() && !self.schema.capabilities.plan_destroy {
            let object = Object { value: request.proposed.clone(), ..request.prior.clone() };
            return Some(Planned { object, requires_replace: Vec::new(), legacy_type_system: false });
        }
        attempt(diags, |diags| {
            let shape = self.resource(request.type_name)?;
            let request = wire::PlanRequest {
                type_name: request.type_name.into(),
                prior: shape.encode(&request.prior.value)?,
                proposed: shape.encode(request.proposed)?,
                config: shape.encode(request.config)?,
                private: request.prior.private.clone(),
                provider_meta: self.meta(request.provider_meta)?,
                capabilities: self.capabilities(),
                identity: shape.encode_identity(request.prior.identity.as_ref())?,
            };
            let response: wire::PlanResponse = self.connection.call(Method::PlanResourceChange, request)?;
            pass_on(response.diagnostics, diags)?;
            self.heed_deferral(response.deferred, diags)?;
            Ok(Planned {
                object: shape.object(response.state, response.private, response.identity)?,
                requires_replace: response.requires_replace.into_iter().map(Path::from).collect(),
                legacy_type_system: response.legacy_type_system,
            })
        })
    }

    fn apply(&self, request: ApplyRequest<'_>, diags: &mut ProviderDiagnostics) -> Option<Applied> {
        attempt(diags, |diags| {
            let shape = self.resource(request.type_name)?;
            let request = wire::ApplyRequest {
                type_name: request.type_name.into(),
                prior: shape.encode(request.prior)?,
                planned: shape.encode(&request.planned.value)?,
                config: shape.encode(request.config)?,
                private: request.planned.private.clone(),
                provider_meta: self.meta(request.provider_meta)?,
                identity: shape.encode_identity(request.planned.identity.as_ref())?,
            };
            let response: wire::ApplyResponse = self.connection.call(Method::ApplyResourceChange, request)?;
            let outcome = pass_on(response.diagnostics, diags);
            if response.state.is_none() {
                outcome?;
            }
            // The object exists by now, so a bad identity must not make us forget it.
            let identity = diags.report(shape.decode_identity(response.identity)).flatten();
            let object = Object { value: shape.decode(response.state)?, private: response.private, identity };
            Ok(Applied { object, legacy_type_system: response.legacy_type_system })
        })
    }

    fn import(
        &self,
        type_name: &str,
        target: ImportTarget<'_>,
        diags: &mut ProviderDiagnostics,
    ) -> Option<Vec<Imported>> {
        attempt(diags, |diags| {
            let (id, identity) = match target {
                ImportTarget::Id(id) => (id.to_owned(), None),
                ImportTarget::Identity(value) => {
                    (String::new(), self.resource(type_name)?.encode_identity(Some(value))?)
                }
            };
            let request =
                wire::ImportRequest { type_name: type_name.into(), id, capabilities: self.capabilities(), identity };
            let response: wire::ImportResponse = self.connection.call(Method::ImportResourceState, request)?;
            pass_on(response.diagnostics, diags)?;
            self.heed_deferral(response.deferred, diags)?;
            let imported = |found: wire::ImportedObject| {
                let object = self.resource(&found.type_name)?.object(found.state, found.private, found.identity)?;
                Ok(Imported { type_name: found.type_name, object })
            };
            response.objects.into_iter().map(imported).collect()
        })
    }

    fn move_state(&self, request: MoveRequest<'_>, diags: &mut ProviderDiagnostics) -> Option<Object> {
        attempt(diags, |diags| {
            let shape = self.resource(request.target_type)?;
            let request = wire::MoveRequest {
                source_provider: request.source_provider.to_string(),
                source_type: request.source_type.into(),
                source_version: request.source_version.cast_signed(),
                source_state: Some(request.source_state.into()),
                target_type: request.target_type.into(),
                source_private: request.source_private.to_vec(),
                source_identity: request.source_identity.map(|json| RawState::Json(json).into()),
                source_identity_version: request.source_identity_version.cast_signed(),
            };
            let response: wire::MoveResponse = self.connection.call(Method::MoveResourceState, request)?;
            pass_on(response.diagnostics, diags)?;
            Ok(shape.object(response.state, response.private, response.identity)?)
        })
    }

    fn read_data_source(
        &self,
        address: &addrs::AbsResourceInstance,
        config: &Value,
        provider_meta: Option<&Value>,
        diags: &mut ProviderDiagnostics,
    ) -> Option<Object> {
        let type_name = &*address.resource.type_name;
        attempt(diags, |diags| {
            let shape = Shape::of(&self.schema, Kind::DataSource, type_name)?;
            let request = wire::ReadDataRequest {
                type_name: type_name.into(),
                config: shape.encode(config)?,
                provider_meta: self.meta(provider_meta)?,
                capabilities: self.capabilities(),
            };
            let response: wire::ReadDataResponse = self.connection.call(Method::ReadDataSource, request)?;
            pass_on(response.diagnostics, diags)?;
            self.heed_deferral(response.deferred, diags)?;
            Ok(Object::new(shape.decode(response.state)?))
        })
    }

    fn generate_config(&self, type_name: &str, state: &Value, diags: &mut ProviderDiagnostics) -> Option<Value> {
        attempt(diags, |diags| {
            let request = self.value_request(Kind::Resource, type_name, state)?;
            let response: wire::ValueResponse = self.connection.call(Method::GenerateResourceConfig, request)?;
            pass_on(response.diagnostics, diags)?;
            Ok(self.resource(type_name)?.decode(response.value)?)
        })
    }

    fn open_ephemeral(&self, type_name: &str, config: &Value, diags: &mut ProviderDiagnostics) -> Option<Opened> {
        attempt(diags, |diags| {
            let request = self.value_request(Kind::Ephemeral, type_name, config)?;
            let response: wire::OpenResponse = self.connection.call(Method::OpenEphemeralResource, request)?;
            pass_on(response.diagnostics, diags)?;
            self.heed_deferral(response.deferred, diags)?;
            let value = Shape::of(&self.schema, Kind::Ephemeral, type_name)?.decode(response.result)?;
            Ok(Opened { value, lease: lease(response.private, response.renew_at) })
        })
    }

    fn renew_ephemeral(&self, type_name: &str, private: &[u8], diags: &mut ProviderDiagnostics) -> Option<Lease> {
        attempt(diags, |diags| {
            let response: wire::RenewResponse =
                self.connection.call(Method::RenewEphemeralResource, lease_request(type_name, private))?;
            pass_on(response.diagnostics, diags)?;
            Ok(lease(response.private, response.renew_at))
        })
    }

    fn close_ephemeral(&self, type_name: &str, private: &[u8], diags: &mut ProviderDiagnostics) {
        self.report(Method::CloseEphemeralResource, lease_request(type_name, private), diags);
    }

    fn validate_action(&self, type_name: &str, config: &Value, diags: &mut ProviderDiagnostics) {
        self.validate(Method::ValidateActionConfig, Kind::Action, type_name, config, diags);
    }

    fn plan_action(&self, type_name: &str, config: &Value, diags: &mut ProviderDiagnostics) {
        attempt(diags, |diags| {
            let request = self.value_request(Kind::Action, type_name, config)?;
            let response: wire::PlanActionResponse = self.connection.call(Method::PlanAction, request)?;
            pass_on(response.diagnostics, diags)?;
            self.heed_deferral(response.deferred, diags)
        });
    }

    fn invoke_action(
        &self,
        type_name: &str,
        config: &Value,
        progress: &mut dyn FnMut(&str),
        diags: &mut ProviderDiagnostics,
    ) {
        attempt(diags, |diags| self.invoke(type_name, config, progress, diags));
    }

    fn validate_list(&self, type_name: &str, config: &Value, options: [&Value; 2], diags: &mut ProviderDiagnostics) {
        let request = || {
            Ok::<_, Diagnostic>(wire::ValidateListRequest {
                type_name: type_name.into(),
                config: Shape::of(&self.schema, Kind::List, type_name)?.encode(config)?,
                include_resource: Some(shape::encode(options[0], &Type::Bool)?),
                limit: Some(shape::encode(options[1], &Type::Number)?),
            })
        };
        if let Some(request) = diags.report(request()) {
            self.report(Method::ValidateListResourceConfig, request, diags);
        }
    }

    fn list(
        &self,
        request: ListRequest<'_>,
        found: &mut dyn FnMut(Listed) -> ControlFlow<()>,
        diags: &mut ProviderDiagnostics,
    ) {
        attempt(diags, |diags| self.list_objects(request, found, diags));
    }

    fn call_function(&self, name: &str, arguments: &[Value]) -> Result<Value, FunctionError> {
        let failure = |diagnostic: Diagnostic| FunctionError::new(diagnostic.detail.trim_end_matches('.'));
        let function = self.schema.function(name).ok_or_else(|| FunctionError::undefined(name))?;
        let parameters = function.parameters.iter().chain(function.variadic.iter().cycle());
        let arguments = arguments.iter().zip(parameters).map(|(value, parameter)| shape::encode(value, &parameter.ty));
        let arguments = arguments.collect::<Result<_, _>>().map_err(failure)?;
        let request = wire::FunctionRequest { name: name.into(), arguments };
        let response: wire::FunctionResponse = self.connection.call(Method::CallFunction, request).map_err(failure)?;
        if let Some(error) = response.error {
            let argument = error.argument.and_then(|index| usize::try_from(index).ok());
            return Err(FunctionError { message: error.text, argument });
        }
        shape::decode(response.result.as_ref(), &function.return_type).map_err(failure)
    }

    fn stop(&self) {
        self.connection.stop();
    }

    fn close(&self) {
        self.connection.close();
    }
}

fn upgrade_request(type_name: &str, version: u64, raw: RawState<'_>) -> wire::UpgradeRequest {
    wire::UpgradeRequest { type_name: type_name.into(), version: version.cast_signed(), raw: Some(raw.into()) }
}
