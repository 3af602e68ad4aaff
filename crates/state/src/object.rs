//! The record of one remote object, and the objects of one resource instance.

use std::collections::BTreeMap;
use std::sync::Arc;

use addrs::{ConfigResource, DeposedKey, Name};

/// What a provider last reported about a remote object, still encoded: only the provider's schema can decode it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Object {
    pub tainted: bool,
    pub schema_version: u64,
    pub attributes: Attributes,
    /// In any order; the file sorts them.
    pub sensitive_paths: Vec<cty::Path>,
    /// The provider's own data.
    pub private: Vec<u8>,
    /// Everything that the object depends on, directly or not, in any order. Share one list between instances.
    pub dependencies: Arc<[ConfigResource]>,
    pub create_before_destroy: bool,
    /// Its block had `destroy = false`, which holds after the block has gone.
    pub skip_destroy: bool,
    /// Which instance of the resource's provider configuration it belongs to, if that has `for_each`.
    pub provider_key: Option<Name>,
    /// A JSON object.
    pub identity: Option<Arc<[u8]>>,
    pub identity_schema_version: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Attributes {
    /// A JSON object, without insignificant white space when it comes from a file.
    Json(Arc<[u8]>),
    /// The form that Terraform 0.11 wrote, which stays until the provider upgrades the object.
    Flat(Arc<BTreeMap<String, String>>),
}

impl Attributes {
    /// Reads them without their provider's help, which is possible unless the schema has changed.
    pub fn decode(&self, ty: &cty::Type) -> Result<cty::Value, cty::Error> {
        match self {
            Self::Json(json) => cty::json::decode_lenient(json, ty),
            Self::Flat(flat) => crate::flat::decode(flat, "", ty),
        }
    }
}

impl Default for Attributes {
    fn default() -> Self {
        Self::Json(b"{}".as_slice().into())
    }
}

/// One instance of a resource.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Instance {
    pub current: Option<Arc<Object>>,
    /// Objects that `create_before_destroy` has replaced and not yet deleted.
    pub deposed: BTreeMap<DeposedKey, Arc<Object>>,
}

impl Instance {
    pub fn is_empty(&self) -> bool {
        self.current.is_none() && self.deposed.is_empty()
    }

    /// The deposed object with this key, or without a key the current one.
    pub fn object(&self, deposed: Option<&DeposedKey>) -> Option<&Arc<Object>> {
        match deposed {
            Some(key) => self.deposed.get(key),
            None => self.current.as_ref(),
        }
    }

    /// Puts an object in one place, or empties the place, and returns what was there.
    pub fn set_object(&mut self, deposed: Option<&DeposedKey>, object: Option<Arc<Object>>) -> Option<Arc<Object>> {
        match (deposed, object) {
            (None, object) => std::mem::replace(&mut self.current, object),
            (Some(key), Some(object)) => self.deposed.insert(key.clone(), object),
            (Some(key), None) => self.deposed.remove(key),
        }
    }

    /// The current object, then the deposed ones.
    pub fn objects(&self) -> impl Iterator<Item = (Option<&DeposedKey>, &Arc<Object>)> {
        let current = self.current.iter().map(|object| (None, object));
        current.chain(self.deposed.iter().map(|(key, object)| (Some(key), object)))
    }

    pub fn has_provider_key(&self) -> bool {
        self.objects().any(|(_, object)| object.provider_key.is_some())
    }

    /// Sets the current object aside under a new random key, if there is one.
    pub fn depose(&mut self) -> Option<DeposedKey> {
        let object = self.current.take()?;
        let mut keys = std::iter::repeat_with(|| DeposedKey::from(uuid::Uuid::new_v4().as_fields().0));
        let key = keys.find(|key| !self.deposed.contains_key(key))?;
        self.deposed.insert(key.clone(), object);
        Some(key)
    }
}

impl From<Arc<Object>> for Instance {
    fn from(object: Arc<Object>) -> Self {
        Self { current: Some(object), deposed: BTreeMap::new() }
    }
}
