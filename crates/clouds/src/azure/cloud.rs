//! The addresses of one Azure cloud: the public one, a sovereign one, or one that describes itself.

use net::{Client, Request};
use serde::Deserialize;
use url::Url;

use super::Options;
use crate::error::{Result, invalid, parse_url};

pub(super) struct Cloud {
    pub login: Url,
    pub manager: Url,
    /// What follows `ACCOUNT.blob.` in a host name.
    pub storage_suffix: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Described {
    resource_manager: String,
    authentication: Authentication,
    suffixes: Suffixes,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Authentication {
    login_endpoint: String,
}

#[derive(Deserialize)]
struct Suffixes {
    storage: String,
}

impl Cloud {
    pub(super) fn find(options: &Options, client: &Client) -> Result<Self> {
        if let Some(host) = &options.metadata_host {
            let url = parse_url("metadata_host", &format!("https://{host}/metadata/endpoints"))?;
            let reply = client.send(&Request::get(url).query("api-version", "2022-09-01"))?;
            let cloud: Described = reply.json("asking metadata_host for the cloud's addresses")?;
            return Self::new(&cloud.authentication.login_endpoint, &cloud.resource_manager, &cloud.suffixes.storage);
        }
        match options.environment.as_deref().unwrap_or("public").to_lowercase().as_str() {
            "public" | "global" | "canary" => {
                Self::new("https://login.microsoftonline.com", "https://management.azure.com", "core.windows.net")
            }
            "usgovernment" | "usgovernmentl4" | "usgovernmentl5" | "dod" => Self::new(
                "https://login.microsoftonline.us",
                "https://management.usgovcloudapi.net",
                "core.usgovcloudapi.net",
            ),
            "china" => Self::new(
                "https://login.chinacloudapi.cn",
                "https://management.chinacloudapi.cn",
                "core.chinacloudapi.cn",
            ),
            _ => Err(invalid("environment", "must be public, usgovernment or china")),
        }
    }

    fn new(login: &str, manager: &str, storage_suffix: &str) -> Result<Self> {
        let [login, manager] = [login, manager].map(|address| parse_url("metadata_host", address));
        Ok(Self { login: login?, manager: manager?, storage_suffix: storage_suffix.into() })
    }
}
