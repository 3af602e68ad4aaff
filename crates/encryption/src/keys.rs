//! Where a method's key comes from. Each key is fetched or derived once.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use clouds::settings::Settings;
use cty::Value;
use diag::secrets::Voice;
use diag::{Diagnostic, Span};
use parking_lot::Mutex;

use crate::envelope::{Bytes, Meta};
use crate::providers::{Connect, Derivation, Service};

#[derive(Clone)]
pub(crate) enum Keys {
    Provided(Arc<KeyProvider>),
    /// The key to encrypt with, and the one to decrypt with.
    Given(Bytes, Bytes),
}

pub(crate) struct KeyProvider {
    address: String,
    span: Span,
    /// The name of its entry in what is stored.
    entry: String,
    origin: Origin,
    issued: OnceLock<Result<(Bytes, Meta), Diagnostic>>,
    recovered: Mutex<BTreeMap<Meta, Bytes>>,
}

pub(crate) enum Origin {
    /// From a passphrase, or from another provider's key.
    Derived(Derivation, Keys),
    Asked(Remote),
}

/// A service that is reached on first need, since even signing in may take a request.
pub(crate) struct Remote {
    connect: Connect,
    settings: Value,
    directory: PathBuf,
    service: OnceLock<Result<Box<dyn Service>, String>>,
}

impl Remote {
    pub(crate) fn new(connect: Connect, settings: Value, directory: PathBuf) -> Self {
        Self { connect, settings, directory, service: OnceLock::new() }
    }

    fn service(&self) -> Result<&dyn Service, String> {
        let connect = || (self.connect)(Settings::new(&self.settings, &self.directory)).map_err(|it| it.to_string());
        self.service.get_or_init(connect).as_deref().map_err(Clone::clone)
    }
}

impl Keys {
    pub(crate) fn is_self_contained(&self) -> bool {
        match self {
            Self::Provided(provider) => {
                matches!(&provider.origin, Origin::Derived(_, from) if from.is_self_contained())
            }
            Self::Given(..) => true,
        }
    }

    /// With what must be stored for [`Keys::to_decrypt`].
    pub(crate) fn to_encrypt(&self) -> Result<(Bytes, Meta), Diagnostic> {
        match self {
            Self::Provided(provider) => provider.issued.get_or_init(|| provider.issue()).clone(),
            Self::Given(key, _) => Ok((key.clone(), Meta::new())),
        }
    }

    pub(crate) fn to_decrypt(&self, meta: &Meta) -> Result<Bytes, String> {
        let provider = match self {
            Self::Provided(provider) => provider,
            Self::Given(_, key) => return Ok(key.clone()),
        };
        let mut recovered = provider.recovered.lock();
        if let Some(key) = recovered.get(meta) {
            return Ok(key.clone());
        }
        let key = provider.recover(meta).map_err(|cause| format!("{}: {cause}", provider.address))?;
        recovered.insert(meta.clone(), key.clone());
        Ok(key)
    }
}

impl KeyProvider {
    pub(crate) fn new(address: String, span: Span, alias: Option<String>, origin: Origin) -> Self {
        let entry = alias.unwrap_or_else(|| address.clone());
        Self { address, span, entry, origin, issued: OnceLock::new(), recovered: Mutex::default() }
    }

    fn issue(&self) -> Result<(Bytes, Meta), Diagnostic> {
        let Self { address, span, entry, .. } = self;
        let ((key, own), mut meta) = match &self.origin {
            Origin::Derived(derivation, secret) => {
                let (secret, meta) = secret.to_encrypt()?;
                (derivation.issue(&secret.0).map_err(|cause| unusable(address, span, &cause))?, meta)
            }
            Origin::Asked(remote) => {
                let issued = remote.service().map_err(|cause| unusable(address, span, &cause))?.issue();
                let failed = |cause| {
                    let error = Diagnostic::error("Unable to fetch encryption key data").voice(Voice::Relayed);
                    error.detail(format!("{address}, at {span}: {cause}"))
                };
                (issued.map_err(failed)?, Meta::new())
            }
        };
        if meta.insert(entry.clone(), Bytes(own.to_string().into())).is_some() {
            return Err(Diagnostic::error("Duplicate metadata key").detail(format!(
                "{address}, at {span}, and a key provider in its chain would both be stored under {entry:?}. Give one \
                 of them another encrypted_metadata_alias."
            )));
        }
        Ok((key, meta))
    }

    fn recover(&self, meta: &Meta) -> Result<Bytes, String> {
        let own = meta.get(&self.entry).map(|own| own.0.as_slice());
        let absent = || {
            let names = meta.keys().map(|name| format!("{name:?}")).collect::<Vec<_>>().join(", ");
            format!(
                "Nothing is stored under {:?}, but only under [{names}]. A key provider that has been renamed needs \
                 its old address as encrypted_metadata_alias.",
                self.entry
            )
        };
        match &self.origin {
            Origin::Derived(_, secret) => {
                let own = own.ok_or_else(absent)?;
                Derivation::recover(own, &secret.to_decrypt(meta)?.0)
            }
            Origin::Asked(remote) => {
                let service = remote.service()?;
                service.recover(own.or(service.blank()).ok_or_else(absent)?).map_err(|cause| cause.to_string())
            }
        }
    }
}

/// The place is in the text, since the lines around it may hold a key.
pub(crate) fn unusable(address: &str, span: &Span, cause: &str) -> Diagnostic {
    Diagnostic::error("Unable to build encryption key data").detail(format!("{address}, at {span}: {cause}"))
}
