//! The calls that are answered with a stream: invoking an action, listing objects, and provisioning.

use bytes::Bytes;
use cty::Value;
use prost::Message;
use provider::Kind;
use provider::wire::{self, Method};
use tonic::Status;

use crate::faults::Call;
use crate::objects::{decode, encode, identity, text};
use crate::provisioner::provision;
use crate::world::World;

/// Sends one message, and says whether the engine is still listening.
pub(crate) type Reply<'a> = &'a dyn Fn(Bytes) -> bool;

pub(crate) fn is_streamed(method: Method) -> bool {
    matches!(method, Method::InvokeAction | Method::ListResource | Method::ProvisionResource)
}

pub(crate) fn answer(world: &World, method: Method, request: Bytes, reply: Reply<'_>) -> Result<(), Status> {
    let answered = match method {
        Method::ProvisionResource => Message::decode(request).map(|request| provision(world, request, reply)),
        _ if world.configured.get().is_none() => return Err(Status::internal("the provider is not configured")),
        Method::InvokeAction => Message::decode(request).map(|request| invoke(world, request, reply)),
        _ => Message::decode(request).map(|request| list(world, request, reply)),
    };
    answered.map_err(|error| Status::invalid_argument(error.to_string()))
}

/// What the call is to send in place of its message.
fn garbled(call: &Call, message: impl Message) -> Bytes {
    if call.effect("garble").is_some() { Bytes::from_static(&[0xff; 3]) } else { message.encode_to_vec().into() }
}

fn invoke(world: &World, request: wire::ValueRequest, reply: Reply<'_>) {
    let config = decode(&request.value, &world.schema(Kind::Action, &request.type_name).ty);
    assert!(config.is_wholly_known(), "the configuration is not known");
    let progress = |message: String| {
        let progress = Some(wire::Progress { message: message.into() });
        reply(wire::InvokeEvent { progress, completed: None }.encode_to_vec().into());
    };
    let name = text(&config, "name");
    progress(format!("invoking {name}"));
    let provider = world.configured.get().map_or("", String::as_str);
    let notes = [text(&config, "value"), text(&config, "password_wo"), provider];
    let notes: Vec<_> = notes.into_iter().filter(|note| !note.is_empty()).collect();
    let call = Call::begin(world, "invoke", &[name], &notes.join(" "));
    if call.effect("say").is_some() {
        progress(format!("{name} says{}", call.saying()));
    }
    if call.effect("absent").is_none() {
        let completed = Some(wire::DiagnosticsResponse { diagnostics: call.diagnostics.clone() });
        reply(garbled(&call, wire::InvokeEvent { progress: None, completed }));
    }
}

/// It takes no notice of the limit, which is for the engine to keep.
fn list(world: &World, request: wire::ListRequest, reply: Reply<'_>) {
    let config = decode(&request.config, &world.schema(Kind::List, &request.type_name).ty);
    let (schema, prefix) = (world.schema(Kind::Resource, &request.type_name), text(&config, "prefix"));
    let call = Call::begin(world, "list", &[prefix], &format!("limit {}", request.limit));
    if !call.diagnostics.is_empty() {
        reply(wire::ListEvent { diagnostics: call.diagnostics.clone(), ..<_>::default() }.encode_to_vec().into());
    }
    let send = |json: &[u8], call: &Call, diagnostics| {
        let object = cty::json::decode_lenient(json, &schema.ty).expect("a readable object");
        let (display_name, object) = (text(&object, "name").into(), call.spoil(object));
        let identity = identity(schema, &object, call);
        let object = encode(&object, &schema.ty).filter(|_| request.include_resource);
        reply(garbled(call, wire::ListEvent { identity, display_name, object, diagnostics }))
    };
    let stored = world.ids().into_iter().filter(|id| id.starts_with(prefix)).map(|id| {
        let call = Call::begin(world, "found", &[&id], "");
        send(&world.load(&id).unwrap_or_default(), &call, call.diagnostics.clone())
    });
    let invented = (0..config.get_key("invent").and_then(Value::as_i64).unwrap_or(0)).map(|number| {
        send(format!(r#"{{"id":"{prefix}-{number}","name":"{prefix} {number}"}}"#).as_bytes(), &call, Vec::new())
    });
    stored.chain(invented).take_while(|&is_heard| is_heard).for_each(drop);
}
