//! Runs a credential plugin, such as `aws eks get-token` or `kubelogin`.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::SystemTime;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use serde_json::json;

use super::cluster::Connection;
use crate::driver::{Error, Result};

pub(super) struct Plugin {
    pub api_version: String,
    pub command: PathBuf,
    pub arguments: Vec<String>,
    pub environment: BTreeMap<String, String>,
    /// Whether it is told which cluster is meant.
    pub wants_cluster: bool,
    /// Where it runs. Empty for the current folder.
    pub directory: PathBuf,
}

pub(super) struct Issued {
    pub token: Option<String>,
    /// A certificate and its key, in PEM.
    pub identity: Option<(String, String)>,
    pub end: Option<SystemTime>,
}

#[derive(Deserialize)]
struct Answer {
    status: Status,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Status {
    token: Option<String>,
    client_certificate_data: Option<String>,
    client_key_data: Option<String>,
    expiration_timestamp: Option<String>,
}

impl Plugin {
    /// Its standard error is the user's, since a plugin may print an address at which to sign in.
    pub(super) fn run(&self, connection: &Connection) -> Result<Issued> {
        let failed =
            |cause: String| Error::Failed(format!("The credential plugin {} {cause}.", self.command.display()));
        let mut info =
            json!({ "apiVersion": self.api_version, "kind": "ExecCredential", "spec": { "interactive": false } });
        if self.wants_cluster {
            info["spec"]["cluster"] = json!({
                "server": connection.server.as_str().trim_end_matches('/'),
                "tls-server-name": connection.server_name,
                "insecure-skip-tls-verify": connection.is_insecure,
                "certificate-authority-data": connection.authority.as_ref().map(|pem| BASE64_STANDARD.encode(pem)),
                "proxy-url": connection.proxy,
            });
        }
        let mut command = Command::new(&self.command);
        command.args(&self.arguments).envs(&self.environment).env("KUBERNETES_EXEC_INFO", info.to_string());
        command.current_dir(self.directory.join(".")).stdin(Stdio::null()).stderr(Stdio::inherit());
        let output = command.output().map_err(|error| failed(format!("cannot be run: {error}")))?;
        if !output.status.success() {
            return Err(failed(format!("failed with {}", output.status)));
        }
        let Answer { status } =
            serde_json::from_slice(&output.stdout).map_err(|_| failed("did not print an ExecCredential".into()))?;
        let [token, certificate, key] = [status.token, status.client_certificate_data, status.client_key_data]
            .map(|text| text.filter(|text| !text.is_empty()));
        let end = status.expiration_timestamp.and_then(|time| chrono::DateTime::parse_from_rfc3339(&time).ok());
        match (token, certificate.zip(key)) {
            (None, None) => Err(failed("gave neither a token nor a certificate with its key".into())),
            (token, identity) => Ok(Issued { token, identity, end: end.map(SystemTime::from) }),
        }
    }
}
