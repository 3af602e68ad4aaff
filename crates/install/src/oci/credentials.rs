//! Credentials for registries: from the CLI configuration, or where Docker and Podman keep theirs.

use std::collections::BTreeMap;
use std::io::{ErrorKind, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;

use super::Repository;
use crate::error::{Context, Result, fail};
use crate::files;

/// Under this name Docker keeps its own registry's credentials.
const DOCKER_HUB: &str = "https://index.docker.io/v1/";

#[derive(Clone, Default)]
pub(crate) struct Logins {
    /// Each with a host, or a host and the start of a repository's name. With neither, it serves every registry.
    pub(crate) given: Vec<(String, Login)>,
    /// Files in Docker's format, in place of the usual ones.
    pub(crate) files: Option<Vec<PathBuf>>,
}

#[derive(Clone)]
pub(crate) enum Login {
    Secret(Secret),
    /// The program `docker-credential-NAME`.
    Helper(String),
}

#[derive(Clone)]
pub(crate) enum Secret {
    Password {
        user: String,
        password: String,
    },
    AccessToken(String),
    /// Buys access tokens.
    RefreshToken(String),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct DockerFile {
    auths: Option<BTreeMap<String, Stored>>,
    cred_helpers: Option<BTreeMap<String, String>>,
    creds_store: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Stored {
    /// `USER:PASSWORD`, in base64.
    auth: String,
    identitytoken: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct HelperAnswer {
    username: String,
    secret: String,
}

impl Logins {
    /// The login that names the most of the repository, and of those the first.
    pub(super) fn find(&self, repository: &Repository) -> Result<Option<Secret>> {
        let mut all = self.given.clone();
        for path in self.files.clone().unwrap_or_else(usual_files) {
            match sys::disk::read_text(&path) {
                Err(error) if error.kind() == ErrorKind::NotFound && self.files.is_none() => {}
                text => match serde_json::from_str::<DockerFile>(
                    &text.context(|| format!("cannot read {}", path.display()))?,
                ) {
                    Ok(file) => all.extend(file.logins()),
                    // The parser's message could quote a secret.
                    Err(error) => fail!("{} is not in Docker's format, at line {}", path.display(), error.line()),
                },
            }
        }
        let whole = format!("{repository}/");
        all.retain(|(place, _)| place.is_empty() || whole.starts_with(&format!("{place}/")));
        match all.into_iter().rev().max_by_key(|(place, _)| place.len()) {
            Some((_, Login::Secret(secret))) => Ok(Some(secret)),
            Some((_, Login::Helper(name))) => {
                // Some helpers find a secret only under the very words that it was stored under.
                let host = repository.host.to_string();
                let address = if host == "docker.io" { DOCKER_HUB.into() } else { format!("https://{host}") };
                [address, host].iter().find_map(|server| ask_helper(&name, server).transpose()).transpose()
            }
            None => Ok(None),
        }
    }
}

fn usual_files() -> Vec<PathBuf> {
    let folder = |variable, usual| sys::env::path(variable).or_else(|| Some(files::home()?.join(usual)));
    let podman = [sys::env::path("XDG_RUNTIME_DIR"), folder("XDG_CONFIG_HOME", ".config")];
    let podman = podman.into_iter().flatten().map(|folder| folder.join("containers/auth.json"));
    podman.chain(folder("DOCKER_CONFIG", ".docker").map(|folder| folder.join("config.json"))).collect()
}

impl DockerFile {
    fn logins(self) -> Vec<(String, Login)> {
        let helpers = self.cred_helpers.into_iter().flatten().chain(self.creds_store.map(|name| (String::new(), name)));
        let helpers = helpers.filter(|(_, name)| !name.is_empty()).map(|(key, name)| (key, Login::Helper(name)));
        let stored =
            self.auths.into_iter().flatten().filter_map(|(key, stored)| Some((key, Login::Secret(stored.secret()?))));
        helpers.chain(stored).map(|(key, login)| (place(&key).to_owned(), login)).collect()
    }
}

/// Old entries are addresses, whose paths mean nothing.
fn place(key: &str) -> &str {
    match key.split_once("://") {
        _ if key == DOCKER_HUB => "docker.io",
        Some((_, rest)) => rest.split('/').next().unwrap_or(rest),
        None => key,
    }
}

impl Stored {
    /// An entry is empty if a helper has its secret.
    fn secret(self) -> Option<Secret> {
        if !self.identitytoken.is_empty() {
            return Some(Secret::RefreshToken(self.identitytoken));
        }
        let text = String::from_utf8(BASE64_STANDARD.decode(self.auth).ok()?).ok()?;
        text.split_once(':').map(|(user, password)| Secret::Password { user: user.into(), password: password.into() })
    }
}

fn ask_helper(name: &str, server: &str) -> Result<Option<Secret>> {
    let program = format!("docker-credential-{name}");
    if name.contains('/') {
        fail!("{name:?} cannot name a credential helper");
    }
    let (step, mut command) = (|| format!("cannot run {program}"), Command::new(&program));
    command.arg("get").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().context(step)?;
    // A helper that has only one answer need not read the question.
    let _ = child.stdin.take().map(|mut stdin| stdin.write_all(server.as_bytes()));
    let output = child.wait_with_output().context(step)?;
    if !output.status.success() {
        let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).trim().to_owned();
        // The helpers' protocol has only these words to say so.
        return if text.contains("credentials not found") { Ok(None) } else { fail!("{program} failed: {text}") };
    }
    match serde_json::from_slice(&output.stdout) {
        Ok(HelperAnswer { username, secret }) if username == "<token>" => Ok(Some(Secret::RefreshToken(secret))),
        Ok(HelperAnswer { username, secret }) => Ok(Some(Secret::Password { user: username, password: secret })),
        Err(_) => fail!("{program} did not answer with a user and a secret"),
    }
}
