//! Credentials in JSON, as a `credential_process` and the metadata service give them.

use std::process::{Command, Stdio};

use aws_credential_types::Credentials;
use serde::Deserialize;

use crate::error::{Error, Result};

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(crate) struct Issued {
    version: Option<u32>,
    #[serde(alias = "AccessKeyID")]
    access_key_id: String,
    secret_access_key: String,
    #[serde(alias = "Token")]
    session_token: Option<String>,
    expiration: Option<String>,
}

impl From<Issued> for Credentials {
    fn from(issued: Issued) -> Self {
        let end = issued.expiration.and_then(|time| chrono::DateTime::parse_from_rfc3339(&time).ok());
        let token = issued.session_token.filter(|token| !token.is_empty());
        Self::new(issued.access_key_id, issued.secret_access_key, token, end.map(Into::into), "JSON")
    }
}

/// The command may talk to the user, as for a code or a page to visit. The SDK for Rust would hide that.
pub(super) fn by_process(command: &str) -> Result<Credentials> {
    let output =
        Command::new("/bin/sh").args(["-c", command]).stdin(Stdio::inherit()).stderr(Stdio::inherit()).output();
    let output = output.map_err(|error| Error::caused("running credential_process", &error))?;
    if !output.status.success() {
        return Err(Error::Failed(format!("The credential_process failed, with {}.", output.status)));
    }
    let issued = serde_json::from_slice(&output.stdout).ok().filter(|issued: &Issued| issued.version == Some(1));
    issued.map(Into::into).ok_or_else(|| {
        Error::Failed("The credential_process must print JSON with Version 1, AccessKeyId and SecretAccessKey.".into())
    })
}
