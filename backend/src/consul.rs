//! State in Consul's key-value store, locked by a session.

use std::io::{Read, Write};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use cty::Type;
use lang::schema::Block;
use md5::{Digest, Md5};
use parking_lot::Mutex;
use reqwest::Method;
use serde::{Deserialize, Serialize};
use state::Document;
use url::Url;

use crate::DEFAULT_WORKSPACE;
use crate::driver::{Driver, Error, Result, Slot};
use crate::kinds::Kind;
use crate::lock::LockInfo;
use crate::settings::{Settings, flag_variable, invalid, optional, read_file, required, variable};
use crate::web::{Reply, Web, WebOptions, parse_url};

pub(crate) const KIND: Kind = Kind { name: "consul", schema, configure };

const LARGEST_VALUE: usize = 512 << 10;
/// Consul's clients know a key for a lock by these flags.
const LOCK_FLAGS: &str = "3304740253564472344";
const SESSION: &str = r#"{"Name": "Tuff state lock", "TTL": "15s", "LockDelay": "5s", "Behavior": "release"}"#;
const RENEWAL: Duration = Duration::from_secs(5);

fn schema() -> Block {
    let block = required(Block::new(), "path", "The key under which Consul keeps the state.");
    let block =
        optional(block, &Type::String, "access_token address scheme datacenter http_auth ca_file cert_file key_file");
    optional(block, &Type::Bool, "gzip lock")
}

struct Consul {
    web: Web,
    api: Url,
    token: Option<String>,
    basic: Option<String>,
    path: String,
    compresses: bool,
    locks: bool,
}

fn configure(settings: Settings<'_>) -> Result<Box<dyn Driver>> {
    let path = settings.required("path")?;
    if path.starts_with('/') || path.split('/').any(|part| matches!(part, "." | "..")) {
        return Err(invalid("path", "must not start with a slash, or have \".\" or \"..\" as a part"));
    }
    let mut address = settings.text_or("address", &["CONSUL_HTTP_ADDR"]).unwrap_or_else(|| "127.0.0.1:8500".into());
    if !address.contains("://") {
        let usual = if flag_variable(&["CONSUL_HTTP_SSL"])? == Some(true) { "https" } else { "http" };
        address = format!("{}://{address}", settings.text("scheme").as_deref().unwrap_or(usual));
    }
    let mut api = net::under(&parse_url("address", &address)?, ["v1"]);
    if let Some(datacenter) = settings.text("datacenter") {
        api.query_pairs_mut().append_pair("dc", &datacenter);
    }
    let file = |name, variable| settings.text_or(name, &[variable]).map(|path| read_file(name, &path)).transpose();
    let identity = match (file("cert_file", "CONSUL_CLIENT_CERT")?, file("key_file", "CONSUL_CLIENT_KEY")?) {
        (Some(certificate), Some(key)) => Some((certificate, key)),
        (None, None) => None,
        _ => return Err(invalid("cert_file", "and key_file must be set together")),
    };
    let token = match (settings.text_or("access_token", &["CONSUL_HTTP_TOKEN"]), variable(&["CONSUL_HTTP_TOKEN_FILE"]))
    {
        (None, Some(path)) => Some(read_file("CONSUL_HTTP_TOKEN_FILE", &path)?.trim().into()),
        (token, _) => token,
    };
    let web = Web::new(WebOptions {
        accepts_any_certificate: flag_variable(&["CONSUL_HTTP_SSL_VERIFY"])? == Some(false),
        authorities: file("ca_file", "CONSUL_CACERT")?,
        identity,
        ..WebOptions::default()
    })?;
    let basic = settings.text_or("http_auth", &["CONSUL_HTTP_AUTH"]);
    let (compresses, locks) = (settings.is_on("gzip"), settings.flag("lock", &[])?.unwrap_or(true));
    Ok(Box::new(Arc::new(Consul { web, api, token, basic, path, compresses, locks })))
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Pair {
    value: Option<String>,
    modify_index: u64,
    session: Option<String>,
}

impl Pair {
    fn bytes(&self) -> Result<Vec<u8>> {
        BASE64_STANDARD
            .decode(self.value.as_deref().unwrap_or_default())
            .map_err(|error| Error::caused("reading a key", &error))
    }
}

/// What the key holds in place of a state that is too large for one value.
#[derive(Serialize, Deserialize)]
struct Index {
    chunks: Vec<String>,
    #[serde(rename = "current-hash")]
    hash: String,
}

impl Consul {
    fn call(&self, method: Method, path: &str, query: &[(&str, &str)], body: &[u8]) -> Result<Reply> {
        let mut request = self.web.request(method, net::under(&self.api, path.split('/'))).query(query);
        if let Some(token) = &self.token {
            request = request.header("X-Consul-Token", token);
        }
        if let Some(basic) = &self.basic {
            let (name, password) = basic.split_once(':').unwrap_or((basic, ""));
            request = request.basic_auth(name, Some(password));
        }
        self.web.send(request.body(body.to_vec()))
    }

    fn get(&self, key: &str) -> Result<Option<Pair>> {
        let reply = self.call(Method::GET, &format!("kv/{key}"), &[("consistent", "")], &[])?;
        if reply.is_missing() { Ok(None) } else { Ok(reply.json::<Vec<Pair>>(&format!("reading {key}"))?.pop()) }
    }

    /// Whether Consul took the value, which a condition in the query can prevent.
    fn put(&self, key: &str, query: &[(&str, &str)], value: &[u8]) -> Result<bool> {
        self.call(Method::PUT, &format!("kv/{key}"), query, value)?.json(&format!("writing {key}"))
    }

    fn delete(&self, key: &str, query: &[(&str, &str)]) -> Result<()> {
        self.call(Method::DELETE, &format!("kv/{key}"), query, &[])?.success(&format!("deleting {key}")).map(drop)
    }

    fn end_session(&self, id: &str) -> Result<()> {
        self.call(Method::PUT, &format!("session/destroy/{id}"), &[], &[])?.success("ending the session").map(drop)
    }
}

impl Driver for Arc<Consul> {
    fn workspaces(&self) -> Result<Option<Vec<String>>> {
        let prefix = format!("{}-env:", self.path);
        let reply = self.call(Method::GET, &format!("kv/{prefix}"), &[("keys", ""), ("separator", "/")], &[])?;
        let keys: Vec<String> = if reply.is_missing() { Vec::new() } else { reply.json("listing keys")? };
        let names = keys.iter().filter_map(|key| key.strip_prefix(&prefix)).filter(|name| !name.contains('/'));
        Ok(Some(names.map(String::from).collect()))
    }

    fn slot(&self, workspace: &str) -> Result<Box<dyn Slot>> {
        let key =
            if workspace == DEFAULT_WORKSPACE { self.path.clone() } else { format!("{}-env:{workspace}", self.path) };
        Ok(Box::new(Key { consul: Arc::clone(self), key, known: Mutex::new(None), renewal: Mutex::new(None) }))
    }
}

struct Key {
    consul: Arc<Consul>,
    key: String,
    /// Checksums of the values that this run has read or offered. A session can lapse, so every write checks that
    /// the key still holds one of them.
    known: Mutex<Option<Vec<u32>>>,
    /// The session is kept alive until this is dropped.
    renewal: Mutex<Option<mpsc::Sender<()>>>,
}

impl Key {
    fn below(&self, name: &str) -> String {
        format!("{}/{name}", self.key.trim_end_matches('/'))
    }

    fn holder(&self) -> Result<Option<LockInfo>> {
        Ok(self.consul.get(&self.below(".lockinfo"))?.and_then(|pair| LockInfo::parse(&pair.bytes().ok()?)))
    }

    /// The key's value and its index, or nothing and 0.
    fn current(&self) -> Result<(Vec<u8>, u64)> {
        self.consul.get(&self.key)?.map_or(Ok((Vec::new(), 0)), |pair| Ok((pair.bytes()?, pair.modify_index)))
    }

    /// Stores the parts of a large payload, and gives the value for the key itself.
    fn spread(&self, document: &[u8], payload: Vec<u8>) -> Result<Vec<u8>> {
        if payload.len() <= LARGEST_VALUE {
            return Ok(payload);
        }
        let mut index = Index { chunks: Vec::new(), hash: hex::encode(Md5::digest(document)) };
        for (number, chunk) in payload.chunks(LARGEST_VALUE).enumerate() {
            let key = self.below(&format!("tfstate.{}/{number}", index.hash));
            self.consul.put(&key, &[], chunk)?;
            index.chunks.push(key);
        }
        serde_json::to_vec(&index).map_err(|error| Error::caused("listing the state's parts", &error))
    }

    fn delete_parts(&self, value: &[u8]) -> Result<()> {
        let Ok(Index { hash, .. }) = serde_json::from_slice(value) else { return Ok(()) };
        self.consul.delete(&self.below(&format!("tfstate.{hash}/")), &[("recurse", "")])
    }

    fn acquire(&self, session: &str, mut info: LockInfo) -> Result<()> {
        if !self.consul.put(&self.below(".lock"), &[("acquire", session), ("flags", LOCK_FLAGS)], &[])? {
            let reason = format!("{} is locked, or its lock was broken in the last five seconds", self.key);
            return Err(Error::held(reason, self.holder()?));
        }
        (info.id, info.info, info.path) = (session.into(), format!("consul session: {session}"), self.key.clone());
        self.consul.put(&self.below(".lockinfo"), &[], info.to_json().as_bytes())?;
        let (sender, stop) = mpsc::channel();
        let (consul, path) = (Arc::clone(&self.consul), format!("session/renew/{session}"));
        let renew = move || {
            while stop.recv_timeout(RENEWAL) == Err(mpsc::RecvTimeoutError::Timeout) {
                if let Err(error) =
                    consul.call(Method::PUT, &path, &[], &[]).and_then(|reply| reply.success("renewing"))
                {
                    tracing::warn!("the state lock may be lost: {error}");
                }
            }
        };
        thread::Builder::new().spawn(renew).map_err(|error| Error::caused("keeping the lock alive", &error))?;
        *self.renewal.lock() = Some(sender);
        Ok(())
    }
}

impl Slot for Key {
    fn location(&self) -> String {
        let datacenter = self.consul.api.query().map(|query| format!("?{query}")).unwrap_or_default();
        format!("{}/kv/{}{datacenter}", net::shown(&self.consul.api), self.key)
    }

    fn get(&self) -> Result<Option<Vec<u8>>> {
        let (mut payload, _) = self.current()?;
        *self.known.lock() = Some(vec![crc32fast::hash(&payload)]);
        let index = serde_json::from_slice::<Index>(&payload).ok();
        if let Some(index) = &index {
            payload.clear();
            for key in &index.chunks {
                let chunk = self
                    .consul
                    .get(key)?
                    .ok_or_else(|| Error::Failed(format!("The state's part {key} is missing.")))?;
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
        Ok(Some(payload))
    }

    fn put(&self, document: &Document<'_>) -> Result<()> {
        let document = &document.to_bytes()[..];
        let payload = if self.consul.compresses {
            let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
            encoder
                .write_all(document)
                .and_then(|()| encoder.finish())
                .map_err(|error| Error::caused("compressing", &error))?
        } else {
            document.to_vec()
        };
        let overtaken = || Error::Failed(format!("Someone else has written {} since this run read it.", self.key));
        let (old, index) = self.current()?;
        let mut known = self.known.lock();
        if known.as_ref().is_some_and(|known| !known.contains(&crc32fast::hash(&old))) {
            return Err(overtaken());
        }
        let value = self.spread(document, payload)?;
        known.iter_mut().for_each(|known| known.push(crc32fast::hash(&value)));
        // A write that was repeated after a lost answer is refused by its own first attempt.
        if !self.consul.put(&self.key, &[("cas", &index.to_string())], &value)? && self.current()?.0 != value {
            return Err(overtaken());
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
        let (old, _) = self.current()?;
        self.consul.delete(&self.key, &[])?;
        self.delete_parts(&old)
    }

    fn lock(&self, info: LockInfo) -> Result<Option<String>> {
        if !self.consul.locks {
            return Ok(None);
        }
        let created = self.consul.call(Method::PUT, "session/create", &[], SESSION.as_bytes())?;
        let session = created.json::<LockInfo>("starting a session")?.id;
        self.acquire(&session, info).inspect_err(|_| drop(self.consul.end_session(&session)))?;
        Ok(Some(session))
    }

    fn unlock(&self, id: &str) -> Result<()> {
        self.renewal.lock().take();
        let lock = self.consul.get(&self.below(".lock"))?;
        let holder = self.holder()?;
        // Once a session has lapsed, only the record remains.
        let session = lock.as_ref().and_then(|lock| lock.session.as_deref());
        if session.or(holder.as_ref().map(|holder| &*holder.id)) != Some(id) {
            return Err(LockInfo::mismatch(id, holder));
        }
        self.consul.delete(&self.below(".lockinfo"), &[])?;
        // With the key gone first, Consul does not keep the lock closed as it does after a broken session.
        if let Some(lock) = lock {
            self.consul.delete(&self.below(".lock"), &[("cas", &lock.modify_index.to_string())])?;
        }
        self.consul.end_session(id)
    }
}
