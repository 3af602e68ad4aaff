//! What a provider offers. Each type's schema stays in wire form until it is first asked for.

pub(crate) mod cache;
pub(crate) mod decode;
mod encode;
mod stored;

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use addrs::ResourceMode;
use cty::Type;
use lang::schema::{Block, Nesting};
use prost::Message;

pub use encode::SchemaBuilder;

use crate::wire::{self, Entry, Protocol};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Kind {
    Resource,
    DataSource,
    Ephemeral,
    List,
    Action,
}

impl From<ResourceMode> for Kind {
    fn from(mode: ResourceMode) -> Self {
        match mode {
            ResourceMode::Managed => Self::Resource,
            ResourceMode::Data => Self::DataSource,
            ResourceMode::Ephemeral => Self::Ephemeral,
            ResourceMode::List => Self::List,
        }
    }
}

impl Kind {
    const ALL: [Self; 5] = [Self::Resource, Self::DataSource, Self::Ephemeral, Self::List, Self::Action];

    fn entries(self, response: &wire::SchemaResponse) -> &[Entry] {
        match self {
            Self::Resource => &response.resources,
            Self::DataSource => &response.data_sources,
            Self::Ephemeral => &response.ephemeral_resources,
            Self::List => &response.list_resources,
            Self::Action => &response.actions,
        }
    }

    fn entries_mut(self, response: &mut wire::SchemaResponse) -> &mut Vec<Entry> {
        match self {
            Self::Resource => &mut response.resources,
            Self::DataSource => &mut response.data_sources,
            Self::Ephemeral => &mut response.ephemeral_resources,
            Self::List => &mut response.list_resources,
            Self::Action => &mut response.actions,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Schema {
    pub version: u64,
    pub block: Arc<Block>,
    /// The block's implied type.
    pub ty: Type,
    pub identity: Option<IdentitySchema>,
}

#[derive(Clone, Debug)]
pub struct IdentitySchema {
    pub version: u64,
    /// Its attributes are `required` or `optional` as they are for an import.
    pub block: Arc<Block>,
    pub ty: Type,
}

#[derive(Clone, Debug)]
pub struct Parameter {
    pub name: String,
    pub ty: Type,
    pub allow_null: bool,
    pub allow_unknown: bool,
    pub description: String,
}

#[derive(Clone, Debug)]
pub struct FunctionSchema {
    pub parameters: Vec<Parameter>,
    pub variadic: Option<Parameter>,
    pub return_type: Type,
    pub summary: String,
    pub description: String,
    pub deprecation_message: String,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Capabilities {
    pub plan_destroy: bool,
    pub get_provider_schema_optional: bool,
    pub move_resource_state: bool,
    pub generate_resource_config: bool,
}

pub struct ProviderSchema {
    pub provider: Arc<Schema>,
    pub provider_meta: Option<Arc<Schema>>,
    pub capabilities: Capabilities,
    functions: BTreeMap<String, FunctionSchema>,
    protocol: Protocol,
    /// With every list of entries sorted by name.
    response: wire::SchemaResponse,
    identities: Vec<Entry>,
    /// By kind, then by position in `response`.
    decoded: [Vec<OnceLock<Option<Arc<Schema>>>>; Kind::ALL.len()],
}

impl ProviderSchema {
    pub(crate) fn from_wire(
        protocol: Protocol,
        mut response: wire::SchemaResponse,
        mut identities: Vec<Entry>,
    ) -> Result<Self, String> {
        let by_name = |a: &Entry, b: &Entry| a.name.cmp(&b.name);
        Kind::ALL.iter().for_each(|kind| kind.entries_mut(&mut response).sort_unstable_by(by_name));
        identities.sort_unstable_by(by_name);
        response.functions.sort_unstable_by(by_name);
        response.diagnostics.clear();
        let decode = |bytes| decode::schema(protocol, bytes, None).map(Arc::new);
        let function = |entry: &Entry| Ok((entry.name.clone(), decode::function(&entry.message)?));
        let capabilities = response.capabilities.clone().unwrap_or_default();
        Ok(Self {
            provider: decode(&response.provider)?,
            provider_meta: (!response.provider_meta.is_empty()).then(|| decode(&response.provider_meta)).transpose()?,
            capabilities: Capabilities {
                plan_destroy: capabilities.plan_destroy,
                get_provider_schema_optional: capabilities.get_provider_schema_optional,
                move_resource_state: capabilities.move_resource_state,
                generate_resource_config: capabilities.generate_resource_config,
            },
            functions: response.functions.iter().map(function).collect::<Result<_, String>>()?,
            decoded: Kind::ALL.map(|kind| vec![OnceLock::new(); kind.entries(&response).len()]),
            protocol,
            response,
            identities,
        })
    }

    /// A type whose schema is malformed counts as absent, and the log says why.
    pub fn get(&self, kind: Kind, type_name: &str) -> Option<&Arc<Schema>> {
        let entries = kind.entries(&self.response);
        let index = position(entries, type_name)?;
        let decode = || {
            let schema = self.decode(kind, &entries[index]);
            schema.inspect_err(|cause| tracing::error!("the schema of {type_name} is malformed: {cause}")).ok()
        };
        self.decoded[kind as usize][index].get_or_init(|| decode().map(Arc::new)).as_ref()
    }

    fn decode(&self, kind: Kind, entry: &Entry) -> Result<Schema, String> {
        if kind == Kind::Action {
            let action = wire::ActionSchema::decode(entry.message.clone()).map_err(|error| error.to_string())?;
            return decode::schema(self.protocol, &action.schema, None);
        }
        let identity = position(&self.identities, &entry.name).filter(|_| kind == Kind::Resource);
        decode::schema(self.protocol, &entry.message, identity.map(|index| &self.identities[index].message))
    }

    /// In order.
    pub fn names(&self, kind: Kind) -> impl Iterator<Item = &str> {
        kind.entries(&self.response).iter().map(|entry| entry.name.as_str())
    }

    pub fn function(&self, name: &str) -> Option<&FunctionSchema> {
        self.functions.get(name)
    }

    /// In order.
    pub fn functions(&self) -> impl Iterator<Item = (&str, &FunctionSchema)> {
        self.functions.iter().map(|(name, function)| (name.as_str(), function))
    }
}

impl std::fmt::Debug for ProviderSchema {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("ProviderSchema").field("protocol", &self.protocol).finish_non_exhaustive()
    }
}

fn position(entries: &[Entry], name: &str) -> Option<usize> {
    entries.binary_search_by(|entry| entry.name.as_str().cmp(name)).ok()
}

/// In the order of their numbers on the wire, which start at 1.
const NESTINGS: [Nesting; 5] = [Nesting::Single, Nesting::List, Nesting::Set, Nesting::Map, Nesting::Group];
