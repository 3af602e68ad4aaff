//! `openbao`: a data key from the transit engine of OpenBao, or of Vault.

use clouds::Error;
use clouds::settings::{Settings, flag_variable, optional, required};
use cty::Type;
use lang::schema::Block;
use net::tls::{self, Authorities, Verification};
use net::{Client, Request, Url};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{KEY_LENGTHS, Kind, Result, Service, in_base64, number, parse};
use crate::envelope::Bytes;

pub(super) const KIND: Kind = Kind { name: "openbao", schema, connect };

struct Transit {
    client: Client,
    engine: Url,
    token: Option<String>,
    key: String,
    bits: u32,
    associated: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    ciphertext: Bytes,
    #[serde(skip_serializing_if = "Option::is_none")]
    associated_data: Option<String>,
}

#[derive(Deserialize)]
struct Answer<T> {
    data: T,
}

#[derive(Deserialize)]
struct Opened {
    plaintext: Bytes,
}

#[derive(Deserialize)]
struct Generated {
    plaintext: Bytes,
    ciphertext: String,
}

fn schema() -> Block {
    let block = optional(required(Block::new(), "key_name", ""), &Type::Number, "key_length");
    optional(block, &Type::String, "address token transit_engine_path associated_data")
}

/// Each of OpenBao's variables falls back on Vault's.
fn variable(name: &str) -> Option<String> {
    sys::env::first(&[&format!("BAO_{name}"), &format!("VAULT_{name}")])
}

fn file_named_by(name: &str) -> Result<Option<String>> {
    let unreadable = |error| Error::Failed(format!("BAO_{name} names a file that cannot be read: {error}."));
    variable(name).map(|path| sys::disk::read_text(path).map_err(unreadable)).transpose()
}

fn connect(settings: Settings<'_>) -> Result<Box<dyn Service>> {
    let bits = match number(settings, "key_length", Some(32), KEY_LENGTHS) {
        Ok(length @ (16 | 32 | 64)) => length * 8,
        _ => return Err(Error::Failed("key_length must be 16, 32 or 64.".into())),
    };
    let address = settings.text("address").or_else(|| variable("ADDR"));
    let server = net::web_address(address.as_deref().unwrap_or("https://127.0.0.1:8200"))
        .ok_or_else(|| Error::Failed("address must start with http:// or https://.".into()))?;
    let path = settings.text("transit_engine_path").unwrap_or_else(|| "transit".into());
    let tls = tls::Options {
        verification: Verification::unless(flag_variable(&["BAO_SKIP_VERIFY", "VAULT_SKIP_VERIFY"])? == Some(true)),
        authorities: file_named_by("CACERT")?.map_or(Authorities::System, Authorities::Only),
        identity: file_named_by("CLIENT_CERT")?.zip(file_named_by("CLIENT_KEY")?),
        server_name: variable("TLS_SERVER_NAME"),
    };
    Ok(Box::new(Transit {
        client: Client::new(net::Options { tls, ..net::Options::default() })?,
        engine: net::under(&server, ["v1"].into_iter().chain(path.split('/').filter(|part| !part.is_empty()))),
        token: settings.text("token").or_else(|| variable("TOKEN")),
        key: settings.required("key_name")?,
        bits,
        associated: in_base64(settings, "associated_data")?,
    }))
}

impl Transit {
    fn call<T: DeserializeOwned>(&self, action: &str, mut body: Value, associated: Option<&str>) -> Result<T> {
        if let Some(associated) = associated {
            body["associated_data"] = associated.into();
        }
        let request = Request::post(net::under(&self.engine, action.split('/').chain([&*self.key]))).json(&body);
        let request = request.header("x-vault-request", "true");
        let request = request.headers(variable("NAMESPACE").map(|name| ("x-vault-namespace", name)));
        let request = self.token.iter().fold(request, |request, token| request.secret_header("x-vault-token", token));
        let Answer { data } = self.client.send(&request)?.json(&request.to_string())?;
        Ok(data)
    }
}

impl Service for Transit {
    fn issue(&self) -> Result<(Bytes, Value)> {
        let Generated { plaintext, ciphertext } =
            self.call("datakey/plaintext", json!({ "bits": self.bits }), self.associated.as_deref())?;
        let stored = json!(Stored { ciphertext: Bytes(ciphertext.into()), associated_data: self.associated.clone() });
        // Some servers pass over associated data here and demand it to decrypt, which would lose the state.
        if self.associated.is_some() {
            self.recover(stored.to_string().as_bytes()).map_err(|cause| {
                Error::Failed(format!("The server does not give back a key that has associated_data: {cause}"))
            })?;
        }
        Ok((plaintext, stored))
    }

    fn recover(&self, stored: &[u8]) -> Result<Bytes> {
        let Stored { ciphertext, associated_data } = parse(stored)?;
        let body = json!({ "ciphertext": String::from_utf8_lossy(&ciphertext.0) });
        let Opened { plaintext } = self.call("decrypt", body, associated_data.as_deref())?;
        Ok(plaintext)
    }
}
