//! The entries of a journal, and the lines that hold them.

use addrs::{AbsProviderConfig, AbsResourceInstance, InstanceKey};
use cty::json::Writer;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::file::ObjectWriter;
use crate::{Action, Fingerprint, Instance, Sequence, Stage, State};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Entry<'a> {
    /// What was stored when the run began, and the lineage that the run writes.
    Start {
        stored: Option<Fingerprint>,
        lineage: String,
    },
    Intent {
        address: String,
        deposed: Option<String>,
        action: Action,
    },
    /// An instance's whole record. One that is not `applied` comes from refreshing or moving, not from a change.
    Result {
        applied: bool,
        address: String,
        provider: String,
        #[serde(borrow)]
        objects: &'a RawValue,
    },
    /// Since version 2. The last entry with a number tells how far that invocation came.
    Invocation {
        number: usize,
        name: String,
        stage: Stage,
    },
    /// A state file that holds the outputs and check results of a run whose last write failed.
    Outputs(#[serde(borrow)] &'a RawValue),
    /// A document that is about to be stored.
    Snapshot(Fingerprint),
    /// The backend has this many of the applied results.
    Saved(Sequence),
    /// The run's last document, which needs nothing from the journal.
    Final(Fingerprint),
}

/// An entry with its checksum and its newline.
pub(crate) struct Line(Vec<u8>);

/// Eight digits and a space.
const CHECKSUM: &[u8] = b"00000000 ";

impl Line {
    pub(crate) fn new(entry: &Entry<'_>) -> Self {
        let mut bytes = CHECKSUM.to_vec();
        serde_json::to_writer(&mut bytes, entry).expect("an entry has only string keys, and memory takes any write");
        Self::seal(bytes)
    }

    /// Writes [`Entry::Result`] without building one, since there is one for each change.
    pub(crate) fn result(
        applied: bool,
        address: &AbsResourceInstance,
        provider: &AbsProviderConfig,
        instance: &Instance,
    ) -> Self {
        let mut bytes = Vec::with_capacity(1024);
        bytes.extend_from_slice(CHECKSUM);
        let mut json = Writer::compact(bytes);
        json.open(b'{').key("result").open(b'{').key("applied").literal(applied);
        json.key("address").string(&address.to_string()).key("provider").string(&provider.to_string());
        json.key("objects").open(b'[');
        let keyed = instance.has_provider_key().then_some(provider);
        ObjectWriter::default().instance(&mut json, &InstanceKey::None, keyed, instance);
        json.close(b']').close(b'}').close(b'}');
        Self::seal(json.finish())
    }

    /// Writes [`Entry::Outputs`] around a state file.
    pub(crate) fn outputs(document: &[u8]) -> Self {
        let mut json = Writer::compact(CHECKSUM.to_vec());
        json.open(b'{').key("outputs").raw(document).close(b'}');
        Self::seal(json.finish())
    }

    fn seal(mut bytes: Vec<u8>) -> Self {
        let checksum = crc32fast::hash(&bytes[CHECKSUM.len()..]);
        bytes[..8].copy_from_slice(format!("{checksum:08x}").as_bytes());
        bytes.push(b'\n');
        Self(bytes)
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        &self.0
    }

    /// The JSON of a line, given without its newline, if the checksum is right.
    pub(crate) fn verify(line: &[u8]) -> Option<&[u8]> {
        let (digits, json) = line.split_at_checked(CHECKSUM.len())?;
        let checksum = u32::from_str_radix(std::str::from_utf8(digits).ok()?.trim_end(), 16).ok()?;
        (!json.is_empty() && crc32fast::hash(json) == checksum).then_some(json)
    }
}

/// The lines that turn the resources of one state into those of another. What is new comes before what has gone,
/// so that a move which is cut short leaves an object twice and never loses it.
pub(crate) fn differences(before: &State, after: &State) -> Vec<u8> {
    let mut lines = Vec::new();
    for (address, resource) in &after.resources {
        let old = before.resources.get(address).filter(|old| old.provider == resource.provider);
        for (key, instance) in &resource.instances {
            if !old.and_then(|old| old.instances.get(key)).is_some_and(|old| old.is_same(instance)) {
                let line = Line::result(false, &address.instance(key.clone()), &resource.provider, instance);
                lines.extend_from_slice(line.bytes());
            }
        }
    }
    for (address, resource) in &before.resources {
        let new = after.resources.get(address);
        for key in resource.instances.keys().filter(|key| !new.is_some_and(|new| new.instances.contains_key(key))) {
            let line = Line::result(false, &address.instance(key.clone()), &resource.provider, &Instance::default());
            lines.extend_from_slice(line.bytes());
        }
    }
    lines
}
