//! A token from a program that the credentials name.

use std::process::Stdio;
use std::time::Duration;

use serde::Deserialize;
use tokio::process::Command;

use crate::error::{Error, Result};
use crate::google::credentials::Federation;

/// Credentials pass for data, so running what they name needs consent.
const CONSENT: &str = "GOOGLE_EXTERNAL_ACCOUNT_ALLOW_EXECUTABLES";

#[derive(Deserialize)]
pub(in crate::google) struct Program {
    command: String,
    timeout_millis: Option<u64>,
    /// Where the program keeps its last answer.
    output_file: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Answer {
    version: u32,
    success: bool,
    #[serde(alias = "saml_response")]
    id_token: String,
    expiration_time: Option<i64>,
    message: String,
}

impl Program {
    pub(super) fn token(&self, federation: &Federation) -> Result<String> {
        let kept = self.output_file.as_ref().and_then(|path| sys::disk::read_text(path).ok());
        let kept = kept.and_then(|text| serde_json::from_str::<Answer>(&text).ok());
        if let Some(Ok(token)) = kept.filter(|answer| answer.expiration_time.is_some()).map(Answer::token) {
            return Ok(token);
        }
        serde_json::from_slice::<Answer>(&self.run(federation)?).unwrap_or_default().token()
    }

    fn run(&self, federation: &Federation) -> Result<Vec<u8>> {
        if sys::env::text(CONSENT).as_deref() != Some("1") {
            return Err(failed(&format!("is run only with {CONSENT}=1")));
        }
        let account = federation.service_account_impersonation_url.as_deref();
        let account = account.and_then(|url| url.strip_suffix(":generateAccessToken")?.rsplit('/').next());
        let facts = [
            ("AUDIENCE", Some(&*federation.audience)),
            ("TOKEN_TYPE", Some(&*federation.subject_token_type)),
            ("INTERACTIVE", Some("0")),
            ("IMPERSONATED_EMAIL", account),
            ("OUTPUT_FILE", self.output_file.as_deref()),
        ];
        let mut words = self.command.split_whitespace();
        let mut command = Command::new(words.next().unwrap_or_default());
        command.envs(
            facts.into_iter().filter_map(|(name, value)| Some((format!("GOOGLE_EXTERNAL_ACCOUNT_{name}"), value?))),
        );
        command.args(words).stdin(Stdio::null()).stdout(Stdio::piped()).kill_on_drop(true);
        let limit = Duration::from_millis(self.timeout_millis.unwrap_or(30_000));
        let output = net::block_on(async {
            let output = tokio::time::timeout(limit, async { command.spawn()?.wait_with_output().await }).await;
            let output = output.map_err(|_| failed(&format!("gave no answer in {limit:?}")))?;
            output.map_err(|error| failed(&format!("cannot be run: {error}")))
        })?;
        if output.status.success() { Ok(output.stdout) } else { Err(failed(&format!("failed with {}", output.status))) }
    }
}

impl Answer {
    fn token(self) -> Result<String> {
        if self.version != 1 || (self.success && self.id_token.is_empty()) {
            Err(failed("must print JSON with version 1 and an id_token or a saml_response"))
        } else if !self.success {
            Err(failed(&format!("says {:?}", self.message)))
        } else if self.expiration_time.is_some_and(|end| end <= chrono::Utc::now().timestamp()) {
            Err(failed("gave a token that has expired"))
        } else {
            Ok(self.id_token)
        }
    }
}

fn failed(problem: &str) -> Error {
    Error::Failed(format!("The executable of the Google credentials {problem}."))
}
