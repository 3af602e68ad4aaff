//! Answers each method. A call that breaks the protocol's rules panics, which the engine sees as an internal error.

use std::sync::atomic::Ordering;
use std::time::{Duration, SystemTime};

use bytes::Bytes;
use cty::Value;
use prost::Message;
use provider::Kind;
use provider::wire::{self, Empty, Method};
use tonic::Status;

use crate::faults::Call;
use crate::objects::{self, computed, decode, encode, fill_computed, text};
use crate::provisioner;
use crate::world::World;

pub(crate) fn answer(world: &World, method: Method, request: Bytes) -> Result<Bytes, Status> {
    let exchange = Exchange { world, request };
    if method == Method::GetProviderSchema {
        world.gave_schema.store(true, Ordering::Relaxed);
        Call::begin(world, "schema", &[""], "");
        return exchange.by(|_, Empty {}| world.builder.clone().responses().0);
    }
    assert!(!world.is_old || world.gave_schema.load(Ordering::Relaxed), "an old provider must be asked its schema");
    match method {
        Method::GetResourceIdentitySchemas if world.is_old => Err(Status::unimplemented("no such method")),
        Method::GetResourceIdentitySchemas => exchange.by(|_, Empty {}| world.builder.clone().responses().1),
        Method::ValidateProviderConfig => exchange.by(validate_provider),
        Method::ValidateResourceConfig => exchange.by(|_, request| validate(world, Kind::Resource, request)),
        Method::ValidateDataResourceConfig => exchange.by(|_, request| validate(world, Kind::DataSource, request)),
        Method::ValidateEphemeralResourceConfig => exchange.by(|_, request| validate(world, Kind::Ephemeral, request)),
        Method::ValidateActionConfig => exchange.by(|_, request| validate(world, Kind::Action, request)),
        Method::ValidateListResourceConfig => exchange.by(validate_list),
        Method::ConfigureProvider => exchange.by(configure),
        Method::CallFunction => exchange.by(call_function),
        Method::MoveResourceState => exchange.by(objects::take_over),
        Method::GetProvisionerSchema => exchange.by(provisioner::schema),
        Method::ValidateProvisionerConfig => exchange.by(provisioner::validate),
        Method::StopProvider | Method::StopProvisioner => exchange.by(|_, Empty {}| {
            world.stopping.store(true, Ordering::Relaxed);
            Empty {}
        }),
        _ if world.configured.get().is_none() => Err(Status::internal("the provider is not configured")),
        Method::UpgradeResourceState => exchange.by(objects::upgrade),
        Method::UpgradeResourceIdentity => exchange.by(objects::upgrade_identity),
        Method::ReadResource => exchange.by(objects::read),
        Method::PlanResourceChange => exchange.by(objects::plan),
        Method::ApplyResourceChange => exchange.by(objects::apply),
        Method::ImportResourceState => exchange.by(objects::import),
        Method::ReadDataSource => exchange.by(read_data),
        Method::PlanAction => exchange.by(plan_action),
        Method::OpenEphemeralResource => exchange.by(open),
        Method::RenewEphemeralResource => exchange.by(renew),
        Method::CloseEphemeralResource => exchange.by(close),
        _ => Err(Status::unimplemented("no such method")),
    }
}

struct Exchange<'a> {
    world: &'a World,
    request: Bytes,
}

impl Exchange<'_> {
    fn by<Q: Message + Default, R: Message>(self, handler: impl FnOnce(&World, Q) -> R) -> Result<Bytes, Status> {
        let request = Q::decode(self.request).map_err(|error| Status::invalid_argument(error.to_string()))?;
        Ok(handler(self.world, request).encode_to_vec().into())
    }
}

fn report(call: Call) -> wire::DiagnosticsResponse {
    wire::DiagnosticsResponse { diagnostics: call.diagnostics }
}

fn validate_provider(world: &World, request: wire::ValidateProviderRequest) -> wire::ValueResponse {
    let config = decode(&request.config, &world.schema.provider.ty);
    let call = Call::begin(world, "validate-provider", &[text(&config, "name")], "");
    wire::ValueResponse { value: request.config, diagnostics: call.diagnostics }
}

fn validate(world: &World, kind: Kind, request: wire::ValueRequest) -> wire::DiagnosticsResponse {
    let config = decode(&request.value, &world.schema(kind, &request.type_name).ty);
    let allows_write_only = request.capabilities.is_some_and(|client| client.write_only_attributes_allowed);
    assert!(kind != Kind::Resource || allows_write_only, "the engine does not offer write-only attributes");
    report(Call::begin(world, "validate", &[text(&config, "name")], ""))
}

fn validate_list(world: &World, request: wire::ValidateListRequest) -> wire::DiagnosticsResponse {
    let config = decode(&request.config, &world.schema(Kind::List, &request.type_name).ty);
    report(Call::begin(world, "validate", &[text(&config, "prefix")], ""))
}

fn plan_action(world: &World, request: wire::ValueRequest) -> wire::PlanActionResponse {
    let config = decode(&request.value, &world.schema(Kind::Action, &request.type_name).ty);
    let call = Call::begin(world, "plan-action", &[text(&config, "name")], text(&config, "value"));
    wire::PlanActionResponse { deferred: call.deferred(), diagnostics: call.diagnostics }
}

fn configure(world: &World, request: wire::ConfigureRequest) -> wire::DiagnosticsResponse {
    let config = decode(&request.config, &world.schema.provider.ty);
    world.configured.set(text(&config, "name").to_owned()).expect("a process is configured only once");
    report(Call::begin(world, "configure", &[text(&config, "name")], ""))
}

/// The configuration, with `value` as its `result`.
fn resolve(world: &World, kind: Kind, type_name: &str, config: &Value, call: &Call) -> Option<wire::DynamicValue> {
    assert!(config.is_wholly_known(), "the configuration is not known");
    let schema = world.schema(kind, type_name);
    let result = config.get_key("value").cloned().unwrap_or_default();
    encode(&call.spoil(fill_computed(&schema.block, config, &computed).with_attr("result", result)), &schema.ty)
}

fn read_data(world: &World, request: wire::ReadDataRequest) -> wire::ReadDataResponse {
    let config = decode(&request.config, &world.schema(Kind::DataSource, &request.type_name).ty);
    let call = Call::begin(world, "read-data", &[text(&config, "name")], "");
    let state = resolve(world, Kind::DataSource, &request.type_name, &config, &call);
    wire::ReadDataResponse { state, deferred: call.deferred(), diagnostics: call.diagnostics }
}

/// A lease's private data is its name, and later also the word `renewed`. It asks to be renewed once at most.
fn open(world: &World, request: wire::ValueRequest) -> wire::OpenResponse {
    let config = decode(&request.value, &world.schema(Kind::Ephemeral, &request.type_name).ty);
    let call = Call::begin(world, "open", &[text(&config, "name")], "");
    let delay = config.get_key("renew_after_ms").and_then(Value::as_i64);
    wire::OpenResponse {
        renew_at: delay.map(|delay| (SystemTime::now() + Duration::from_millis(delay.unsigned_abs())).into()),
        result: resolve(world, Kind::Ephemeral, &request.type_name, &config, &call),
        private: Some(text(&config, "name").into()),
        deferred: call.deferred(),
        diagnostics: call.diagnostics,
    }
}

fn lease_call(world: &World, call: &str, request: wire::LeaseRequest) -> (Call, String) {
    let private = String::from_utf8(request.private.unwrap_or_default()).expect("our own private data");
    let (name, note) = private.split_once(' ').unwrap_or((&private, ""));
    (Call::begin(world, call, &[name], note), name.to_owned())
}

fn renew(world: &World, request: wire::LeaseRequest) -> wire::RenewResponse {
    let (call, name) = lease_call(world, "renew", request);
    wire::RenewResponse { diagnostics: call.diagnostics, renew_at: None, private: Some((name + " renewed").into()) }
}

fn close(world: &World, request: wire::LeaseRequest) -> wire::DiagnosticsResponse {
    report(lease_call(world, "close", request).0)
}

fn call_function(world: &World, request: wire::FunctionRequest) -> wire::FunctionResponse {
    let function = world.schema.function(&request.name).expect("the engine calls only declared functions");
    let ty = &function.parameters[0].ty;
    let arguments: Vec<Value> = request.arguments.into_iter().map(|argument| decode(&Some(argument), ty)).collect();
    let call = Call::begin(world, "call", &[&request.name], "");
    if let Some(words) = call.effect("fail") {
        let argument = words.first().and_then(|index| index.parse().ok());
        let error = Some(wire::FunctionError { text: format!("it was told to fail{}", call.saying()), argument });
        return wire::FunctionResponse { result: None, error };
    }
    let parts: Vec<&str> = arguments.iter().filter_map(Value::as_str).collect();
    let result = match call.effect("return") {
        Some([text]) => Value::string(text.as_str()),
        _ if request.name == "join" => Value::string(parts[1..].join(parts[0])),
        _ => arguments[0].clone(),
    };
    wire::FunctionResponse { result: encode(&result, &function.return_type), error: None }
}
