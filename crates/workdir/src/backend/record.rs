//! The note of the backend that `init` leaves in `.terraform/terraform.tfstate`, which Terraform and OpenTofu share.

use std::io;
use std::path::PathBuf;

use addrs::Dialect;
use backend::Backend;
use cty::Value;
use diag::{Diagnostic, PROGRAM};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::settings;
use super::shape::shaped;
use crate::Workdir;

#[derive(Serialize, Deserialize)]
pub(super) struct Record {
    #[serde(rename = "type")]
    pub kind: String,
    /// With what `-backend-config` added.
    pub config: Box<RawValue>,
    /// Of the backend block alone.
    #[serde(default)]
    pub hash: u64,
}

#[derive(Serialize, Deserialize)]
struct Document {
    version: u64,
    #[serde(default)]
    terraform_version: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    backend: Option<Record>,
    #[serde(skip_serializing_if = "Option::is_none")]
    state_store: Option<Box<RawValue>>,
}

const FORMAT: u64 = 3;

impl Record {
    pub(super) fn read(workdir: &Workdir<'_>) -> Result<Option<Self>, Diagnostic> {
        let unusable = |problem: String| {
            Diagnostic::error("Failed to load the backend state file").detail(format!(
                "{} cannot be used: {problem}. It only notes which backend this folder uses, so remove it and run \
                 \"{PROGRAM} init\".",
                path(workdir).display(),
            ))
        };
        let text = match sys::disk::read_text(path(workdir)) {
            Ok(text) if !text.is_empty() => text,
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(unusable(error.to_string())),
            _ => return Ok(None),
        };
        match serde_json::from_str(&text).map_err(|error| unusable(error.to_string()))? {
            Document { state_store: Some(_), .. } => Err(unusable("Tuff does not support state_store".into())),
            Document { version: FORMAT, backend, .. } => Ok(backend.filter(|record| !record.kind.is_empty())),
            Document { version, .. } => Err(unusable(format!("it is in format {version}, not {FORMAT}"))),
        }
    }

    /// Notes a backend with the settings that its block gives, or that there is none.
    pub(super) fn write(workdir: &Workdir<'_>, backend: Option<(&Backend, &Value)>) -> Result<(), Diagnostic> {
        let write = || -> io::Result<()> {
            let backend =
                backend.map(|(backend, written)| Self::new(backend, written, workdir.dialect())).transpose()?;
            let terraform_version = addrs::TERRAFORM_VERSION.into();
            let document = Document { version: FORMAT, terraform_version, backend, state_store: None };
            // The settings may hold credentials.
            sys::disk::replace_with_folders(&path(workdir), &serde_json::to_vec_pretty(&document)?, sys::disk::PRIVATE)
        };
        write().map_err(|error| {
            Diagnostic::error("Error saving the backend configuration")
                .detail(format!("{} could not be written: {error}.", path(workdir).display()))
        })
    }

    fn new(backend: &Backend, written: &Value, dialect: Dialect) -> io::Result<Self> {
        let (kind, json) = (backend.kind(), backend.config_json());
        let plain = cty::json::decode_plain(json.as_bytes()).map_err(io::Error::other)?;
        let config = cty::json::encode_plain(&shaped(kind, &plain, dialect)).map_err(io::Error::other)?;
        Ok(Self {
            kind: kind.into(),
            config: RawValue::from_string(config)?,
            hash: settings::hash(kind, written, dialect),
        })
    }

    /// Whether `init` saw a backend block with these settings, in one of these dialects.
    pub(super) fn has_hash(&self, kind: &str, written: &Value, dialects: &[Dialect]) -> bool {
        self.kind == kind && dialects.iter().any(|&dialect| self.hash == settings::hash(kind, written, dialect))
    }

    /// Whether a backend block with these settings is the one that `init` saw, or says all that is recorded.
    pub(super) fn is_current(&self, kind: &str, written: &Value) -> bool {
        self.has_hash(kind, written, &Dialect::ALL) || self.describes(kind, written)
    }

    pub(super) fn describes(&self, kind: &str, config: &Value) -> bool {
        self.kind == kind && settings::decode(kind, self.config.get()).is_ok_and(|recorded| recorded == *config)
    }
}

fn path(workdir: &Workdir<'_>) -> PathBuf {
    workdir.data_dir().join("terraform.tfstate")
}
