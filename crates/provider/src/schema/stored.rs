//! A schema as bytes, for the cache and for saved plans: a line with the format's version, a CRC-32, then protobuf.

use bytes::Bytes;
use prost::Message;

use super::{Kind, ProviderSchema};
use crate::wire::{Entry, Protocol, SchemaResponse};

const HEADER: &[u8] = b"tuff provider schema 1\n";

#[derive(Message)]
struct Stored {
    #[prost(uint32, tag = 1)]
    protocol: u32,
    #[prost(message, required, tag = 2)]
    response: SchemaResponse,
    #[prost(message, repeated, tag = 3)]
    identities: Vec<Entry>,
}

impl ProviderSchema {
    /// A versioned, checksummed form that has only the types that `keep` accepts.
    pub fn to_bytes(&self, keep: impl Fn(Kind, &str) -> bool) -> Vec<u8> {
        let mut response = self.response.clone();
        Kind::ALL.into_iter().for_each(|kind| kind.entries_mut(&mut response).retain(|entry| keep(kind, &entry.name)));
        let identities = self.identities.iter().filter(|entry| keep(Kind::Resource, &entry.name)).cloned().collect();
        let body = Stored { protocol: self.protocol as u32, response, identities }.encode_to_vec();
        [HEADER, &crc32fast::hash(&body).to_le_bytes(), &body].concat()
    }

    pub fn from_bytes(bytes: Vec<u8>) -> Result<Self, String> {
        let bytes = Bytes::from(bytes);
        let rest = bytes.strip_prefix(HEADER).ok_or("it is not a schema in a format that this release knows")?;
        let body = match rest.split_first_chunk() {
            Some((checksum, body)) if u32::from_le_bytes(*checksum) == crc32fast::hash(body) => body,
            _ => return Err("its checksum is wrong".into()),
        };
        let stored = Stored::decode(bytes.slice_ref(body)).map_err(|error| error.to_string())?;
        let protocol = Protocol::from_number(stored.protocol).ok_or("its protocol is unknown")?;
        Self::from_wire(protocol, stored.response, stored.identities)
    }
}
