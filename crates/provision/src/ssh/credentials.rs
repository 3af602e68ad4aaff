//! Logging in: with a key or certificate, then a password, then the agent's keys.

use std::sync::Arc;

use russh::client::{Handle, Handler, KeyboardInteractiveAuthResponse};
use russh::keys::agent::AgentIdentity;
use russh::keys::agent::client::AgentClient;
use russh::keys::{self, Certificate, HashAlg, PrivateKey, PrivateKeyWithHashAlg, PublicKey};

use super::BadArgument;
use crate::connection::Connection;
use crate::saved::key_lines;

/// How often a server may prompt in one login.
const MAX_PROMPTS: usize = 8;

pub(crate) struct Credentials {
    key: Option<Arc<PrivateKey>>,
    certificate: Option<Certificate>,
    password: Option<String>,
}

impl Credentials {
    pub(crate) fn parse(
        key: Option<&str>,
        certificate: Option<&str>,
        password: Option<&str>,
    ) -> Result<Self, BadArgument> {
        let tidy = |text| key_lines(text).collect::<Vec<_>>().join("\n");
        let dsa = || ("private_key", "it is a DSA key, which is too weak; make an Ed25519 or RSA key".to_owned());
        if key.is_some_and(|key| key.contains("BEGIN DSA PRIVATE KEY")) {
            return Err(dsa());
        }
        let key = key.map(|key| keys::decode_secret_key(&tidy(key), None)).transpose().map_err(|error| {
            let cause = match error {
                keys::Error::KeyIsEncrypted => "it has a passphrase; load it into an SSH agent instead",
                _ => "it must be the text of a private key, as file() gives it, and not a path",
            };
            ("private_key", cause.to_owned())
        })?;
        if key.as_ref().is_some_and(|key| key.algorithm().is_dsa()) {
            return Err(dsa());
        }
        let certificate = certificate.map(|text| Certificate::from_openssh(&tidy(text))).transpose();
        let certificate = certificate.map_err(|error| ("certificate", error.to_string()))?;
        if certificate.is_some() && key.is_none() {
            return Err(("certificate", "it needs the private_key that it was issued for".into()));
        }
        Ok(Self { key: key.map(Arc::new), certificate, password: password.map(str::to_owned) })
    }

    /// The names of what there is to log in with.
    pub(super) fn kinds(&self, connection: &Connection) -> Vec<&'static str> {
        let kinds = [
            ("private key", self.key.is_some()),
            ("certificate", self.certificate.is_some()),
            ("password", self.password.is_some()),
            ("SSH agent", connection.agent.is_some()),
        ];
        kinds.into_iter().filter_map(|(name, is_set)| is_set.then_some(name)).collect()
    }

    /// Whether the host let us in.
    pub(super) async fn log_in<H: Handler>(
        &self,
        handle: &mut Handle<H>,
        user: &str,
        connection: &Connection,
    ) -> Result<bool, russh::Error> {
        Ok(handle.authenticate_none(user).await?.success()
            || self.with_key(handle, user).await?
            || self.with_password(handle, user).await?
            || with_agent(handle, user, connection).await?)
    }

    async fn with_key<H: Handler>(&self, handle: &mut Handle<H>, user: &str) -> Result<bool, russh::Error> {
        let Some(key) = &self.key else { return Ok(false) };
        let hashes = if key.algorithm().is_rsa() { rsa_hashes(handle).await? } else { vec![None] };
        for hash in hashes {
            let key = PrivateKeyWithHashAlg::new(Arc::clone(key), hash);
            let result = match self.certificate.clone() {
                Some(certificate) => handle.authenticate_openssh_cert(user, key, certificate).await?,
                None => handle.authenticate_publickey(user, key).await?,
            };
            if result.success() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    async fn with_password<H: Handler>(&self, handle: &mut Handle<H>, user: &str) -> Result<bool, russh::Error> {
        let Some(password) = &self.password else { return Ok(false) };
        if handle.authenticate_password(user, password).await?.success() {
            return Ok(true);
        }
        let mut response = handle.authenticate_keyboard_interactive_start(user, None).await?;
        for _ in 0..MAX_PROMPTS {
            let KeyboardInteractiveAuthResponse::InfoRequest { prompts, .. } = response else { break };
            response = handle.authenticate_keyboard_interactive_respond(vec![password.clone(); prompts.len()]).await?;
        }
        Ok(matches!(response, KeyboardInteractiveAuthResponse::Success))
    }
}

/// SHA-256 comes first, as in Terraform: some hosts announce SHA-512 and refuse it.
async fn rsa_hashes<H: Handler>(handle: &Handle<H>) -> Result<Vec<Option<HashAlg>>, russh::Error> {
    Ok(match handle.best_supported_rsa_hash().await?.flatten() {
        best @ Some(HashAlg::Sha512) => vec![Some(HashAlg::Sha256), best],
        best => vec![best],
    })
}

async fn with_agent<H: Handler>(
    handle: &mut Handle<H>,
    user: &str,
    connection: &Connection,
) -> Result<bool, russh::Error> {
    let Some(socket) = &connection.agent else { return Ok(false) };
    let Ok(mut agent) = AgentClient::connect_uds(socket).await else { return Ok(false) };
    let mut identities = agent.request_identities().await.unwrap_or_default();
    if let Some(wanted) = &connection.agent_identity {
        let load = |path| PublicKey::from_openssh(&key_lines(&sys::disk::read_text(path).ok()?).next()?).ok();
        let public = [wanted.clone(), format!("{wanted}.pub")].into_iter().find_map(load);
        let is_wanted = |identity: &AgentIdentity| {
            identity.comment().ends_with(wanted.as_str())
                || public.as_ref().is_some_and(|key| key.key_data() == identity.public_key().key_data())
        };
        identities.sort_by_key(|identity| !is_wanted(identity));
    }
    // A host allows only a few tries, so each key has its first before any has a second.
    let mut tries = Vec::new();
    for (round, hash) in rsa_hashes(handle).await?.into_iter().enumerate() {
        tries.extend(identities.iter().filter_map(|identity| {
            let is_rsa = identity.public_key().algorithm().is_rsa();
            (is_rsa || round == 0).then(|| (identity.clone(), hash.filter(|_| is_rsa)))
        }));
    }
    for (identity, hash) in tries {
        let result = match identity {
            AgentIdentity::PublicKey { key, .. } => {
                handle.authenticate_publickey_with(user, key, hash, &mut agent).await
            }
            AgentIdentity::Certificate { certificate, .. } => {
                handle.authenticate_certificate_with(user, certificate, hash, &mut agent).await
            }
        };
        if result.is_ok_and(|result| result.success()) {
            return Ok(true);
        }
    }
    Ok(false)
}
