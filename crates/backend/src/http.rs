//! State behind an HTTP server: one address for the state, and two more for its lock.

use std::sync::Arc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use cty::Type;
use diag::Diagnostic;
use lang::schema::Block;
use md5::{Digest, Md5};
use net::tls::{self, Authorities, Verification};
use net::{Client, Method, Reply, Request, Retries, StatusCode};
use parking_lot::Mutex;
use serde_json::Value;
use url::Url;

use crate::DEFAULT_WORKSPACE;
use crate::driver::{Driver, Error, Result, Slot};
use crate::kinds::Kind;
use crate::lock::LockInfo;
use crate::seen::Seen;
use crate::settings::{Settings, invalid, optional, parse_url};

pub(crate) const KIND: Kind = Kind { name: "http", schema, configure: |settings, _| configure(settings) };

fn schema() -> Block {
    let texts = "address update_method lock_address lock_method unlock_address unlock_method username password
                 client_ca_certificate_pem client_certificate_pem client_private_key_pem";
    let block = optional(optional(Block::new(), &Type::String, texts), &Type::map(Type::String), "headers");
    optional(
        optional(block, &Type::Bool, "skip_cert_verification"),
        &Type::Number,
        "retry_max retry_wait_min retry_wait_max",
    )
}

struct Server {
    client: Client,
    credentials: Option<(String, String)>,
    headers: Vec<(String, String)>,
    update: Endpoint,
    lock: Option<Endpoint>,
    unlock: Option<Endpoint>,
}

#[derive(Clone)]
struct Endpoint(Method, Url);

fn configure(settings: Settings<'_>) -> Result<Box<dyn Driver>> {
    let variable = |name: &str| format!("TF_HTTP_{}", name.to_uppercase());
    let text = |name: &str| settings.text_or(name, &[&variable(name)]);
    let count = |name: &str, usual| settings.count(name, &[&variable(name)]).map(|count| count.unwrap_or(usual));
    let endpoint = |address: &str, method: &str, usual: &str| -> Result<_> {
        let Some(url) = text(address) else { return Ok(None) };
        let verb =
            text(method).as_deref().unwrap_or(usual).parse().map_err(|_| invalid(method, "is not an HTTP method"))?;
        Ok(Some(Endpoint(verb, parse_url(address, &url)?)))
    };
    let update = endpoint("address", "update_method", "POST")?.ok_or_else(|| {
        Diagnostic::error("address argument is required")
            .detail("Set \"address\" in the backend block or with -backend-config, or set TF_HTTP_ADDRESS.")
    })?;
    let identity = match (text("client_certificate_pem"), text("client_private_key_pem")) {
        (Some(certificate), Some(key)) => Some((certificate, key)),
        (None, None) => None,
        _ => return Err(invalid("client_certificate_pem", "and client_private_key_pem must be set together")),
    };
    let client = Client::new(net::Options {
        tls: tls::Options {
            verification: Verification::unless(settings.is_on("skip_cert_verification")),
            authorities: text("client_ca_certificate_pem").map_or(Authorities::System, Authorities::Only),
            identity,
            server_name: None,
        },
        retries: Retries {
            count: count("retry_max", 2)?,
            first_wait: Duration::from_secs(count("retry_wait_min", 1)?.into()),
            longest_wait: Duration::from_secs(count("retry_wait_max", 30)?.into()),
        },
        ..net::Options::default()
    })?;
    let credentials = text("username").map(|name| (name, text("password").unwrap_or_default()));
    Ok(Box::new(Arc::new(Server {
        client,
        headers: headers(settings, credentials.is_some())?,
        credentials,
        update,
        lock: endpoint("lock_address", "lock_method", "LOCK")?,
        unlock: endpoint("unlock_address", "unlock_method", "UNLOCK")?,
    })))
}

fn headers(settings: Settings<'_>, has_username: bool) -> Result<Vec<(String, String)>> {
    let header = |(name, value): (&cty::Str, &cty::Value)| match &*name.to_lowercase() {
        "content-type" | "content-md5" => Err(invalid("headers", &format!("cannot set {name}"))),
        "authorization" if has_username => Err(invalid("headers", "cannot set Authorization beside username")),
        _ => Ok((name.to_string(), value.as_str().unwrap_or_default().to_owned())),
    };
    settings.value("headers").into_iter().flat_map(cty::Value::entries).map(header).collect()
}

impl Server {
    fn request(&self, Endpoint(method, url): &Endpoint, body: &[u8]) -> Request {
        let mut request = Request::new(method.clone(), url.clone());
        for (name, value) in &self.headers {
            request = request.secret_header(name, value);
        }
        if let Some((name, password)) = &self.credentials {
            request = request.basic_auth(name, password);
        }
        if !body.is_empty() {
            let checksum = BASE64_STANDARD.encode(Md5::digest(body));
            request =
                request.header("Content-Type", "application/json").header("Content-MD5", checksum).body(body.to_vec());
        }
        request
    }

    fn call(&self, endpoint: &Endpoint, body: &[u8]) -> Result<Reply> {
        endpoint.admitted(self.client.send(&self.request(endpoint, body))?)
    }
}

impl Endpoint {
    fn admitted(&self, reply: Reply) -> Result<Reply> {
        let summary = match reply.status {
            StatusCode::UNAUTHORIZED => "HTTP remote state endpoint requires auth",
            StatusCode::FORBIDDEN => "HTTP remote state endpoint invalid auth",
            _ => return Ok(reply),
        };
        let place = net::shown(&self.1);
        let detail =
            format!("{place} answered {}. Check the username and password, or TF_HTTP_PASSWORD.", reply.status);
        Err(Diagnostic::error(summary).detail(detail).into())
    }
}

impl Driver for Arc<Server> {
    fn workspaces(&self) -> Result<Option<Vec<String>>> {
        Ok(None)
    }

    fn slot(&self, workspace: &str) -> Result<Box<dyn Slot>> {
        if workspace != DEFAULT_WORKSPACE {
            return Err(Error::Failed(format!("workspaces not supported: the http backend cannot hold {workspace:?}")));
        }
        Ok(Box::new(Document {
            server: Arc::clone(self),
            held: Mutex::new(None),
            seen: Seen::default(),
            offered: Mutex::default(),
        }))
    }
}

struct Document {
    server: Arc<Server>,
    held: Mutex<Option<LockInfo>>,
    seen: Seen<()>,
    /// The last document that was sent.
    offered: Mutex<Vec<u8>>,
}

impl Document {
    fn address(&self, method: Method) -> Endpoint {
        Endpoint(method, self.server.update.1.clone())
    }

    fn read(&self) -> Result<Option<Vec<u8>>> {
        let reply = self.server.call(&self.address(Method::GET), &[])?;
        if reply.is_missing() { Ok(None) } else { Ok(Some(reply.success("reading the state")?.body.into())) }
    }

    /// The protocol has no conditional write, so this comes before each try of a write. A lock may have been broken.
    fn compare(&self) -> Result<()> {
        let stored = self.read()?.unwrap_or_default();
        if self.seen.may_replace(&stored) {
            return Ok(());
        }
        // Some servers parse a state, and give it back in a layout of their own.
        let theirs: Value = serde_json::from_slice(&stored)
            .map_err(|_| Error::Failed("reading the state: the answer is cut short, or is not a state".into()))?;
        let ours: Value = serde_json::from_slice(&self.offered.lock()).unwrap_or_default();
        if ["lineage", "serial", "outputs", "resources", "encrypted_data"]
            .iter()
            .any(|field| theirs[field] != ours[field])
        {
            return Err(Error::Overtaken);
        }
        self.seen.add(&stored);
        Ok(())
    }
}

impl Slot for Document {
    fn location(&self) -> String {
        // A query may choose the state, and may as well hold a token.
        let url = &self.server.update.1;
        let query = url.query().map(|query| format!(" (query {})", hex::encode(&Md5::digest(query)[..4])));
        net::shown(url) + &query.unwrap_or_default()
    }

    fn get(&self) -> Result<Option<Vec<u8>>> {
        self.read().inspect(|stored| self.seen.start_from(stored.as_deref().unwrap_or_default()))
    }

    fn put(&self, document: &state::Document<'_>) -> Result<()> {
        let (server, document) = (&self.server, document.to_bytes());
        let mut endpoint = server.update.clone();
        if let Some(info) = &*self.held.lock() {
            endpoint.1.query_pairs_mut().append_pair("ID", &info.id);
        }
        self.compare()?;
        let request = server.request(&endpoint, &document);
        self.seen.add(&document);
        *self.offered.lock() = document;
        let reply = endpoint.admitted(server.client.send_unless(&request, || self.compare().err())??)?;
        reply.success("writing the state")?;
        Ok(())
    }

    fn delete(&self) -> Result<()> {
        self.server.call(&self.address(Method::DELETE), &[])?.success("deleting the state")?;
        Ok(())
    }

    fn lock(&self, info: LockInfo) -> Result<Option<String>> {
        let Some(endpoint) = &self.server.lock else { return Ok(None) };
        let reply = self.server.call(endpoint, info.to_json().as_bytes())?;
        if matches!(reply.status, StatusCode::CONFLICT | StatusCode::LOCKED) {
            info.claim("HTTP remote state already locked", LockInfo::parse(&reply.body))?;
        } else {
            reply.success("taking the lock")?;
        }
        Ok(Some(self.held.lock().insert(info).id.clone()))
    }

    fn unlock(&self, id: &str) -> Result<()> {
        let held = self.held.lock().take();
        let Some(endpoint) = &self.server.unlock else {
            return held.map(drop).ok_or_else(|| Error::Failed("The backend has no unlock_address.".into()));
        };
        let was_held = held.is_some();
        let info = held.unwrap_or_else(|| LockInfo { id: id.into(), ..LockInfo::new("force-unlock") });
        let reply = self.server.call(endpoint, info.to_json().as_bytes())?;
        // Servers refuse in many ways to release a lock that has gone.
        if was_held && reply.is_repeat && reply.status.is_client_error() {
            return Ok(());
        }
        reply.success("releasing the lock")?;
        Ok(())
    }
}
