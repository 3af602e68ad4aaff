//! The requests and responses of provider calls.

use std::collections::BTreeMap;
use std::time::SystemTime;

use cty::{Path, Value};

/// A remote object as its provider describes it.
#[derive(Clone, Debug)]
pub struct Object {
    /// Null if the object does not exist.
    pub value: Value,
    /// The provider's own notes, which are stored and handed back unread.
    pub private: Vec<u8>,
    /// `None` where the provider gives none, or a null one.
    pub identity: Option<Value>,
}

impl Object {
    /// An object with neither private data nor an identity.
    pub fn new(value: Value) -> Self {
        Self { value, private: Vec::new(), identity: None }
    }
}

/// An object's attributes as the state file holds them, possibly under an older schema.
#[derive(Clone, Copy, Debug)]
pub enum RawState<'a> {
    Json(&'a [u8]),
    /// The `attributes_flat` of states that Terraform 0.11 wrote.
    Flat(&'a BTreeMap<String, String>),
}

#[derive(Clone, Copy, Debug)]
pub struct PlanRequest<'a> {
    pub type_name: &'a str,
    /// Its value is null for a create.
    pub prior: &'a Object,
    /// From [`crate::contract::proposed_new_state`]; null for a destroy.
    pub proposed: &'a Value,
    /// Null for a destroy.
    pub config: &'a Value,
    pub provider_meta: Option<&'a Value>,
}

#[derive(Clone, Debug)]
pub struct Planned {
    pub object: Object,
    pub requires_replace: Vec<Path>,
    /// The provider is built on the legacy SDK, whose inconsistent plans are tolerated.
    pub legacy_type_system: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct ApplyRequest<'a> {
    pub type_name: &'a str,
    /// Null for a create.
    pub prior: &'a Value,
    /// Its value is null for a destroy.
    pub planned: &'a Object,
    /// Null for a destroy.
    pub config: &'a Value,
    pub provider_meta: Option<&'a Value>,
}

#[derive(Clone, Debug)]
pub struct Applied {
    pub object: Object,
    /// The provider is built on the legacy SDK, whose inconsistent results are tolerated.
    pub legacy_type_system: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum ImportTarget<'a> {
    Id(&'a str),
    Identity(&'a Value),
}

/// What an import found. It still has to be read.
#[derive(Clone, Debug)]
pub struct Imported {
    pub type_name: String,
    pub object: Object,
}

/// Asks the provider of `target_type` to take over an object of another type.
#[derive(Clone, Copy, Debug)]
pub struct MoveRequest<'a> {
    pub source_provider: &'a addrs::Provider,
    pub source_type: &'a str,
    pub source_version: u64,
    pub source_state: RawState<'a>,
    pub source_private: &'a [u8],
    /// The stored identity's JSON.
    pub source_identity: Option<&'a [u8]>,
    pub source_identity_version: u64,
    pub target_type: &'a str,
}

/// What keeps an ephemeral resource open.
#[derive(Clone, Debug, Default)]
pub struct Lease {
    /// To be handed to the next renewal, or the close.
    pub private: Vec<u8>,
    pub renew_at: Option<SystemTime>,
}

#[derive(Clone, Debug)]
pub struct Opened {
    pub value: Value,
    pub lease: Lease,
}

#[derive(Clone, Copy, Debug)]
pub struct ListRequest<'a> {
    pub type_name: &'a str,
    pub config: &'a Value,
    /// Whether each result is to have its whole object.
    pub include_resource: bool,
    pub limit: i64,
}

/// An existing object that a list has found.
#[derive(Clone, Debug)]
pub struct Listed {
    pub display_name: String,
    pub identity: Value,
    /// Only if it was asked for.
    pub object: Option<Value>,
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct FunctionError {
    pub message: String,
    /// The index of the argument at fault.
    pub argument: Option<usize>,
}

impl FunctionError {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), argument: None }
    }

    pub fn undefined(name: &str) -> Self {
        Self::new(format!("the provider has no function {name:?}"))
    }
}
