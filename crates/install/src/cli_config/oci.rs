//! The blocks `oci_credentials` and `oci_default_credentials`.

use std::path::Path;

use diag::Diagnostic;

use super::parser::{Item, Value};
use super::{CliConfig, invalid};
use crate::oci::{Login, Secret};

const HELPER: &str = "docker_credentials_helper";

impl CliConfig {
    pub(super) fn add_oci_credentials(&mut self, block: &Item) -> Result<(), Diagnostic> {
        let text = |name| block.value.get(name).and_then(Value::text).map(String::from);
        let login =
            match [text("username"), text("password"), text("access_token"), text("refresh_token"), text(HELPER)] {
                [Some(user), Some(password), None, None, None] => Login::Secret(Secret::Password { user, password }),
                // The access token may have run out, and the other buys a new one.
                [None, None, _, Some(token), None] => Login::Secret(Secret::RefreshToken(token)),
                [None, None, Some(token), None, None] => Login::Secret(Secret::AccessToken(token)),
                [None, None, None, None, Some(name)] => Login::Helper(name),
                _ => {
                    let expected = "given either username and password, or access_token and refresh_token, or";
                    return Err(invalid(block, &format!("{expected} {HELPER}")));
                }
            };
        let (host, name) = block.name.split_once('/').unwrap_or((&block.name, ""));
        let host: super::Hostname = host.parse().map_err(|_| invalid(block, "a host, or a host and a repository"))?;
        self.oci_logins.given.push((format!("{host}/{name}").trim_end_matches('/').into(), login));
        Ok(())
    }

    /// Its paths start from the folder of the file that it is in.
    pub(super) fn add_oci_defaults(&mut self, block: &Item, file: &Path) -> Result<(), Diagnostic> {
        let body = &block.value;
        if let Some(paths) = body.get("docker_style_config_files") {
            let paths = paths.texts().ok_or_else(|| invalid(block, "given a list of strings for its files"))?;
            self.oci_logins.files = Some(paths.iter().map(|path| sys::disk::folder_of(file).join(path)).collect());
        }
        if body.get("discover_ambient_credentials").is_some_and(|flag| flag.to_json() == false) {
            self.oci_logins.files = Some(Vec::new());
        }
        let helper = body.get(HELPER).and_then(Value::text);
        self.oci_logins.given.extend(helper.map(|name| (String::new(), Login::Helper(name.into()))));
        Ok(())
    }
}
