//! Borrows the sign-in of the Azure CLI.

use std::process::{Command, Stdio};
use std::time::{Duration, SystemTime};

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::Options;
use super::identity::Token;
use crate::error::{Error, Result};

#[derive(Deserialize)]
struct Account {
    id: String,
    #[serde(default)]
    user: User,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct User {
    name: String,
    #[serde(rename = "cloudShellID")]
    is_cloud_shell: bool,
}

#[derive(Deserialize)]
struct Issued {
    #[serde(rename = "accessToken")]
    access_token: String,
    /// Old releases give only a local time, without its zone. Their tokens serve until they are refused.
    expires_on: Option<u64>,
}

impl User {
    /// For these the CLI refuses to be told a tenant.
    fn is_managed(&self) -> bool {
        self.is_cloud_shell || matches!(&*self.name, "systemAssignedIdentity" | "userAssignedIdentity")
    }
}

pub(super) fn token(options: &Options, scope: &str) -> Result<Token> {
    let mut arguments = vec!["get-access-token", "--scope", scope];
    match (&options.tenant, &options.subscription) {
        (Some(tenant), _) if !account::<Account>(&["show"])?.user.is_managed() => {
            arguments.extend(["--tenant", tenant])
        }
        (None, Some(subscription)) => arguments.extend(["--subscription", subscription]),
        _ => {}
    }
    let Issued { access_token, expires_on } = account(&arguments)?;
    Ok((access_token, expires_on.and_then(|end| SystemTime::UNIX_EPOCH.checked_add(Duration::from_secs(end)))))
}

pub(super) fn subscription() -> Result<String> {
    Ok(account::<Account>(&["show"])?.id)
}

/// Runs `az account`.
fn account<T: DeserializeOwned>(arguments: &[&str]) -> Result<T> {
    let failed = |cause: &str| {
        Error::Failed(format!(
            "No other Azure credentials are set, and \"az account {}\" failed: {cause}\n\nRun \"az login\", or give a \
             key, a SAS token, or tenant_id and client_id with a secret, a certificate or an OIDC token.",
            arguments[0]
        ))
    };
    let output = Command::new("az").arg("account").args(arguments).arg("-o=json").stdin(Stdio::null()).output();
    let output = output.map_err(|error| failed(&error.to_string()))?;
    if !output.status.success() {
        return Err(failed(String::from_utf8_lossy(&output.stderr).trim()));
    }
    serde_json::from_slice(&output.stdout).map_err(|_| failed("its answer is not the JSON that was expected"))
}
