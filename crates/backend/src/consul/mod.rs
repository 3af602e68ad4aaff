//! State in Consul's key-value store, locked by a session.

mod agent;
mod lock;

use std::io::{Read, Write};
use std::sync::Arc;

use cty::Type;
use lang::schema::Block;
use md5::{Digest, Md5};
use net::Method;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use state::Document;

use self::agent::Agent;
use self::lock::Lock;
use crate::DEFAULT_WORKSPACE;
use crate::driver::{Driver, Error, Result, Slot};
use crate::heartbeat::Heartbeat;
use crate::kinds::Kind;
use crate::lock::LockInfo;
use crate::seen::Seen;
use crate::settings::{Settings, invalid, optional, required};

pub(crate) const KIND: Kind = Kind { name: "consul", schema, configure: |settings, _| configure(settings) };

const LARGEST_VALUE: usize = 512 << 10;

fn schema() -> Block {
    let block = required(Block::new(), "path", "The key under which Consul keeps the state.");
    let block =
        optional(block, &Type::String, "access_token address scheme datacenter http_auth ca_file cert_file key_file");
    optional(block, &Type::Bool, "gzip lock")
}

struct Consul {
    agent: Arc<Agent>,
    path: String,
    compresses: bool,
    locks: bool,
}

fn configure(settings: Settings<'_>) -> Result<Box<dyn Driver>> {
    let path = settings.required("path")?;
    if path.starts_with('/') || path.split('/').any(|part| matches!(part, "." | "..")) {
        return Err(invalid("path", "must not start with a slash, or have \".\" or \"..\" as a part"));
    }
    let (compresses, locks) = (settings.is_on("gzip"), settings.flag("lock", &[])?.unwrap_or(true));
    Ok(Box::new(Consul { agent: Arc::new(Agent::new(settings)?), path, compresses, locks }))
}

fn below(key: &str, name: &str) -> String {
    format!("{}/{name}", key.trim_end_matches('/'))
}

/// What the key holds in place of a state that is too large for one value.
#[derive(Serialize, Deserialize)]
struct Index {
    chunks: Vec<String>,
    #[serde(rename = "current-hash")]
    hash: String,
}

impl Driver for Consul {
    fn workspaces(&self) -> Result<Option<Vec<String>>> {
        let prefix = format!("{}-env:", self.path);
        let reply = self.agent.call(Method::GET, &format!("kv/{prefix}"), &[("keys", ""), ("separator", "/")], &[])?;
        let keys: Vec<String> = if reply.is_missing() { Vec::new() } else { reply.json("listing keys")? };
        let names = keys.iter().filter_map(|key| key.strip_prefix(&prefix)).filter(|name| !name.contains('/'));
        Ok(Some(names.map(String::from).collect()))
    }

    fn slot(&self, workspace: &str) -> Result<Box<dyn Slot>> {
        let key =
            if workspace == DEFAULT_WORKSPACE { self.path.clone() } else { format!("{}-env:{workspace}", self.path) };
        Ok(Box::new(Key {
            agent: Arc::clone(&self.agent),
            lock: Arc::new(Lock::new(Arc::clone(&self.agent), &key)),
            locks: self.locks,
            key,
            compresses: self.compresses,
            seen: Seen::default(),
            renewal: Mutex::new(None),
        }))
    }
}

struct Key {
    agent: Arc<Agent>,
    key: String,
    compresses: bool,
    /// The values of the key itself, which for a large state only list its parts.
    seen: Seen<()>,
    lock: Arc<Lock>,
    locks: bool,
    renewal: Mutex<Option<Heartbeat>>,
}

impl Key {
    /// The key's value and its index, or nothing and 0.
    fn current(&self) -> Result<(Vec<u8>, u64)> {
        self.agent.get(&self.key)?.map_or(Ok((Vec::new(), 0)), |pair| Ok((pair.bytes()?, pair.modify_index)))
    }

    /// Stores the parts of a large payload, and gives the value for the key itself.
    fn spread(&self, document: &[u8], payload: Vec<u8>) -> Result<Vec<u8>> {
        if payload.len() <= LARGEST_VALUE {
            return Ok(payload);
        }
        let mut index = Index { chunks: Vec::new(), hash: hex::encode(Md5::digest(document)) };
        for (number, chunk) in payload.chunks(LARGEST_VALUE).enumerate() {
            let key = below(&self.key, &format!("tfstate.{}/{number}", index.hash));
            self.agent.put(&key, &[], chunk)?;
            index.chunks.push(key);
        }
        serde_json::to_vec(&index).map_err(|error| Error::caused("listing the state's parts", &error))
    }

    fn delete_parts(&self, value: &[u8]) -> Result<()> {
        let Ok(Index { hash, .. }) = serde_json::from_slice(value) else { return Ok(()) };
        self.agent.delete(&below(&self.key, &format!("tfstate.{hash}/")), &[("recurse", "")])
    }
}

impl Slot for Key {
    fn location(&self) -> String {
        self.agent.location(&self.key)
    }

    fn get(&self) -> Result<Option<Vec<u8>>> {
        let (value, _) = self.current()?;
        let index = serde_json::from_slice::<Index>(&value).ok();
        let mut payload = if index.is_some() { Vec::new() } else { value.clone() };
        if let Some(index) = &index {
            for key in &index.chunks {
                let chunk =
                    self.agent.get(key)?.ok_or_else(|| Error::Failed(format!("The state's part {key} is missing.")))?;
                payload.extend(chunk.bytes()?);
            }
        }
        if payload.starts_with(b"\x1f\x8b") {
            let compressed = std::mem::take(&mut payload);
            let inflated = flate2::read::GzDecoder::new(&compressed[..]).read_to_end(&mut payload);
            inflated.map_err(|error| Error::caused("decompressing the state", &error))?;
        }
        if index.is_some_and(|index| index.hash != hex::encode(Md5::digest(&payload))) {
            return Err(Error::Failed(format!("The parts of {} do not match its hash.", self.key)));
        }
        // Not before, or a state that could not be read would count as seen.
        self.seen.start_from(&value);
        Ok(Some(payload))
    }

    fn put(&self, document: &Document<'_>) -> Result<()> {
        let document = &document.to_bytes()[..];
        let payload = if self.compresses {
            let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
            encoder
                .write_all(document)
                .and_then(|()| encoder.finish())
                .map_err(|error| Error::caused("compressing", &error))?
        } else {
            document.to_vec()
        };
        self.lock.keep()?;
        let (old, index) = self.current()?;
        if !self.seen.may_replace(&old) {
            return Err(Error::Overtaken);
        }
        let value = self.spread(document, payload)?;
        self.seen.add(&value);
        // A write that was repeated after a lost answer is refused by its own first attempt.
        if !self.agent.put(&self.key, &[("cas", &index.to_string())], &value)? {
            match self.current()?.0 {
                stored if stored == value => {}
                stored if self.seen.may_replace(&stored) => {
                    return Err(Error::Failed(format!("An earlier write to {} arrived during this one.", self.key)));
                }
                _ => return Err(Error::Overtaken),
            }
        }
        let hash = |value| serde_json::from_slice::<Index>(value).ok().map(|index| index.hash);
        if hash(&old) != hash(&value)
            && let Err(error) = self.delete_parts(&old)
        {
            tracing::warn!("the parts of an older state remain: {error}");
        }
        Ok(())
    }

    fn delete(&self) -> Result<()> {
        self.lock.keep()?;
        let (old, _) = self.current()?;
        self.agent.delete(&self.key, &[])?;
        self.delete_parts(&old)
    }

    fn lock(&self, info: LockInfo) -> Result<Option<String>> {
        if !self.locks {
            return Ok(None);
        }
        let (id, lock) = (self.lock.take(info)?, Arc::clone(&self.lock));
        *self.renewal.lock() = Some(Heartbeat::start(lock::RENEWAL, move || lock.renew())?);
        Ok(Some(id))
    }

    fn unlock(&self, id: &str) -> Result<()> {
        self.renewal.lock().take();
        self.lock.release(id)
    }
}
