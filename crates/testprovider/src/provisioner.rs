//! The provisioner that the same program is, under the name `terraform-provisioner-NAME`.

use bytes::Bytes;
use cty::Type;
use lang::schema::{Attribute, Block};
use prost::Message;
use provider::wire::{self, Empty, Protocol};
use provider::{Capabilities, SchemaBuilder};

use crate::faults::Call;
use crate::objects::{decode, text};
use crate::streams::Reply;
use crate::world::World;

fn block() -> Block {
    Block::new().attribute("name", Attribute::required(Type::String))
}

pub(crate) fn schema(_: &World, _: Empty) -> wire::ProvisionerSchemaResponse {
    let schema: Bytes = SchemaBuilder::new(Protocol::V5, &block(), Capabilities::default()).responses().0.provider;
    wire::ProvisionerSchemaResponse { schema, diagnostics: Vec::new() }
}

pub(crate) fn validate(world: &World, request: wire::ProvisionRequest) -> wire::DiagnosticsResponse {
    let config = decode(&request.config, block().implied_type());
    let call = Call::begin(world, "validate-provisioner", &[text(&config, "name")], "");
    wire::DiagnosticsResponse { diagnostics: call.diagnostics }
}

pub(crate) fn provision(world: &World, request: wire::ProvisionRequest, reply: Reply<'_>) {
    let (config, connection) =
        (decode(&request.config, block().implied_type()), decode(&request.connection, &Type::map(Type::String)));
    let name = text(&config, "name");
    let send = |output: String, diagnostics| {
        reply(wire::ProvisionEvent { output: output.into(), diagnostics }.encode_to_vec().into())
    };
    send(format!("provisioning {name}"), Vec::new());
    let settings = connection.entries().filter_map(|(key, value)| Some(format!("{key}={}", value.as_str()?)));
    send(String::new(), Call::begin(world, "provision", &[name], &Vec::from_iter(settings).join(" ")).diagnostics);
}
