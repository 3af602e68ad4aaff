//! The other system's token that identity federation exchanges for Google's.

mod aws;
mod certificate;
mod program;

use std::collections::BTreeMap;

use net::{Client, Request};
use serde::Deserialize;

use super::credentials::Federation;
use crate::error::{Error, Result, invalid, parse_url, read_file};

#[derive(Deserialize)]
#[serde(untagged)]
pub(super) enum Subject {
    Aws(aws::Source),
    File {
        file: String,
        #[serde(default)]
        format: Format,
    },
    Url {
        url: String,
        #[serde(default)]
        headers: BTreeMap<String, String>,
        #[serde(default)]
        format: Format,
    },
    Program {
        executable: program::Program,
    },
    Certificate {
        certificate: certificate::Certificate,
    },
}

#[derive(Default, Deserialize)]
pub(super) struct Format {
    subject_token_field_name: Option<String>,
}

impl Federation {
    /// With the client that must present it.
    pub(super) fn subject_token(&self, client: &Client) -> Result<(String, Client)> {
        let token = match &self.credential_source {
            Subject::Aws(source) if source.environment_id == "aws1" => source.token(&self.audience),
            Subject::Aws(_) => Err(invalid("credential_source.environment_id", "must be aws1")),
            Subject::File { file, format } => format.token(&read_file("credential_source.file", file)?),
            Subject::Url { url, headers, format } => {
                format.token(&text(client, Request::get(parse_url("credential_source.url", url)?).headers(headers))?)
            }
            Subject::Program { executable } => executable.token(self),
            Subject::Certificate { certificate } => return certificate.token_and_client(),
        };
        Ok((token?, client.clone()))
    }
}

impl Format {
    fn token(&self, text: &str) -> Result<String> {
        let Some(field) = &self.subject_token_field_name else { return Ok(text.trim().into()) };
        let document: serde_json::Value = serde_json::from_str(text).unwrap_or_default();
        let token = document.get(field).and_then(serde_json::Value::as_str).map(String::from);
        token.ok_or_else(|| Error::Failed(format!("The credential source gave no JSON with {field:?}.")))
    }
}

fn text(client: &Client, request: Request) -> Result<String> {
    Ok(String::from_utf8_lossy(&client.send(&request)?.success("getting the subject token")?.body).trim().into())
}
