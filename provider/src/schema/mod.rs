//! What a provider offers. Each type's schema stays in wire form until it is first asked for.

use std::sync::Arc;

use cty::Type;
use lang::schema::Block;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Kind {
    Resource,
    DataSource,
    Ephemeral,
    /// Only for `providers schema`.
    List,
    /// Only for `providers schema`.
    Action,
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
}

impl ProviderSchema {
    pub fn get(&self, _kind: Kind, _type_name: &str) -> Option<&Arc<Schema>> {
        todo!()
    }

    /// In order.
    pub fn names(&self, _kind: Kind) -> impl Iterator<Item = &str> {
        std::iter::empty()
    }

    pub fn function(&self, _name: &str) -> Option<&FunctionSchema> {
        todo!()
    }

    /// In order.
    pub fn functions(&self) -> impl Iterator<Item = (&str, &FunctionSchema)> {
        std::iter::empty()
    }

    /// A versioned, checksummed form that has only the types that `keep` accepts.
    pub fn to_bytes(&self, _keep: impl Fn(Kind, &str) -> bool) -> Vec<u8> {
        todo!()
    }

    pub fn from_bytes(_bytes: Vec<u8>) -> Result<Self, String> {
        todo!()
    }
}
